package like

import "slices"

// filler stands in an example where any letter would do.
const filler = 'x'

// Covers reports whether p matches all that other does. It is never wrongly true, and may miss a
// case in which a _ of p would have to stand for different parts of other.
func (p Pattern) Covers(other Pattern) bool {
	if other.least < p.least || !agree(p.parts[0], other.parts[0]) {
		return false
	} else if len(p.parts) == 2 && len(p.parts[1]) == 0 && !slices.ContainsFunc(p.parts[0], func(letter rune) bool { return letter != anyOne }) {
		return true // It asks only for a length.
	}
	letters := other.letters()
	return p.place(letters, fits, searcher(letters, fits))
}

// Example gives a text that the pattern matches.
func (p Pattern) Example() string { return spell(slices.Concat(p.parts...)) }

// Overlap gives a text that both patterns match, if there is one.
func (p Pattern) Overlap(other Pattern) (example string, found bool) {
	switch {
	case !agree(p.parts[0], other.parts[0]):
		return "", false
	case len(other.parts) == 1:
		return p.within(other.parts[0])
	case len(p.parts) == 1:
		return other.within(p.parts[0])
	}
	// Between two ends that suit both, there is room for the middle parts of each.
	short, long := p.parts[len(p.parts)-1], other.parts[len(other.parts)-1]
	if len(short) > len(long) {
		short, long = long, short
	}
	if !agree(short, long[len(long)-len(short):]) {
		return "", false
	}
	end := slices.Clone(long)
	fill(short, end[len(long)-len(short):])
	start := slices.Repeat([]rune{anyOne}, max(len(p.parts[0]), len(other.parts[0])))
	fill(p.parts[0], start)
	fill(other.parts[0], start)
	pieces := slices.Concat([][]rune{start}, p.parts[1:len(p.parts)-1], other.parts[1:len(other.parts)-1], [][]rune{end})
	pieces = slices.DeleteFunc(pieces, func(piece []rune) bool { return len(piece) == 0 })
	var text []rune
	for i, piece := range pieces {
		if i > 0 {
			text = append(text, ' ')
		}
		text = append(text, piece...)
	}
	return spell(text), true
}

// within is Overlap with a pattern that has no %.
func (p Pattern) within(fixed []rune) (string, bool) {
	letters := slices.Clone(fixed)
	claim := func(part, letters []rune) bool {
		agreed := agree(part, letters)
		if agreed {
			fill(part, letters)
		}
		return agreed
	}
	if !p.place(letters, claim, searcher(letters, claim)) {
		return "", false
	}
	return spell(letters), true
}

func searcher(letters []rune, fit func(part, letters []rune) bool) func(part []rune, from, to int) int {
	return func(part []rune, from, to int) int {
		for at := from; at <= to; at++ {
			if fit(part, letters[at:]) {
				return at
			}
		}
		return -1
	}
}

// agree reports whether one text can begin with both.
func agree(a, b []rune) bool {
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] && a[i] != anyOne && b[i] != anyOne {
			return false
		}
	}
	return true
}

func fill(part, into []rune) {
	for i, letter := range part {
		if letter != anyOne {
			into[i] = letter
		}
	}
}

func spell(letters []rune) string {
	for i, letter := range letters {
		if letter == anyOne {
			letters[i] = filler
		}
	}
	return string(letters)
}
