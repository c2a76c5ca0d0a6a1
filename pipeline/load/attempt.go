package load

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/strategy"
	"crowdpick/store"
)

const (
	// codeConfig is for a load that does not fit what it reads or writes.
	codeConfig model.FailureCode = "load.config"

	maxRemarkLetters = 2000
)

// attempt is one try of a run, under one config.
type attempt struct {
	*Loads
	config *config.Config
	spec   config.LoadSpec
	record store.LoadRecord
}

// run carries the attempt to its end, and records that, unless it is stopped.
func (a *attempt) run(ctx context.Context) {
	err := a.transfer(ctx)
	if errors.Is(err, errChanged) {
		a.record.Checkpoint, a.record.Run.LoadProgress = store.Checkpoint{}, model.LoadProgress{}
		err = a.transfer(ctx)
	}
	if err == nil || ctx.Err() != nil {
		return
	}
	if fault := a.fail(err); fault != nil && model.CodeOf(fault) != model.CodeConflict {
		a.Log.Error("cannot record a load's failure; it is queued again", "load", a.record.Name, "failure", err, "cause", fault)
	}
}

func (a *attempt) transfer(ctx context.Context) (err error) {
	p := &pipe{checkpoint: a.record.Checkpoint, progress: a.record.Run.LoadProgress}
	if p.reader, err = a.openReader(ctx); err != nil {
		return err
	}
	defer p.reader.close()
	if p.mapping, err = newMapping(a.spec, p.reader.layout()); err != nil {
		return err
	}
	if p.writer, err = a.openWriter(p.written); err != nil {
		return err
	}
	defer p.writer.close()
	if p.habits = p.writer.habits(); !p.resumable {
		p.checkpoint, p.progress = store.Checkpoint{}, model.LoadProgress{}
	}
	dropped, counted := map[model.DropReason]int64{}, p.progress.Counts
	maps.Copy(dropped, counted.Dropped)
	p.progress.Counts.Dropped, p.progress.Faults = dropped, slices.Clone(p.progress.Faults)
	p.save = func(checkpoint store.Checkpoint, progress model.LoadProgress) error {
		a.rows.Add(progress.Counts.Written-counted.Written, string(a.record.Name), "written")
		a.rows.Add(progress.Counts.TotalDropped()-counted.TotalDropped(), string(a.record.Name), "dropped")
		counted = progress.Counts
		return a.Store.CheckpointLoad(a.record.Running(), checkpoint, progress)
	}
	if err := p.reader.read(ctx, p); err != nil {
		return err
	}
	return a.finish(ctx, p)
}

func (a *attempt) finish(ctx context.Context, p *pipe) error {
	if err := p.flush(ctx); err != nil {
		return err
	}
	// Under a watermark one bad row may be all that has changed.
	if counts := p.progress.Counts; counts.Written == 0 && counts.Read > 0 && a.spec.UpdatedAt == "" {
		return model.Lasting(codeRefused, fmt.Errorf("none of the %d rows could be loaded; see the bad lines", counts.Read))
	}
	remark, err := p.writer.finish(ctx, &p.progress)
	if err != nil {
		return err
	}
	p.progress.Fraction = 1
	slices.SortStableFunc(p.progress.Faults, byLine)
	if err = a.Store.FinishLoad(a.record.Running(), p.progress, remark); err == nil {
		a.attempts.Add(1, string(a.record.Name), "succeeded")
		a.Log.Info("loaded", "load", a.record.Name, "run", a.record.Run.Run, "written", p.progress.Counts.Written, "dropped", p.progress.Counts.TotalDropped())
	}
	return err
}

// fail asks the strategies. Where none matches, a failure that may pass is retried like a pick's, and a live load's without end.
func (a *attempt) fail(cause error) error {
	failure, classified := errors.AsType[*model.Failure](cause)
	if !classified {
		failure = model.Lasting(codeConfig, cause)
	}
	name := a.record.Name
	ruling := a.Strategies.Rule(strategy.Question{Scope: name.Scope(), Reason: failure.Error(), Key: string(name), Own: true})
	ruled := store.LoadFailure{PastFailure: ruling.Record, Remark: model.Shorten(failure.Error(), maxRemarkLetters), Waits: ruling.Waits}
	if ruling.Action == "" && failure.Passing {
		ruled.Action, ruled.Waits, ruled.Endless = model.ActionRetry, strategy.ConfiguredWaits(a.config, model.BizLoad), a.record.Live
	}
	err := a.Store.FailLoad(a.record.Running(), ruled)
	if err == nil {
		a.attempts.Add(1, string(name), "failed")
		a.Metrics.Failed("load", failure)
		a.Log.Warn("load failed", "load", name, "attempt", a.record.Run.Attempt, "remark", ruled.Remark)
	}
	return err
}
