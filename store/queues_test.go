package store

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"crowdpick/internal/model"
)

// The clock stands still, so no wait counts and the queue must behave as a stably sorted slice.
func TestQueueOrdersByPriorityThenArrival(t *testing.T) {
	r, random := newRig(t), rand.New(rand.NewPCG(1, 2))
	var arrived []model.Package
	for step := range 300 {
		priority := model.Priority(random.IntN(10))
		inOrder := slices.SortedStableFunc(slices.Values(arrived), func(a, b model.Package) int { return int(b.Priority - a.Priority) })
		var names []string
		for _, pkg := range inOrder {
			names = append(names, pkg.PackageName)
		}
		equal(t, "waiting", r.waiting(), names)
		switch choice, at := random.IntN(20), random.IntN(max(len(arrived), 1)); {
		case choice < 9 || len(arrived) == 0:
			arrived = append(arrived, must(r.Generate(operator, r.draft(fmt.Sprint(step), priority)))(t))
		case choice < 12:
			arrived[at] = must(r.SetPriority(operator, arrived[at].PackageCode, priority))(t)
			continue
		case choice < 14:
			equal(t, "ahead", *must(r.Package(inOrder[at].PackageCode))(t).Ahead, at)
			must(r.Cancel(operator, arrived[at].PackageCode))(t)
			arrived = slices.Delete(arrived, at, at+1)
		case choice < 19:
			equal(t, "started", r.claim(1), names[0])
			r.complete(success(inOrder[0].PackageCode, 1))
			arrived = slices.DeleteFunc(arrived, func(pkg model.Package) bool { return pkg.PackageName == names[0] })
		default:
			r.reopen(10 * time.Minute)
		}
	}
}

func TestWaitingRaisesPriority(t *testing.T) {
	r := newRig(t)
	r.generate("patient", 0)
	r.clock.Advance(89 * time.Minute)
	r.generate("urgent", 9)
	r.clock.Advance(2 * time.Minute)
	r.generate("urgent but late", 9)
	equal(t, "at 10 minutes a step", r.waiting(), []string{"urgent", "patient", "urgent but late"})
	equal(t, "effective priority", must(r.Queue(people, 9))(t).Waiting[1].EffectivePriority, 9)

	r.reopen(time.Hour)
	equal(t, "at an hour a step", r.waiting(), []string{"urgent", "urgent but late", "patient"})
	r.reopen(time.Minute)
	equal(t, "at a minute a step", r.waiting(), []string{"patient", "urgent", "urgent but late"})
}

func TestSlotsBoundWhatRuns(t *testing.T) {
	r := newRig(t)
	a := r.generate("a", 5)
	r.generate("b", 5)
	c := r.generate("c", 5)
	equal(t, "a queue whose name begins alike", must(r.Claim("peop", 2, time.Hour, nil))(t), nil)
	equal(t, "with two slots", []string{r.claim(2), r.claim(2), r.claim(2)}, []string{"a", "b", ""})
	r.complete(failure(a, 1))
	equal(t, "after a failure", r.claim(2), "c")
	equal(t, "the slot that was freed", must(r.Package(c))(t).Attempts[0].Slot, 1)
}

func TestPauseOutlastsARestart(t *testing.T) {
	r := newRig(t)
	r.generate("a", 5)
	check(t, r.SetPaused(operator, people, true))
	r.reopen(time.Minute)
	equal(t, "paused", r.claim(1), "")
	check(t, r.SetPaused(operator, people, false))
	equal(t, "resumed", r.claim(1), "a")
}
