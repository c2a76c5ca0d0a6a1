package load

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/timers"
	"crowdpick/store"
)

// worker carries out an attempt.
type worker struct {
	attempt store.LoadAttempt
	plan    plan
	stop    context.CancelFunc
	ended   context.Context
}

// dispatcher makes the workers follow the store. Live loads run side by side. The others take turns, so that
// one never writes an older value over another's.
type dispatcher struct {
	*Loads
	workers map[model.LoadName]worker
	warning string
}

// Dispatch runs the queued loads until ctx ends. What is broken off goes on from its checkpoint at the next start.
func (l *Loads) Dispatch(ctx context.Context, waker timers.Waker) {
	d := &dispatcher{Loads: l, workers: map[model.LoadName]worker{}}
	waker.Dispatch(ctx, "loads", func(spawn timers.Spawn) (time.Time, error) {
		err := d.pass(ctx, spawn)
		if model.CodeOf(err) == model.CodeConflict {
			err = nil // An operator came first, and that commit wakes the loop.
		}
		return time.Time{}, err
	})
}

func (d *dispatcher) pass(ctx context.Context, spawn timers.Spawn) error {
	plans, err := d.current()
	if err != nil || len(plans)+len(d.workers)+len(d.warning) == 0 {
		return err
	}
	// The workers are looked at first: one that has ended has made its last commit.
	taken := false
	for name, w := range d.workers {
		if w.ended.Err() != nil {
			delete(d.workers, name)
		} else if !w.plan.Live {
			taken = true
		}
	}
	records, err := d.Store.Loads()
	d.warn(records)
	slices.SortStableFunc(records, func(a, b store.LoadRecord) int { return a.Run.QueuedAt.Compare(b.Run.QueuedAt) })
	for i := 0; i < len(records) && err == nil && ctx.Err() == nil; i++ {
		record := records[i]
		switch w, busy := d.workers[record.Name]; {
		case busy && (w.attempt != record.Running() || !sameEnds(w.plan, plans[record.Name])):
			w.stop()
		case busy:
		case record.Run.Status == model.LoadRunning:
			return d.Store.InterruptLoad(record.Running())
		case record.Run.Status == model.LoadQueued && !record.Paused && (record.Live || !taken):
			taken, err = taken || !record.Live, d.start(ctx, spawn, plans[record.Name])
		}
	}
	return err
}

// warn names the loads that wait for an operator.
func (d *dispatcher) warn(records []store.LoadRecord) {
	var stuck []string
	for _, record := range records {
		if record.Hold != "" && !record.Gone {
			stuck = append(stuck, string(record.Name)+" is held")
		} else if record.Run.Status == model.LoadFailed && !record.Run.Open() && !record.Gone && !record.Paused {
			stuck = append(stuck, string(record.Name)+" has failed")
		}
	}
	warning := strings.Join(stuck, ", ")
	if warning != "" {
		warning += `; see Loads, or "crowdpick load list"`
	}
	if warning != d.warning {
		d.warning = warning
		d.Warn("loads", warning)
	}
}

// sameEnds is false if a reload has changed a broker or the channel that a load is connected to.
func sameEnds(was, is plan) bool {
	ends := func(p plan) (config.Channel, [2]config.Broker) {
		channel := p.config.Channels[p.spec.To.Channel]
		return channel, [2]config.Broker{p.config.Brokers[p.spec.From.Broker], p.config.Brokers[channel.Broker]}
	}
	if is.config == nil || was.config == is.config {
		return is.config != nil
	}
	oldChannel, oldBrokers := ends(was)
	newChannel, newBrokers := ends(is)
	return reflect.DeepEqual(oldChannel, newChannel) && reflect.DeepEqual(oldBrokers, newBrokers)
}

func (d *dispatcher) start(ctx context.Context, spawn timers.Spawn, p plan) error {
	record, err := d.Store.StartLoad(p.LoadPlan)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	ended, end := context.WithCancel(context.Background())
	d.workers[p.Name] = worker{record.Running(), p, stop, ended}
	spawn(func() {
		defer stop()
		(&attempt{Loads: d.Loads, config: p.config, spec: p.spec, record: record}).run(ctx)
		end()
	})
	return nil
}
