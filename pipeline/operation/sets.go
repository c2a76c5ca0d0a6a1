package operation

import (
	"context"
	"slices"

	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/rows"
)

// judged hands use each row of a package, decoded up to the given number of fields, with its verdict.
func (j *job) judged(ctx context.Context, pkg model.Package, fields int, judge func([]rows.Row) ([]dedup.Verdict, error), use func(row rows.Row, line []byte, verdict dedup.Verdict) error) error {
	return files.EachRun(ctx, j.files, pkg, fields, func(batch []rows.Row, lines [][]byte) error {
		j.read += int64(len(batch))
		j.watch(j.read)
		verdicts, err := judge(batch)
		if err != nil {
			return files.LocalFailure("dedup", err)
		}
		for i, row := range batch {
			if err := use(row, lines[i], verdicts[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

// fieldsNeeded is how many of a package's fields reach to its key and to all that are compared.
func fieldsNeeded(pkg model.Package, judge *dedup.Judge) int {
	last := max(Place(pkg.Columns, pkg.KeyField), 0)
	for _, field := range judge.Fields {
		last = max(last, field.At)
	}
	return last + 1
}

// distinct keeps each person's first row: in the one output of a merge, or else in their package's own.
func (j *job) distinct(ctx context.Context, inputs []model.Package, fields []string) error {
	seen, people := j.budget.LastSet(), int64(0)
	for _, input := range inputs {
		people += input.PeopleNumber
	}
	if err := seen.Expect(people); err != nil {
		return files.LocalFailure("dedup", err)
	}
	for i, input := range inputs {
		judge, key := j.judge(input, fields), keyOf(input)
		output, needed := i, fieldsNeeded(input, judge)
		var arrange func(rows.Row) rows.Row
		if len(j.sinks) == 1 {
			merged, err := mergedColumns(inputs)
			if err != nil {
				return err
			}
			if output = 0; !slices.Equal(input.Columns, merged.Columns) {
				arrange, needed = arranger(input.Columns, merged.Columns), len(input.Columns)
			}
		}
		add := func(batch []rows.Row) ([]dedup.Verdict, error) { return judge.Add(seen, batch) }
		err := j.judged(ctx, input, needed, add, func(row rows.Row, line []byte, verdict dedup.Verdict) error {
			switch verdict {
			case dedup.Seen:
				return j.drop(output, key(row), model.DropDuplicate, judge.Matched(row))
			case dedup.Blank:
				j.counts[output].KeptEmpty++
			}
			if arrange == nil {
				return j.keepLine(output, line)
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
		places[i] = Place(wanted, column.Name)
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
		if err := j.judged(ctx, other, fieldsNeeded(other, judge), add, func(rows.Row, []byte, dedup.Verdict) error { return nil }); err != nil {
			return err
		}
	}
	judge, key := j.judge(input, fields), keyOf(input)
	look := func(batch []rows.Row) ([]dedup.Verdict, error) { return judge.Look(theirs, batch) }
	return j.judged(ctx, input, fieldsNeeded(input, judge), look, func(row rows.Row, line []byte, verdict dedup.Verdict) error {
		switch verdict {
		case dedup.Seen:
			return j.drop(0, key(row), reason, judge.Matched(row))
		case dedup.Blank:
			j.counts[0].KeptEmpty++
		}
		return j.keepLine(0, line)
	})
}
