package push

import (
	"sync"
	"sync/atomic"
	"time"

	"crowdpick/internal/config"
	"crowdpick/pipeline/channel"
	"crowdpick/pipeline/policy"
)

// A receiver that asks for patience gets from leastPatience to mostPatience, whatever time it names.
const leastPatience, mostPatience = time.Second, 24 * time.Hour

// Outlet is a channel as one config had it. Pushes, routes and loads share its connections and its pace.
type Outlet struct {
	channel.Sender
	Settings config.Channel
	// pace outlasts a reload.
	pace *pace
	// users counts those who have borrowed it and, until it is replaced, the table.
	users atomic.Int64
}

// pace spaces out a channel's batches.
type pace struct {
	mu sync.Mutex
	// next is the earliest time for another batch. why is empty if that is for the rate.
	next time.Time
	why  string
}

// Return ends one use. The last closes the sender.
func (o *Outlet) Return() {
	if o != nil && o.users.Add(-1) == 0 {
		o.Close()
	}
}

// BatchSize is the channel's, but at most a second's worth of its rate. A push that goes whole is not divided.
func (o *Outlet) BatchSize() int {
	if o.Settings.Batch == 0 {
		return policy.Whole
	}
	return min(o.Settings.Batch, o.Settings.RowsASecond())
}

// Claim takes the channel's turn for so many people now, or else says when and why to ask again.
func (o *Outlet) Claim(now time.Time, people int) (wait time.Time, why string) {
	o.pace.mu.Lock()
	defer o.pace.mu.Unlock()
	if now.Before(o.pace.next) {
		return o.pace.next, o.pace.why
	}
	if o.Settings.Rate > 0 {
		o.pace.next, o.pace.why = now.Add(o.timeFor(people)), ""
	}
	return time.Time{}, ""
}

// GiveBack frees a part of the turn that was last claimed, for people who did not go after all.
func (o *Outlet) GiveBack(people int) {
	o.pace.mu.Lock()
	defer o.pace.mu.Unlock()
	if o.Settings.Rate > 0 && o.pace.why == "" {
		o.pace.next = o.pace.next.Add(-o.timeFor(people))
	}
}

func (o *Outlet) timeFor(people int) time.Duration {
	return time.Duration(float64(people) / o.Settings.Rate * float64(time.Second))
}

// HoldOff lets nothing go for as long as a receiver has asked, and gives the end of that.
func (o *Outlet) HoldOff(now time.Time, asked time.Duration) time.Time {
	until := now.Add(min(max(asked, leastPatience), mostPatience))
	o.pace.mu.Lock()
	defer o.pace.mu.Unlock()
	if until.After(o.pace.next) {
		o.pace.next, o.pace.why = until, "the receiver asks for patience until "+until.Format(time.TimeOnly)
	}
	return until
}
