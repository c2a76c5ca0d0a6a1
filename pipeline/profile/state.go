package profile

import (
	"maps"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"crowdpick/internal/model"
)

// Ordinal is a person's number in bitmaps. It lasts over restarts, and is never given to another.
type Ordinal = uint32

// tagID is a tag's place among all there ever were.
type tagID uint32

// spec is what the catalogue knows of a tag, beside its values.
type spec struct {
	ID                   tagID
	Name                 string
	Type                 model.TagType
	Kind                 model.FieldKind
	Lifetime             time.Duration
	Origin               string
	CreatedAt, UpdatedAt time.Time
	// Dropped tags are remembered, since the feed names them.
	Dropped bool
}

type tag struct {
	spec
	column
	// lazy is nil in a frozen copy, which scans.
	lazy *lazyIndex
}

// cutoff is the last second whose values have expired.
func (t *tag) cutoff(now time.Time) uint32 {
	return uint32(max(now.Add(-t.Lifetime).Unix(), 0))
}

// stampOf rounds up, so that no value goes before its time.
func stampOf(now time.Time) uint32 { return uint32(now.Add(time.Second - 1).Unix()) }

// live gives a person's value, unless it has expired.
func (t *tag) live(who Ordinal, now time.Time) (datum, bool) {
	value, stamp, ok := t.get(who)
	return value, ok && (!t.stamped || stamp > t.cutoff(now))
}

func (t *tag) holders(now time.Time) *roaring.Bitmap { return t.written(t.cutoff(now)) }

func (t *tag) put(who Ordinal, value datum, stamp uint32) {
	t.unindex(who)
	t.set(who, value, stamp)
	if index := t.lazy.built; index != nil {
		index.add(who, value)
	}
}

func (t *tag) clear(who Ordinal) {
	t.unindex(who)
	t.remove(who)
}

// state is everybody's profile. Only the steps in this file change it, for a request and in a replay alike.
type state struct {
	everyone *roaring.Bitmap
	next     Ordinal
	// The id tables are empty in a frozen copy.
	users, devices   column
	byUser, byDevice idTable
	tags             []*tag
	// heirs has the user who gained each device's own profile. Merging is one that the next step gains.
	heirs   column
	merging *Ordinal
	named   map[string]*tag
	// version counts the changes of the catalogue that a condition's meaning depends on.
	version uint64
	// seq is that of the newest entry of the feed.
	seq     uint64
	cursors map[string]uint64
}

func newState() *state {
	return &state{everyone: roaring.New(), users: column{isText: true}, devices: column{isText: true}, named: map[string]*tag{}, cursors: map[string]uint64{}}
}

// freeze gives a copy that later changes leave alone.
func (s *state) freeze() *state {
	frozen := &state{
		everyone: s.everyone.Clone(), next: s.next, users: s.users.freeze(), devices: s.devices.freeze(), heirs: s.heirs.freeze(),
		named: map[string]*tag{}, version: s.version, seq: s.seq, cursors: maps.Clone(s.cursors),
	}
	for _, t := range s.tags {
		copied := &tag{spec: t.spec, column: t.freeze()}
		if frozen.tags = append(frozen.tags, copied); !t.Dropped {
			frozen.named[t.Name] = copied
		}
	}
	return frozen
}

func (s *state) sorted() []*tag {
	var tags []*tag
	for _, name := range slices.Sorted(maps.Keys(s.named)) {
		tags = append(tags, s.named[name])
	}
	return tags
}

// define makes, changes or drops a tag.
func (s *state) define(defined spec, now time.Time) *tag {
	if int(defined.ID) == len(s.tags) {
		s.tags = append(s.tags, &tag{column: column{isText: defined.Type == model.TagText || defined.Type == model.TagList}})
	}
	t := s.tags[defined.ID]
	t.spec, t.lazy, s.named[defined.Name] = defined, &lazyIndex{}, t
	if s.version++; t.Dropped {
		t.pages, t.count = nil, 0
		delete(s.named, t.Name)
	}
	t.restamp(t.Lifetime > 0, stampOf(now))
	return t
}

// action is what an edit does to a value.
type action byte

const (
	setWhole action = iota
	setFraction
	setText
	removeValue
	// refreshValue only begins the lifetime again.
	refreshValue
)

type edit struct {
	tag    tagID
	action action
	value  datum
	// stamp is 0 for now, and else that of the device's value which a user gains.
	stamp uint32
}

func setting(t *tag, value datum) edit {
	switch {
	case t.isText:
		return edit{tag: t.ID, action: setText, value: value}
	case value.fraction:
		return edit{tag: t.ID, action: setFraction, value: value}
	}
	return edit{tag: t.ID, action: setWhole, value: value}
}

// step is what happens to one person at once.
type step struct {
	kind recordKind
	who  Ordinal
	// user and device are as in model.ProfileChange.
	user, device []byte
	edits        []edit
}

func (s *state) take(change *step, stamp uint32) {
	if change.kind.cause() != "" {
		s.seq++
	}
	if s.merging != nil {
		s.heirs.set(*s.merging, datum{number: number{bits: int64(change.who)}}, 0)
		s.merging = nil
	}
	switch who := change.who; change.kind {
	case recordMerge:
		s.merging = new(change.who)
		fallthrough
	case recordErase:
		s.erase(who)
	case recordCreate:
		s.everyone.Add(who)
		if s.next = who + 1; len(change.user) > 0 {
			s.users.set(who, datum{text: change.user}, 0)
			s.byUser.add(change.user, who)
		}
		fallthrough
	case recordLink:
		if len(change.device) > 0 {
			s.link(who, change.device, model.MaxProfileDevices)
		}
	}
	for i := range change.edits {
		e := &change.edits[i]
		switch t := s.tags[e.tag]; {
		case change.kind == recordDrop:
			dropped := t.spec
			dropped.Dropped = true
			s.define(dropped, time.Time{})
		case e.action == removeValue:
			t.clear(change.who)
		case e.action == refreshValue:
			p := t.own(int(change.who / pagePeople))
			p.stamps[p.rank(change.who%pagePeople)], p.oldest = stamp, min(p.oldest, stamp)
		case e.stamp != 0:
			t.put(change.who, e.value, e.stamp)
		default:
			t.put(change.who, e.value, stamp)
		}
	}
}

func (s *state) erase(who Ordinal) {
	for _, t := range s.named {
		t.clear(who)
	}
	for _, device := range s.devicesOf(who) {
		s.byDevice.remove(device, who)
	}
	if user := s.users.textOf(who); user != nil {
		s.byUser.remove(user, who)
	}
	s.users.remove(who)
	s.devices.remove(who)
	s.everyone.Remove(who)
}

// erased reports whether somebody who once had a profile, or the user who gained it, has been erased.
func (s *state) erased(who Ordinal) bool {
	if heir, _, merged := s.heirs.get(who); merged {
		who = Ordinal(heir.bits)
	}
	return !s.everyone.Contains(who)
}

// stepOf names a person as the feed does.
func (s *state) stepOf(kind recordKind, who Ordinal) step {
	if user := s.users.textOf(who); user != nil {
		return step{kind: kind, who: who, user: user}
	}
	return step{kind: kind, who: who, device: s.devices.textOf(who)}
}
