package model

import (
	"slices"
	"time"
)

// PackageCode identifies a package, and names its file.
type PackageCode string

// Priority orders a queue: higher goes first.
type Priority int

// The range of priorities.
const (
	MinPriority     Priority = 0
	DefaultPriority Priority = 5
	MaxPriority     Priority = 9
)

// Check refuses a priority outside the range.
func (p Priority) Check() error {
	if p < MinPriority || p > MaxPriority {
		return Invalid("priority", "%d is out of range; use %d (last) to %d (first)", p, MinPriority, MaxPriority)
	}
	return nil
}

// Package is a list of people: this record and a CSV file.
type Package struct {
	PackageCode PackageCode `json:"packageCode"`
	PackageName string      `json:"packageName"`
	Origin      Origin      `json:"origin"`
	// A package that no rule picked has a RuleID of 0. The part of a cut has its whole's rule.
	RuleID      RuleID     `json:"ruleId"`
	RuleCode    RuleCode   `json:"ruleCode"`
	RuleName    string     `json:"ruleName"`
	RuleVersion int        `json:"ruleVersion"`
	QuotaCode   QuotaCode  `json:"quotaCode"`
	Queue       QueueName  `json:"queue"`
	Operator    string     `json:"operator"`
	Priority    Priority   `json:"priority"`
	PullStatus  PullStatus `json:"pullStatus"`
	PushStatus  PushStatus `json:"pushStatus"`
	// Pushes has an entry for each channel that it has been pushed to.
	Pushes []ChannelStatus `json:"pushes,omitempty"`
	PackageFile
	Tags []string `json:"tags"`

	ScheduleID ScheduleID `json:"scheduleId,omitempty"`
	RequestID  string     `json:"requestId,omitempty"`
	// Parents holds the packages that its people came from.
	Parents []PackageCode `json:"parents,omitempty"`
	// Ancestors holds those that the Parents came from, so that a deletion does not break the line.
	Ancestors []PackageCode `json:"ancestors,omitempty"`
	Operation *Operation    `json:"operation,omitempty"`
	// Part names it among the parts of a cut: its number, or its field's value.
	Part string `json:"part,omitempty"`
	// TagExclusion takes it through status 5 once it is picked.
	TagExclusion *TagExclusion `json:"tagExcludeCondition,omitempty"`
	// PendingCut is set until the parts that its rule asks for are queued.
	PendingCut *Cut `json:"pendingCut,omitempty"`
	// PendingPushes are made once it is ready, or handed on to its parts.
	PendingPushes []PendingPush `json:"pendingPushes,omitempty"`

	Remark      string      `json:"remark"`
	FailureKind FailureKind `json:"failureKind,omitempty"`
	// Ignored is true while it stays failed by a strategy that asks for no attention and no alert.
	Ignored bool `json:"ignored,omitempty"`
	// Attempt numbers the attempt that is queued, running or was the last, from 1.
	Attempt int `json:"attempt"`
	// Retries counts the automatic retries granted since an operator last asked, out of RetryLimit.
	Retries     int       `json:"retries"`
	RetryLimit  int       `json:"retryLimit,omitempty"`
	NextRetryAt time.Time `json:"nextRetryAt,omitzero"`

	// CreatedAt is when the pick was requested. Relative dates count from it.
	CreatedAt time.Time `json:"createdAt"`
	// QueuedAt is when the package last joined its queue.
	QueuedAt time.Time `json:"queuedAt"`
	// FileRemovedAt is when retention removed its file.
	FileRemovedAt time.Time `json:"fileRemovedAt,omitzero"`
	// ReadyAt is when it got its final file.
	ReadyAt   time.Time      `json:"readyAt,omitzero"`
	UpdatedAt time.Time      `json:"updatedAt"`
	Attempts  []Attempt      `json:"attempts"`
	History   []HistoryEntry `json:"history"`

	// Ahead is how many wait before a queued package. It is not stored.
	Ahead *int `json:"ahead,omitempty"`
	// Progress is set while the package is being picked. It is not stored.
	Progress *Progress `json:"progress,omitempty"`
}

// PackageFile describes a package's CSV file.
type PackageFile struct {
	PeopleNumber int64    `json:"peopleNumber"`
	FTPPath      string   `json:"ftpPath"`
	SHA256       string   `json:"sha256"`
	Bytes        int64    `json:"bytes"`
	Columns      []Column `json:"columns"`
	// KeyField is the column that identifies the person, or "" if the file lacks it.
	KeyField string `json:"keyField"`
	HasHead  bool   `json:"hasHead"`
	Counts   Counts `json:"counts"`
}

// ColumnNames lists the names of the Columns.
func (f PackageFile) ColumnNames() (names []string) {
	for _, column := range f.Columns {
		names = append(names, column.Name)
	}
	return names
}

// Settled reports whether nothing more will happen to the pick unless somebody asks.
func (p Package) Settled() bool {
	return p.PullStatus.Ready() || p.PullStatus == PullFail && p.NextRetryAt.IsZero()
}

// Lineage lists all the packages that its people came from.
func (p Package) Lineage() []PackageCode { return slices.Concat(p.Parents, p.Ancestors) }

// IsRun reports whether a rule picked the package as the rule is written.
func (p Package) IsRun() bool { return p.Origin == OriginRule || p.Origin == OriginSchedule }

// OpenAttempt gives the attempt that is under way, or nil.
func (p *Package) OpenAttempt() *Attempt {
	if last := len(p.Attempts) - 1; last >= 0 && p.Attempts[last].EndedAt.IsZero() {
		return &p.Attempts[last]
	}
	return nil
}

// Faulty reports whether the package failed other than by a cancel, and is not Ignored.
func (p Package) Faulty() bool {
	return p.PullStatus == PullFail && p.FailureKind != FailureCancelled && !p.Ignored
}

// Column is one column of a package file.
type Column struct {
	Name string    `json:"name"`
	Kind FieldKind `json:"kind"`
	// Hash is set if the column holds digests of the normalised values.
	Hash HashName `json:"hash,omitempty"`
	// Withheld is true of a contact that is there only to be screened. A channel gets it only by naming it.
	Withheld bool `json:"withheld,omitempty"`
}

// HashName is a function by which an output field can be hashed.
type HashName string

// The hash functions.
const (
	HashSHA256 HashName = "sha256"
	HashMD5    HashName = "md5"
)

// HashNames lists every HashName.
var HashNames = []HashName{HashSHA256, HashMD5}

// Attempt is one try at a pick.
type Attempt struct {
	Attempt int `json:"attempt"`
	// Slot numbers the queue's slot that ran it, from 1.
	Slot      int       `json:"slot"`
	StartedAt time.Time `json:"startedAt"`
	Deadline  time.Time `json:"deadline"`
	EndedAt   time.Time `json:"endedAt,omitzero"`
	// SQL is the query as shown to people: personal values masked and long lists cut.
	SQL         string      `json:"sql,omitempty"`
	FailureKind FailureKind `json:"failureKind,omitempty"`
	Remark      string      `json:"remark,omitempty"`
	// StrategyID is the strategy that decided on Action, if the attempt failed and one matched.
	StrategyID StrategyID `json:"strategyId,omitempty"`
	Action     Action     `json:"action,omitempty"`
	// Execution is set if the attempt runs on the cluster.
	Execution *Execution `json:"execution,omitempty"`
}

// Reported is true once an executor has delivered the attempt's file.
func (a Attempt) Reported() bool { return a.Execution != nil && a.Execution.Report.Succeeded() }

// HistoryEntry is one thing that happened to a package, with the statuses it left.
type HistoryEntry struct {
	At         time.Time  `json:"at"`
	Event      Event      `json:"event"`
	PullStatus PullStatus `json:"pullStatus"`
	PushStatus PushStatus `json:"pushStatus"`
	Attempt    int        `json:"attempt"`
	By         string     `json:"by"`
	Remark     string     `json:"remark"`
	// StrategyID is the strategy that decided about a failure.
	StrategyID StrategyID `json:"strategyId,omitempty"`
}

// Generate asks for a package from a rule.
type Generate struct {
	RuleID      RuleID    `json:"ruleId"`
	PackageName string    `json:"packageName"`
	Priority    *Priority `json:"priority,omitempty"`
	Operator    string    `json:"operator,omitempty"`
}

// PackageRef names a package in a request.
type PackageRef struct {
	PackageCode PackageCode `json:"packageCode" query:"packageCode"`
}

// SetPriority asks for a package to take another priority.
type SetPriority struct {
	PackageCode PackageCode `json:"packageCode"`
	Priority    *Priority   `json:"priority"`
}

// PackageFilter narrows a list of packages. Empty fields match every package.
type PackageFilter struct {
	Page
	Sort Sort `query:"sort"`
	// Search is looked for in the name, code, rule name, operator and tags, ignoring case.
	Search      string     `query:"q"`
	PackageName string     `query:"packageName"`
	RuleID      RuleID     `query:"ruleId"`
	PullStatus  PullStatus `query:"pullStatus"`
	Operator    string     `query:"operator"`
	Tag         string     `query:"tag"`
	// Parent keeps those that were made from this package.
	Parent     PackageCode `query:"parent"`
	ScheduleID ScheduleID  `query:"scheduleId"`
	// Faults keeps only packages that are Faulty, or have a push that is.
	Faults bool `query:"faults"`
	// Runs keeps only those for which IsRun holds.
	Runs bool `query:"runs"`
}

// SampleRequest asks for a package's first rows. Revealing needs an operator and is audited.
type SampleRequest struct {
	PackageRef
	Reveal bool `query:"reveal"`
}

// SampleRows is how many rows a Sample has at most.
const SampleRows = 10

// Sample is a few rows, masked unless Revealed.
type Sample struct {
	Columns  []Column   `json:"columns"`
	Rows     [][]string `json:"rows"`
	Revealed bool       `json:"revealed"`
}

// Add appends a row, which it masks unless the sample is Revealed.
func (s *Sample) Add(row []string) {
	for i, column := range s.Columns {
		if !s.Revealed {
			row[i] = column.Kind.Mask(row[i])
		}
	}
	s.Rows = append(s.Rows, row)
}
