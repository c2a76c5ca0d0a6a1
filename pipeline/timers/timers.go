// Package timers runs work when the store changes or a durable timer falls due.
package timers

import (
	"context"
	"log/slog"
	"time"

	"crowdpick/internal/clock"
	"crowdpick/internal/model"
	"crowdpick/store"
)

// sweepInterval is the safety net: work that failed, or a jump of the clock, waits no longer.
const sweepInterval = 5 * time.Second

// Waker wakes background work.
type Waker struct {
	Store *store.Store
	Clock clock.Clock
	Log   *slog.Logger
	// Nudge, if set, wakes a Loop too.
	Nudge <-chan struct{}
}

// Loop runs pass at once, after every commit and at the time that pass returns, until ctx ends.
func (w Waker) Loop(ctx context.Context, name string, pass func() (again time.Time, err error)) {
	for ctx.Err() == nil {
		changed, wake := w.Store.Changed(), w.Clock.Now().Add(sweepInterval)
		again, err := pass()
		if err != nil && ctx.Err() == nil {
			w.Log.Error("background work failed and will be tried again", "work", name, "cause", err)
			changed = nil
		} else if !again.IsZero() && again.Before(wake) {
			wake = again
		}
		ring, stop := w.Clock.Alarm(wake)
		select {
		case <-ctx.Done():
		case <-changed:
		case <-w.Nudge:
		case <-ring:
		}
		stop()
	}
}

// Fire hands each timer of a kind to handle when it is due, earliest first, until ctx ends.
// handle must commit a step that removes or postpones the timer.
func (w Waker) Fire(ctx context.Context, kind store.TimerKind, handle func(context.Context, store.Timer) error) {
	w.Loop(ctx, string(kind), func() (time.Time, error) {
		timer, err := w.Store.NextTimer(kind)
		if err != nil || timer == nil {
			return time.Time{}, err
		}
		if timer.Due.After(w.Clock.Now()) {
			return timer.Due, nil
		}
		// A refusal means that an operator came first, and that commit wakes the loop.
		if err = handle(ctx, *timer); model.CodeOf(err) == model.CodeConflict || model.CodeOf(err) == model.CodeNotFound {
			err = nil
		}
		return time.Time{}, err
	})
}
