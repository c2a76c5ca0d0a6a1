package selection

import (
	"bytes"
	"encoding/binary"

	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/query"
	"crowdpick/pipeline/rows"
)

type verdict int

const (
	first verdict = iota
	duplicate
	// blank is a row whose distinct fields are all empty, and so no one's duplicate.
	blank
)

// deduper tells the first row with given distinct fields from the later ones.
type deduper struct {
	columns    []*query.Column
	at         []int
	normalizer dedup.Normalizer
	// seen is nil if the database guarantees that there is no duplicate.
	seen     *dedup.Set
	buffer   []byte
	hashes   []dedup.Hash
	verdicts []verdict
}

func (s *Selection) newDeduper(at []int) *deduper {
	d := &deduper{columns: s.Plan.Distinct, at: at, normalizer: s.normalizer}
	if s.Plan.NeedsDedup() {
		d.seen = s.budget.LastSet()
	}
	return d
}

// identity gives a row's distinct fields as they are compared, or nil if all are empty.
func (d *deduper) identity(row rows.Row) []byte {
	identity, filled := d.buffer[:0], false
	for i, at := range d.at {
		start := len(identity)
		identity = d.normalizer.Append(identity, d.columns[i].Kind, row[at])
		filled = filled || len(identity) > start
		// The length keeps ("ab", "c") apart from ("a", "bc").
		identity = binary.LittleEndian.AppendUint32(identity, uint32(len(identity)-start))
	}
	if d.buffer = identity; !filled {
		return nil
	}
	return identity
}

// judge gives the verdict on each row, valid until the next call.
func (d *deduper) judge(batch []rows.Row) ([]verdict, error) {
	d.verdicts, d.hashes = d.verdicts[:0], d.hashes[:0]
	for _, row := range batch {
		verdict, hash := first, dedup.Hash{}
		if identity := d.identity(row); identity == nil && len(d.at) > 0 {
			verdict = blank
		} else if d.seen != nil {
			hash = d.seen.Hash(identity)
		}
		d.verdicts, d.hashes = append(d.verdicts, verdict), append(d.hashes, hash)
	}
	if d.seen == nil {
		return d.verdicts, nil
	}
	d.seen.Warm(d.hashes)
	for i, hash := range d.hashes {
		if d.verdicts[i] == blank {
			continue
		}
		if isNew, err := d.seen.AddHash(hash); err != nil {
			return nil, spillFailure(err)
		} else if !isNew {
			d.verdicts[i] = duplicate
		}
	}
	return d.verdicts, nil
}

// matched gives a duplicate's distinct fields for the side file.
func (d *deduper) matched(row rows.Row) []byte {
	d.buffer = d.buffer[:0]
	for i, at := range d.at {
		d.buffer = append(appendMatched(d.buffer, d.normalizer, d.columns[i].Kind, row[at]), '|')
	}
	return bytes.TrimSuffix(d.buffer, []byte{'|'})
}

// spillFailure names the stage in an error of a dedup.Set.
func spillFailure(err error) error {
	if err == nil {
		return nil
	}
	return files.LocalFailure("dedup", err)
}
