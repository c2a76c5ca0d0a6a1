package selection

import (
	"context"
	"strconv"

	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/query"
	"crowdpick/pipeline/rows"
	"crowdpick/pipeline/source"
)

// reader is a scan whose sets are loaded.
type reader struct {
	query.Statement
	table   *query.Table
	session *source.Session
	passes  test
}

// test judges a result row.
type test func(rows.Row) (bool, error)

func (s *Selection) prepare(ctx context.Context, scan query.Scan) (*reader, error) {
	statement := scan.Compile()
	passes, err := s.test(ctx, statement.Filter)
	return &reader{Statement: statement, table: scan.Table, session: s.session, passes: passes}, err
}

// batches hands use the rows that belong to the scan, some hundreds at a time.
func (r *reader) batches(ctx context.Context, use func([]rows.Row) error) error {
	stream := func(ctx context.Context, use func(rows.Row) error) error {
		return r.session.Stream(ctx, r.table, r.SQL, use)
	}
	return rows.InBatches(ctx, stream, func(batch []rows.Row) error {
		passed := batch[:0]
		for _, row := range batch {
			if passes, err := r.passes(row); err != nil {
				return err
			} else if passes {
				passed = append(passed, row)
			}
		}
		if len(passed) == 0 {
			return nil
		}
		return use(passed)
	})
}

func (r *reader) each(ctx context.Context, use func(rows.Row) error) error {
	return r.batches(ctx, func(batch []rows.Row) error {
		for _, row := range batch {
			if err := use(row); err != nil {
				return err
			}
		}
		return nil
	})
}

// eachKey hands use the normalised values of a scan's one key column, leaving out empty ones.
func (s *Selection) eachKey(ctx context.Context, scan query.Scan, kind model.FieldKind, use func(key []byte) error) error {
	reader, err := s.prepare(ctx, scan)
	if err != nil {
		return err
	}
	var key []byte
	return reader.each(ctx, func(row rows.Row) error {
		if key = s.normalizer.Append(key[:0], kind, row[reader.KeyAt[0]]); len(key) == 0 {
			return nil
		}
		return use(key)
	})
}

// test turns a statement's filter into a function, and loads the sets it looks in.
func (s *Selection) test(ctx context.Context, filter query.Node) (test, error) {
	switch node := filter.(type) {
	case query.And:
		return s.testUntil(ctx, node, false)
	case query.Or:
		return s.testUntil(ctx, node, true)
	case query.Not:
		inner, err := s.test(ctx, node.Node)
		return func(row rows.Row) (bool, error) {
			holds, err := inner(row)
			return !holds, err
		}, err
	case query.Flag:
		return func(row rows.Row) (bool, error) { return string(row[node.At]) == "1", nil }, nil
	case query.Lookup:
		set, err := s.load(ctx, node.Set)
		var value []byte
		return func(row rows.Row) (bool, error) {
			value = s.normalizer.Append(value[:0], node.Set.Kind, row[node.At])
			found, err := set.Has(value)
			return found, spillFailure(err)
		}, err
	}
	constant := bool(filter.(query.Const))
	return func(rows.Row) (bool, error) { return constant, nil }, nil
}

// testUntil gives decisive as soon as one of the nodes does, and its opposite if none does.
func (s *Selection) testUntil(ctx context.Context, nodes []query.Node, decisive bool) (test, error) {
	tests := make([]test, len(nodes))
	for i, node := range nodes {
		var err error
		if tests[i], err = s.test(ctx, node); err != nil {
			return nil, err
		}
	}
	return func(row rows.Row) (bool, error) {
		for _, test := range tests {
			if holds, err := test(row); err != nil || holds == decisive {
				return decisive, err
			}
		}
		return !decisive, nil
	}, nil
}

// load reads a set's values, once.
func (s *Selection) load(ctx context.Context, planned *query.Set) (*dedup.Set, error) {
	if set := s.sets[planned]; set != nil {
		return set, nil
	}
	set := s.budget.NewSet()
	defer set.Seal()
	s.sets[planned] = set
	return set, s.eachKey(ctx, planned.Scan(), planned.Kind, func(value []byte) error {
		_, err := set.Add(value)
		return spillFailure(err)
	})
}

// KeyRange gives the lowest and highest key if the rows come in the order of an integer key and
// an index has the answer. The key reached then tells how far the selection is.
func (s *Selection) KeyRange(ctx context.Context) (lowest, highest float64, err error) {
	table := s.Plan.Table
	if !table.KeyUnique || table.Key.Type != model.TypeInteger || s.Plan.Order[0] != (query.Sort{Column: table.Key}) {
		return 0, 0, nil
	}
	err = s.session.Stream(ctx, table, query.KeyRange(table), func(row rows.Row) error {
		lowest, _ = strconv.ParseFloat(string(row[0]), 64)
		highest, _ = strconv.ParseFloat(string(row[1]), 64)
		return nil
	})
	return lowest, highest, err
}
