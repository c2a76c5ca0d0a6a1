package push

import (
	"context"
	"errors"
	"slices"
	"time"

	"crowdpick/internal/clock"
	"crowdpick/internal/model"
	"crowdpick/pipeline/timers"
	"crowdpick/store"
)

const (
	// sendersPerChannel is how many pushes are sent to one channel at once.
	sendersPerChannel = 16
	faultWait         = 5 * time.Second
)

// Recover brings up to date the pushes that the last stop interrupted, and holds those that have lain too long.
func (p *Pushes) Recover() error {
	interrupted, err := p.Store.PushesAt(model.PushPushing)
	for _, push := range interrupted {
		fault := p.withFolder(push, func(f *folder) error {
			last := slices.MaxFunc([]time.Time{push.UpdatedAt, push.WaitsUntil, f.Standing().Last}, time.Time.Compare)
			if reason := p.lateness(last, "it was broken off"); reason != "" && push.Hold == "" && !push.Paused {
				if err := p.Store.HoldPush(push, reason); err != nil {
					return err
				}
			}
			_, err := p.settle(push.PushID, f, store.Tally{})
			return err
		})
		if fault != nil {
			p.Log.Error("cannot take up a push", "push", push.PushID, "cause", fault)
		}
	}
	// The config may have given their channels other policies.
	if err == nil && len(interrupted) > 0 {
		err = p.Store.WakePushes()
	}
	return err
}

// Dispatch does the work on pushes as it falls due, until ctx ends and the batches under way have their answers.
func (p *Pushes) Dispatch(ctx context.Context, waker timers.Waker) {
	waker.Dispatch(ctx, "pushes", func(spawn timers.Spawn) (time.Time, error) {
		due, next, err := p.Store.DuePushes()
		for _, work := range due {
			if !p.crew.begin(work) {
				continue
			}
			spawn(func() {
				p.work(ctx, work)
				p.crew.end(work.PushID)
			})
		}
		return next, err
	})
}

// work takes one step on a push. After a fault it lingers, since the step is due again at once.
func (p *Pushes) work(ctx context.Context, work store.PushWork) {
	push, err := p.Store.Push(work.PushID)
	if err == nil {
		err = p.step(ctx, push, work.Sends)
	}
	if err == nil || errors.Is(err, errHalted) || ctx.Err() != nil || model.CodeOf(err) == model.CodeConflict {
		return
	}
	p.Log.Error("work on a push failed and will be tried again", "push", work.PushID, "cause", err)
	if model.IsLasting(err) && push.Hold == "" && !push.Over() {
		_ = p.Store.HoldPush(push, err.Error()) // If this fails, the next try comes here again.
	}
	p.crew.setRank(work.PushID, noRank)
	_ = clock.Sleep(ctx, p.Clock, p.Clock.Now().Add(faultWait))
}

func (p *Pushes) step(ctx context.Context, push model.Push, maySend bool) error {
	now := p.Store.Now()
	due := func(at time.Time) bool { return !at.IsZero() && !at.After(now) }
	free := !push.Paused && push.Hold == ""
	switch status := push.PushStatus; {
	case status == model.PushEnded:
		_, err := p.closeOut(push)
		return err
	case status == model.PushPushing && free && maySend && !push.WaitsUntil.After(now):
		return p.withFolder(push, func(f *folder) error { return p.send(ctx, push, f) })
	case status == model.PushScheduled && free && due(push.DelayedPushTime):
		reason, err := p.guards(ctx, push)
		if err != nil {
			return err
		}
		return p.startOrHold(push, reason)
	case status != model.PushPushing && due(push.ResultsDueAt):
		return p.withFolder(push, func(f *folder) (err error) {
			if err = f.GiveUpWaiting(); err == nil {
				_, err = p.settle(push.PushID, f, store.Tally{})
			}
			return err
		})
	case status == model.PushFailed && free && due(push.NextRetryAt):
		return p.startOrHold(push, p.lateness(push.NextRetryAt, "its retry was due"))
	}
	return nil
}

func (p *Pushes) startOrHold(push model.Push, reason string) error {
	if reason != "" {
		p.Log.Warn("push held", "push", push.PushID, "reason", reason)
		return p.Store.HoldPush(push, reason)
	}
	_, err := p.Store.StartPush(push)
	return err
}
