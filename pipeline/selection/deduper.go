package selection

import (
	"bytes"
	"encoding/binary"

	"crowdpick/internal/model"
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
	seen   *dedup.Set
	buffer []byte
}

func (s *Selection) newDeduper(at []int) *deduper {
	d := &deduper{columns: s.Plan.Distinct, at: at, normalizer: s.normalizer}
	if s.Plan.NeedsDedup() {
		d.seen = s.budget.LastSet()
	}
	return d
}

func (d *deduper) judge(row rows.Row) (verdict, error) {
	identity, filled := d.buffer[:0], false
	for i, at := range d.at {
		start := len(identity)
		identity = d.normalizer.Append(identity, d.columns[i].Kind, row[at])
		filled = filled || len(identity) > start
		// The length keeps ("ab", "c") apart from ("a", "bc").
		identity = binary.LittleEndian.AppendUint32(identity, uint32(len(identity)-start))
	}
	d.buffer = identity
	if !filled {
		return blank, nil
	}
	if d.seen == nil {
		return first, nil
	}
	if isNew, err := d.seen.Add(identity); !isNew {
		return duplicate, err
	}
	return first, nil
}

// matched gives a duplicate's distinct fields for the side file, where no secret is kept.
func (d *deduper) matched(row rows.Row) []byte {
	d.buffer = d.buffer[:0]
	for i, at := range d.at {
		value := row[at]
		if d.columns[i].Kind == model.KindSecret {
			value = []byte(model.KindSecret.Mask(string(value)))
		}
		d.buffer = append(d.normalizer.Append(d.buffer, d.columns[i].Kind, value), '|')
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
