// Package pick runs one attempt, of a pick or an operation: rows to a local spool, the spool to its place, and the outcome to
// the store.
package pick

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"crowdpick/internal/clock"
	"crowdpick/internal/config"
	"crowdpick/internal/failpoint"
	"crowdpick/internal/metrics"
	"crowdpick/internal/model"
	"crowdpick/internal/turns"
	"crowdpick/pipeline/azkaban"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/operation"
	"crowdpick/pipeline/selection"
	"crowdpick/pipeline/strategy"
	"crowdpick/store"
)

// maxChecks bounds the memory of checks, which hold no slot.
const maxChecks = 2

// Parts is what a Picker works with.
type Parts struct {
	Config     *config.Live
	Store      *store.Store
	Selector   func() *selection.Selector
	Operations *operation.Engine
	Files      files.Store
	Strategies *strategy.Strategies
	// Azkaban is nil if the config has none.
	Azkaban     *azkaban.Client
	CallbackURL func() string
	Clock       clock.Clock
	Log         *slog.Logger
	Metrics     *metrics.Registry
	// Failed is told of each attempt that fails.
	Failed func()
}

// Picker runs picks, here or on the cluster. It is safe for concurrent use.
type Picker struct {
	Parts
	layout   layout
	counters counters
	// naming is held by whoever may give or take a package's final name.
	naming  locks
	meters  meters
	blocks  blocks
	waiting waitingSpools
	// checks holds one token for each executor's file that is being checked.
	checks turns.Limit
	// serving ends when the server stops.
	serving context.Context
}

// New makes a Picker and clears away the spools of an earlier run. The store must be open, which
// shows that no other server uses them.
func New(serving context.Context, parts Parts) (*Picker, error) {
	p := &Picker{Parts: parts, layout: layout{parts.Config.Get()}, checks: make(turns.Limit, maxChecks), serving: serving}
	p.counters = newCounters(parts.Metrics)
	p.blocks.of, p.waiting.of = map[model.QueueName]Block{}, map[model.PackageCode]*siblings{}
	return p, errors.Join(os.RemoveAll(p.Config.Get().Server.WorkDir()), os.MkdirAll(p.Config.Get().Server.WorkDir(), 0o700), os.MkdirAll(p.layout.dropsDir(), 0o700))
}

// Run carries out the attempt of a claimed package and records its outcome. If ctx ends first it
// records nothing: whoever ended it has, or the next start will. An attempt on the cluster is run
// twice: up to its report, and after it. resumed is true if this server has not just claimed it.
func (p *Picker) Run(ctx context.Context, pkg model.Package, resumed bool) {
	meter := p.meters.start(pkg, p.Clock)
	defer p.meters.stop(meter)
	var err error
	switch attempt := pkg.OpenAttempt(); {
	case attempt == nil:
		err = p.dedupByTags(ctx, pkg, meter)
	case pkg.Operation != nil:
		err = p.operate(ctx, pkg, meter)
	case attempt.Execution == nil:
		err = p.attempt(ctx, pkg, meter)
	case !attempt.Reported():
		err = p.execute(ctx, pkg, resumed, meter)
	default:
		if p.checks.Take(ctx) == nil {
			defer p.checks.Release()
			err = p.attempt(ctx, pkg, meter)
		}
	}
	if err == nil || ctx.Err() != nil || model.Overtaken(err) {
		return
	}
	p.persist(ctx, func() error {
		if pkg.PullStatus == model.PullDistincting {
			failed, stored := p.Store.CompleteTagDedup(store.Outcome{PackageCode: pkg.PackageCode, Attempt: pkg.Attempt, Failure: p.failure(pkg.PackageCode, asFailure(err))}, nil)
			if stored == nil {
				p.logFailure(failed, asFailure(err))
			}
			return stored
		}
		_, stored := p.Complete(model.BySystem, Report{PackageCode: pkg.PackageCode, Attempt: pkg.Attempt, Cause: asFailure(err)})
		return stored
	})
}

func asFailure(err error) *model.Failure {
	if failure, ok := errors.AsType[*model.Failure](err); ok {
		return failure
	}
	switch model.CodeOf(err) {
	case model.CodeInvalid:
		return model.Lasting("rule.invalid", err)
	case model.CodeUnavailable:
		return model.Passing("store.write", err)
	default:
		return model.Lasting("pick.failed", err)
	}
}

func (p *Picker) attempt(ctx context.Context, pkg model.Package, meter *meter) error {
	failpoint.At(failpoint.PickClaimed)
	return p.deliver(ctx, pkg, meter, func(dir string, spool *spool) (model.PackageFile, error) { return p.read(ctx, pkg, dir, spool) })
}

// open plans the rule of a package whose attempt is open.
func (p *Picker) open(ctx context.Context, pkg model.Package) (model.RuleSpec, *selection.Selection, error) {
	rule, err := p.Store.SpecOf(pkg)
	if err != nil {
		return rule, nil, err
	}
	selected, err := p.Selector().Open(ctx, rule, pkg.CreatedAt)
	if err == nil && (selected.Plan.Job == nil) != (pkg.OpenAttempt().Execution == nil) {
		selected.Close()
		err = model.Lasting("source.config", fmt.Errorf("%s has moved to or from the cluster since the package was queued; generate a new one", pkg.QuotaCode))
	}
	return rule, selected, err
}

// read fills the spool, and lets go of the database however slow the upload is.
func (p *Picker) read(ctx context.Context, pkg model.Package, dir string, spool *spool) (file model.PackageFile, err error) {
	rule, selected, err := p.open(ctx, pkg)
	if err != nil {
		return file, err
	}
	defer selected.Close()
	file.Columns, file.KeyField = selected.Columns()
	file.HasHead = rule.WritesHeader()
	if err := spool.begin(file); err != nil {
		return file, err
	}
	fill := p.readHere
	if selected.Plan.Job != nil {
		fill = p.finish
	}
	file.Counts, err = fill(ctx, pkg, selected, dir, spool)
	return file, err
}

func (p *Picker) readHere(ctx context.Context, pkg model.Package, selected *selection.Selection, dir string, spool *spool) (model.Counts, error) {
	if err := p.Store.RecordSQL(pkg.PackageCode, pkg.Attempt, selected.SQL()); err != nil {
		return model.Counts{}, err
	}
	if err := p.calibrate(ctx, spool.meter, pkg, selected); err != nil {
		return model.Counts{}, err
	}
	return selected.Run(ctx, dir, spool)
}

// calibrate tells the meter what to measure progress against.
func (p *Picker) calibrate(ctx context.Context, meter *meter, pkg model.Package, selected *selection.Selection) error {
	lowest, highest, err := selected.KeyRange(ctx)
	if err != nil {
		return err
	}
	earlier, err := p.Store.EarlierRuns(pkg, 1)
	expected := selected.Plan.Table.EstimatedRows
	if len(earlier) > 0 {
		expected = earlier[0].Counts.Read
	}
	meter.scale = scale{lowestKey: float64(lowest), highestKey: float64(highest), expectedRows: expected}
	return err
}
