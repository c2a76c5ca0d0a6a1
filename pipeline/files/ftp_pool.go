package files

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

// A login costs most servers a process, and one pick makes several calls in a row. Servers count an
// account's sessions, so few are kept, and not for long.
const (
	maxIdleSessions = 4
	idleFor         = 2 * time.Second
)

// idleSessions holds those whose last call went well.
type idleSessions struct {
	mu       sync.Mutex
	sessions []*session
}

// take gives an idle session that still answers, or else a new one.
func (s *ftpStore) take(ctx context.Context, action string) (*session, error) {
	s.idle.mu.Lock()
	var c *session
	// A session learns of ctx's end a moment late, in which a call that was already cancelled could do its work.
	if last := len(s.idle.sessions) - 1; last >= 0 && ctx.Err() == nil {
		c, s.idle.sessions = s.idle.sessions[last], s.idle.sessions[:last]
		c.expiry.Stop()
	}
	s.idle.mu.Unlock()
	if c != nil {
		if c.serve(ctx, action); c.server.NoOp() == nil {
			return c, nil
		}
		c.quit()
	}
	return s.connect(ctx, action)
}

// giveBack ends a call. After a fault the session's state is not known, so no other call inherits it.
func (s *ftpStore) giveBack(c *session, outcome error) {
	s.idle.mu.Lock()
	kept := (outcome == nil || errors.Is(outcome, errMissing)) && c.unbind() && c.live.Err() == nil && len(s.idle.sessions) < maxIdleSessions
	if kept {
		s.idle.sessions, c.expiry = append(s.idle.sessions, c), time.AfterFunc(idleFor, func() { s.expire(c) })
	}
	s.idle.mu.Unlock()
	if !kept {
		c.quit()
	}
}

func (s *ftpStore) expire(c *session) {
	s.idle.mu.Lock()
	at := slices.Index(s.idle.sessions, c)
	if at >= 0 {
		s.idle.sessions = slices.Delete(s.idle.sessions, at, at+1)
	}
	s.idle.mu.Unlock()
	if at >= 0 {
		c.quit()
	}
}
