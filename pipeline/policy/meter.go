package policy

import (
	"math"
	"slices"
	"time"

	"crowdpick/internal/model"
)

// meter knows what has left for a provider within the last per. It is guarded by the mutex of Policies.
type meter struct {
	provider model.Provider
	// max is 0 without a limit.
	max    int
	per    time.Duration
	period model.Period

	// log has the oldest first, and sent is its sum.
	log  []departure
	sent int
}

type departure struct {
	at     time.Time
	people int
}

func (m *meter) add(at time.Time) {
	place, found := len(m.log)-1, true
	if place < 0 || !m.log[place].at.Equal(at) {
		place, found = slices.BinarySearchFunc(m.log, at, func(d departure, at time.Time) int { return d.at.Compare(at) })
	}
	if !found {
		m.log = slices.Insert(m.log, place, departure{at: at})
	}
	m.log[place].people++
	m.sent++
}

// room gives how many more may leave now.
func (m *meter) room(now time.Time) int {
	for len(m.log) > 0 && now.Sub(m.log[0].at) >= m.per {
		m.sent, m.log = m.sent-m.log[0].people, m.log[1:]
	}
	if m.max == 0 {
		return math.MaxInt
	}
	return max(m.max-m.sent, 0)
}

// wait says when there is room for so many. More than max, which only a repeated batch can be, go once it is empty.
func (m *meter) wait(now time.Time, people int) (wait Wait) {
	if m.room(now) >= people {
		return wait
	}
	over := m.sent + people - m.max
	for i := 0; i < len(m.log) && over > 0; i++ {
		over, wait.Until = over-m.log[i].people, m.log[i].at.Add(m.per).In(now.Location())
	}
	if !wait.None() {
		wait.For = "the speed limit" + of(m.provider)
	}
	return wait
}

// charge counts a message to a domain on each meter that still looks back on it.
func (r *rules) charge(domain string, left, now time.Time) {
	for _, m := range r.audienceOf(domain).meters {
		if now.Sub(left) < m.per {
			m.add(left)
		}
	}
}

// pace says how a policy sends now.
func (p *Policies) pace(r *rules) (paces []model.ProviderPace) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now, waiting := p.Store.Now(), map[*audience]int64{}
	for _, plan := range p.plans {
		at := slices.Index(plan.rules, r)
		for i := 0; at >= 0 && i < len(plan.lanes); i++ {
			waiting[plan.lanes[i].seats[at].audience] += int64(plan.lanes[i].people.GetCardinality())
		}
	}
	for _, m := range r.meters {
		m.room(now)
		pace := model.ProviderPace{Provider: m.provider, Max: m.max, Per: m.period, Sent: m.sent}
		for audience, people := range waiting {
			if audience.fit(m.provider) > fitsNot {
				pace.Waiting += people
			}
		}
		own := r.providers[m.provider]
		if own == nil {
			own = r.others
		}
		if opens := own.windows.opens(now); opens.After(now) {
			pace.OpensAt = opens.In(now.Location())
		}
		paces = append(paces, pace)
	}
	return paces
}
