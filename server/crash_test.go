package server

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

// childConfigEnv makes the test binary serve that config in place of running tests.
const childConfigEnv = "CROWDPICK_TEST_CHILD_CONFIG"

// serveAsChild prints its URL, and serves until the test that started it is gone.
func serveAsChild(path string) {
	cfg, err := config.Load(path)
	if err != nil {
		log.Fatal(err)
	}
	server, err := Start(cfg, Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(server.URL())
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func writeConfig(t *testing.T, sections ...string) (path string, cfg *config.Config) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "config.toml")
	check(t, os.WriteFile(path, []byte(configText(sections...)), 0o600))
	return path, must(config.Load(path))(t)
}

func childCommand(t *testing.T, configPath string) *exec.Cmd {
	t.Helper()
	child := exec.Command(must(os.Executable())(t))
	child.Env, child.Stderr = append(os.Environ(), childConfigEnv+"="+configPath, "GORACE=halt_on_error=1"), os.Stderr
	return child
}

// startChild runs a server in a process of its own. kill is kill -9.
func startChild(t *testing.T, child *exec.Cmd) (operator caller, kill func()) {
	t.Helper()
	must(child.StdinPipe())(t)
	output := must(child.StdoutPipe())(t)
	check(t, child.Start())
	kill = sync.OnceFunc(func() {
		_, _ = child.Process.Kill(), child.Wait()
		if child.ProcessState.Exited() {
			t.Errorf("the server had ended by itself: %s", child.ProcessState)
		}
	})
	t.Cleanup(kill)
	return newCaller(t, strings.TrimSpace(must(bufio.NewReader(output).ReadString('\n'))(t))), kill
}

func TestEveryAcknowledgedPackageFinishesOnceDespiteKills(t *testing.T) {
	t.Parallel()
	const kills, perLife = 12, 4
	random := rand.New(rand.NewPCG(2, 9))
	statements, want := crowd(9, 400)
	path, cfg := writeConfig(t, onSQLite(t, statements), "slots = 2")
	stored := filepath.Join(cfg.Server.DataDir, "files", "packages")
	var rule model.Rule
	var acknowledged []model.PackageCode
	for life := range kills {
		c, kill := startChild(t, childCommand(t, path))
		if life == 0 {
			rule = c.addRule(everyone)
		}
		feed := must(c.Changes(c.ctx, 0))(t)
		var asking sync.WaitGroup
		asking.Go(func() {
			for i := range perLife {
				if pkg, err := c.Generate(c.ctx, model.Generate{RuleID: rule.RuleID, PackageName: fmt.Sprint(life, "-", i)}); err == nil {
					acknowledged = append(acknowledged, pkg.PackageCode)
				}
			}
		})
		for range 1 + random.IntN(3*perLife-1) {
			must(feed.Next())(t)
		}
		time.Sleep(time.Duration(random.IntN(4000)) * time.Microsecond) // Not a wait: it moves the kill away from the commit.
		kill()
		asking.Wait()
		_ = feed.Close()
		checkStore(t, cfg)
		for _, name := range must(filepath.Glob(stored + "/*.csv"))(t) {
			equal(t, "a file under its final name", readFile(t, name), want)
		}
	}

	c, _ := startChild(t, childCommand(t, path))
	for _, code := range acknowledged {
		c.picked(code)
	}
	// A package may have been stored without its answer getting out; it must finish too.
	all := must(c.Packages(c.ctx, model.PackageFilter{}))(t).Items
	interrupted := 0
	for _, listed := range all {
		pkg := c.picked(listed.PackageCode)
		equal(t, "times picked in "+events(pkg), strings.Count(events(pkg), "picked"), 1)
		equal(t, "file", c.file(pkg), want)
		interrupted += pkg.Attempt - 1
	}
	c.poll("only the packages' files are left", func() bool { return len(must(os.ReadDir(stored))(t)) == len(all) })
	if len(acknowledged) == 0 || interrupted == 0 {
		t.Errorf("%d packages acknowledged and %d attempts interrupted, so nothing was shown", len(acknowledged), interrupted)
	}
}
