package model

import "time"

// QueueName is the name of a local source or of a flow.
type QueueName string

// Queue shows who runs and who waits for one set of slots.
type Queue struct {
	Queue  QueueName `json:"queue"`
	Slots  int       `json:"slots"`
	Paused bool      `json:"paused"`
	// PausedUntil is set if only a strategy has paused it.
	PausedUntil time.Time `json:"pausedUntil,omitzero"`
	// Projects names the slots of a flow's queue, in order.
	Projects []string `json:"projects,omitempty"`
	// Simulated is true if SQLite stands in for the flow's Spark.
	Simulated bool `json:"simulated,omitempty"`
	// Blocked says why nothing can start although the queue is not paused.
	Blocked string       `json:"blocked,omitempty"`
	Running []QueueEntry `json:"running"`
	// Waiting holds the first of WaitingTotal, in the order in which they will start.
	Waiting      []QueueEntry `json:"waiting"`
	WaitingTotal int          `json:"waitingTotal"`
	// Retrying holds the failed packages that will come back, soonest first.
	Retrying []QueueEntry `json:"retrying"`
}

// QueueEntry is a package as its queue sees it.
type QueueEntry struct {
	PackageCode PackageCode `json:"packageCode"`
	PackageName string      `json:"packageName"`
	Operator    string      `json:"operator"`
	Priority    Priority    `json:"priority"`
	// EffectivePriority is Priority raised by the time waited. It may pass MaxPriority.
	EffectivePriority Priority `json:"effectivePriority"`
	Attempt           int      `json:"attempt"`
	// Since is when it began to wait, to run, or failed.
	Since       time.Time `json:"since"`
	Slot        int       `json:"slot,omitempty"`
	Progress    *Progress `json:"progress,omitempty"`
	NextRetryAt time.Time `json:"nextRetryAt,omitzero"`
	Retries     int       `json:"retries,omitempty"`
	RetryLimit  int       `json:"retryLimit,omitempty"`
	Remark      string    `json:"remark,omitempty"`
}

// QueueRef names a queue in a request.
type QueueRef struct {
	Queue QueueName `json:"queue"`
}

// QueueFilter narrows the list of queues.
type QueueFilter struct {
	Queue QueueName `query:"queue"`
	// Limit bounds Waiting and Retrying of each queue.
	Limit int `query:"limit"`
}
