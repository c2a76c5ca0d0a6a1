package server

import (
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/ftpd"
	"crowdpick/internal/model"
)

func TestPassingFailureIsRetriedThreeTimesAndThenByAnOperator(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	root, ftp := embeddedFTP(t, ftpd.Options{RefuseUpload: func(string) error {
		if mended.Load() {
			return nil
		}
		return errors.New("busy")
	}})
	r := start(t, onSQLite(t, madeUpPeople), ftp)
	code := r.generate(r.addRule(everyone), "p")
	for i, wait := range []time.Duration{60 * time.Second, 180 * time.Second, 420 * time.Second} {
		equal(t, "wait", r.failed(code, i+1).NextRetryAt.Sub(r.clock.Now()), wait)
		if i == 1 { // The timer outlasts a restart.
			check(t, r.server.Close())
			r.serve(t)
			defer r.server.Close()
		}
		r.clock.Advance(wait - time.Millisecond)
		equal(t, "attempt just before the retry is due", must(r.Package(r.ctx, code))(t).Attempt, i+1)
		r.clock.Advance(time.Millisecond)
	}
	staysFailed(t, r.failed(code, 4), model.FailureError, "ftp.")
	equal(t, "files", filesIn(t, root), nil)

	mended.Store(true)
	must(r.Retry(r.ctx, code))(t)
	pkg := r.picked(code)
	equal(t, "attempt", pkg.Attempt, 5)
	equal(t, "remark", pkg.Remark, "")
	equal(t, "file", readFile(t, root, pkg.FTPPath), everyoneFile)
}

func staysFailed(t *testing.T, pkg model.Package, kind model.FailureKind, remark ...string) {
	t.Helper()
	equal(t, "failureKind", pkg.FailureKind, kind)
	equal(t, "nextRetryAt", pkg.NextRetryAt, time.Time{})
	contains(t, pkg.Remark, remark...)
}

func TestWrongColumnIsNotRetried(t *testing.T) {
	t.Parallel()
	schema := newSchema(t, append(slices.Clone(madeUpPeople), "ALTER TABLE people ADD retry INT"))
	r := start(t, sources(config.DriverMySQL, schema.DSN))
	rule := r.addRule(ruleWhere(`{"IsNull": {"retry": true}}`))
	schema.Exec(t, "ALTER TABLE people DROP retry")
	staysFailed(t, r.failed(r.generate(rule, "p"), 1), model.FailureError, "rule.invalid: ", `"retry"`)
	equal(t, "files", r.leftovers(), nil)
}

func TestCancelAndTimeoutStopTheQueryAndAreNotRetried(t *testing.T) {
	t.Parallel()
	for kind, end := range map[model.FailureKind]func(*rig, model.PackageCode){
		model.FailureCancelled: func(r *rig, code model.PackageCode) { must(r.Cancel(r.ctx, code))(r.t) },
		model.FailureTimeout:   func(r *rig, _ model.PackageCode) { r.clock.Advance(2 * time.Hour) },
	} {
		t.Run(string(kind), func(t *testing.T) {
			// SLEEP would not do: MariaDB ends it by itself within seconds of a hang-up.
			schema := newSchema(t, append(slices.Clone(madeUpPeople), "RENAME TABLE people TO quick",
				"CREATE VIEW people AS SELECT * FROM quick WHERE BENCHMARK(100000000000, SHA2(user_id, 256)) = 0"))
			r := start(t, sources(config.DriverMySQL, schema.DSN))
			queries := func() (count int) {
				const reading = "SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE DB = DATABASE() AND ID <> CONNECTION_ID() AND INFO LIKE 'SELECT%people%'"
				check(t, schema.DB.QueryRow(reading).Scan(&count))
				return count
			}
			code := r.generate(r.addRule(everyone), "p")
			r.poll("the query runs", func() bool { return queries() == 1 })
			attempt := must(r.Package(r.ctx, code))(t).Attempts[0]
			equal(t, "time allowed", attempt.Deadline.Sub(attempt.StartedAt), 2*time.Hour)

			end(r, code)
			staysFailed(t, r.failed(code, 1), kind, string(kind)+": ")
			r.poll("the query is gone", func() bool { return queries() == 0 })
			equal(t, "files", r.leftovers(), nil)
		})
	}
}
