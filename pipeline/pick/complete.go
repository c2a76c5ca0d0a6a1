package pick

import (
	"context"
	"errors"
	"fmt"
	"time"

	"crowdpick/internal/clock"
	"crowdpick/internal/model"
	"crowdpick/pipeline/strategy"
	"crowdpick/store"
)

const (
	maxRemarkLetters  = 2000
	storeRetryWait    = time.Second
	timeoutRemarkCode = "pick.timeout"
)

// Report is how an attempt ended: with File, or else because of Cause.
type Report struct {
	PackageCode model.PackageCode
	Attempt     int
	File        *model.PackageFile
	Cause       error
}

// Complete is the one step in which every attempt ends, wherever it ran. It frees the slot, records
// the outcome and does what the strategies say.
func (p *Picker) Complete(by string, report Report) (model.Package, error) {
	outcome := store.Outcome{PackageCode: report.PackageCode, Attempt: report.Attempt, File: report.File}
	if report.File == nil {
		outcome.Failure = p.failure(report.PackageCode, report.Cause)
	}
	pkg, err := p.Store.Complete(by, outcome)
	if err == nil && report.File != nil {
		p.counters.succeeded(pkg.Queue, report.File.Counts)
		p.Log.Info("picked", "package", pkg.PackageCode, "attempt", pkg.Attempt, "people", pkg.PeopleNumber)
	} else if err == nil {
		p.logFailure(pkg, report.Cause)
	}
	return pkg, err
}

// failure words a cause, and asks the strategies what it leads to.
func (p *Picker) failure(code model.PackageCode, cause error) store.Failure {
	pkg, _ := p.Store.Package(code) // If this fails, so does the step that would store the failure.
	ours, own := errors.AsType[*model.Failure](cause)
	question := strategy.Question{Scope: pkg.Queue.Scope(), Reason: cause.Error(), Key: string(code), Own: own}
	if own {
		question.Reason = ours.Error()
	}
	ruling := p.Strategies.Rule(question)
	failure := store.Failure{
		Kind: model.FailureError, Remark: model.Shorten(cause.Error(), maxRemarkLetters), RetryAfter: ruling.Waits, Ruled: &store.Ruled{PastFailure: ruling.Record, Pause: ruling.Pause},
	}
	if ruling.Action == model.ActionCancel {
		failure.Kind = model.FailureCancelled
	} else if own && ours.Code == timeoutRemarkCode {
		failure.Kind = model.FailureTimeout
	}
	return failure
}

func (p *Picker) logFailure(pkg model.Package, cause error) {
	p.counters.attempts.Add(1, string(pkg.Queue), "failed")
	p.Metrics.Failed("pick", cause)
	p.Failed()
	p.Log.Warn("pick failed", "package", pkg.PackageCode, "attempt", pkg.Attempt, "remark", pkg.Remark, "willRetry", !pkg.NextRetryAt.IsZero())
}

// persist repeats a commit that the disk refuses, so that the slot is not held until the timeout.
func (p *Picker) persist(ctx context.Context, commit func() error) {
	for err := commit(); err != nil && !model.Overtaken(err); err = commit() {
		p.Log.Error("cannot record an attempt's outcome yet", "cause", err)
		if clock.Sleep(ctx, p.Clock, p.Clock.Now().Add(storeRetryWait)) != nil {
			return
		}
	}
}

// TimeOut handles a store.TimerTimeout.
func (p *Picker) TimeOut(_ context.Context, timer store.Timer) error {
	cause := model.Lasting(timeoutRemarkCode, fmt.Errorf("not done within %s; narrow the rule, add an index or raise pick.timeout", p.Config.Get().Pick.Timeout))
	_, err := p.Complete(model.BySystem, Report{PackageCode: timer.PackageCode, Attempt: timer.Attempt, Cause: cause})
	return err
}

// RetryDue handles a store.TimerRetry.
func (p *Picker) RetryDue(_ context.Context, timer store.Timer) error { return p.Store.RetryDue(timer) }

// ResumeDue handles a store.TimerResume.
func (p *Picker) ResumeDue(_ context.Context, timer store.Timer) error {
	return p.Store.ResumeDue(timer)
}
