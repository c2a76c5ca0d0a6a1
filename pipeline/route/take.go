package route

import (
	"context"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"crowdpick/internal/model"
	"crowdpick/store"
)

// patience is how long a batch waits for a route, after which the rest waits on disk. Kafka and RabbitMQ
// take a batch back that stays much longer.
const patience = 45 * time.Second

// The reasons for which the run loop drops an event.
const (
	droppedRepeat    = "repeat"
	droppedIgnored   = "ignored"
	droppedUnmatched = "unmatched"
)

// take gives a batch's matches to the route. They go straight to the output if nothing is before them, and if
// a crash meanwhile can do no harm. Otherwise they get in line on disk.
func (r *runner) take(ctx context.Context, kind model.InputKind, v *version, items []*item) error {
	marks, err := r.Store.Marks(r.id, v.Input)
	if err != nil {
		return err
	}
	hurry, cancel := context.WithTimeout(v.inForce, patience)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()

	p := r.newPass(v)
	p.tally.matched = len(items)
	items = p.admit(marks, items)
	direct := p.traits.Repeatable && hurry.Err() == nil && r.held(v, p.traits) == "" && r.sending.TryLock()
	if direct && r.nothingAhead(v) {
		p.deliver(hurry.Done(), items)
	} else {
		for _, it := range items {
			p.settle(it, Verdict{Fate: model.FateWaiting})
		}
	}
	inLine := slices.ContainsFunc(p.step.Wait, func(event store.KeptEvent) bool { return event.Due.IsZero() })
	err = p.finish(p.traits.needsStore() || kind == model.InputHTTP)
	if direct {
		r.sending.Unlock()
	}
	if len(p.step.Wait) > 0 {
		nudge(r.bell)
	}
	// If this server stays away, another of the group must get what waits here. If it comes back, its marks know the batch.
	if err == nil && inLine && !r.awaitLine(hurry, v) && kind == model.InputKafka {
		return context.Cause(ctx)
	}
	return err
}

func (r *runner) nothingAhead(v *version) bool {
	backlog, err := r.Store.Backlog(r.id)
	return err == nil && !r.hasWork(v, backlog)
}

// awaitLine is what slows the input. It reports whether the line has gone, or is not expected to move.
func (r *runner) awaitLine(hurry context.Context, v *version) bool {
	for {
		moved := r.moved.next()
		if backlog, err := r.Store.Backlog(r.id); err != nil || !backlog.Ready || r.held(v, r.Outputs.Traits(v.Route)) != "" {
			return true
		}
		select {
		case <-moved:
		case <-hurry.Done():
			return false
		}
	}
}

// admit drops repeats, buries what cannot be sent, and gives the rest.
func (p *pass) admit(marks map[int32]store.Mark, items []*item) (admitted []*item) {
	repeats, inBatch := make([]bool, len(items)), map[EventID]bool{}
	p.withMemory(func(m *memory) {
		for i, it := range items {
			if repeats[i] = it.from.within(marks); !repeats[i] && it.repeatKey != (EventID{}) {
				_, known := m.has[it.repeatKey]
				repeats[i], inBatch[it.repeatKey] = known || inBatch[it.repeatKey], true
			}
		}
	})
	taken := make([]*arrival, 0, len(items))
	for i, it := range items {
		if repeats[i] {
			p.settle(it, Verdict{Fate: model.FateDropped, Reason: droppedRepeat})
			continue
		}
		named := it.repeatKey != EventID{}
		if taken = append(taken, it.from); named {
			p.step.IDs = append(p.step.IDs, it.repeatKey[:]...)
		}
		switch {
		case it.problem != "":
			p.bury(it, it.problem, false)
		case it.from.redelivered && !named && p.traits.needsStore() && slices.Contains(marks[0].Bodies, xxh3.Hash(it.from.raw)):
			p.bury(it, codeUnknown+"the queue gave it again, and the route has just had one like it; give events an eventId, so that a repeat can be told", true)
		default:
			admitted = append(admitted, it)
		}
	}
	p.step.Marks = advance(marks, taken)
	return admitted
}
