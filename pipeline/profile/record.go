package profile

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"time"

	"crowdpick/internal/model"
)

// recordKind is the first byte of a record in the log. The numbers are on disk.
type recordKind byte

const (
	recordCreate recordKind = iota + 1
	recordLink
	recordUpdate
	recordRefresh
	recordExpire
	recordMerge
	recordErase
	recordDrop
	// Those above are steps.
	recordSpec
	recordTouch
	recordCursor
)

// cause is empty for a record that is no entry of the feed.
func (k recordKind) cause() model.ProfileCause {
	switch k {
	case recordCreate, recordLink, recordUpdate:
		return model.ProfileUpdated
	case recordExpire:
		return model.ProfileExpired
	case recordMerge:
		return model.ProfileMerged
	case recordErase:
		return model.ProfileDeleted
	case recordDrop:
		return model.ProfileTagDropped
	}
	return ""
}

func appendBytes[T string | []byte](dst []byte, text T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

func (s *step) append(dst []byte) []byte {
	dst = binary.AppendUvarint(append(dst, byte(s.kind)), uint64(s.who))
	dst = binary.AppendUvarint(appendBytes(appendBytes(dst, s.user), s.device), uint64(len(s.edits)))
	for i := range s.edits {
		e := &s.edits[i]
		dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(e.tag)), uint64(e.stamp)<<3|uint64(e.action))
		switch e.action {
		case setText:
			dst = appendBytes(dst, e.value.text)
		case setWhole, setFraction:
			dst = binary.AppendUvarint(dst, uint64(e.value.bits))
		}
	}
	return dst
}

func appendSpec(dst []byte, defined spec) []byte {
	encoded, _ := json.Marshal(defined) // It has only texts, numbers and times of our own clock.
	return appendBytes(append(dst, byte(recordSpec)), encoded)
}

// appendNamed writes a record of a name and a number.
func appendNamed(dst []byte, kind recordKind, name string, n uint64) []byte {
	return binary.AppendUvarint(appendBytes(append(dst, byte(kind)), name), n)
}

var errMalformed = errors.New("a record is malformed")

// decoder gives zeros after its first error.
type decoder struct {
	rest []byte
	err  error
}

func (d *decoder) fail() { d.rest, d.err = nil, errMalformed }

func (d *decoder) uint() uint64 {
	n, size := binary.Uvarint(d.rest)
	if size <= 0 {
		d.fail()
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

func (d *decoder) bytes() []byte {
	size := d.uint()
	if size > uint64(len(d.rest)) {
		d.fail()
		return nil
	}
	text := d.rest[:size:size]
	d.rest = d.rest[size:]
	return text
}

// record is any record. Its bytes are the frame's.
type record struct {
	step
	name []byte
	n    uint64
}

// frame is the records of one hold of the lock. It is on disk whole or not at all.
type frame struct {
	// after is the seq of the last entry before it.
	after  uint64
	at     time.Time
	origin string
	decoder
}

func appendFrameHead(dst []byte, after uint64, at time.Time, origin string) []byte {
	return appendBytes(binary.AppendUvarint(binary.AppendUvarint(dst, after), uint64(at.UnixNano())), origin)
}

func openFrame(payload []byte) *frame {
	f := &frame{decoder: decoder{rest: payload}}
	f.after, f.at, f.origin = f.uint(), time.Unix(0, int64(f.uint())), string(f.bytes())
	return f
}

// next reads a record, and is false at the end or after an error.
func (f *frame) next(r *record) bool {
	if len(f.rest) == 0 {
		return false
	}
	switch r.kind = recordKind(f.uint()); r.kind {
	case recordSpec:
		r.name = f.bytes()
	case recordTouch, recordCursor:
		r.name, r.n = f.bytes(), f.uint()
	default:
		r.who, r.user, r.device, r.edits = Ordinal(f.uint()), f.bytes(), f.bytes(), r.edits[:0]
		for left := f.uint(); left > 0 && f.err == nil; left-- {
			r.edits = append(r.edits, f.edit())
		}
	}
	if r.kind < recordCreate || r.kind > recordCursor {
		f.fail()
	}
	return f.err == nil
}

func (f *frame) edit() edit {
	id, how := f.uint(), f.uint()
	e := edit{tag: tagID(id), action: action(how & 7), stamp: uint32(how >> 3)}
	switch e.action {
	case setText:
		e.value.text = f.bytes()
	case setWhole, setFraction:
		e.value.number = number{int64(f.uint()), e.action == setFraction}
	}
	return e
}

// replay makes the changes of a frame again.
func (s *state) replay(f *frame) error {
	if f.after != s.seq {
		return errors.New("entries of the feed are missing")
	}
	var r record
	for stamp := stampOf(f.at); f.next(&r); {
		switch r.kind {
		case recordSpec:
			var defined spec
			if json.Unmarshal(r.name, &defined) != nil || int(defined.ID) > len(s.tags) {
				return errMalformed
			}
			s.define(defined, f.at)
		case recordTouch:
			s.tags[r.n].UpdatedAt, s.tags[r.n].Origin = f.at, f.origin
		case recordCursor:
			s.cursors[string(r.name)] = r.n
		default:
			s.take(&r.step, stamp)
		}
	}
	return f.err
}
