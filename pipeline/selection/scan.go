package selection

import (
	"context"
	"fmt"

	"crowdpick/internal/model"
	"crowdpick/pipeline/decrypt"
	"crowdpick/pipeline/query"
	"crowdpick/pipeline/rows"
)

// reader is a scan whose filter is ready.
type reader struct {
	query.Statement
	table   *query.Table
	produce rows.Producer
	// parts, if set, stands in for produce, and so many readers run them.
	parts   func() rows.Producer
	readers int
	ciphers []*decrypt.Field
	passes  test
}

func (s *Selection) prepare(ctx context.Context, scan query.Scan) (_ *reader, err error) {
	r := &reader{Statement: scan.Compile(), table: scan.Table}
	r.produce = func(ctx context.Context, use func(rows.Row) error) error {
		if r.table.Returned {
			return s.returned(ctx, use)
		}
		if list := r.table.List; list != nil {
			row := make(rows.Row, 1)
			return s.selector.lists.Each(ctx, *list, s.workDir, func(value []byte) error {
				row[0] = value
				return use(row)
			})
		}
		return s.session.Stream(ctx, r.table, r.SQL, use)
	}
	for _, place := range r.Encrypted {
		cipher, err := decrypt.New(*place.Column.Cipher)
		if err != nil {
			return nil, err
		}
		r.ciphers = append(r.ciphers, cipher)
	}
	r.passes, err = s.test(ctx, r.Filter)
	return r, err
}

// batches hands use the rows that belong to the scan, decrypted, some hundreds at a time.
func (r *reader) batches(ctx context.Context, use func([]rows.Row) error) error {
	parts := r.parts
	if parts == nil {
		parts = rows.One(r.produce)
	}
	return rows.InOrder(ctx, parts, max(r.readers, 1), func(batch []rows.Row) error {
		if err := r.decrypt(batch); err != nil {
			return err
		}
		passes, err := r.passes(batch)
		if err != nil {
			return err
		}
		if batch = chosen(batch[:0], batch, passes); len(batch) == 0 {
			return nil
		}
		return use(batch)
	})
}

// eachRow hands use what each row has at some places.
func (r *reader) eachRow(ctx context.Context, places []int, use func(rows.Row) error) error {
	picked := make(rows.Row, len(places))
	return r.batches(ctx, func(batch []rows.Row) error {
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

// chosen appends to into the rows whose verdict is true.
func chosen(into, batch []rows.Row, verdicts []bool) []rows.Row {
	for i, row := range batch {
		if verdicts[i] {
			into = append(into, row)
		}
	}
	return into
}

func (r *reader) decrypt(batch []rows.Row) error {
	for i, place := range r.Encrypted {
		for _, row := range batch {
			text, err := r.ciphers[i].InPlace(row[place.At])
			if err != nil {
				return model.Lasting("row.undecryptable", fmt.Errorf("%s will not decrypt: %w; mend the value, or aes_key and aes_mode in sources.%s",
					cell(r.table, place.Column, row[r.PersonAt]), err, r.table.Source))
			}
			row[place.At] = text
		}
	}
	return nil
}

// cell names one value of a table for people.
func cell(table *query.Table, column *query.Column, key []byte) string {
	return fmt.Sprintf("column %s of the row with %s %s", model.Quote(column.Name), table.Key.Name, model.Quote(table.Key.Kind.Mask(string(key))))
}
