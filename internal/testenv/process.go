package testenv

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

const (
	loopback     = "127.0.0.1"
	startTimeout = 2 * time.Minute
	readyPoll    = 20 * time.Millisecond
	// portTries covers another program taking a port between our finding it free and the server binding it.
	portTries = 3
)

var errExited = errors.New("exited while starting")

// process is a running server, with its children in a process group of their own.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
}

// serve runs the command made for a free port, and returns once ready accepts the address.
func serve(logPath string, command func(port string) (*exec.Cmd, error), ready func(addr string) error) (*process, string, error) {
	for try := 1; ; try++ {
		port, err := freePort()
		if err != nil {
			return nil, "", err
		}
		cmd, err := command(port)
		if err != nil {
			return nil, "", err
		}
		p, err := spawn(cmd, logPath)
		if err != nil {
			return nil, "", err
		}
		addr := net.JoinHostPort(loopback, port)
		if err = p.await(func() error { return ready(addr) }); err == nil {
			return p, addr, nil
		}
		p.stop(syscall.SIGKILL)
		if !errors.Is(err, errExited) || try == portTries {
			output, _ := os.ReadFile(logPath)
			return nil, "", fmt.Errorf("%s: %w\n%s", cmd, err, output)
		}
	}
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
	if err != nil {
		return "", err
	}
	defer listener.Close()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, err
}

func spawn(cmd *exec.Cmd, logPath string) (*process, error) {
	log, err := os.Create(logPath)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	cmd.SysProcAttr.Setpgid = true
	dieWithParent(cmd.SysProcAttr)

	p := &process{cmd: cmd, exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux signals the child when the thread that started it ends, so that thread is kept until the child exits.
		runtime.LockOSThread()
		defer close(p.exited)
		err := cmd.Start()
		if started <- err; err == nil {
			_ = cmd.Wait()
		}
	}()
	return p, <-started
}

func (p *process) await(ready func() error) error {
	deadline := time.After(startTimeout)
	for {
		err := ready()
		if err == nil {
			return nil
		}
		select {
		case <-p.exited:
			return fmt.Errorf("%w (%s)", errExited, p.cmd.ProcessState)
		case <-deadline:
			return fmt.Errorf("not ready after %s: %w", startTimeout, err)
		case <-time.After(readyPoll):
		}
	}
}

// stop signals the server and its children, and waits for the server to exit.
func (p *process) stop(signal syscall.Signal) {
	select {
	case <-p.exited: // Its id may belong to another process by now.
	default:
		_ = syscall.Kill(-p.cmd.Process.Pid, signal)
		<-p.exited
	}
}
