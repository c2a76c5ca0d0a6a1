package store

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"crowdpick/internal/model"
)

func pushName(push *model.Push) string {
	return fmt.Sprintf("push %d to %s", push.PushID, push.Channel)
}

func wrongPushStatus(push *model.Push, what string) *model.Error {
	return model.Errorf(model.CodeConflict, "push %d is at status %d (%s), where it cannot %s", push.PushID, push.PushStatus, push.PushStatus, what)
}

// notePush adds an event to a push's history and to the feed.
func (t *txn) notePush(push *model.Push, event model.Event, remark string) {
	push.UpdatedAt = t.now
	push.History = append(push.History, model.PushEntry{At: t.now, Event: event, PushStatus: push.PushStatus, Attempt: push.Attempt, By: t.by, Remark: remark})
	t.announcePush(push, event, remark)
}

func (t *txn) announcePush(push *model.Push, event model.Event, remark string) {
	t.announce(fmt.Sprint("push ", push.PushID), model.Change{
		Kind: model.ChangePush, Event: event, Name: push.PackageName, PackageCode: push.PackageCode, RuleID: push.RuleID,
		PushID: push.PushID, PushStatus: push.PushStatus, Channel: push.Channel, Remark: remark,
	})
}

// movePush takes a push through the state table, and is the only place that sets its status.
// verb is what the refusal says that it cannot do.
func (t *txn) movePush(push *model.Push, event model.Event, verb, remark string) error {
	next, ok := model.PushMachine.Next(push.PushStatus, event)
	if !ok {
		return wrongPushStatus(push, verb)
	}
	// The hold of a restore outlasts a late failure, whose retry would otherwise send.
	push.PushStatus, push.Hold, push.NextRetryAt, push.Remark = next, restoreHold(push.Hold), time.Time{}, ""
	push.Ignored, push.WaitsUntil, push.WaitsFor = false, time.Time{}, ""
	switch next {
	case model.PushPushing:
		if push.StartedAt.IsZero() {
			push.StartedAt = t.now
		}
	case model.PushFailed:
		push.Remark = remark
	case model.PushEnded, model.PushNone:
		push.EndedAt, push.Paused, push.Hold, push.ResultsDueAt = t.now, false, "", time.Time{}
	}
	t.notePush(push, event, remark)
	return nil
}

// updatePush is one step that lets change alter a copy of a push, and stores that.
func (s *Store) updatePush(by string, id model.PushID, change func(*txn, *model.Push) error) (model.Push, error) {
	return update(s, by, func(t *txn) (model.Push, error) {
		before, err := t.push(id)
		if err != nil {
			return model.Push{}, err
		}
		after := *before
		if err := change(t, &after); err != nil {
			return *before, err
		}
		return after, t.replacePush(before, &after)
	})
}

// ErrNewKin says that another push of the same people was made while one was being checked.
var ErrNewKin = model.Errorf(model.CodeConflict, "another push of these people has just been made")

// AddPush starts a push or, if it has a DelayedPushTime, schedules it. The newest of the KinPushes
// that it was checked against must still be the newest.
func (s *Store) AddPush(by string, draft model.Push, newestKin model.PushID) (model.Push, error) {
	return update(s, by, func(t *txn) (model.Push, error) {
		kin, err := t.kinPushes(append(slices.Clone(draft.Lineage), draft.PackageCode), draft.Channel)
		if err != nil {
			return draft, err
		} else if len(kin) > 0 && kin[0].PushID > newestKin {
			return draft, ErrNewKin
		}
		return t.addPush(draft)
	})
}

func (t *txn) addPush(push model.Push) (model.Push, error) {
	if pkg, err := t.packageByCode(push.PackageCode); err != nil {
		return push, err
	} else if err := pkg.CheckFileKept(); err != nil {
		return push, err
	}
	push.PushID, push.Nonce = model.PushID(t.nextNumber(bucketPushes)), strings.ToLower(rand.Text()[:6])
	push.Attempt, push.CreatedAt, push.Reasons = 1, t.now, []model.ReasonCount{}
	push.CountFunnel()
	event, remark, hold := model.EventPushStarted, "", push.Hold
	if !push.DelayedPushTime.IsZero() {
		event, remark = model.EventPushScheduled, "for "+push.DelayedPushTime.Format(time.DateTime)
	}
	if err := t.movePush(&push, event, "begin", remark); err != nil {
		return push, err
	}
	if hold != "" {
		t.hold(&push, hold)
	}
	return push, t.replacePush(nil, &push)
}

func (t *txn) hold(push *model.Push, reason string) {
	push.Hold = reason
	t.notePush(push, model.EventHeld, reason)
}

// ReschedulePush gives a scheduled push another time. That lifts a hold for lateness, and no other.
func (s *Store) ReschedulePush(by string, id model.PushID, at time.Time) (model.Push, error) {
	return s.updatePush(by, id, func(t *txn, push *model.Push) error {
		if push.PushStatus != model.PushScheduled {
			return wrongPushStatus(push, "be rescheduled, as it no longer waits")
		}
		if push.DelayedPushTime = at; strings.HasPrefix(push.Hold, model.HoldLate) {
			push.Hold = ""
		}
		t.notePush(push, model.EventRescheduled, "for "+at.Format(time.DateTime))
		return nil
	})
}

// CancelPush calls off a push that has not begun.
func (s *Store) CancelPush(by string, id model.PushID) (model.Push, error) {
	return s.updatePush(by, id, func(t *txn, push *model.Push) error {
		return t.movePush(push, model.EventCancelled, "be cancelled; one that has begun is paused or ended", "")
	})
}

// PausePush stops or allows a push's sending. One that is so already is left as it is.
func (s *Store) PausePush(by string, id model.PushID, paused bool) (model.Push, error) {
	return s.updatePush(by, id, func(t *txn, push *model.Push) error {
		if push.Over() {
			return wrongPushStatus(push, "be paused or resumed")
		} else if push.Paused == paused {
			return nil
		}
		// A retry that fell due meanwhile is not late.
		if push.Paused = paused; !push.NextRetryAt.IsZero() && push.NextRetryAt.Before(t.now) {
			push.NextRetryAt = t.now
		}
		t.notePush(push, pauseEvent(paused), "")
		return nil
	})
}

// RetryPush sends to a push's failed people at once, each with all their automatic retries before them again.
func (s *Store) RetryPush(by string, id model.PushID) (model.Push, error) {
	return s.updatePush(by, id, func(t *txn, push *model.Push) error {
		switch {
		case push.PushStatus == model.PushFailed && push.Counts.Failed == 0:
			return model.Errorf(model.CodeConflict, "push %d has nobody to retry, as those not reached were rejected for good; end it", id)
		case push.PushStatus == model.PushEnded:
			return wrongPushStatus(push, "be retried; make a package of its failed people, and push that")
		case push.PushStatus == model.PushFailed && push.Paused:
			return model.Errorf(model.CodeConflict, "push %d is paused; resume it first", id)
		}
		push.Attempt, push.Retries, push.RetryLimit = push.Attempt+1, 0, 0
		return t.movePush(push, model.EventRetried, "be retried", fmt.Sprintf("people: %d", push.Counts.Failed))
	})
}

// EndPush gives up what a push has not done. It stays Closing until a Tally has accounted for those people.
func (s *Store) EndPush(by string, id model.PushID) (model.Push, error) {
	return s.updatePush(by, id, func(t *txn, push *model.Push) error {
		verb := map[model.PushStatus]string{model.PushScheduled: "; cancel it", model.PushSucceeded: "; it ends by itself once its results are in or overdue"}[push.PushStatus]
		push.Closing, push.EndedInDoubt = true, restoreHold(push.Hold) != ""
		return t.movePush(push, model.EventEnded, "be ended"+verb, "")
	})
}

// ReleasePush lifts a hold, and starts a scheduled push whose time has come. fields are for one that was held for want of them.
func (s *Store) ReleasePush(by string, id model.PushID, fields []model.MappedField) (model.Push, error) {
	return s.updatePush(by, id, func(t *txn, push *model.Push) error {
		if push.Hold == "" {
			return model.Errorf(model.CodeConflict, "push %d is not held, so there is nothing to release", id)
		}
		reason := push.Hold
		if push.Fields = fields; !push.NextRetryAt.IsZero() {
			push.NextRetryAt = t.now
		}
		// That it has not gone out says nothing of its size or its lateness, so the guards still apply.
		if restored := restoreHold(reason); restored != "" {
			push.Hold = otherHold(reason)
			t.notePush(push, model.EventReleased, restored)
			return nil
		}
		push.Hold, push.Released = "", true
		t.notePush(push, model.EventReleased, reason)
		if push.PushStatus != model.PushScheduled || push.DelayedPushTime.After(t.now) {
			return nil
		}
		return t.movePush(push, model.EventPushStarted, "begin", "")
	})
}
