package model

import "time"

// LoadName is the name of a [loads.NAME] section.
type LoadName string

// LoadMode says how much a load reads.
type LoadMode string

// The modes of a load.
const (
	LoadFull    LoadMode = "full"
	LoadPartial LoadMode = "partial"
	LoadLive    LoadMode = "live"
)

// LoadStatus is how far a run of a load is.
type LoadStatus string

// The statuses of a run. One that has not been queued yet has none.
const (
	LoadQueued    LoadStatus = "queued"
	LoadRunning   LoadStatus = "running"
	LoadSucceeded LoadStatus = "succeeded"
	LoadFailed    LoadStatus = "failed"
	LoadCancelled LoadStatus = "cancelled"
)

// The names that loads add to the feed, the strategies, the alerts and the counts.
const (
	ChangeLoad      ChangeKind = "load"
	EventLoaded     Event      = "loaded"
	BizLoad         BizType    = "load"
	AlertLoadFailed AlertKind  = "loadFailed"
	// DropRefused is a row that was read well, and that the writer would not take.
	DropRefused DropReason = "refused"
)

// KeptLoadFaults is how many bad lines a run lists. It counts all.
const KeptLoadFaults = 100

var loadMachine = Machine[LoadStatus]{
	{EventQueued, []LoadStatus{""}, LoadQueued},
	{EventStarted, []LoadStatus{LoadQueued}, LoadRunning},
	{EventLoaded, []LoadStatus{LoadRunning}, LoadSucceeded},
	{EventFailed, []LoadStatus{LoadRunning}, LoadFailed},
	{EventInterrupted, []LoadStatus{LoadRunning}, LoadQueued},
	{EventRetried, []LoadStatus{LoadFailed, LoadCancelled}, LoadQueued},
	{EventCancelled, []LoadStatus{LoadQueued, LoadRunning, LoadFailed}, LoadCancelled},
}

// After gives the status that an event leads to, if it may happen.
func (s LoadStatus) After(event Event) (LoadStatus, bool) { return loadMachine.Next(s, event) }

// Scope is where the strategies for a load's failures are looked up.
func (n LoadName) Scope() Scope { return Scope{OwnLine, BizLoad, string(n)} }

// LoadFault is a line that was not loaded. Its text has personal values masked.
type LoadFault struct {
	// Line is that of a file, the number of a table's row within the run, or a message's offset.
	Line int64 `json:"line"`
	// Of tells a row's key or a message's partition.
	Of      string `json:"of,omitempty"`
	Message string `json:"message"`
}

// LoadProgress is what a run has durably done.
type LoadProgress struct {
	Counts Counts `json:"counts"`
	// Cleared counts the people whom a full load no longer found, and who lost its tags.
	Cleared int64 `json:"cleared"`
	// Fraction estimates how much is read, from 0 to 1. It is 0 if that cannot be told.
	Fraction float64     `json:"fraction"`
	Faults   []LoadFault `json:"faults,omitempty"`
}

// LoadRun is one run of a load. Its attempts go on from each other's checkpoints.
type LoadRun struct {
	Run     int        `json:"run"`
	Status  LoadStatus `json:"status"`
	Attempt int        `json:"attempt"`
	By      string     `json:"by"`
	LoadOptions
	QueuedAt    time.Time `json:"queuedAt"`
	StartedAt   time.Time `json:"startedAt,omitzero"`
	EndedAt     time.Time `json:"endedAt,omitzero"`
	NextRetryAt time.Time `json:"nextRetryAt,omitzero"`
	Remark      string    `json:"remark,omitempty"`
	LoadProgress
}

// Open reports whether the run goes on, or will by itself.
func (r LoadRun) Open() bool {
	return r.Status == LoadQueued || r.Status == LoadRunning || !r.NextRetryAt.IsZero()
}

// Load is a configured load and how it is doing.
type Load struct {
	Name LoadName `json:"name"`
	Mode LoadMode `json:"mode"`
	From string   `json:"from"`
	To   string   `json:"to"`
	// When says in words when it runs by itself.
	When    string    `json:"when,omitempty"`
	NextRun time.Time `json:"nextRun,omitzero"`
	Paused  bool      `json:"paused"`
	// Hold says why it was paused, if no operator did that.
	Hold string `json:"hold,omitempty"`
	// Watermark is the updated-at value up to which every row is loaded.
	Watermark string `json:"watermark,omitempty"`
	// Runs are newest first. A list has only the latest.
	Runs []LoadRun `json:"runs"`
}

// Latest gives the newest run, or one without a status.
func (l Load) Latest() LoadRun {
	if len(l.Runs) == 0 {
		return LoadRun{}
	}
	return l.Runs[0]
}

// Faulty reports whether the load needs a look.
func (l Load) Faulty() bool {
	return l.Hold != "" || l.Latest().Status == LoadFailed || l.Latest().Counts.TotalDropped() > 0
}

// LoadRef names a load.
type LoadRef struct {
	Name LoadName `json:"name" query:"name"`
}

// LoadFilter narrows the list of loads.
type LoadFilter struct {
	Search string `query:"search"`
	Faults bool   `query:"faults"`
}

// LoadOptions are what an operator may ask of one run.
type LoadOptions struct {
	// All reads every row, whatever the watermark.
	All bool `json:"all,omitempty"`
	// Force lets a full load clear people even if it misses very many, or met unreadable lines.
	Force bool `json:"force,omitempty"`
}

// RunLoad queues a run.
type RunLoad struct {
	Name LoadName `json:"name"`
	LoadOptions
}
