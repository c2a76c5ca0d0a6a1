// Package clustertest tests the cluster path whole: the server, the Azkaban simulator, the executor, its engine and vsftpd.
package clustertest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crowdpick/internal/azsim"
	"crowdpick/internal/client"
	"crowdpick/internal/clock"
	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/ruletest"
	"crowdpick/internal/testenv"
	"crowdpick/pipeline/azkaban"
	"crowdpick/pipeline/rows"
	"crowdpick/server"
)

const flow = "pick"

// The server's clock stands still, so no poll can cover for a missing callback.
const serverConfig = `
[server]
listen = "127.0.0.1:0"
timezone = "Asia/Shanghai"
[[tokens]]
name = "admin"
role = "admin"
secret = "secret-of-admin"
[[tokens]]
name = "executor"
role = "executor"
secret = "secret-of-executor"
[azkaban]
url = %q
user = "crowdpick"
password = "secret-of-azkaban"
timezone = "UTC"
flows.pick = { projects = ["one", "two"], engine = %q }
`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ftpSection is shared by the server's config and the executor's.
func ftpSection(ftp *testenv.FTPServer) string {
	return fmt.Sprintf("[ftp]\naddr = %q\npassword = %q\n", ftp.Config.Addr, string(ftp.Config.Password))
}

func executorConfig(ftp *testenv.FTPServer, engineKey string) string {
	return ftpSection(ftp) + "[executor]\ntoken = 'secret-of-executor'\n" + engineKey + "\n"
}

// sparkKey is executor.spark for a shell that first runs setup, which makes the tables.
func sparkKey(t *testing.T, setup string) string {
	path := filepath.Join(t.TempDir(), "tables.scala")
	must(t, os.WriteFile(path, []byte(setup), 0o600))
	command, err := json.Marshal(append(testenv.Spark(t), "-I", path))
	must(t, err)
	return "spark = " + string(command)
}

// cluster is what a test chooses of its rig.
type cluster struct {
	ftp     *testenv.FTPServer
	engine  model.Engine
	sources string
	// The flow's job runs command, or run in its place.
	command string
	run     func(context.Context, azsim.Job) error
}

// rig is an admin's view of a server whose flow is installed.
type rig struct {
	*client.Client
	picks int
}

func (c cluster) start(t *testing.T) *rig {
	simulator, err := azsim.Start(azsim.Options{User: "crowdpick", Password: "secret-of-azkaban", Dir: t.TempDir(), Run: c.run})
	must(t, err)
	t.Cleanup(func() { must(t, simulator.Close()) })
	cfg, err := config.Parse(fmt.Sprintf(serverConfig, simulator.URL(), c.engine)+ftpSection(c.ftp)+c.sources, t.TempDir())
	must(t, err)
	for _, project := range cfg.Azkaban.Flows[flow].Projects {
		must(t, azkaban.New(*cfg.Azkaban).Install(t.Context(), project, flow, c.command))
	}
	running, err := server.Start(cfg, server.Options{Clock: clock.NewFake(ruletest.Now)})
	must(t, err)
	t.Cleanup(func() { must(t, running.Close()) })
	return &rig{Client: client.New(running.URL(), "secret-of-admin")}
}

// generate saves a rule and queues its package.
func (r *rig) generate(ctx context.Context, rule model.RuleSpec) (model.PackageCode, error) {
	r.picks++
	rule.RuleName = fmt.Sprint("pick ", r.picks)
	saved, err := r.AddRule(ctx, model.AddRule{Rule: model.Rule{RuleSpec: rule}, PackageName: rule.RuleName})
	return saved.PackageCode, err
}

// records waits for status 3, and gives the records of the package's file.
func (r *rig) records(ctx context.Context, code model.PackageCode) ([][]string, error) {
	pkg, err := r.Wait(ctx, code, func(model.Package) {})
	if err != nil {
		return nil, err
	}
	if pkg.PullStatus != model.PullSuccess {
		return nil, fmt.Errorf("status %d: %s", pkg.PullStatus, pkg.Remark)
	}
	var file bytes.Buffer
	if err := r.Download(ctx, pkg, &file); err != nil {
		return nil, err
	}
	records := [][]string{}
	for reader, header := rows.NewReader(&file), pkg.HasHead; ; header = false {
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return records, nil
		} else if err != nil {
			return nil, err
		}
		if !header {
			records = append(records, row.Strings())
		}
	}
}

func parseRule(t *testing.T, text string, replace ...string) (rule model.RuleSpec) {
	t.Helper()
	must(t, json.Unmarshal([]byte(strings.NewReplacer(replace...).Replace(text)), &rule))
	return rule
}
