package store

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"crowdpick/internal/model"
)

// Generate queues a package for the rule version that the draft names. The draft gives the name,
// owner, priority, queue and the file's columns.
func (s *Store) Generate(by string, draft model.Package) (model.Package, error) {
	return update(s, by, func(t *txn) (model.Package, error) { return t.generate(draft) })
}

func (t *txn) generate(pkg model.Package) (model.Package, error) {
	rule, err := t.rule(pkg.RuleID, pkg.RuleVersion)
	if err != nil {
		return pkg, err
	}
	pkg.PackageCode, pkg.Origin, pkg.QuotaCode = t.nextCode(), cmp.Or(pkg.Origin, model.OriginRule), rule.QuotaCode
	pkg.RuleCode, pkg.RuleName, pkg.RuleVersion = rule.RuleCode, rule.RuleName, rule.Version
	return t.insert(pkg, model.EventQueued)
}

// Outcome is how an attempt ended: with File, or else with Failure.
type Outcome struct {
	PackageCode model.PackageCode
	Attempt     int
	File        *model.PackageFile
	Failure     Failure
}

// Failure describes a failed attempt.
type Failure struct {
	Kind   model.FailureKind
	Remark string
	// RetryAfter holds the wait before each automatic retry. Those already used are skipped.
	RetryAfter []time.Duration
	// Ruled is nil for an end that no strategy decides about: a cancel, or a stop of the server.
	Ruled *Ruled
}

// Complete ends a running attempt: it frees the slot and records the outcome. The same outcome
// again changes nothing; another one, or that of a superseded attempt, is a conflict.
func (s *Store) Complete(by string, outcome Outcome) (model.Package, error) {
	return s.updatePackage(by, outcome.PackageCode, func(t *txn, pkg *model.Package) error { return t.complete(pkg, outcome) })
}

func (t *txn) complete(pkg *model.Package, outcome Outcome) error {
	attempt := pkg.OpenAttempt()
	switch {
	case outcome.Attempt != pkg.Attempt:
		return superseded(pkg, outcome.Attempt)
	case outcome.repeats(pkg):
		return nil
	case attempt == nil:
		return wrongStatus(pkg, "take this outcome")
	}
	if err := t.begin(pkg); err != nil {
		return err
	}
	if outcome.File == nil {
		t.tally(model.Throughput{Failures: 1})
		return t.fail(pkg, failureEvents[outcome.Failure.Kind], outcome.Failure)
	}
	if pkg.PackageFile, attempt.EndedAt = *outcome.File, t.now; attempt.Execution != nil {
		t.setTimer(cleanupOf(pkg, attempt, t.now))
	}
	if pkg.Origin == model.OriginCut && pkg.PeopleNumber == 0 {
		pkg.Remark = model.EmptyPart
	}
	t.tally(model.Throughput{Packages: 1, People: pkg.PeopleNumber})
	if err := t.move(pkg, model.EventPicked, ""); err != nil || pkg.TagExclusion == nil {
		return err
	}
	pkg.ReadyAt = time.Time{}
	return t.move(pkg, model.EventDedupStarted, "")
}

var failureEvents = map[model.FailureKind]model.Event{
	model.FailureError:     model.EventFailed,
	model.FailureTimeout:   model.EventTimedOut,
	model.FailureCancelled: model.EventCancelled,
}

func (o Outcome) repeats(pkg *model.Package) bool {
	if o.File != nil {
		return (pkg.PullStatus.Ready() || pkg.PullStatus == model.PullDistincting) && pkg.SHA256 == o.File.SHA256
	}
	return pkg.PullStatus == model.PullFail && pkg.FailureKind == o.Failure.Kind && pkg.Remark == o.Failure.Remark
}

func superseded(pkg *model.Package, attempt int) error {
	return model.Errorf(model.CodeConflict, "attempt %d of package %s is not the current one, which is %d", attempt, model.Quote(pkg.PackageName), pkg.Attempt)
}

func (t *txn) fail(pkg *model.Package, event model.Event, failure Failure) error {
	if pkg.PullStatus == model.PullDistincting {
		// What was picked is of no use without its dedup, and a retry picks again.
		t.setTimer(cleanupOf(pkg, nil, t.now))
		pkg.PackageFile = model.PackageFile{Columns: pkg.Columns, KeyField: pkg.KeyField, HasHead: pkg.HasHead, Counts: model.Counts{Dropped: map[model.DropReason]int64{}}}
	}
	if err := t.move(pkg, event, failure.Remark); err != nil {
		return err
	}
	pkg.FailureKind, pkg.Remark = failure.Kind, failure.Remark
	if attempt := pkg.OpenAttempt(); attempt != nil {
		attempt.EndedAt, attempt.FailureKind, attempt.Remark = t.now, failure.Kind, failure.Remark
		t.setTimer(cleanupOf(pkg, attempt, t.now))
	}
	if pkg.Retries < len(failure.RetryAfter) {
		pkg.NextRetryAt = t.now.Add(failure.RetryAfter[pkg.Retries])
		pkg.Retries, pkg.RetryLimit = pkg.Retries+1, len(failure.RetryAfter)
	}
	if failure.Ruled == nil {
		return nil
	}
	return t.rulePick(pkg, *failure.Ruled)
}

// requeue sends a failed package back to its queue, as having arrived at the given time.
func (t *txn) requeue(pkg *model.Package, arrival time.Time, remark string) error {
	pkg.Attempt, pkg.QueuedAt = len(pkg.Attempts)+1, arrival
	pkg.FailureKind, pkg.Remark, pkg.NextRetryAt, pkg.Ignored = "", "", time.Time{}, false
	return t.move(pkg, model.EventRetried, remark)
}

// Cancel fails a queued or running pick, or calls off the retry of a failed one.
func (s *Store) Cancel(by string, code model.PackageCode) (model.Package, error) {
	return s.updatePackage(by, code, func(t *txn, pkg *model.Package) error {
		remark := "cancelled: by " + by
		if pkg.NextRetryAt.IsZero() {
			return t.fail(pkg, model.EventCancelled, Failure{Kind: model.FailureCancelled, Remark: remark})
		}
		pkg.FailureKind, pkg.Remark, pkg.NextRetryAt = model.FailureCancelled, remark+", after "+pkg.Remark, time.Time{}
		t.note(pkg, model.EventRetryCancelled, remark)
		return nil
	})
}

// Retry queues a failed package at once, with all its automatic retries before it again.
func (s *Store) Retry(by string, code model.PackageCode) (model.Package, error) {
	return s.updatePackage(by, code, func(t *txn, pkg *model.Package) error {
		pkg.Retries, pkg.RetryLimit = 0, 0
		return t.requeue(pkg, t.now, "")
	})
}

// RetryDue queues the package of a TimerRetry, unless an operator has acted on it meanwhile.
func (s *Store) RetryDue(timer Timer) error {
	_, err := s.updatePackage(model.BySystem, timer.PackageCode, func(t *txn, pkg *model.Package) error {
		if !pkg.NextRetryAt.Equal(timer.Due) {
			return superseded(pkg, timer.Attempt)
		}
		return t.requeue(pkg, t.now, fmt.Sprintf("retry %d of %d", pkg.Retries, pkg.RetryLimit))
	})
	return err
}

// SetPriority changes the priority of a package that waits, or will wait again.
func (s *Store) SetPriority(by string, code model.PackageCode, priority model.Priority) (model.Package, error) {
	return s.updatePackage(by, code, func(t *txn, pkg *model.Package) error {
		if pkg.PullStatus != model.PullQueueing && pkg.PullStatus != model.PullFail {
			return wrongStatus(pkg, "change priority, which only orders those that wait")
		}
		t.note(pkg, model.EventPriorityChanged, fmt.Sprintf("%d → %d", pkg.Priority, priority))
		pkg.Priority = priority
		return nil
	})
}

// RecordSQL notes what a running attempt asks the database.
func (s *Store) RecordSQL(code model.PackageCode, attempt int, sql string) error {
	_, err := s.updatePackage(model.BySystem, code, func(_ *txn, pkg *model.Package) error {
		if pkg.PullStatus != model.PullPulling || pkg.Attempt != attempt {
			return superseded(pkg, attempt)
		}
		lastAttempt(pkg).SQL = sql
		return nil
	})
	return err
}

// RequeueInterrupted gives the picks that were running when the server stopped their old place in
// the queue. That uses up no retry. Those on the cluster go on. It returns how many there were.
func (s *Store) RequeueInterrupted() (int, error) {
	failure := Failure{Kind: model.FailureError, Remark: "server.stopped: the server stopped during this attempt"}
	return update(s, model.BySystem, func(t *txn) (int, error) {
		running, err := t.packagesIn(bucketRunning, nil, everything)
		if err != nil {
			return 0, err
		}
		running = slices.DeleteFunc(running, func(pkg model.Package) bool { return pkg.OpenAttempt().Execution != nil })
		for _, before := range running {
			_, err := t.changePackage(&before, func(pkg *model.Package) error {
				if err := t.fail(pkg, model.EventInterrupted, failure); err != nil {
					return err
				}
				return t.requeue(pkg, pkg.QueuedAt, "after a restart")
			})
			if err != nil {
				return 0, err
			}
		}
		return len(running), nil
	})
}
