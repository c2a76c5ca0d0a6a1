package pick

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"crowdpick/internal/model"
	"crowdpick/store"
)

const (
	maxRemarkLetters  = 2000
	storeRetryWait    = time.Second
	cleanupRetryWait  = time.Minute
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
// the outcome and, if the strategy says so, sets the retry.
func (p *Picker) Complete(by string, report Report) (model.Package, error) {
	outcome := store.Outcome{PackageCode: report.PackageCode, Attempt: report.Attempt, File: report.File}
	if report.File == nil {
		outcome.Failure = store.Failure{
			Kind: model.FailureError, Remark: model.Shorten(report.Cause.Error(), maxRemarkLetters), RetryAfter: p.strategy.RetryAfter(report.Cause),
		}
		if failure, ok := errors.AsType[*model.Failure](report.Cause); ok && failure.Code == timeoutRemarkCode {
			outcome.Failure.Kind = model.FailureTimeout
		}
	}
	pkg, err := p.Store.Complete(by, outcome)
	if err == nil && report.File != nil {
		p.Log.Info("picked", "package", pkg.PackageCode, "attempt", pkg.Attempt, "people", pkg.PeopleNumber)
	} else if err == nil {
		p.Failed()
		p.Log.Warn("pick failed", "package", pkg.PackageCode, "attempt", pkg.Attempt, "remark", pkg.Remark, "willRetry", !pkg.NextRetryAt.IsZero())
	}
	return pkg, err
}

// persist repeats a commit that the disk refuses, so that the slot is not held until the timeout.
func (p *Picker) persist(ctx context.Context, commit func() error) {
	for err := commit(); err != nil && !superseded(err); err = commit() {
		p.Log.Error("cannot record an attempt's outcome yet", "cause", err)
		ring, stop := p.Clock.Alarm(p.Clock.Now().Add(storeRetryWait))
		select {
		case <-ctx.Done():
			stop()
			return
		case <-ring:
		}
	}
}

// TimeOut handles a store.TimerTimeout.
func (p *Picker) TimeOut(_ context.Context, timer store.Timer) error {
	cause := model.Lasting(timeoutRemarkCode, fmt.Errorf("not done within %s; narrow the rule, add an index or raise pick.timeout", p.Config.Pick.Timeout))
	_, err := p.Complete(model.BySystem, Report{PackageCode: timer.PackageCode, Attempt: timer.Attempt, Cause: cause})
	return err
}

// RetryDue handles a store.TimerRetry.
func (p *Picker) RetryDue(_ context.Context, timer store.Timer) error { return p.Store.RetryDue(timer) }

// CleanUp handles a store.TimerCleanup. It keeps trying while the FTP server is away.
func (p *Picker) CleanUp(ctx context.Context, timer store.Timer) error {
	err := p.removeFiles(ctx, timer)
	switch {
	case err == nil:
		return p.Store.ClearTimer(timer)
	case ctx.Err() != nil:
		return err
	}
	p.Log.Warn("cannot remove a package's files yet", "package", timer.PackageCode, "cause", err)
	return p.Store.PostponeTimer(timer, cleanupRetryWait)
}

func (p *Picker) removeFiles(ctx context.Context, timer store.Timer) error {
	code := timer.PackageCode
	if err := p.Files.Remove(ctx, p.layout.staging(code, timer.Attempt)); err != nil {
		return err
	}
	unlock, err := p.naming.lock(ctx, code)
	if err != nil {
		return err
	}
	defer unlock()
	pkg, err := p.Store.Package(code)
	if err != nil && model.CodeOf(err) != model.CodeNotFound || pkg.PullStatus.Ready() {
		return err
	}
	if err := os.Remove(p.layout.drops(code)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if timer.FTPPath != "" {
		return p.Files.Remove(ctx, timer.FTPPath)
	}
	return p.Files.Remove(ctx, p.layout.final(code))
}
