package policy

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"crowdpick/pipeline/rows"
)

// ErrChanged says that a gate is no longer Current.
var ErrChanged = errors.New("a policy has changed meanwhile")

// Rows hands use some rows of a sender, in order.
type Rows func(who *Set, use func(at uint32, row rows.Row) error) error

// Stops holds the rows that were stopped, by reason.
type Stops map[string]*Set

func (s Stops) add(reason string, at uint32) {
	if s[reason] == nil {
		s[reason] = roaring.New()
	}
	s[reason].Add(at)
}

// Turn is one step in which rows are judged and take their places. No other sender has a turn meanwhile.
type Turn struct {
	gate    *Gate
	now     time.Time
	timings map[laneKey]timing
	// held counts, by meter, those who have passed and not yet left.
	held map[*meter]int
	// awaits is true once a row has been unsettled, and unsettled if the latest was.
	awaits, unsettled bool
}

// Admit runs step in a turn. It is to Offer rows, note for good that those who pass are leaving, tell the Book
// so, and have them Leave. It should not wait for anything.
func (g *Gate) Admit(ctx context.Context, step func(*Turn) error) error {
	if err := g.prepare(ctx); err != nil {
		return err
	}
	g.policies.mu.Lock()
	defer g.policies.mu.Unlock()
	if !g.Current() {
		return ErrChanged
	}
	if g.screen != nil && g.screen.StopsNobody() {
		g.screen = nil
	}
	t := g.newTurn()
	defer t.forget()
	return step(t)
}

func (g *Gate) newTurn() *Turn {
	return &Turn{gate: g, now: g.policies.Store.Now(), timings: map[laneKey]timing{}, held: map[*meter]int{}}
}

// forget gives up the places of those who have passed.
func (t *Turn) forget() {
	clear(t.held)
	for _, j := range t.gate.judges {
		j.own.release()
	}
}

// Offer judges a row by every stage but the rank, which is about several. With no reason and no wait, it has passed,
// and holds its places against the rows that are offered after it.
func (t *Turn) Offer(at uint32, row rows.Row) (reason string, _ Wait, _ error) {
	key, wait, reason := t.judge(row, nil)
	if reason != "" || !wait.None() {
		return reason, wait, nil
	}
	if t.room(key) == 0 {
		return "", t.speed(key), nil
	}
	return "", Wait{}, t.hold(at, key)
}

func (t *Turn) judge(row rows.Row, except *Set) (key laneKey, wait Wait, reason string) {
	if reason, t.unsettled = t.gate.early(row, t.now, except); reason != "" {
		return key, wait, reason
	}
	if key, wait, reason = t.gate.late(t.now, t.timings); reason == "" && t.unsettled {
		t.awaits, wait = true, wait.later(Wait{t.now.Add(answerWait), "the answer to a batch under way"})
	}
	return key, wait, reason
}

func (t *Turn) hold(at uint32, key laneKey) error {
	for i, j := range t.gate.judges {
		if err := j.hold(at); err != nil {
			return err
		}
		for _, m := range key.seats[i].meters {
			if m.max > 0 {
				t.held[m]++
			}
		}
	}
	return nil
}

// room gives how many more of a lane the speed limits let go.
func (t *Turn) room(key laneKey) int {
	room := math.MaxInt
	for i := range t.gate.judges {
		for _, m := range key.seats[i].meters {
			if own := m.room(t.now); m.max > 0 {
				room = min(room, own-t.held[m])
			}
		}
	}
	return max(room, 0)
}

// speed says when the speed limits let one more of a lane go.
func (t *Turn) speed(key laneKey) (wait Wait) {
	for i := range t.gate.judges {
		for _, m := range key.seats[i].meters {
			if m.max > 0 && t.held[m] >= m.max {
				wait = wait.later(Wait{t.now.Add(m.per), "the speed limit" + of(m.provider)})
			}
			wait = wait.later(m.wait(t.now, t.held[m]+1))
		}
	}
	return wait
}

// passesAll is true if there is no need to look at any row.
func (t *Turn) passesAll() bool { return len(t.gate.judges) == 0 && t.gate.screen == nil }

// OfferAgain judges rows that have left before and can only go together. They pass if there is no stop and no wait.
func (t *Turn) OfferAgain(who *Set, read Rows) (_ Stops, wait Wait, err error) {
	if t.passesAll() {
		return nil, wait, nil
	}
	defer t.forget()
	stops := Stops{}
	err = read(who, func(at uint32, row rows.Row) error {
		key, own, reason := t.judge(row, who)
		if reason != "" {
			stops.add(reason, at)
			return nil
		}
		wait = wait.later(own)
		return t.hold(at, key)
	})
	for m, people := range t.held {
		wait = wait.later(m.wait(t.now, people))
	}
	return stops, wait, err
}

// follower is a history that a turn's rows are entered in.
type follower struct {
	*view
	gathering
}

func (t *Turn) followers() (all []*follower) {
	g := t.gate
	for _, h := range g.policies.histories {
		view, known := g.views[h]
		if !known {
			view, _ = g.policies.viewOf(h.key, g.request)
			g.views[h] = view
		}
		if view != nil && h.follows {
			all, h.floor = append(all, &follower{view, gathering{use: h.add}}), t.now.Add(-h.keep).UnixMilli()
		}
	}
	return all
}

// Leave enters rows in the contact history, and counts them against the speed limits.
func (t *Turn) Leave(who *Set, read Rows) error {
	g, followers := t.gate, t.followers()
	if len(followers)+len(g.judges) == 0 {
		return nil
	}
	err := read(who, func(at uint32, row rows.Row) (err error) {
		for _, f := range followers {
			err = errors.Join(err, f.add(departed{f.contact(row), g.request.Book, at, t.now}))
		}
		for _, j := range g.judges {
			j.charge(j.domain(row), t.now, t.now)
		}
		return err
	})
	for _, f := range followers {
		err = errors.Join(err, f.flush())
	}
	return err
}
