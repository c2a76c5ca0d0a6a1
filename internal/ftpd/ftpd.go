// Package ftpd is the embedded FTP server of the demo, and of tests that have only Go. It listens on loopback alone.
package ftpd

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"sync"
	"time"

	goftp "goftp.io/server/v2"
	"goftp.io/server/v2/driver/file"

	"crowdpick/internal/config"
)

const (
	user            = "crowdpick"
	anyLoopbackPort = "127.0.0.1:0"
)

// Options say what a Server serves, and how badly.
type Options struct {
	// Root is the local folder behind the FTP path "/". It is made if missing.
	Root string
	// BytesPerSecond paces each transfer; 0 leaves them unpaced.
	BytesPerSecond int64
	// RefuseUpload, if set, is asked before each upload, from many goroutines. An error becomes a 4xx reply.
	RefuseUpload func(path string) error
}

// Server is a running FTP server.
type Server struct {
	options Options
	config  config.FTP
	// open ends with Close, and takes every socket with it.
	open    context.Context
	shut    context.CancelFunc
	running sync.WaitGroup
}

// Start serves options.Root on a free port.
func Start(options Options) (*Server, error) {
	if err := os.MkdirAll(options.Root, 0o700); err != nil {
		return nil, fmt.Errorf("make the embedded FTP server's folder: %w", err)
	}
	driver, err := file.NewDriver(options.Root)
	if err != nil {
		return nil, err
	}
	s, password := &Server{options: options}, rand.Text()
	engine, err := goftp.NewServer(&goftp.Options{
		Commands: s.commands(),
		Driver:   driver,
		Auth:     &goftp.SimpleAuth{Name: user, Password: password},
		Perm:     goftp.NewSimplePerm(user, user),
		Logger:   &goftp.DiscardLogger{},
	})
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", anyLoopbackPort)
	if err != nil {
		return nil, fmt.Errorf("start the embedded FTP server: %w", err)
	}
	s.config = config.FTP{
		Addr:     listener.Addr().String(),
		User:     user,
		Password: config.Secret(password),
		Dir:      "/packages",
		TLS:      config.TLSNone,
		Timeout:  config.Duration{Duration: 30 * time.Second},
	}
	s.open, s.shut = context.WithCancel(context.Background())
	// Not the library's Shutdown, which races with Serve and leaves the sessions running.
	context.AfterFunc(s.open, func() { _ = listener.Close() })
	s.running.Go(func() { _ = engine.Serve(sessionListener{listener, s}) })
	return s, nil
}

// Config is the [ftp] section that reaches the server.
func (s *Server) Config() config.FTP { return s.config }

// Close cuts every connection, and returns once nothing touches the files any more.
func (s *Server) Close() error {
	s.shut()
	s.running.Wait()
	return nil
}

// sessionListener ties each session to the server's life.
type sessionListener struct {
	net.Listener
	server *Server
}

func (l sessionListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	l.server.running.Add(1)
	untie := context.AfterFunc(l.server.open, func() { _ = conn.Close() })
	return sessionConn{conn, sync.OnceFunc(func() {
		untie()
		l.server.running.Done()
	})}, nil
}

// sessionConn reports the end of its session, whose last act is to close it.
type sessionConn struct {
	net.Conn
	ended func()
}

func (c sessionConn) Close() error {
	defer c.ended()
	return c.Conn.Close()
}
