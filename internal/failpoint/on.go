//go:build failpoints

package failpoint

import (
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"crowdpick/internal/clock"
)

var (
	armed   = Point(os.Getenv(EnvPoint))
	skip, _ = strconv.ParseInt(os.Getenv(EnvSkip), 10, 64)
	passes  atomic.Int64
)

// At kills the process if it is the armed point's turn.
func At(point Point) {
	if point != armed || passes.Add(1) <= skip {
		return
	}
	fmt.Fprintln(os.Stderr, LastWords+point)
	_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	select {}
}

// Clock is the machine's, shifted.
func Clock() clock.Clock {
	by, _ := time.ParseDuration(os.Getenv(EnvShift))
	return shifted(by)
}

type shifted time.Duration

func (s shifted) Now() time.Time { return time.Now().Add(time.Duration(s)) }

func (s shifted) Alarm(at time.Time) (<-chan struct{}, func()) {
	return clock.System{}.Alarm(at.Add(-time.Duration(s)))
}

func init() {
	asked, path := make(chan os.Signal, 1), os.Getenv(EnvStacks)
	signal.Notify(asked, syscall.SIGUSR1)
	go func() {
		for range asked {
			stacks := make([]byte, 4<<20)
			if os.WriteFile(path+".part", stacks[:runtime.Stack(stacks, true)], 0o600) == nil {
				_ = os.Rename(path+".part", path)
			}
		}
	}()
}
