package route

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"crowdpick/internal/metrics"
	"crowdpick/internal/model"
	"crowdpick/store"
)

const (
	// rateSamples, one a tick, make a rate.
	rateSamples = 5
	// shownBytes of an event are kept for the tail, and listed of a dead letter.
	shownBytes = 2 << 10
	// recentBytes bounds the events that an input keeps for tests.
	recentBytes = 2 << 20
)

// flow is a total, and what it was at the last ticks. Its owner guards it.
type flow struct {
	total int64
	past  []sample
}

type sample struct {
	at    time.Time
	total int64
}

func (f *flow) sample(now time.Time) {
	f.past = append(f.past[max(0, len(f.past)-rateSamples):], sample{now, f.total})
}

func (f *flow) read() model.Flow {
	if len(f.past) == 0 {
		return model.Flow{Total: f.total}
	}
	return model.Flow{Total: f.total, PerSecond: float64(f.total-f.past[0].total) / max(time.Since(f.past[0].at), tick).Seconds()}
}

// busy is a flow of the nanoseconds for which something went on.
type busy struct {
	mu    sync.Mutex
	since time.Time
	flow
}

func (b *busy) begin() (end func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.since = time.Now()
	return func() { b.with(func() { b.since = time.Time{} }) }
}

// with brings the total up to now.
func (b *busy) with(use func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if now := time.Now(); !b.since.IsZero() {
		b.total, b.since = b.total+int64(now.Sub(b.since)), now
	}
	use()
}

type counters struct{ input, route, dropped metrics.Counter }

func newCounters(registry *metrics.Registry) counters {
	return counters{
		registry.Counter("input_events_total", "Events of an input: all that came in, those unmatched and those unreadable.", "input", "stage"),
		registry.Counter("route_events_total", "Events of a route: in, matched, out, dropped and failed.", "route", "stage"),
		registry.Counter("route_dropped_total", "Events that a route dropped, by reason.", "route", "reason"),
	}
}

type inputStats struct {
	mu                      sync.Mutex
	arrived, unmatched, bad flow
	lastBad                 string
	recent                  []store.KeptEvent
	pressure                busy
}

func (in *input) countIn(events int) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.arrived.total += int64(events)
	in.routes.counters.input.Add(int64(events), string(in.name), "in")
}

func (in *input) countBad(letters []store.Letter) {
	if len(letters) == 0 {
		return
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.bad.total, in.lastBad = in.bad.total+int64(len(letters)), letters[0].Reason
	in.routes.counters.input.Add(int64(len(letters)), string(in.name), "bad")
}

func (in *input) count(versions []*version, events []arrival, unmatched int) {
	in.countIn(len(events))
	in.routes.counters.input.Add(int64(unmatched), string(in.name), "unmatched")
	for _, v := range versions {
		s := &v.runner.stats
		s.mu.Lock()
		s.arrived.total += int64(len(events))
		s.mu.Unlock()
		in.routes.counters.route.Add(int64(len(events)), v.Name, "in")
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.unmatched.total += int64(unmatched)
	for _, a := range events[max(0, len(events)-model.RecentEvents):] {
		if a.problem == "" {
			in.recent = append(in.recent, store.KeptEvent{At: a.at, Raw: bytes.Clone(a.raw)})
		}
	}
	keep := 0
	for size := 0; keep < min(len(in.recent), model.RecentEvents) && size < recentBytes; keep++ {
		size += len(in.recent[len(in.recent)-1-keep].Raw)
	}
	in.recent = slices.Delete(in.recent, 0, len(in.recent)-keep)
}

func (in *input) problem() string { return cmp.Or(in.full.get(), in.broken.get(), in.unasked.get()) }

func (in *input) shown(routes int) (model.RouteInput, error) {
	from := in.routes.sourceOf(in.name, nil)
	shown := model.RouteInput{
		Input: in.name, Kind: from.kind, Group: from.group, Workers: in.routes.Config.Get().Routes.InputOf(in.name).Workers,
		Routes: routes, Lag: in.lag.Load(), Problem: in.problem(),
	}
	in.pressure.with(func() { shown.Pressure = min(1, in.pressure.read().PerSecond/float64(time.Second)) })
	in.mu.Lock()
	shown.In, shown.Unmatched, shown.Bad = in.arrived.read(), in.unmatched.read(), in.bad.read()
	in.mu.Unlock()
	if from.kind != model.InputHTTP {
		return shown, nil
	}
	usage, err := in.routes.Store.InputUsage(in.name)
	shown.Lag = usage.Inbox.Events
	return shown, err
}

// Inputs lists the inputs that routes name.
func (r *Routes) Inputs(context.Context, model.Caller, struct{}) (model.List[model.RouteInput], error) {
	now, list := r.table.Load(), model.List[model.RouteInput]{Items: []model.RouteInput{}}
	for _, name := range slices.Sorted(maps.Keys(now.inputs)) {
		shown, err := now.inputs[name].shown(len(now.byInput[name]))
		if list.Items = append(list.Items, shown); err != nil {
			return list, err
		}
	}
	return list, nil
}

// tally is what one pass adds to its route's stats.
type tally struct {
	matched, out, failed int
	dropped              map[string]int64
	lastFailure          string
	waitsFor             string
	// latest is a ring of the last events, of which there were seen.
	latest [model.RecentEvents]settled
	seen   int
}

type settled struct {
	item   *item
	fate   model.EventFate
	reason string
}

func (t *tally) add(it *item, verdict Verdict) {
	t.latest[t.seen%len(t.latest)], t.seen = settled{it, verdict.Fate, verdict.Reason}, t.seen+1
	switch verdict.Fate {
	case model.FateOut:
		t.out++
	case model.FateFailed:
		t.failed, t.lastFailure = t.failed+1, verdict.Reason
	case model.FateDropped:
		if t.dropped == nil {
			t.dropped = map[string]int64{}
		}
		t.dropped[verdict.Reason]++
	case model.FateWaiting:
	}
}

type routeStats struct {
	mu                                     sync.Mutex
	arrived, matched, out, dropped, failed flow
	droppedBy                              map[string]int64
	lastFailure, waitsFor                  string
	// tail is oldest first, and not masked.
	tail []model.TailEntry
}

func (p *pass) count() {
	s, t, v, now := &p.stats, &p.tally, p.version, p.Store.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	add := func(to *flow, stage string, events int64) {
		to.total += events
		p.counters.route.Add(events, v.Name, stage)
	}
	add(&s.matched, "matched", int64(t.matched))
	add(&s.out, "out", int64(t.out))
	add(&s.failed, "failed", int64(t.failed))
	for reason, events := range t.dropped {
		if add(&s.dropped, "dropped", events); s.droppedBy == nil {
			s.droppedBy = map[string]int64{}
		}
		s.droppedBy[reason] += events
		p.counters.dropped.Add(events, v.Name, reason)
	}
	s.lastFailure, s.waitsFor = cmp.Or(t.lastFailure, s.lastFailure), cmp.Or(t.waitsFor, s.waitsFor)
	for i := max(0, t.seen-len(t.latest)); i < t.seen; i++ {
		last := t.latest[i%len(t.latest)]
		body := last.item.Body
		if body == nil {
			body = last.item.kept.Raw
		}
		s.tail = append(s.tail, model.TailEntry{Seq: p.tailSeq.Add(1), At: now, Route: v.Name, Output: v.Output, Fate: last.fate, Reason: last.reason, Event: cutShort(body)})
	}
	s.tail = slices.Delete(s.tail, 0, max(0, len(s.tail)-model.RecentEvents))
}

func cutShort(event []byte) string {
	if len(event) > shownBytes {
		return string(event[:shownBytes]) + ellipsis
	}
	return string(event)
}

// shown gives the route with its stats.
func (v *version) shown() (model.Route, error) {
	r, route := v.runner, v.Route
	backlog, err := r.Store.Backlog(r.id)
	s := &r.stats
	s.mu.Lock()
	route.Stats = &model.RouteStats{
		In: s.arrived.read(), Matched: s.matched.read(), Out: s.out.read(), Dropped: s.dropped.read(), Failed: s.failed.read(),
		DroppedBy: maps.Clone(s.droppedBy), Waiting: backlog.Waiting.Events, DeadLetters: backlog.Letters.Events,
	}
	waitsFor := s.waitsFor
	s.mu.Unlock()
	if route.Stats.Problem = v.stalled(backlog); route.Stats.Problem != "" {
		return route, err
	} else if in := r.table.Load().inputs[v.Input]; in != nil && in.problem() != "" {
		route.Stats.Problem = "its input: " + in.problem()
	} else if !v.Paused && !backlog.NextDue.IsZero() {
		route.Stats.Problem = waitsFor
	}
	return route, err
}

// stalled says why a route sends nothing although no operator has paused it, or gives "".
func (v *version) stalled(backlog store.Backlog) string {
	if v.Paused {
		return v.PauseReason
	} else if wait := v.runner.retry.Load(); wait != nil && wait.version == v && backlog.Ready && wait.at.After(v.runner.Clock.Now()) {
		return fmt.Sprintf("trying again at %s, after %s", wait.at.Format(time.TimeOnly), discreet(wait.reason))
	}
	return v.runner.held(v, v.runner.Outputs.Traits(v.Route))
}
