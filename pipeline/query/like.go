package query

import (
	"strings"
	"unicode/utf8"

	"crowdpick/internal/model"
)

// likeEscape stands in for the backslash, whose meaning in SQL text depends on engine and mode.
const likeEscape = '!'

func (*planner) like(c clause) (Node, error) {
	if c.column.Type != model.TypeText && c.column.Type != model.TypeInteger {
		return nil, model.Invalid(c.place, "a pattern matches text, and this is a %s column; compare it with Between", c.column.Type)
	}
	text, err := c.text()
	if err != nil {
		return nil, err
	}
	var pattern strings.Builder
	escaped := false
	for _, letter := range text {
		if letter == '\\' && !escaped {
			escaped = true
			continue
		}
		if letter == likeEscape || escaped && (letter == '%' || letter == '_') {
			pattern.WriteRune(likeEscape)
		}
		if 'A' <= letter && letter <= 'Z' {
			letter += 'a' - 'A'
		}
		pattern.WriteRune(letter)
		escaped = false
	}
	if escaped {
		return nil, c.refuse(`ends in a lone backslash; write two for a backslash itself`)
	}
	return Like{c.column, pattern.String()}, nil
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
