package query

import (
	"encoding/json"
	"slices"
	"time"
	"unicode/utf8"

	"crowdpick/internal/model"
)

// Condition plans a user_domain tree by itself, and gives it in plain words too. Now is in the server's zone.
func Condition(table *Table, tree json.RawMessage, now time.Time) (where Node, words string, err error) {
	p := &planner{Env: Env{Now: now, Normalizer: table.Normalizer}, own: table}
	root, err := decodeDomain("condition", tree)
	if err != nil {
		return nil, "", err
	}
	if usesFile(root) {
		return nil, "", model.Invalid("condition", "fileurl reads a file, which only a rule can; pick with a rule, and use its package")
	}
	parts, err := p.domainParts("condition", root, 1)
	whole := joinBy(root.Logic, parts)
	return whole.node, whole.words, err
}

func usesFile(tree model.Domain) bool {
	plain, _ := tree.Operator.Plain()
	return plain == model.OpFileURL || slices.ContainsFunc(tree.Conditions, usesFile)
}

// ReadMoment reads a date, with or without a time of day, as conditions do. A relative one is none.
func ReadMoment(text string, zone *time.Location) (time.Time, bool) {
	if text == "" || text[0] < '0' || text[0] > '9' {
		return time.Time{}, false
	}
	at, wholeDay, ok := parseMoment(text, time.Time{}.In(zone))
	if wholeDay {
		at = startOfDay(at, 0)
	}
	return at, ok
}

// Matches judges a value as an engine would.
func (l Like) Matches(value []byte) bool {
	pattern := l.Pattern
	// After a mismatch, the last % takes one more letter. No earlier one need be tried again.
	p, v, afterStar, starTook := 0, 0, -1, 0
	for v < len(value) {
		switch width := literalAt(pattern, p, value[v]); {
		case width > 0:
			p, v = p+width, v+1
		case p < len(pattern) && pattern[p] == '%':
			p++
			afterStar, starTook = p, v
		case p < len(pattern) && pattern[p] == '_':
			_, size := utf8.DecodeRune(value[v:])
			p, v = p+1, v+size
		case afterStar < 0:
			return false
		default:
			_, size := utf8.DecodeRune(value[starTook:])
			starTook += size
			p, v = afterStar, starTook
		}
	}
	for p < len(pattern) && pattern[p] == '%' {
		p++
	}
	return p == len(pattern)
}

// literalAt gives how many bytes of the pattern stand for this byte at p, or 0.
func literalAt(pattern string, p int, letter byte) int {
	if 'A' <= letter && letter <= 'Z' {
		letter += 'a' - 'A'
	}
	switch {
	case p == len(pattern) || pattern[p] == '%' || pattern[p] == '_':
	case pattern[p] == likeEscape && pattern[p+1] == letter:
		return 2
	case pattern[p] != likeEscape && pattern[p] == letter:
		return 1
	}
	return 0
}

// Holds judges one value. It is safe for concurrent use.
func (c Contains) Holds(value []byte) bool { return c.test()(value) }

// Direct is a statement on the profiles, which they answer without SQL. Its conditions have no Member.
type Direct struct {
	// Count asks for one row, with the number of people, in place of the Reads.
	Count bool
	Reads []Read
	Where Node
	Order []Sort
	// Limit is 0 if there is none.
	Limit int
}

// Read is one place of a result row: a column, or else 1 or 0 for a condition.
type Read struct {
	Column *Column
	Flag   Node
}
