// Package server wires the parts together and serves the HTTP API. It holds no business rules.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"crowdpick/internal/clock"
	"crowdpick/internal/config"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/health"
	"crowdpick/pipeline/lists"
	"crowdpick/pipeline/packs"
	"crowdpick/pipeline/pick"
	"crowdpick/pipeline/queue"
	"crowdpick/pipeline/rules"
	"crowdpick/pipeline/selection"
	"crowdpick/pipeline/source"
	"crowdpick/pipeline/timers"
	"crowdpick/store"
)

const (
	headerTimeout   = 10 * time.Second
	idleTimeout     = 2 * time.Minute
	shutdownTimeout = 3 * time.Second
)

// Options replace the machine's clock and the silent log.
type Options struct {
	Clock clock.Clock
	Log   *slog.Logger
}

// Server is a running crowdpick.
type Server struct {
	config  *config.Config
	clock   clock.Clock
	log     *slog.Logger
	tokens  tokens
	store   *store.Store
	catalog *source.Catalog
	picker  *pick.Picker
	rules   *rules.Rules
	packs   *packs.Packs
	queues  *queue.Queues
	monitor *health.Monitor

	http     *http.Server
	address  net.Addr
	failed   chan error
	stopWork context.CancelFunc
	work     sync.WaitGroup
	close    func() error
}

// Start opens the data folder, takes up the work that was left in it, and serves the API.
func Start(cfg *config.Config, options Options) (*Server, error) {
	s := &Server{
		config: cfg, failed: make(chan error, 1),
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
	if err = s.wire(); err == nil {
		err = s.start()
	}
	if err != nil {
		return nil, errors.Join(err, s.store.Close())
	}
	s.close = sync.OnceValue(s.stop)
	return s, nil
}

func (s *Server) wire() error {
	catalog, err := source.NewCatalog(s.config)
	if err != nil {
		return err
	}
	stored, err := files.New(s.config)
	if err != nil {
		return err
	}
	if s.tokens, err = loadTokens(s.config); err != nil {
		return err
	}
	s.monitor = health.NewMonitor(s.config, s.store, catalog, stored, s.clock)
	selector := selection.NewSelector(s.config, catalog, lists.New(s.config, stored, s.store.Package))
	if s.picker, err = pick.New(pick.Parts{Config: s.config, Store: s.store, Selector: selector, Files: stored, Clock: s.clock, Log: s.log, Failed: s.monitor.Doubt}); err != nil {
		return err
	}
	s.catalog = catalog
	s.rules = rules.New(s.config, s.store, selector)
	s.packs = packs.New(s.store, stored, s.picker)
	s.queues = queue.New(s.config, s.store, s.picker)
	return nil
}

func (s *Server) start() error {
	interrupted, err := s.store.RequeueInterrupted()
	if err != nil {
		return err
	}
	if interrupted > 0 {
		s.log.Info("queued again the picks that the last stop interrupted", "picks", interrupted)
	}
	listener, err := net.Listen("tcp", s.config.Server.Listen)
	if err != nil {
		return fmt.Errorf("%w; stop what uses that address, or change server.listen", err)
	}
	s.address = listener.Addr()

	var ctx context.Context
	ctx, s.stopWork = context.WithCancel(context.Background())
	waker := timers.Waker{Store: s.store, Clock: s.clock, Log: s.log}
	s.work.Go(func() { s.queues.Dispatch(ctx, waker) })
	s.work.Go(func() { waker.Fire(ctx, store.TimerTimeout, s.picker.TimeOut) })
	s.work.Go(func() { waker.Fire(ctx, store.TimerRetry, s.picker.RetryDue) })
	s.work.Go(func() { waker.Fire(ctx, store.TimerCleanup, s.picker.CleanUp) })
	s.work.Go(func() { s.monitor.Run(ctx) })

	s.http = &http.Server{
		Handler: s.router(), ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout,
		BaseContext: func(net.Listener) context.Context { return ctx },
		ErrorLog:    slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	s.work.Go(func() {
		if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.failed <- err
		}
	})
	return nil
}

// URL is where the API is served.
func (s *Server) URL() string { return "http://" + s.address.String() }

// Failed receives the cause if the API stops by itself.
func (s *Server) Failed() <-chan error { return s.failed }

// Close stops the server. Running picks are broken off, and begin again at the next start.
func (s *Server) Close() error { return s.close() }

// stop ends the work and the open streams first, lets requests finish their answers, and closes the store last.
func (s *Server) stop() error {
	s.stopWork()
	ctx, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
	defer cancel()
	if s.http.Shutdown(ctx) != nil {
		_ = s.http.Close() // Only clients that do not read or do not send are left.
	}
	s.work.Wait()
	return s.store.Close()
}
