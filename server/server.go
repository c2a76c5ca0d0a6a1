// Package server wires the parts together and serves the HTTP API. It holds no business rules.
package server

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"crowdpick/internal/clock"
	"crowdpick/internal/config"
	"crowdpick/internal/metrics"
	"crowdpick/pipeline/alert"
	"crowdpick/pipeline/audience"
	"crowdpick/pipeline/azkaban"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/health"
	"crowdpick/pipeline/hourly"
	"crowdpick/pipeline/intake"
	"crowdpick/pipeline/load"
	"crowdpick/pipeline/operation"
	"crowdpick/pipeline/output"
	"crowdpick/pipeline/packs"
	"crowdpick/pipeline/person"
	"crowdpick/pipeline/pick"
	"crowdpick/pipeline/policy"
	"crowdpick/pipeline/profile"
	"crowdpick/pipeline/push"
	"crowdpick/pipeline/queue"
	eventroute "crowdpick/pipeline/route"
	"crowdpick/pipeline/rules"
	"crowdpick/pipeline/schedule"
	"crowdpick/pipeline/strategy"
	"crowdpick/pipeline/timers"
	"crowdpick/pipeline/unknown"
	"crowdpick/pipeline/unsubscribe"
	"crowdpick/pipeline/upkeep"
	"crowdpick/store"
)

// Options replace the machine's clock and the silent log.
type Options struct {
	Clock clock.Clock
	Log   *slog.Logger
	// ConfigPath is the file that Reload reads.
	ConfigPath string
	// Stall is how long a client may stand still within a request, if not a minute.
	Stall time.Duration
}

// Server is a running crowdpick.
type Server struct {
	config     *config.Live
	configPath string
	loaded     atomic.Pointer[loaded]
	reloading  sync.Mutex

	clock        clock.Clock
	log          *slog.Logger
	metrics      *metrics.Registry
	refusals     metrics.Counter
	store        *store.Store
	files        files.Store
	picker       *pick.Picker
	rules        *rules.Rules
	strategies   *strategy.Strategies
	packs        *packs.Packs
	schedules    *schedule.Schedules
	pushes       *push.Pushes
	policies     *policy.Policies
	people       *person.People
	profiles     *profile.Profiles
	loads        *load.Loads
	hourly       *hourly.Runs
	outputs      *output.Outputs
	events       *eventroute.Routes
	intake       *intake.Intake
	queues       *queue.Queues
	alerts       *alert.Alerts
	audiences    *audience.Audiences
	unknown      *unknown.Reasons
	keeper       *upkeep.Keeper
	monitor      *health.Monitor
	unsubscribes *unsubscribe.Unsubscribes

	// The API comes first, and then any second address for executors.
	https     []*http.Server
	addresses []net.Addr
	failed    chan error
	stall     time.Duration

	phases
	// pushesDone is closed once no batch is under way, and none will be.
	pushesDone chan struct{}
	work       sync.WaitGroup
	close      func() error
}

// Start opens the data folder, takes up the work that was left in it, and serves the API.
func Start(cfg *config.Config, options Options) (*Server, error) {
	s := &Server{
		config: config.NewLive(cfg), configPath: options.ConfigPath, failed: make(chan error, 2),
		metrics: metrics.New(), stall: cmp.Or(options.Stall, defaultStall), pushesDone: make(chan struct{}),
		clock: cmp.Or[clock.Clock](options.Clock, clock.System{}), log: cmp.Or(options.Log, slog.New(slog.DiscardHandler)),
	}
	var err error
	// The store comes first: its lock is what keeps a second server away from the folder.
	s.store, err = store.Open(cfg.Server.DataDir, store.Options{
		Clock: s.clock, Location: cfg.Server.Timezone.Location, PriorityAging: cfg.Pick.PriorityAging.Duration,
	})
	if err != nil {
		return nil, err
	}
	s.phases = newPhases()
	if err = s.wire(s.working); err == nil {
		s.declareMetrics()
		err = s.start(s.working)
	}
	if err != nil {
		return nil, errors.Join(err, s.stop())
	}
	s.close = sync.OnceValue(s.stop)
	return s, nil
}

func (s *Server) wire(ctx context.Context) (err error) {
	cfg := s.config.Get()
	if s.files, err = files.New(cfg); err != nil {
		return err
	}
	if err := s.openProfiles(cfg); err != nil {
		return err
	}
	first, err := s.load(cfg)
	if err != nil {
		return err
	}
	s.loaded.Store(first)
	var cluster *azkaban.Client
	if cfg.Azkaban != nil {
		cluster = azkaban.New(*cfg.Azkaban)
	}
	s.monitor = health.NewMonitor(s.store, s.files, cluster, s.clock)
	s.monitor.Watch(cfg, first.catalog)
	if s.strategies, err = strategy.New(s.config, s.store); err != nil {
		return err
	}
	s.picker, err = pick.New(ctx, pick.Parts{
		Config: s.config, Store: s.store, Selector: s.selector, Operations: operation.New(cfg, s.files), Files: s.files, Azkaban: cluster, CallbackURL: s.callbackURL,
		Clock: s.clock, Log: s.log, Metrics: s.metrics, Failed: s.monitor.Doubt, Strategies: s.strategies,
	})
	if err != nil {
		return err
	}
	s.rules = rules.New(s.config, s.store, s.selector, s.files)
	s.packs = packs.New(s.store, s.files, s.picker)
	s.unsubscribes, err = unsubscribe.New(unsubscribe.Parts{Config: s.config, Store: s.store, Selector: s.selector, Clock: s.clock, PublicURL: s.publicURL})
	if err != nil {
		return err
	}
	if s.policies, err = policy.New(policy.Parts{Config: s.config, Store: s.store, Files: s.files, Unsubscribes: s.unsubscribes}); err != nil {
		return err
	}
	s.pushes, err = push.New(push.Parts{
		Config: s.config, Store: s.store, Files: s.files, Selector: s.selector, Operations: s.picker.Operations, Picker: s.picker, Packs: s.packs, Clock: s.clock, Log: s.log,
		Metrics: s.metrics, Sending: s.sending, Strategies: s.strategies, Unsubscribes: s.unsubscribes, Policies: s.policies,
	})
	if err != nil {
		return err
	}
	s.schedules = schedule.New(s.store, s.rules, s.pushes.CheckFollowing)
	s.keeper = &upkeep.Keeper{Config: s.config, Snapshots: s.store, Live: s.store, Files: s.files, Clock: s.clock}
	s.audiences, err = audience.New(audience.Parts{Config: s.config, Store: s.store, Files: s.files, Profiles: s.profiles, Log: s.log, Remove: s.keeper.Remove, Mask: s.rules.MaskCondition})
	if err != nil {
		return err
	}
	s.alerts, s.unknown = alert.New(s.config, s.store, s.metrics), unknown.New(s.store)
	s.hourly = hourly.New(s.pushes)
	if s.outputs, err = output.New(s.pushes, s.profiles, s.hourly); err != nil {
		return err
	}
	s.people = person.New(s.picker, s.pushes, s.outputs)
	if err := s.openEvents(); err != nil {
		return err
	}
	s.intake = intake.New(s.picker)
	s.queues = queue.New(s.config, s.store, s.picker)
	return s.openLoads()
}

func (s *Server) start(ctx context.Context) error {
	interrupted, err := s.store.RequeueInterrupted()
	if err != nil {
		return err
	}
	if interrupted > 0 {
		s.log.Info("queued again the picks that the last stop interrupted", "picks", interrupted)
	}
	if err := s.pushes.Recover(); err != nil {
		return err
	}
	if err := s.listen(ctx, "server.listen", s.config.Get().Server.Listen, s.routes()); err != nil {
		return err
	}
	if address := s.config.Get().Server.CallbackListen; address != "" {
		if err := s.listen(ctx, "server.callback_listen", address, s.executorRoutes()); err != nil {
			return err
		}
	}
	waker := timers.Waker{Store: s.store, Clock: s.clock, Log: s.log}
	s.work.Go(func() { s.queues.Dispatch(ctx, waker) })
	s.work.Go(func() { waker.Fire(ctx, store.TimerTimeout, s.picker.TimeOut) })
	s.work.Go(func() { waker.Fire(s.starting, store.TimerResume, s.picker.ResumeDue) })
	s.work.Go(func() { waker.Fire(s.starting, store.TimerRetry, s.picker.RetryDue) })
	s.work.Go(func() { waker.Fire(ctx, store.TimerCleanup, s.keeper.Removing(s.picker.CleanUp)) })
	s.work.Go(func() { waker.Fire(ctx, store.TimerForget, s.keeper.Removing(s.pushes.Forget)) })
	s.work.Go(func() { s.tidyProfiles(waker) })
	s.work.Go(func() { s.keeper.Retain(s.starting, waker) })
	s.work.Go(func() { s.outputs.Retain(s.starting, waker) })
	s.work.Go(func() { waker.Fire(s.starting, store.TimerCut, s.packs.CutDue) })
	s.work.Go(func() { waker.Fire(s.starting, store.TimerSchedule, s.schedules.RunDue) })
	s.work.Go(func() { waker.Loop(s.starting, "held runs", s.schedules.RunFreed) })
	s.work.Go(func() { waker.Fire(s.starting, store.TimerFollow, s.pushes.FollowDue) })
	s.work.Go(func() {
		defer close(s.pushesDone)
		var routing sync.WaitGroup
		defer routing.Wait()
		routing.Go(s.events.Run)
		s.pushes.Dispatch(s.starting, waker)
	})
	if s.config.Get().Push.ResultsBroker != "" {
		s.work.Go(func() { s.consumeResults(ctx) })
	}
	s.work.Go(func() { waker.Fire(s.starting, store.TimerHour, s.hourly.HourDue) })
	s.work.Go(func() { waker.Fire(s.starting, store.TimerRerun, s.hourly.RerunDue) })
	s.work.Go(func() { s.hourly.Work(s.starting, waker) })
	s.work.Go(func() { s.audiences.Follow(s.starting, waker) })
	s.work.Go(func() { s.alerts.Dispatch(s.starting, waker) })
	s.work.Go(func() { s.alerts.WatchSchedules(s.starting, waker) })
	s.work.Go(func() { s.unknown.Follow(s.starting, waker) })
	s.work.Go(func() { s.loads.Dispatch(s.starting, waker) })
	s.work.Go(func() { waker.Fire(s.starting, store.TimerLoad, s.loads.Due) })
	s.work.Go(func() { s.monitor.Run(ctx) })
	return nil
}

// Failed receives the cause if the API stops by itself.
func (s *Server) Failed() <-chan error { return s.failed }
