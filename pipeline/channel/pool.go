package channel

import "sync"

// pool keeps the connections that nobody is using. Each serves one sender at a time, so that
// dropping it to end a wait harms no other.
type pool[Conn interface{ Close() }] struct {
	mu     sync.Mutex
	idle   []Conn
	closed bool
}

func (p *pool[Conn]) take() (conn Conn, found bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.idle) - 1
	if last < 0 {
		return conn, false
	}
	conn, p.idle = p.idle[last], p.idle[:last]
	return conn, true
}

func (p *pool[Conn]) keep(conn Conn) {
	p.mu.Lock()
	closed := p.closed
	if !closed {
		p.idle = append(p.idle, conn)
	}
	p.mu.Unlock()
	if closed {
		conn.Close()
	}
}

func (p *pool[Conn]) close() {
	p.mu.Lock()
	idle := p.idle
	p.idle, p.closed = nil, true
	p.mu.Unlock()
	var closing sync.WaitGroup
	for _, conn := range idle {
		closing.Go(conn.Close)
	}
	closing.Wait()
}
