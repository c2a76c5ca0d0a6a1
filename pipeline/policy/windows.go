package policy

import (
	"slices"
	"time"

	"crowdpick/internal/model"
)

const (
	minutesADay = 24 * 60
	// horizon is how far ahead an opening is looked for. Every window comes daily, but for a change of the clocks.
	horizon = 3 * 24 * time.Hour
)

// window is a time of day, in minutes, from from up to but without to.
type window struct {
	provider model.Provider
	from, to int
	zone     *time.Location
	drop     bool
}

func (w window) open(at time.Time) bool {
	hour, minute, _ := at.In(w.zone).Clock()
	if minute += hour * 60; w.from < w.to {
		return w.from <= minute && minute < w.to
	}
	return w.from <= minute || minute < w.to
}

// opens gives the first moment, from at on, at which it is open.
func (w window) opens(at time.Time) time.Time {
	for !w.open(at) {
		local := at.In(w.zone)
		ahead := (w.from - local.Hour()*60 - local.Minute() + minutesADay) % minutesADay
		at = local.Truncate(time.Minute).Add(time.Duration(ahead) * time.Minute)
		// A change of the clocks on the way may have jumped into the window.
		if _, change := local.ZoneBounds(); change.After(local) && change.Before(at) {
			at = change
		}
	}
	return at
}

// windows is open while any of them is, and always if there are none.
type windows []window

func (ws windows) opens(at time.Time) time.Time {
	first := at
	for i, w := range ws {
		if own := w.opens(at); i == 0 || own.Before(first) {
			first = own
		}
	}
	return first
}

func (ws windows) drops() bool { return slices.ContainsFunc(ws, func(w window) bool { return w.drop }) }

// together gives the first moment, from now on, at which all are open.
func together(now time.Time, all []windows) (_ time.Time, ever bool) {
	for at := now; at.Sub(now) < horizon; {
		before := at
		for _, ws := range all {
			at = ws.opens(at)
		}
		if at.Equal(before) {
			return at, true
		}
	}
	return now, false
}

// Wait is until when, and for what, somebody waits. Its zero value is no wait.
type Wait struct {
	Until time.Time
	For   string
}

// None reports whether there is no need to wait.
func (w Wait) None() bool { return w.Until.IsZero() }

// Sooner gives that of two waits which ends first.
func (w Wait) Sooner(other Wait) Wait {
	if w.None() || !other.None() && other.Until.Before(w.Until) {
		return other
	}
	return w
}

func (w Wait) later(other Wait) Wait {
	if other.Until.After(w.Until) {
		return other
	}
	return w
}

// timing is what best hours and windows make of a lane at one moment: a reason to stop it, by either, or a wait.
type timing struct {
	offHour, closed string
	Wait
}

func (t timing) stops() bool { return t.offHour != "" || t.closed != "" }

// timingOf works each lane's timing out once. known holds those of now.
func (g *Gate) timingOf(key laneKey, now time.Time, known map[laneKey]timing) timing {
	t, ok := known[key]
	if !ok {
		t = g.timing(key, now)
		known[key] = t
	}
	return t
}

func (g *Gate) timing(key laneKey, now time.Time) timing {
	var all, hours []windows
	for i, j := range g.judges {
		all = append(all, key.seats[i].windows)
		if hour := key.seats[i].hour; hour != noHour {
			hours = append(hours, windows{{from: hour * 60, to: hour*60 + 60, zone: j.zone}})
		}
	}
	if at, ever := together(now, slices.Concat(hours, all)); ever && len(hours) > 0 && at.After(now) {
		if !g.request.NoWait {
			return timing{Wait: Wait{at.In(now.Location()), "their best hour"}}
		} else if due, _ := together(now, hours); due.After(now) {
			return timing{offHour: model.StageBestHour.Reason("it is not their hour")}
		}
	}
	at, ever := together(now, all)
	if !ever {
		return timing{closed: model.StageWindow.Reason("the windows of the two policies are never open together")}
	}
	var t timing
	for i, j := range g.judges {
		if !all[i].opens(now).After(now) {
			continue
		}
		name := "the window" + of(all[i][0].provider)
		if g.request.NoWait || all[i].drops() {
			return timing{closed: j.reason(model.StageWindow, "%s is closed", name)}
		}
		t.Wait = Wait{at.In(now.Location()), name}
	}
	return t
}

func of(provider model.Provider) string {
	if provider == "" {
		return ""
	}
	return " of " + string(provider)
}
