// Package hourly turns pending messages into a package and a push, once an hour. Each stage ends in a commit
// and can be repeated, so a run goes on from where it was stopped.
package hourly

import (
	"context"
	"fmt"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/push"
	"crowdpick/pipeline/timers"
	"crowdpick/store"
)

// retryAfter is how long a failed stage rests.
const retryAfter = 5 * time.Minute

var errOff = model.Errorf(model.CodeConflict, "the config has no [messages] section, so nothing would be sent; add one and reload")

// Runs is the pending messages and their runs. It is safe for concurrent use.
type Runs struct {
	push.Parts
	pushes  *push.Pushes
	cursors sealer
}

// New makes Runs that send through pushes.
func New(pushes *push.Pushes) *Runs {
	r := &Runs{Parts: pushes.Parts, pushes: pushes, cursors: newSealer()}
	pushes.Outdated = r.outdated
	return r
}

// following gives the first due time after now by the server's own clock, or zero if there are no runs.
func (r *Runs) following() time.Time {
	settings, now := r.Config.Get().Messages, r.Store.Now()
	if settings == nil {
		return time.Time{}
	}
	_, seconds := now.Zone()
	offset := time.Duration(seconds) * time.Second
	return now.Add(offset).Truncate(settings.Every.Duration).Add(settings.Every.Duration - offset)
}

// HourDue handles a store.TimerHour.
func (r *Runs) HourDue(context.Context, store.Timer) error { return r.Store.StrikeHour(r.following()) }

// RerunDue handles a store.TimerRerun.
func (r *Runs) RerunDue(context.Context, store.Timer) error {
	state, err := r.Store.Hourly()
	if err == nil && state.Open != nil {
		_, err = r.Store.Rerun(model.BySystem, state.Open.RunID)
	}
	return err
}

// Work takes the open run through its stages, until ctx ends. Only it changes a run's stage.
func (r *Runs) Work(ctx context.Context, waker timers.Waker) {
	waker.Loop(ctx, "hourly run", func() (time.Time, error) { return time.Time{}, r.pass(ctx) })
}

func (r *Runs) pass(ctx context.Context) error {
	cfg := r.Config.Get()
	if cfg.Messages == nil {
		return nil
	}
	state, err := r.Store.Hourly()
	switch {
	case err != nil || state.Hold != "":
		return err
	case state.Next.IsZero() && !state.Paused:
		return r.Store.StrikeHour(r.following())
	case state.Open == nil || !state.Open.RetryAt.IsZero():
		return nil
	}
	s := &stage{Runs: r, cfg: cfg, settings: cfg.Messages, run: *state.Open}
	if err = s.do(ctx); err == nil || ctx.Err() != nil {
		return nil
	}
	r.Metrics.Failed("hourly", err)
	fault := model.MaskText(err.Error())
	r.Log.Warn("a stage of the hourly run failed", "run", s.run.RunID, "stage", s.run.Stage, "cause", fault)
	return r.Store.FailStage(s.run, fault, retryAfter)
}

// stage is one try at a run's stage, under one config.
type stage struct {
	*Runs
	cfg      *config.Config
	settings *config.Messages
	run      model.MessageRun
}

func (s *stage) do(ctx context.Context) error {
	switch s.run.Stage {
	case model.RunLogins:
		return s.readLogins(ctx)
	case model.RunMessages:
		return s.pack(ctx)
	case model.RunSend:
		return s.send(ctx)
	}
	return s.clear(ctx)
}

// State says when the next run is, and how many messages wait for it.
func (r *Runs) State(context.Context, model.Caller, struct{}) (model.Hourly, error) {
	state, err := r.Store.Hourly()
	if err != nil {
		return state, err
	}
	state.Configured = r.Config.Get().Messages != nil
	state.Pending, err = r.Store.CountMessages()
	return state, err
}

// List lists runs, newest first.
func (r *Runs) List(ctx context.Context, caller model.Caller, filter model.RunFilter) (model.List[model.MessageRun], error) {
	list, err := r.Store.MessageRuns(filter)
	for i, run := range list.Items {
		list.Items[i] = r.live(ctx, caller, run)
	}
	return list, err
}

// Detail reads one run.
func (r *Runs) Detail(ctx context.Context, caller model.Caller, ref model.RunRef) (model.MessageRun, error) {
	run, err := r.Store.MessageRun(ref.RunID)
	return r.live(ctx, caller, run), err
}

// live gives a run whose push may still move that push's counts of now.
func (r *Runs) live(ctx context.Context, caller model.Caller, run model.MessageRun) model.MessageRun {
	if run.PushID != 0 && !run.PushOver {
		if now, err := r.pushes.Detail(ctx, caller, model.PushRef{PushID: run.PushID}); err == nil {
			run.Outcomes, run.Reasons = now.Counts, now.Reasons
		}
	}
	return run
}

// RunNow starts a run beside those that are due.
func (r *Runs) RunNow(_ context.Context, caller model.Caller, _ struct{}) (model.MessageRun, error) {
	if r.Config.Get().Messages == nil {
		return model.MessageRun{}, errOff
	}
	return r.Store.RunNow(caller.Name)
}

// Rerun tries a run's failed stage again now.
func (r *Runs) Rerun(_ context.Context, caller model.Caller, ref model.RunRef) (model.MessageRun, error) {
	return r.Store.Rerun(caller.Name, ref.RunID)
}

// Pause starts no more runs. One that has begun goes on.
func (r *Runs) Pause(_ context.Context, caller model.Caller, _ struct{}) (model.Hourly, error) {
	return r.Store.PauseHourly(caller.Name, true, time.Time{})
}

// Resume goes on from the next hour, and lifts the hold of a restore.
func (r *Runs) Resume(_ context.Context, caller model.Caller, _ struct{}) (model.Hourly, error) {
	return r.Store.PauseHourly(caller.Name, false, r.following())
}

// Checks has an entry for the overview while no run can start, other than by an operator's pause.
func (r *Runs) Checks() []model.Check {
	state, _ := r.Store.Hourly() // The store has a check of its own.
	check := model.Check{Name: "hourly run", State: model.CheckWarning, At: r.Store.Now()}
	switch open := state.Open; {
	case r.Config.Get().Messages == nil:
		return nil
	case state.Hold != "":
		check.Message = state.Hold
	case open != nil && open.Fault != "":
		check.State, check.Message = model.CheckFailed, fmt.Sprintf("run %d has failed at its stage %q: %s", open.RunID, open.Stage, open.Fault)
	case open != nil && state.Waiting:
		check.Message = fmt.Sprintf("an hour waits for run %d", open.RunID)
	default:
		return nil
	}
	return []model.Check{check}
}
