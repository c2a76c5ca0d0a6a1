package dedup

import (
	"errors"
	"math/bits"

	"github.com/bits-and-blooms/bloom/v3"
	"github.com/zeebo/xxh3"
)

const (
	// The bloom filter gets one part in bloomShare of a set's memory.
	bloomShare  = 4
	bloomHashes = 3

	valuesPerSieveWord = 8
)

// Set is an exact set of values. It is not safe for concurrent use.
type Set struct {
	budget   *Budget
	reserved int
	seed     uint64
	size     int64
	memory   *table
	// spilled knows the hashes in runs, each of which is under half as long as the one before.
	spilled *bloom.BloomFilter
	runs    []*run
	scratch [hashBytes]byte
	// sieve has a bit set for each hash of a sealed set that fits in memory.
	sieve []uint64
}

// Hash gives what stands for a value in this set.
func (s *Set) Hash(value []byte) Hash {
	sum := xxh3.Hash128Seed(value, s.seed)
	// One bit is set so that no hash is the zero that marks a free slot.
	return Hash{sum.Hi, sum.Lo | 1}
}

// Expect makes room for about so many values at once, which spares the set growing step by step.
func (s *Set) Expect(values int64) error {
	slots := min(int(values)*3/2/len(s.memory.shards), s.memory.maxSlots)
	for i := range s.memory.shards {
		if shard := &s.memory.shards[i]; slots > len(shard.slots) {
			if err := shard.grow(slots); err != nil {
				return err
			}
		}
	}
	return nil
}

// Len is the number of values in the set.
func (s *Set) Len() int64 { return s.size }

// Has reports whether value is in the set.
func (s *Set) Has(value []byte) (bool, error) { return s.HasHash(s.Hash(value)) }

// Sift turns to false the verdict on most hashes that a sealed set lacks, and on none that it has.
// The sieve is a sixteenth of the table's size, and the loop has no branch that waits for it.
func (s *Set) Sift(hashes []Hash, verdicts []bool) {
	for i := 0; s.sieve != nil && i < len(hashes); i++ {
		word, mask := s.sieveBits(hashes[i])
		if !verdicts[i] {
			continue
		}
		verdicts[i] = *word&mask == mask
	}
}

func (s *Set) sieveBits(h Hash) (word *uint64, mask uint64) {
	at, _ := bits.Mul64(h.lo, uint64(len(s.sieve)))
	return &s.sieve[at], 1<<(h.hi&63) | 1<<(h.hi>>6&63) | 1<<(h.hi>>12&63)
}

// Warm makes the lookups of these hashes that follow several times quicker in a large set.
func (s *Set) Warm(hashes []Hash) { s.memory.warm(hashes) }

// HasHash is Has for a value's Hash.
func (s *Set) HasHash(h Hash) (bool, error) {
	if *s.memory.slot(h) == h {
		return true, nil
	}
	return s.onDisk(h)
}

// Add puts value in the set, and reports whether it is new.
func (s *Set) Add(value []byte) (bool, error) { return s.AddHash(s.Hash(value)) }

// AddHash is Add for a value's Hash.
func (s *Set) AddHash(h Hash) (bool, error) {
	slot := s.memory.slot(h)
	if *slot == h {
		return false, nil
	}
	if seen, err := s.onDisk(h); seen || err != nil {
		return false, err
	}
	s.size++
	if full, err := s.memory.fill(slot, h); !full {
		return true, err
	}
	return true, s.spill()
}

func (s *Set) onDisk(h Hash) (bool, error) {
	if s.spilled == nil || !s.spilled.Test(h.appendTo(s.scratch[:0])) {
		return false, nil
	}
	for _, run := range s.runs {
		if found, err := run.has(h); found || err != nil {
			return found, err
		}
	}
	return false, nil
}

// spill empties the table into a new run, merged with the runs that are not much longer.
// That keeps their number, and so the cost of a lookup, logarithmic.
func (s *Set) spill() error {
	if s.spilled == nil {
		s.spilled = bloom.New(uint(s.reserved/bloomShare)*8, bloomHashes)
	}
	writer, err := newRunWriter(s.budget.dir)
	if err != nil {
		return err
	}
	for h := range s.memory.drain() {
		s.spilled.Add(h.appendTo(s.scratch[:0]))
		writer.add(h)
	}
	s.runs = append(s.runs, writer.run)
	if err := writer.flush(); err != nil {
		return err
	}
	for n := len(s.runs); n > 1 && s.runs[n-2].size <= 2*s.runs[n-1].size; n-- {
		merged, err := merge(s.budget.dir, s.runs[n-2], s.runs[n-1])
		if err != nil {
			return err
		}
		s.runs = append(s.runs[:n-2], merged)
	}
	return nil
}

// Seal gives the memory that the set has not used back to its budget. Nothing may be added after.
func (s *Set) Seal() {
	if s.spilled != nil {
		return
	}
	s.sieve = make([]uint64, s.size/valuesPerSieveWord+1)
	for h := range s.memory.all() {
		word, mask := s.sieveBits(h)
		*word |= mask
	}
	used := s.memory.bytes() + 8*len(s.sieve)
	s.budget.left, s.reserved = s.budget.left+s.reserved-used, used
}

// Close frees the set's memory and files. It may be called again.
func (s *Set) Close() error {
	var faults []error
	for _, run := range s.runs {
		faults = append(faults, run.remove())
	}
	if s.memory != nil {
		s.memory.release()
	}
	s.budget.left += s.reserved
	*s = Set{budget: s.budget}
	return errors.Join(faults...)
}
