package store

import (
	"fmt"
	"math"
	"slices"
	"time"

	"crowdpick/internal/model"
)

type simPush struct {
	id           model.PushID
	status       model.PushStatus
	attempt      int
	paused, held bool
	// at is when it starts at status 4, and is retried at status 3.
	at time.Time
}

func (p *simPush) move(to model.PushStatus) {
	p.status, p.held, p.at = to, false, time.Time{}
	p.paused = p.paused && !p.over()
}

func (p *simPush) over() bool { return p.status == 0 || p.status == 5 }

func (s *simulation) allPushes() (pushes []*simPush) {
	for _, p := range s.packages {
		pushes = append(pushes, p.pushes...)
	}
	return pushes
}

// choosePush mostly gives one that is not over.
func (s *simulation) choosePush() *simPush {
	pushes := s.allPushes()
	if s.random.IntN(8) > 0 {
		pushes = slices.DeleteFunc(pushes, (*simPush).over)
	}
	if len(pushes) == 0 {
		return nil
	}
	return pushes[s.random.IntN(len(pushes))]
}

func (s *simulation) addPush() {
	p := s.choose(3, 6)
	if p == nil || p.status != 3 && p.status != 6 || len(p.pushes) == 2 {
		return
	}
	push := &simPush{status: 1, attempt: 1}
	if s.random.IntN(2) == 0 {
		push.status, push.at = 4, s.Now().Add(15*time.Minute)
	}
	draft := model.Push{PackageCode: p.code, Channel: "sms", DelayedPushTime: push.at}
	push.id, p.pushes = must(s.AddPush(operator, draft, math.MaxInt64))(s.t).PushID, append(p.pushes, push)
	// One that was checked before this one was made must be checked again.
	s.allowed(false, refusal(s.AddPush(operator, draft, push.id-1)))
}

// settlePush reports the end of an attempt, or late results.
func (s *simulation) settlePush() {
	push := s.choosePush()
	if push == nil || push.status == 0 || push.status >= 4 {
		return
	}
	tally := Tally{Counts: model.PushCounts{Total: 1}, SentAttempt: push.attempt, RetryLimit: 3, RetryAfter: 5 * time.Minute, ResultWait: 1000 * time.Hour}
	switch s.random.IntN(5) {
	case 0:
		tally.Counts.Delivered = 1
		push.move(5)
	case 1, 2:
		if tally.Counts.Pending, tally.Counts.Awaiting = 1, 1; push.status != 2 {
			push.move(2)
		}
	default:
		if tally.Counts.Failed, tally.Fault, tally.Retry = 1, "one failed", s.random.IntN(2); push.status != 3 {
			push.move(3)
		}
		if tally.Retry == 0 {
			push.at = time.Time{}
		} else if push.at.IsZero() {
			push.at = s.Now().Add(tally.RetryAfter)
		}
	}
	must(s.SettlePush(push.id, tally))(s.t)
}

func (s *simulation) operatePush() {
	push := s.choosePush()
	if push == nil {
		return
	}
	switch s.random.IntN(7) {
	case 0:
		if s.allowed(push.status == 4, refusal(s.CancelPush(operator, push.id))) {
			push.move(0)
		}
	case 1:
		if at := s.Now().Add(time.Minute); s.allowed(push.status == 4, refusal(s.ReschedulePush(operator, push.id, at))) {
			push.at = at
		}
	case 2:
		if s.allowed(push.status == 3 && !push.paused, refusal(s.RetryPush(operator, push.id))) {
			push.attempt++
			push.move(1)
		}
	case 3:
		if s.allowed(push.status == 1 || push.status == 3, refusal(s.EndPush(operator, push.id))) {
			must(s.SettlePush(push.id, Tally{Counts: model.PushCounts{Total: 1, Skipped: 1}, Closed: true}))(s.t)
			push.move(5)
		}
	case 4:
		if s.allowed(!push.over(), refusal(s.PausePush(operator, push.id, !push.paused))) {
			push.paused = !push.paused
		}
	default:
		s.holdOrRelease(push)
	}
}

func (s *simulation) holdOrRelease(push *simPush) {
	if !s.allowed(push.held, refusal(s.ReleasePush(operator, push.id, nil))) {
		if !push.over() {
			check(s.t, s.HoldPush(must(s.Push(push.id))(s.t), "push.size: too many"))
			push.held = true
		}
		return
	}
	if push.held = false; push.status == 4 && s.due(push.at) {
		push.move(1)
	} else if push.status == 3 && !push.at.IsZero() {
		push.at = s.Now()
	}
}

func (s *simulation) maySend(push *simPush) bool {
	return !push.paused && !push.held && (push.status == 1 || s.due(push.at))
}

func (s *simulation) startDuePushes() {
	for _, push := range s.allPushes() {
		if !s.maySend(push) || push.status == 1 {
			continue
		}
		seen := must(s.Push(push.id))(s.t)
		must(s.StartPush(seen))(s.t)
		s.allowed(false, refusal(s.StartPush(seen)))
		if push.status == 3 {
			push.attempt++
		}
		push.move(1)
	}
}

// comparePushes gives the pushStatus that their package must have.
func (s *simulation) comparePushes(p *simPackage) (status model.PushStatus) {
	for _, push := range p.pushes {
		due, _, err := s.DuePushes()
		check(s.t, err)
		got, isDue := must(s.Push(push.id))(s.t), slices.ContainsFunc(due, func(work PushWork) bool { return work.PushID == push.id })
		equal(s.t, fmt.Sprint("push ", push.id), fmt.Sprint(got.PushStatus, got.Attempt, got.Paused, got.Hold != "", isDue), fmt.Sprint(push.status, push.attempt, push.paused, push.held, s.maySend(push)))
		if push.status != 0 && status != 3 {
			status = push.status
		}
		from := model.PushNone
		for _, entry := range got.History {
			s.moves[fmt.Sprint("push ", from, entry.Event, entry.PushStatus)], from = true, entry.PushStatus
		}
	}
	return status
}
