package like

import (
	"iter"
	"math/bits"
	"slices"
)

// gram is up to gramLetters neighbouring letters, each plus one, the last in the lowest bits.
type gram uint64

const (
	gramLetters = 3
	letterBits  = 21
)

func (g gram) then(letter rune) gram { return (g<<letterBits | gram(letter+1)).last(gramLetters) }

func (g gram) last(letters int) gram { return g & (1<<(letters*letterBits) - 1) }

// hash is the gram's place in a sieve.
func (g gram) hash() uint16 { return uint16(g * 0x9E3779B97F4A7C15 >> 48) }

// sieve is a set of grams by their hashes, so it may seem to have one that it lacks.
type sieve [1 << 10]uint64

func (s *sieve) add(hash uint16)      { s[hash/64] |= 1 << (hash % 64) }
func (s *sieve) has(hash uint16) bool { return s[hash/64]&(1<<(hash%64)) != 0 }

func (s *sieve) hasAll(hashes []uint16) bool {
	return !slices.ContainsFunc(hashes, func(hash uint16) bool { return !s.has(hash) })
}

// grams yields the longest gram that ends at each letter, but for those that a longer one begins with.
func (p Pattern) grams(yield func(gram) bool) {
	for _, part := range p.parts {
		var g gram
		for i, letter := range part {
			if letter == anyOne {
				g = 0
				continue
			}
			g = g.then(letter)
			if whole := g != g.last(gramLetters-1); (whole || i+1 == len(part) || part[i+1] == anyOne) && !yield(g) {
				return
			}
		}
	}
}

// Index finds, among many patterns, the few that a text may match. Each is filed under the gram of
// its own that the fewest others have. It is safe for concurrent use.
type Index struct {
	lists  [][]int32
	byGram map[gram]int
	// filed spares most of a text's grams the look-up in byGram.
	filed sieve
	// needs holds the hashes of all of each pattern's grams.
	needs [][]uint16
	// always has a bit for each pattern without a letter.
	always []uint64
}

// NewIndex indexes patterns, which are then known by their place.
func NewIndex(patterns []Pattern) *Index {
	users := map[gram]int{}
	for _, p := range patterns {
		for g := range p.grams {
			users[g]++
		}
	}
	// A short gram is in most texts, however few patterns have it.
	cost := func(g gram) int { return users[g] << (4 * (bits.LeadingZeros64(uint64(g)) / letterBits)) }
	x := &Index{byGram: map[gram]int{}, needs: make([][]uint16, len(patterns)), always: make([]uint64, len(patterns)/64+1)}
	for at, p := range patterns {
		var rarest gram
		for g := range p.grams {
			if x.needs[at] = append(x.needs[at], g.hash()); rarest == 0 || cost(g) < cost(rarest) {
				rarest = g
			}
		}
		if rarest == 0 {
			x.always[at/64] |= 1 << (at % 64)
			continue
		}
		if _, known := x.byGram[rarest]; !known {
			x.byGram[rarest], x.lists = len(x.lists), append(x.lists, nil)
			x.filed.add(rarest.hash())
		}
		x.lists[x.byGram[rarest]] = append(x.lists[x.byGram[rarest]], int32(at))
	}
	return x
}

// Candidates yields in order the places of the patterns that may match. No other does.
func (x *Index) Candidates(t *Text) iter.Seq[int] {
	return func(yield func(int) bool) {
		var present sieve
		for word, set := range x.lookUp(t, &present) {
			for ; set != 0; set &= set - 1 {
				if at := word*64 + bits.TrailingZeros64(set); present.hasAll(x.needs[at]) && !yield(at) {
					return
				}
			}
		}
	}
}

// lookUp gives a bit for each pattern that is filed under a gram of the text, and adds those grams to present.
func (x *Index) lookUp(t *Text, present *sieve) []uint64 {
	found := slices.Clone(x.always)
	var g gram
	for _, letter := range t.letters {
		g = g.then(letter)
		for letters := 1; letters <= gramLetters; letters++ {
			end := g.last(letters)
			if present.add(end.hash()); !x.filed.has(end.hash()) {
				continue
			}
			if list, known := x.byGram[end]; known {
				mark(found, x.lists[list])
			}
		}
	}
	return found
}

// mark passes over a list that is marked already, which its first shows, as no pattern is in two.
func mark(found []uint64, list []int32) {
	if found[list[0]/64]&(1<<(list[0]%64)) != 0 {
		return
	}
	for _, at := range list {
		found[at/64] |= 1 << (at % 64)
	}
}
