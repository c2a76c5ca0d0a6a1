package selection

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"crowdpick/internal/model"
	"crowdpick/pipeline/query"
	"crowdpick/pipeline/rows"
)

// sampler is the Sink of a preview.
type sampler struct{ model.Sample }

func (s *sampler) Keep(row rows.Row) error {
	if len(s.Rows) < model.SampleRows {
		s.Add(row.Strings())
	}
	return nil
}

func (*sampler) Drop([]byte, model.DropReason, []byte) error { return nil }

func (*sampler) Watch(model.Counts, []byte) {}

// Preview does all that Run does, keeps only a sample, and counts what is left after each step.
func (s *Selection) Preview(ctx context.Context, workDir string) (model.Preview, error) {
	sample := &sampler{model.Sample{Rows: [][]string{}}}
	sample.Columns, _ = s.Columns()
	if s.Plan.Job != nil {
		return model.Preview{
			Counts: model.Counts{Dropped: map[model.DropReason]int64{}}, Steps: []model.Step{}, SQL: s.SQL(), Words: s.Plan.Words, Sample: sample.Sample,
			Uncounted: fmt.Sprintf("%s is on the cluster, which only a pick can read; generate a package to count", s.Plan.Table.Source),
		}, nil
	}
	counts, err := s.runForPreview(ctx, workDir, sample)
	if err != nil {
		return model.Preview{}, err
	}
	preview := model.Preview{Count: counts.Written, Counts: counts, SQL: s.SQL(), Words: s.Plan.Words, Sample: sample.Sample}
	add := func(kind model.StepKind, label string, count int64) {
		preview.Steps = append(preview.Steps, model.Step{Kind: kind, Label: label, Count: count})
	}
	left := counts.Read - counts.Dropped[model.DropNoRow]
	defer s.begin(workDir)()
	for i, step := range s.Plan.Steps {
		count := left
		if i < len(s.Plan.Steps)-1 {
			if count, err = s.count(ctx, step.Where()); err != nil {
				return model.Preview{}, err
			}
		}
		add(step.Kind, step.Label, count)
	}
	for i, exclusion := range s.Plan.Exclusions {
		left -= s.excluded[i]
		add(model.StepExclusion, "excluding "+exclusion.Name, left)
	}
	var distinct []string
	for _, column := range s.Plan.Distinct {
		distinct = append(distinct, column.Name)
	}
	add(model.StepDedup, "dedup by "+strings.Join(distinct, ", "), left-counts.Dropped[model.DropDuplicate])
	if s.Plan.Limit > 0 {
		add(model.StepLimit, fmt.Sprint("the first ", s.Plan.Limit), counts.Written)
	}
	return preview, nil
}

// count gives how many rows of the plan's table meet a condition.
func (s *Selection) count(ctx context.Context, where query.Node) (count int64, err error) {
	table := s.Plan.Table
	if statement, ok := query.Count(table, where); ok {
		err = s.session.Stream(ctx, table, statement, func(row rows.Row) (err error) {
			count, err = strconv.ParseInt(string(row[0]), 10, 64)
			return err
		})
		return count, err
	}
	reader, err := s.prepare(ctx, query.Scan{Table: table, Where: where})
	if err != nil {
		return 0, err
	}
	err = reader.batches(ctx, func(batch []rows.Row) error {
		count += int64(len(batch))
		return nil
	})
	return count, err
}
