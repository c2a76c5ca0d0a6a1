package store

import (
	"slices"

	"crowdpick/internal/model"
)

// ExpireRuns removes the runs that are past their time, each with its package and push. As under any
// retention, what is still needed stays, and then its run does too.
func (s *Store) ExpireRuns(keep model.Keep) error {
	due, err := view(s, func(t *txn) (due []model.MessageRun, _ error) {
		for run := range each[model.MessageRun](t, bucketRuns, nil) {
			if run.Stage != model.RunDone || !t.past(keep, run.EndedAt) {
				break
			}
			due = append(due, *run)
		}
		return due, nil
	})
	if err != nil || len(due) == 0 {
		return err
	}
	w := &sweep{Sweep: Sweep{Retention: model.Retention{Packages: keep, History: keep}}, planned: map[serial]model.RemovalKind{}}
	w.needs, err = view(s, (*txn).gatherNeeds)
	for some := range slices.Chunk(due, sweepBatch) {
		if err != nil {
			break
		}
		err = s.write(model.BySystem, func(t *txn) (err error) {
			for i := 0; i < len(some) && err == nil; i++ {
				err = w.expireRun(t, some[i])
			}
			return err
		})
	}
	return err
}

func (w *sweep) expireRun(t *txn, run model.MessageRun) error {
	clear(w.planned)
	if err := w.needs.catchUp(t); err != nil {
		return err
	}
	for _, owned := range []struct {
		in    bucket
		key   []byte
		judge judge
	}{{bucketPackages, numberKey(serialOf(run.PackageCode)), w.judgePackage}, {bucketPushes, numberKey(run.PushID), w.judgePush}} {
		if data := t.get(owned.in, owned.key); data != nil {
			if _, err := owned.judge(t, data, true); err != nil || t.get(owned.in, owned.key) != nil {
				return err
			}
		}
	}
	t.remove(bucketRuns, numberKey(run.RunID))
	return nil
}

// runNeeds reports whether the open run has yet to learn from a push whom it reached.
func (t *txn) runNeeds(push *model.Push) bool {
	state, err := t.hourly()
	return err != nil || state.Open != nil && state.Open.PackageCode == push.PackageCode
}
