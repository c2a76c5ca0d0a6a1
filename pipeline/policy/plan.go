package policy

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"crowdpick/pipeline/rows"
)

const (
	// Whole is the size of a batch that is to hold all who can go.
	Whole = math.MaxInt
	// maxStoppedInTurn keeps a turn short when few pass.
	maxStoppedInTurn = 10_000
)

// plan has the rows that a book has yet to send, in lanes. It outlasts a gate, so that waiting is cheap,
// and is guarded by the mutex of Policies.
type plan struct {
	rules []*rules
	// lanes has the best rank first, and all is their union.
	lanes []lane
	all   *Set
}

type lane struct {
	laneKey
	people *Set
}

// Plan sorts the rows that are yet to be sent by rank and by when they can go. It judges those that it has not seen
// under these policies, and gives the stopped, who are left out. bound are to be sent too, but as the batches that they are in.
func (g *Gate) Plan(ctx context.Context, loose, bound *Set, read Rows) (Stops, error) {
	if g.narrow(loose) {
		return nil, nil
	}
	made := &plan{all: loose.Clone()}
	for _, j := range g.judges {
		made.rules = append(made.rules, j.rules)
	}
	s := g.newSurvey()
	defer s.release()
	if len(g.judges) == 0 {
		s.lanes[laneKey{}] = loose.Clone()
	} else if err := s.run(ctx, loose, bound, read); err != nil {
		return nil, err
	} else if s.doubt != nil {
		return nil, s.doubt
	}
	for _, stopped := range s.stops {
		made.all.AndNot(stopped)
	}
	for key, people := range s.lanes {
		if !people.IsEmpty() {
			made.lanes = append(made.lanes, lane{key, people})
		}
	}
	slices.SortFunc(made.lanes, func(a, b lane) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.people.Minimum(), b.people.Minimum()))
	})
	g.policies.mu.Lock()
	defer g.policies.mu.Unlock()
	if !g.Current() {
		return nil, ErrChanged
	}
	g.policies.plans[g.request.Book] = made
	return s.stops, nil
}

func (s *survey) run(ctx context.Context, loose, bound *Set, read Rows) error {
	err := s.gate.prepare(ctx)
	if err == nil && s.gate.ranking != nil {
		err = read(roaring.Or(s.gate.request.Book.snapshot(), bound), s.gone)
	}
	if err != nil {
		return err
	}
	defer s.finish()
	return read(loose, func(at uint32, row rows.Row) error { return cmp.Or(ctx.Err(), s.add(at, row)) })
}

// narrow cuts the book's plan down to some rows. It reports false if there is no plan for them all.
func (g *Gate) narrow(to *Set) bool {
	g.policies.mu.Lock()
	defer g.policies.mu.Unlock()
	p := g.policies.plans[g.request.Book]
	same := func(r *rules, j *judge) bool { return r == j.rules }
	if p == nil || !slices.EqualFunc(p.rules, g.judges, same) || p.all.AndCardinality(to) < to.GetCardinality() {
		return false
	}
	if p.all.GetCardinality() > to.GetCardinality() {
		p.all.And(to)
		for _, lane := range p.lanes {
			lane.people.And(to)
		}
	}
	p.lanes = slices.DeleteFunc(p.lanes, func(l lane) bool { return l.people.IsEmpty() })
	return true
}

// Shelve lets go of what was planned for a book that has nothing more to send.
func (p *Policies) Shelve(book *Book) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.plans, book)
}

func (t *Turn) lanes() []lane {
	if p := t.gate.policies.plans[t.gate.request.Book]; p != nil {
		return p.lanes
	}
	return nil
}

// allowance gives how many of a lane can be dealt with now or, if none, until when it waits.
func (t *Turn) allowance(l lane) (int, Wait) {
	if timing := t.gate.timingOf(l.laneKey, t.now, t.timings); timing.stops() {
		return maxStoppedInTurn, Wait{}
	} else if !timing.None() {
		return 0, timing.Wait
	}
	if room := t.room(l.laneKey); room > 0 {
		return room, Wait{}
	}
	return 0, t.speed(l.laneKey)
}

// Next gives the best rank of the planned rows that can go now. If there are none, it says what the first waits for.
func (g *Gate) Next() (rank int, ready bool, wait Wait) {
	g.policies.mu.Lock()
	defer g.policies.mu.Unlock()
	t := g.newTurn()
	for _, lane := range t.lanes() {
		room, own := t.allowance(lane)
		if room > 0 {
			return lane.rank, true, Wait{}
		}
		wait = wait.Sooner(own)
	}
	return 0, false, wait
}

// Fill offers planned rows until size have passed, all of one rank unless it is Whole. Those that it gives leave the plan.
func (t *Turn) Fill(size int, read Rows) (passed *Set, _ Stops, _ error) {
	f := filling{Turn: t, passed: roaring.New(), stops: Stops{}, kept: roaring.New()}
	rank := goneRank
	for _, lane := range t.lanes() {
		if rank != goneRank && lane.rank != rank && size != Whole {
			break
		}
		for !lane.people.IsEmpty() && (f.stopped < maxStoppedInTurn || size == Whole) {
			room, _ := t.allowance(lane)
			if room = min(room, size-int(f.passed.GetCardinality())); room == 0 {
				break
			}
			some := firstOf(lane.people, room)
			lane.people.AndNot(some)
			t.gate.policies.plans[t.gate.request.Book].all.AndNot(some)
			if rank = lane.rank; t.passesAll() {
				f.passed.Or(some)
			} else if err := read(some, f.offer); err != nil {
				return nil, nil, err
			}
		}
		lane.people.Or(f.kept)
		t.gate.policies.plans[t.gate.request.Book].all.Or(f.kept)
		f.kept.Clear()
	}
	return f.passed, f.stops, nil
}

type filling struct {
	*Turn
	passed  *Set
	stops   Stops
	stopped int
	// kept has those of a lane who wait for an answer, and go back into it.
	kept *Set
}

func (f *filling) offer(at uint32, row rows.Row) error {
	reason, wait, err := f.Offer(at, row)
	switch {
	case reason != "":
		f.stops.add(reason, at)
		f.stopped++
	case wait.None():
		f.passed.Add(at)
	case f.unsettled:
		f.kept.Add(at)
	}
	return err
}

// firstOf gives the first so many of a set.
func firstOf(set *Set, size int) *Set {
	if set.GetCardinality() <= uint64(size) {
		return set.Clone()
	}
	beyond, _ := set.Select(uint32(size))
	first := roaring.New()
	first.AddRange(uint64(set.Minimum()), uint64(beyond))
	first.And(set)
	return first
}
