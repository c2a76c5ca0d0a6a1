package cli

import (
	"bufio"
	"database/sql"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"crowdpick/internal/config"
	"crowdpick/internal/testenv"
)

const anyPort = "127.0.0.1:0"

// withServers stops the shared servers, which testscript.Main gives no other chance to do.
type withServers struct{ *testing.M }

func (m withServers) Run() int {
	defer testenv.StopServers()
	return m.M.Run()
}

func TestMain(m *testing.M) {
	testscript.Main(withServers{m}, map[string]func(){"crowdpick": func() { os.Exit(Main()) }})
}

// TestStories needs only Go.
func TestStories(t *testing.T) {
	runScripts(t, "stories", func(env *testscript.Env) error {
		example, err := os.ReadFile(exampleConfig)
		if err != nil {
			return err
		}
		// The example's own port may be a real server's on this machine.
		onAnyPort := strings.Replace(string(example), `listen = "127.0.0.1:8640"`, `listen = "`+anyPort+`"`, 1)
		return errors.Join(
			os.WriteFile(filepath.Join(env.WorkDir, "example.toml"), []byte(onAnyPort), 0o600),
			fillShop("sqlite", filepath.Join(env.WorkDir, "shop.db")),
			fillDatabase("sqlite", filepath.Join(env.WorkDir, "crm.db"), "testdata/shop/crm.sql"),
		)
	})
}

func TestStoriesOnRealServers(t *testing.T) {
	const several = "?multiStatements=true"
	schema, crm := testenv.MySQL(t), testenv.MySQL(t)
	if err := errors.Join(fillShop("mysql", schema.DSN+several), fillDatabase("mysql", crm.DSN+several, "testdata/shop/crm.sql")); err != nil {
		t.Fatal(err)
	}
	explicit, implicit := testenv.FTP(t, config.TLSExplicit), testenv.FTP(t, config.TLSImplicit)
	runScripts(t, "servers", func(env *testscript.Env) error {
		env.Setenv("DSN", schema.DSN)
		env.Setenv("CRM_DSN", crm.DSN)
		for name, ftp := range map[string]*testenv.FTPServer{"EXPLICIT": explicit, "IMPLICIT": implicit} {
			env.Setenv(name+"_ADDR", ftp.Config.Addr)
			env.Setenv(name+"_PASSWORD", string(ftp.Config.Password))
			env.Setenv(name+"_CA", ftp.Config.CAFile)
			env.Setenv(name+"_ROOT", ftp.Root)
		}
		return nil
	})
}

// runScripts gives each script the files of testdata/shop.
func runScripts(t *testing.T, dir string, setup func(*testscript.Env) error) {
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", dir),
		Setup: func(env *testscript.Env) error {
			// By default a race-built process idles for a second before it exits.
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return errors.Join(os.CopyFS(env.WorkDir, os.DirFS("testdata/shop")), setup(env))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status, "serve": serve, "certificate": certificate, "capture": capture, "cluster": cluster, "webhook": webhook},
	})
}

func fillShop(driver, dsn string) error { return fillDatabase(driver, dsn, "testdata/shop/shop.sql") }

func fillDatabase(driver, dsn, script string) error {
	statements, err := os.ReadFile(script)
	if err != nil {
		return err
	}
	db, err := sql.Open(driver, dsn)
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.Exec(string(statements))
	return err
}

// status N PROGRAM ARGS... runs a program that must exit with status N.
func status(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, exited := errors.AsType[*exec.ExitError](err)
		if !exited {
			ts.Check(err)
		}
		got = exit.ExitCode()
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// capture NAME FILE REGEXP sets a variable to the first group of the first match.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	found := regexp.MustCompile(args[2]).FindStringSubmatch(ts.ReadFile(args[1]))
	if found == nil {
		ts.Fatalf("no match for %s in %s", args[2], args[1])
	}
	ts.Setenv(args[0], found[1])
}

// serve CONFIG starts a server on a free port, and writes that port into CONFIG and $ADDR. It adds the
// command "signal INT|TERM|KILL", which ends that server and, but for KILL, demands exit status 0.
// "signal HUP" waits for a reload's line in the log.
func serve(ts *testscript.TestScript, _ bool, args []string) {
	path := ts.MkAbs(args[0])
	listenAt := func(addr string) {
		text := regexp.MustCompile(`listen = ["'].*["']`).ReplaceAllString(ts.ReadFile(path), `listen = "`+addr+`"`)
		ts.Check(os.WriteFile(path, []byte(text), 0o600))
	}
	listenAt(anyPort)
	cmd := exec.Command("crowdpick", "serve", "--config", path)
	cmd.Env = []string{"GORACE=" + ts.Getenv("GORACE")}
	stderr, err := cmd.StderrPipe()
	ts.Check(err)
	ts.Check(cmd.Start())

	var log strings.Builder
	reloaded := make(chan struct{}, 100)
	addr, drained := make(chan string, 1), make(chan struct{})
	go func() {
		defer close(drained)
		defer close(addr)
		defer close(reloaded)
		for lines := bufio.NewScanner(io.TeeReader(stderr, &log)); lines.Scan(); {
			if _, found, ok := strings.Cut(lines.Text(), "msg=ready url="); ok {
				_, found, _ = strings.Cut(found, "://")
				addr <- found
			} else if strings.Contains(lines.Text(), "reloaded") {
				reloaded <- struct{}{}
			}
		}
	}()
	end := func(signal syscall.Signal) {
		if cmd.ProcessState != nil {
			return
		}
		_ = cmd.Process.Signal(signal)
		<-drained
		if err := cmd.Wait(); err != nil && signal != syscall.SIGKILL {
			ts.Fatalf("the server ended with %v:\n%s", err, &log)
		}
	}
	ts.Defer(func() { end(syscall.SIGTERM) })
	ts.SetCmd("signal", func(_ *testscript.TestScript, _ bool, args []string) {
		if args[0] == "HUP" {
			ts.Check(cmd.Process.Signal(syscall.SIGHUP))
			<-reloaded
			return
		}
		end(map[string]syscall.Signal{"INT": syscall.SIGINT, "TERM": syscall.SIGTERM, "KILL": syscall.SIGKILL}[args[0]])
	})
	listening, started := <-addr
	if !started {
		ts.Fatalf("the server did not start:\n%s", &log)
	}
	ts.Setenv("ADDR", listening)
	listenAt(listening)
}
