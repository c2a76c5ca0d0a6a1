package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/rogpeppe/go-internal/testscript"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/strictjson"
	"crowdpick/internal/testenv"
)

const (
	manualFixture = "testdata/manual"
	// manualAddress is where the manual has its server.
	manualAddress = "127.0.0.1:8640"
)

// manualTypes are those that a fence may name.
var manualTypes = map[string]func([]byte) error{
	"Breakdown":     decodeAs[model.Breakdown],
	"Callback":      decodeAs[model.Callback],
	"Memberships":   decodeAs[model.Memberships],
	"ProfileChange": decodeAs[model.ProfileChange],
	"ProfileResult": decodeAs[model.ProfileResult],
	"PushResults":   decodeAs[model.PushResults],
}

func decodeAs[T any](value []byte) error { return strictjson.Decode("", value, new(T)) }

func TestManualExamples(t *testing.T) {
	t.Parallel()
	scripts, served := t.TempDir(), map[string][]example{}
	for _, p := range manualPages(t) {
		name := strings.TrimSuffix(filepath.Base(p.path), ".md")
		for _, e := range p.examples {
			if e.needsServer() {
				served[name] = append(served[name], e)
			} else if err := e.check(t.TempDir()); err != nil {
				t.Errorf("%s: %v", e.place, err)
			}
		}
		if served[name] != nil {
			script := "webhook config.toml\nserve config.toml\nexamples " + name + "\n"
			if err := os.WriteFile(filepath.Join(scripts, name+".txtar"), []byte(script), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	mail := testenv.SMTP(t, config.TLSNone, nil)
	testscript.Run(t, testscript.Params{
		Dir:   scripts,
		Setup: func(env *testscript.Env) error { return layManualFixture(env, mail) },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"serve": serve, "webhook": webhook,
			"examples": func(ts *testscript.TestScript, _ bool, args []string) { runExamples(ts, args[0], served[args[0]]) },
		},
	})
}

func layManualFixture(env *testscript.Env, mail *testenv.SMTPServer) error {
	env.Setenv("GORACE", "atexit_sleep_ms=0")
	env.Values[scriptRun{}] = env.T()
	if err := os.CopyFS(env.WorkDir, os.DirFS(manualFixture)); err != nil {
		return err
	}
	text, err := os.ReadFile(filepath.Join(manualFixture, "config.toml"))
	text = fmt.Appendf(text, "\n[senders.mail]\nfrom = \"crowdpick@example.com\"\n%s", mail.Keys())
	return errors.Join(err,
		os.WriteFile(filepath.Join(env.WorkDir, "config.toml"), text, 0o600),
		fillDatabase("sqlite", filepath.Join(env.WorkDir, "crm.db"), filepath.Join(manualFixture, "crm.sql")),
	)
}

func (e example) needsServer() bool {
	return e.fence == "sh" || strings.HasPrefix(e.fence, "json POST /") || strings.HasPrefix(e.fence, "json file ")
}

// check handles the examples that need no server.
func (e example) check(dir string) error {
	language, rest, _ := strings.Cut(e.fence, " ")
	switch {
	case e.fence == "text":
		return nil
	case e.fence == "toml":
		return loadOverFixture(e.text, dir)
	case strings.HasPrefix(rest, "skip: "):
		return commandsExist(e.text)
	case language == "json" && manualTypes[rest] != nil:
		return eachValue(e.text, manualTypes[rest])
	}
	return fmt.Errorf("nothing checks a block fenced as %q; docs/developing.md lists the fences", e.fence)
}

func eachValue(text string, use func([]byte) error) error {
	for values := json.NewDecoder(strings.NewReader(text)); values.More(); {
		var value json.RawMessage
		if err := values.Decode(&value); err != nil {
			return err
		}
		if err := use(value); err != nil {
			return err
		}
	}
	return nil
}

var crowdpickLine = regexp.MustCompile(`(?m)^crowdpick ([^#\n]*)`)

func commandsExist(script string) error {
	for _, line := range crowdpickLine.FindAllStringSubmatch(script, -1) {
		cmd, args, err := rootCommand().Find(strings.Fields(line[1]))
		if err != nil || cmd.HasSubCommands() {
			return fmt.Errorf("%q is no command", line[0])
		}
		if err := cmd.ParseFlags(args); err != nil {
			return err
		}
	}
	return nil
}

var outsideSecret = regexp.MustCompile(`(env|file):([\w./]+)`)

// loadOverFixture loads a part of a config, with the fixture's for what the part refers to.
func loadOverFixture(part, dir string) error {

	part = outsideSecret.ReplaceAllStringFunc(part, func(name string) string {
		switch {
		case strings.Contains(name, "AMQP"):
			return "amqp://127.0.0.1/"
		case strings.Contains(name, "DSN"):
			return "me@tcp(127.0.0.1)/crm"
		}
		return "http://127.0.0.1/0123456789abcde" // It passes for a URL, a template, a token and a 32-byte key.
	})
	whole := map[string]any{}
	for _, name := range []string{"config.toml", "unserved.toml"} {
		text, err := os.ReadFile(filepath.Join(manualFixture, name))
		if err = errors.Join(err, overlay(whole, strings.ReplaceAll(string(text), "$HOOK", "http://127.0.0.1"))); err != nil {
			return err
		}
	}
	if err := overlay(whole, part); err != nil {
		return err
	}
	text, err := toml.Marshal(whole)
	if err == nil {
		_, err = config.Parse(string(text), dir)
	}
	return err
}

// overlay puts each section of text in the place of whole's, and of [KIND.NAME] sections only those that it names.
func overlay(whole map[string]any, text string) error {
	var part map[string]any
	if err := toml.Unmarshal([]byte(text), &part); err != nil {
		return err
	}
	for key, value := range part {
		below, _ := whole[key].(map[string]any)
		if above, ok := value.(map[string]any); ok && below != nil {
			maps.Copy(below, above)
		} else {
			whole[key] = value
		}
	}
	return nil
}

func runExamples(ts *testscript.TestScript, page string, examples []example) {
	token := strings.TrimSpace(ts.ReadFile("data/admin.token"))
	ts.Setenv("TOKEN", token)
	if before, err := os.ReadFile(ts.MkAbs("before/" + page + ".sh")); !errors.Is(err, fs.ErrNotExist) {
		ts.Check(err)
		examples = slices.Insert(examples, 0, example{place: "before/" + page + ".sh", fence: "sh", text: string(before)})
	}
	for _, e := range examples {
		var err error
		if name, isFile := strings.CutPrefix(e.fence, "json file "); isFile {
			err = os.WriteFile(ts.MkAbs(name), []byte(e.text), 0o600)
		} else if path, isRequest := strings.CutPrefix(e.fence, "json POST "); isRequest {
			err = eachValue(e.text, func(body []byte) error { return postExample("http://"+ts.Getenv("ADDR")+path, token, body) })
		} else {
			err = runShell(ts, e.text)
		}
		if err != nil {
			ts.Fatalf("%s: %v", e.place, err)
		}
	}
}

func postExample(url, token string, body []byte) error {
	request, err := http.NewRequest(http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s: %s", response.Status, answer)
	}
	return err
}

// strictShell ends at any failure, also one that the server answers or that stands before &&.
const strictShell = `set -eu
crowdpick() { command crowdpick "$@" || exit; }
curl() { command curl -q --fail --silent --show-error --noproxy '*' "$@" || exit; }
`

func runShell(ts *testscript.TestScript, script string) error {
	if strings.Count(script, "://") != strings.Count(script, "://"+manualAddress+"/") {
		return errors.New("an example that is run may call only " + manualAddress)
	}
	if _, err := exec.LookPath("curl"); err != nil && strings.Contains(script, "curl ") {
		ts.Value(scriptRun{}).(testscript.T).Skip("curl is not installed")
	}
	return ts.Exec("sh", "-c", strictShell+strings.ReplaceAll(script, manualAddress, ts.Getenv("ADDR")))
}

// scriptRun is the key of a script's own testscript.T.
type scriptRun struct{}
