package operation

import (
	"context"

	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/rows"
)

// sifter narrows batches of one package by sets, and keeps the first fault.
type sifter struct {
	*dedup.Judge
	err error
}

// where gives the rows on which ask, which is the Judge's Add or Look, has the wanted verdict.
func (s *sifter) where(ask func(*dedup.Set, []rows.Row) ([]dedup.Verdict, error), set *dedup.Set, wanted dedup.Verdict, batch []rows.Row) []rows.Row {
	verdicts, err := ask(set, batch)
	if err != nil {
		s.err = files.LocalFailure("dedup", err)
	}
	var chosen []rows.Row
	for i, verdict := range verdicts {
		if verdict == wanted {
			chosen = append(chosen, batch[i])
		}
	}
	return chosen
}

// people hands use each person of a package once.
func (j *job) people(ctx context.Context, pkg model.Package, fields []string, use func(*sifter, []rows.Row)) error {
	own, s := j.budget.NewSet(), &sifter{Judge: j.judge(pkg, fields)}
	defer own.Close()
	return j.batches(ctx, pkg, func(batch []rows.Row) error {
		use(s, s.where(s.Add, own, dedup.Unseen, batch))
		return s.err
	})
}

// Overlap counts the people that packages share.
func (e *Engine) Overlap(ctx context.Context, packages []model.Package, fields []string, workDir string) (overlap model.Overlap, err error) {
	if overlap.Fields, packages, err = align(fields, packages); err != nil {
		return overlap, err
	}
	j := e.start(workDir, nil, func(int64) {})
	defer j.budget.Close()
	sets := j.budget.NewSets(2)
	inAny, inSeveral, inAll := sets[0], sets[1], sets[0]
	for i, pkg := range packages {
		count, stillInAll := model.OverlapCount{PackageCode: pkg.PackageCode, PackageName: pkg.PackageName}, j.budget.NewSet()
		err := j.people(ctx, pkg, overlap.Fields, func(s *sifter, people []rows.Row) {
			count.People += int64(len(people))
			if i > 0 {
				s.where(s.Add, stillInAll, dedup.Seen, s.where(s.Look, inAll, dedup.Seen, people))
			}
			s.where(s.Add, inSeveral, dedup.Seen, s.where(s.Add, inAny, dedup.Seen, people))
		})
		if err != nil {
			return overlap, err
		}
		// After one package, those in all are those in any.
		if done := stillInAll; i == 0 {
			_ = done.Close() // It is empty.
		} else if done, inAll = inAll, stillInAll; i > 1 {
			_ = done.Close() // What it cannot remove goes with workDir.
		}
		overlap.Items = append(overlap.Items, count)
	}
	overlap.Union, overlap.Intersection = inAny.Len(), inAll.Len()
	for i := 0; i < len(packages) && err == nil; i++ {
		err = j.people(ctx, packages[i], overlap.Fields, func(s *sifter, people []rows.Row) {
			overlap.Items[i].Only += int64(len(s.where(s.Look, inSeveral, dedup.Unseen, people)))
		})
	}
	return overlap, err
}
