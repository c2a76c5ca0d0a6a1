package health

import (
	"context"
	"slices"
	"sync"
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
	store   *store.Store
	files   files.Store
	cluster *azkaban.Client
	clock   clock.Clock
	probes  atomic.Pointer[[]probe]
	doubt   chan struct{}
	latest  atomic.Pointer[[]model.Check]

	mu       sync.Mutex
	warnings []model.Check
}

// NewMonitor makes a Monitor. Call Watch before Run.
func NewMonitor(records *store.Store, stored files.Store, cluster *azkaban.Client, clock clock.Clock) *Monitor {
	m := &Monitor{store: records, files: stored, cluster: cluster, clock: clock, doubt: make(chan struct{}, 1)}
	m.latest.Store(new([]model.Check))
	return m
}

// Watch makes the systems of a config the ones that are tried.
func (m *Monitor) Watch(cfg *config.Config, catalog *source.Catalog) {
	reach := probe{filesName(cfg), func(ctx context.Context) (string, error) { return "reachable", m.files.Ping(ctx) }}
	probes := slices.Concat([]probe{reach}, azkabanProbes(cfg, m.cluster, false), databaseProbes(cfg, catalog), sourceProbes(cfg, catalog), channelProbes(cfg))
	if m.probes.Swap(&probes) != nil {
		m.Doubt()
	}
}

// Warn shows a warning under a name until it is replaced. An empty message withdraws it.
func (m *Monitor) Warn(name, message string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.warnings = slices.DeleteFunc(m.warnings, func(check model.Check) bool { return check.Name == name })
	if message != "" {
		m.warnings = append(m.warnings, verdict(name, m.store.Now(), "", warning(message)))
	}
}

// Run probes until ctx ends.
func (m *Monitor) Run(ctx context.Context) {
	for ctx.Err() == nil {
		began, interval := m.clock.Now(), probeInterval
		checks := runAll(ctx, m.store.Now, *m.probes.Load())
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

// Checks gives the store's health, the warnings and the latest verdicts.
func (m *Monitor) Checks() []model.Check {
	own := verdict("store", m.store.Now(), "writable", m.store.Health())
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Concat([]model.Check{own}, m.warnings, *m.latest.Load())
}
