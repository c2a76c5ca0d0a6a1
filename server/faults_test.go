package server

import (
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/ftpd"
	"crowdpick/internal/model"
	"crowdpick/internal/testenv"
)

func TestCutDatabaseConnectionFailsTheAttempt(t *testing.T) {
	t.Parallel()
	statements, want := crowd(14, 10_000)
	schema := newSchema(t, statements)
	proxy := testenv.NewProxy(t, schema.Addr)
	r := start(t, sources(config.DriverMySQL, schema.DSNVia(proxy.Addr)))
	rule := r.addRule(everyone)

	proxy.CutAfter(100_000)
	code := r.generate(rule, "p")
	contains(t, r.failed(code, 1).Remark, "db.lost: reading people", "connection")
	equal(t, "files", filesIn(t, r.config.Server.DataDir), nil)
	_, err := r.Sample(r.ctx, code, false)
	equal(t, "reading a failed package", model.CodeOf(err), model.CodeConflict)

	proxy.Heal()
	r.clock.Advance(time.Minute)
	equal(t, "the retry's file", r.file(r.picked(code)), want)
}

func TestStalledFTPServerFailsTheAttempt(t *testing.T) {
	t.Parallel()
	stalled := make(chan struct{})
	release := sync.OnceFunc(func() { close(stalled) })
	defer release()
	root, ftp := embeddedFTP(t, ftpd.Options{RefuseUpload: func(string) error { <-stalled; return nil }})
	r := start(t, onSQLite(t, madeUpPeople), ftp, "timeout = '2s'")
	code := r.generate(r.addRule(everyone), "p")
	contains(t, r.failed(code, 1).Remark, "ftp.timeout: upload", "silent")
	equal(t, "files under a final name", must(filepath.Glob(root+"/packages/*.csv"))(t), nil)

	release()
	r.clock.Advance(time.Minute)
	equal(t, "the retry's file", r.file(r.picked(code)), everyoneFile)
}

func TestCancelDuringTheUploadLeavesNoFile(t *testing.T) {
	t.Parallel()
	statements, _ := crowd(12, 1<<12)
	root, ftp := embeddedFTP(t, ftpd.Options{BytesPerSecond: 1000})
	r := start(t, onSQLite(t, statements), ftp)
	code := r.generate(r.addRule(everyone), "p")
	r.poll("the upload has begun", func() bool { return len(filesIn(t, root)) > 0 })
	if name := filesIn(t, root)[0]; strings.HasSuffix(name, ".csv") {
		t.Errorf("a part of the file is under the final name %s", name)
	}
	must(r.Cancel(r.ctx, code))(t)
	equal(t, "files", r.leftovers(root), nil)
}

func TestSecondServerOnTheFolderIsRefused(t *testing.T) {
	t.Parallel()
	r := start(t, onSQLite(t, madeUpPeople))
	second, err := Start(r.config, Options{})
	if err == nil {
		t.Fatal("it started", second.Close())
	}
	contains(t, err.Error(), r.config.Server.DataDir, "in use by another crowdpick")
	equal(t, "the first one's pick", r.file(r.picked(r.generate(r.addRule(everyone), "p"))), everyoneFile)
}
