package selection

import (
	"context"

	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/rows"
)

// matcher relates one place of a batch's rows to a set. NULL and empty values are in no set.
type matcher struct {
	set        *dedup.Set
	normalizer dedup.Normalizer
	at         int
	kind       model.FieldKind

	value    []byte
	hashes   []dedup.Hash
	verdicts []bool
}

// has is a test of whether the value is in the set.
func (m *matcher) has(batch []rows.Row) ([]bool, error) { return m.each(batch, m.set.HasHash) }

// add puts the values in the set, and tells which were new.
func (m *matcher) add(batch []rows.Row) ([]bool, error) { return m.each(batch, m.set.AddHash) }

// eachNew adds the key of each of a reader's rows, and hands use those that were new, normalised.
func (m *matcher) eachNew(ctx context.Context, r *reader, use func(value []byte) error) error {
	m.at = r.KeyAt[0]
	return r.batches(ctx, func(batch []rows.Row) error {
		isNew, err := m.add(batch)
		for i := 0; i < len(isNew) && err == nil; i++ {
			if isNew[i] {
				m.value = m.normalizer.Append(m.value[:0], m.kind, batch[i][m.at])
				err = use(m.value)
			}
		}
		return err
	})
}

func (m *matcher) each(batch []rows.Row, do func(dedup.Hash) (bool, error)) (_ []bool, err error) {
	m.hashes, m.verdicts = m.hashes[:0], resized(m.verdicts, len(batch))
	for i, row := range batch {
		m.value = m.normalizer.Append(m.value[:0], m.kind, row[m.at])
		m.hashes, m.verdicts[i] = append(m.hashes, m.set.Hash(m.value)), len(m.value) > 0
	}
	m.set.Sift(m.hashes, m.verdicts)
	left := m.hashes[:0]
	for i, hash := range m.hashes {
		if m.verdicts[i] {
			left = append(left, hash)
		}
	}
	m.set.Warm(left)
	next := 0
	for i, asked := range m.verdicts {
		if !asked {
			continue
		}
		if m.verdicts[i], err = do(left[next]); err != nil {
			return nil, spillFailure(err)
		}
		next++
	}
	return m.verdicts, nil
}

// spillFailure names the stage in an error of a dedup.Set.
func spillFailure(err error) error {
	if err == nil {
		return nil
	}
	return files.LocalFailure("dedup", err)
}
