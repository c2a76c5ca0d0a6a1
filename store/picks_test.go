package store

import (
	"sync"
	"testing"
	"time"

	"crowdpick/internal/model"
)

func TestOneOfManyRacersGetsAName(t *testing.T) {
	r := newRig(t)
	results := make([]model.ErrorCode, 16)
	var racers sync.WaitGroup
	for i := range results {
		racers.Go(func() { results[i] = refusal(r.Generate(operator, r.draft("spring", 5))) })
	}
	racers.Wait()
	tally := map[model.ErrorCode]int{}
	for _, code := range results {
		tally[code]++
	}
	equal(t, "results", tally, map[model.ErrorCode]int{"": 1, model.CodeConflict: 15})
	equal(t, "waiting", r.waiting(), []string{"spring"})
}

func TestCompleteTakesOneOutcomeAnAttempt(t *testing.T) {
	r := newRig(t)
	code := r.generate("a", 5)
	refused := func(what string, outcome Outcome) {
		t.Helper()
		equal(t, what, refusal(r.Complete(model.BySystem, outcome)), model.CodeConflict)
	}
	refused("before the start", success(code, 1))
	r.claim(1)
	failed := r.complete(failure(code, 1, time.Minute, time.Hour))
	equal(t, "the same failure again", r.complete(failure(code, 1, time.Minute, time.Hour)), failed)
	refused("success after failure", success(code, 1))

	must(r.Retry(operator, code))(t)
	r.claim(1)
	refused("a superseded attempt", success(code, 1))
	picked := r.complete(success(code, 2))
	equal(t, "the same success again", r.complete(success(code, 2)), picked)
	refused("failure after success", failure(code, 2))
	other := success(code, 2)
	other.File.SHA256 = "def"
	refused("another file", other)
	equal(t, "cancel after success", refusal(r.Cancel(operator, code)), model.CodeConflict)
	equal(t, "retry after success", refusal(r.Retry(operator, code)), model.CodeConflict)

	minute := must(r.Overview())(t).Throughput[59]
	equal(t, "packages, people and failures", []int64{minute.Packages, minute.People, minute.Failures}, []int64{1, 2, 1})
}

func TestLateWorkCannotUndoACancel(t *testing.T) {
	r := newRig(t)
	running, retrying := r.generate("running", 5), r.generate("retrying", 5)
	r.claim(2)
	r.claim(2)
	r.complete(failure(retrying, 1, time.Minute))
	timer := must(r.NextTimer(TimerRetry))(t)
	for _, code := range []model.PackageCode{running, retrying} {
		pkg := must(r.Cancel(operator, code))(t)
		equal(t, "failureKind", pkg.FailureKind, model.FailureCancelled)
		equal(t, "settled", pkg.Settled(), true)
	}
	equal(t, "a late success", refusal(r.Complete(model.BySystem, success(running, 1))), model.CodeConflict)
	equal(t, "a late timer", model.CodeOf(r.RetryDue(*timer)), model.CodeConflict)
	equal(t, "waiting", r.waiting(), nil)
}

func TestInterruptedPickKeepsItsPlaceAndItsRetries(t *testing.T) {
	r := newRig(t)
	code := r.generate("interrupted", 5)
	r.claim(1)
	r.clock.Advance(time.Second)
	r.generate("later", 5)
	r.clock.Advance(time.Second)
	r.reopen(10 * time.Minute)
	equal(t, "requeued", must(r.RequeueInterrupted())(t), 1)
	equal(t, "started", r.claim(1), "interrupted")
	equal(t, "first wait", r.complete(failure(code, 2, time.Minute, time.Hour)).NextRetryAt.Sub(r.Now()), time.Minute)
}

func TestDeleteFreesTheNameAndSchedulesTheFilesRemoval(t *testing.T) {
	r := newRig(t)
	code := r.generate("a", 5)
	r.claim(1)
	equal(t, "while it runs", refusal(r.DeletePackage(operator, code)), model.CodeConflict)
	r.complete(success(code, 1))
	must(r.DeletePackage(operator, code))(t)
	equal(t, "file to remove", must(r.NextTimer(TimerCleanup))(t).FTPPath, "/p.csv")
	r.generate("a", 5)
	equal(t, "the old code", refusal(r.Package(code)), model.CodeNotFound)
}
