// Package output is where routes end: a channel behind its policy, the profiles, or the pending messages.
// It applies a route's limits, and keeps what was sent to whom.
package output

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/hourly"
	"crowdpick/pipeline/policy"
	"crowdpick/pipeline/profile"
	"crowdpick/pipeline/push"
	"crowdpick/pipeline/rate"
	"crowdpick/pipeline/route"
)

// Outputs implements route.Outputs. It is safe for concurrent use.
type Outputs struct {
	push.Parts
	pushes     *push.Pushes
	profiles   *profile.Profiles
	messages   *hourly.Runs
	normalizer dedup.Normalizer
	names      atomic.Pointer[names]

	// book has a row for each delivery, whose numbers are counted by numbered.
	book     *policy.Book
	numbered atomic.Uint64
	// writing is shared from when people take their places at a gate until that is on disk.
	writing sync.RWMutex

	mu     sync.Mutex
	states map[model.RouteID]*state
}

// state is what the calls of one route share.
type state struct {
	// repeating is held while a batch without an answer is sent again.
	repeating sync.Mutex
	// judging is held from when the limits are read until what they allow is counted. It guards window.
	judging sync.Mutex
	window  rate.Window
	// busy has the events that are in a call.
	busy sync.Map
	// promised is the latest turn that events were sent to the disk to wait for.
	promised atomic.Pointer[promise]
}

// New makes routes' deliveries a part of the contact history.
func New(pushes *push.Pushes, profiles *profile.Profiles, messages *hourly.Runs) (*Outputs, error) {
	o := &Outputs{
		Parts: pushes.Parts, pushes: pushes, profiles: profiles, messages: messages, book: pushes.Policies.Book("routes"),
		normalizer: dedup.Normalizer{PhonePrefix: pushes.Config.Get().Pick.PhonePrefix}, states: map[model.RouteID]*state{},
	}
	last, err := o.Store.LastSendNumber()
	o.numbered.Store(last)
	o.Policies.AddArchive(o.past)
	pushes.RouteResults = o.Results
	return o, err
}

func (o *Outputs) stateOf(id model.RouteID) *state {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.states[id] == nil {
		o.states[id] = &state{}
	}
	return o.states[id]
}

// Forget implements route.Outputs.
func (o *Outputs) Forget(id model.RouteID) {
	o.mu.Lock()
	delete(o.states, id)
	o.mu.Unlock()
	if err := o.Store.ForgetSendLimits(id); err != nil {
		o.Log.Warn("a deleted route's daily total was not removed", "route", id, "cause", err)
	}
}

// Traits implements route.Outputs.
func (o *Outputs) Traits(r model.Route) route.Traits {
	name, isChannel := r.Output.Channel()
	settings := o.Config.Get().Channels[name]
	repeatable := settings.Kind != model.ChannelSMTP
	return route.Traits{Repeatable: repeatable, Plain: isChannel && repeatable && settings.Policy == "" && !settings.LateResults && !limitOf(r.RouteSpec).isStored()}
}

// Deliver implements route.Outputs.
func (o *Outputs) Deliver(ctx context.Context, hurry <-chan struct{}, r model.Route, chosen time.Time, events []route.Event) []route.Verdict {
	reader := o.readerOf(r.RouteSpec)
	to, err := o.open(r.RouteSpec, reader)
	if err != nil {
		return slices.Repeat([]route.Verdict{failed(err)}, len(events))
	}
	defer to.Return()
	c := &call{
		Outputs: o, state: o.stateOf(r.RouteID), ctx: ctx, hurry: hurry, route: r, limit: limitOf(r.RouteSpec), sink: to,
		reader: reader, began: chosen, verdicts: make([]route.Verdict, len(events)),
	}
	c.recorded = to.isRecorded() || c.limit.isStored()
	items, all := make([]*item, len(events)), make([]item, len(events))
	for i := range events {
		all[i] = item{Event: &events[i], verdict: &c.verdicts[i]}
		items[i] = &all[i]
	}
	if c.recorded {
		items = c.claim(items)
		defer c.release(items)
	}
	if rest, stop := c.deliver(items); stop != nil {
		c.decide(rest, *stop)
	}
	return c.verdicts
}

const codeOutput model.FailureCode = "route.output"

// failed words an error by which certainly nothing was sent.
func failed(err error) route.Verdict {
	failure, known := errors.AsType[*model.Failure](err)
	if !known {
		failure = model.Passing(codeOutput, err)
		failure.Passing = model.CodeOf(err) != model.CodeInvalid
	}
	return route.Verdict{Fate: model.FateFailed, Reason: model.MaskText(failure.Error()), Passing: failure.Passing}
}

func waiting(until time.Time, what string) route.Verdict {
	return route.Verdict{Fate: model.FateWaiting, Until: until, Reason: what}
}
