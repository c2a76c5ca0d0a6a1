// Package dedup tells exactly whether a value has been seen, within a bound on memory.
// Values are known by a 128-bit hash under a random seed. What does not fit goes to disk behind a
// bloom filter, which may only say "certainly new".
package dedup

import (
	"errors"
	"math/rand/v2"
)

// minSetBytes keeps a set workable when many others have used up the budget.
const minSetBytes = 64 << 10

// Budget is the memory that the sets of one job share. It is not safe for concurrent use.
type Budget struct {
	dir  string
	left int
	sets []*Set
}

// NewBudget allows the given number of bytes, and spills to files in dir.
func NewBudget(dir string, bytes int) *Budget { return &Budget{dir: dir, left: bytes} }

// NewSet makes a set that may use half of the memory left, so that more can follow.
func (b *Budget) NewSet() *Set { return b.newSet(b.left / 2) }

// NewSets makes sets that are filled side by side, and share half of the memory left.
func (b *Budget) NewSets(n int) []*Set {
	sets, half := make([]*Set, n), b.left/2
	for i := range sets {
		sets[i] = b.newSet(half / n)
	}
	return sets
}

// LastSet makes a set that may use all the memory left.
func (b *Budget) LastSet() *Set { return b.newSet(b.left) }

func (b *Budget) newSet(bytes int) *Set {
	bytes = max(bytes, minSetBytes)
	b.left -= bytes
	set := &Set{budget: b, reserved: bytes, seed: rand.Uint64(), memory: newTable(bytes - bytes/bloomShare)}
	b.sets = append(b.sets, set)
	return set
}

// Close frees the memory and files of all the budget's sets.
func (b *Budget) Close() error {
	var faults []error
	for _, set := range b.sets {
		faults = append(faults, set.Close())
	}
	return errors.Join(faults...)
}
