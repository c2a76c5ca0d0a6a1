package pick

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"crowdpick/internal/clock"
	"crowdpick/internal/failpoint"
	"crowdpick/internal/model"
	"crowdpick/pipeline/azkaban"
	"crowdpick/store"
)

const (
	cleanupRetryWait = time.Minute
	// killGrace is a little over the 30 s between Azkaban's TERM and its KILL.
	killGrace = 35 * time.Second
)

// CleanUp handles a store.TimerCleanup. It keeps trying while the FTP server or Azkaban is away.
func (p *Picker) CleanUp(ctx context.Context, timer store.Timer) error {
	err := errors.Join(p.stopExecution(ctx, timer), p.removeFiles(ctx, timer))
	switch {
	case err == nil:
		failpoint.At(failpoint.CleanupRemoved)
		return p.Store.ClearTimer(timer)
	case ctx.Err() != nil:
		return err
	}
	p.Log.Warn("cannot clean up after a package yet", "package", timer.PackageCode, "cause", err)
	return p.Store.PostponeTimer(timer, cleanupRetryWait)
}

func (p *Picker) stopExecution(ctx context.Context, timer store.Timer) error {
	if !timer.Stop || p.Azkaban == nil {
		return nil
	}
	id, err := p.find(ctx, timer.Execution, timer.StartedAt)
	if err == nil && id != 0 {
		if err = p.Azkaban.Cancel(ctx, id); err == nil {
			p.awaitEnd(ctx, id)
		}
	}
	// Asking again would not help with a project or an execution that is gone.
	forgotten := errors.Is(err, azkaban.ErrUnknownExecution) && p.Clock.Now().Sub(timer.StartedAt) > p.Config.Get().Pick.Timeout.Duration
	if forgotten || model.IsLasting(err) {
		p.Log.Warn("cannot stop an execution", "package", timer.PackageCode, "cause", err)
		return nil
	}
	return err
}

// awaitEnd gives a cancelled job the time in which it may still write, before its files are removed.
func (p *Picker) awaitEnd(ctx context.Context, id model.ExecID) {
	ctx, cancel := context.WithTimeout(ctx, killGrace)
	defer cancel()
	for wait := 10 * time.Millisecond; ctx.Err() == nil; wait *= 2 {
		if status, err := p.Azkaban.Status(ctx, id); err != nil || status.Final() {
			return
		}
		clock.Pause(ctx, wait)
	}
}

func (p *Picker) removeFiles(ctx context.Context, timer store.Timer) error {
	code := timer.PackageCode
	for _, path := range p.layout.leftovers(timer) {
		if err := p.Files.Remove(ctx, path); err != nil {
			return err
		}
	}
	unlock, err := p.naming.lock(ctx, code)
	if err != nil {
		return err
	}
	defer unlock()
	pkg, err := p.Store.Package(code)
	if err != nil && model.CodeOf(err) != model.CodeNotFound || pkg.PullStatus == model.PullDistincting {
		return err
	}
	var unwanted []string
	if deleted := err != nil; deleted || pkg.TagExclusion != nil {
		unwanted = append(unwanted, p.layout.picked(code), p.layout.staging(code, 0))
	}
	if !pkg.PullStatus.Ready() || !pkg.FileRemovedAt.IsZero() {
		// A deleted package's file may be in an earlier ftp.dir.
		unwanted = slices.Compact(append(unwanted, p.layout.final(code), cmp.Or(timer.FTPPath, p.layout.final(code))))
	}
	for _, path := range unwanted {
		if err := os.Remove(p.layout.drops(path)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := p.Files.Remove(ctx, path); err != nil {
			return err
		}
	}
	return nil
}
