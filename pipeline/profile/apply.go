package profile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"crowdpick/internal/model"
)

// updatesPerLock keeps a lookup from waiting for a large batch.
const updatesPerLock = 256

// Apply carries out updates in order, and returns once they are on disk. An update with a fault is
// left out whole and reported, and the others are kept. Origin is like "api:TOKEN" or "load:NAME".
func (p *Profiles) Apply(origin string, updates []Update) (result model.ProfileResult, err error) {
	for some := range slices.Chunk(updates, updatesPerLock) {
		err := p.change(origin, func(w *writer) error {
			for i := range some {
				before := w.seq
				if err := w.update(&some[i]); err != nil {
					result.Reject(some[i].Line, err.Error())
				} else if result.Accepted++; w.seq > before {
					result.Changed++
				}
			}
			return nil
		})
		if err != nil {
			return result, err
		}
	}
	return result, p.log.sync()
}

// Erase removes a person, with all their tags and devices.
func (p *Profiles) Erase(origin string, ref model.ProfileRef) (erased bool, err error) {
	if err := checkRef(ref); err != nil {
		return false, err
	}
	err = p.commit(origin, func(w *writer) error {
		var who Ordinal
		if who, erased = w.view().Find(ref.UserID, ref.DID); erased {
			w.do(new(w.stepOf(recordErase, who)))
		}
		return nil
	})
	return erased, err
}

// writer changes the state and notes each change for the log, under the lock.
type writer struct {
	*state
	options *Options
	origin  string
	now     time.Time
	stamp   uint32
	records []byte
	// touched has the tags that were written, changed or not.
	touched map[tagID]bool

	values []fieldValue
	edits  []edit
}

func (w *writer) view() *View { return &View{state: w.state, options: w.options, now: w.now} }

func (w *writer) do(change *step) {
	w.records = change.append(w.records)
	w.take(change, w.stamp)
}

func (w *writer) declare(defined spec) *tag {
	w.records = appendSpec(w.records, defined)
	return w.define(defined, w.now)
}

// fieldValue is a field that has been read. Its tag is nil if it is new.
type fieldValue struct {
	*Field
	tag     *tag
	value   datum
	present bool
}

var errTooManyTags = fmt.Errorf("is new, and the limit of %d tags is reached; drop one that is not used", model.MaxProfileTags)

// read checks all of an update before anything changes.
func (w *writer) read(update *Update) error {
	if len(update.UserID) == 0 && len(update.DID) == 0 {
		return errors.New("names nobody; give a userId, a did or both")
	}
	if err := errors.Join(checkID(model.ProfileKey, update.UserID), checkID(model.ProfileDevice, update.DID)); err != nil {
		return err
	}
	if w.next == math.MaxUint32-1 {
		return errors.New("the profiles have numbered as many people as they can; load them into a new data folder")
	}
	w.values = w.values[:0]
	tags := len(w.named)
	for i := range update.Tags {
		read, err := w.readField(&update.Tags[i])
		if err == nil && read.tag == nil && read.present {
			if tags++; tags > model.MaxProfileTags {
				err = errTooManyTags
			}
		}
		if err == nil && w.sendsMaskBack(update, &read) {
			err = errors.New("has a masked value, which would replace the real one; send the whole value, or leave the tag out")
		}
		if err != nil {
			return tagFault(read.Name, err)
		}
		if read.tag != nil || read.present {
			w.values = append(w.values, read)
		}
	}
	return w.checkRepeats()
}

func (w *writer) checkRepeats() error {
	for i := range w.values {
		// Names in order, as those of a line are, need no search.
		if i > 0 && w.values[i-1].Name >= w.values[i].Name {
			for j := i; j < len(w.values); j++ {
				if name := w.values[j].Name; slices.ContainsFunc(w.values[:j], func(other fieldValue) bool { return other.Name == name }) {
					return tagFault(name, errors.New("is given twice; give it once"))
				}
			}
			break
		}
	}
	return nil
}

func (w *writer) readField(field *Field) (read fieldValue, err error) {
	read = fieldValue{Field: field, tag: w.named[field.Name]}
	if read.tag == nil {
		if read.value, read.present, err = field.read(field.sent(), w.options.Zone); err == nil && read.present {
			err = CheckName(field.Name)
		}
		return read, err
	}
	read.value, read.present, err = field.read(read.tag.Type, w.options.Zone)
	return read, err
}

func (w *writer) update(update *Update) error {
	if err := w.read(update); err != nil {
		return err
	}
	change, gained := w.identify(update)
	change.edits = w.edits[:0]
	for i := range w.values {
		read := &w.values[i]
		if read.tag == nil {
			made := w.newSpec(read.Name, read.sent())
			made.Kind = cmp.Or(made.Kind, evidentKind(made.Name, Value{made.Type, read.value, w.options.Zone}))
			read.tag = w.declare(made)
		}
		if t := read.tag; t.UpdatedAt != w.now || t.Origin != w.origin {
			t.UpdatedAt, t.Origin, w.touched[t.ID] = w.now, w.origin, true
		}
		gained = slices.DeleteFunc(gained, func(e edit) bool { return e.tag == read.tag.ID })
		if e, needed := w.edit(change.who, read); needed {
			change.edits = append(change.edits, e)
		}
	}
	change.edits = append(change.edits, gained...)
	w.edits = change.edits
	if change.kind == recordUpdate && !slices.ContainsFunc(change.edits, func(e edit) bool { return e.action != refreshValue }) {
		change.kind = recordRefresh
	}
	if change.kind != recordRefresh || len(change.edits) > 0 {
		w.do(&change)
	}
	return nil
}

func (w *writer) newSpec(name string, of model.TagType) spec {
	made := spec{ID: tagID(len(w.tags)), Name: name, Type: of, Origin: w.origin, CreatedAt: w.now}
	if of == model.TagText || of == model.TagNumber {
		made.Kind = likelyKind(name)
	}
	return made
}

func (w *writer) edit(who Ordinal, read *fieldValue) (_ edit, needed bool) {
	t := read.tag
	if !read.present {
		_, _, stored := t.get(who)
		return edit{tag: t.ID, action: removeValue}, stored
	}
	if old, ok := t.live(who, w.now); ok && old.equal(read.value) {
		return edit{tag: t.ID, action: refreshValue}, t.stamped
	}
	return setting(t, read.value), true
}

// identify finds or numbers the person. If a device logs in for the first time, its own profile ends,
// and the user gains those of its tags that they lack.
func (w *writer) identify(update *Update) (change step, gained []edit) {
	owner, owned := w.findDevice(update.DID)
	if len(update.UserID) == 0 && owned {
		return w.stepOf(recordUpdate, owner), nil
	}
	who, known := w.findUser(update.UserID)
	change = step{kind: recordLink, who: who, user: update.UserID, device: update.DID}
	if !known {
		change.kind, change.who = recordCreate, w.next
	} else if len(update.DID) == 0 || owned && owner == who {
		change.kind, change.device = recordUpdate, nil
	}
	if !owned || w.users.textOf(owner) != nil {
		return change, nil
	}
	for _, t := range w.tags {
		value, has := t.live(owner, w.now)
		if _, own := t.live(change.who, w.now); has && !own {
			e := setting(t, value)
			_, e.stamp, _ = t.get(owner)
			gained = append(gained, e)
		}
	}
	w.do(&step{kind: recordMerge, who: owner, device: update.DID})
	return change, gained
}
