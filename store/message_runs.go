package store

import (
	"errors"
	"fmt"
	"math"
	"time"

	"crowdpick/internal/model"
)

// The timers of the hourly run. They follow from its state; see hourlyTimers.
const (
	TimerHour TimerKind = "hour"
	// TimerRerun tries a failed stage again.
	TimerRerun TimerKind = "rerun"
)

func runName(id model.RunID) string { return fmt.Sprint("run ", id) }

func (t *txn) run(id model.RunID) (*model.MessageRun, error) {
	if id == 0 {
		return nil, model.Invalid("runId", "is missing; \"crowdpick hourly list\" shows the ids")
	}
	if data := t.get(bucketRuns, numberKey(id)); data != nil {
		return decode[model.MessageRun](data)
	}
	return nil, model.Errorf(model.CodeNotFound, "there is no run %d, or it is past messages.keep; \"crowdpick hourly list\" shows the ids", id)
}

// hourly reads the state, with the run that is not done. Only the latest can be.
func (t *txn) hourly() (state model.Hourly, err error) {
	if state, err = stored(t, bucketMeta, []byte(metaHourly), state); err != nil {
		return state, err
	}
	for _, data := range t.descending(bucketRuns, nil, math.MaxUint64) {
		latest, err := decode[model.MessageRun](data)
		if err == nil && latest.Stage != model.RunDone {
			state.Open = latest
		}
		return state, err
	}
	return state, nil
}

func (t *txn) putHourly(state model.Hourly) {
	state.Open = nil
	t.put(bucketMeta, []byte(metaHourly), encode(state))
	t.setHourlyTimers()
}

// hourlyTimers lists the timers that the state calls for. An hour that waits has none until the run before is done.
func (t *txn) hourlyTimers() (timers []Timer, _ error) {
	state, err := t.hourly()
	if !state.Next.IsZero() && (!state.Waiting || state.Open == nil) {
		timers = append(timers, Timer{Kind: TimerHour, Due: state.Next.UTC()})
	}
	if state.Open != nil && !state.Open.RetryAt.IsZero() {
		timers = append(timers, Timer{Kind: TimerRerun, Due: state.Open.RetryAt.UTC()})
	}
	return timers, err
}

func (t *txn) setHourlyTimers() {
	t.removeAll(bucketTimers, t.ascending(bucketTimers, nameKey(TimerHour)))
	t.removeAll(bucketTimers, t.ascending(bucketTimers, nameKey(TimerRerun)))
	timers, err := t.hourlyTimers()
	t.fault = errors.Join(t.fault, err)
	for _, timer := range timers {
		t.setTimer(timer)
	}
}

func (t *txn) announceHourly(name string, event model.Event, remark string) {
	t.announce(name, model.Change{Kind: model.ChangeMessages, Event: event, Name: name, Remark: remark})
}

func (t *txn) putRun(run *model.MessageRun, event model.Event, remark string) {
	t.put(bucketRuns, numberKey(run.RunID), encode(*run))
	t.setHourlyTimers()
	t.announceHourly(runName(run.RunID), event, remark)
}

// Hourly reads the state of the hourly run.
func (s *Store) Hourly() (model.Hourly, error) { return view(s, (*txn).hourly) }

// MessageRun reads one run.
func (s *Store) MessageRun(id model.RunID) (model.MessageRun, error) {
	return view(s, func(t *txn) (model.MessageRun, error) { return found(t.run(id)) })
}

// MessageRuns lists runs, newest first.
func (s *Store) MessageRuns(filter model.RunFilter) (model.List[model.MessageRun], error) {
	return view(s, func(t *txn) (model.List[model.MessageRun], error) {
		return listPage(t, bucketRuns, nil, filter.Page, func(_ uint64, data []byte) (*model.MessageRun, error) {
			run, err := decode[model.MessageRun](data)
			if err != nil || filter.Faults && !run.Faulty() {
				return nil, err
			}
			return run, nil
		})
	})
}

// updateHourly is one step that changes the state.
func (s *Store) updateHourly(by string, change func(*txn, *model.Hourly) error) (model.Hourly, error) {
	return update(s, by, func(t *txn) (model.Hourly, error) {
		state, err := t.hourly()
		if err == nil {
			err = change(t, &state)
		}
		t.putHourly(state)
		return state, err
	})
}

func (t *txn) beginRun(due time.Time) *model.MessageRun {
	run := &model.MessageRun{RunID: model.RunID(t.nextNumber(bucketRuns)), Due: due, By: t.by, Stage: model.RunLogins, StartedAt: t.now, Reasons: []model.ReasonCount{}}
	run.Counts.Dropped = map[model.DropReason]int64{}
	t.putRun(run, model.EventStarted, "")
	return run
}

// StrikeHour starts the run that is due, or alerts once that it has to wait. following is the first hour
// after now, or zero if there is to be none.
func (s *Store) StrikeHour(following time.Time) error {
	_, err := s.updateHourly(model.BySystem, func(t *txn, state *model.Hourly) error {
		switch {
		case state.Paused:
		case following.IsZero() || state.Next.IsZero() || state.Next.After(t.now):
			state.Next, state.Waiting = following, false
		case state.Open == nil:
			t.beginRun(state.Next)
			state.Next, state.Waiting = following, false
		case !state.Waiting:
			state.Waiting = true
			text := fmt.Sprintf("The run of %s waits for run %d, which is at its stage %q.", state.Next.In(t.now.Location()).Format(time.DateTime), state.Open.RunID, state.Open.Stage)
			t.announceHourly("hourly run", model.EventWaiting, text)
			t.alertRun("waiting", "An hourly run has to wait", text, state.Open.RunID)
		}
		return nil
	})
	return err
}

func (t *txn) alertRun(group, title, text string, id model.RunID) {
	text = fmt.Sprintf("%s\nSee: crowdpick hourly show %d", text, id)
	t.raise(model.Notice{Line: model.OwnLine, Kind: model.AlertHourlyRun, Group: group, Title: title, Text: text})
}

func errHeld(state model.Hourly) error {
	return model.Errorf(model.CodeConflict, "the hourly run is held; resume it first (%s)", state.Hold)
}

// RunNow starts a run beside those that are due.
func (s *Store) RunNow(by string) (model.MessageRun, error) {
	state, err := s.updateHourly(by, func(t *txn, state *model.Hourly) error {
		if state.Hold != "" {
			return errHeld(*state)
		} else if open := state.Open; open != nil {
			return model.Errorf(model.CodeConflict, "run %d is still at its stage %q; wait for it, end its push, or rerun it if it has failed", open.RunID, open.Stage)
		}
		state.Open = t.beginRun(t.now)
		return nil
	})
	return found(state.Open, err)
}

// PauseHourly stops or allows new runs. Resuming lifts a hold, and makes up no run.
func (s *Store) PauseHourly(by string, paused bool, next time.Time) (model.Hourly, error) {
	return s.updateHourly(by, func(t *txn, state *model.Hourly) error {
		if state.Paused != paused {
			*state = model.Hourly{Paused: paused, Next: next, Open: state.Open}
			t.announceHourly("hourly run", pauseEvent(paused), "")
		}
		return nil
	})
}

// holdHourly is a restore's. It leaves alone a folder that has never had an hourly run configured.
func (t *txn) holdHourly(reason string) (held bool) {
	if t.get(bucketMeta, []byte(metaHourly)) == nil {
		return false
	}
	t.putHourly(model.Hourly{Paused: true, Hold: reason})
	t.announceHourly("hourly run", model.EventHeld, reason)
	return true
}

// Rerun has a run's failed stage tried again now. Its Fault stays until that succeeds.
func (s *Store) Rerun(by string, id model.RunID) (model.MessageRun, error) {
	return update(s, by, func(t *txn) (model.MessageRun, error) {
		run, err := found(t.run(id))
		if err != nil {
			return run, err
		} else if state, err := t.hourly(); err != nil {
			return run, err
		} else if state.Hold != "" && by != model.BySystem {
			return run, errHeld(state)
		} else if run.Fault == "" {
			return run, model.Errorf(model.CodeConflict, "run %d has no failed stage; what it has not sent stays pending for the next run", id)
		}
		run.RetryAt = time.Time{}
		t.putRun(&run, model.EventRetried, string(run.Stage))
		return run, nil
	})
}

// FailStage records a stage's fault and alerts. The run is the open one, with what the stage did before it failed.
func (s *Store) FailStage(run model.MessageRun, fault string, retryAfter time.Duration) error {
	return s.write(model.BySystem, func(t *txn) error {
		if stored, err := t.run(run.RunID); err != nil || stored.Stage != run.Stage {
			return err
		}
		if run.Fault == "" || codeIn(run.Fault) != codeIn(fault) {
			t.alertRun(string(run.Stage), fmt.Sprintf("The hourly run failed at its stage %q", run.Stage),
				fmt.Sprintf("Run %d failed with %s. It is tried again every %s, and no later hour starts until it is done.", run.RunID, codeIn(fault), retryAfter), run.RunID)
		}
		run.Fault, run.RetryAt = fault, t.now.Add(retryAfter)
		t.putRun(&run, model.EventFailed, fault)
		return nil
	})
}

// FinishStage stores what a stage did, and moves the run on. A new Remark alerts.
func (s *Store) FinishStage(run model.MessageRun) error {
	return s.write(model.BySystem, func(t *txn) error { return t.finishStage(run) })
}

func (t *txn) finishStage(run model.MessageRun) error {
	stored, err := t.run(run.RunID)
	if err != nil {
		return err
	}
	finished := run.Stage
	next, ok := model.RunMachine.Next(finished, model.EventStageDone)
	if !ok || stored.Stage != finished {
		return model.Errorf(model.CodeConflict, "run %d has left its stage %q", run.RunID, finished)
	}
	if run.Stage, run.Fault, run.RetryAt = next, "", (time.Time{}); next == model.RunDone {
		run.EndedAt = t.now
	}
	if run.Remark != stored.Remark {
		t.alertRun("unsent", "An hourly run did not send everything", fmt.Sprintf("Run %d: %s.", run.RunID, run.Remark), run.RunID)
	}
	t.putRun(&run, model.EventStageDone, string(finished))
	return nil
}

// NoteRun stores what a stage has done so far, or what a run's push has done since.
func (s *Store) NoteRun(run model.MessageRun) error {
	return s.write(model.BySystem, func(t *txn) error {
		t.putRun(&run, model.EventUpdated, "")
		return nil
	})
}

// RemakePackage takes a run back to the stage that makes its package.
func (s *Store) RemakePackage(run model.MessageRun) error {
	next, ok := model.RunMachine.Next(run.Stage, model.EventOutdated)
	if !ok || run.PushID != 0 {
		return model.Errorf(model.CodeConflict, "run %d has begun to send", run.RunID)
	}
	return s.write(model.BySystem, func(t *txn) error {
		run.Stage, run.PackageCode = next, ""
		t.putRun(&run, model.EventOutdated, "its package is made anew")
		return nil
	})
}

// RunsAwaited lists the runs that are done and have left messages to their pushes.
func (s *Store) RunsAwaited() ([]model.MessageRun, error) {
	return view(s, func(t *txn) (runs []model.MessageRun, _ error) {
		for run := range each[model.MessageRun](t, bucketRuns, nil) {
			if run.Stage == model.RunDone && run.PushID != 0 && (!run.PushOver || run.Outcomes.Unknown > 0) {
				runs = append(runs, *run)
			}
		}
		return runs, nil
	})
}

// receiveForRun ends the open run's stage in the commit that adds its package, so that it never makes a second.
func (t *txn) receiveForRun(pkg model.Package) error {
	if pkg.Origin != model.OriginMessages {
		return nil
	}
	state, err := t.hourly()
	if err != nil {
		return err
	} else if state.Open == nil || state.Open.Stage != model.RunMessages {
		return model.Errorf(model.CodeConflict, "no run is waiting for a package")
	}
	state.Open.PackageCode, state.Open.Counts = pkg.PackageCode, pkg.Counts
	return t.finishStage(*state.Open)
}
