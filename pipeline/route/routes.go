package route

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"crowdpick/internal/clock"
	"crowdpick/internal/config"
	"crowdpick/internal/metrics"
	"crowdpick/internal/model"
	"crowdpick/internal/turns"
	"crowdpick/pipeline/strategy"
	"crowdpick/store"
)

// Parts is what routes are made of.
type Parts struct {
	Config     *config.Live
	Store      *store.Store
	Strategies *strategy.Strategies
	Outputs    Outputs
	Clock      clock.Clock
	Log        *slog.Logger
	Metrics    *metrics.Registry
	// Starting ends when nothing new may begin, and Sending when the batches under way must be given up.
	Starting, Sending context.Context
}

// Routes is the routes of one server, and their only writer. It is safe for concurrent use.
type Routes struct {
	Parts
	// serverID tells this server from the other members of a Kafka group.
	serverID string
	table    atomic.Pointer[table]
	memory   memory
	links    links
	counters counters
	tailSeq  atomic.Int64
	// ingesting bounds the requests whose bodies are in memory.
	ingesting turns.Limit

	// editing is held from reading the table to putting the changed one in its place. It guards running and work.Go.
	editing sync.Mutex
	running bool
	work    sync.WaitGroup
}

// table is the routes at one moment. It never changes: a batch sees one table, so a change loses and doubles nothing.
type table struct {
	// routes is oldest first.
	routes  []*version
	byInput map[model.InputName][]*version
	inputs  map[model.InputName]*input
}

// New reads the routes. Nothing moves until Run.
func New(parts Parts) (*Routes, error) {
	r := &Routes{Parts: parts, counters: newCounters(parts.Metrics), ingesting: make(turns.Limit, maxIngests)}
	folder, err := r.Store.FolderID()
	if err != nil {
		return nil, err
	}
	r.serverID = fmt.Sprintf("%016x", xxh3.HashString(folder+r.Config.Get().Server.DataDir))
	saved, err := r.Store.Routes()
	if err != nil {
		return nil, err
	}
	versions := make([]*version, len(saved))
	for i, route := range saved {
		compiled, err := compile(route.RouteSpec)
		if err != nil {
			return nil, fmt.Errorf("route %s: %w", route.Name, err)
		}
		versions[i] = r.newVersion(route, compiled, nil)
		if err := versions[i].runner.recover(); err != nil {
			return nil, err
		}
	}
	r.table.Store(&table{})
	r.setTable(versions)
	r.Metrics.Gauges(r.gauges)
	return r, r.recall()
}

// Run moves events until Starting ends, and returns once no batch is under way.
func (r *Routes) Run() {
	defer context.AfterFunc(r.Sending, r.links.abort)()
	r.editing.Lock()
	r.running = true
	r.startAndStop()
	r.editing.Unlock()
	r.monitor()
	r.editing.Lock()
	r.running = false
	r.editing.Unlock()
	r.work.Wait()
	r.complain("cannot store the latest event ids", r.saveIDs())
}

func (r *Routes) complain(what string, err error) {
	if err != nil {
		r.Log.Error(what, "cause", err)
	}
}

// put makes a route's version the one in force. Like setTable and startAndStop, it needs editing.
func (r *Routes) put(route model.Route, compiled *compiled) *version {
	versions := slices.Clone(r.table.Load().routes)
	at := slices.IndexFunc(versions, func(v *version) bool { return v.RouteID == route.RouteID })
	if at < 0 {
		at, versions = len(versions), append(versions, nil)
	}
	versions[at] = r.newVersion(route, compiled, versions[at])
	r.setTable(versions)
	return versions[at]
}

func (r *Routes) setTable(versions []*version) {
	was, next := r.table.Load(), &table{routes: versions, byInput: map[model.InputName][]*version{}, inputs: map[model.InputName]*input{}}
	for _, v := range versions {
		next.byInput[v.Input] = append(next.byInput[v.Input], v)
		if known := was.inputs[v.Input]; known != nil {
			next.inputs[v.Input] = known
		} else if next.inputs[v.Input] == nil {
			next.inputs[v.Input] = newInput(r, v.Input)
		}
	}
	r.table.Store(next)
	for name, in := range was.inputs {
		if next.inputs[name] == nil && in.listener != nil {
			in.listener.stop()
		}
	}
	r.startAndStop()
}

// startAndStop gives each route its runner, and each input the listener that the config and its routes call for.
func (r *Routes) startAndStop() {
	if !r.running {
		return
	}
	now := r.table.Load()
	for _, v := range now.routes {
		v.runner.start.Do(func() { r.work.Go(v.runner.run) })
	}
	for name, in := range now.inputs {
		in.listenAs(r.sourceOf(name, now.byInput[name]))
	}
}

// needsStore reports whether a route would go wrong if another server had part of its events.
func (t Traits) needsStore() bool { return !t.Plain || !t.Repeatable }

func nudge(bell chan struct{}) {
	select {
	case bell <- struct{}{}:
	default:
	}
}
