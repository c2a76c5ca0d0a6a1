package model

import "time"

// RunID numbers the hourly runs.
type RunID int64

// RunStage is what an hourly run does next.
type RunStage string

// The stages of a run.
const (
	RunLogins   RunStage = "logins"
	RunMessages RunStage = "messages"
	// RunSend is the push: the policy, and then the channel.
	RunSend    RunStage = "send"
	RunHistory RunStage = "history"
	RunDone    RunStage = "done"
)

// The events of a run.
const (
	EventStageDone Event = "stageDone"
	// EventOutdated has a package made anew that has lain unsent for too long.
	EventOutdated Event = "outdated"
)

// RunMachine is the state table of a run.
var RunMachine = Machine[RunStage]{
	{EventStageDone, []RunStage{RunLogins}, RunMessages},
	{EventStageDone, []RunStage{RunMessages}, RunSend},
	{EventStageDone, []RunStage{RunSend}, RunHistory},
	{EventStageDone, []RunStage{RunHistory}, RunDone},
	{EventOutdated, []RunStage{RunSend}, RunMessages},
}

// The reasons for which a run leaves a pending message out of its package, beside DropNoRow.
const (
	DropExpired     DropReason = "expired"
	DropNoAddress   DropReason = "noAddress"
	DropBadAddress  DropReason = "badAddress"
	DropRejected    DropReason = "rejected"
	DropUnconfirmed DropReason = "unconfirmed"
)

// RunDrops lists every reason of a run.
var RunDrops = []DropReason{DropExpired, DropUnconfirmed, DropNoRow, DropNoAddress, DropBadAddress, DropRejected}

// AlertHourlyRun is a stage that failed, a send that left people out, or an hour that has to wait.
const AlertHourlyRun AlertKind = "hourlyRun"

// OriginMessages is the package of an hourly run.
const OriginMessages Origin = "messages"

// The changes and audited actions of pending messages and their runs.
const (
	ChangeMessages ChangeKind = "messages"

	EventDiscarded Event = "discarded"

	AuditMessagesRevealed AuditAction = "messages.revealed"
	AuditMessagesExported AuditAction = "messages.exported"
)

// MessageRun is one hourly run.
type MessageRun struct {
	RunID RunID `json:"runId"`
	// Due is its hour, or when it was asked for.
	Due   time.Time `json:"due"`
	By    string    `json:"by"`
	Stage RunStage  `json:"stage"`
	// Fault is set while the stage has failed. It is tried again at RetryAt.
	Fault   string    `json:"fault,omitempty"`
	RetryAt time.Time `json:"retryAt,omitzero"`
	// Remark says what went wrong without stopping the run.
	Remark string `json:"remark,omitempty"`

	// Logins and Table count the new rows of the two tables.
	Logins MessagesAdded `json:"logins"`
	Table  MessagesAdded `json:"table"`
	// Counts is the funnel from the pending messages to the package.
	Counts      Counts      `json:"counts"`
	PackageCode PackageCode `json:"packageCode,omitempty"`
	// JudgedAt is when the package was begun, and so the time by which messages had expired.
	JudgedAt time.Time `json:"judgedAt,omitzero"`

	PushID PushID `json:"pushId,omitempty"`
	// Outcomes, Reasons and PushOver are the push's, as the pending messages last took them in.
	Outcomes PushCounts    `json:"outcomes"`
	Reasons  []ReasonCount `json:"reasons"`
	PushOver bool          `json:"pushOver,omitempty"`

	StartedAt time.Time `json:"startedAt"`
	EndedAt   time.Time `json:"endedAt,omitzero"`
}

// Faulty reports whether a stage has failed, or something went wrong on the way.
func (r MessageRun) Faulty() bool { return r.Fault != "" || r.Remark != "" }

// Funnel counts the package's rows through the policy.
func (r MessageRun) Funnel() *PolicyFunnel { return NewFunnel(r.Outcomes.Total, r.Reasons) }

// RunRef names a run in a request.
type RunRef struct {
	RunID RunID `json:"runId" query:"runId"`
}

// RunFilter narrows the list of runs.
type RunFilter struct {
	Page
	Faults bool `query:"faults"`
}

// Hourly is the state of the hourly run as a whole.
type Hourly struct {
	Paused bool `json:"paused"`
	// Hold is why a restore has paused it.
	Hold string `json:"hold,omitempty"`
	// Next is the next run's hour. Waiting is true if that has come while the run before is not done.
	Next    time.Time `json:"next,omitzero"`
	Waiting bool      `json:"waiting,omitempty"`

	// These are not stored. Open is the run that is not done, and Pending counts single messages.
	Open       *MessageRun `json:"open,omitempty"`
	Configured bool        `json:"configured"`
	Pending    int         `json:"pending"`
}

// DroppedRequest asks for those whom a run left out of its package. Revealing needs an operator and is audited.
type DroppedRequest struct {
	RunRef
	Page
	Reason DropReason `query:"reason"`
	Reveal bool       `query:"reveal"`
}

// DroppedExport asks for a file of them. Format defaults to CSV.
type DroppedExport struct {
	RunRef
	Reason DropReason `query:"reason"`
	Format FileFormat `query:"format"`
}

// DroppedMessage is a pending message that a run left out of its package.
type DroppedMessage struct {
	// Number is its place among all those of the run, from 1.
	Number int         `json:"number"`
	UserID string      `json:"userId"`
	Type   MessageType `json:"type"`
	Reason DropReason  `json:"reason"`
}
