package operation

import (
	"context"

	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/rows"
)

// judged hands use each row of a package with its verdict.
func (j *job) judged(ctx context.Context, pkg model.Package, judge func([]rows.Row) ([]dedup.Verdict, error), use func(rows.Row, dedup.Verdict) error) error {
	return j.batches(ctx, pkg, func(batch []rows.Row) error {
		verdicts, err := judge(batch)
		if err != nil {
			return files.LocalFailure("dedup", err)
		}
		for i, row := range batch {
			if err := use(row, verdicts[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

// distinct keeps each person's first row: in the one output of a merge, or else in their package's own.
func (j *job) distinct(ctx context.Context, inputs []model.Package, fields []string) error {
	seen := j.budget.LastSet()
	for i, input := range inputs {
		output, arrange := i, func(row rows.Row) rows.Row { return row }
		if len(j.sinks) == 1 {
			merged, err := mergedColumns(inputs)
			if err != nil {
				return err
			}
			output, arrange = 0, arranger(input.Columns, merged.Columns)
		}
		judge, key := j.judge(input, fields), keyOf(input)
		add := func(batch []rows.Row) ([]dedup.Verdict, error) { return judge.Add(seen, batch) }
		err := j.judged(ctx, input, add, func(row rows.Row, verdict dedup.Verdict) error {
			switch verdict {
			case dedup.Seen:
				return j.drop(output, key(row), model.DropDuplicate, judge.Matched(row))
			case dedup.Blank:
				j.counts[output].KeptEmpty++
			}
			return j.keep(output, arrange(row))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// arranger puts a row's fields under the wanted columns, leaving empty those that it lacks.
func arranger(from, wanted []model.Column) func(rows.Row) rows.Row {
	places, arranged := make([]int, len(from)), make(rows.Row, len(wanted))
	for i, column := range from {
		places[i] = place(wanted, column.Name)
	}
	return func(row rows.Row) rows.Row {
		for i, at := range places {
			arranged[at] = row[i]
		}
		return arranged
	}
}

func (j *job) exclude(ctx context.Context, input model.Package, without []model.Package, fields []string, reason model.DropReason) error {
	theirs := j.budget.LastSet()
	for _, other := range without {
		judge := j.judge(other, fields)
		add := func(batch []rows.Row) ([]dedup.Verdict, error) { return judge.Add(theirs, batch) }
		if err := j.judged(ctx, other, add, func(rows.Row, dedup.Verdict) error { return nil }); err != nil {
			return err
		}
	}
	judge, key := j.judge(input, fields), keyOf(input)
	look := func(batch []rows.Row) ([]dedup.Verdict, error) { return judge.Look(theirs, batch) }
	return j.judged(ctx, input, look, func(row rows.Row, verdict dedup.Verdict) error {
		switch verdict {
		case dedup.Seen:
			return j.drop(0, key(row), reason, judge.Matched(row))
		case dedup.Blank:
			j.counts[0].KeptEmpty++
		}
		return j.keep(0, row)
	})
}
