package store

import (
	"reflect"
	"testing"
	"time"

	"crowdpick/internal/clock"
	"crowdpick/internal/model"
)

const (
	operator                 = "ops"
	people   model.QueueName = "people"
)

// rig is a store with one rule. It is checked when the test ends.
type rig struct {
	*Store
	t     *testing.T
	dir   string
	clock *clock.Fake
	rule  model.Rule
}

func newRig(t *testing.T) *rig {
	t.Helper()
	r := &rig{t: t, dir: t.TempDir(), clock: clock.NewFake(time.Date(2030, 3, 1, 9, 0, 0, 0, time.UTC))}
	r.open(10 * time.Minute)
	t.Cleanup(func() {
		defer r.Close()
		check(t, r.Check())
	})
	r.rule = must(r.AddRule(operator, named("first"), nil))(t)
	return r
}

func (r *rig) open(aging time.Duration) {
	r.t.Helper()
	r.Store = must(Open(r.dir, Options{Clock: r.clock, Location: time.UTC, PriorityAging: aging}))(r.t)
	r.db.NoSync = true
}

func (r *rig) reopen(aging time.Duration) {
	r.t.Helper()
	check(r.t, r.Close())
	r.open(aging)
}

func named(name string) model.Rule { return model.Rule{RuleSpec: model.RuleSpec{RuleName: name}} }

func (r *rig) draft(name string, priority model.Priority) model.Package {
	return model.Package{RuleID: r.rule.RuleID, PackageName: name, Priority: priority, Queue: people}
}

func (r *rig) generate(name string, priority model.Priority) model.PackageCode {
	r.t.Helper()
	return must(r.Generate(operator, r.draft(name, priority)))(r.t).PackageCode
}

// claim gives the name of the package that starts, or "".
func (r *rig) claim(slots int) string {
	r.t.Helper()
	if pkg := must(r.Claim(people, slots, time.Hour, nil))(r.t); pkg != nil {
		return pkg.PackageName
	}
	return ""
}

func (r *rig) waiting() (names []string) {
	r.t.Helper()
	for _, entry := range must(r.Queue(people, 1000))(r.t).Waiting {
		names = append(names, entry.PackageName)
	}
	return names
}

func success(code model.PackageCode, attempt int) Outcome {
	file := model.PackageFile{PeopleNumber: 2, SHA256: "abc", FTPPath: "/p.csv", Counts: model.Counts{Read: 2, Written: 2}}
	return Outcome{PackageCode: code, Attempt: attempt, File: &file}
}

func failure(code model.PackageCode, attempt int, retryAfter ...time.Duration) Outcome {
	return Outcome{PackageCode: code, Attempt: attempt, Failure: Failure{Kind: model.FailureError, Remark: "db.lost: gone", RetryAfter: retryAfter}}
}

func (r *rig) complete(outcome Outcome) model.Package {
	r.t.Helper()
	return must(r.Complete(model.BySystem, outcome))(r.t)
}

func refusal[T any](_ T, err error) model.ErrorCode { return model.CodeOf(err) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}
