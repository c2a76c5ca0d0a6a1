package model

import (
	"time"
)

// PushID identifies a push.
type PushID int64

// DeliveryIDField is the name under which a channel gets each person's DeliveryID.
const DeliveryIDField = "deliveryId"

// The events of a push that leave its status as it is, beside EventPaused and EventResumed.
const (
	EventHeld        Event = "held"
	EventReleased    Event = "released"
	EventRescheduled Event = "rescheduled"
	// EventNoticed is something that an operator should know, and that stops nothing.
	EventNoticed Event = "noticed"
	// EventWaiting is only on the feed: all who are left of a push wait.
	EventWaiting Event = "waiting"
	// EventNotPushed is a schedule's push for which no package came about.
	EventNotPushed Event = "notPushed"
)

// HoldLate opens the Hold of a push that is past its time.
const HoldLate = "push.late:"

// Push is the delivery of one package to one channel.
type Push struct {
	PushID      PushID      `json:"pushId"`
	PackageCode PackageCode `json:"packageCode"`
	PackageName string      `json:"packageName"`
	RuleID      RuleID      `json:"ruleId,omitempty"`
	// ScheduleID is set if a schedule made the push.
	ScheduleID ScheduleID  `json:"scheduleId,omitempty"`
	Channel    ChannelName `json:"channel"`
	Operator   string      `json:"operator"`
	PushStatus PushStatus  `json:"pushStatus"`
	// Hold is the reason for which nothing is sent until an operator releases the push.
	Hold   string     `json:"hold,omitempty"`
	Paused bool       `json:"paused"`
	Counts PushCounts `json:"counts"`
	// Reasons says why people were not delivered, the commonest first.
	Reasons []ReasonCount `json:"reasons"`
	Remark  string        `json:"remark"`

	// Ignored is true while it is failed only for reasons whose strategies ask for no attention and no alert.
	Ignored bool `json:"ignored,omitempty"`

	Messaging
	// Policies are the channel's and its own, as they last applied. Funnel is set if there are any, or anybody has unsubscribed.
	Policies []PolicyName  `json:"policies,omitempty"`
	Funnel   *PolicyFunnel `json:"funnel,omitempty"`
	// WaitsUntil is set while all who are left wait for a window, their best hour or a speed limit. WaitsFor says which.
	WaitsUntil time.Time `json:"waitsUntil,omitzero"`
	WaitsFor   string    `json:"waitsFor,omitempty"`

	// DelayedPushTime is when a delayed or automatic push is due.
	DelayedPushTime time.Time `json:"delayedPushTime,omitzero"`
	OnlyNewDays     int       `json:"onlyNewDays,omitempty"`
	// Hourly is true of an hourly run's push. It leaves those who certainly were not reached to the next run.
	Hourly bool `json:"hourly,omitempty"`
	// Released is true once an operator has overruled the guards on its size.
	Released bool `json:"released,omitempty"`
	// Attempt counts the rounds of sending, from 1. Retries counts the automatic ones granted since an operator last asked.
	Attempt     int       `json:"attempt"`
	Retries     int       `json:"retries"`
	RetryLimit  int       `json:"retryLimit,omitempty"`
	NextRetryAt time.Time `json:"nextRetryAt,omitzero"`
	// Closing is true from an operator's end until Counts has accounted for those who were left.
	Closing bool `json:"closing,omitempty"`
	// EndedInDoubt is true if it was ended under the hold of a restore, so that those left may have been sent.
	EndedInDoubt bool `json:"endedInDoubt,omitempty"`
	// DetailsRemovedAt is when retention removed what it knew of each person.
	DetailsRemovedAt time.Time `json:"detailsRemovedAt,omitzero"`
	// ResultsDueAt is when those who are still without a result become unknown.
	ResultsDueAt time.Time `json:"resultsDueAt,omitzero"`

	// Columns, KeyField and HasHead are the package's, which may be deleted once the push has ended.
	Columns  []Column      `json:"columns"`
	KeyField string        `json:"keyField"`
	HasHead  bool          `json:"hasHead"`
	Fields   []MappedField `json:"fields"`
	// Lineage holds all the packages that its package came from.
	Lineage []PackageCode `json:"lineage,omitempty"`
	// Nonce keeps its delivery ids apart from those of another data folder.
	Nonce string `json:"nonce"`

	CreatedAt time.Time   `json:"createdAt"`
	StartedAt time.Time   `json:"startedAt,omitzero"`
	EndedAt   time.Time   `json:"endedAt,omitzero"`
	UpdatedAt time.Time   `json:"updatedAt"`
	History   []PushEntry `json:"history"`

	// Progress is set while the push is being sent. It is not stored.
	Progress *PushProgress `json:"progress,omitempty"`
}

// Faulty reports whether the push is held, or has failed and is not Ignored.
func (p Push) Faulty() bool { return p.PushStatus == PushFailed && !p.Ignored || p.Hold != "" }

// Stuck reports whether the push is Faulty and nothing will happen unless somebody acts.
func (p Push) Stuck() bool {
	return p.Hold != "" || p.Faulty() && p.NextRetryAt.IsZero()
}

// CountFunnel sets Funnel from Reasons.
func (p *Push) CountFunnel() {
	if p.Funnel = NewFunnel(p.Counts.Total, p.Reasons); len(p.Policies) == 0 && p.Funnel.Stopped(StageUnsubscribed) == 0 {
		p.Funnel = nil
	}
}

// Over reports whether the push has ended or was cancelled.
func (p Push) Over() bool { return p.PushStatus == PushEnded || p.PushStatus == PushNone }

// PushEntry is one thing that happened to a push, with the status it left.
type PushEntry struct {
	At         time.Time  `json:"at"`
	Event      Event      `json:"event"`
	PushStatus PushStatus `json:"pushStatus"`
	Attempt    int        `json:"attempt"`
	By         string     `json:"by"`
	Remark     string     `json:"remark"`
	// StrategyIDs lists the strategies that decided about the failures up to the next entry.
	StrategyIDs []StrategyID `json:"strategyIds,omitempty"`
}

// PushProgress is the live state of a push whose counts are moving.
type PushProgress struct {
	PushID          PushID     `json:"pushId"`
	Counts          PushCounts `json:"counts"`
	PeoplePerSecond float64    `json:"peoplePerSecond"`
	// Waiting says what it is doing or waiting for, if it is not sending.
	Waiting string `json:"waiting,omitempty"`
}

// ChannelStatus is how far a package is on one channel: by its failed push if it has one, else by its latest.
type ChannelStatus struct {
	Channel         ChannelName `json:"channel"`
	PushID          PushID      `json:"pushId"`
	PushStatus      PushStatus  `json:"pushStatus"`
	DelayedPushTime time.Time   `json:"delayedPushTime,omitzero"`
	Held            bool        `json:"held,omitempty"`
	Paused          bool        `json:"paused,omitempty"`
}

// SetCrowd asks for a push.
type SetCrowd struct {
	PackageCode PackageCode `json:"packageCode"`
	// Channel defaults to that of the package's source.
	Channel ChannelName `json:"channel,omitempty"`
	// DelayedPushTime is empty for now, or a time as ParseWhen reads it.
	DelayedPushTime string `json:"delayedPushTime,omitempty"`
	// Again allows a push to people whom another push to this channel may reach.
	Again bool `json:"again,omitempty"`
	// OnlyNewDays leaves out those to whom the package's rule has delivered on this channel within so many days.
	OnlyNewDays int    `json:"onlyNewDays,omitempty"`
	Operator    string `json:"operator,omitempty"`
	Messaging
}

// PushPlan is what a SetCrowd would do.
type PushPlan struct {
	PackageName     string        `json:"packageName"`
	People          int64         `json:"people"`
	Channel         Channel       `json:"channel"`
	Fields          []MappedField `json:"fields"`
	DelayedPushTime time.Time     `json:"delayedPushTime,omitzero"`
	// Notes says what an operator should know before confirming.
	Notes []string `json:"notes"`
	// Clash is the refusal that it gets without Again, if any.
	Clash *Error `json:"clash,omitempty"`
}

// PushRef names a push in a request.
type PushRef struct {
	PushID PushID `json:"pushId" query:"pushId"`
}

// Reschedule gives a push at status 4 another time.
type Reschedule struct {
	PushID          PushID `json:"pushId"`
	DelayedPushTime string `json:"delayedPushTime"`
}

// PushFilter narrows a list of pushes.
type PushFilter struct {
	Page
	Sort Sort `query:"sort"`
	// Search is looked for in the package's name and code, the channel and the operator, ignoring case.
	Search      string      `query:"q"`
	PackageCode PackageCode `query:"packageCode"`
	RuleID      RuleID      `query:"ruleId"`
	ScheduleID  ScheduleID  `query:"scheduleId"`
	Channel     ChannelName `query:"channel"`
	PushStatus  PushStatus  `query:"pushStatus"`
	Policy      PolicyName  `query:"policy"`
	// Faults keeps only pushes that are Faulty.
	Faults bool `query:"faults"`
}

// The number of rows in a test.
const (
	DefaultTestRows = 1
	MaxTestRows     = 10
)

// PushTest asks for a package's first rows to be sent with To in place of every way to reach those people.
type PushTest struct {
	PackageCode PackageCode `json:"packageCode"`
	Channel     ChannelName `json:"channel,omitempty"`
	// To is the phone, email or key that is to get them.
	To   string `json:"to"`
	Rows int    `json:"rows,omitempty"`
}

// PushTested is how a PushTest went.
type PushTested struct {
	Channel ChannelName `json:"channel"`
	Sent    int         `json:"sent"`
	// Problems holds the reason for each row that the channel did not take.
	Problems []string `json:"problems"`
}

// FollowingPush is a push that a schedule makes of each run.
type FollowingPush struct {
	// Channel defaults to that of the rule's source.
	Channel ChannelName `json:"channel,omitempty"`
	// Part names a part of the rule's cut: its number or its field's value. A rule that cuts needs it.
	Part string `json:"part,omitempty"`
	// Of describes the cut that Part was named in. The server sets it.
	Of string `json:"of,omitempty"`
	// Time, as "10:00", delays it to that time of day. Without it, it is due with the run.
	Time        string `json:"time,omitempty"`
	OnlyNewDays int    `json:"onlyNewDays,omitempty"`
	Messaging
}

// PendingPush is a FollowingPush whose package is not ready yet.
type PendingPush struct {
	FollowingPush
	ScheduleID ScheduleID `json:"scheduleId"`
	Due        time.Time  `json:"due"`
	// Hold is set if the rule no longer fits the schedule, and by a restore.
	Hold string `json:"hold,omitempty"`
}
