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
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/health"
	"crowdpick/pipeline/hourly"
	"crowdpick/pipeline/intake"
	"crowdpick/pipeline/load"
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
	s.startWork(ctx)
	return nil
}

// Failed receives the cause if the API stops by itself.
func (s *Server) Failed() <-chan error { return s.failed }
