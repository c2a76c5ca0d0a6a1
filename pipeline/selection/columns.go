package selection

import (
	"context"
	"slices"
	"strings"
	"time"

	"crowdpick/internal/model"
	"crowdpick/pipeline/query"
	"crowdpick/pipeline/rows"
)

// EachOf hands use some columns of every row of a local source, decrypted, whatever the exclusion lists say.
func (s *Selector) EachOf(ctx context.Context, source model.QuotaCode, names []string, use func(rows.Row) error) error {
	selection, env := s.open(ctx, time.Now())
	defer selection.Close()
	defer selection.begin(s.config.Server.WorkDir())()
	table, err := env.Table("source", source)
	if err != nil {
		return err
	}
	var known []string
	for _, column := range table.Columns {
		known = append(known, column.Name)
	}
	scan := query.Scan{Table: table, Where: query.Const(true)}
	for _, name := range names {
		at := slices.IndexFunc(known, func(other string) bool { return strings.EqualFold(other, name) })
		if at < 0 {
			return model.Invalid("source", "%s has an %s", source, model.Unknown("column", name, known))
		}
		scan.Fields = append(scan.Fields, table.Columns[at])
	}
	reader, err := selection.prepare(ctx, scan)
	if err != nil {
		return err
	}
	return reader.eachRow(ctx, use)
}

// eachRow hands use the scan's fields of each row.
func (r *reader) eachRow(ctx context.Context, use func(rows.Row) error) error {
	picked := make(rows.Row, len(r.FieldAt))
	return r.batches(ctx, func(batch []rows.Row) error {
		for _, row := range batch {
			for i, at := range r.FieldAt {
				picked[i] = row[at]
			}
			if err := use(picked); err != nil {
				return err
			}
		}
		return nil
	})
}
