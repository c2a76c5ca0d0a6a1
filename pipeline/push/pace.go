package push

import (
	"sync"
	"time"

	"crowdpick/internal/config"
	"crowdpick/pipeline/policy"
)

// pace spaces out a channel's batches.
type pace struct {
	mu sync.Mutex
	// next is the earliest time for another batch, and why is what it waits for.
	next time.Time
	why  string
}

// take claims the turn for so many people now, or else says when and why to ask again. perSecond is 0 if there is no limit.
func (p *pace) take(now time.Time, people int, perSecond float64) (wait time.Time, why string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if now.Before(p.next) {
		return p.next, p.why
	}
	if perSecond > 0 {
		p.next, p.why = now.Add(time.Duration(float64(people)/perSecond*float64(time.Second))), ""
	}
	return time.Time{}, ""
}

// giveBack frees a part of the turn that was last taken, for people who did not go after all.
func (p *pace) giveBack(people int, perSecond float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if perSecond > 0 && p.why == "" {
		p.next = p.next.Add(-time.Duration(float64(people) / perSecond * float64(time.Second)))
	}
}

// holdOff lets nothing go before a time.
func (p *pace) holdOff(until time.Time, why string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if until.After(p.next) {
		p.next, p.why = until, why
	}
}

// batchSize is the channel's, but at most a second's worth of its rate. A push that goes whole is not divided.
func batchSize(settings config.Channel) int {
	if settings.Batch == 0 {
		return policy.Whole
	}
	return min(settings.Batch, settings.RowsASecond())
}
