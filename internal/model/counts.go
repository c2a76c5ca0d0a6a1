package model

import "time"

// DropReason says why somebody who was read was not written.
type DropReason string

// The reasons for a drop.
const (
	// DropDuplicate is a row whose distinct fields an earlier row has.
	DropDuplicate DropReason = "duplicate"
	// DropNoRow is a selected person who has no row in the rule's own source.
	DropNoRow DropReason = "noRow"
	// DropExcluded is a row of a person whom an exclusion names.
	DropExcluded DropReason = "excluded"
	// DropSharedContact is a row with the phone or email of an excluded person.
	DropSharedContact DropReason = "sharedContact"
	// DropLimit is a row that came after the rule's limit was reached.
	DropLimit DropReason = "limit"
	// DropTagged is a person who is in another package with a tag that the rule excludes.
	DropTagged DropReason = "tagged"
	// DropUnreadable is a line of an upload that an operator chose to skip.
	DropUnreadable DropReason = "unreadable"
)

// Counts is the funnel of a pick. Read is Written plus all that were Dropped.
type Counts struct {
	Read    int64                `json:"read"`
	Written int64                `json:"written"`
	Dropped map[DropReason]int64 `json:"dropped"`
	// KeptEmpty counts the written rows whose distinct fields were all empty.
	KeptEmpty int64 `json:"keptEmpty"`
	// Reconnects counts the tries to go on after the connection to the database was lost.
	Reconnects int64 `json:"reconnects,omitempty"`
}

// TotalDropped adds up Dropped.
func (c Counts) TotalDropped() int64 {
	var total int64
	for _, n := range c.Dropped {
		total += n
	}
	return total
}

// Balanced reports whether everyone read is accounted for.
func (c Counts) Balanced() bool { return c.Read == c.Written+c.TotalDropped() }

// Stage is the part of a pick that is under way.
type Stage string

// The stages of a pick, in order.
const (
	StageQuerying  Stage = "querying"
	StageReading   Stage = "reading"
	StageUploading Stage = "uploading"
	// An attempt on the cluster begins with these two, and then reads the executor's file.
	StageSubmitting Stage = "submitting"
	StageExecuting  Stage = "executing"
)

// Progress is the live state of a running pick.
type Progress struct {
	PackageCode PackageCode `json:"packageCode"`
	Attempt     int         `json:"attempt"`
	Stage       Stage       `json:"stage"`
	Counts      Counts      `json:"counts"`
	// Fraction estimates how much of the stage is done, from 0 to 1.
	Fraction      float64 `json:"fraction"`
	RowsPerSecond float64 `json:"rowsPerSecond"`
	// EstimatedEnd is when the stage should be over, once that can be told.
	EstimatedEnd time.Time `json:"estimatedEnd,omitzero"`
}
