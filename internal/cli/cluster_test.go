package cli

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"crowdpick/internal/azsim"
	"crowdpick/internal/display"
	"crowdpick/internal/ftpd"
	"crowdpick/internal/model"
)

func TestPicksOnTheClusterShowTheirExecution(t *testing.T) {
	executing, submitting := &model.Progress{Stage: model.StageExecuting}, &model.Progress{Stage: model.StageSubmitting}
	queue := model.Queue{Projects: []string{"one", "two"}, Running: []model.QueueEntry{
		{PackageCode: "P1", Slot: 2, Progress: executing}, {PackageCode: "P2", Slot: 1, Progress: submitting},
	}}
	pkg := model.Package{PackageCode: "P1", PullStatus: model.PullPulling, Attempt: 1, Progress: executing, Attempts: []model.Attempt{
		{Attempt: 1, Execution: &model.Execution{Project: "two", ExecID: 42}},
	}}
	rows := pickTable([]model.Queue{queue}, display.Clusters([]model.Package{pkg}), time.Time{})
	for got, want := range map[string]string{
		rows[1][1]:     "project two, execution 42 (executing)",
		rows[2][1]:     "project one (submitting)",
		stateLine(pkg): "P1: 2 pulling, attempt 1, executing, project two, execution 42",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// cluster CONFIG starts an Azkaban simulator and an FTP server, and writes them into CONFIG in the place
// of its variables. It adds the command "azkaban down|up".
func cluster(ts *testscript.TestScript, _ bool, args []string) {
	files, err := ftpd.Start(ftpd.Options{Root: ts.MkAbs("ftp")})
	ts.Check(err)
	ts.Defer(func() { _ = files.Close() })
	simulator, err := azsim.Start(azsim.Options{User: "picker", Password: "hunter2", Env: []string{"GORACE=" + ts.Getenv("GORACE")}})
	ts.Check(err)
	ts.Defer(func() { _ = simulator.Close() })
	ts.SetCmd("azkaban", func(ts *testscript.TestScript, _ bool, args []string) {
		if args[0] == "down" {
			simulator.Down()
		} else {
			ts.Check(simulator.Up())
		}
	})
	ftp := files.Config()
	text := strings.NewReplacer("$AZKABAN", simulator.URL(), "$WORK", ts.Getenv("WORK"),
		"$FTP_ADDR", ftp.Addr, "$FTP_USER", ftp.User, "$FTP_PASSWORD", string(ftp.Password)).Replace(ts.ReadFile(args[0]))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o600))
}
