package health

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"crowdpick/internal/clock"
	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/azkaban"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/source"
	"crowdpick/store"
)

const (
	probeInterval = 30 * time.Second
	// faultInterval shows soon that something has been mended.
	faultInterval = 5 * time.Second
)

// Monitor keeps a recent verdict on each outside system, so that asking costs no wait.
type Monitor struct {
	store  *store.Store
	clock  clock.Clock
	probes []probe
	doubt  chan struct{}
	latest atomic.Pointer[[]model.Check]
}

// NewMonitor makes a Monitor.
func NewMonitor(cfg *config.Config, records *store.Store, catalog *source.Catalog, stored files.Store, cluster *azkaban.Client, clock clock.Clock) *Monitor {
	reach := probe{filesName(cfg), func(ctx context.Context) (string, error) { return "reachable", stored.Ping(ctx) }}
	m := &Monitor{store: records, clock: clock, doubt: make(chan struct{}, 1), probes: slices.Concat([]probe{reach}, azkabanProbes(cfg, cluster, false), databaseProbes(cfg, catalog), sourceProbes(cfg, catalog), channelProbes(cfg))}
	m.latest.Store(new([]model.Check))
	return m
}

// Run probes until ctx ends.
func (m *Monitor) Run(ctx context.Context) {
	for ctx.Err() == nil {
		began, interval := m.clock.Now(), probeInterval
		checks := runAll(ctx, m.store.Now, m.probes)
		if slices.ContainsFunc(checks, func(check model.Check) bool { return check.State == model.CheckFailed }) {
			interval = faultInterval
		}
		ring, stop := m.clock.Alarm(began.Add(interval))
		m.latest.Store(&checks)
		select {
		case <-m.doubt:
		case <-ctx.Done():
		case <-ring:
		}
		stop()
	}
}

// Doubt asks for new verdicts now, as when a pick has failed.
func (m *Monitor) Doubt() {
	select {
	case m.doubt <- struct{}{}:
	default:
	}
}

// Checks gives the store's health and the latest verdicts.
func (m *Monitor) Checks() []model.Check {
	return append([]model.Check{verdict("store", m.store.Now(), "writable", m.store.Health())}, *m.latest.Load()...)
}
