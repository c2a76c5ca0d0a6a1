package health

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"crowdpick/internal/clock"
	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/source"
	"crowdpick/store"
)

const probeInterval = 30 * time.Second

// Monitor keeps a recent verdict on each outside system, so that asking costs no wait.
type Monitor struct {
	store  *store.Store
	clock  clock.Clock
	probes []probe
	latest atomic.Pointer[[]model.Check]
}

// NewMonitor makes a Monitor.
func NewMonitor(cfg *config.Config, records *store.Store, catalog *source.Catalog, stored files.Store, clock clock.Clock) *Monitor {
	reach := probe{filesName(cfg), func(ctx context.Context) (string, error) { return "reachable", stored.Ping(ctx) }}
	m := &Monitor{store: records, clock: clock, probes: slices.Concat([]probe{reach}, databaseProbes(cfg, catalog), sourceProbes(cfg, catalog))}
	m.latest.Store(new([]model.Check))
	return m
}

// Run probes until ctx ends.
func (m *Monitor) Run(ctx context.Context) {
	for ctx.Err() == nil {
		ring, stop := m.clock.Alarm(m.clock.Now().Add(probeInterval))
		m.latest.Store(new(runAll(ctx, m.store.Now, m.probes)))
		select {
		case <-ctx.Done():
		case <-ring:
		}
		stop()
	}
}

// Checks gives the store's health and the latest verdicts.
func (m *Monitor) Checks() []model.Check {
	return append([]model.Check{verdict("store", m.store.Now(), "writable", m.store.Health())}, *m.latest.Load()...)
}
