// Package rate counts what has left within a sliding span of time, for the limits of policies and routes.
// A token bucket would not do: it lets up to twice the limit through within one span.
package rate

import (
	"slices"
	"time"
)

// Window holds the departures that a limit still looks back on. The zero Window is empty.
// It is not safe for concurrent use.
type Window struct {
	// log has the oldest first, and sent is its sum.
	log  []departure
	sent int
}

type departure struct {
	at    time.Time
	count int
}

// Unused reports whether nothing has ever been added.
func (w *Window) Unused() bool { return w.log == nil }

// Add counts so many as having left at a time, which may lie before others.
func (w *Window) Add(at time.Time, count int) {
	place, found := len(w.log)-1, true
	if place < 0 || !w.log[place].at.Equal(at) {
		place, found = slices.BinarySearchFunc(w.log, at, func(d departure, at time.Time) int { return d.at.Compare(at) })
	}
	if !found {
		w.log = slices.Insert(w.log, place, departure{at: at})
	}
	w.log[place].count += count
	w.sent += count
}

// Within gives how many have left within a span before now, and forgets the rest.
func (w *Window) Within(span time.Duration, now time.Time) int {
	for len(w.log) > 0 && now.Sub(w.log[0].at) >= span {
		w.sent, w.log = w.sent-w.log[0].count, w.log[1:]
	}
	return w.sent
}

// Frees says when so many, or else all, will have dropped out of a span. It is zero if there are none to wait for.
func (w *Window) Frees(count int, span time.Duration) (at time.Time) {
	for i := 0; i < len(w.log) && count > 0; i++ {
		count, at = count-w.log[i].count, w.log[i].at.Add(span)
	}
	return at
}
