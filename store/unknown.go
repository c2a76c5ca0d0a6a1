package store

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"crowdpick/internal/model"
)

const (
	// A group makes room for a new one once it has been quiet for unknownQuiet.
	unknownQuiet = 24 * time.Hour
	// A group that only grows is announced once in each unknownBeat.
	unknownBeat = 5 * time.Second
	overflowKey = "(other reasons, for which there was no room)"
	// otherLines holds the overflow of the lines without alert settings, since callers can name any number.
	otherLines model.Line = "(other lines)"
)

// Ungrouped is a failure that nothing matched. It waits for its key, which takes too long to make within a step.
type Ungrouped struct {
	model.DecidedFailure
	// ReasonKey and Pattern are filled in for GroupUnknown.
	ReasonKey, Pattern string
	number             uint64
}

// noteUnmatched takes a failure whose reason is not masked yet, since masking would blur its key.
func (t *txn) noteUnmatched(failure model.DecidedFailure) {
	failure.At, failure.Reason, failure.Key = t.now, model.CutReason(failure.Reason), model.MaskText(failure.Key)
	t.put(bucketUngrouped, numberKey(t.nextNumber(bucketUngrouped)), encode(failure))
}

// Ungrouped gives the oldest failures that wait for their key.
func (s *Store) Ungrouped(limit int) ([]Ungrouped, error) {
	return view(s, func(t *txn) (waiting []Ungrouped, _ error) {
		for key, data := range t.ascending(bucketUngrouped, nil) {
			failure, err := decode[model.DecidedFailure](data)
			if err != nil {
				return nil, err
			}
			if waiting = append(waiting, Ungrouped{DecidedFailure: *failure, number: lastNumber(key)}); len(waiting) == limit {
				break
			}
		}
		return waiting, nil
	})
}

func unknownDigest(group *model.UnknownReason) []byte {
	return digestKey(string(group.Line), string(group.BizType), group.Channel, group.Key, fmt.Sprint(group.Overflow))
}

func unknownEntries(group *model.UnknownReason) []entry {
	if group.UnknownID == 0 {
		return nil
	}
	id := numberKey(group.UnknownID)
	entries := []entry{{bucketUnknownKeys, string(unknownDigest(group)), string(id)}}
	if !group.Overflow {
		entries = append(entries, entry{bucketUnknownSeen, string(slices.Concat(timeKey(group.LastAt), id)), ""})
	}
	return entries
}

// GroupUnknown counts each failure in its group, once, and raises the group's alert.
func (s *Store) GroupUnknown(failures []Ungrouped) error {
	return s.write(model.BySystem, func(t *txn) error {
		room := model.MaxUnknownGroups
		for range t.ascending(bucketUnknownSeen, nil) {
			room--
		}
		for _, failure := range failures {
			if t.get(bucketUngrouped, numberKey(failure.number)) == nil {
				continue
			}
			t.remove(bucketUngrouped, numberKey(failure.number))
			group, err := t.groupFor(failure, &room)
			if err != nil {
				return err
			}
			t.countUnknown(group, failure)
		}
		return nil
	})
}

func (t *txn) unknownLike(blank model.UnknownReason) (model.UnknownReason, error) {
	if id := t.get(bucketUnknownKeys, unknownDigest(&blank)); id != nil {
		return stored(t, bucketUnknown, id, blank)
	}
	return blank, nil
}

// groupFor finds a failure's group, or gives a blank one and takes its room.
func (t *txn) groupFor(failure Ungrouped, room *int) (model.UnknownReason, error) {
	group, err := t.unknownLike(model.UnknownReason{Scope: failure.Scope, Key: failure.ReasonKey, Pattern: failure.Pattern})
	if err != nil || group.UnknownID != 0 {
		return group, err
	} else if *room > 0 {
		*room--
		return group, nil
	}
	oldest, _ := t.first(bucketUnknownSeen, nil)
	if t.now.Sub(lastTime(oldest[:8])) >= unknownQuiet {
		_, err := t.removeUnknown(model.UnknownID(lastNumber(oldest)))
		return group, err
	}
	line, err := t.alertLine(failure.Line)
	if err != nil {
		return group, err
	} else if line.Settings == nil && line.Line != model.OwnLine {
		line.Line = otherLines
	}
	return t.unknownLike(model.UnknownReason{Scope: model.Scope{Line: line.Line}, Key: overflowKey, Overflow: true})
}

func (t *txn) countUnknown(group model.UnknownReason, failure Ungrouped) {
	before, change := unknownEntries(&group), model.Change{Kind: model.ChangeUnknown, Event: model.EventUpdated, Name: string(group.Line), Remark: model.Shorten(group.Key, 200)}
	if group.UnknownID == 0 {
		group.UnknownID, group.FirstAt, change.Event = model.UnknownID(t.nextNumber(bucketUnknown)), failure.At, model.EventAdded
	}
	if !failure.At.Truncate(unknownBeat).Equal(group.LastAt.Truncate(unknownBeat)) {
		t.announce("", change)
	}
	group.Count += max(failure.People, 1)
	group.LastAt, group.PackageCode, group.PushID, group.CallerKey = failure.At, failure.PackageCode, failure.PushID, failure.Key
	t.replaceEntries(before, unknownEntries(&group))
	t.put(bucketUnknown, numberKey(group.UnknownID), encode(group))
	where := strings.Join(strings.Fields(fmt.Sprintf("%s %s %s", failure.Line, group.BizType, group.Channel)), " / ")
	t.raise(model.Notice{
		Line: failure.Line, Kind: model.AlertUnknownReason, Group: fmt.Sprintf("%x", unknownDigest(&group)[:8]), Title: "An unknown reason in " + where,
		Text: fmt.Sprintf("No strategy matches: %s\nSee: crowdpick unknown list", model.Shorten(group.Key, 300)),
	})
}

func (t *txn) removeUnknown(id model.UnknownID) (model.UnknownReason, error) {
	group, err := stored(t, bucketUnknown, numberKey(id), model.UnknownReason{})
	if err == nil && group.UnknownID == 0 {
		err = model.Errorf(model.CodeNotFound, `there is no group %d of unknown reasons; "crowdpick unknown list" shows the ids`, id)
	}
	t.replaceEntries(unknownEntries(&group), nil)
	t.remove(bucketUnknown, numberKey(id))
	return group, err
}

// DismissUnknown forgets a group. Its next failure begins it anew.
func (s *Store) DismissUnknown(by string, id model.UnknownID) (model.UnknownReason, error) {
	if id == 0 {
		return model.UnknownReason{}, model.Invalid("unknownId", `is missing; "crowdpick unknown list" shows the ids`)
	}
	return update(s, by, func(t *txn) (model.UnknownReason, error) {
		group, err := t.removeUnknown(id)
		t.announce(fmt.Sprint("unknown reason ", id), model.Change{Kind: model.ChangeUnknown, Event: model.EventDeleted, Name: string(group.Line), Remark: model.Shorten(group.Key, 200)})
		return group, err
	})
}

// UnknownReasons lists the groups, the newest first.
func (s *Store) UnknownReasons(filter model.UnknownFilter) (model.List[model.UnknownReason], error) {
	return view(s, func(t *txn) (model.List[model.UnknownReason], error) {
		return listPage(t, bucketUnknown, nil, filter.Page, func(_ uint64, data []byte) (*model.UnknownReason, error) {
			group, err := decode[model.UnknownReason](data)
			if err != nil || !allows(filter.Line, group.Line) || !allows(filter.BizType, group.BizType) || !allows(filter.Channel, group.Channel) ||
				!strings.Contains(searchText(string(group.Line), string(group.BizType), group.Channel, group.Key), searchText(filter.Search)) {
				return nil, err
			}
			return group, nil
		})
	})
}
