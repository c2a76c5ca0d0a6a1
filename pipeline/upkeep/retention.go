package upkeep

import (
	"cmp"
	"context"
	"time"

	"crowdpick/internal/model"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/timers"
	"crowdpick/store"
)

const sweepEvery = time.Hour

func (k *Keeper) sweep(retention model.Retention) store.Sweep {
	cfg, named := k.Config.Get(), map[string]string{}
	for _, list := range cfg.Excludes {
		named[list.File] = "an exclusion list of the config"
	}
	for name, load := range cfg.Loads {
		named[cmp.Or(string(load.From.Package), string(load.From.File))] = "load " + string(name)
	}
	return store.Sweep{Retention: retention, Named: named}
}

// Retain removes what is past its time, at once and then every hour, until ctx ends.
func (k *Keeper) Retain(ctx context.Context, waker timers.Waker) {
	var next time.Time
	waker.Loop(ctx, "retention", func() (time.Time, error) {
		now, retention := k.Clock.Now(), k.Config.Get().Retention
		if retention.KeepsAll() {
			return time.Time{}, nil
		} else if now.Before(next) {
			return next, nil
		}
		next = now.Add(sweepEvery)
		report, err := k.Live.Expire(ctx, k.sweep(retention))
		if len(report.Removed) > 0 {
			waker.Log.Info("retention has removed what was past its time", "removed", report.Removed, "kept", report.Kept)
		}
		return next, err
	})
}

// DryRun says what retention would remove now. What is given replaces the config's.
func (k *Keeper) DryRun(ctx context.Context, given model.Retention) (report model.RetentionReport, err error) {
	if err := cmp.Or(given.Check("")...); err != nil {
		return report, err
	}
	set := k.Config.Get().Retention
	sweep := k.sweep(model.Retention{
		Packages: cmp.Or(given.Packages, set.Packages), Files: cmp.Or(given.Files, set.Files),
		Details: cmp.Or(given.Details, set.Details), History: cmp.Or(given.History, set.History),
	})
	if sweep.DryRun = true; k.Live != nil {
		return k.Live.Expire(ctx, sweep)
	}
	err = k.withWorkDir(func(dir string) error {
		if _, err := k.Snapshots.Snapshot(dir); err != nil {
			return files.LocalFailure("retention", err)
		}
		records, err := openCopy(dir, k.Clock)
		if err != nil {
			return err
		}
		defer records.Close()
		report, err = records.Expire(ctx, sweep)
		return err
	})
	return report, err
}
