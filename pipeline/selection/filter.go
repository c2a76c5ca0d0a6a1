package selection

import (
	"context"
	"slices"

	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/query"
	"crowdpick/pipeline/rows"
)

// test judges each row of a batch. What it gives is its own until the next call, and may be changed.
type test func([]rows.Row) ([]bool, error)

// resized gives space for n verdicts.
func resized(verdicts []bool, n int) []bool { return slices.Grow(verdicts[:0], n)[:n] }

func rowByRow(holds func(rows.Row) bool) test {
	var verdicts []bool
	return func(batch []rows.Row) ([]bool, error) {
		verdicts = resized(verdicts, len(batch))
		for i, row := range batch {
			verdicts[i] = holds(row)
		}
		return verdicts, nil
	}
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
		return func(batch []rows.Row) ([]bool, error) {
			verdicts, err := inner(batch)
			for i := range verdicts {
				verdicts[i] = !verdicts[i]
			}
			return verdicts, err
		}, err
	case query.Check:
		return rowByRow(func(row rows.Row) bool { return node.Holds(row[node.At]) }), nil
	case query.Lookup:
		set, err := s.load(ctx, node.Set)
		return (&matcher{set: set, normalizer: s.normalizer, at: node.At, kind: node.Set.Kind}).has, err
	}
	constant := bool(filter.(query.Const))
	return rowByRow(func(rows.Row) bool { return constant }), nil
}

func (s *Selection) tests(ctx context.Context, nodes []query.Node) (tests []test, err error) {
	tests = make([]test, len(nodes))
	for i := 0; i < len(nodes) && err == nil; i++ {
		tests[i], err = s.test(ctx, nodes[i])
	}
	return tests, err
}

// testUntil gives decisive for a row if one of the nodes does, and its opposite if none does.
func (s *Selection) testUntil(ctx context.Context, nodes []query.Node, decisive bool) (test, error) {
	tests, err := s.tests(ctx, nodes)
	return func(batch []rows.Row) ([]bool, error) {
		verdicts, err := tests[0](batch)
		for next := 1; next < len(tests) && err == nil; next++ {
			var more []bool
			more, err = tests[next](batch)
			for i, verdict := range more {
				if verdict == decisive && err == nil {
					verdicts[i] = decisive
				}
			}
		}
		return verdicts, err
	}, err
}

// load reads a set's values, once.
func (s *Selection) load(ctx context.Context, planned *query.Set) (*dedup.Set, error) {
	if set := s.sets[planned]; set != nil {
		return set, nil
	}
	reader, err := s.prepareSet(ctx, planned)
	if err != nil {
		return nil, err
	}
	set := s.budget.NewSet()
	defer set.Seal()
	s.sets[planned] = set
	values := &matcher{set: set, normalizer: s.normalizer, at: reader.KeyAt[0], kind: planned.Kind}
	return set, reader.batches(ctx, func(batch []rows.Row) error {
		_, err := values.add(batch)
		return err
	})
}

// prepareSet prepares the scan of a set's values.
func (s *Selection) prepareSet(ctx context.Context, planned *query.Set) (*reader, error) {
	reader, err := s.prepare(ctx, planned.Scan())
	if err != nil || !planned.Integer {
		return reader, err
	}
	asText, at := reader.produce, reader.KeyAt[0]
	reader.produce = func(ctx context.Context, use func(rows.Row) error) error {
		return asText(ctx, func(row rows.Row) error {
			row[at] = dedup.WholeNumber(row[at])
			return use(row)
		})
	}
	return reader, nil
}
