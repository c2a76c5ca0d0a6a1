package model

import (
	"bytes"
	"cmp"
	"encoding/json"
)

// StrategyRef names a strategy, and perhaps one of its versions.
type StrategyRef struct {
	StrategyID StrategyID `json:"strategyId" query:"strategyId"`
	Version    int        `json:"version,omitempty" query:"version"`
}

// StrategyVersions asks for a strategy's versions.
type StrategyVersions struct {
	StrategyID StrategyID `query:"strategyId"`
	Page
}

// SortRank orders strategies by line and bizType, and then as they are tried.
const SortRank Sort = "rank"

// StrategyFilter narrows a list of strategies. Empty fields match all, and AllChannels those that name no channel.
type StrategyFilter struct {
	Page
	Scope
	Sort Sort `query:"sort"`
	// Search is looked for in the scope, pattern, action and remark, ignoring case.
	Search string `query:"q"`
}

// DecideRequest asks what a failure is to lead to.
type DecideRequest struct {
	Scope
	Reason string    `json:"reason"`
	Key    CallerKey `json:"key,omitempty"`
	// DryRun keeps the failure out of replays, unknown reasons and alerts.
	DryRun bool `json:"dryRun,omitempty"`
}

// CallerKey is another system's id of what failed. In JSON it may also be a number.
type CallerKey string

// UnmarshalJSON implements json.Unmarshaler.
func (k *CallerKey) UnmarshalJSON(data []byte) error {
	if data[0] == '-' || '0' <= data[0] && data[0] <= '9' {
		*k = CallerKey(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(k))
}

// Decision is what a failure leads to.
type Decision struct {
	Matched    bool            `json:"matched"`
	Action     Action          `json:"action,omitempty"`
	Params     json.RawMessage `json:"params,omitempty"`
	StrategyID StrategyID      `json:"strategyId,omitempty"`
}

// SameAs reports whether both lead to the same, by whichever strategy.
func (d Decision) SameAs(other Decision) bool {
	return d.Action == other.Action && bytes.Equal(d.Params, other.Params)
}

// StrategyBatch changes many strategies at once: by Put, or else by one of Set, CopyTo and Delete
// on those that From or StrategyIDs chooses.
type StrategyBatch struct {
	// Put saves each over the strategy with its scope and pattern, or as a new one. Prune deletes the others of their lines.
	Put   []StrategySpec `json:"put,omitzero"`
	Prune bool           `json:"prune,omitempty"`

	From        *Scope         `json:"from,omitempty"`
	StrategyIDs []StrategyID   `json:"strategyIds,omitempty"`
	Set         *StrategyPatch `json:"set,omitempty"`
	// CopyTo keeps what each of its scopes leaves empty.
	CopyTo []Scope `json:"copyTo,omitempty"`
	Delete bool    `json:"delete,omitempty"`

	DryRun bool `json:"dryRun,omitempty"`
}

// StrategyPatch holds the fields that are to change. An empty Gray removes the rollout.
type StrategyPatch struct {
	Sequence *int            `json:"sequence,omitempty"`
	Action   Action          `json:"action,omitempty"`
	Params   json.RawMessage `json:"params,omitempty"`
	Gray     *Gray           `json:"gray,omitempty"`
	Enabled  *bool           `json:"enabled,omitempty"`
	Remark   *string         `json:"remark,omitempty"`
}

// Apply gives a spec with the changes. Another action does not keep the params of the old.
func (p StrategyPatch) Apply(spec StrategySpec) StrategySpec {
	if p.Params != nil || cmp.Or(p.Action, spec.Action) != spec.Action {
		spec.Params = p.Params
	}
	spec.Sequence, spec.Remark = *cmp.Or(p.Sequence, &spec.Sequence), *cmp.Or(p.Remark, &spec.Remark)
	spec.Action, spec.Gray, spec.Enabled = cmp.Or(p.Action, spec.Action), cmp.Or(p.Gray, spec.Gray), cmp.Or(p.Enabled, spec.Enabled)
	if g := p.Gray; g != nil && g.Percent == nil && g.Keys == nil && g.Divisor == nil && g.Expr == "" {
		spec.Gray = nil
	}
	return spec
}

// StrategyChanges is what a batch has done or, in a dry run, would do.
type StrategyChanges struct {
	DryRun    bool             `json:"dryRun"`
	Changes   []StrategyChange `json:"changes"`
	Unchanged int              `json:"unchanged"`
}

// StrategyChange is one strategy that is added, updated or deleted.
type StrategyChange struct {
	Event    Event         `json:"event"`
	Strategy Strategy      `json:"strategy"`
	Before   *StrategySpec `json:"before,omitempty"`
}

// DiffRequest names two sets of strategies. What the other side leaves empty is as on the first.
type DiffRequest struct {
	Scope
	OtherLine    Line    `query:"otherLine"`
	OtherBizType BizType `query:"otherBizType"`
	OtherChannel string  `query:"otherChannel"`
}

// Against asks for the strategies of two scopes side by side.
func (s Scope) Against(other Scope) DiffRequest {
	return DiffRequest{s, other.Line, other.BizType, other.Channel}
}

// StrategyDiff is two sets of strategies side by side.
type StrategyDiff struct {
	Left  Scope     `json:"left"`
	Right Scope     `json:"right"`
	Rows  []DiffRow `json:"rows"`
}

// DiffRow is one pattern, with its strategy on each side that has one.
type DiffRow struct {
	Left  *Strategy `json:"left"`
	Right *Strategy `json:"right"`
	Same  bool      `json:"same"`
}

// Replay is what a draft would make of past failures.
type Replay struct {
	// StrategyID is the draft's, or the one that it would get.
	StrategyID StrategyID `json:"strategyId"`
	// Failures counts those kept in the draft's scope, of which Changed would be decided otherwise.
	Failures int `json:"failures"`
	Changed  int `json:"changed"`
	// Changes holds the commonest.
	Changes  []ReplayChange    `json:"changes"`
	Warnings []StrategyWarning `json:"warnings,omitempty"`
}

// ReplayChange is the latest of Count failures with one reason, and their decision without and with a draft.
type ReplayChange struct {
	DecidedFailure
	Count  int      `json:"count"`
	Before Decision `json:"before"`
	After  Decision `json:"after"`
	// Partly is true if it changes only for those of a push's people who are inside the draft's rollout.
	Partly bool `json:"partly,omitempty"`
}

// ChannelRef names a channel in a request.
type ChannelRef struct {
	Channel ChannelName `json:"channel"`
}
