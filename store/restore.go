package store

import (
	"slices"
	"strings"
	"time"

	"crowdpick/internal/model"
)

const (
	// idGap, and one for each second since the backup, is how many ids a restore passes over.
	idGap = 1000
	// alsoHeld stands between the hold of a restore and one for another reason.
	alsoHeld = ". It is also held for "
)

// MarkRestored holds all that could contact people a second time, in a store that has come back
// from a backup, and moves the ids on beyond those that may have been given out since.
func (s *Store) MarkRestored(backup model.Backup) (model.Restored, error) {
	return update(s, model.BySystem, func(t *txn) (restored model.Restored, err error) {
		gap := idGap + uint64(max(t.now.Sub(backup.TakenAt), 0)/time.Second)
		t.removeAll(bucketChanges, t.ascending(bucketChanges, nil))
		for _, numbered := range []bucket{bucketRules, bucketPackages, bucketSchedules, bucketPushes, bucketChanges, bucketRoutes, bucketRuns} {
			t.skipNumbers(numbered, gap)
		}
		origin := "from the backup of " + backup.TakenAt.Format("2006-01-02 15:04 -07:00")
		because := func(doubt string) string { return model.HoldRestored + " it is " + origin + ", and " + doubt }
		restored.Backup = backup
		if restored.HeldPushes, err = t.holdPushes(because("may have gone out since; ask the receiver, then release, cancel or end it")); err != nil {
			return restored, err
		}
		restored.HeldRoutes = t.holdRoutes(because("its waiting events may have been sent since; ask the receiver, then resume it, or delete it and discard them"))
		restored.HeldHourly = t.holdHourly(because("its pending messages may have been sent since; discard those, then resume it"))
		if err = t.holdLoads(because("may have sent more since; tell the receiver, then resume it")); err != nil {
			return restored, err
		}
		restored.HeldSchedules, err = t.holdSchedules(because("may have run since; resuming it goes on from its next time"))
		t.audit(model.AuditEntry{Action: model.AuditRestored, Target: "data", Remark: origin})
		return restored, err
	})
}

func (t *txn) holdPushes(reason string) (held int, _ error) {
	pushes, err := t.unfinishedPushes()
	if err != nil {
		return 0, err
	}
	for _, before := range pushes {
		after := before
		t.hold(&after, underRestore(reason, otherHold(before.Hold)))
		if err := t.replacePush(&before, &after); err != nil {
			return 0, err
		}
	}
	var pending []*model.Package
	for pkg := range each[model.Package](t, bucketPackages, nil) {
		if len(pkg.PendingPushes) > 0 {
			pending = append(pending, pkg)
		}
	}
	for _, before := range pending {
		after := *before
		after.PendingPushes = slices.Clone(before.PendingPushes)
		for i, push := range after.PendingPushes {
			after.PendingPushes[i].Hold = underRestore(reason, otherHold(push.Hold))
		}
		t.replacePackage(before, &after)
		held += len(after.PendingPushes)
	}
	return held + len(pushes), nil
}

// holdSchedules leaves alone those that an operator had paused.
func (t *txn) holdSchedules(reason string) (int, error) {
	var active []*scheduleRecord
	for record := range each[scheduleRecord](t, bucketSchedules, nil) {
		if !record.Paused || record.Hold != "" {
			active = append(active, record)
		}
	}
	for _, before := range active {
		after := *before
		after.Paused, after.Hold, after.Next, after.WaitsFor, after.UpdatedAt = true, reason, time.Time{}, "", t.now
		t.replaceSchedule(before, &after)
		if err := t.announceSchedule(&after, model.EventHeld, reason); err != nil {
			return 0, err
		}
	}
	return len(active), nil
}

// restoreHold gives the part of a hold that a restore has set, or "".
func restoreHold(hold string) string {
	if own, _, _ := strings.Cut(hold, alsoHeld); strings.HasPrefix(own, model.HoldRestored) {
		return own
	}
	return ""
}

// otherHold gives the rest of a hold.
func otherHold(hold string) string {
	return strings.TrimPrefix(strings.TrimPrefix(hold, restoreHold(hold)), alsoHeld)
}

// underRestore joins the two parts of a hold.
func underRestore(restore, other string) string {
	if restore == "" || other == "" {
		return restore + other
	}
	return restore + alsoHeld + other
}
