package store

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"crowdpick/internal/model"
)

// updateUnchanged is updatePush for a step that was decided on seen. It is a conflict if anything has happened since.
func (s *Store) updateUnchanged(seen model.Push, change func(*txn, *model.Push) error) (model.Push, error) {
	return s.updatePush(model.BySystem, seen.PushID, func(t *txn, push *model.Push) error {
		if len(push.History) != len(seen.History) {
			return model.Errorf(model.CodeConflict, "push %d has changed meanwhile", push.PushID)
		}
		return change(t, push)
	})
}

// HoldPush blocks a push until an operator releases it.
func (s *Store) HoldPush(seen model.Push, reason string) error {
	_, err := s.updateUnchanged(seen, func(t *txn, push *model.Push) error {
		t.hold(push, reason)
		return nil
	})
	return err
}

// StartPush begins a scheduled push, or the automatic retry of a failed one.
func (s *Store) StartPush(seen model.Push) (model.Push, error) {
	return s.updateUnchanged(seen, func(t *txn, push *model.Push) error {
		if push.PushStatus != model.PushFailed {
			return t.movePush(push, model.EventPushStarted, "begin", "")
		}
		push.Attempt++
		return t.movePush(push, model.EventRetried, "be retried", fmt.Sprintf("retry %d of %d", push.Retries, push.RetryLimit))
	})
}

// NoticePush adds a remark to a push's history, once.
func (s *Store) NoticePush(id model.PushID, remark string) error {
	_, err := s.updatePush(model.BySystem, id, func(t *txn, push *model.Push) error {
		if !slices.ContainsFunc(push.History, func(entry model.PushEntry) bool { return entry.Remark == remark }) {
			t.notePush(push, model.EventNoticed, remark)
		}
		return nil
	})
	return err
}

// Tally is where a push's people stand, and what follows from that.
type Tally struct {
	Counts  model.PushCounts
	Reasons []model.ReasonCount
	// SentAttempt is the attempt that has nobody left to send to, if one has just finished.
	SentAttempt int
	// Closed is true if it accounts for those whom an ended push left.
	Closed bool
	// Fault says why the push counts as failed, or is empty.
	Fault string
	// Retry numbers the automatic retry that some failed people are owed, of RetryLimit, or is 0.
	Retry, RetryLimit      int
	RetryAfter, ResultWait time.Duration
	// RetryDue is the earliest time for that retry.
	RetryDue time.Time
	// Ignored is true if the Fault is only of people whose strategies ask for no attention.
	Ignored bool
	// WaitsUntil is set if sending has stopped because all who are left wait, for WaitsFor.
	WaitsUntil time.Time
	WaitsFor   string
	// Rulings holds the failures since the last Tally.
	Rulings []Ruled
}

// SettlePush records a push's counts, and moves it to the status that they call for.
func (s *Store) SettlePush(id model.PushID, tally Tally) (model.Push, error) {
	return s.updatePush(model.BySystem, id, func(t *txn, push *model.Push) error {
		// The rulings come last, since a change of status would lift the hold that one sets.
		err := t.settle(push, tally)
		for i := 0; i < len(tally.Rulings) && err == nil; i++ {
			err = t.rulePush(push, tally.Rulings[i])
		}
		return err
	})
}

func (t *txn) settle(push *model.Push, tally Tally) error {
	push.Counts, push.Reasons, push.Closing = tally.Counts, tally.Reasons, push.Closing && !tally.Closed
	if push.CountFunnel(); push.PushStatus == model.PushPushing && !tally.WaitsUntil.IsZero() {
		t.setWait(push, tally.WaitsUntil, tally.WaitsFor)
	}
	sent := push.PushStatus == model.PushPushing && tally.SentAttempt == push.Attempt
	if !sent && push.PushStatus != model.PushSucceeded && push.PushStatus != model.PushFailed {
		return nil
	}
	if push.Counts.Awaiting == 0 {
		push.ResultsDueAt = time.Time{}
	} else if sent {
		push.ResultsDueAt = t.now.Add(tally.ResultWait)
	}
	if tally.Fault == "" {
		return t.succeed(push)
	}
	if push.PushStatus != model.PushFailed {
		if err := t.movePush(push, model.EventFailed, "fail", tally.Fault); err != nil {
			return err
		}
	}
	due := slices.MaxFunc([]time.Time{t.now.Add(tally.RetryAfter), tally.RetryDue}, time.Time.Compare)
	if push.Remark, push.Ignored = tally.Fault, tally.Ignored; tally.Retry == 0 {
		push.NextRetryAt = time.Time{}
	} else if push.NextRetryAt.IsZero() || push.NextRetryAt.After(due) || push.NextRetryAt.Before(tally.RetryDue) {
		push.NextRetryAt, push.Retries, push.RetryLimit = due, tally.Retry, tally.RetryLimit
	}
	return nil
}

// succeed takes a push in which nobody is failed as far as it can go.
func (t *txn) succeed(push *model.Push) (err error) {
	if push.PushStatus == model.PushFailed {
		err = t.movePush(push, model.EventRetried, "go on", "late results have left nobody to retry")
	}
	if err == nil && push.PushStatus == model.PushPushing {
		err = t.movePush(push, model.EventHandedOver, "succeed", "")
	}
	if err == nil && push.Counts.Pending == 0 {
		err = t.movePush(push, model.EventResultsIn, "end", push.Counts.String())
	}
	return err
}

// FollowDue makes the pushes that a package's schedule asks for.
func (s *Store) FollowDue(code model.PackageCode, drafts []model.Push) error {
	return s.write(model.BySystem, func(t *txn) error {
		pkg, err := t.packageByCode(code)
		if err != nil {
			return err
		} else if len(pkg.PendingPushes) == 0 {
			return wrongStatus(pkg, "be followed by pushes again")
		}
		after := *pkg
		after.PendingPushes = nil
		t.replacePackage(pkg, &after)
		for _, draft := range drafts {
			restored := restoreHold(draft.Hold)
			if err := cmp.Or(t.holdIfBooked(pkg, &draft), t.holdIfPushed(pkg, &draft)); err != nil {
				return err
			}
			draft.Hold = underRestore(restored, otherHold(draft.Hold))
			if _, err := t.addPush(draft); err != nil {
				return err
			}
		}
		return nil
	})
}

// holdIfPushed holds a schedule's push whose package, or whose whole, somebody has pushed there first.
func (t *txn) holdIfPushed(pkg *model.Package, draft *model.Push) error {
	run := []model.PackageCode{pkg.PackageCode}
	if pkg.Origin == model.OriginCut {
		run = append(run, pkg.Parents...)
	}
	kin, err := t.kinPushes(run, draft.Channel)
	for _, other := range kin {
		if slices.Contains(run, other.PackageCode) || slices.Contains(other.Lineage, pkg.PackageCode) {
			draft.Hold = fmt.Sprintf("push.again: %s already has these people; cancel this one, or release it to contact them again", pushName(&other))
		}
	}
	return err
}

// holdIfBooked holds a schedule's push for a time at which one of another run is due, as after a run by hand.
func (t *txn) holdIfBooked(pkg *model.Package, draft *model.Push) error {
	for id := range t.descending(bucketPushByRule, numberKey(draft.RuleID), math.MaxUint64) {
		other, err := t.push(model.PushID(id))
		// A push is booked at most a day ahead.
		if err != nil || draft.OnlyNewDays > 0 || other.CreatedAt.Before(draft.DelayedPushTime.AddDate(0, 0, -2)) {
			return err
		}
		sameRun := pkg.Origin == model.OriginCut && slices.Contains(other.Lineage, pkg.Parents[0])
		if !sameRun && other.ScheduleID == draft.ScheduleID && other.Channel == draft.Channel && other.PushStatus != model.PushNone && other.DelayedPushTime.Equal(draft.DelayedPushTime) {
			draft.Hold = fmt.Sprintf("push.again: %s, of another run, is for the same time; cancel one of the two, or release this to contact people twice", pushName(other))
		}
	}
	return nil
}

// handOn gives each of a package's pending pushes to the part that it names. Only the unnamed stay.
func (t *txn) handOn(whole *model.Package, parts []Derived) {
	pending := whole.PendingPushes
	whole.PendingPushes = nil
	for _, push := range pending {
		if at := slices.IndexFunc(parts, func(part Derived) bool { return part.Part == push.Part }); push.Part == "" {
			whole.PendingPushes = append(whole.PendingPushes, push)
		} else if at >= 0 {
			parts[at].PendingPushes = append(parts[at].PendingPushes, push)
		} else {
			remark := fmt.Sprintf("there is no part %s, so nothing goes to %s", model.Quote(push.Part), push.Channel)
			whole.Remark = joinRemarks(whole.Remark, remark)
			t.note(whole, model.EventNotPushed, remark)
		}
	}
}

// checkUnpushed refuses a package that a push still needs.
func (t *txn) checkUnpushed(pkg *model.Package) error {
	pushes, err := t.pushesIn(bucketPushesOf, numberKey(serialOf(pkg.PackageCode)))
	if at := slices.IndexFunc(pushes, func(push model.Push) bool { return !push.Over() }); at >= 0 {
		return model.Errorf(model.CodeConflict, "package %s is still needed by %s; wait for that, or cancel or end it", model.Quote(pkg.PackageName), pushName(&pushes[at]))
	}
	return err
}
