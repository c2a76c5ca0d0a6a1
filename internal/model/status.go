package model

import "slices"

// PullStatus says how far a package's file is.
type PullStatus int

// The pull statuses. PullNew is the state before a package is stored.
const (
	PullNew PullStatus = iota
	PullQueueing
	PullPulling
	PullSuccess
	PullFail
	PullDistincting
	PullDistinctFinish
)

// PushStatus says how far a delivery is.
type PushStatus int

// The push statuses.
const (
	PushNone PushStatus = iota
	PushPushing
	PushSucceeded
	PushFailed
	PushScheduled
	PushEnded
)

var (
	pullWords = []string{"new", "queued", "pulling", "picked", "failed", "deduplicating", "deduplicated"}
	pushWords = []string{"not pushed", "pushing", "succeeded", "failed", "scheduled", "ended"}
)

func (s PullStatus) String() string { return statusWord(pullWords, int(s)) }
func (s PushStatus) String() string { return statusWord(pushWords, int(s)) }

func statusWord(words []string, status int) string {
	if status < 0 || status >= len(words) {
		return "unknown"
	}
	return words[status]
}

// Ready reports whether a package at this status has its final file.
func (s PullStatus) Ready() bool { return s == PullSuccess || s == PullDistinctFinish }

// Event is the cause of a history entry.
type Event string

// The events that move a pullStatus.
const (
	EventQueued       Event = "queued"
	EventReceived     Event = "received"
	EventStarted      Event = "started"
	EventPicked       Event = "picked"
	EventFailed       Event = "failed"
	EventTimedOut     Event = "timedOut"
	EventCancelled    Event = "cancelled"
	EventInterrupted  Event = "interrupted"
	EventRetried      Event = "retried"
	EventDedupStarted Event = "dedupStarted"
	EventDeduplicated Event = "deduplicated"
)

// The events that move a pushStatus, beside EventCancelled, EventFailed and EventRetried.
const (
	EventPushStarted   Event = "pushStarted"
	EventPushScheduled Event = "pushScheduled"
	EventHandedOver    Event = "handedOver"
	EventResultsIn     Event = "resultsIn"
	EventEnded         Event = "ended"
)

// The events that leave both statuses as they are.
const (
	EventPriorityChanged Event = "priorityChanged"
	EventRetryCancelled  Event = "retryCancelled"
	// EventReported is an executor's report of success. Its file is checked next.
	EventReported    Event = "reported"
	EventTagged      Event = "tagged"
	EventTransferred Event = "transferred"
	EventCut         Event = "cut"
	EventNotCut      Event = "notCut"
	EventDeleted     Event = "deleted"
)

// Transition is one row of a state table.
type Transition[S comparable] struct {
	Event Event
	From  []S
	To    S
}

// Machine is a state table. Every change of status goes through one.
type Machine[S comparable] []Transition[S]

// Next gives the status that event leads to, or false if it cannot happen at from.
func (m Machine[S]) Next(from S, event Event) (S, bool) {
	for _, row := range m {
		if row.Event == event && slices.Contains(row.From, from) {
			return row.To, true
		}
	}
	return from, false
}

// PullMachine is the state table of pullStatus.
var PullMachine = Machine[PullStatus]{
	{EventQueued, []PullStatus{PullNew}, PullQueueing},
	{EventReceived, []PullStatus{PullNew}, PullSuccess},
	{EventStarted, []PullStatus{PullQueueing}, PullPulling},
	{EventPicked, []PullStatus{PullPulling}, PullSuccess},
	{EventFailed, []PullStatus{PullPulling, PullDistincting}, PullFail},
	{EventTimedOut, []PullStatus{PullPulling}, PullFail},
	{EventInterrupted, []PullStatus{PullPulling}, PullFail},
	{EventCancelled, []PullStatus{PullQueueing, PullPulling, PullDistincting}, PullFail},
	{EventRetried, []PullStatus{PullFail}, PullQueueing},
	{EventDedupStarted, []PullStatus{PullSuccess}, PullDistincting},
	{EventDeduplicated, []PullStatus{PullDistincting}, PullDistinctFinish},
}

// PushMachine is the state table of pushStatus.
var PushMachine = Machine[PushStatus]{
	{EventPushStarted, []PushStatus{PushNone, PushScheduled}, PushPushing},
	{EventPushScheduled, []PushStatus{PushNone}, PushScheduled},
	{EventCancelled, []PushStatus{PushScheduled}, PushNone},
	{EventHandedOver, []PushStatus{PushPushing}, PushSucceeded},
	{EventFailed, []PushStatus{PushPushing, PushSucceeded}, PushFailed},
	{EventRetried, []PushStatus{PushFailed}, PushPushing},
	{EventResultsIn, []PushStatus{PushSucceeded}, PushEnded},
	{EventEnded, []PushStatus{PushPushing, PushFailed}, PushEnded},
}
