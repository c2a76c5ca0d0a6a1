package tui

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	_ "modernc.org/sqlite"

	"crowdpick/internal/client"
	"crowdpick/internal/clock"
	"crowdpick/internal/config"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/server"
	"crowdpick/tui/keys"
	"crowdpick/tui/ui"
)

const (
	patience    = 20 * time.Second
	adminToken  = "admin-token-for-tests-only"
	viewerToken = "viewer-token-for-tests-only"
)

// Made-up people: three rows in 北京, of which two share a mobile.
const peopleSQL = `
CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT, city TEXT, mobile TEXT);
INSERT INTO people VALUES
 (1, '张三', '北京', '13800000001'),
 (2, 'esc' || char(27) || '[2J', '北京', '13800000002'),
 (3, 'twin', '北京', '13800000001'),
 (4, 'Li', '上海', '13800000004');`

const siteConfig = `
[server]
listen = %q
timezone = "Asia/Shanghai"
[[tokens]]
name = "ops"
role = "admin"
secret = %q
[[tokens]]
name = "guest"
role = "viewer"
secret = %q
[databases.crm]
driver = "sqlite"
dsn = "crm.db"
[pick]
%s
[sources.people]
database = "crm"
table = "people"
key = "id"
slots = 1
fields.mobile = { kind = "phone" }
`

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// site is a real server on SQLite. Its clock stands at 14:02 in its own zone.
type site struct {
	t     *testing.T
	dir   string
	extra string
	// top holds the config's keys that are in no section.
	top string
	// pick holds the keys of the config's [pick].
	pick   string
	clock  *clock.Fake
	server *server.Server
	api    *client.Client
}

func newSite(t *testing.T, extraConfig string) *site {
	s := &site{t: t, dir: t.TempDir(), extra: extraConfig, pick: `quota_codes = ["people"]`, clock: clock.NewFake(time.Date(2026, 3, 1, 6, 2, 0, 0, time.UTC))}
	s.exec(peopleSQL)
	s.start("127.0.0.1:0")
	t.Cleanup(s.stop)
	return s
}

func (s *site) exec(statements string) {
	db := must(sql.Open("sqlite", filepath.Join(s.dir, "crm.db")+"?_pragma=busy_timeout(10000)"))
	defer db.Close()
	must(db.Exec(statements))
}

func (s *site) start(listen string) {
	cfg := must(config.Parse(s.top+fmt.Sprintf(siteConfig, listen, adminToken, viewerToken, s.pick)+s.extra, s.dir))
	s.server = must(server.Start(cfg, server.Options{Clock: s.clock, Log: slog.New(slog.DiscardHandler)}))
	s.api = client.New(s.server.URL(), adminToken)
}

func (s *site) stop() {
	if s.server != nil {
		check(s.server.Close())
		s.server = nil
	}
}

func beijing(name string) model.RuleSpec {
	return model.RuleSpec{
		RuleName: name, QuotaCode: "people", ConditionType: model.ConditionNormal,
		RuleCondition: json.RawMessage(`[{"type":"UNION","conditionMap":{"Equal":{"city":"北京"}}}]`),
		SelectFields:  []string{"id", "name", "mobile"}, DistinctFields: []string{"mobile"},
	}
}

func (s *site) rule(name string) model.Rule {
	return must(s.api.AddRule(s.t.Context(), model.AddRule{Rule: model.Rule{RuleSpec: beijing(name)}}))
}

func (s *site) generate(rule model.Rule, name string) model.Package {
	return must(s.api.Generate(s.t.Context(), model.Generate{RuleID: rule.RuleID, PackageName: name}))
}

func (s *site) settled(rule model.Rule, name string) model.Package {
	return must(s.api.Wait(s.t.Context(), s.generate(rule, name).PackageCode, func(model.Package) {}))
}

func (s *site) pause() { must(s.api.PauseQueue(s.t.Context(), "people")) }

func (s *site) read(pkg model.Package) model.Package {
	return must(s.api.Package(s.t.Context(), pkg.PackageCode))
}

// console is the real program, with keys sent in and each frame kept.
type console struct {
	*root
	t       *testing.T
	program *tea.Program
	drawn   chan struct{}

	mu       sync.Mutex
	frame    string
	terminal bytes.Buffer
}

func (s *site) console() *console { return s.consoleAs(adminToken, Options{}) }

func (s *site) consoleAs(token string, options Options) *console {
	t, api := s.t, client.New(s.server.URL(), token)
	c := &console{t: t, drawn: make(chan struct{}, 1)}
	c.root = newRoot(t.Context(), api, must(ui.ReadSession(t.Context(), api)), options, c)
	keyboard, typist, err := os.Pipe()
	check(err)
	c.program = tea.NewProgram(c, tea.WithInput(keyboard), tea.WithOutput(io.Discard), tea.WithoutSignalHandler())
	ended := make(chan error)
	go func() { _, err := c.program.Run(); ended <- err }()
	t.Cleanup(func() {
		c.program.Quit()
		check(<-ended)
		c.stop()
		check(typist.Close())
		check(keyboard.Close())
	})
	c.resize(80, 24)
	c.see(lang.T("Needs attention"))
	return c
}

func (c *console) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.terminal.Write(p)
}

// twoWayKeys change their word with their state, and their help tells of both.
var twoWayKeys = []*keys.Key{keys.Back, keys.Pause, keys.Reveal, keys.Toggle}

// Update checks every frame that any story draws: it fills the window exactly, holds no control character,
// and has help for each key that it words in its own way.
func (c *console) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if handled, ok := msg.(chan struct{}); ok {
		close(handled)
		return c, nil
	}
	_, cmd := c.root.Update(msg)
	frame := c.View()
	if lines := strings.Split(frame, "\n"); c.width >= minWidth && c.height >= minHeight {
		for _, line := range lines {
			if len(lines) != c.height || ansi.StringWidth(line) != c.width || strings.ContainsAny(line, "\r\t\a") || strings.Contains(line, "\x1b[2J") {
				c.t.Errorf("in a window of %d×%d, %d lines hold %q, %d wide", c.width, c.height, len(lines), line, ansi.StringWidth(line))
				break
			}
		}
	}
	for _, action := range c.screenActions() {
		if action.Word != "" && action.Help == "" && !slices.Contains(twoWayKeys, action.Key) {
			c.t.Errorf("on %s, %s means %q, but the help has the usual %q", c.top().Title(), action.Key.Label, action.Word, action.Key.Help)
		}
	}
	c.mu.Lock()
	c.frame = ansi.Strip(frame)
	c.mu.Unlock()
	select {
	case c.drawn <- struct{}{}:
	default:
	}
	return c, cmd
}

// send returns once the message has been handled and drawn.
func (c *console) send(msg tea.Msg) {
	handled := make(chan struct{})
	c.program.Send(msg)
	c.program.Send(handled)
	<-handled
}

func (c *console) resize(width, height int) { c.send(tea.WindowSizeMsg{Width: width, Height: height}) }

var namedKeys = map[string]tea.KeyType{
	"enter": tea.KeyEnter, "esc": tea.KeyEsc, "tab": tea.KeyTab, "space": tea.KeySpace, "right": tea.KeyRight, "backspace": tea.KeyBackspace,
}

// press sends named keys, and any other word as letters that arrive together.
func (c *console) press(words ...string) {
	for _, word := range words {
		if key, named := namedKeys[word]; named {
			c.send(tea.KeyMsg{Type: key})
		} else {
			c.send(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(word)})
		}
	}
}

// screen gives the latest frame with each run of spaces as one.
func (c *console) screen() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	lines := strings.Split(c.frame, "\n")
	for i, line := range lines {
		lines[i] = strings.Join(strings.Fields(line), " ")
	}
	return strings.Join(lines, "\n")
}

func (c *console) await(shown bool, texts []string) {
	c.t.Helper()
	deadline := time.After(patience)
	for _, text := range texts {
		for strings.Contains(c.screen(), text) != shown {
			select {
			case <-c.drawn:
			case <-deadline:
				c.t.Fatalf("waited for shown=%v of %q on:\n%s", shown, text, c.screen())
			}
		}
	}
}

func (c *console) see(texts ...string)  { c.t.Helper(); c.await(true, texts) }
func (c *console) miss(texts ...string) { c.t.Helper(); c.await(false, texts) }
