// Package like matches text as SQL's LIKE does, ignoring case, and never backtracks.
package like

import (
	"math/bits"
	"slices"
	"unicode"
	"unicode/utf8"
)

// The wildcards, among a pattern's letters.
const (
	anyOne rune = -1
	anyRun rune = -2
)

// Pattern is a parsed pattern.
type Pattern struct {
	// parts holds what stands between the % signs. The first and the last may be empty.
	parts [][]rune
	// least is how many letters a match has at least.
	least int
}

// Parse reads a pattern. Every text is one: as in MySQL, a \ at the end stands for itself.
func Parse(text string) Pattern {
	var p Pattern
	var part []rune
	letters := []rune(text)
	for i := 0; i < len(letters); i++ {
		letter := letters[i]
		switch {
		case letter == '%':
			if len(part) > 0 || len(p.parts) == 0 {
				p.parts, part = append(p.parts, part), nil
			}
			continue
		case letter == '_' && len(part) == 0 && len(p.parts) > 0:
			// %_ is _%, and one spelling lets patterns be compared.
			last := len(p.parts) - 1
			p.parts[last], p.least = append(p.parts[last], anyOne), p.least+1
			continue
		case letter == '_':
			letter = anyOne
		case letter == '\\' && i+1 < len(letters):
			i++
			letter = letters[i]
		}
		part, p.least = append(part, unicode.ToLower(letter)), p.least+1
	}
	p.parts = append(p.parts, part)
	return p
}

// String spells the pattern in the one way that it shares with those that differ only in case or needless signs.
func (p Pattern) String() string {
	var text []rune
	for _, letter := range p.letters() {
		switch letter {
		case anyRun:
			text = append(text, '%')
		case anyOne:
			text = append(text, '_')
		case '%', '_', '\\':
			text = append(text, '\\', letter)
		default:
			text = append(text, letter)
		}
	}
	return string(text)
}

func (p Pattern) letters() []rune {
	letters := slices.Clone(p.parts[0])
	for _, part := range p.parts[1:] {
		letters = append(append(letters, anyRun), part...)
	}
	return letters
}

// Text is a text made ready for many patterns. It is not safe for concurrent use.
type Text struct {
	letters []rune
	// ascii and others hold, for each letter, a bit for each place where it stands. They are made on first use.
	ascii  [utf8.RuneSelf][]uint64
	others map[rune][]uint64
}

// NewText prepares a text.
func NewText(text string) *Text {
	t := &Text{letters: []rune(text)}
	for i, letter := range t.letters {
		t.letters[i] = unicode.ToLower(letter)
	}
	return t
}

// Match reports whether the whole text matches. It takes at most one step for each letter of the
// pattern and 64 letters of the text.
func (p Pattern) Match(t *Text) bool {
	return p.place(t.letters, fits, t.find)
}

// place lays the parts over letters: the first and last at the ends, and each other as early as find can.
func (p Pattern) place(letters []rune, fit func(part, letters []rune) bool, find func(part []rune, from, to int) int) bool {
	first, last := p.parts[0], p.parts[len(p.parts)-1]
	if len(letters) < p.least || !fit(first, letters) {
		return false
	} else if len(p.parts) == 1 {
		return len(letters) == p.least
	}
	from, to := len(first), len(letters)-len(last)
	if !fit(last, letters[to:]) {
		return false
	}
	for _, part := range p.parts[1 : len(p.parts)-1] {
		at := find(part, from, to-len(part))
		if at < 0 {
			return false
		}
		from = at + len(part)
	}
	return true
}

// fits reports whether letters, of which there are enough, begin with part.
func fits(part, letters []rune) bool {
	for i, letter := range part {
		if letter != letters[i] && (letter != anyOne || letters[i] == anyRun) {
			return false
		}
	}
	return true
}

// find gives the first place in from..to at which part stands, or -1. It tries 64 places at once.
func (t *Text) find(part []rune, from, to int) int {
	if t.others == nil {
		t.locate()
	}
	for ; from <= to; from += 64 {
		starts := ^uint64(0)
		for i := 0; i < len(part) && starts != 0; i++ {
			if part[i] == anyOne {
				continue
			}
			places := t.placesOf(part[i])
			if places == nil {
				return -1
			}
			word, shift := (from+i)/64, uint(from+i)%64
			starts &= places[word]>>shift | places[word+1]<<(64-shift)
		}
		if at := from + bits.TrailingZeros64(starts); starts != 0 && at <= to {
			return at
		}
	}
	return -1
}

func (t *Text) placesOf(letter rune) []uint64 {
	if letter < utf8.RuneSelf {
		return t.ascii[letter]
	}
	return t.others[letter]
}

func (t *Text) locate() {
	t.others = map[rune][]uint64{}
	for at, letter := range t.letters {
		places := t.placesOf(letter)
		if places == nil {
			if places = make([]uint64, len(t.letters)/64+2); letter < utf8.RuneSelf {
				t.ascii[letter] = places
			} else {
				t.others[letter] = places
			}
		}
		places[at/64] |= 1 << (at % 64)
	}
}
