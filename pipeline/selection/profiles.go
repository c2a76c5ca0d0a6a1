package selection

import (
	"context"
	"slices"

	"crowdpick/internal/model"
	"crowdpick/pipeline/query"
)

// FieldKind gives the kind that any source, or a profile tag, gives a field of this name.
func (s *Selector) FieldKind(name string) model.FieldKind {
	return max(s.config.FieldKind(name), s.catalog.ProfileKind(name))
}

// runForPreview is Run, but reads only the sample's rows if the profiles can count the rest and nobody can be dropped.
func (s *Selection) runForPreview(ctx context.Context, workDir string, sample *sampler) (model.Counts, error) {
	plan := s.Plan
	counting, _ := query.Count(plan.Table, plan.Where)
	if counting.Direct == nil || len(plan.Exclusions)+len(plan.Rowless) > 0 || plan.Limit > 0 || !slices.Equal(plan.Distinct, []*query.Column{plan.Table.Key}) {
		return s.Run(ctx, workDir, sample)
	}
	s.onlyFirst = model.SampleRows
	counts, err := s.Run(ctx, workDir, sample)
	if s.onlyFirst = 0; err != nil {
		return counts, err
	}
	if counts.KeptEmpty, err = s.count(ctx, query.Both(query.IsNull{Column: plan.Table.Key}, plan.Where)); err != nil {
		return counts, err
	}
	counts.Read, err = s.count(ctx, plan.Where)
	counts.Written = counts.Read
	return counts, err
}
