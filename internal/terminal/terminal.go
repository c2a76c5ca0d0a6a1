// Package terminal runs the console on a pseudo-terminal and reads its screen, for the benchmark and the README's picture.
package terminal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
)

const patience = time.Minute

// answers holds what a dark xterm says to the questions that the console asks at its start.
var answers = map[string]string{"\x1b]11;?\x1b\\": "\x1b]11;rgb:0000/0000/0000\x1b\\", "\x1b[6n": "\x1b[1;1R"}

// Terminal is a running program and its screen.
type Terminal struct {
	cmd   *exec.Cmd
	file  *os.File
	drawn chan struct{}

	mu     sync.Mutex
	screen screen
}

// Start runs a command on a terminal of 256 colours.
func Start(cmd *exec.Cmd, width, height int) (*Terminal, error) {
	cmd.Env = append(cmd.Environ(), "TERM=xterm-256color", "COLORTERM=", "NO_COLOR=", "CI=", "CROWDPICK_SERVER=", "CROWDPICK_TOKEN=")
	file, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)})
	if err != nil {
		return nil, err
	}
	t := &Terminal{cmd: cmd, file: file, drawn: make(chan struct{}, 1), screen: newScreen(height)}
	go t.read()
	return t, nil
}

func (t *Terminal) read() {
	defer close(t.drawn)
	for buffer := make([]byte, 1<<16); ; {
		n, err := t.file.Read(buffer)
		t.mu.Lock()
		reply := t.screen.take(string(buffer[:n]))
		t.mu.Unlock()
		if err != nil || reply != "" && t.Type(reply) != nil {
			return
		}
		select {
		case t.drawn <- struct{}{}:
		default:
		}
	}
}

// Pid is the program's process id.
func (t *Terminal) Pid() int { return t.cmd.Process.Pid }

// Type sends keys.
func (t *Terminal) Type(keys string) error {
	_, err := t.file.WriteString(keys)
	return err
}

// Await gives the lines of the screen, with their colours, once it shows all the texts. A run of spaces counts as one.
func (t *Terminal) Await(ctx context.Context, texts ...string) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for open := true; ; {
		t.mu.Lock()
		lines := slices.Clone(t.screen.lines)
		t.mu.Unlock()
		plain := ansi.Strip(strings.Join(lines, "\n"))
		words := strings.Join(strings.Fields(plain), " ")
		if !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(words, text) }) {
			return lines, nil
		}
		if !open {
			return nil, fmt.Errorf("the console never showed %q; its last screen:\n%s", texts, plain)
		}
		select {
		case _, open = <-t.drawn:
		case <-ctx.Done():
			open = false
		}
	}
}

// Close ends the program. One that does not heed SIGTERM is killed, and that is an error.
func (t *Terminal) Close() error {
	err := t.cmd.Process.Signal(syscall.SIGTERM)
	overdue := time.AfterFunc(patience, func() { _ = t.cmd.Process.Kill() })
	_ = t.cmd.Wait() // It may report the signal.
	if !overdue.Stop() {
		err = fmt.Errorf("%s was killed, as it still ran %s after SIGTERM", t.cmd, patience)
	}
	return errors.Join(err, t.file.Close())
}
