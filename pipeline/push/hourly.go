package push

import (
	"github.com/RoaringBitmap/roaring/v2"

	"crowdpick/internal/model"
	"crowdpick/pipeline/ledger"
	"crowdpick/pipeline/policy"
	"crowdpick/pipeline/rows"
)

// Spared gives the rows of an hourly run's push that have failed for certain, and that it will never send.
func (p *Pushes) Spared(push model.Push) (spared *ledger.Set, err error) {
	err = p.withFolder(push, func(f *folder) error {
		spared = f.Spared()
		return nil
	})
	return spared, err
}

// checkRetry refuses a retry that would send nothing.
func (p *Pushes) checkRetry(id model.PushID) error {
	push, err := p.Store.Push(id)
	if err != nil || !push.Hourly || push.PushStatus != model.PushFailed || push.Counts.Failed == 0 {
		return err
	}
	spared, err := p.Spared(push)
	if err == nil && int64(spared.GetCardinality()) == push.Counts.Failed {
		return model.Errorf(model.CodeConflict, `push %d is an hourly run's, whose failed messages go with the next run; "crowdpick hourly run" starts one now`, id)
	}
	return err
}

// outdated finds, among rows that are to be repeated, the messages that are no longer wanted.
func (r *run) outdated(who *ledger.Set) (policy.Stops, error) {
	stops := policy.Stops{}
	if !r.push.Hourly || r.Outdated == nil || who.IsEmpty() {
		return stops, nil
	}
	return stops, r.people.Each(who, func(at uint32, row rows.Row) error {
		reason, err := r.Outdated(r.push, row)
		if reason != "" {
			if stops[reason] == nil {
				stops[reason] = roaring.New()
			}
			stops[reason].Add(at)
		}
		return err
	})
}
