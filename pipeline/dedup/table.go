package dedup

import (
	"cmp"
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"
)

const hashBytes = 16

type hash struct{ hi, lo uint64 }

func (h hash) appendTo(dst []byte) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, h.hi), h.lo)
}

func hashAt(data []byte) hash {
	return hash{binary.BigEndian.Uint64(data), binary.BigEndian.Uint64(data[8:])}
}

func (h hash) compare(other hash) int {
	if h.hi != other.hi {
		return cmp.Compare(h.hi, other.hi)
	}
	return cmp.Compare(h.lo, other.lo)
}

const (
	shardBits  = 6
	firstSlots = 8
)

// table is a flat hash table: no pointers for the collector to follow, and 16 bytes a slot.
// Its shards grow one at a time, so growing never needs twice the memory.
type table struct {
	shards   [1 << shardBits]shard
	maxSlots int
}

type shard struct {
	slots []hash
	used  int
}

func newTable(bytes int) *table {
	t := &table{}
	t.maxSlots = max(bytes/hashBytes/len(t.shards), firstSlots)
	for i := range t.shards {
		t.shards[i].slots = make([]hash, firstSlots)
	}
	return t
}

func (t *table) shard(h hash) *shard { return &t.shards[h.hi>>(64-shardBits)] }

// slot finds h, or the free slot where it belongs.
func (t *table) slot(h hash) *hash { return t.shard(h).slot(h) }

func (s *shard) slot(h hash) *hash {
	at, _ := bits.Mul64(h.hi<<shardBits, uint64(len(s.slots)))
	for s.slots[at] != h && s.slots[at] != (hash{}) {
		if at++; at == uint64(len(s.slots)) {
			at = 0
		}
	}
	return &s.slots[at]
}

// fill puts h in its free slot, and reports whether the table must be drained before the next.
func (t *table) fill(slot *hash, h hash) (full bool) {
	*slot = h
	s := t.shard(h)
	if s.used++; s.used < len(s.slots)*3/4 {
		return false
	}
	if len(s.slots) == t.maxSlots {
		return true
	}
	old := s.slots
	s.slots = make([]hash, min(2*len(old), t.maxSlots))
	for _, h := range old {
		if h != (hash{}) {
			*s.slot(h) = h
		}
	}
	return false
}

// drain yields all hashes in order, and leaves the table empty.
func (t *table) drain() iter.Seq[hash] {
	return func(yield func(hash) bool) {
		for i := range t.shards {
			s := &t.shards[i]
			held := slices.DeleteFunc(s.slots, func(h hash) bool { return h == hash{} })
			slices.SortFunc(held, hash.compare)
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
