// Package schedule generates packages from rules at set times.
package schedule

import (
	"cmp"
	"context"
	"errors"
	"time"

	"crowdpick/internal/failpoint"
	"crowdpick/internal/model"
	"crowdpick/pipeline/rules"
	"crowdpick/store"
)

// Schedules holds the operations on schedules.
type Schedules struct {
	store     *store.Store
	planner   planner
	checkPush CheckPush
}

// New makes the operations.
func New(records *store.Store, drafts *rules.Rules, checkPush CheckPush) *Schedules {
	return &Schedules{store: records, planner: planner{drafts}, checkPush: checkPush}
}

// planner implements store.Planner.
type planner struct{ rules *rules.Rules }

func (planner) Timetable(spec model.ScheduleSpec) (store.Timetable, error) { return newTimetable(spec) }

func (p planner) Draft(spec model.ScheduleSpec, rule model.Rule, due time.Time) (model.Package, error) {
	times, err := newTimetable(spec)
	if err != nil {
		return model.Package{}, err
	}
	due = due.In(times.zone)
	draft, err := p.rules.Draft(model.Caller{Name: model.BySystem}, rule, packageName(spec.NamePattern, rule.RuleName, due), spec.Queueing)
	draft.PendingPushes = times.pendingPushes(spec.Pushes, rule.Cut, due)
	return draft, err
}

// Outlook gives the runs and pushes that are overdue, and those of the next 24 hours.
func (s *Schedules) Outlook() (model.Outlook, error) { return s.store.Outlook(s.planner) }

// Add saves a new schedule.
func (s *Schedules) Add(_ context.Context, caller model.Caller, spec model.ScheduleSpec) (model.Schedule, error) {
	spec, err := s.check(caller, spec, "")
	if err != nil {
		return model.Schedule{}, err
	}
	return s.store.AddSchedule(caller.Name, spec, s.planner)
}

// Preview gives a schedule as Add would save it.
func (s *Schedules) Preview(_ context.Context, caller model.Caller, spec model.ScheduleSpec) (model.Schedule, error) {
	spec, err := s.check(caller, spec, "")
	if err != nil {
		return model.Schedule{}, err
	}
	return s.store.PreviewSchedule(spec, s.planner)
}

// Update replaces a schedule's spec. It keeps its rule, zone and owner unless others are named.
func (s *Schedules) Update(_ context.Context, caller model.Caller, edited model.Schedule) (model.Schedule, error) {
	current, err := s.store.Schedule(edited.ScheduleID, s.planner)
	if err != nil {
		return current, err
	}
	edited.RuleID, edited.Operator = cmp.Or(edited.RuleID, current.RuleID), cmp.Or(edited.Operator, current.Operator)
	edited.Timezone = cmp.Or(edited.Timezone, current.Timezone)
	if edited.ScheduleSpec, err = s.check(caller, edited.ScheduleSpec, current.LastDate); err != nil {
		return current, err
	}
	return s.store.UpdateSchedule(caller.Name, edited, s.planner)
}

// List lists schedules, newest first.
func (s *Schedules) List(_ context.Context, _ model.Caller, filter model.ScheduleFilter) (model.List[model.Schedule], error) {
	return s.store.Schedules(filter, s.planner)
}

// Detail reads one schedule.
func (s *Schedules) Detail(_ context.Context, _ model.Caller, ref model.ScheduleRef) (model.Schedule, error) {
	return s.store.Schedule(ref.ScheduleID, s.planner)
}

// Pause stops a schedule's runs until it is resumed.
func (s *Schedules) Pause(_ context.Context, caller model.Caller, ref model.ScheduleRef) (model.Schedule, error) {
	return s.store.PauseSchedule(caller.Name, ref.ScheduleID, s.planner)
}

// Resume lets a schedule go on from its next due time.
func (s *Schedules) Resume(_ context.Context, caller model.Caller, ref model.ScheduleRef) (model.Schedule, error) {
	return s.store.ResumeSchedule(caller.Name, ref.ScheduleID, s.planner)
}

// Delete removes a schedule, and leaves its packages.
func (s *Schedules) Delete(_ context.Context, caller model.Caller, ref model.ScheduleRef) (model.Schedule, error) {
	return s.store.DeleteSchedule(caller.Name, ref.ScheduleID, s.planner)
}

// Run queues a run now, beside those that are due.
func (s *Schedules) Run(_ context.Context, caller model.Caller, ref model.ScheduleRef) (model.Package, error) {
	return s.store.RunSchedule(caller.Name, ref.ScheduleID, s.planner)
}

// RunDue handles a store.TimerSchedule.
func (s *Schedules) RunDue(_ context.Context, timer store.Timer) error {
	failpoint.At(failpoint.ScheduleDue)
	return s.store.RunDue(timer.ScheduleID, s.planner)
}

// RunFreed begins the runs that waited for a package that has now settled. It is a pass of timers.Waker.Loop.
func (s *Schedules) RunFreed() (time.Time, error) {
	freed, faults := s.store.FreedSchedules()
	for _, id := range freed {
		// A refusal means that an operator came first.
		if err := s.store.RunDue(id, s.planner); !model.Overtaken(err) {
			faults = errors.Join(faults, err)
		}
	}
	return time.Time{}, faults
}
