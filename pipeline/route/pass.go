package route

import (
	"fmt"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"crowdpick/internal/clock"
	"crowdpick/internal/model"
	"crowdpick/pipeline/strategy"
	"crowdpick/store"
)

// maxRulings of one pass go to the log of failures.
const maxRulings = 20

// pass is one attempt of a route at some events, and what has to be stored of it.
type pass struct {
	*runner
	version *version
	traits  Traits
	// chosen is from before it was decided which events are next.
	chosen time.Time
	step   store.RouteStep
	tally  tally
	// moved is true if any event has got further.
	moved bool

	cases   map[string]*strategy.Case
	rulings map[*strategy.Ruling]int64
	pause   store.Pause
	wait    retry
}

func (r *runner) newPass(v *version) *pass {
	return &pass{runner: r, version: v, traits: r.Outputs.Traits(v.Route), chosen: r.Clock.Now(), step: store.RouteStep{Route: r.id, Input: v.Input}}
}

// deliver spreads events over the input's workers, so that those of one key stay together and in order.
func (p *pass) deliver(hurry <-chan struct{}, items []*item) {
	lanes := make([][]Event, p.Config.Get().Routes.InputOf(p.version.Input).Workers)
	laneOf := func(it *item) int {
		if it.Key == "" {
			return 0
		}
		return int(xxh3.HashString(it.Key) % uint64(len(lanes)))
	}
	for _, it := range items {
		lane := laneOf(it)
		if lanes[lane] == nil {
			lanes[lane] = make([]Event, 0, len(items)/len(lanes)*5/4+1)
		}
		lanes[lane] = append(lanes[lane], it.Event)
	}
	verdicts := make([][]Verdict, len(lanes))
	var workers sync.WaitGroup
	for lane, events := range lanes {
		if len(events) > 0 {
			workers.Go(func() { verdicts[lane] = p.Outputs.Deliver(p.Sending, hurry, p.version.Route, p.chosen, events) })
		}
	}
	workers.Wait()
	for _, it := range items {
		lane := laneOf(it)
		if verdict := verdicts[lane][0]; verdict.Fate == model.FateFailed {
			p.judge(it, verdict)
		} else {
			p.settle(it, verdict)
		}
		verdicts[lane] = verdicts[lane][1:]
	}
}

// settle notes an event's fate.
func (p *pass) settle(it *item, verdict Verdict) {
	p.tally.add(it, verdict)
	if verdict.Fate != model.FateWaiting {
		if p.moved = true; it.kept.Serial != 0 {
			p.step.Done = append(p.step.Done, it.kept.Serial)
		}
		return
	}
	if !verdict.Until.IsZero() && verdict.Until.After(p.Clock.Now()) {
		it.kept.Due, p.moved = verdict.Until, true
		p.tally.waitsFor = fmt.Sprintf("events wait for %s, until %s", verdict.Reason, verdict.Until.In(p.Config.Get().Server.Timezone.Location).Format(time.DateTime))
	}
	p.step.Wait = append(p.step.Wait, it.kept)
}

func (p *pass) letter(event store.KeptEvent, reason string, unknown bool) store.Letter {
	event.Serial, event.Due = 0, time.Time{}
	v := p.version
	return store.Letter{DeadLetter: model.DeadLetter{Input: v.Input, RouteID: v.RouteID, Route: v.Name, Reason: reason, Unknown: unknown}, Kept: event}
}

func (p *pass) bury(it *item, reason string, unknown bool) {
	p.settle(it, Verdict{Fate: model.FateFailed, Reason: reason})
	p.step.Dead = append(p.step.Dead, p.letter(it.kept, reason, unknown))
}

// rule asks the strategies, matching each reason once.
func (p *pass) rule(it *item, reason string) *strategy.Ruling {
	if p.cases == nil {
		p.cases, p.rulings = map[string]*strategy.Case{}, map[*strategy.Ruling]int64{}
	}
	if p.cases[reason] == nil {
		p.cases[reason] = p.Strategies.Open(strategy.Question{Scope: p.version.Output.Scope(), Reason: reason, Own: true})
	}
	ruling := p.cases[reason].Rule(it.Key)
	if p.rulings[ruling] > 0 || len(p.rulings) < maxRulings {
		p.rulings[ruling]++
	}
	return ruling
}

// judge carries out what the strategies make of a failure.
func (p *pass) judge(it *item, verdict Verdict) {
	unknown := verdict.Unknown && (!p.traits.Repeatable || !verdict.Passing)
	if p.Sending.Err() != nil && !unknown {
		p.settle(it, Verdict{Fate: model.FateWaiting}) // It was our own stop.
		return
	}
	ruling, now := p.rule(it, verdict.Reason), p.Store.Now()
	waits := ruling.Waits
	switch ruling.Action {
	case "":
		if verdict.Passing {
			waits = strategy.ConfiguredWaits(p.Config.Get(), model.BizRoute)
		}
	case model.ActionIgnore:
		p.settle(it, Verdict{Fate: model.FateDropped, Reason: droppedIgnored})
		return
	case model.ActionPause:
		if !p.pause.On {
			p.pause = store.Pause{On: true, Until: now.Add(ruling.Pause), Reason: fmt.Sprintf("by strategy %d, after %s", ruling.StrategyID, discreet(verdict.Reason))}
		}
	case model.ActionInterrupt:
		p.pause = store.Pause{On: true, Reason: fmt.Sprintf("interrupted by strategy %d, after %s; mend that and resume it", ruling.StrategyID, discreet(verdict.Reason))}
	default:
	}
	switch {
	case unknown:
		p.bury(it, verdict.Reason, true)
	case ruling.Action == model.ActionInterrupt:
		p.settle(it, Verdict{Fate: model.FateWaiting, Reason: verdict.Reason})
	case it.kept.Failures < len(waits):
		if at := now.Add(waits[it.kept.Failures]); at.After(p.wait.at) {
			p.wait = retry{p.version, at, verdict.Reason}
		}
		it.kept.Failures, p.moved = it.kept.Failures+1, true
		p.settle(it, Verdict{Fate: model.FateWaiting, Reason: verdict.Reason})
	default:
		p.bury(it, verdict.Reason, false)
	}
}

// finish carries out the rulings and stores the step. Without always, a step that has only marks and ids is not waited for.
func (p *pass) finish(always bool) error {
	if p.wait.version != nil {
		p.retry.Store(&p.wait)
	}
	if p.pause.On {
		p.complain("a strategy cannot pause its route", p.pauseFrom(p.version, p.pause))
	}
	var failures []store.PastFailure
	for ruling, events := range p.rulings {
		failures = append(failures, ruling.Record)
		failures[len(failures)-1].People = events
	}
	if len(failures) > 0 {
		p.complain("a route's failures are not in the log of failures", p.Store.RecordFailures(model.BySystem, failures...))
	}
	stored := always || len(p.step.Wait)+len(p.step.Dead) > 0
	for stored {
		// Giving up would send the batch again, and again, for as long as the disk is full.
		err := p.store()
		if p.complain("a route cannot store what it has done, and will try again", err); err == nil {
			break
		}
		if clock.Pause(p.Starting, tick); p.Starting.Err() != nil {
			return err
		}
	}
	p.remember(p.step.IDs, stored)
	p.count()
	return nil
}

func (p *pass) store() error {
	p.keeping.Lock()
	defer p.keeping.Unlock()
	if p.gone {
		for _, event := range p.step.Wait {
			if event.Serial == 0 {
				p.step.Dead = append(p.step.Dead, p.letter(event, codeDeleted+"its route was deleted while it was on its way", false))
			}
		}
		p.step.Wait, p.step.Marks = nil, nil
	}
	return p.Store.TakeStep(p.step)
}
