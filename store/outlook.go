package store

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"crowdpick/internal/model"
)

// Outlook reads what is overdue and what is due in the next 24 hours.
func (s *Store) Outlook(planner Planner) (model.Outlook, error) {
	return view(s, func(t *txn) (model.Outlook, error) {
		outlook := model.Outlook{OverdueSchedules: []model.OverdueSchedule{}, OverduePushes: []model.Push{}, Agenda: []model.Lane{}}
		err := errors.Join(t.surveySchedules(&outlook, planner), t.surveyPushes(&outlook))
		slices.SortFunc(outlook.Agenda, func(a, b model.Lane) int {
			return cmp.Or(a.Next.Compare(b.Next), cmp.Compare(a.Channel, b.Channel), cmp.Compare(a.ScheduleID, b.ScheduleID))
		})
		return outlook, err
	})
}

func (t *txn) overdue(due time.Time) bool {
	return !due.IsZero() && t.now.Sub(due) > model.OverdueAfter
}

func (t *txn) surveySchedules(outlook *model.Outlook, planner Planner) error {
	for record := range each[scheduleRecord](t, bucketSchedules, nil) {
		if owed, ok := t.owedRun(record); ok && len(outlook.OverdueSchedules) < overviewItems {
			var err error
			if owed.Schedule, err = t.showSchedule(record, planner); err != nil {
				return err
			}
			outlook.OverdueSchedules = append(outlook.OverdueSchedules, owed)
		}
		times, err := planner.Timetable(record.ScheduleSpec)
		if err != nil || record.Next.IsZero() {
			continue // A timetable that cannot be read shows as a run that could not be queued.
		}
		lane, due := model.Lane{ScheduleID: record.ScheduleID}, record.Next
		if due.Before(t.now) {
			due = times.Next(t.now)
		}
		for lane.Add(due, t.now) {
			due = times.Next(due)
		}
		if !lane.Next.IsZero() {
			rule, err := t.rule(record.RuleID, 0)
			if err != nil {
				return err
			}
			lane.RuleName = rule.RuleName
			outlook.Agenda = append(outlook.Agenda, lane)
		}
	}
	return nil
}

func (t *txn) owedRun(record *scheduleRecord) (model.OverdueSchedule, bool) {
	switch {
	case t.overdue(record.Next):
		return model.OverdueSchedule{Due: record.Next, WaitsFor: record.WaitsFor}, true
	case !record.Paused && len(record.Runs) > 0 && record.Runs[0].Failed:
		return model.OverdueSchedule{Due: record.Runs[0].Due, NotQueued: record.Runs[0].Remark}, true
	}
	return model.OverdueSchedule{}, false
}

// surveyPushes reads the index of statuses, since a paused push has no timer.
func (t *txn) surveyPushes(outlook *model.Outlook) error {
	lanes := map[model.ChannelName]model.Lane{}
	for key := range t.ascending(bucketPushByStatus, numberKey(model.PushScheduled)) {
		push, err := t.push(model.PushID(lastNumber(key)))
		if err != nil {
			return err
		}
		lane := lanes[push.Channel]
		switch {
		case push.Hold != "":
		case t.overdue(push.DelayedPushTime) && len(outlook.OverduePushes) < overviewItems:
			outlook.OverduePushes = append(outlook.OverduePushes, *push)
		case !push.Paused && lane.Add(push.DelayedPushTime, t.now):
			lane.Channel = push.Channel
			lanes[push.Channel] = lane
		}
	}
	for _, lane := range lanes {
		outlook.Agenda = append(outlook.Agenda, lane)
	}
	return nil
}
