package audience

import (
	"cmp"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/zeebo/xxh3"
)

// members is the set of a fixed audience's ids. It owes nothing to the profiles, and never changes once it is sealed.
type members struct {
	// numbers holds the ids that are a 32-bit number, spelt the one way.
	numbers *roaring.Bitmap
	// hashes holds all others, by their 128-bit hash under seed, in order.
	hashes []xxh3.Uint128
	seed   uint64
}

// probe is an id that is ready to be looked for in many sets.
type probe struct {
	id       string
	number   uint32
	isNumber bool
}

func newProbe(id string) probe {
	const mostDigits = 10
	if id == "" || len(id) > mostDigits || id[0] == '0' && len(id) > 1 {
		return probe{id: id}
	}
	var number uint64
	for i := range len(id) {
		if id[i] < '0' || id[i] > '9' {
			return probe{id: id}
		}
		number = number*10 + uint64(id[i]-'0')
	}
	return probe{id, uint32(number), number <= math.MaxUint32}
}

func newMembers() *members { return &members{numbers: roaring.New(), seed: rand.Uint64()} }

func (m *members) add(id string) {
	if p := newProbe(id); p.isNumber {
		m.numbers.Add(p.number)
	} else {
		m.hashes = append(m.hashes, xxh3.HashString128Seed(id, m.seed))
	}
}

func compareHashes(a, b xxh3.Uint128) int {
	return cmp.Or(cmp.Compare(a.Hi, b.Hi), cmp.Compare(a.Lo, b.Lo))
}

func (m *members) seal() {
	slices.SortFunc(m.hashes, compareHashes)
	m.hashes = slices.Clone(slices.Compact(m.hashes))
	m.numbers.RunOptimize()
}

func (m *members) size() int64 { return int64(m.numbers.GetCardinality()) + int64(len(m.hashes)) }

func (m *members) has(p probe) bool {
	if p.isNumber {
		return m.numbers.Contains(p.number)
	} else if len(m.hashes) == 0 {
		return false
	}
	wanted := xxh3.HashString128Seed(p.id, m.seed)
	// Hashes are evenly spread, so each guess leaves about the square root of the distance. A bisection would miss the cache twenty times.
	const guesses = 3
	count, at := uint64(len(m.hashes)), 0
	for range guesses {
		here, _ := bits.Mul64(m.hashes[at].Hi, count)
		there, _ := bits.Mul64(wanted.Hi, count)
		at = max(0, min(at+int(there)-int(here), len(m.hashes)-1))
	}
	for at > 0 && compareHashes(m.hashes[at], wanted) > 0 {
		at--
	}
	for at < len(m.hashes)-1 && compareHashes(m.hashes[at], wanted) < 0 {
		at++
	}
	return m.hashes[at] == wanted
}
