package model

import (
	"slices"
	"strings"
)

// Sort orders a list by a column, lowest first, or with a leading "-" highest first. The empty Sort is newest first.
type Sort string

// The columns that lists are sorted by.
const (
	SortCreated  Sort = "created"
	SortUpdated  Sort = "updated"
	SortName     Sort = "name"
	SortStatus   Sort = "status"
	SortPeople   Sort = "people"
	SortPriority Sort = "priority"
	SortOperator Sort = "operator"
	SortChannel  Sort = "channel"
	SortSource   Sort = "source"
	SortNext     Sort = "next"
)

// The columns of each list.
var (
	PackageSorts  = []Sort{SortName, SortStatus, SortPeople, SortPriority, SortOperator, SortCreated}
	PushSorts     = []Sort{SortName, SortChannel, SortStatus, SortPeople, SortOperator, SortCreated}
	RuleSorts     = []Sort{SortName, SortSource, SortOperator, SortUpdated, SortCreated}
	ScheduleSorts = []Sort{SortName, SortNext, SortOperator, SortCreated}
)

// Column gives the sort without its direction.
func (s Sort) Column() Sort { return Sort(strings.TrimPrefix(string(s), "-")) }

// Descends reports whether the highest comes first.
func (s Sort) Descends() bool { return s != s.Column() }

// Reversed gives the same column in the other direction.
func (s Sort) Reversed() Sort {
	if s.Descends() {
		return s.Column()
	}
	return "-" + s
}

// Check refuses a sort by anything but one of the columns.
func (s Sort) Check(columns []Sort) error {
	if s == "" || slices.Contains(columns, s.Column()) {
		return nil
	}
	return Invalid("sort", "%s is not a column of this list; use one of %s, with a leading - for the highest first", Quote(s), SortWords(columns))
}

// SortWords lists columns for a message.
func SortWords(columns []Sort) string {
	words := make([]string, len(columns))
	for i, column := range columns {
		words[i] = string(column)
	}
	return strings.Join(words, ", ")
}
