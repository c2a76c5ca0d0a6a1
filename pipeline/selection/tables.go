package selection

import (
	"context"
	"slices"
	"time"

	"crowdpick/pipeline/query"
	"crowdpick/pipeline/rows"
)

// Tables reads sources without a rule, each database as of one moment. It is not safe for concurrent use.
type Tables struct {
	query.Env
	selection *Selection
}

// OpenTables connects when it must. Close the result.
func (s *Selector) OpenTables(ctx context.Context) *Tables {
	selection, env := s.open(ctx, time.Now())
	return &Tables{env, selection}
}

// Close lets go of the databases.
func (t *Tables) Close() { t.selection.Close() }

// Each hands use the scan's Keys and then its Fields of each row, decrypted. The scan must look in no set.
func (t *Tables) Each(ctx context.Context, scan query.Scan, use func(rows.Row) error) error {
	reader, err := t.selection.prepare(ctx, scan)
	if err != nil {
		return err
	}
	places := slices.Concat(reader.KeyAt, reader.FieldAt)
	picked := make(rows.Row, len(places))
	return reader.batches(ctx, func(batch []rows.Row) error {
		for _, row := range batch {
			for i, at := range places {
				picked[i] = row[at]
			}
			if err := use(picked); err != nil {
				return err
			}
		}
		return nil
	})
}
