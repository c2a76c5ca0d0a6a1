package policy

import (
	"cmp"
	"math"
	"slices"
	"time"

	"crowdpick/internal/model"
	"crowdpick/pipeline/rate"
)

// meter knows what has left for a provider within the last per. It is guarded by the mutex of Policies.
type meter struct {
	provider model.Provider
	// max is 0 without a limit.
	max    int
	per    time.Duration
	period model.Period
	left   rate.Window
}

// room gives how many more may leave now.
func (m *meter) room(now time.Time) int {
	sent := m.left.Within(m.per, now)
	if m.max == 0 {
		return math.MaxInt
	}
	return max(m.max-sent, 0)
}

// wait says when there is room for so many. More than max, which only a repeated batch can be, go once it is empty.
func (m *meter) wait(now time.Time, people int) (wait Wait) {
	if m.room(now) >= people {
		return wait
	}
	if until := m.left.Frees(m.left.Within(m.per, now)+people-m.max, m.per); !until.IsZero() {
		wait.Until, wait.For = until.In(now.Location()), "the speed limit"+of(m.provider)
	}
	return wait
}

// charge counts a message to a domain on each meter that still looks back on it.
func (r *rules) charge(domain string, left, now time.Time) {
	for _, m := range r.cohortOf(domain).meters {
		if now.Sub(left) < m.per {
			m.left.Add(left, 1)
		}
	}
}

// pace says how a policy sends now.
func (p *Policies) pace(r *rules) (paces []model.ProviderPace) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now, waiting := p.Store.Now(), map[*cohort]int64{}
	for _, plan := range p.plans {
		at := slices.Index(plan.rules, r)
		for i := 0; at >= 0 && i < len(plan.lanes); i++ {
			waiting[plan.lanes[i].seats[at].cohort] += int64(plan.lanes[i].people.GetCardinality())
		}
	}
	for _, m := range r.meters {
		pace := model.ProviderPace{Provider: m.provider, Max: m.max, Per: m.period, Sent: m.left.Within(m.per, now)}
		for cohort, people := range waiting {
			if cohort.fit(m.provider) > fitsNot {
				pace.Waiting += people
			}
		}
		if opens := cmp.Or(r.providers[m.provider], r.others).windows.opens(now); opens.After(now) {
			pace.OpensAt = opens.In(now.Location())
		}
		paces = append(paces, pace)
	}
	return paces
}
