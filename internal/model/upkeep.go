package model

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// HoldRestored opens the Hold of a push or schedule that has come back from a backup.
const HoldRestored = "restored:"

// EventExpired is the removal of a package, its file or a push's details by retention.
const EventExpired Event = "expired"

// The audited actions on the whole data folder.
const (
	AuditBackedUp AuditAction = "data.backedUp"
	AuditRestored AuditAction = "data.restored"
	AuditExpired  AuditAction = "data.expired"
)

// Backup sums an archive up.
type Backup struct {
	TakenAt time.Time `json:"takenAt"`
	// Format is that of its store.
	Format int `json:"format"`
	// Files and Bytes count what it holds, uncompressed.
	Files int   `json:"files"`
	Bytes int64 `json:"bytes"`
}

// Restored is what a restore has done.
type Restored struct {
	Backup Backup `json:"backup"`
	// HeldPushes includes those that schedules have yet to make.
	HeldPushes    int `json:"heldPushes"`
	HeldSchedules int `json:"heldSchedules"`
	HeldRoutes    int `json:"heldRoutes,omitempty"`
	// KeptUnsubscribes counts the values that only the replaced folder had. UnsubscribesLost says why not all of them were kept.
	KeptUnsubscribes int64  `json:"keptUnsubscribes,omitempty"`
	UnsubscribesLost string `json:"unsubscribesLost,omitempty"`
	HeldHourly       bool   `json:"heldHourly,omitempty"`
	// Replaced is the folder that holds what was there before, if anything was.
	Replaced string `json:"replaced,omitempty"`
}

// Compacted is the size of one database file before and after it was compacted.
type Compacted struct {
	File   string `json:"file"`
	Before int64  `json:"before"`
	After  int64  `json:"after"`
}

// Finding is one thing that is wrong in a data folder.
type Finding struct {
	Subject string `json:"subject"`
	Problem string `json:"problem"`
	Remedy  string `json:"remedy"`
}

// MaxListed is how many findings or removals a report lists. It counts them all.
const MaxListed = 1000

// DataReport is the result of checking a data folder.
type DataReport struct {
	// Packages, Files and Pushes count what was looked at.
	Packages int       `json:"packages"`
	Files    int       `json:"files"`
	Pushes   int       `json:"pushes"`
	Problems int       `json:"problems"`
	Findings []Finding `json:"findings"`
}

// Add notes a problem.
func (r *DataReport) Add(subject, problem, remedy string) {
	if r.Problems++; len(r.Findings) < MaxListed {
		r.Findings = append(r.Findings, Finding{subject, problem, remedy})
	}
}

// Keep is how long something is kept: days, as "90d", or "forever", as when it is empty.
type Keep string

// KeepForever is the default.
const KeepForever Keep = "forever"

const maxKeptDays = 36500

// Days gives 0 for ever.
func (k Keep) Days() int {
	digits, inDays := strings.CutSuffix(string(k), "d")
	if days, err := strconv.Atoi(digits); inDays && err == nil && days > 0 && days <= maxKeptDays {
		return days
	}
	return 0
}

// Check refuses what is no time to keep something for.
func (k Keep) Check(field string) error {
	if k == "" || k == KeepForever || k.Days() > 0 {
		return nil
	}
	return Invalid(field, `%s is no time to keep things for; write "1d" to "%dd", or %q`, Quote(k), maxKeptDays, KeepForever)
}

// Retention says how long each kind of thing is kept. It is the [retention] section, and what a dry run tries in its place.
type Retention struct {
	Packages Keep `json:"packages,omitempty" query:"packages" toml:"packages"`
	Files    Keep `json:"files,omitempty" query:"files" toml:"files"`
	Details  Keep `json:"details,omitempty" query:"details" toml:"details"`
	History  Keep `json:"history,omitempty" query:"history" toml:"history"`
}

// Check gives a refusal, or nil, for each key, whose names it begins with prefix.
func (r Retention) Check(prefix string) []error {
	return []error{r.Packages.Check(prefix + "packages"), r.Files.Check(prefix + "files"), r.Details.Check(prefix + "details"), r.History.Check(prefix + "history")}
}

// KeepsAll reports whether nothing is ever removed.
func (r Retention) KeepsAll() bool {
	return r.Packages.Days()+r.Files.Days()+r.Details.Days()+r.History.Days() == 0
}

// RemovalKind is what retention removes at a time.
type RemovalKind string

// The kinds of removal. A package takes its file with it, and a push its details.
const (
	RemovePackage RemovalKind = "package"
	RemoveFile    RemovalKind = "file"
	RemovePush    RemovalKind = "push"
	RemoveDetails RemovalKind = "details"
	RemoveAudit   RemovalKind = "audit"
)

// RemovalKinds lists every RemovalKind.
var RemovalKinds = []RemovalKind{RemovePackage, RemoveFile, RemovePush, RemoveDetails, RemoveAudit}

// Removal is something that is past its time.
type Removal struct {
	Kind RemovalKind `json:"kind"`
	// Target is a package's code or a push's id, and Name the package's.
	Target string `json:"target"`
	Name   string `json:"name"`
	// KeptFor says what still needs it, if it stays.
	KeptFor string `json:"keptFor,omitempty"`
}

// RetentionReport counts what retention removes, and what it keeps past its time.
type RetentionReport struct {
	Retention Retention           `json:"retention"`
	Removed   map[RemovalKind]int `json:"removed"`
	Kept      map[RemovalKind]int `json:"kept"`
	// Items leaves the audit entries out.
	Items []Removal `json:"items"`
}

// Add counts a removal.
func (r *RetentionReport) Add(removal Removal) {
	if removal.KeptFor == "" {
		r.Removed[removal.Kind]++
	} else {
		r.Kept[removal.Kind]++
	}
	if len(r.Items) < MaxListed {
		r.Items = append(r.Items, removal)
	}
}

// RemovedOn words a removal by retention.
func RemovedOn(at time.Time) string {
	return fmt.Sprintf("removed by retention on %s", at.Format(time.DateOnly))
}

// CheckFileKept refuses a package whose file retention has removed.
func (p Package) CheckFileKept() error {
	if p.FileRemovedAt.IsZero() {
		return nil
	}
	return Errorf(CodeRemoved, "the file of package %s (%s) was %s; make the package again, or go without it", Quote(p.PackageName), p.PackageCode, RemovedOn(p.FileRemovedAt))
}

// CheckDetailsKept refuses a push whose people retention has removed.
func (p Push) CheckDetailsKept() error {
	if p.DetailsRemovedAt.IsZero() {
		return nil
	}
	return Errorf(CodeRemoved, "the details of push %d were %s; only its counts are left", p.PushID, RemovedOn(p.DetailsRemovedAt))
}
