package executor_test

import (
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/testenv"
	"crowdpick/pipeline/executor"
)

const token = "the executor's token"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig is an executor with a real FTP server, and a listener in the place of crowdpick's.
type rig struct {
	config   *config.Config
	executor *executor.Executor
	ftp      *testenv.FTPServer
	server   *httptest.Server
	engine   model.Engine
	// answers are the statuses of the next callbacks. Later ones get 200.
	answers chan int
	reports chan model.Callback
}

func newRig(t *testing.T, engine model.Engine) *rig {
	r := &rig{engine: engine, ftp: testenv.FTP(t, config.TLSNone), answers: make(chan int, 10), reports: make(chan model.Callback, 100)}
	r.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var report model.Callback
		if err := json.NewDecoder(request.Body).Decode(&report); err != nil || request.Header.Get("Authorization") != "Bearer "+token {
			t.Errorf("a callback has the header %v and the fault %v", request.Header, err)
		}
		r.reports <- report
		if len(r.answers) > 0 {
			w.WriteHeader(<-r.answers)
		}
	}))
	t.Cleanup(r.server.Close)
	r.config = &config.Config{FTP: &r.ftp.Config, Executor: config.Executor{
		Token: token, SQLite: filepath.Join(t.TempDir(), "empty.db"), Patience: config.Duration{Duration: time.Minute},
	}}
	must(t, os.WriteFile(r.config.Executor.SQLite, nil, 0o600))
	r.executor = executor.New(r.config, t.Output())
	t.Cleanup(func() { must(t, r.executor.Close()) })
	return r
}

func (r *rig) payload(sql string, fields ...string) model.Payload {
	return model.Payload{
		PackageCode: "P1", Attempt: 2, Engine: r.engine, Timezone: "Asia/Shanghai", SQL: sql, SelectFields: fields,
		FTPPath: "/packages/P1/2.csv", CallbackURL: r.server.URL,
	}
}

func (r *rig) list(t *testing.T, content string, values int64) []model.PayloadList {
	must(t, os.WriteFile(filepath.Join(r.ftp.Root, "list.csv"), []byte(content), 0o600))
	return []model.PayloadList{{View: "listed", FTPPath: "/list.csv", Values: values}}
}

const absent = "no such file"

func (r *rig) file(t *testing.T, path string) string {
	content, err := os.ReadFile(filepath.Join(r.ftp.Root, path))
	if errors.Is(err, fs.ErrNotExist) {
		return absent
	}
	must(t, err)
	return string(content)
}

func (r *rig) lastReport(t *testing.T) (report model.Callback) {
	t.Helper()
	for len(r.reports) > 0 {
		report = <-r.reports
	}
	if report.PackageCode != "P1" || report.Attempt != 2 || report.Success == nil {
		t.Fatalf("the last callback is %+v", report)
	}
	return report
}

func (r *rig) wantFile(t *testing.T, payload model.Payload, people int64, want string) {
	t.Helper()
	must(t, r.executor.Execute(t.Context(), payload))
	if got := r.file(t, payload.FTPPath); got != want {
		t.Errorf("the file is\n%q, want\n%q", got, want)
	}
	if report := r.lastReport(t); !report.Succeeded() || report.FTPPath != payload.FTPPath || *report.PeopleNumber != people {
		t.Errorf("the callback is %+v, want a success with %d people", report, people)
	}
	must(t, os.Remove(filepath.Join(r.ftp.Root, payload.FTPPath)))
}

// wantFailure gives the remark, which must hold the words.
func (r *rig) wantFailure(t *testing.T, payload model.Payload, words ...string) string {
	t.Helper()
	err := r.executor.Execute(t.Context(), payload)
	report := r.lastReport(t)
	if err == nil || report.Succeeded() || r.file(t, payload.FTPPath) != absent {
		t.Fatalf("the job gives %v and the callback %+v, want a failure without a file", err, report)
	}
	for _, word := range words {
		if !strings.Contains(report.Remark, word) {
			t.Errorf("the remark %q lacks %q", report.Remark, word)
		}
	}
	return report.Remark
}

// checkListsAndDrops holds an engine to what both must do.
func (r *rig) checkListsAndDrops(t *testing.T) {
	const sorted = "\"\"\n 007\n\"O'Neil \"\"x\"\" ${a} $(1) 北京\"\n\"a,\r\nb\"\nc\\😀\n"
	payload := r.payload("SELECT value FROM listed WHERE value <> 'gone' ORDER BY value", "a,b")
	payload.HasHead, payload.Lists = true, r.list(t, "gone\n"+sorted, 6)
	payload.DropsSQL, payload.DropsPath = "SELECT value, 'excluded', NULL FROM listed WHERE value = 'gone'", "/packages/P1/drops.csv"
	r.wantFile(t, payload, 5, "\"a,b\"\n"+sorted)
	if got := r.file(t, payload.DropsPath); got != "gone,excluded,\n" {
		t.Errorf("the drops are %q", got)
	}
	payload.Lists = r.list(t, "", 0)
	r.wantFile(t, payload, 0, "\"a,b\"\n")
	r.wantFailure(t, r.payload("SELECT value FROM listed", "value"), "listed")
}
