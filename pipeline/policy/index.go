package policy

import (
	"iter"
	"math"
	"math/bits"

	"github.com/zeebo/xxh3"

	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/files"
)

const (
	// shardBits lets an index grow a part at a time, so that it is never in memory twice.
	shardBits  = 4
	leastSlots = 64
)

// person is the hash of an identity.
type person = xxh3.Uint128

// facet is what a cap may ask about a message.
type facet struct {
	kind   model.MessageType
	domain string
}

// entry is a message that has left. It has no pointers, so that it can lie outside Go's heap.
type entry struct {
	who person
	// at is in Unix milliseconds.
	at               int64
	book, row, facet uint32
	// next is the place, from 1, of the one before it in its bucket.
	next uint32
}

type shard struct {
	entries []entry
	heads   []uint32
	used    uint32
}

// index finds the messages of a person. It is not safe for concurrent use.
type index struct {
	shards  [1 << shardBits]shard
	facets  []facet
	numbers map[facet]uint32
	// floor is the time of entries that may be forgotten.
	floor int64
	// warmed only keeps the reads of warm from being optimised away.
	warmed uint32
}

func newIndex() *index { return &index{numbers: map[facet]uint32{}, floor: math.MinInt64} }

func (x *index) shardOf(who person) *shard { return &x.shards[who.Hi>>(64-shardBits)] }

func (s *shard) head(who person) *uint32 { return &s.heads[who.Lo&uint64(len(s.heads)-1)] }

func (x *index) of(who person) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		s := x.shardOf(who)
		if s.used == 0 {
			return
		}
		for at := *s.head(who); at != 0; at = s.entries[at-1].next {
			if found := &s.entries[at-1]; found.who == who && !yield(found) {
				return
			}
		}
	}
}

// warm reads where some messages will go, in loops whose reads do not wait for each other.
func (x *index) warm(messages []departed) {
	for i := range messages {
		if s := x.shardOf(messages[i].who); s.used > 0 {
			x.warmed += *s.head(messages[i].who)
		}
	}
	for i := range messages {
		if s := x.shardOf(messages[i].who); s.used > 0 {
			x.warmed += s.entries[max(*s.head(messages[i].who), 1)-1].next
		}
	}
}

func (x *index) number(of facet) uint32 {
	number, known := x.numbers[of]
	if !known {
		number = uint32(len(x.facets))
		x.facets, x.numbers[of] = append(x.facets, of), number
	}
	return number
}

// put adds a message or, if it has left before, keeps the later time.
func (x *index) put(message entry) error {
	for known := range x.of(message.who) {
		if known.book == message.book && known.row == message.row {
			known.at = max(known.at, message.at)
			return nil
		}
	}
	s := x.shardOf(message.who)
	if int(s.used) == len(s.entries) {
		if err := s.renew(x.floor); err != nil {
			return files.LocalFailure("history", err)
		}
	}
	s.link(message)
	return nil
}

func (s *shard) link(message entry) {
	head := s.head(message.who)
	message.next = *head
	s.entries[s.used] = message
	s.used++
	*head = s.used
}

// renew makes room, and forgets the entries at or before floor.
func (s *shard) renew(floor int64) (err error) {
	kept := 0
	for i := range s.entries {
		if s.entries[i].at > floor {
			kept++
		}
	}
	slots := 1 << bits.Len(uint(max(kept+kept/4, leastSlots-1)))
	var larger shard
	if larger.entries, err = dedup.Allocate[entry](slots); err == nil {
		larger.heads, err = dedup.Allocate[uint32](slots)
	}
	if err != nil {
		larger.release()
		return err
	}
	for _, message := range s.entries {
		if message.at > floor {
			larger.link(message)
		}
	}
	s.release()
	*s = larger
	return nil
}

func (s *shard) release() {
	dedup.Release(s.entries)
	dedup.Release(s.heads)
	*s = shard{}
}

// release empties it, and gives back its memory.
func (x *index) release() {
	for i := range x.shards {
		x.shards[i].release()
	}
	x.facets = nil
	clear(x.numbers)
}
