package store

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"crowdpick/internal/model"
)

var simulations = flag.Int("simulations", 8, "how many seeds the simulation plays")

// The model is written from docs/packages.md and docs/pushes.md, with their numbers for the statuses.
// It has no indexes or timers: it looks through all its packages each time.

const simTimeout = 30 * time.Minute

var (
	simQueues = []model.QueueName{"a", "ab"}
	simWaits  = []time.Duration{time.Minute, 3 * time.Minute}
)

type simPackage struct {
	code                       model.PackageCode
	queue                      model.QueueName
	status                     model.PullStatus
	priority                   model.Priority
	attempt, begun, retries    int
	slot                       int
	dedups                     bool
	arrival, deadline, retryAt time.Time
	pushes                     []*simPush
}

type simulation struct {
	*rig
	random   *rand.Rand
	aging    time.Duration
	paused   map[model.QueueName]bool
	packages []*simPackage
	made     int
	// moves holds each change of status that was seen, over all seeds.
	moves map[string]bool
}

func TestSimulation(t *testing.T) {
	moves := map[string]bool{}
	for seed := range uint64(*simulations) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := &simulation{rig: newRig(t), random: rand.New(rand.NewPCG(seed, 0)), aging: 10 * time.Minute, paused: map[model.QueueName]bool{}, moves: moves}
			steps := []func(){s.add, s.start, s.start, s.finish, s.finish, s.intervene, s.wait, s.addPush, s.settlePush, s.operatePush, s.operatePush, s.disturb}
			for step := range 400 {
				steps[s.random.IntN(len(steps))]()
				if s.compare(); t.Failed() {
					t.Fatal("after step", step)
				}
			}
		})
	}
	for _, row := range model.PullMachine {
		for _, from := range row.From {
			// Uploads are not simulated.
			if move := fmt.Sprint("pull ", from, row.Event, row.To); !moves[move] && row.Event != model.EventReceived {
				t.Error("never happened:", move)
			}
		}
	}
	for _, row := range model.PushMachine {
		for _, from := range row.From {
			if move := fmt.Sprint("push ", from, row.Event, row.To); !moves[move] {
				t.Error("never happened:", move)
			}
		}
	}
}

// allowed checks that the store refuses just what the model does.
func (s *simulation) allowed(want bool, code model.ErrorCode) bool {
	s.t.Helper()
	if want && code != "" || !want && code != model.CodeConflict {
		s.t.Errorf("allowed is %v in the model, and the store answers %q", want, code)
	}
	return want
}

// choose mostly gives a package at one of some statuses, and else any, so that refusals are tried too.
func (s *simulation) choose(statuses ...model.PullStatus) *simPackage {
	anyone := s.random.IntN(5) == 0
	for _, i := range s.random.Perm(len(s.packages)) {
		if anyone || slices.Contains(statuses, s.packages[i].status) {
			return s.packages[i]
		}
	}
	return nil
}

func (s *simulation) add() {
	if len(s.packages) == 12 {
		s.remove()
		return
	}
	s.made++
	p := &simPackage{queue: simQueues[s.random.IntN(2)], status: 1, priority: model.Priority(s.random.IntN(10)), attempt: 1, arrival: s.Now(), dedups: s.random.IntN(3) == 0}
	draft := s.draft(fmt.Sprint("p", s.made), p.priority)
	if draft.Queue = p.queue; p.dedups {
		draft.TagExclusion = &model.TagExclusion{Tags: []string{"sms"}}
	}
	p.code, s.packages = must(s.Generate(operator, draft))(s.t).PackageCode, append(s.packages, p)
	s.allowed(false, refusal(s.Generate(operator, draft)))
}

func (s *simulation) remove() {
	p := s.choose(3, 4, 6)
	if p == nil {
		return
	}
	pushing := slices.ContainsFunc(p.pushes, func(push *simPush) bool { return push.status != 0 && push.status != 5 })
	if s.allowed((p.status == 3 || p.status == 4 || p.status == 6) && !pushing, refusal(s.DeletePackage(operator, p.code))) {
		s.packages = slices.DeleteFunc(s.packages, func(other *simPackage) bool { return other == p })
		equal(s.t, "a deleted package", refusal(s.Package(p.code)), model.CodeNotFound)
	}
}

func (s *simulation) at(queue model.QueueName, status model.PullStatus) []*simPackage {
	return slices.DeleteFunc(slices.Clone(s.packages), func(p *simPackage) bool { return p.queue != queue || p.status != status })
}

// line is those who wait, by priority plus steps waited, and then as they were made.
func (s *simulation) line(queue model.QueueName) []*simPackage {
	standing := func(p *simPackage) time.Duration { return time.Duration(p.priority)*s.aging + s.Now().Sub(p.arrival) }
	return slices.SortedStableFunc(slices.Values(s.at(queue, 1)), func(a, b *simPackage) int { return cmp.Compare(standing(b), standing(a)) })
}

func (s *simulation) start() {
	const slots = 2
	queue, slot := simQueues[s.random.IntN(2)], 1
	for slices.ContainsFunc(s.at(queue, 2), func(p *simPackage) bool { return p.slot == slot }) {
		slot++
	}
	line, claimed := s.line(queue), must(s.Claim(queue, slots, simTimeout, nil))(s.t)
	starts := len(line) > 0 && slot <= slots && !s.paused[queue]
	if equal(s.t, "one starts", claimed != nil, starts); starts {
		p := line[0]
		p.status, p.slot, p.begun, p.deadline = 2, slot, p.begun+1, s.Now().Add(simTimeout)
	}
}

func (p *simPackage) requeue(arrival time.Time) {
	p.status, p.attempt, p.arrival, p.retryAt = 1, p.begun+1, arrival, time.Time{}
}

func (s *simulation) finish() {
	p := s.choose(2, 5)
	if p == nil {
		return
	}
	s.allowed(false, refusal(s.Complete(model.BySystem, success(p.code, p.attempt-1))))
	outcome, waits := success(p.code, p.attempt), simWaits[:s.random.IntN(2)*2]
	if s.random.IntN(3) == 0 {
		outcome = failure(p.code, p.attempt, waits...)
	}
	switch p.status {
	case 2:
		s.complete(outcome)
		s.complete(outcome) // The same outcome again changes nothing.
	case 5:
		must(s.CompleteTagDedup(outcome, nil))(s.t)
	default:
		s.allowed(false, refusal(s.CompleteTagDedup(outcome, nil)))
		return
	}
	switch {
	case outcome.File == nil:
		if p.status = 4; p.retries < len(waits) {
			p.retryAt, p.retries = s.Now().Add(waits[p.retries]), p.retries+1
		}
		s.allowed(false, refusal(s.Complete(model.BySystem, success(p.code, p.attempt))))
	case p.status == 5:
		p.status = 6
	case p.dedups:
		p.status = 5
	default:
		p.status = 3
	}
}

func (s *simulation) intervene() {
	p := s.choose(1, 2, 4, 5)
	if p == nil {
		return
	}
	switch priority := model.Priority(s.random.IntN(10)); s.random.IntN(3) {
	case 0:
		if s.allowed(p.status == 1 || p.status == 2 || p.status == 5 || !p.retryAt.IsZero(), refusal(s.Cancel(operator, p.code))) {
			p.status, p.retryAt = 4, time.Time{}
		}
	case 1:
		if s.allowed(p.status == 4, refusal(s.Retry(operator, p.code))) {
			p.retries = 0
			p.requeue(s.Now())
		}
	default:
		if s.allowed(p.status == 1 || p.status == 4, refusal(s.SetPriority(operator, p.code, priority))) {
			p.priority = priority
		}
	}
}

// wait moves the clock. The store is then led by its timers, and the model by its own records.
func (s *simulation) wait() {
	s.clock.Advance(time.Duration(s.random.IntN(12)) * time.Minute)
	fire := func(kind TimerKind, handle func(Timer)) {
		for timer := must(s.NextTimer(kind))(s.t); timer != nil && !timer.Due.After(s.Now()); timer = must(s.NextTimer(kind))(s.t) {
			handle(*timer)
		}
	}
	fire(TimerRetry, func(timer Timer) {
		check(s.t, s.RetryDue(timer))
		s.allowed(false, model.CodeOf(s.RetryDue(timer)))
	})
	fire(TimerTimeout, func(timer Timer) {
		s.complete(Outcome{PackageCode: timer.PackageCode, Attempt: timer.Attempt, Failure: Failure{Kind: model.FailureTimeout}})
	})
	for _, p := range s.packages {
		if s.due(p.retryAt) {
			p.requeue(s.Now())
		} else if p.status == 2 && s.due(p.deadline) {
			p.status = 4
		}
	}
	s.startDuePushes()
}

func (s *simulation) due(at time.Time) bool { return !at.IsZero() && !at.After(s.Now()) }

// disturb pauses or resumes a queue, deletes a package, or restarts with any pick.priority_aging.
func (s *simulation) disturb() {
	switch queue := simQueues[s.random.IntN(2)]; s.random.IntN(3) {
	case 0:
		s.paused[queue] = s.random.IntN(3) == 0
		check(s.t, s.SetPaused(operator, queue, s.paused[queue]))
	case 1:
		s.remove()
	default:
		check(s.t, s.Check())
		s.aging = time.Duration(1+s.random.IntN(20)) * time.Minute
		s.reopen(s.aging)
		must(s.RequeueInterrupted())(s.t)
		for _, p := range s.packages {
			if p.status == 2 {
				p.requeue(p.arrival)
			}
		}
	}
}

func (s *simulation) compare() {
	for _, p := range s.packages {
		got := must(s.Package(p.code))(s.t)
		equal(s.t, string(p.code), fmt.Sprint(got.PullStatus, got.Priority, got.Attempt, got.NextRetryAt), fmt.Sprint(p.status, p.priority, p.attempt, p.retryAt))
		equal(s.t, "its pushStatus", got.PushStatus, s.comparePushes(p))
		from := model.PullNew
		for _, entry := range got.History {
			s.moves[fmt.Sprint("pull ", from, entry.Event, entry.PullStatus)], from = true, entry.PullStatus
		}
	}
	for _, name := range simQueues {
		var got, want []string
		queue := must(s.Queue(name, everything))(s.t)
		for _, entry := range slices.Concat(queue.Running, queue.Waiting) {
			got = append(got, fmt.Sprint(entry.PackageCode, " in slot ", entry.Slot))
		}
		for _, p := range slices.SortedFunc(slices.Values(s.at(name, 2)), func(a, b *simPackage) int { return a.slot - b.slot }) {
			want = append(want, fmt.Sprint(p.code, " in slot ", p.slot))
		}
		for _, p := range s.line(name) {
			want = append(want, fmt.Sprint(p.code, " in slot 0"))
		}
		equal(s.t, "the queue "+string(name), got, want)
		equal(s.t, "its total and pause", fmt.Sprint(queue.WaitingTotal, queue.Paused), fmt.Sprint(len(s.line(name)), s.paused[name]))
	}
}
