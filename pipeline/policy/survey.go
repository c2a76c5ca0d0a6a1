package policy

import (
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"crowdpick/internal/model"
	"crowdpick/pipeline/rows"
)

// goneRank is below every rank, for a row that has already left.
const goneRank = -1

// seat is what one policy's timing goes by.
type seat struct {
	*cohort
	hour int
}

// laneKey is the same for all rows that can go at the same times.
type laneKey struct {
	rank  int
	seats [maxPolicies]seat
}

// survey judges many rows as of one moment, and takes no place.
type survey struct {
	gate *Gate
	now  time.Time
	// pretends is true if those who pass are to count against the caps, as if they had left.
	pretends bool

	stops   Stops
	lanes   map[laneKey]*Set
	timings map[laneKey]timing
	// best has each person's best row so far, with its rank for a time, and outranked has their others.
	best      *index
	outranked *Set
	// unsettled has the rows that hang on a batch under way. doubt is set once one of them has outranked another.
	unsettled Set
	answered  <-chan struct{}
	doubt     *Unsettled
}

func (g *Gate) newSurvey() *survey {
	return &survey{gate: g, now: g.policies.Store.Now(), stops: Stops{}, lanes: map[laneKey]*Set{}, timings: map[laneKey]timing{}, best: newIndex(), outranked: roaring.New()}
}

func (s *survey) release() {
	s.best.release()
	for _, j := range s.gate.judges {
		j.own.release()
	}
}

// gone takes note of a row that has left, so that no other of its person does.
func (s *survey) gone(at uint32, row rows.Row) error {
	return s.compete(s.gate.ranking.view.contact(row).who, at, goneRank)
}

func (s *survey) compete(who person, at uint32, rank int) error {
	for best := range s.best.of(who) {
		if int64(rank) < best.at {
			best.row, best.at, at = at, int64(rank), best.row
		}
		if rank != goneRank {
			if s.outranked.Add(at); s.unsettled.Contains(best.row) {
				s.doubt = &Unsettled{s.answered}
			}
		}
		return nil
	}
	return s.best.put(entry{who: who, row: at, at: int64(rank)})
}

func (s *survey) add(at uint32, row rows.Row) (err error) {
	g := s.gate
	g.policies.mu.RLock()
	reason, unsettled := g.early(row, s.now, nil)
	if unsettled {
		s.unsettled.Add(at)
		s.answered = g.policies.answered
	}
	g.policies.mu.RUnlock()
	if reason != "" {
		s.stops.add(reason, at)
		return nil
	}
	key, _, reason := g.late(s.now, s.timings)
	if reason != "" {
		s.stops.add(reason, at)
		return nil
	}
	if s.lanes[key] == nil {
		s.lanes[key] = roaring.New()
	}
	s.lanes[key].Add(at)
	if g.ranking != nil {
		return s.compete(g.ranking.who, at, key.rank)
	}
	for i := 0; i < len(g.judges) && err == nil && s.pretends; i++ {
		err = g.judges[i].hold(at)
	}
	return err
}

// finish applies the rank, which is known only once all rows are. Only rows that can go have competed.
func (s *survey) finish() {
	if s.outranked.IsEmpty() {
		return
	}
	for key, people := range s.lanes {
		if people.AndNot(s.outranked); people.IsEmpty() {
			delete(s.lanes, key)
		}
	}
	s.stops[s.gate.ranking.reason(model.StageRank, "another message of this push goes to them")] = s.outranked
}
