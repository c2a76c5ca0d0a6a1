// Package queue fills the slots of each queue, and shows who runs and who waits.
package queue

import (
	"context"
	"errors"
	"sync"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/pick"
	"crowdpick/pipeline/timers"
	"crowdpick/store"
)

// Queues is the queues of all sources.
type Queues struct {
	config *config.Config
	store  *store.Store
	picker *pick.Picker
}

// New makes the queues.
func New(cfg *config.Config, records *store.Store, picker *pick.Picker) *Queues {
	return &Queues{config: cfg, store: records, picker: picker}
}

// slots gives 0 for a queue that is no longer configured.
func (q *Queues) slots(name model.QueueName) int {
	return q.config.Sources[model.QuotaCode(name)].Slots
}

type attemptID struct {
	code   model.PackageCode
	number int
}

// Dispatch keeps the running attempts equal to what the store says, until ctx ends and they have
// stopped. So a cancel or a timeout needs only to be committed, and its query stops.
func (q *Queues) Dispatch(ctx context.Context, waker timers.Waker) {
	d := &dispatcher{Queues: q, stops: map[attemptID]context.CancelFunc{}}
	defer d.attempts.Wait()
	waker.Loop(ctx, "dispatch", func() (time.Time, error) {
		return time.Time{}, errors.Join(d.stopEnded(), d.fillSlots(ctx))
	})
}

type dispatcher struct {
	*Queues
	stops    map[attemptID]context.CancelFunc
	attempts sync.WaitGroup
}

func (d *dispatcher) stopEnded() error {
	running, err := d.store.Running()
	if err != nil {
		return err
	}
	current := make(map[attemptID]bool, len(running))
	for _, pkg := range running {
		current[attemptID{pkg.PackageCode, pkg.Attempt}] = true
	}
	for id, stop := range d.stops {
		if !current[id] {
			stop()
			delete(d.stops, id)
		}
	}
	return nil
}

// fillSlots starts at most one attempt a queue. Each start is a commit, which brings the next pass.
func (d *dispatcher) fillSlots(ctx context.Context) error {
	names, err := d.store.QueuesWithWaiting()
	for _, name := range names {
		pkg, claimErr := d.store.Claim(name, d.slots(name), d.config.Pick.Timeout.Duration)
		if err = errors.Join(err, claimErr); claimErr != nil || pkg == nil {
			continue
		}
		attemptCtx, stop := context.WithCancel(ctx)
		d.stops[attemptID{pkg.PackageCode, pkg.Attempt}] = stop
		d.attempts.Go(func() { d.picker.Run(attemptCtx, *pkg) })
	}
	return err
}
