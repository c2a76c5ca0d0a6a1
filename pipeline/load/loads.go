// Package load moves rows from one medium to another, as the config's [loads] say: from a table, file,
// package, topic or the profiles' feed, to the profiles, a file or a channel.
package load

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"crowdpick/internal/clock"
	"crowdpick/internal/config"
	"crowdpick/internal/metrics"
	"crowdpick/internal/model"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/profile"
	"crowdpick/pipeline/push"
	"crowdpick/pipeline/schedule"
	"crowdpick/pipeline/selection"
	"crowdpick/pipeline/strategy"
	"crowdpick/store"
)

// Parts are what loads work with.
type Parts struct {
	Config     *config.Live
	Store      *store.Store
	Files      files.Store
	Profiles   *profile.Profiles
	Selector   func() *selection.Selector
	Strategies *strategy.Strategies
	Clock      clock.Clock
	Log        *slog.Logger
	Metrics    *metrics.Registry
	// Lend gives a channel, whose pace a load shares with pushes and routes.
	Lend func(model.ChannelName) (*push.Outlet, error)
	// Warn shows a warning under a name in the Overview, until it is given "".
	Warn func(name, message string)
}

// Loads runs the configured loads. It is safe for concurrent use.
type Loads struct {
	Parts
	attempts, rows metrics.Counter

	// planning guards planned, the config that the store's records follow, and its plans.
	planning sync.Mutex
	planned  *config.Config
	plans    map[model.LoadName]plan
}

// plan is a load as one config has it.
type plan struct {
	store.LoadPlan
	config *config.Config
	spec   config.LoadSpec
	// times is nil if it has none.
	times schedule.Times
}

func (p plan) next(after time.Time) time.Time {
	if p.times == nil {
		return time.Time{}
	}
	return p.times.Next(after)
}

// New takes in the configured loads.
func New(parts Parts) (*Loads, error) {
	l := &Loads{
		Parts:    parts,
		attempts: parts.Metrics.Counter("load_attempts_total", "Attempts of loads that succeeded or failed.", "load", "result"),
		rows:     parts.Metrics.Counter("load_rows_total", "Rows that loads wrote or dropped.", "load", "outcome"),
	}
	_, err := l.current()
	return l, err
}

// Check refuses a config with a load whose times cannot be read.
func Check(cfg *config.Config) error {
	_, err := plansOf(cfg)
	return err
}

func plansOf(cfg *config.Config) (_ map[model.LoadName]plan, err error) {
	plans := map[model.LoadName]plan{}
	for name, spec := range cfg.Loads {
		source := cfg.Sources[spec.From.Source]
		shape := fmt.Sprintf("%q", []any{fmt.Sprint(spec.From), spec.To, spec.Mode, spec.Fields, spec.Where, spec.UpdatedAt, source.Database, source.Table, cmp.Or(source.KeyColumn, source.Key)})
		p := plan{config: cfg, spec: spec, LoadPlan: store.LoadPlan{
			Name: name, Shape: fmt.Sprintf("%016x", xxh3.HashString(shape)), Live: spec.Mode == model.LoadLive, Sends: !spec.To.Profiles(),
		}}
		if spec.Time+spec.Cron != "" {
			if p.times, err = schedule.TimesOf(spec.Time, spec.Cron, cfg.Server.Timezone.Location); err != nil {
				return nil, fmt.Errorf("loads.%s.%w", name, err)
			}
			p.When = p.times.Words()
		}
		plans[name] = p
	}
	return plans, nil
}

// current gives the plans of the config in force, once the store follows them.
func (l *Loads) current() (map[model.LoadName]plan, error) {
	l.planning.Lock()
	defer l.planning.Unlock()
	cfg := l.Config.Get()
	if cfg == l.planned {
		return l.plans, nil
	}
	plans, err := plansOf(cfg)
	if err == nil {
		err = l.follow(plans)
	}
	if err == nil {
		l.planned, l.plans = cfg, plans
	}
	return plans, err
}

func (l *Loads) follow(plans map[model.LoadName]plan) error {
	records, err := l.Store.Loads()
	settled := map[model.LoadName]bool{}
	for _, record := range records {
		p, configured := plans[record.Name]
		if settled[record.Name] = p.LoadPlan == record.LoadPlan && !record.Gone; !configured && !record.Gone && err == nil {
			_, err = l.Store.DropLoad(record.Name)
		}
	}
	for name, p := range plans {
		if !settled[name] && err == nil {
			_, err = l.Store.PlanLoad(p.LoadPlan, p.next(l.Clock.Now()))
		}
	}
	return err
}

func (l *Loads) plan(name model.LoadName) (plan, error) {
	plans, err := l.current()
	p, known := plans[name]
	if name == "" {
		err = model.Invalid("name", `is missing; give a load's, as "crowdpick load list" shows them`)
	} else if err == nil && !known {
		err = model.Errorf(model.CodeNotFound, "%s", model.Unknown("load", name, l.Config.Get().LoadNames()))
	}
	return p, err
}

func (l *Loads) describe(name model.LoadName, runs int) (model.Load, error) {
	p, err := l.plan(name)
	if err != nil {
		return model.Load{}, err
	}
	record, latest, err := l.Store.Load(name, runs)
	load := model.Load{Name: name, Mode: p.spec.Mode, When: p.When, Paused: record.Paused, Hold: record.Hold, Watermark: record.Watermark, Runs: latest}
	if load.From, load.To = p.words(); !record.Paused {
		load.NextRun = record.Next
	}
	return load, err
}

// List gives the loads by name, each with its latest run.
func (l *Loads) List(_ context.Context, _ model.Caller, filter model.LoadFilter) (model.List[model.Load], error) {
	list := model.List[model.Load]{Items: []model.Load{}}
	for _, name := range l.Config.Get().LoadNames() {
		load, err := l.describe(name, 1)
		if err != nil {
			return list, err
		}
		text := strings.ToLower(string(name) + "\x00" + load.From + "\x00" + load.To)
		if strings.Contains(text, strings.ToLower(filter.Search)) && (!filter.Faults || load.Faulty()) {
			list.Items = append(list.Items, load)
		}
	}
	return list, nil
}

// Detail gives a load with the runs that are kept.
func (l *Loads) Detail(_ context.Context, _ model.Caller, ref model.LoadRef) (model.Load, error) {
	return l.describe(ref.Name, -1)
}

func (l *Loads) change(name model.LoadName, step func(plan) (store.LoadRecord, error)) (model.Load, error) {
	p, err := l.plan(name)
	if err == nil {
		_, err = step(p)
	}
	if err != nil {
		return model.Load{}, err
	}
	return l.describe(name, 1)
}

// Run queues a new run.
func (l *Loads) Run(_ context.Context, caller model.Caller, request model.RunLoad) (model.Load, error) {
	return l.change(request.Name, func(plan) (store.LoadRecord, error) { return l.Store.RunLoad(caller.Name, request) })
}

// Retry lets a failed or cancelled run go on from its checkpoint.
func (l *Loads) Retry(_ context.Context, caller model.Caller, ref model.LoadRef) (model.Load, error) {
	return l.change(ref.Name, func(plan) (store.LoadRecord, error) { return l.Store.RetryLoad(caller.Name, ref.Name) })
}

// Cancel ends the latest run.
func (l *Loads) Cancel(_ context.Context, caller model.Caller, ref model.LoadRef) (model.Load, error) {
	return l.change(ref.Name, func(plan) (store.LoadRecord, error) { return l.Store.CancelLoad(caller.Name, ref.Name) })
}

// Pause stops a load until it is resumed.
func (l *Loads) Pause(_ context.Context, caller model.Caller, ref model.LoadRef) (model.Load, error) {
	return l.change(ref.Name, func(plan) (store.LoadRecord, error) { return l.Store.PauseLoad(caller.Name, ref.Name) })
}

// Resume lets a paused or held load go on.
func (l *Loads) Resume(_ context.Context, caller model.Caller, ref model.LoadRef) (model.Load, error) {
	return l.change(ref.Name, func(p plan) (store.LoadRecord, error) {
		return l.Store.ResumeLoad(caller.Name, ref.Name, p.next(l.Clock.Now()))
	})
}

// Due handles a store.TimerLoad. Times that were missed make one run.
func (l *Loads) Due(_ context.Context, timer store.Timer) error {
	p, err := l.plan(timer.Load)
	if err != nil {
		return err
	}
	return l.Store.LoadDue(timer, p.next(l.Clock.Now()))
}
