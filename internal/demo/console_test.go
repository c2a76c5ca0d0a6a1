//go:build unix

package demo

import (
	"os"
	"os/exec"
	"syscall"
	"testing"

	"crowdpick/internal/terminal"
)

func TestTheWatchedDemoStartsAndLeavesNothingHoweverItEnds(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*terminal.Terminal) error{
		"SIGTERM": func(console *terminal.Terminal) error { return syscall.Kill(console.Pid(), syscall.SIGTERM) },
		"SIGHUP":  func(console *terminal.Terminal) error { return syscall.Kill(console.Pid(), syscall.SIGHUP) },
		"q":       func(console *terminal.Terminal) error { return console.Type("q") },
		"Ctrl-C":  func(console *terminal.Terminal) error { return console.Type("\x03") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			temp, cmd := t.TempDir(), exec.Command(must(os.Executable())(t), "demo", "--language", "en")
			cmd.Env = append(cmd.Environ(), "TMPDIR="+temp)
			console := must(terminal.Start(cmd, 80, 24))(t)
			defer console.Close()
			must(console.Await(t.Context(), "1/12 A tea shop", "[4 Rules]", "any key lets you explore"))(t)
			if err := console.Type("6"); err != nil {
				t.Fatal(err)
			}
			must(console.Await(t.Context(), "[6 Schedules]", "To see it, press"))(t)
			if err := end(console); err != nil {
				t.Fatal(err)
			}
			if err := cmd.Wait(); err != nil {
				t.Errorf("it ended with %v", err)
			}
			if left := must(os.ReadDir(temp))(t); len(left) > 0 {
				t.Errorf("left behind: %v", left)
			}
		})
	}
}
