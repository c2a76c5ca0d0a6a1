// Package clock is the one source of time for all timed work, so that tests can replace it.
package clock

import (
	"context"
	"sync"
	"time"
)

// Clock tells the time and rings at a given one.
type Clock interface {
	Now() time.Time
	// Alarm returns a channel that is closed at the given time, and a function that discards it.
	Alarm(at time.Time) (ring <-chan struct{}, stop func())
}

// Sleep returns at a time, or with ctx's cause if that ends first.
func Sleep(ctx context.Context, c Clock, until time.Time) error {
	ring, stop := c.Alarm(until)
	defer stop()
	select {
	case <-ring:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Pause waits for a while of real time, or until ctx ends. It is for waits on an outside system, which no fake clock moves.
func Pause(ctx context.Context, wait time.Duration) {
	_ = Sleep(ctx, System{}, time.Now().Add(wait))
}

// System is the machine's clock.
type System struct{}

// Now implements Clock.
func (System) Now() time.Time { return time.Now() }

// Alarm implements Clock.
func (System) Alarm(at time.Time) (<-chan struct{}, func()) {
	ring := make(chan struct{})
	timer := time.AfterFunc(time.Until(at), func() { close(ring) })
	return ring, func() { timer.Stop() }
}

// Fake is a clock that moves only when told to.
type Fake struct {
	mu     sync.Mutex
	now    time.Time
	alarms map[chan struct{}]time.Time
}

// NewFake makes a clock that stands at now.
func NewFake(now time.Time) *Fake {
	return &Fake{now: now, alarms: map[chan struct{}]time.Time{}}
}

// Now implements Clock.
func (f *Fake) Now() time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.now
}

// Alarm implements Clock.
func (f *Fake) Alarm(at time.Time) (<-chan struct{}, func()) {
	ring := make(chan struct{})
	f.mu.Lock()
	f.alarms[ring] = at
	f.mu.Unlock()
	f.Advance(0)
	return ring, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.alarms, ring)
	}
}

// Advance moves the clock and rings the alarms that are then due.
func (f *Fake) Advance(by time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.now = f.now.Add(by)
	for ring, at := range f.alarms {
		if !at.After(f.now) {
			close(ring)
			delete(f.alarms, ring)
		}
	}
}
