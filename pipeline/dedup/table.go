package dedup

import (
	"cmp"
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"
)

const hashBytes = 16

// Hash stands for a value in the one Set that made it. The zero Hash is no value's.
type Hash struct{ hi, lo uint64 }

func (h Hash) appendTo(dst []byte) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, h.hi), h.lo)
}

func hashAt(data []byte) Hash {
	return Hash{binary.BigEndian.Uint64(data), binary.BigEndian.Uint64(data[8:])}
}

func (h Hash) compare(other Hash) int {
	if h.hi != other.hi {
		return cmp.Compare(h.hi, other.hi)
	}
	return cmp.Compare(h.lo, other.lo)
}

const (
	shardBits  = 4
	firstSlots = 8
)

// table is a flat hash table: no pointers for the collector to follow, and 16 bytes a slot.
// Its shards grow one at a time, so growing never needs twice the memory.
type table struct {
	shards   [1 << shardBits]shard
	maxSlots int
	// warmed keeps the compiler from dropping the reads of warm.
	warmed uint64
}

type shard struct {
	slots []Hash
	used  int
}

func newTable(bytes int) *table {
	t := &table{}
	t.maxSlots = max(bytes/hashBytes/len(t.shards), firstSlots)
	for i := range t.shards {
		t.shards[i].slots = make([]Hash, firstSlots)
	}
	return t
}

func (t *table) shard(h Hash) *shard { return &t.shards[h.hi>>(64-shardBits)] }

// slot finds h, or the free slot where it belongs.
func (t *table) slot(h Hash) *Hash { return t.shard(h).slot(h) }

func (s *shard) home(h Hash) uint64 {
	at, _ := bits.Mul64(h.hi<<shardBits, uint64(len(s.slots)))
	return at
}

func (s *shard) slot(h Hash) *Hash {
	at := s.home(h)
	for s.slots[at] != h && s.slots[at] != (Hash{}) {
		if at++; at == uint64(len(s.slots)) {
			at = 0
		}
	}
	return &s.slots[at]
}

// fill puts h in its free slot, and reports whether the table must be drained before the next.
func (t *table) fill(slot *Hash, h Hash) (full bool, err error) {
	*slot = h
	s := t.shard(h)
	if s.used++; s.used < len(s.slots)*3/4 {
		return false, nil
	}
	if len(s.slots) == t.maxSlots {
		return true, nil
	}
	return false, s.grow(min(2*len(s.slots), t.maxSlots))
}

func (s *shard) grow(slots int) error {
	grown, err := Allocate[Hash](slots)
	if err != nil {
		return err
	}
	old := s.slots
	s.slots = grown
	for _, h := range old {
		if h != (Hash{}) {
			*s.slot(h) = h
		}
	}
	Release(old)
	return nil
}

// warm reads the slots at which the search for each hash begins. The reads do not depend on each
// other, so the processor waits for all at once.
func (t *table) warm(hashes []Hash) {
	var sum uint64
	for _, h := range hashes {
		s := t.shard(h)
		sum += s.slots[s.home(h)].lo
	}
	t.warmed = sum
}

func (t *table) release() {
	for i := range t.shards {
		Release(t.shards[i].slots)
	}
}

func (t *table) all() iter.Seq[Hash] {
	return func(yield func(Hash) bool) {
		for i := range t.shards {
			for _, h := range t.shards[i].slots {
				if h != (Hash{}) && !yield(h) {
					return
				}
			}
		}
	}
}

// drain yields all hashes in order, and leaves the table empty.
func (t *table) drain() iter.Seq[Hash] {
	return func(yield func(Hash) bool) {
		for i := range t.shards {
			s := &t.shards[i]
			held := slices.DeleteFunc(s.slots, func(h Hash) bool { return h == Hash{} })
			slices.SortFunc(held, Hash.compare)
			for _, h := range held {
				if !yield(h) {
					return
				}
			}
			clear(s.slots)
			s.used = 0
		}
	}
}

func (t *table) bytes() int {
	total := 0
	for i := range t.shards {
		total += len(t.shards[i].slots) * hashBytes
	}
	return total
}
