package selection

import (
	"context"
	"encoding/json"
	"time"

	"crowdpick/internal/model"
	"crowdpick/pipeline/query"
	"crowdpick/pipeline/rows"
)

// Table reads the rows of a local source as a pick does, but with no exclusion and no dedup.
type Table struct {
	*query.Table
	selection *Selection
	where     query.And
}

// OpenTable plans the rows that meet a user_domain tree, or all without one. Close the result.
func (s *Selector) OpenTable(ctx context.Context, source model.QuotaCode, tree json.RawMessage, requested time.Time) (*Table, error) {
	selection, env := s.open(ctx, requested)
	table, err := env.Table("source", source)
	t := &Table{Table: table, selection: selection}
	if err == nil && len(tree) > 0 {
		var where query.Node
		where, err = query.RowsWhere(table, tree, env)
		t.Narrow(where)
	}
	if err != nil {
		selection.Close()
		return nil, err
	}
	selection.Plan = &query.Plan{Table: table, Order: []query.Sort{{Column: table.Key}}}
	return t, nil
}

// Close lets go of the database.
func (t *Table) Close() { t.selection.Close() }

// Narrow leaves only the rows that also meet a condition.
func (t *Table) Narrow(where query.Node) { t.where = append(t.where, where) }

// InKeyOrder reports whether the rows come in the order of a unique integer key, so that a read can go on after any.
func (t *Table) InKeyOrder() bool { return t.selection.inKeyOrder() && !t.Key.Nullable }

// KeyRange gives the lowest and highest key of a table that is read in key order.
func (t *Table) KeyRange(ctx context.Context) (lowest, highest int64, err error) {
	return t.selection.KeyRange(ctx)
}

// Value runs a statement that gives one value, with NULL as "".
func (t *Table) Value(ctx context.Context, statement query.SQL) (value string, err error) {
	err = t.selection.session.Stream(ctx, t.Table, statement, func(row rows.Row) error {
		value = string(row[0])
		return nil
	})
	return value, err
}

// Each hands use some columns of the rows, decrypted. after and upTo bound the keys of a table that is read in key order,
// unless they are empty. Any other comes in the order of its primary key.
func (t *Table) Each(ctx context.Context, columns []*query.Column, after, upTo string, use func(rows.Row) error) error {
	s := t.selection
	defer s.begin(s.selector.config.Server.WorkDir())()
	scan := query.Scan{Table: t.Table, Fields: columns, Keys: []*query.Column{t.Key}, Where: query.Const(true)}
	if len(t.where) > 0 {
		scan.Where = t.where
	}
	if t.InKeyOrder() {
		scan = scan.Within(after, upTo)
		scan.Order = s.Plan.Order
	} else {
		for _, column := range t.PrimaryKey {
			scan.Order = append(scan.Order, query.Sort{Column: column})
		}
	}
	reader, err := s.prepare(ctx, scan)
	if err != nil {
		return err
	}
	end, err := (&funnel{Selection: s, keyAt: reader.KeyAt[0]}).readByKey(ctx, reader, scan)
	if err != nil {
		return err
	}
	defer end()
	return reader.eachRow(ctx, reader.FieldAt, use)
}
