package executor_test

import (
	"encoding/base64"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/model"
	"crowdpick/pipeline/executor"
	"crowdpick/pipeline/strategy"
)

func TestPayloadIsReadAsJavaWritesIt(t *testing.T) {
	encoded := base64.StdEncoding.EncodeToString([]byte(`{"packageCode":"P1","callbackUrl":"u","sql":"${a} 北京","later":1}`))
	if !strings.HasSuffix(encoded, "=") {
		t.Fatal("the example has no padding")
	}
	path := filepath.Join(t.TempDir(), "job")
	for text, want := range map[string]string{
		"#Fri Dec 25\nloop=${loop}\nextra_param=" + strings.ReplaceAll(encoded, "=", `\=`) + "\n": "${a} 北京",
		"other=1\n":          "no property extra_param",
		"extra_param={}\n":   "not Base64",
		"extra_param=e30=\n": "lacks packageCode",
	} {
		must(t, os.WriteFile(path, []byte(text), 0o600))
		payload, err := executor.ReadPayload(path)
		if err == nil && payload.SQL != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %+v, %v; want %q", text, payload, err, want)
		}
	}
}

func TestSQLite(t *testing.T) {
	r := newRig(t, model.EngineSQLite)
	r.checkListsAndDrops(t)
	r.wantFile(t, r.payload("SELECT 1e7, 1e-7, 9007199254740993, NULL", "a", "b", "c", "d"), 1, "10000000,0.0000001,9007199254740993,\n")
	r.wantFailure(t, r.payload("CREATE TABLE written (a)", "a"), "readonly")
	r.wantFailure(t, r.payload("SELECT 1, 2", "a"), "2 columns in place of 1")
}

func TestOnlyAPassingFailureAsksForARetry(t *testing.T) {
	r := newRig(t, model.EngineSQLite)
	defaults, err := strategy.NewTable(strategy.Defaults())
	if err != nil {
		t.Fatal(err)
	}
	retried := func(remark string) bool {
		return defaults.Decide(strategy.Question{Scope: model.QueueName("pick").Scope(), Reason: remark}).Action == model.ActionRetry
	}
	long := "SELECT `Retry 重试 13812345678 " + strings.Repeat("x", 5000) + "`"
	if remark := r.wantFailure(t, r.payload(long, "a"), "no such column", "138****5678"); retried(remark) || len(remark) > 1000 {
		t.Errorf("the remark is %q", remark)
	}
	r.ftp.Stop()
	if remark := r.wantFailure(t, r.payload("SELECT 1", "a"), "ftp."); !retried(remark) {
		t.Errorf("%q is not retried", remark)
	}
}

func TestAListThatIsNotWholeFailsTheJob(t *testing.T) {
	r := newRig(t, model.EngineSQLite)
	payload := r.payload("SELECT value FROM listed", "value")
	for content, want := range map[string]string{"1\n": "1 values in place of 2", "1\n2": "ends in the middle", "1\n2,3\n": "2 fields"} {
		payload.Lists = r.list(t, content, 2)
		r.wantFailure(t, payload, "executor.list", want)
	}
}

func TestAnswersToTheCallback(t *testing.T) {
	r := newRig(t, model.EngineSQLite)
	payload := r.payload("SELECT 1", "a")
	payload.DropsSQL, payload.DropsPath = "SELECT 2, 'limit', NULL", "/packages/P1/drops.csv"
	for _, c := range []struct {
		answers      []int
		fails, stays bool
	}{
		{[]int{http.StatusServiceUnavailable, http.StatusBadGateway, http.StatusOK}, false, true},
		{[]int{http.StatusConflict}, true, false},
		{[]int{http.StatusNotFound}, true, false},
		{[]int{http.StatusUnauthorized}, true, true},
	} {
		for _, status := range c.answers {
			r.answers <- status
		}
		err := r.executor.Execute(t.Context(), payload)
		calls, file, drops := len(r.reports), r.file(t, payload.FTPPath), r.file(t, payload.DropsPath)
		if (err != nil) != c.fails || calls != len(c.answers) || (file != absent) != c.stays || (drops != absent) != c.stays || !new(r.lastReport(t)).Succeeded() {
			t.Errorf("after %v: %v, %d calls, the file %q and the drops %q", c.answers, err, calls, file, drops)
		}
	}
}

func TestAServerThatNeverAnswersIsLeftTheFile(t *testing.T) {
	r := newRig(t, model.EngineSQLite)
	r.config.Executor.Patience.Duration = time.Millisecond
	r.answers <- http.StatusServiceUnavailable
	r.wantFile(t, r.payload("SELECT 1", "a"), 1, "1\n")
}

func TestCallsBackOverTLSWithAPrivateCA(t *testing.T) {
	r := newRig(t, model.EngineSQLite)
	r.server = httptest.NewTLSServer(r.server.Config.Handler)
	defer r.server.Close()
	r.config.Executor.CAFile = filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(r.config.Executor.CAFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.server.Certificate().Raw}), 0o600))
	r.wantFile(t, r.payload("SELECT 1", "a"), 1, "1\n")
}
