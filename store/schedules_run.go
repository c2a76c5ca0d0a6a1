package store

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"crowdpick/internal/model"
)

const (
	// timerHeldRun takes the place of a schedule's timer while its due run waits for the timer's package.
	// Being of another kind, it keeps no other schedule's timer from coming first.
	timerHeldRun TimerKind = "heldRun"

	keptRuns = 20
	// onTime is how long after its due time a run may begin without counting as made up.
	onTime = time.Minute
)

func (t *txn) isDue(record *scheduleRecord) bool {
	return record.WaitsFor != "" || !record.Next.IsZero() && !record.Next.After(t.now)
}

// addRun forgets the oldest run beyond keptRuns, but never the latest package, for which the next run may have to wait.
func (record *scheduleRecord) addRun(run model.ScheduleRun) {
	record.Runs = slices.Concat([]model.ScheduleRun{run}, record.Runs)
	if slices.IndexFunc(record.Runs, func(run model.ScheduleRun) bool { return run.PackageCode != "" }) == keptRuns {
		record.Runs[keptRuns-1] = record.Runs[keptRuns]
	}
	record.Runs = record.Runs[:min(len(record.Runs), keptRuns)]
}

// dropDueRun gives up a run that is due but has not begun, and leaves a trace of it.
func (t *txn) dropDueRun(record *scheduleRecord, because string) {
	if t.isDue(record) {
		record.addRun(model.ScheduleRun{Due: record.Next, StartedAt: t.now, Remark: "not run: the schedule was " + because + " before it could begin"})
		record.Done, record.Next, record.WaitsFor = record.Next, time.Time{}, ""
	}
}

// unsettledRun gives a run's package that is not settled, or nil. An older one counts too, as it may have been retried.
func (t *txn) unsettledRun(record *scheduleRecord) (*model.Package, error) {
	for _, run := range record.Runs {
		if pkg, err := t.packageIfKept(run.PackageCode); err != nil || pkg != nil && !pkg.Settled() {
			return pkg, err
		}
	}
	return nil, nil
}

func (t *txn) draftRun(record *scheduleRecord, planner Planner, due time.Time) (model.Package, error) {
	rule, err := found(t.rule(record.RuleID, 0))
	if err != nil {
		return model.Package{}, err
	}
	return planner.Draft(record.ScheduleSpec, rule, due)
}

func (t *txn) queueRun(record *scheduleRecord, draft model.Package, run model.ScheduleRun) (model.Package, error) {
	draft.Origin, draft.ScheduleID, draft.PackageName = model.OriginSchedule, record.ScheduleID, t.freeName(draft.PackageName)
	for i := range draft.PendingPushes {
		draft.PendingPushes[i].ScheduleID = record.ScheduleID
	}
	pkg, err := t.generate(draft)
	if err != nil {
		return pkg, err
	}
	run.PackageCode, run.PackageName = pkg.PackageCode, pkg.PackageName
	record.addRun(run)
	return pkg, t.announceSchedule(record, model.EventRan, joinRemarks("queued "+model.Quote(pkg.PackageName), run.Remark))
}

// RunSchedule queues a run now, and leaves the due times as they are.
func (s *Store) RunSchedule(by string, id model.ScheduleID, planner Planner) (pkg model.Package, err error) {
	_, err = s.changeSchedule(by, id, planner, func(t *txn, record *scheduleRecord) error {
		if record.Hold != "" {
			return model.Errorf(model.CodeConflict, "schedule %s is held (%s); resume it first", id, record.Hold)
		}
		before, err := t.unsettledRun(record)
		if err != nil {
			return err
		}
		if before != nil {
			return model.Errorf(model.CodeConflict, "%s; wait for it, or cancel it", unfinished(before))
		}
		draft, err := t.draftRun(record, planner, t.now)
		if err == nil {
			pkg, err = t.queueRun(record, draft, model.ScheduleRun{Due: t.now, StartedAt: t.now, Remark: "run by hand, by " + by})
		}
		return err
	})
	return pkg, err
}

// RunDue queues a schedule's latest due run, records it and moves the timer. If the run before is
// unfinished it holds the run instead. It is a conflict if there is nothing to do.
func (s *Store) RunDue(id model.ScheduleID, planner Planner) error {
	_, err := s.changeSchedule(model.BySystem, id, planner, func(t *txn, record *scheduleRecord) error {
		before, err := t.unsettledRun(record)
		switch {
		case err != nil:
			return err
		case !t.isDue(record) || before != nil && before.PackageCode == record.WaitsFor:
			return model.Errorf(model.CodeConflict, "schedule %s has no run that can begin", id)
		case before != nil:
			record.WaitsFor = before.PackageCode
			return t.announceSchedule(record, model.EventBlocked, unfinished(before))
		}
		run, fault := t.takeDue(record, planner)
		draft, err := t.draftRun(record, planner, run.Due)
		if fault = cmp.Or(fault, err); fault != nil {
			run.Failed, run.Remark = true, joinRemarks(run.Remark, "not queued: "+fault.Error())
			record.addRun(run)
			return t.announceSchedule(record, model.EventFailed, run.Remark)
		}
		_, err = t.queueRun(record, draft, run)
		return err
	})
	return err
}

// takeDue moves a schedule past all its times that are due, and gives the run of the latest.
func (t *txn) takeDue(record *scheduleRecord, planner Planner) (model.ScheduleRun, error) {
	first := record.Next
	run, next := model.ScheduleRun{Due: first, StartedAt: t.now}, time.Time{}
	times, err := planner.Timetable(record.ScheduleSpec)
	if err == nil {
		run.Due = latestDue(times, first, t.now)
		next = times.Next(run.Due)
	}
	missed := run.Due.After(first)
	if record.WaitsFor != "" {
		run.Remark = "waited for the run before"
	} else if missed || t.now.Sub(run.Due) > onTime {
		run.Remark = "made up after downtime"
	}
	if missed {
		run.Remark += "; the earlier times from " + first.Format("2006-01-02 15:04") + " on were left out"
	}
	record.Done, record.Next, record.WaitsFor = run.Due, next, ""
	return run, err
}

// latestDue gives the last due time from first to now. It bisects, as years of minutes may lie between.
func latestDue(times Timetable, first, now time.Time) time.Time {
	at := func(seconds int) time.Time { return first.Add(time.Duration(seconds) * time.Second) }
	seconds := sort.Search(int(now.Sub(first)/time.Second), func(seconds int) bool {
		next := times.Next(at(seconds))
		return next.IsZero() || next.After(now)
	})
	if seconds <= 0 {
		return first
	}
	return times.Next(at(seconds - 1))
}

// FreedSchedules lists the schedules whose held run can now begin.
func (s *Store) FreedSchedules() ([]model.ScheduleID, error) {
	return view(s, func(t *txn) (freed []model.ScheduleID, _ error) {
		for timer := range each[Timer](t, bucketTimers, nameKey(timerHeldRun)) {
			pkg, err := t.packageIfKept(timer.PackageCode)
			if err != nil {
				return nil, err
			}
			if pkg == nil || pkg.Settled() {
				freed = append(freed, timer.ScheduleID)
			}
		}
		return freed, nil
	})
}
