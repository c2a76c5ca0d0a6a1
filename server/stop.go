package server

import (
	"context"
	"time"
)

const (
	shutdownTimeout = 3 * time.Second
	// batchGrace is how long a stop without a drain waits for the answer to a batch that is under way.
	batchGrace = 5 * time.Second
)

// phase is a part of the server's life, and the means to end it.
type phase struct {
	context.Context
	end context.CancelFunc
}

func newPhase(within context.Context) phase {
	ctx, end := context.WithCancel(within)
	return phase{ctx, end}
}

// phases are ended in this order by a drain.
type phases struct {
	// starting covers the loops that begin work.
	starting phase
	// streaming covers the feeds, which never end by themselves.
	streaming phase
	// sending covers the batches under way.
	sending phase
	// working covers all else, requests too.
	working phase
}

func newPhases() phases {
	working := newPhase(context.Background())
	return phases{starting: newPhase(working), streaming: newPhase(working), sending: newPhase(context.Background()), working: working}
}

// Drain starts nothing new, lets the picks, batches and requests under way finish, and then stops the
// server. What is unfinished after server.drain, or when ctx ends, is taken up at the next start.
func (s *Server) Drain(ctx context.Context) error {
	limit := s.config.Get().Server.Drain.Duration
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ring, stop := s.clock.Alarm(s.clock.Now().Add(limit))
	defer stop()
	go func() {
		select {
		case <-ring:
			cancel()
		case <-ctx.Done():
		}
	}()

	s.queues.StartNoMore()
	s.starting.end()
	s.monitor.Warn("server", "stopping: nothing new starts until it is back")
	s.log.Info("draining", "limit", limit.String())
	s.queues.AwaitIdle(ctx)
	select {
	case <-s.pushesDone:
	case <-ctx.Done():
	}
	s.streaming.end()
	s.closeListeners(ctx)
	if ctx.Err() != nil {
		s.log.Warn("the drain was cut short; unfinished work is taken up at the next start")
	}
	s.sending.end()
	return s.Close()
}

// Close stops the server now. Running picks are broken off, and begin again at the next start.
func (s *Server) Close() error { return s.close() }

// closeListeners lets requests finish their answers until ctx ends.
func (s *Server) closeListeners(ctx context.Context) {
	for _, server := range s.https {
		if server.Shutdown(ctx) != nil {
			_ = server.Close() // Its clients are cut off, which is all that is left to do.
		}
	}
}

// stop ends the work and the open streams first, and closes the store last.
func (s *Server) stop() error {
	s.working.end()
	defer s.sending.end()
	defer time.AfterFunc(batchGrace, s.sending.end).Stop()
	ctx, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
	defer cancel()
	s.closeListeners(ctx)
	s.work.Wait()
	if s.pushes != nil {
		s.pushes.Close()
		s.policies.Close()
	}
	if s.profiles != nil {
		if err := s.profiles.Close(); err != nil {
			s.log.Error("changes of profiles that were never acknowledged are not kept", "cause", err)
		}
	}
	return s.store.Close()
}
