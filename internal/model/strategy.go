package model

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"
)

// StrategyID identifies a strategy. 0 is none.
type StrategyID int64

// Line is a product line: one system that asks for decisions.
type Line string

// BizType is a kind of work within a Line.
type BizType string

// Our own line and its kinds of work.
const (
	OwnLine Line    = "crowdpick"
	BizPick BizType = "pick"
	BizPush BizType = "push"
)

// OwnBizTypes lists the kinds of work of OwnLine.
var OwnBizTypes = []BizType{BizPick, BizPush, BizLoad, BizRoute}

// Action is what a failure leads to.
type Action string

// The actions.
const (
	ActionRetry     Action = "retry"
	ActionPause     Action = "pause"
	ActionCancel    Action = "cancel"
	ActionInterrupt Action = "interrupt"
	ActionIgnore    Action = "ignore"
)

// Actions lists every Action.
var Actions = []Action{ActionRetry, ActionPause, ActionCancel, ActionInterrupt, ActionIgnore}

// Scope is where a failure happened, or where a strategy applies. For our picks, Channel is the queue.
// In a strategy, an empty Channel means all.
type Scope struct {
	Line    Line    `json:"line" query:"line"`
	BizType BizType `json:"bizType" query:"bizType"`
	Channel string  `json:"channel" query:"channel"`
}

// AllChannels is how the empty Channel of a strategy is shown and asked for.
const AllChannels = "ALL"

// ChannelName gives the Channel, or AllChannels.
func (s Scope) ChannelName() string { return cmp.Or(s.Channel, AllChannels) }

// Path writes the scope as line/bizType/channel.
func (s Scope) Path() string { return string(s.Line) + "/" + string(s.BizType) + "/" + s.ChannelName() }

// Scope is that of the queue's picks.
func (q QueueName) Scope() Scope { return Scope{OwnLine, BizPick, string(q)} }

// Scope is that of the channel's pushes.
func (c ChannelName) Scope() Scope { return Scope{OwnLine, BizPush, string(c)} }

// StrategySpec is what an operator writes of a strategy.
type StrategySpec struct {
	Scope
	// Pattern matches the whole reason, as SQL's LIKE does.
	Pattern string `json:"pattern"`
	// Sequence ranks those that match: the highest wins.
	Sequence int             `json:"sequence"`
	Action   Action          `json:"action"`
	Params   json.RawMessage `json:"params,omitempty"`
	Gray     *Gray           `json:"gray,omitempty"`
	// Enabled defaults to true.
	Enabled *bool  `json:"enabled,omitempty"`
	Remark  string `json:"remark,omitempty"`
}

// On reports whether the strategy takes part in decisions.
func (s StrategySpec) On() bool { return s.Enabled == nil || *s.Enabled }

// Gray limits a strategy to some keys, in exactly one of its ways.
type Gray struct {
	Percent *float64 `json:"percent,omitempty"`
	Keys    []string `json:"keys,omitempty"`
	Divisor *int64   `json:"divisor,omitempty"`
	Expr    string   `json:"expr,omitempty"`
}

// Strategy is one version of a saved strategy.
type Strategy struct {
	StrategyID StrategyID `json:"strategyId"`
	// Version, if it is sent with an update, must be the latest.
	Version int `json:"version"`
	StrategySpec
	// Deleted marks the version that a deletion left. A rollback undoes it.
	Deleted   bool      `json:"deleted,omitempty"`
	UpdatedAt time.Time `json:"updatedAt,omitzero"`
	UpdatedBy string    `json:"updatedBy,omitempty"`
	// Warnings is set in the answer to a change. It is not stored.
	Warnings []StrategyWarning `json:"warnings,omitempty"`
}

// StrategyWarning is a conflict between two strategies.
type StrategyWarning struct {
	// Other is the strategy that the saved one is in conflict with.
	Other   StrategyID `json:"other"`
	Message string     `json:"message"`
	// Example is a reason that both match.
	Example string `json:"example"`
}

// MaxReasonBytes is how much of a failure's reason is read.
const MaxReasonBytes = 4 << 10

// CutReason gives the part of a reason that is read, in whole letters.
func CutReason(reason string) string {
	return strings.ToValidUTF8(reason[:min(len(reason), MaxReasonBytes)], "")
}

// LikeLiteral escapes text so that a pattern matches it as it is.
var LikeLiteral = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`).Replace

// DecidedFailure is a failure with what was decided about it.
type DecidedFailure struct {
	At time.Time `json:"at"`
	Scope
	// Reason and Key are masked once the store has them.
	Reason string `json:"reason"`
	// PackageCode is set for a pick and a push, PushID for a push, and Key for another system's failure.
	PackageCode PackageCode `json:"packageCode,omitempty"`
	PushID      PushID      `json:"pushId,omitempty"`
	Key         string      `json:"key,omitempty"`
	// People is how many of a push's people failed for this reason, and otherwise 0.
	People int64 `json:"people,omitempty"`
	// StrategyID is 0, and Action empty, if nothing matched.
	StrategyID StrategyID `json:"strategyId,omitempty"`
	Action     Action     `json:"action,omitempty"`
}
