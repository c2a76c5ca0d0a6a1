package store

import (
	"cmp"
	"fmt"
	"time"

	"crowdpick/internal/model"
)

// LoadAttempt names one try of one run.
type LoadAttempt struct {
	Name         model.LoadName
	Run, Attempt int
}

// Running gives the attempt that is under way, or the zero value.
func (l LoadRecord) Running() LoadAttempt {
	if l.Run.Status != model.LoadRunning {
		return LoadAttempt{}
	}
	return LoadAttempt{l.Name, l.Run.Run, l.Run.Attempt}
}

// StartLoad begins an attempt of a queued run, unless the load's plan has changed meanwhile.
func (s *Store) StartLoad(plan LoadPlan) (LoadRecord, error) {
	return s.updateLoad(model.BySystem, plan.Name, func(t *txn, load *LoadRecord) error {
		if load.LoadPlan != plan || plan.Name == "" {
			return model.Errorf(model.CodeConflict, "the config of load %s has changed", plan.Name)
		}
		if load.Run.Attempt++; load.Run.StartedAt.IsZero() {
			load.Run.StartedAt = t.now
		}
		return cmp.Or(refusePaused(load), t.moveLoad(load, model.EventStarted, ""))
	})
}

// inAttempt is a step that is refused once its attempt has been stopped.
func (s *Store) inAttempt(attempt LoadAttempt, step func(*txn, *LoadRecord) error) error {
	_, err := s.updateLoad(model.BySystem, attempt.Name, func(t *txn, load *LoadRecord) error {
		if load.Running() != attempt {
			return model.Errorf(model.CodeConflict, "attempt %d of run %d of load %s has been stopped", attempt.Attempt, attempt.Run, attempt.Name)
		}
		return step(t, load)
	})
	return err
}

// InterruptLoad queues again an attempt that nothing works on.
func (s *Store) InterruptLoad(attempt LoadAttempt) error {
	return s.inAttempt(attempt, func(t *txn, load *LoadRecord) error { return t.moveLoad(load, model.EventInterrupted, "") })
}

// CheckpointLoad records how far an attempt has come.
func (s *Store) CheckpointLoad(attempt LoadAttempt, checkpoint Checkpoint, progress model.LoadProgress) error {
	return s.inAttempt(attempt, func(_ *txn, load *LoadRecord) error {
		if load.Live && progress.Counts.Read > load.Run.Counts.Read {
			load.Failures = 0
		}
		load.Checkpoint, load.Run.LoadProgress = checkpoint, progress
		return nil
	})
}

// FinishLoad ends a run that has written all, and only then moves the watermark.
func (s *Store) FinishLoad(attempt LoadAttempt, progress model.LoadProgress, remark string) error {
	return s.inAttempt(attempt, func(t *txn, load *LoadRecord) error {
		load.Watermark = cmp.Or(load.Checkpoint.Watermark, load.Watermark)
		load.Checkpoint, load.Run.LoadProgress = Checkpoint{}, progress
		return t.moveLoad(load, model.EventLoaded, remark)
	})
}

// LoadFailure is why an attempt failed, and what that leads to.
type LoadFailure struct {
	PastFailure
	Remark string
	// Waits holds the wait before each retry. If Endless, the last is repeated.
	Waits   []time.Duration
	Endless bool
}

// FailLoad ends an attempt, and sets its retry. It raises an alert once the Waits are used up.
func (s *Store) FailLoad(attempt LoadAttempt, failure LoadFailure) error {
	return s.inAttempt(attempt, func(t *txn, load *LoadRecord) error {
		if err := t.moveLoad(load, model.EventFailed, failure.Remark); err != nil {
			return err
		}
		outlook := "will not be tried again"
		if waits := failure.Waits; load.Failures < len(waits) || failure.Endless && len(waits) > 0 {
			load.Run.NextRetryAt, outlook = t.now.Add(waits[min(load.Failures, len(waits)-1)]), "is still being tried"
		}
		if code := codeIn(failure.Remark); load.Failures >= len(failure.Waits) && failure.Action != model.ActionIgnore {
			t.raise(model.Notice{
				Line: model.OwnLine, Kind: model.AlertLoadFailed, Group: fmt.Sprintf("load %s: %s", load.Name, code), Title: fmt.Sprintf("Load %s failed", load.Name),
				Text: fmt.Sprintf("Run %d failed at attempt %d with %s, and %s.\nSee: crowdpick load detail %s", attempt.Run, attempt.Attempt, code, outlook, load.Name),
			})
		}
		load.Failures++
		return t.decided(failure.PastFailure)
	})
}
