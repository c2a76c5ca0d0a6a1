package store

import (
	"fmt"
	"slices"

	"crowdpick/internal/model"
)

// An attempt on the cluster holds its slot at status 1 until Azkaban accepts it, so that a package
// that Azkaban turns away has never left its queue.

// attemptWith finds the attempt that was submitted with a token.
func attemptWith(pkg *model.Package, token string) (*model.Attempt, error) {
	for i, attempt := range pkg.Attempts {
		if attempt.Execution != nil && attempt.Execution.Token == token {
			pkg.Attempts[i].Execution = new(*attempt.Execution)
			return &pkg.Attempts[i], nil
		}
	}
	return nil, model.Errorf(model.CodeConflict, "that attempt of package %s has been withdrawn", model.Quote(pkg.PackageName))
}

// begin takes a package whose attempt is open to status 2, unless it is there.
func (t *txn) begin(pkg *model.Package) error {
	if pkg.PullStatus != model.PullQueueing {
		return nil
	}
	attempt := lastAttempt(pkg)
	remark := fmt.Sprintf("slot %s/%d", pkg.Queue, attempt.Slot)
	if attempt.Execution != nil {
		remark += ", project " + attempt.Execution.Project
	}
	return t.move(pkg, model.EventStarted, remark)
}

func (s *Store) updateExecution(code model.PackageCode, token string, change func(*txn, *model.Package, *model.Attempt) error) error {
	_, err := s.updatePackage(model.BySystem, code, func(t *txn, pkg *model.Package) error {
		attempt, err := attemptWith(pkg, token)
		if err != nil {
			return err
		}
		return change(t, pkg, attempt)
	})
	return err
}

// RecordJob notes what an attempt is about to submit, and how many lists it will leave on the FTP server.
func (s *Store) RecordJob(code model.PackageCode, token, sql string, lists int) error {
	return s.updateExecution(code, token, func(_ *txn, pkg *model.Package, attempt *model.Attempt) error {
		if attempt != pkg.OpenAttempt() {
			return superseded(pkg, attempt.Attempt)
		}
		attempt.SQL, attempt.Execution.Lists = sql, lists
		return nil
	})
}

// Accept notes that Azkaban runs an attempt. If that has been called off meanwhile, it sets a timer to stop it.
func (s *Store) Accept(code model.PackageCode, token string, id model.ExecID) error {
	return s.updateExecution(code, token, func(t *txn, pkg *model.Package, attempt *model.Attempt) error {
		if attempt.Execution.ExecID = id; attempt == pkg.OpenAttempt() {
			return t.begin(pkg)
		}
		if attempt.Execution.Report == nil {
			t.setTimer(cleanupOf(pkg, attempt, t.now))
		}
		return nil
	})
}

// Withdraw frees the slot of an attempt that Azkaban has not accepted. The package keeps its place.
// If the submit may yet arrive, a timer will look for the execution and stop it.
func (s *Store) Withdraw(code model.PackageCode, token string, mayArrive bool) error {
	return s.updateExecution(code, token, func(t *txn, pkg *model.Package, attempt *model.Attempt) error {
		if attempt != pkg.OpenAttempt() || pkg.PullStatus != model.PullQueueing {
			return superseded(pkg, attempt.Attempt)
		}
		cleanup := cleanupOf(pkg, attempt, t.now)
		if cleanup.Stop = mayArrive; mayArrive || attempt.Execution.Lists > 0 {
			t.setTimer(cleanup)
		}
		pkg.Attempts = pkg.Attempts[:len(pkg.Attempts)-1]
		return nil
	})
}

// Addressee finds the attempt that a callback is about. repeated is true if it has this outcome already.
func Addressee(pkg *model.Package, callback model.Callback) (attempt *model.Attempt, repeated bool, err error) {
	conflict := func(format string, args ...any) (*model.Attempt, bool, error) {
		return nil, false, model.Errorf(model.CodeConflict, "package %s: %s", model.Quote(pkg.PackageName), fmt.Sprintf(format, args...))
	}
	at := slices.IndexFunc(pkg.Attempts, func(attempt model.Attempt) bool {
		byPath := callback.Attempt == 0 && attempt.Execution != nil && attempt.Execution.FTPPath == callback.FTPPath
		return byPath || attempt.Attempt == callback.Attempt
	})
	if at < 0 && callback.Attempt == 0 {
		at = len(pkg.Attempts) - 1
	}
	if at < 0 || pkg.Attempts[at].Execution == nil {
		return conflict("no such attempt was given to an executor; send the attempt that is in the payload")
	}
	attempt = &pkg.Attempts[at]
	switch report := attempt.Execution.Report; {
	case at < len(pkg.Attempts)-1:
		return conflict("attempt %d is superseded by attempt %d; drop its result", attempt.Attempt, pkg.Attempt)
	case callback.Succeeded() && callback.FTPPath != attempt.Execution.FTPPath:
		return nil, false, model.Invalid("ftpPath", "%s is not the path that attempt %d was given, which is %s; put the file there",
			model.Quote(callback.FTPPath), attempt.Attempt, attempt.Execution.FTPPath)
	case report != nil && report.SameOutcome(callback):
		return attempt, true, nil
	case report != nil:
		return conflict("attempt %d has already reported another outcome", attempt.Attempt)
	case attempt != pkg.OpenAttempt():
		return conflict("attempt %d is over (%s); drop its result", attempt.Attempt, attempt.Remark)
	}
	return attempt, false, nil
}

// Report stores how an execution ended, and frees its slot. After a success the attempt stays
// open, until its file is checked. Otherwise it ends in failure.
func (s *Store) Report(by string, callback model.Callback, failure Failure) (model.Package, error) {
	return s.updatePackage(by, callback.PackageCode, func(t *txn, pkg *model.Package) error {
		attempt, repeated, err := Addressee(pkg, callback)
		if err != nil || repeated {
			return err
		}
		attempt.Execution = new(*attempt.Execution)
		attempt.Execution.Report = &callback
		if !callback.Succeeded() {
			return t.complete(pkg, Outcome{Attempt: attempt.Attempt, Failure: failure})
		}
		if err := t.begin(pkg); err != nil {
			return err
		}
		t.note(pkg, model.EventReported, callback.Remark)
		return nil
	})
}

// NoteBlocked tells those who follow the feed why a queue starts nothing or, with "", that it does again.
func (s *Store) NoteBlocked(queue model.QueueName, why string) error {
	return s.write(model.BySystem, func(t *txn) error {
		change := model.Change{Kind: model.ChangeQueue, Event: model.EventBlocked, Name: string(queue), Queue: queue, Remark: why}
		if why == "" {
			change.Event = model.EventUnblocked
		}
		t.announce(string(queue), change)
		return nil
	})
}
