package store

import (
	"fmt"
	"strings"
	"time"

	"crowdpick/internal/model"
)

const shownDueTimes = 5

// Schedule reads one schedule.
func (s *Store) Schedule(id model.ScheduleID, planner Planner) (model.Schedule, error) {
	return view(s, func(t *txn) (model.Schedule, error) {
		record, err := t.schedule(id)
		if err != nil {
			return model.Schedule{}, err
		}
		return t.showSchedule(record, planner)
	})
}

// Schedules lists schedules.
func (s *Store) Schedules(filter model.ScheduleFilter, planner Planner) (model.List[model.Schedule], error) {
	search := searchText(filter.Search)
	return view(s, func(t *txn) (model.List[model.Schedule], error) {
		return listing[model.Schedule]{bucketSchedules, nil, filter.Page, filter.Sort, model.ScheduleSorts, func(_ uint64, data []byte) (*model.Schedule, error) {
			record, err := decode[scheduleRecord](data)
			if err != nil || !allows(filter.RuleID, record.RuleID) || !allows(filter.Operator, record.Operator) {
				return nil, err
			}
			shown, err := t.showSchedule(record, planner)
			if err != nil || filter.Faults && !shown.Faulty() ||
				!strings.Contains(searchText(string(shown.ScheduleID), shown.RuleName, shown.NamePattern, shown.Operator, shown.Words), search) {
				return nil, err
			}
			return &shown, nil
		}}.inMemory(t, scheduleRanks)
	})
}

// showSchedule fills in what follows from the rule, the timetable and the runs' packages.
func (t *txn) showSchedule(record *scheduleRecord, planner Planner) (model.Schedule, error) {
	shown := record.Schedule
	rule, err := t.rule(record.RuleID, 0)
	if err != nil {
		return shown, err
	}
	shown.RuleName, shown.NextRuns, shown.Runs = rule.RuleName, []time.Time{}, []model.ScheduleRun{}
	// A schedule whose zone this machine lacks must still be listed, so that it can be mended.
	if times, err := planner.Timetable(record.ScheduleSpec); err != nil {
		shown.Words = err.Error()
	} else {
		shown.Words = times.Words()
		for due := record.Next; !due.IsZero() && len(shown.NextRuns) < shownDueTimes; due = times.Next(due) {
			shown.NextRuns = append(shown.NextRuns, due)
		}
	}
	for _, run := range record.Runs {
		pkg, err := t.packageIfKept(run.PackageCode)
		switch {
		case err != nil:
			return shown, err
		case pkg != nil:
			run.PullStatus, run.PeopleNumber, run.Failed = pkg.PullStatus, pkg.PeopleNumber, pkg.Faulty()
			if pkg.PullStatus == model.PullFail {
				run.Remark = joinRemarks(run.Remark, pkg.Remark)
			}
			if pkg.PackageCode == record.WaitsFor {
				shown.Waiting = unfinished(pkg)
			}
		case run.PackageCode != "":
			run.Remark = joinRemarks(run.Remark, "its package has been deleted")
		}
		shown.Runs = append(shown.Runs, run)
	}
	return shown, nil
}

func unfinished(pkg *model.Package) string {
	return fmt.Sprintf("the run before, package %s (%s), has not finished", model.Quote(pkg.PackageName), pkg.PackageCode)
}

func joinRemarks(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "; " + second
}
