package profile

import (
	"encoding/json"

	"crowdpick/internal/model"
)

// Last gives the seq of the newest entry on disk, and a channel that is closed when there may be a newer.
func (p *Profiles) Last() (seq uint64, grown <-chan struct{}) { return p.log.durable() }

// feedBytes ends a stretch of the feed early, if its entries are large.
const feedBytes = 8 << 20

// Changes gives up to limit entries after one, oldest first, with personal tags masked unless reveal.
// After 0 they begin with the oldest that is kept. After any other that is too old, the error is CodeRemoved.
func (p *Profiles) Changes(after uint64, limit int, reveal bool) ([]model.ProfileChange, error) {
	changes := []model.ProfileChange{}
	last, _ := p.Last()
	if after >= last {
		return changes, nil
	}
	var specs []spec
	_ = p.Read(func(v *View) error {
		for _, t := range v.tags {
			specs = append(specs, t.spec)
		}
		return nil
	})
	var r record
	var people []Ordinal
	size, more := 0, true
	err := p.log.read(after, func(f *frame) bool {
		for seq := f.after; more && f.next(&r); {
			if r.kind.cause() == "" {
				continue
			}
			if seq++; seq > after {
				change := p.entry(&r.step, specs, reveal)
				change.Seq, change.At, change.Origin = seq, f.at.In(p.options.Zone), f.origin
				for name, value := range change.Tags {
					size += len(name) + len(value)
				}
				changes, people = append(changes, change), append(people, r.who)
				more = len(changes) < limit && seq < last && size < feedBytes
			}
		}
		return more
	})
	if err == nil && p.voidErased(changes, people) {
		// An erasure that a crash could still undo must not cost a reader these entries.
		err = p.log.sync()
	}
	return changes, err
}

// voidErased empties the entries of those who have been erased since, and reports whether there were any.
// The erasure itself keeps its id, by which a reader knows whom to forget.
func (p *Profiles) voidErased(changes []model.ProfileChange, people []Ordinal) (some bool) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	for i, change := range changes {
		if change.Cause != model.ProfileDeleted && change.Cause != model.ProfileTagDropped && p.state.erased(people[i]) {
			changes[i], some = model.ProfileChange{Seq: change.Seq, At: change.At, Cause: model.ProfileVoid}, true
		}
	}
	return some
}

func (p *Profiles) entry(s *step, specs []spec, reveal bool) model.ProfileChange {
	change := model.ProfileChange{Cause: s.kind.cause(), UserID: string(s.user), DID: string(s.device), Tags: map[string]json.RawMessage{}}
	for _, e := range s.edits {
		switch t := &specs[e.tag]; e.action {
		case refreshValue:
		case removeValue:
			change.Tags[t.Name] = json.RawMessage("null")
		default:
			change.Tags[t.Name] = t.show(Value{t.Type, e.value, p.options.Zone}, reveal)
		}
	}
	return change
}

// Cursor gives how far a reader of the feed has got, if it has ever said.
func (p *Profiles) Cursor(reader string) (seq uint64, known bool) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	seq, known = p.state.cursors[reader]
	return seq, known
}

// SetCursor notes on disk how far a reader of the feed has got. It is in the same log, so the two agree after a restore.
func (p *Profiles) SetCursor(reader string, seq uint64) error {
	return p.commit("", func(w *writer) error {
		w.records, w.cursors[reader] = appendNamed(w.records, recordCursor, reader, seq), seq
		return nil
	})
}
