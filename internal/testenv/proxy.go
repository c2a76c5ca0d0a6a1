package testenv

import (
	"context"
	"io"
	"math"
	"net"
	"sync"
	"testing"
)

// Proxy forwards loopback TCP connections to a target, and breaks them on request.
type Proxy struct {
	Addr    string
	faulted chan struct{}

	mu    sync.Mutex
	fault fault
}

// fault is what happens to each connection once limit bytes have gone from the target to the client.
type fault struct {
	limit int64
	stall bool
	// lifted is closed when another fault, or none, takes this one's place.
	lifted chan struct{}
}

// NewProxy runs a healthy proxy for the length of the test.
func NewProxy(t testing.TB, target string) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
	if err != nil {
		t.Fatal(err)
	}
	p := &Proxy{
		Addr:    listener.Addr().String(),
		faulted: make(chan struct{}, 1),
		fault:   fault{limit: math.MaxInt64, lifted: make(chan struct{})},
	}
	// Not t.Context, which ends before the cleanups that may still talk through the proxy.
	ctx, cancel := context.WithCancel(context.WithoutCancel(t.Context()))
	var running sync.WaitGroup
	running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() { p.forward(ctx, client, target) })
		}
	})
	t.Cleanup(func() {
		cancel()
		_ = listener.Close()
		running.Wait()
	})
	return p
}

// CutAfter closes each connection, open or new, once n bytes have gone from the target to the client on it.
func (p *Proxy) CutAfter(n int64) { p.arm(n, false) }

// StallAfter is like CutAfter, but the connection stays open and goes silent.
func (p *Proxy) StallAfter(n int64) { p.arm(n, true) }

// Heal lifts the fault. Stalled connections carry on where they stopped.
func (p *Proxy) Heal() { p.replace(math.MaxInt64, false) }

// Faulted yields a value once a fault has struck since the last CutAfter, StallAfter or receive.
func (p *Proxy) Faulted() <-chan struct{} { return p.faulted }

func (p *Proxy) arm(limit int64, stall bool) {
	select {
	case <-p.faulted:
	default:
	}
	p.replace(limit, stall)
}

func (p *Proxy) replace(limit int64, stall bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.fault.lifted)
	p.fault = fault{limit: limit, stall: stall, lifted: make(chan struct{})}
}

func (p *Proxy) current() fault {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.fault
}

func (p *Proxy) forward(ctx context.Context, client net.Conn, target string) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	defer client.Close()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", target)
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() {
		_ = client.Close()
		_ = server.Close()
	})
	go func() {
		defer hangUp()
		_, _ = io.Copy(server, client)
	}()
	_, _ = io.Copy(&faultyWriter{proxy: p, client: client, hungUp: ctx.Done()}, server)
}

// faultyWriter is the way from the target to one client.
type faultyWriter struct {
	proxy  *Proxy
	client net.Conn
	hungUp <-chan struct{}
	sent   int64
}

func (w *faultyWriter) Write(data []byte) (written int, err error) {
	for {
		fault := w.proxy.current()
		allowed := min(int64(len(data)-written), max(fault.limit-w.sent, 0))
		n, err := w.client.Write(data[written:][:allowed])
		written += n
		w.sent += int64(n)
		if err != nil || w.sent < fault.limit {
			return written, err
		}
		select {
		case w.proxy.faulted <- struct{}{}:
		default:
		}
		if !fault.stall {
			return written, net.ErrClosed
		}
		select {
		case <-fault.lifted:
		case <-w.hungUp:
			return written, net.ErrClosed
		}
	}
}
