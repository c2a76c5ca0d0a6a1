package server

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/client"
	"crowdpick/internal/clock"
	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/testenv"
	"crowdpick/store"
)

// patience only ends a test that would hang.
const patience = 90 * time.Second

func TestMain(m *testing.M) {
	if path := os.Getenv(childConfigEnv); path != "" {
		serveAsChild(path)
		return
	}
	testenv.Main(m)
}

// configText begins the config of every test. Each role has one token, named after it.
func configText(sections ...string) string {
	parts := []string{"[server]\nlisten = '127.0.0.1:0'\ntimezone = 'Asia/Shanghai'\n"}
	for _, role := range model.Roles {
		parts = append(parts, fmt.Sprintf("[[tokens]]\nname = 'the-%s'\nrole = '%[1]s'\nsecret = '%s'\n", role, secretOf(role)))
	}
	return strings.Join(append(parts, sections...), "\n")
}

func secretOf(role model.Role) string { return "secret-of-" + string(role) }

// caller is an operator's view of a server.
type caller struct {
	*client.Client
	t   *testing.T
	ctx context.Context
}

func newCaller(t *testing.T, url string) caller {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return caller{client.New(url, secretOf(model.RoleOperator)), t, ctx}
}

// rig is a real server in this process. Its clock stands still, so no sweep can cover for a missed wake-up.
type rig struct {
	caller
	server *Server
	clock  *clock.Fake
	config *config.Config
	// path is the config's file, if it has one.
	path string
	// stall is the server's patience with clients, if not the usual.
	stall time.Duration
}

func start(t *testing.T, sections ...string) *rig {
	t.Helper()
	r := &rig{clock: clock.NewFake(time.Date(2030, 3, 1, 9, 0, 0, 0, time.UTC))}
	r.config = must(config.Parse(configText(sections...), t.TempDir()))(t)
	r.serve(t)
	return r
}

func (r *rig) serve(t *testing.T) {
	t.Helper()
	server := must(Start(r.config, Options{Clock: r.clock, ConfigPath: r.path, Stall: r.stall}))(t)
	r.server, r.caller = server, newCaller(t, server.URL())
	t.Cleanup(func() {
		check(t, server.Close())
		checkStore(t, r.config)
	})
}

func checkStore(t *testing.T, cfg *config.Config) {
	t.Helper()
	options := store.Options{Clock: clock.System{}, Location: time.UTC, PriorityAging: cfg.Pick.PriorityAging.Duration}
	records := must(store.Open(cfg.Server.DataDir, options))(t)
	defer records.Close()
	check(t, records.Check())
}

// send makes a request as an outside program would.
func (c caller) send(secret, method, path string, body io.Reader) (status int, reply string) {
	c.t.Helper()
	request := must(http.NewRequestWithContext(c.ctx, method, c.Server()+path, body))(c.t)
	if secret != "" {
		request.Header.Set("Authorization", "Bearer "+secret)
	}
	response, err := http.DefaultClient.Do(request)
	check(c.t, err)
	defer response.Body.Close()
	if response.Header.Get("Content-Type") == "text/event-stream" {
		return response.StatusCode, ""
	}
	return response.StatusCode, string(must(io.ReadAll(response.Body))(c.t))
}

func (c caller) post(path, body string) (status int, reply string) {
	c.t.Helper()
	return c.send(secretOf(model.RoleOperator), http.MethodPost, path, strings.NewReader(body))
}

func (c caller) get(role model.Role, path string) string {
	c.t.Helper()
	status, reply := c.send(secretOf(role), http.MethodGet, path, nil)
	if status != http.StatusOK {
		c.t.Fatalf("GET %s: %d %s", path, status, reply)
	}
	return reply
}

func (c caller) addRule(body string) model.Rule {
	c.t.Helper()
	status, reply := c.post("/api/ruleManager/add", body)
	if status != http.StatusOK {
		c.t.Fatalf("add: %d %s", status, reply)
	}
	return parse[model.Rule](c.t, reply)
}

func (c caller) generate(rule model.Rule, name string) model.PackageCode {
	c.t.Helper()
	return must(c.Generate(c.ctx, model.Generate{RuleID: rule.RuleID, PackageName: name}))(c.t).PackageCode
}

// until follows the feed until the package is as wanted, which it must be before it settles.
func (c caller) until(code model.PackageCode, wanted func(model.Package) bool) model.Package {
	c.t.Helper()
	feed := must(c.Changes(c.ctx, 0))(c.t)
	defer feed.Close()
	for {
		pkg := must(c.Package(c.ctx, code))(c.t)
		if wanted(pkg) {
			return pkg
		}
		if pkg.Settled() {
			c.t.Fatalf("settled at status %d after %s: %s", pkg.PullStatus, events(pkg), pkg.Remark)
		}
		must(feed.Next())(c.t)
	}
}

func (c caller) picked(code model.PackageCode) model.Package {
	c.t.Helper()
	return c.until(code, func(pkg model.Package) bool { return pkg.PullStatus == model.PullSuccess })
}

func (c caller) failed(code model.PackageCode, attempt int) model.Package {
	c.t.Helper()
	return c.until(code, func(pkg model.Package) bool { return pkg.PullStatus == model.PullFail && pkg.Attempt == attempt })
}

// file downloads a package and holds it to its checksum.
func (c caller) file(pkg model.Package) string {
	c.t.Helper()
	content := c.get(model.RoleOperator, "/api/packageManager/download?packageCode="+string(pkg.PackageCode))
	equal(c.t, "sha256", pkg.SHA256, checksum(content))
	return content
}

// poll waits for a state outside crowdpick, which no feed announces.
func (c caller) poll(what string, reached func() bool) {
	c.t.Helper()
	for tick := time.Tick(10 * time.Millisecond); !reached(); {
		select {
		case <-tick:
		case <-c.ctx.Done():
			c.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// leftovers lets the cleanups finish, stops the server and lists the files in its data folder and in roots.
func (r *rig) leftovers(roots ...string) []string {
	r.t.Helper()
	for changed := r.server.store.Changed(); must(r.server.store.NextTimer(store.TimerCleanup))(r.t) != nil; {
		select {
		case <-changed:
			changed = r.server.store.Changed()
		case <-r.ctx.Done():
			r.t.Fatal("a cleanup never finished")
		}
	}
	check(r.t, r.server.Close())
	return filesIn(r.t, append(roots, r.config.Server.DataDir)...)
}

// filesIn lists all files but the store.
func filesIn(t *testing.T, roots ...string) (names []string) {
	t.Helper()
	for _, root := range roots {
		err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && filepath.Ext(name) != ".db" {
				names = append(names, name)
			}
			return err
		})
		check(t, err)
	}
	return names
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	return string(must(os.ReadFile(filepath.Join(path...)))(t))
}

func events(pkg model.Package) string {
	var names []string
	for _, entry := range pkg.History {
		names = append(names, string(entry.Event))
	}
	return strings.Join(names, " ")
}

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	check(t, json.Unmarshal([]byte(text), &value))
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %.600q, want %.600q", what, fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q lacks %q", text, part)
		}
	}
}

func checksum(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }
