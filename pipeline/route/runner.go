package route

import (
	"cmp"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"crowdpick/internal/model"
	"crowdpick/pipeline/route/formula"
	"crowdpick/store"
)

const (
	// lineEvents are taken from the disk at once. For a receiver that cannot tell a repeat it is
	// flyingEvents, since a crash leaves the outcome of them all unknown.
	lineEvents, flyingEvents = 2000, 50

	stoppedInFlight = codeUnknown + "the server stopped while it was being sent; ask the receiver before you replay it"
)

// runner is a route through all its versions. It sends the events that wait on disk.
type runner struct {
	*Routes
	id      model.RouteID
	current atomic.Pointer[version]
	start   sync.Once
	bell    chan struct{}
	moved   signal
	// sending is held from choosing events to storing what became of them.
	sending sync.Mutex
	// woken is the last version to which every event that waits for a time was offered anew.
	woken atomic.Pointer[version]
	retry atomic.Pointer[retry]
	// keeping is held while a step is stored. It guards gone.
	keeping sync.Mutex
	gone    bool
	stats   routeStats
}

// retry keeps a version from sending before a time, so that nothing overtakes the events that failed.
type retry struct {
	version *version
	at      time.Time
	reason  string
}

func newRunner(routes *Routes, id model.RouteID) *runner {
	return &runner{Routes: routes, id: id, bell: make(chan struct{}, 1)}
}

// recover buries the events that a crash left on their way to a receiver that cannot tell a repeat.
func (r *runner) recover() error {
	events, err := r.Store.Flying(r.id)
	if err != nil || len(events) == 0 {
		return err
	}
	p := r.newPass(r.current.Load())
	p.step.Landed = true
	for _, event := range events {
		p.bury(&item{kept: event}, stoppedInFlight, true)
	}
	p.count()
	return r.Store.TakeStep(p.step)
}

func (r *runner) run() {
	for r.Starting.Err() == nil {
		v := r.current.Load()
		again, until, err := r.turn(v)
		r.complain("a route cannot send its waiting events, and will try again", err)
		if r.moved.send(); again && err == nil {
			continue
		}
		var ring <-chan struct{}
		stop := func() {}
		if !until.IsZero() {
			ring, stop = r.Clock.Alarm(until)
		}
		select {
		case <-v.inForce.Done():
		case <-r.bell:
		case <-ring:
		}
		if stop(); r.deleted() {
			r.sending.Lock()
			defer r.sending.Unlock()
			r.Outputs.Forget(r.id)
			return
		}
	}
}

func (r *runner) deleted() bool {
	r.keeping.Lock()
	defer r.keeping.Unlock()
	return r.gone
}

// held says why a version sends nothing, or gives "".
func (r *runner) held(v *version, traits Traits) string {
	if v.Paused {
		return cmp.Or(v.PauseReason, "paused")
	} else if in := r.table.Load().inputs[v.Input]; in != nil && traits.needsStore() {
		return in.sharing.get()
	}
	return ""
}

func (r *runner) hasWork(v *version, backlog store.Backlog) bool {
	return backlog.Ready || !backlog.NextDue.IsZero() && (r.woken.Load() != v || !backlog.NextDue.After(r.Clock.Now()))
}

// turn sends the next waiting events. It says whether to go on at once, or else when at the latest.
func (r *runner) turn(v *version) (again bool, until time.Time, _ error) {
	now := r.Clock.Now()
	if v.Paused && !v.PausedUntil.IsZero() && !v.PausedUntil.After(now) {
		return true, until, r.pauseFrom(v, store.Pause{})
	} else if v.inForce.Err() != nil || r.held(v, r.Outputs.Traits(v.Route)) != "" {
		return false, v.PausedUntil, nil
	}
	backlog, err := r.Store.Backlog(r.id)
	if err != nil || !r.hasWork(v, backlog) {
		if err == nil {
			r.woken.Store(v)
		}
		return false, backlog.NextDue, err
	}
	r.sending.Lock()
	defer r.sending.Unlock()
	if wait := r.retry.Load(); wait != nil && wait.version == v && wait.at.After(now) {
		return false, wait.at, nil
	}
	p := r.newPass(v)
	// A new version may have another limit or output, so what waited for the old one is asked about again.
	if err := r.Store.WakeEvents(r.id, r.woken.Load() != v); err != nil {
		return false, until, err
	}
	r.woken.Store(v)
	again, err = r.sendNext(p)
	return again, until, err
}

func (r *runner) sendNext(p *pass) (moved bool, _ error) {
	count := lineEvents
	if !p.traits.Repeatable {
		count = flyingEvents
	}
	events, err := r.Store.ReadyEvents(r.id, count, batchBytes)
	if err != nil || len(events) == 0 {
		return false, err
	}
	if p.step.Landed = !p.traits.Repeatable; p.step.Landed {
		if err := r.Store.Fly(r.id, events[len(events)-1].Serial); err != nil {
			return false, err
		}
	}
	p.deliver(p.version.inForce.Done(), p.revive(events))
	return p.moved, p.finish(true)
}

// revive shapes waiting events by the mapping now in force. The condition that held for them is not asked again.
func (p *pass) revive(events []store.KeptEvent) (items []*item) {
	var decoder formula.Decoder
	var scope formula.Scope
	zone := p.Config.Get().Server.Timezone.Location
	for _, event := range events {
		it := &item{kept: event}
		copy(it.ID[:], event.ID)
		fields, problem := decode(&decoder, event.Raw)
		if scope.Set(fields, event.At.In(zone)); problem == "" && event.Unjudged {
			if holds, err := scope.Holds(p.version.condition); err != nil {
				problem = fmt.Sprint(codeCondition, err)
			} else if it.kept.Unjudged = false; !holds {
				p.settle(it, Verdict{Fate: model.FateDropped, Reason: droppedUnmatched})
				continue
			}
		}
		if it.problem = problem; problem == "" {
			p.version.shape(&scope, fields, it)
		}
		if it.problem != "" {
			p.bury(it, it.problem, false)
		} else {
			items = append(items, it)
		}
	}
	return items
}

// signal wakes all who wait for the next time that something happens.
type signal struct {
	mu      sync.Mutex
	waiting chan struct{}
}

func (s *signal) next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting == nil {
		s.waiting = make(chan struct{})
	}
	return s.waiting
}

func (s *signal) send() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting != nil {
		close(s.waiting)
		s.waiting = nil
	}
}
