package testenv_test

import (
	"bufio"
	"database/sql"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/jlaffaye/ftp"

	"crowdpick/internal/config"
	"crowdpick/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSchemasAreSeparateAndHoldAnyText(t *testing.T) {
	first, second := testenv.MySQL(t), testenv.MySQL(t)
	for _, schema := range []*testenv.Schema{first, second} {
		schema.Exec(t, "CREATE TABLE people (name TEXT)")
		schema.Exec(t, "INSERT INTO people VALUES (?)", schema.Name+"北京🙂")
	}
	db, err := sql.Open("mysql", second.DSNVia(testenv.NewProxy(t, second.Addr).Addr))
	must(t, err)
	defer db.Close()
	var names string
	must(t, db.QueryRow("SELECT GROUP_CONCAT(name) FROM people").Scan(&names))
	if want := second.Name + "北京🙂"; names != want {
		t.Errorf("got %q, want %q", names, want)
	}
}

func TestFTPServesItsRootToWhoeverReadsItsTOML(t *testing.T) {
	server := testenv.FTP(t, config.TLSNone)
	path := filepath.Join(t.TempDir(), "config.toml")
	must(t, os.WriteFile(path, []byte(server.TOML()), 0o600))
	cfg, err := config.Load(path)
	must(t, err)
	if *cfg.FTP != server.Config {
		t.Fatalf("got %+v, want %+v", *cfg.FTP, server.Config)
	}
	conn, err := ftp.Dial(cfg.FTP.Addr)
	must(t, err)
	defer func() { _ = conn.Quit() }()
	must(t, conn.Login(cfg.FTP.User, string(cfg.FTP.Password)))
	must(t, conn.MakeDir("/packages"))
	must(t, conn.Stor("/packages/a.csv", strings.NewReader("a\n")))
	if got, err := os.ReadFile(filepath.Join(server.Root, "packages", "a.csv")); string(got) != "a\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestServersDieWithAKilledTestBinary(t *testing.T) {
	const childEnv = "CROWDPICK_TEST_HOLD_SERVER"
	if os.Getenv(childEnv) != "" {
		fmt.Println(testenv.FTP(t, config.TLSNone).Config.Addr)
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	if runtime.GOOS != "linux" {
		t.Skip("only Linux ties a process to its parent")
	}
	testenv.FTP(t, config.TLSNone) // Skips where the child would.
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), childEnv+"=1", "TMPDIR="+t.TempDir())
	_, err := child.StdinPipe()
	must(t, err)
	output, err := child.StdoutPipe()
	must(t, err)
	must(t, child.Start())
	line, err := bufio.NewReader(output).ReadString('\n')
	must(t, err)
	accepts := func() bool {
		conn, err := net.Dial("tcp", strings.TrimSpace(line))
		return err == nil && conn.Close() == nil
	}
	if !accepts() {
		t.Errorf("no server at %q", line)
	}
	must(t, child.Process.Kill())
	_ = child.Wait()
	for deadline, poll := time.After(time.Minute), time.Tick(10*time.Millisecond); accepts(); <-poll {
		select {
		case <-deadline:
			t.Fatal("the server outlived its test binary")
		default:
		}
	}
}
