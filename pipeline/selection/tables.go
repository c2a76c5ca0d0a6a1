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
	return reader.eachRow(ctx, slices.Concat(reader.KeyAt, reader.FieldAt), use)
}

// EachOf hands use some columns of every row of a local source, decrypted, whatever the exclusion lists say.
func (s *Selector) EachOf(ctx context.Context, source model.QuotaCode, names []string, use func(rows.Row) error) error {
	tables := s.OpenTables(ctx)
	defer tables.Close()
	table, err := tables.Table("source", source)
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
	return tables.Each(ctx, scan, use)
}
