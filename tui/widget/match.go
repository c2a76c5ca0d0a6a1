package widget

import (
	"slices"
	"strings"
)

// The ways in which a choice can match what was typed, best first.
const (
	matchWhole = iota
	matchWithin
	matchWords
	matchScattered
	noMatch
)

// closeness ranks a choice for lower-case text: by the way in which it matches, and then by where.
func (c Choice) closeness(typed string) (way, at int) {
	label := strings.ToLower(c.Label)
	if label == typed {
		return matchWhole, 0
	}
	if at = strings.Index(label, typed); at >= 0 {
		return matchWithin, at
	}
	all := label + " " + strings.ToLower(c.Also)
	if words := strings.Fields(typed); !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(all, word) }) {
		for _, word := range words {
			if !strings.Contains(label, word) {
				at++
			}
		}
		return matchWords, at
	}
	for _, letter := range strings.ReplaceAll(typed, " ", "") {
		_, rest, found := strings.Cut(label, string(letter))
		if label = rest; !found {
			return noMatch, 0
		}
	}
	return matchScattered, len(c.Label) - len(label)
}
