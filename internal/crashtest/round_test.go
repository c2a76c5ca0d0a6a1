package crashtest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"crowdpick/internal/client"
	"crowdpick/internal/config"
	"crowdpick/internal/failpoint"
	"crowdpick/internal/model"
	"crowdpick/internal/testenv"
)

const (
	token                     = "crash-test-token-0123456789"
	webhook model.ChannelName = "sms"
	outbox  model.ChannelName = "calls"
)

const configText = `
[server]
listen = "127.0.0.1:0"
timezone = "UTC"
[[tokens]]
name = "ops"
role = "admin"
secret = %q
[databases.crm]
dsn = %q
[sources.people]
database = "crm"
key = "user_id"
slots = 2
fields.mobile = { kind = "phone" }
[pick]
range_rows = 100
retry_base = "20ms"
retry_max = 20
[push]
retry_every = "50ms"
retry_max = 1000
late_after = "1000h"
size_factor = 0
new_share_points = 0
[channels.sms]
kind = "webhook"
url = "http://%s/send"
batch = 60
timeout = "1s"
[channels.calls]
kind = "ftp"
dir = "/outbox"
batch = 200
%s
timeout = "1s"
`

// round is one data folder, the servers around it, and the model of what it must come to hold.
type round struct {
	t                            *testing.T
	random                       *rand.Rand
	done                         tally
	binary, dir, dataDir         string
	ftp                          *testenv.FTPServer
	receiver                     *receiver
	toDatabase, toFTP, toWebhook *testenv.Proxy
	// shift is how far the server's clock is ahead.
	shift time.Duration
	expectations

	// These are of the server's present life.
	process *os.Process
	exited  chan struct{}
	log     *serverLog
	api     *client.Client
}

func newRound(t *testing.T, binary string, schema *testenv.Schema, table []person, random *rand.Rand, done tally) *round {
	r := &round{t: t, random: random, done: done, binary: binary, dir: t.TempDir(), ftp: testenv.FTP(t, config.TLSNone), receiver: newReceiver(t)}
	r.dataDir, r.table, r.packages = filepath.Join(r.dir, "data"), table, map[string]*wantedPackage{}
	// The hourly schedule falls due only when the test moves the clock.
	r.hour = time.Now().UTC().Truncate(time.Hour).Add(time.Hour)
	r.shift = time.Until(r.hour) + time.Minute
	hook := httptest.NewServer(r.receiver)
	t.Cleanup(hook.Close)
	r.toDatabase, r.toFTP, r.toWebhook = testenv.NewProxy(t, schema.Addr), testenv.NewProxy(t, r.ftp.Config.Addr), testenv.NewProxy(t, hook.Listener.Addr().String())
	ftp := fmt.Sprintf("[ftp]\naddr = %q\nuser = %q\npassword = %q", r.toFTP.Addr, r.ftp.Config.User, string(r.ftp.Config.Password))
	r.check(os.WriteFile(filepath.Join(r.dir, "config.toml"), fmt.Appendf(nil, configText, token, schema.DSNVia(r.toDatabase.Addr), r.toWebhook.Addr, ftp), 0o600))
	t.Cleanup(func() {
		if r.process == nil {
			return
		}
		_ = r.process.Kill()
		if <-r.exited; t.Failed() {
			t.Logf("the server's last log:\n%s", r.log.Bytes())
		}
	})
	return r
}

type serverLog struct {
	mu   sync.Mutex
	text []byte
}

func (l *serverLog) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = append(l.text, data...)
	return len(data), nil
}

func (l *serverLog) Bytes() []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	return bytes.Clone(l.text)
}

var readyLine = regexp.MustCompile(`msg=ready url=(\S+)\s`)

// start reports false if the server met its point before it was ready.
func (r *round) start(point failpoint.Point, skip int) bool {
	cmd := exec.Command(r.binary, "serve", "--config", filepath.Join(r.dir, "config.toml"))
	cmd.Env = []string{
		fmt.Sprint(failpoint.EnvPoint, "=", point), fmt.Sprint(failpoint.EnvSkip, "=", skip),
		fmt.Sprint(failpoint.EnvShift, "=", r.shift), failpoint.EnvStacks + "=" + filepath.Join(r.dir, "stacks"),
	}
	log, exited := &serverLog{}, make(chan struct{})
	cmd.Stderr = log
	r.check(cmd.Start())
	r.process, r.log, r.exited = cmd.Process, log, exited
	go func() {
		defer close(exited)
		if err := cmd.Wait(); err != nil && cmd.ProcessState.Exited() {
			r.t.Errorf("the server ended by itself: %v\n%s", err, log.Bytes())
		}
	}()
	r.await("the server to start", func() string {
		if ready := readyLine.FindSubmatch(log.Bytes()); ready != nil {
			r.api = client.New(string(ready[1]), token)
		} else if !r.dead() {
			return "it is not ready"
		}
		return ""
	})
	if r.t.Failed() {
		r.t.FailNow()
	}
	return !r.dead()
}

func (r *round) dead() bool {
	select {
	case <-r.exited:
		return true
	default:
		return false
	}
}

func (r *round) kill() { r.end(syscall.SIGKILL) }
func (r *round) stop() { r.end(syscall.SIGTERM) }

func (r *round) end(signal os.Signal) {
	_ = r.process.Signal(signal) // It may be dead already.
	select {
	case <-r.exited:
	case <-time.After(patience):
		r.t.Fatal("the server outlasts the signal:", signal)
	}
	r.api.Close()
}

var creator = regexp.MustCompile(`created by (\S+)`)

// goroutines gives the stacks of those that run our code, by the function that began them. The rest tend idle connections.
func (r *round) goroutines() map[string][]string {
	path := filepath.Join(r.dir, "stacks")
	r.check(r.process.Signal(syscall.SIGUSR1))
	var dump []byte
	r.await("the stacks", func() string {
		var err error
		if dump, err = os.ReadFile(path); err != nil {
			return err.Error()
		}
		return ""
	})
	r.check(os.Remove(path))
	stacks := map[string][]string{}
	for stack := range strings.SplitSeq(string(dump), "\n\n") {
		if by := creator.FindStringSubmatch(stack); by != nil && strings.Contains(stack, "crowdpick/") {
			stacks[by[1]] = append(stacks[by[1]], stack)
		}
	}
	return stacks
}

func leaked(atRest, now map[string][]string) string {
	for by, stacks := range now {
		if len(stacks) > len(atRest[by]) {
			return fmt.Sprintf("%d by %s, and %d at the start:\n%s", len(stacks), by, len(atRest[by]), strings.Join(stacks, "\n\n"))
		}
	}
	return ""
}

// fault breaks the connections of a proxy somewhere within their first bytes.
type fault struct {
	name    string
	proxy   *testenv.Proxy
	within  int64
	stall   bool
	provoke func()
}

func (r *round) faults() (faults []fault) {
	for _, stall := range []bool{false, true} {
		faults = append(faults,
			fault{"the database", r.toDatabase, 20_000, stall, r.pick},
			fault{"FTP", r.toFTP, 400, stall, r.pick},
			fault{"the webhook", r.toWebhook, 300, stall, func() { r.push(webhook) }})
	}
	return faults
}

// inject begins a fault that ends by itself. Some stalls outlast the server's timeouts. wait returns once it is over.
func (r *round) inject(f fault) (wait func()) {
	arm, verb, lasts := f.proxy.CutAfter, "cuts of ", 100*time.Millisecond
	if f.stall {
		arm, verb = f.proxy.StallAfter, "stalls of "
		if r.random.IntN(3) == 0 {
			lasts += time.Second
		}
	}
	arm(r.random.Int64N(f.within))
	struck, exited := make(chan int, 1), r.exited
	go func() {
		count := 0
		select {
		case <-f.proxy.Faulted():
			count++
			select {
			case <-time.After(lasts):
			case <-exited:
			}
		case <-time.After(500 * time.Millisecond):
		case <-exited:
		}
		f.proxy.Heal()
		struck <- count
	}()
	return func() { r.done[verb+f.name] += <-struck }
}
