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
	config *config.Live
	store  *store.Store
	picker *pick.Picker

	// filling is held while slots are taken, and guards draining.
	filling  sync.Mutex
	draining bool
}

// New makes the queues.
func New(cfg *config.Live, records *store.Store, picker *pick.Picker) *Queues {
	return &Queues{config: cfg, store: records, picker: picker}
}

// slots gives 0 for a queue that is no longer configured.
func (q *Queues) slots(name model.QueueName) int {
	cfg := q.config.Get()
	if name == model.OperationsQueue {
		return cfg.Pick.OperationSlots
	} else if flow, ok := cfg.FlowOf(name); ok {
		return len(flow.Projects)
	} else if source, _ := cfg.SourceOf(model.QuotaCode(name)); source.Flow == "" {
		return source.Slots
	}
	return 0
}

// runID is one stretch of work on an attempt.
type runID struct {
	code   model.PackageCode
	number int
	// token tells the submits of one attempt on the cluster apart.
	token              string
	reported, deduping bool
}

func runOf(pkg model.Package) runID {
	attempt := pkg.OpenAttempt()
	if attempt == nil {
		return runID{code: pkg.PackageCode, number: pkg.Attempt, deduping: true}
	}
	id := runID{code: pkg.PackageCode, number: pkg.Attempt, reported: attempt.Reported()}
	if attempt.Execution != nil {
		id.token = attempt.Execution.Token
	}
	return id
}

// Dispatch keeps the running attempts equal to what the store says, until ctx ends and they have
// stopped. So a cancel or a timeout needs only to be committed, and its query stops.
func (q *Queues) Dispatch(ctx context.Context, waker timers.Waker) {
	d := &dispatcher{Queues: q, stops: map[runID]context.CancelFunc{}}
	waker.Dispatch(ctx, "dispatch", func(spawn timers.Spawn) (time.Time, error) {
		followed := d.followStore(ctx, spawn)
		again, err := d.fillSlots(ctx, spawn)
		return again, errors.Join(followed, err, q.picker.Tidy())
	})
}

type dispatcher struct {
	*Queues
	stops map[runID]context.CancelFunc
}

// followStore stops the work of attempts that have ended, and takes up those that have none: on the cluster, or at status 5.
func (d *dispatcher) followStore(ctx context.Context, spawn timers.Spawn) error {
	open, err := d.store.UnderWay()
	if err != nil {
		return err
	}
	current := make(map[runID]bool, len(open))
	for _, pkg := range open {
		id := runOf(pkg)
		if current[id] = true; d.stops[id] == nil {
			d.start(ctx, spawn, pkg, true)
		}
	}
	for id, stop := range d.stops {
		if !current[id] {
			stop()
			delete(d.stops, id)
		}
	}
	return nil
}

func (d *dispatcher) start(ctx context.Context, spawn timers.Spawn, pkg model.Package, resumed bool) {
	ctx, d.stops[runOf(pkg)] = context.WithCancel(ctx)
	spawn(func() { d.picker.Run(ctx, pkg, resumed) })
}

// fillSlots starts at most one attempt a queue. Each start is a commit, which brings the next pass.
// It gives the time at which a blocked queue may try again.
func (d *dispatcher) fillSlots(ctx context.Context, spawn timers.Spawn) (again time.Time, err error) {
	d.filling.Lock()
	defer d.filling.Unlock()
	if d.draining {
		return again, nil
	}
	names, err := d.store.QueuesWithWaiting()
	for _, name := range names {
		if until := d.picker.Blocked(name).Until; until.After(d.store.Now()) {
			if again.IsZero() || until.Before(again) {
				again = until
			}
			continue
		}
		pkg, claimErr := d.store.Claim(name, d.slots(name), d.config.Get().Pick.Timeout.Duration, d.picker.Execution)
		if err = errors.Join(err, claimErr); claimErr == nil && pkg != nil {
			d.start(ctx, spawn, *pkg, false)
		}
	}
	return again, err
}
