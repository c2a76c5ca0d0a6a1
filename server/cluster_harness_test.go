package server

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/azsim"
	"crowdpick/internal/ftpd"
	"crowdpick/internal/model"
	"crowdpick/pipeline/azkaban"
)

const (
	azkabanPassword = "password-of-azkaban"
	visitors        = `{"ruleName": "visitors", "quotaCode": "visits", "ruleCondition": [{"all": true}],
		"selectFields": ["user_id", "mobile"], "distinctFields": ["mobile"]}`
	visitorsFile = "user_id,mobile\n1,13800001111\n2,13800002222\n"
)

// clusterRig is a rig with a simulated Azkaban of two slots, in which the test plays the executor.
type clusterRig struct {
	*rig
	sim  *azsim.Server
	root string
	jobs chan *clusterJob
	rule model.Rule
}

// clusterJob is a running job, which lasts until it is killed or exit is sent its outcome.
type clusterJob struct {
	model.Payload
	id      int64
	project string
	json    string
	log     io.Writer
	exit    chan error
}

// startCluster takes further config, which may begin with more keys of the source visits.
func startCluster(t *testing.T, sections ...string) *clusterRig {
	t.Helper()
	c := &clusterRig{jobs: make(chan *clusterJob, 16)}
	c.sim = must(azsim.Start(azsim.Options{User: "ops", Password: azkabanPassword, Dir: t.TempDir(), Run: c.runJob}))(t)
	t.Cleanup(func() { _ = c.sim.Close() })
	root, ftp := embeddedFTP(t, ftpd.Options{})
	cluster := fmt.Sprintf(`[pick]
quota_codes = ["people", "orders"]
[azkaban]
url = %q
user = "ops"
password = %q
poll_interval = "1s"
flows.pick = { projects = ["pick_1", "pick_2"] }
[sources.visits]
flow = "pick"
table = "dw.visits"
key = "user_id"
columns = { user_id = "bigint", mobile = "string", page = "string" }`, c.sim.URL(), azkabanPassword)
	if !strings.Contains(strings.Join(sections, ""), "fields.mobile") {
		cluster += "\nfields.mobile = { kind = 'phone' }"
	}
	c.root, c.rig = root, start(t, append([]string{ftp, onSQLite(t, madeUpPeople), cluster}, sections...)...)
	for _, project := range []string{"pick_1", "pick_2"} {
		check(t, azkaban.New(*c.config.Azkaban).Install(c.ctx, project, "pick", "execute"))
	}
	c.rule = c.addRule(visitors)
	return c
}

func (c *clusterRig) runJob(ctx context.Context, job azsim.Job) error {
	payload, err := base64.StdEncoding.DecodeString(job.Properties["extra_param"])
	if err != nil {
		return err
	}
	running := &clusterJob{id: job.ExecID, project: job.Project, json: string(payload), log: job.Log, exit: make(chan error, 1)}
	c.jobs <- running
	select {
	case err := <-running.exit:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// nextJob waits for a job to start, with the clock standing still.
func (c *clusterRig) nextJob() *clusterJob {
	c.t.Helper()
	c.poll("a job has started", func() bool { return len(c.jobs) > 0 })
	job := <-c.jobs
	job.Payload = parse[model.Payload](c.t, job.json)
	return job
}

// running generates a package, and gives its job once the server knows the execution.
func (c *clusterRig) running(rule model.Rule, name string) *clusterJob {
	c.t.Helper()
	c.until(c.generate(rule, name), func(pkg model.Package) bool { return pkg.PullStatus == 2 })
	return c.nextJob()
}

// pollsUntil lets poll intervals pass until a state is reached.
func (c *clusterRig) pollsUntil(what string, reached func() bool) {
	c.t.Helper()
	c.poll(what, func() bool {
		done := reached()
		if !done {
			c.clock.Advance(time.Second)
		}
		return done
	})
}

func (c *clusterRig) pollsUntilSettled(code model.PackageCode) model.Package {
	c.t.Helper()
	c.pollsUntil("the package has settled", func() bool { return c.detail(code).Settled() })
	return c.detail(code)
}

func (c *clusterRig) detail(code model.PackageCode) model.Package {
	c.t.Helper()
	return must(c.Package(c.ctx, code))(c.t)
}

func (c *clusterRig) flowQueue() model.Queue {
	c.t.Helper()
	return must(c.Queues(c.ctx, model.QueueFilter{Queue: "pick"}))(c.t).Items[0]
}

func (c *clusterRig) executionEnds(job *clusterJob, status string) {
	c.t.Helper()
	c.poll("the execution is "+status, func() bool { return c.sim.Executions()[job.id-1].Status == status })
}

func (c *clusterRig) upload(path, content string) {
	c.t.Helper()
	check(c.t, os.MkdirAll(filepath.Dir(c.root+path), 0o700))
	check(c.t, os.WriteFile(c.root+path, []byte(content), 0o600))
}

func (j *clusterJob) success(people int) string {
	return fmt.Sprintf(`{"packageCode": %q, "attempt": %d, "success": true, "ftpPath": %q, "peopleNumber": %d}`, j.PackageCode, j.Attempt, j.FTPPath, people)
}

func (j *clusterJob) failure(remark string) string {
	return fmt.Sprintf(`{"packageCode": %q, "attempt": %d, "success": false, "remark": %q}`, j.PackageCode, j.Attempt, remark)
}

// callBack posts a callback as an executor, and holds the answer to a status and some words.
func (c caller) callBack(body string, want int, words ...string) {
	c.t.Helper()
	status, reply := c.send(secretOf(model.RoleExecutor), http.MethodPost, "/api/package/callback", strings.NewReader(body))
	if status != want {
		c.t.Fatalf("callback %s: %d %s; want %d", body, status, reply, want)
	}
	contains(c.t, reply, words...)
}

// deliver does the rest of a good executor's job, and gives the picked package.
func (c *clusterRig) deliver(job *clusterJob, content string, people int) model.Package {
	c.t.Helper()
	c.upload(job.FTPPath, content)
	c.callBack(job.success(people), http.StatusOK)
	job.exit <- nil
	return c.picked(job.PackageCode)
}

// leavesOnly ends the test: no file is left on the FTP server but those of these packages.
func (c *clusterRig) leavesOnly(packages ...model.Package) {
	c.t.Helper()
	var want []string
	for _, pkg := range packages {
		want = append(want, strings.TrimPrefix(pkg.FTPPath, "/"))
	}
	c.leftovers()
	equal(c.t, "files on FTP", filesIn(c.t, c.root), want)
}
