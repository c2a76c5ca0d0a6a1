package selection

import (
	"context"

	"crowdpick/internal/model"
	"crowdpick/pipeline/query"
	"crowdpick/pipeline/rows"
)

// Ship hands use the values of one of a job's Shipped sets: normalised, not empty, and each once.
func (s *Selection) Ship(ctx context.Context, workDir string, set *query.Set, use func(value []byte) error) error {
	defer s.begin(workDir)()
	reader, err := s.prepareSet(ctx, set)
	if err != nil {
		return err
	}
	values := &matcher{set: s.budget.LastSet(), normalizer: s.normalizer, kind: set.Kind}
	return values.eachNew(ctx, reader, use)
}

// Finish does to the file that a cluster sent back what the cluster could not. returned gives its
// records with the job's Fields, as often as it is called.
func (s *Selection) Finish(ctx context.Context, workDir string, returned rows.Producer, sink Sink) (model.Counts, error) {
	sent := s.Plan
	defer func() { s.Plan = sent }()
	s.Plan, s.returned = sent.Job.Finish, returned
	return s.Run(ctx, workDir, sink)
}
