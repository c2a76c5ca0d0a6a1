package model

import "time"

const (
	// MaxUnknownGroups is how many groups of unknown reasons are told apart.
	MaxUnknownGroups = 1000
	// Varying stands, in the key of a reason, for what varies or is personal.
	Varying = "<*>"
)

// UnknownID numbers groups of unknown reasons from 1.
type UnknownID int64

// UnknownReason is a group of failures that no strategy matched.
type UnknownReason struct {
	UnknownID UnknownID `json:"unknownId"`
	Scope
	// Key is their reason, masked, and Pattern matches every reason that has this key.
	Key     string `json:"key"`
	Pattern string `json:"pattern"`
	// Overflow marks the group that counts the reasons for which there was no room. It has no Pattern.
	Overflow bool      `json:"overflow,omitempty"`
	Count    int64     `json:"count"`
	FirstAt  time.Time `json:"firstAt"`
	LastAt   time.Time `json:"lastAt"`
	// These are of the latest failure.
	PackageCode PackageCode `json:"packageCode,omitempty"`
	PushID      PushID      `json:"pushId,omitempty"`
	CallerKey   string      `json:"callerKey,omitempty"`
}

// Draft gives a strategy that matches the group's reasons.
func (u UnknownReason) Draft() StrategySpec {
	return StrategySpec{Scope: u.Scope, Pattern: u.Pattern, Action: ActionRetry}
}

// UnknownRef names a group of unknown reasons.
type UnknownRef struct {
	UnknownID UnknownID `json:"unknownId"`
}

// UnknownFilter narrows the list of unknown reasons.
type UnknownFilter struct {
	Page
	Scope
	Search string `query:"q"`
}
