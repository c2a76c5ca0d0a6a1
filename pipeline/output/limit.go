package output

import (
	"cmp"
	"math"
	"time"

	"github.com/zeebo/xxh3"

	"crowdpick/internal/model"
	"crowdpick/pipeline/rate"
	"crowdpick/pipeline/route"
)

const leastRate, mostRate = 1.0 / (24 * 60 * 60), 10_000_000

// limit is a route's, ready to count by. Its rate is at most burst events within any span.
type limit struct {
	model.RouteLimit
	oncePer time.Duration
	burst   int
	span    time.Duration
}

func limitOf(spec model.RouteSpec) (l limit) {
	if spec.Limit == nil {
		return l
	}
	l.RouteLimit = *spec.Limit
	l.oncePer, _ = model.Period(l.OncePer).Length("") // It has been checked.
	if l.Rate > 0 {
		l.burst = max(int(l.Rate), 1)
		l.span = time.Duration(float64(l.burst) / l.Rate * float64(time.Second))
	}
	return l
}

func checkLimit(l *model.RouteLimit) error {
	switch {
	case l == nil:
		return nil
	case l.Rate != 0 && (l.Rate < leastRate || l.Rate > mostRate):
		return model.Invalid("limit.rate", "%g is out of range; give events a second, from one a day to %d, or leave it out", l.Rate, mostRate)
	case l.Daily < 0:
		return model.Invalid("limit.daily", "is negative; give the most events a day, or leave it out")
	}
	_, err := model.Period(l.OncePer).Length("limit.oncePer")
	return cmp.Or(err, model.OneOf("limit.excess", "excess", cmp.Or(l.Excess, model.ExcessWait), []model.Excess{model.ExcessWait, model.ExcessDrop}))
}

// isStored is true if it looks back further than a restart takes.
func (l limit) isStored() bool { return l.Daily > 0 || l.oncePer > 0 || l.Rate > 0 && l.Rate < 1 }

func (l limit) drops() bool { return l.Excess == model.ExcessDrop }

// room gives how many may leave now or, if none, when one may.
func (l limit) room(left *rate.Window, now time.Time) (int, time.Time) {
	if l.burst == 0 {
		return math.MaxInt, now
	} else if sent := left.Within(l.span, now); sent < l.burst {
		return l.burst - sent, now
	}
	return 0, left.Frees(1, l.span)
}

// count keeps nothing without a rate, since nothing would forget it.
func (l limit) count(left *rate.Window, at time.Time, events int) {
	if l.burst > 0 && events > 0 {
		left.Add(at, events)
	}
}

// quota is what a route's limit allows one batch.
type quota struct {
	limit
	now         time.Time
	rate, daily int
	rateAt      time.Time
	// last has when each person of the batch was last sent to.
	last map[string]time.Time
}

// readQuota must be called while judging.
func (c *call) readQuota(items []*item) (*quota, error) {
	q := &quota{limit: c.limit, now: c.Store.Now(), daily: math.MaxInt}
	if c.limit.isStored() {
		var people [][]byte
		for _, it := range items {
			if it.once != nil {
				people = append(people, it.once)
			}
		}
		tally, last, err := c.Store.SendLimits(c.route.RouteID, people)
		if err != nil {
			return nil, err
		} else if q.last = last; c.limit.Daily > 0 {
			q.daily = int(c.limit.Daily - tally.On(q.now))
		}
		if c.window.Unused() && !tally.Last.IsZero() {
			c.limit.count(&c.window, tally.Last, 1)
		}
	}
	q.rate, q.rateAt = c.limit.room(&c.window, q.now)
	return q, nil
}

// refuses gives the verdict on an event for which there is no room.
func (q *quota) refuses(it *item) (_ route.Verdict, refused bool) {
	over := func(what string, until time.Time) (route.Verdict, bool) {
		if q.drops() {
			return route.Verdict{Fate: model.FateDropped, Reason: what}, true
		}
		return waiting(until, "the route's "+what), true
	}
	if last, known := q.last[string(it.once)]; known && q.now.Sub(last) < q.oncePer && !it.before.Reached() {
		return route.Verdict{Fate: model.FateDropped, Reason: model.DroppedByOnce}, true
	} else if q.daily <= 0 {
		year, month, day := q.now.Date()
		return over(model.DroppedByDaily, time.Date(year, month, day+1, 0, 0, 0, 0, q.now.Location()))
	} else if q.rate <= 0 {
		return over(model.DroppedByRate, q.rateAt)
	}
	return route.Verdict{}, false
}

func (q *quota) take(it *item) {
	if q.rate, q.daily = q.rate-1, q.daily-1; q.rate == 0 {
		q.rateAt = q.now.Add(q.span)
	}
	if it.once != nil {
		q.last[string(it.once)] = q.now
	}
}

// onceOf stands for the person in a limit, and is nil if the event names nobody.
func (c *call) onceOf(who model.Addressee) []byte {
	value := c.spell(who.Key, who.Key != "" && who.Key == who.Phone)
	if c.route.Key == "" {
		value = cmp.Or(value, c.spell(who.Phone, true), c.spell(who.Email, false))
	}
	if value == "" {
		return nil
	}
	digest := xxh3.HashString128(value).Bytes()
	return digest[:]
}
