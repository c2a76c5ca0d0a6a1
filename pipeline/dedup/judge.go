package dedup

import (
	"bytes"
	"encoding/binary"

	"crowdpick/internal/model"
	"crowdpick/pipeline/rows"
)

// Verdict says how a row stands to a set.
type Verdict int

// The verdicts.
const (
	Unseen Verdict = iota
	Seen
	// Blank is a row whose fields are all empty, and so no one's duplicate.
	Blank
)

// Field is a place in a row, with the way in which its values are compared.
type Field struct {
	At   int
	Kind model.FieldKind
}

// Judge knows rows by some of their fields. What it gives is valid until its next call.
type Judge struct {
	Fields     []Field
	Normalizer Normalizer

	buffer   []byte
	hashes   []Hash
	verdicts []Verdict
}

// identity gives a row's fields as they are compared, or nil if all are empty.
func (j *Judge) identity(row rows.Row) []byte {
	identity, filled := j.buffer[:0], false
	for _, field := range j.Fields {
		start := len(identity)
		identity = j.Normalizer.Append(identity, field.Kind, row[field.At])
		filled = filled || len(identity) > start
		// The length keeps ("ab", "c") apart from ("a", "bc").
		identity = binary.LittleEndian.AppendUint32(identity, uint32(len(identity)-start))
	}
	if j.buffer = identity; !filled {
		return nil
	}
	return identity
}

// Add puts rows in a set, one after another. With a nil set, it only tells the blank ones.
func (j *Judge) Add(set *Set, batch []rows.Row) ([]Verdict, error) {
	return j.each(set, batch, func(h Hash) (bool, error) {
		isNew, err := set.AddHash(h)
		return !isNew, err
	})
}

// Look tells which rows are in a set.
func (j *Judge) Look(set *Set, batch []rows.Row) ([]Verdict, error) {
	return j.each(set, batch, set.HasHash)
}

func (j *Judge) each(set *Set, batch []rows.Row, seen func(Hash) (bool, error)) ([]Verdict, error) {
	j.verdicts, j.hashes = j.verdicts[:0], j.hashes[:0]
	for _, row := range batch {
		verdict, hash := Unseen, Hash{}
		if identity := j.identity(row); identity == nil && len(j.Fields) > 0 {
			verdict = Blank
		} else if set != nil {
			hash = set.Hash(identity)
		}
		j.verdicts, j.hashes = append(j.verdicts, verdict), append(j.hashes, hash)
	}
	if set == nil {
		return j.verdicts, nil
	}
	set.Warm(j.hashes)
	for i, hash := range j.hashes {
		if j.verdicts[i] == Blank {
			continue
		}
		if found, err := seen(hash); err != nil {
			return nil, err
		} else if found {
			j.verdicts[i] = Seen
		}
	}
	return j.verdicts, nil
}

// Matched gives a row's fields for a side file.
func (j *Judge) Matched(row rows.Row) []byte {
	j.buffer = j.buffer[:0]
	for _, field := range j.Fields {
		j.buffer = append(j.Normalizer.AppendMatched(j.buffer, field.Kind, row[field.At]), '|')
	}
	return bytes.TrimSuffix(j.buffer, []byte{'|'})
}

// AppendMatched spells a value for a side file, where no secret is kept.
func (n Normalizer) AppendMatched(dst []byte, kind model.FieldKind, value []byte) []byte {
	if kind == model.KindSecret {
		return append(dst, kind.Mask(string(value))...)
	}
	return n.Append(dst, kind, value)
}
