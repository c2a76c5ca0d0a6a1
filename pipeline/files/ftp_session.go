package files

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"os"
	"time"

	"github.com/jlaffaye/ftp"
	"golang.org/x/sys/unix"

	"crowdpick/internal/config"
)

// maxUnsent bounds the bytes that wait in the kernel for their turn; it does not bound those in flight. Megabytes
// waiting there would flow on unseen after our last write, and a slow server would seem silent.
const maxUnsent = 128 << 10

// session is one login. The library has neither deadlines nor cancellation, so the session owns the sockets.
type session struct {
	config config.FTP
	tls    *tls.Config
	// action opens each failure's message.
	action string
	server *ftp.ServerConn

	caller context.Context
	// live ends with caller or by drop, and closes every socket as it does.
	live context.Context
	drop context.CancelCauseFunc

	unbind func() bool
	expiry *time.Timer

	hasControl bool
}

// serve ties the session to a call.
func (c *session) serve(ctx context.Context, action string) {
	c.caller, c.action = ctx, action
	c.unbind = context.AfterFunc(ctx, func() { c.drop(context.Cause(ctx)) })
	if ctx.Err() != nil {
		c.drop(context.Cause(ctx))
	}
}

func (s *ftpStore) connect(ctx context.Context, action string) (*session, error) {
	c := &session{config: s.config, tls: s.tls.Clone()}
	c.live, c.drop = context.WithCancelCause(context.Background())
	c.serve(ctx, action)
	options := []ftp.DialOption{ftp.DialWithDialFunc(c.dial)}
	if c.tls != nil {
		// Servers demand that a data connection resume the TLS session of its own control connection.
		c.tls.ClientSessionCache = tls.NewLRUClientSessionCache(1)
		secure := ftp.DialWithTLS
		if c.config.TLS == config.TLSExplicit {
			secure = ftp.DialWithExplicitTLS
		}
		options = append(options, secure(c.tls))
	}
	var err error
	if c.server, err = ftp.Dial(c.config.Addr, options...); err != nil {
		defer c.drop(nil)
		defer c.unbind()
		return nil, c.greetingFailure(err)
	}
	if err := c.server.Login(c.config.User, string(c.config.Password)); err != nil {
		defer c.quit()
		return nil, c.loginFailure(err)
	}
	return c, nil
}

// quit does not wait for the server.
func (c *session) quit() {
	_ = c.server.Quit()
	c.unbind()
	c.drop(net.ErrClosed)
}

// dial makes the control connection when first called, and data connections after that.
func (c *session) dial(network, addr string) (net.Conn, error) {
	control := !c.hasControl
	c.hasControl = true
	dialer := net.Dialer{Timeout: c.config.Timeout.Duration}
	conn, err := dialer.DialContext(c.live, network, addr)
	if err != nil {
		return nil, dialError{control: control, cause: err}
	}
	forget := context.AfterFunc(c.live, func() { _ = conn.Close() })
	if !control {
		limitUnsent(conn.(*net.TCPConn))
	}
	watched := &watchedConn{Conn: conn, session: c, control: control, forget: forget}
	// The library adds TLS itself only to an explicit control connection.
	if c.tls == nil || control && c.config.TLS == config.TLSExplicit {
		return watched, nil
	}
	return tls.Client(watched, c.tls), nil
}

// limitUnsent ignores errors: a kernel without the option still transfers correctly.
func limitUnsent(conn *net.TCPConn) {
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, maxUnsent)
		})
	}
}

// watchedConn drops its session when the server stays silent, or when the control connection breaks. After a broken
// data connection the session goes on, since the server's reply tells why it broke.
type watchedConn struct {
	net.Conn
	session *session
	control bool
	forget  func() bool
}

func (w *watchedConn) Close() error {
	w.forget()
	return w.Conn.Close()
}

func (w *watchedConn) Read(p []byte) (int, error) {
	_ = w.SetReadDeadline(time.Now().Add(w.session.config.Timeout.Duration))
	n, err := w.Conn.Read(p)
	return n, w.watch(err)
}

// Write waits in short turns, since a deadline that passes does not tell when the last byte went.
func (w *watchedConn) Write(p []byte) (written int, err error) {
	const turns = 8
	for silent := 0; ; {
		_ = w.SetWriteDeadline(time.Now().Add(w.session.config.Timeout.Duration / turns))
		n, err := w.Conn.Write(p[written:])
		if written, silent = written+n, silent+1; n > 0 {
			silent = 0
		}
		if silent == turns || !errors.Is(err, os.ErrDeadlineExceeded) {
			return written, w.watch(err)
		}
	}
}

func (w *watchedConn) watch(err error) error {
	if errors.Is(err, os.ErrDeadlineExceeded) || err != nil && w.control {
		w.session.drop(err)
	}
	return err
}
