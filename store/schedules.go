package store

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"crowdpick/internal/model"
)

// Planner works out a schedule's times and packages. It is called within a step, so it must not use the store.
type Planner interface {
	Timetable(spec model.ScheduleSpec) (Timetable, error)
	Draft(spec model.ScheduleSpec, rule model.Rule, due time.Time) (model.Package, error)
}

// Timetable holds the due times of a schedule.
type Timetable interface {
	// Next gives the first due time after the given one, or zero.
	Next(after time.Time) time.Time
	Words() string
}

// scheduleRecord is a stored schedule. What follows from other records is filled in by showSchedule.
type scheduleRecord struct {
	model.Schedule
	// Next is the earliest due time that has not run. It is zero while paused, and after the last.
	Next time.Time `json:"next,omitzero"`
	// Done is the latest due time that was dealt with. Next never goes back to it, whatever the clock does.
	Done time.Time `json:"done,omitzero"`
	// WaitsFor is the unfinished package that holds up the run that is due.
	WaitsFor model.PackageCode `json:"waitsFor,omitempty"`
}

// scheduleKey gives the key of 0, which no schedule has, for text that is not an id.
func scheduleKey(id model.ScheduleID) []byte {
	number, _ := strconv.ParseUint(strings.TrimPrefix(strings.ToUpper(string(id)), "S"), 10, 63)
	return numberKey(number)
}

// scheduleEntries lists the index entry and the timer that a schedule in its present state must have.
func scheduleEntries(record *scheduleRecord) []entry {
	if record == nil {
		return nil
	}
	entries := []entry{{bucketScheduled, string(slices.Concat(numberKey(record.RuleID), scheduleKey(record.ScheduleID))), ""}}
	if record.Next.IsZero() {
		return entries
	}
	timer := Timer{Kind: TimerSchedule, Due: record.Next.UTC(), ScheduleID: record.ScheduleID}
	if record.WaitsFor != "" {
		timer.Kind, timer.PackageCode = timerHeldRun, record.WaitsFor
	}
	return append(entries, timer.entry())
}

// replaceSchedule swaps a schedule's record, index entry and timer. Either side may be nil.
func (t *txn) replaceSchedule(before, after *scheduleRecord) {
	t.replaceEntries(scheduleEntries(before), scheduleEntries(after))
	if after == nil {
		t.remove(bucketSchedules, scheduleKey(before.ScheduleID))
		t.remove(bucketOverdue, scheduleKey(before.ScheduleID))
		return
	}
	t.put(bucketSchedules, scheduleKey(after.ScheduleID), encode(*after))
}

func (t *txn) schedule(id model.ScheduleID) (*scheduleRecord, error) {
	if id == "" {
		return nil, model.Invalid("scheduleId", "is missing; \"crowdpick schedule list\" shows the ids")
	}
	data := t.get(bucketSchedules, scheduleKey(id))
	if data == nil {
		return nil, model.Errorf(model.CodeNotFound, "there is no schedule %s; \"crowdpick schedule list\" shows the ids", model.Quote(id))
	}
	return decode[scheduleRecord](data)
}

// scheduleOf gives the id of a schedule that uses a rule, or "".
func (t *txn) scheduleOf(rule model.RuleID) model.ScheduleID {
	if key, _ := t.first(bucketScheduled, numberKey(rule)); key != nil {
		return scheduleID(lastNumber(key))
	}
	return ""
}

func scheduleID(number uint64) model.ScheduleID {
	return model.ScheduleID(fmt.Sprintf("S%06d", number))
}

// changeSchedule is one step that lets change alter a copy of a schedule, and stores that.
func (s *Store) changeSchedule(by string, id model.ScheduleID, planner Planner, change func(*txn, *scheduleRecord) error) (model.Schedule, error) {
	return update(s, by, func(t *txn) (model.Schedule, error) {
		before, err := t.schedule(id)
		if err != nil {
			return model.Schedule{}, err
		}
		after := *before
		if err := change(t, &after); err != nil {
			return model.Schedule{}, err
		}
		t.replaceSchedule(before, &after)
		return t.showSchedule(&after, planner)
	})
}

func (t *txn) announceSchedule(record *scheduleRecord, event model.Event, remark string) error {
	rule, err := t.rule(record.RuleID, 0)
	if err == nil {
		t.announce(string(record.ScheduleID), model.Change{
			Kind: model.ChangeSchedule, Event: event, Name: rule.RuleName, RuleID: rule.RuleID, ScheduleID: record.ScheduleID, Remark: remark,
		})
	}
	return err
}

// setSpec gives a schedule a spec, and its next due time by that spec.
func (t *txn) setSpec(record *scheduleRecord, spec model.ScheduleSpec, planner Planner) (Timetable, error) {
	rule, err := t.rule(spec.RuleID, 0)
	if err != nil {
		return nil, err
	}
	if err := rule.CheckSchedulable(); err != nil {
		return nil, err
	}
	times, err := planner.Timetable(spec)
	if err != nil {
		return nil, err
	}
	record.ScheduleSpec, record.UpdatedAt = spec, t.now
	if t.isDue(record) && times.Next(record.Next.Add(-time.Second)).Equal(record.Next) {
		return times, nil
	}
	if t.dropDueRun(record, "changed"); !record.Paused {
		record.Next = times.Next(slices.MaxFunc([]time.Time{t.now, record.Done}, time.Time.Compare))
	}
	return times, nil
}

// checkNoTwin refuses a schedule that would make another's runs a second time.
func (t *txn) checkNoTwin(record *scheduleRecord, times Timetable, planner Planner) error {
	for key := range t.ascending(bucketScheduled, numberKey(record.RuleID)) {
		other, err := t.schedule(scheduleID(lastNumber(key)))
		if err != nil {
			return err
		}
		if other.ScheduleID == record.ScheduleID || !sameRuns(record.ScheduleSpec, other.ScheduleSpec) {
			continue
		}
		theirs, err := planner.Timetable(other.ScheduleSpec)
		if err != nil {
			return err
		}
		// Their dates overlap if the later of their next times is due in both.
		later := slices.MaxFunc([]time.Time{times.Next(t.now), theirs.Next(t.now)}, time.Time.Compare)
		if before := later.Add(-time.Second); !later.IsZero() && times.Next(before).Equal(later) && theirs.Next(before).Equal(later) {
			return model.Errorf(model.CodeConflict, "schedule %s already has these runs of the rule; update or resume that one, or give this one another time or namePattern", other.ScheduleID)
		}
	}
	return nil
}

// sameRuns compares all but the dates, the priority and the owner.
func sameRuns(a, b model.ScheduleSpec) bool {
	return a.Time == b.Time && a.Weekday == b.Weekday && a.DayOfMonth == b.DayOfMonth && a.Cron == b.Cron &&
		a.Timezone == b.Timezone && a.NamePattern == b.NamePattern && slices.Equal(a.Pushes, b.Pushes)
}

// PreviewSchedule gives a schedule as AddSchedule would, and saves nothing.
func (s *Store) PreviewSchedule(spec model.ScheduleSpec, planner Planner) (model.Schedule, error) {
	return view(s, func(t *txn) (model.Schedule, error) {
		record := &scheduleRecord{Schedule: model.Schedule{CreatedAt: t.now}}
		if _, err := t.setSpec(record, spec, planner); err != nil {
			return model.Schedule{}, err
		}
		return t.showSchedule(record, planner)
	})
}

// AddSchedule saves a schedule, and sets the timer of its first run.
func (s *Store) AddSchedule(by string, spec model.ScheduleSpec, planner Planner) (model.Schedule, error) {
	return update(s, by, func(t *txn) (model.Schedule, error) {
		record := &scheduleRecord{Schedule: model.Schedule{ScheduleID: scheduleID(t.nextNumber(bucketSchedules)), Version: 1, CreatedAt: t.now, UpdatedBy: by}}
		times, err := t.setSpec(record, spec, planner)
		if err != nil {
			return model.Schedule{}, err
		}
		if err := t.checkNoTwin(record, times, planner); err != nil {
			return model.Schedule{}, err
		}
		t.replaceSchedule(nil, record)
		if err := t.announceSchedule(record, model.EventAdded, times.Words()); err != nil {
			return model.Schedule{}, err
		}
		return t.showSchedule(record, planner)
	})
}

// UpdateSchedule replaces a schedule's spec. If edited.Version is set it must be the latest.
func (s *Store) UpdateSchedule(by string, edited model.Schedule, planner Planner) (model.Schedule, error) {
	return s.changeSchedule(by, edited.ScheduleID, planner, func(t *txn, record *scheduleRecord) error {
		if edited.Version != 0 && edited.Version != record.Version {
			return model.Errorf(model.CodeConflict, "this edit is of version %d, but %s has since saved version %d; read the schedule again and redo the change on it",
				edited.Version, record.UpdatedBy, record.Version)
		}
		times, err := t.setSpec(record, edited.ScheduleSpec, planner)
		if err != nil {
			return err
		}
		if err := t.checkNoTwin(record, times, planner); err != nil {
			return err
		}
		record.Version, record.UpdatedBy = record.Version+1, by
		return t.announceSchedule(record, model.EventUpdated, times.Words())
	})
}

// PauseSchedule stops a schedule's runs. A package that is under way goes on.
func (s *Store) PauseSchedule(by string, id model.ScheduleID, planner Planner) (model.Schedule, error) {
	return s.changeSchedule(by, id, planner, func(t *txn, record *scheduleRecord) error {
		if record.Paused {
			return nil
		}
		t.dropDueRun(record, "paused")
		record.Paused, record.Next, record.UpdatedAt = true, time.Time{}, t.now
		return t.announceSchedule(record, model.EventPaused, "")
	})
}

// ResumeSchedule lets a schedule go on from its next due time.
func (s *Store) ResumeSchedule(by string, id model.ScheduleID, planner Planner) (model.Schedule, error) {
	return s.changeSchedule(by, id, planner, func(t *txn, record *scheduleRecord) error {
		if !record.Paused {
			return nil
		}
		record.Paused, record.Hold = false, ""
		if _, err := t.setSpec(record, record.ScheduleSpec, planner); err != nil {
			return err
		}
		return t.announceSchedule(record, model.EventResumed, "")
	})
}

// DeleteSchedule removes a schedule, and leaves its packages.
func (s *Store) DeleteSchedule(by string, id model.ScheduleID, planner Planner) (model.Schedule, error) {
	return update(s, by, func(t *txn) (model.Schedule, error) {
		record, err := t.schedule(id)
		if err != nil {
			return model.Schedule{}, err
		}
		t.replaceSchedule(record, nil)
		if err := t.announceSchedule(record, model.EventDeleted, ""); err != nil {
			return model.Schedule{}, err
		}
		record.Next, record.WaitsFor = time.Time{}, ""
		return t.showSchedule(record, planner)
	})
}
