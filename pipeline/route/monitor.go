package route

import (
	"fmt"
	"time"

	"crowdpick/internal/clock"
	"crowdpick/internal/metrics"
	"crowdpick/internal/model"
)

const (
	// tick is how often rates are sampled and a reloaded config is taken up.
	tick = time.Second
	// A problem raises an alert once it has lasted for stallLimit. An alert is raised again after alertEvery at the soonest.
	stallLimit, alertEvery = 30 * time.Second, time.Minute
)

// watch is what the monitor knows of one cause for alerts.
type watch struct {
	since, raised time.Time
	told          int64
	seen          bool
}

type watchKey struct {
	kind    model.AlertKind
	subject string
}

type watches struct {
	*Routes
	all map[watchKey]*watch
}

func (r *Routes) monitor() {
	w := watches{r, map[watchKey]*watch{}}
	for ; r.Starting.Err() == nil; clock.Pause(r.Starting, tick) {
		r.editing.Lock()
		r.startAndStop()
		r.editing.Unlock()
		now := r.table.Load()
		for _, v := range now.routes {
			nudge(v.runner.bell)
			r.complain("cannot look at a route", w.route(v))
		}
		for _, in := range now.inputs {
			r.complain("cannot look at an input", w.input(in))
		}
		for key, watch := range w.all {
			if !watch.seen {
				delete(w.all, key)
			}
			watch.seen = false
		}
		r.complain("cannot store the latest event ids", r.saveIDs())
		r.complain("cannot remove old dead letters", r.Store.ExpireLetters(r.Clock.Now().Add(-r.Config.Get().Routes.KeepDeadLetters.Duration)))
	}
}

func (w watches) route(v *version) error {
	s := &v.runner.stats
	s.mu.Lock()
	for _, f := range []*flow{&s.arrived, &s.matched, &s.out, &s.dropped, &s.failed} {
		f.sample(time.Now())
	}
	failed, reason := s.failed.total, s.lastFailure
	s.mu.Unlock()
	w.letters("route "+v.Name, failed, reason)
	backlog, err := w.Store.Backlog(v.RouteID)
	w.stall("route "+v.Name, v.stalled(backlog))
	return err
}

func (w watches) input(in *input) error {
	in.pressure.with(func() { in.pressure.sample(time.Now()) })
	in.mu.Lock()
	for _, f := range []*flow{&in.arrived, &in.unmatched, &in.bad} {
		f.sample(time.Now())
	}
	bad, reason := in.bad.total, in.lastBad
	in.mu.Unlock()
	w.letters("input "+string(in.name), bad, reason)
	shown, err := in.shown(0)
	if shown.Problem == "" && shown.Lag >= int64(w.Config.Get().Routes.LagAlert) {
		shown.Problem = fmt.Sprintf("it is %d events behind, and waits for its outputs %.0f%% of the time", shown.Lag, 100*shown.Pressure)
	}
	w.stall("input "+string(in.name), shown.Problem)
	return err
}

func (w watches) of(kind model.AlertKind, subject string) *watch {
	key := watchKey{kind, subject}
	if w.all[key] == nil {
		w.all[key] = &watch{}
	}
	w.all[key].seen = true
	return w.all[key]
}

func (w watches) raise(kind model.AlertKind, subject, title, text string) bool {
	watch, now := w.of(kind, subject), w.Clock.Now()
	if now.Sub(watch.raised) < alertEvery {
		return false
	}
	watch.raised = now
	w.complain("cannot raise an alert", w.Store.Raise(model.Notice{Line: model.OwnLine, Kind: kind, Group: subject, Title: title, Text: text}))
	return true
}

func (w watches) letters(subject string, total int64, reason string) {
	watch := w.of(model.AlertRouteFailed, subject)
	more, events := total-watch.told, "events"
	if more == 1 {
		events = "event"
	}
	if more <= 0 ||
		w.raise(model.AlertRouteFailed, subject, "Dead letters on "+subject, fmt.Sprintf("%d more %s went to the dead letters. The latest reason: %s", more, events, discreet(reason))) {
		watch.told = total
	}
}

func (w watches) stall(subject, problem string) {
	switch watch, now := w.of(model.AlertRouteStalled, subject), w.Clock.Now(); {
	case problem == "":
		watch.since = time.Time{}
	case watch.since.IsZero():
		watch.since = now
	case now.Sub(watch.since) >= stallLimit:
		w.raise(model.AlertRouteStalled, subject, "Events are held up on "+subject, problem)
	}
}

func (r *Routes) gauges(scrape metrics.Scrape) error {
	now, flag := r.table.Load(), map[bool]float64{true: 1}
	for _, v := range now.routes {
		backlog, err := r.Store.Backlog(v.RouteID)
		if err != nil {
			return err
		}
		scrape.Gauge("route_waiting", "Events that wait on disk for a route.", float64(backlog.Waiting.Events), "route", v.Name)
		scrape.Gauge("route_dead_letters", "Dead letters of a route.", float64(backlog.Letters.Events), "route", v.Name)
		scrape.Gauge("route_sending", "1 unless a route is paused, held or waiting to retry.", flag[!v.Paused && v.stalled(backlog) == ""], "route", v.Name)
	}
	for name, in := range now.inputs {
		shown, err := in.shown(0)
		if err != nil {
			return err
		} else if shown.Lag != unknownLag {
			scrape.Gauge("input_lag", "Events that an input has yet to handle: a group's lag, a queue's backlog or the inbox.", float64(shown.Lag), "input", string(name))
		}
		scrape.Gauge("input_pressure", "The share of the last seconds that an input waited for its outputs.", shown.Pressure, "input", string(name))
		scrape.Gauge("input_up", "1 unless an input has a problem.", flag[shown.Problem == ""], "input", string(name))
	}
	return nil
}
