package store

import (
	"fmt"
	"slices"
	"time"

	"crowdpick/internal/model"
)

// What retention removes whole leaves a mark of a few bytes in bucketRemoved, so that it is not taken for a typing mistake.

func packageMark(code model.PackageCode) []byte {
	return slices.Concat(nameKey("package"), []byte(code))
}

func pushMark(id model.PushID) []byte { return slices.Concat(nameKey("push"), numberKey(id)) }

// tagMark holds when the latest of a tag's removed packages became ready.
func tagMark(tag string) []byte { return slices.Concat(nameKey("tag"), []byte(model.TagKey(tag))) }

// reachMark holds when the latest of a rule's removed pushes to a channel ended.
func reachMark(rule model.RuleID, channel model.ChannelName) []byte {
	return slices.Concat(nameKey("reach"), numberKey(rule), []byte(channel))
}

// marked gives a mark's time, or zero.
func (t *txn) marked(key []byte) time.Time { return t.timeAt(bucketRemoved, key) }

func (t *txn) mark(key []byte, at time.Time) {
	if at.After(t.marked(key)) {
		t.put(bucketRemoved, key, timeKey(at))
	}
}

// expirePackage hands no tags down: nothing looks for them, and on a younger package they would drop people for longer.
func (t *txn) expirePackage(pkg *model.Package, kind model.RemovalKind) {
	t.setTimer(cleanupOf(pkg, nil, t.now))
	after := *pkg
	if kind == model.RemoveFile {
		t.note(&after, model.EventExpired, "its file was removed by retention")
		// The record's own time goes on counting from its last use.
		after.FileRemovedAt, after.UpdatedAt = t.now, pkg.UpdatedAt
		t.replacePackage(pkg, &after)
		return
	}
	t.replacePackage(pkg, nil)
	t.note(&after, model.EventDeleted, "by retention")
	t.mark(packageMark(pkg.PackageCode), t.now)
	for _, tag := range pkg.Tags {
		t.mark(tagMark(tag), pkg.ReadyAt)
	}
}

func (t *txn) expirePush(push *model.Push, kind model.RemovalKind) {
	t.setTimer(Timer{Kind: TimerForget, Due: t.now.UTC(), Push: &PushWork{PushID: push.PushID}})
	after := *push
	if kind == model.RemoveDetails {
		after.DetailsRemovedAt = t.now
		t.notePush(&after, model.EventExpired, "its details were removed by retention")
		t.put(bucketPushes, numberKey(push.PushID), encode(after))
		return
	}
	t.notePush(&after, model.EventDeleted, "by retention")
	t.replaceEntries(pushEntries(push), nil)
	t.count(pushCounter(push.PushStatus), -1)
	t.remove(bucketPushes, numberKey(push.PushID))
	if t.mark(pushMark(push.PushID), t.now); !push.StartedAt.IsZero() {
		t.mark(reachMark(push.RuleID, push.Channel), push.EndedAt)
	}
}

// removedRivals words the tags of a tag dedup under which retention has removed packages that it would have read.
func (t *txn) removedRivals(condition *model.TagExclusion) (words string) {
	for _, tag := range condition.Tags {
		if at := t.marked(tagMark(tag)); !at.IsZero() && (condition.WithinDays == 0 || !at.Before(t.now.AddDate(0, 0, -condition.WithinDays))) {
			words = joinRemarks(words, fmt.Sprintf("packages tagged %s up to %s were removed by retention, so their people were not dropped", model.Quote(tag), at.Format(time.DateOnly)))
		}
	}
	return words
}

// checkReachKept refuses to tell whom a rule has reached since a time, if a push of that time is gone.
func (t *txn) checkReachKept(rule model.RuleID, channel model.ChannelName, since time.Time) error {
	if at := t.marked(reachMark(rule, channel)); !at.IsZero() && !at.Before(since) {
		return model.Errorf(model.CodeRemoved, "the rule's pushes to %s up to %s were removed by retention", channel, at.Format(time.DateOnly))
	}
	return nil
}
