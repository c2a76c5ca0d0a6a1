package tui

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crowdpick/internal/azsim"
	"crowdpick/internal/config"
	"crowdpick/internal/ftpd"
	"crowdpick/internal/model"
	"crowdpick/pipeline/azkaban"
)

const clusterConfig = `
[ftp]
addr = %q
user = %q
password = %q
[sources.events]
flow = "big"
key = "id"
columns = { id = "bigint", event = "string" }
[azkaban]
url = %q
user = "picker"
password = "hunter2"
flows.big = { projects = ["one", "two"], engine = %q }
`

// clusterSite has a simulated Azkaban whose jobs hand over their logs, and run until they are killed.
func clusterSite(t *testing.T, engine model.Engine) (*site, *azsim.Server, <-chan io.Writer) {
	logs := make(chan io.Writer, 4)
	simulator := must(azsim.Start(azsim.Options{User: "picker", Password: "hunter2", Run: func(ctx context.Context, job azsim.Job) error {
		logs <- job.Log
		<-ctx.Done()
		return ctx.Err()
	}}))
	files := must(ftpd.Start(ftpd.Options{Root: t.TempDir()}))
	t.Cleanup(func() { check(simulator.Close()); check(files.Close()) })
	ftp := files.Config()
	text := fmt.Sprintf(clusterConfig, ftp.Addr, ftp.User, string(ftp.Password), simulator.URL(), engine)
	api := azkaban.New(*must(config.Parse(text, "/")).Azkaban)
	for _, project := range []string{"one", "two"} {
		check(api.Install(t.Context(), project, "big", "job"))
	}
	return newSite(t, text), simulator, logs
}

func (s *site) clusterRule() model.Rule {
	return must(s.api.AddRule(s.t.Context(), model.AddRule{Rule: model.Rule{RuleSpec: model.RuleSpec{
		RuleName: "openers", QuotaCode: "events", ConditionType: model.ConditionNormal,
		RuleCondition: []byte(`[{"type":"UNION","conditionMap":{"Equal":{"event":"open"}}}]`),
	}}}))
}

func TestFlowsQueueShowsItsProjectsAndWhyItIsBlocked(t *testing.T) {
	s, simulator, _ := clusterSite(t, model.EngineSQLite)
	c, rule := s.console(), s.clusterRule()
	c.press("2")
	c.see("big (simulated)", "□ one □ two 0 of 2 in use", "SQLite stands in for Spark")
	s.generate(rule, "first")
	c.see("■ one □ two 1 of 2 in use", "2 pulling (executing)")
	c.press("j")
	c.see(fmt.Sprintf("Cluster project one, execution %d", simulator.Executions()[0].ID), "counts come when the job ends")
	c.miss("So far")

	simulator.SetQueueFull(true)
	s.generate(rule, "second")
	c.see("✗ blocked", "second ○ 1 queued, next")
	c.press("j")
	c.see("azkaban.busy")
	c.press("O")
	c.see("only a pick that has started on the cluster")
}

func TestJobLogIsFollowedAndHarmless(t *testing.T) {
	s, simulator, logs := clusterSite(t, model.EngineSpark)
	c, pkg := s.console(), s.generate(s.clusterRule(), "first")
	log := <-logs
	write := func(text string) { must(io.WriteString(log, text)) }
	write("opening\n" + strings.Repeat("stage\n", 40) + "\tat 13800000001 \x1b[2J\n")
	c.press("3")
	c.see("2 pulling")
	c.press("enter")
	c.see(fmt.Sprintf("project one, execution %d, running", simulator.Executions()[0].ID))
	c.press("O")
	c.see("Log: attempt 1", "RUNNING", `\x1b[2J`)
	c.miss("opening", "13800000001")

	// The console's own seconds, without the wait.
	tick := func() {
		for range pollRefresh {
			c.send(second{})
		}
	}
	write("later\n")
	tick()
	c.see("later")
	c.press("g")
	c.see("opening")
	write("last\n")
	must(s.api.Cancel(t.Context(), pkg.PackageCode))
	c.see("KILLED", "opening")
	c.press("G")
	c.see("last")

	must(s.api.Retry(t.Context(), pkg.PackageCode))
	log = <-logs
	write("again\n")
	tick()
	c.see("Log: attempt 2", "again")
	c.press("[")
	c.see("Log: attempt 1", "last")
	c.press("[")
	c.see("no earlier attempt")
	c.press("]")
	c.see("Log: attempt 2")
}

func TestClusterRuleIsNotCountedAndBecomesScala(t *testing.T) {
	s, _, _ := clusterSite(t, model.EngineSpark)
	s.clusterRule()
	c := s.console()
	c.editFirst("openers", "not counted")
	c.see("No counts: ")
	c.miss("nobody ─", "read 0")
	c.press("p")
	c.see("SELECT", "No counts: ")
	c.miss("Funnel", "Sample")
	c.press("esc")

	editor := filepath.Join(t.TempDir(), "editor")
	check(os.WriteFile(editor, []byte(`case "$1" in *.scala) echo '  .limit(5)' >> "$1";; esac`), 0o600))
	t.Setenv("VISUAL", "sh "+editor)
	c.goTo("Form")
	c.choose("", "scala")
	c.press("tab", "enter")
	c.see("no code yet")
	c.press("enter")
	c.see(`spark.table("events")`, ".limit(5)", "not counted")
	c.press("s")
	c.see(`Saved "openers" as version 2`)
	saved := s.saved(1)
	sameJSON(t, []any{saved.ConditionType, saved.RuleCondition}, `["scala", "spark.table(\"events\")\n  .limit(5)"]`)
}

func TestBuilderPointsToTheNestedFormOnlyWhereItHelps(t *testing.T) {
	c := membersSite(t, "").console()
	c.newRule()
	c.choose("", "zip", "is", "1", "azip", "is", "2")
	c.see("already has a condition", "nested")
	c.press("esc", "esc", "esc")
	c.goTo("Require")
	c.press("(")
	c.see("change the Form")
	c.goTo("Form")
	c.choose("", "nested")
	c.goTo("Require")
	for _, key := range []string{"(", "space"} {
		c.press(key)
		c.see("the conditions under Select")
	}
}
