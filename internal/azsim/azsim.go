// Package azsim simulates an Azkaban server on loopback, for the demo and for tests.
// It answers in Azkaban's words, and really runs the commands of an uploaded flow.
package azsim

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
)

// Options say how a simulator behaves.
type Options struct {
	// User and Password are the one account.
	User, Password string
	// Dir is where jobs get their working folders; by default, the system's temporary folder.
	Dir string
	// Env is added to this process's environment for each command.
	Env []string
	// Run, if set, is called in the place of each command. Its context ends when the run is killed, and an error fails the job.
	Run func(ctx context.Context, job Job) error
	// KillAfter is how long a command may ignore TERM; by default, Azkaban's 30 s.
	KillAfter time.Duration
}

// Job is one command about to run.
type Job struct {
	ExecID              int64
	Project, Flow, Name string
	// Args is the command, split. Env holds the variables that Azkaban adds.
	Args, Env []string
	// Properties are the job's, resolved, and PropFile is the file that JOB_PROP_FILE names.
	Properties map[string]string
	PropFile   string
	Log        io.Writer
}

// Server is a running simulator.
type Server struct {
	options Options
	addr    string
	// life ends with Close, and work counts the runs that are not over.
	life context.Context
	end  context.CancelFunc
	work sync.WaitGroup

	mu       sync.Mutex
	web      *http.Server
	listener net.Listener
	sessions map[string]bool
	projects map[string]*project
	// runs[n] has the id n+1.
	runs   []*run
	calls  map[string]int
	faults faults
}

// Start listens on a free loopback port, with no projects.
func Start(options Options) (*Server, error) {
	if options.User == "" || options.Password == "" {
		return nil, errors.New("the Azkaban simulator needs a user and a password")
	}
	options.KillAfter = cmp.Or(options.KillAfter, 30*time.Second)
	s := &Server{options: options, sessions: map[string]bool{}, projects: map[string]*project{}, calls: map[string]int{}}
	s.life, s.end = context.WithCancel(context.Background())
	if err := s.listen("127.0.0.1:0"); err != nil {
		return nil, err
	}
	s.addr = s.listener.Addr().String()
	return s, nil
}

func (s *Server) listen(addr string) error {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	web := &http.Server{Handler: http.HandlerFunc(s.serve), ReadHeaderTimeout: time.Minute}
	s.web, s.listener = web, listener
	go func() { _ = web.Serve(listener) }()
	return nil
}

// URL is the address for azkaban.url.
func (s *Server) URL() string { return "http://" + s.addr }

// Close stops listening, kills what is running and waits for it.
func (s *Server) Close() error {
	s.mu.Lock()
	s.end()
	s.mu.Unlock()
	s.Down()
	s.work.Wait()
	return nil
}
