package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"time"
)

const (
	headerTimeout = 10 * time.Second
	idleTimeout   = 2 * time.Minute
	// A body or an answer may take any time in all, but not stand still for defaultStall.
	defaultStall = time.Minute
	// writeStep is how much of an answer must be taken within that time.
	writeStep = 32 << 10
)

func (s *Server) listen(ctx context.Context, key, address string, routes []route) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("%w; stop what uses that address, or change %s", err, key)
	}
	listener = patientListener{listener, s.stall}
	if s.config.Get().Server.TLSCert != "" {
		listener = tls.NewListener(listener, &tls.Config{
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return s.loaded.Load().certificate, nil },
		})
	}
	server := &http.Server{
		Handler: withPatientBody(s.router(routes), s.stall), ReadHeaderTimeout: min(headerTimeout, s.stall), IdleTimeout: idleTimeout,
		BaseContext: func(net.Listener) context.Context { return ctx },
		ErrorLog:    slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	s.https, s.addresses = append(s.https, server), append(s.addresses, listener.Addr())
	s.work.Go(func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.failed <- err
		}
	})
	return nil
}

// URL is where the API is served.
func (s *Server) URL() string { return s.config.Get().Server.URLOf(s.addresses[0].String()) }

// patientListener drops a client that stops taking its answer, whichever route writes it.
type patientListener struct {
	net.Listener
	stall time.Duration
}

func (l patientListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return patientConn{conn, l.stall}, nil
}

type patientConn struct {
	net.Conn
	stall time.Duration
}

func (c patientConn) Write(data []byte) (written int, err error) {
	for step := range slices.Chunk(data, writeStep) {
		n := 0
		if err = c.SetWriteDeadline(time.Now().Add(c.stall)); err == nil {
			n, err = c.Conn.Write(step)
		}
		if written += n; err != nil {
			_ = c.Close() // Or TLS would wait as long again to say goodbye.
			break
		}
	}
	return written, err
}

// CloseWrite lets net/http deliver a refusal to a client that is still sending.
func (c patientConn) CloseWrite() error { return c.Conn.(*net.TCPConn).CloseWrite() }

// withPatientBody drops a client that stops sending its body, also one that no route reads.
func withPatientBody(next http.Handler, stall time.Duration) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Body != http.NoBody {
			body := &patientBody{ReadCloser: r.Body, control: http.NewResponseController(w), stall: stall}
			_ = body.extend() // It fails only if the caller has left.
			// net/http looks at the body of its own request once the route is done.
			r = r.WithContext(r.Context())
			r.Body = body
		}
		next.ServeHTTP(w, r)
	})
}

type patientBody struct {
	io.ReadCloser
	control *http.ResponseController
	stall   time.Duration
	// After the end, net/http lifts the deadline, and a new one would cancel the request.
	ended bool
}

func (b *patientBody) extend() error { return b.control.SetReadDeadline(time.Now().Add(b.stall)) }

func (b *patientBody) Read(into []byte) (int, error) {
	if !b.ended {
		if err := b.extend(); err != nil {
			return 0, err
		}
	}
	n, err := b.ReadCloser.Read(into)
	b.ended = err != nil
	return n, err
}
