// Package timers runs work when the store changes or a durable timer falls due.
package timers

import (
	"context"
	"log/slog"
	"sync"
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
	// ended wakes the Loop of a Dispatch.
	ended chan struct{}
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
		case <-w.ended:
		case <-ring:
		}
		stop()
	}
}

// Spawn runs work beside the pass that calls it.
type Spawn func(work func())

// Dispatch is Loop for a pass that hands work out. The end of any work brings another pass, and Dispatch
// returns only once all has ended.
func (w Waker) Dispatch(ctx context.Context, name string, pass func(Spawn) (again time.Time, err error)) {
	var running sync.WaitGroup
	defer running.Wait()
	w.ended = make(chan struct{}, 1)
	spawn := func(work func()) {
		running.Go(func() {
			work()
			select {
			case w.ended <- struct{}{}:
			default:
			}
		})
	}
	w.Loop(ctx, name, func() (time.Time, error) { return pass(spawn) })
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
		if err = handle(ctx, *timer); model.Overtaken(err) {
			err = nil
		}
		return time.Time{}, err
	})
}
