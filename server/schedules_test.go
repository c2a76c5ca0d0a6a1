package server

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/model"
)

// The rig's clock starts on Friday 2030-03-01 at 17:00 in Shanghai.

func (c caller) ruleRun(pushType model.PushType) model.Rule {
	c.t.Helper()
	return c.addRule(strings.Replace(everyone, "{", `{"pushType": "`+string(pushType)+`", `, 1))
}

func (c caller) daily(spec model.ScheduleSpec) model.ScheduleID {
	c.t.Helper()
	spec.RuleID = c.ruleRun(model.PushDaily).RuleID
	return must(c.AddSchedule(c.ctx, spec))(c.t).ScheduleID
}

// scheduleWhen follows the feed until the schedule is as wanted.
func (c caller) scheduleWhen(id model.ScheduleID, wanted func(model.Schedule) bool) model.Schedule {
	c.t.Helper()
	feed := must(c.Changes(c.ctx, 0))(c.t)
	defer feed.Close()
	for {
		if schedule := must(c.Schedule(c.ctx, id))(c.t); wanted(schedule) {
			return schedule
		}
		must(feed.Next())(c.t)
	}
}

// ran waits until a schedule has so many runs, the last of them over.
func (c caller) ran(id model.ScheduleID, runs int) model.Schedule {
	c.t.Helper()
	return c.scheduleWhen(id, func(s model.Schedule) bool {
		return len(s.Runs) >= runs && (s.Runs[0].PullStatus.Ready() || s.Runs[0].Failed)
	})
}

// scheduledNames lists a schedule's packages, oldest first.
func (c caller) scheduledNames(id model.ScheduleID) (names []string) {
	c.t.Helper()
	for _, pkg := range must(c.Packages(c.ctx, model.PackageFilter{ScheduleID: id}))(c.t).Items {
		names = append([]string{pkg.PackageName}, names...)
	}
	return names
}

func (r *rig) setClock(at string) {
	r.clock.Advance(must(time.Parse(time.RFC3339, at))(r.t).Sub(r.clock.Now()))
}

func (r *rig) restartAt(at string) {
	check(r.t, r.server.Close())
	r.setClock(at)
	r.serve(r.t)
}

func nextRun(schedule model.Schedule) string { return schedule.NextRuns[0].Format(time.RFC3339) }

func refusedWith(t *testing.T, err error, code model.ErrorCode, field string, parts ...string) {
	t.Helper()
	refusal, ok := errors.AsType[*model.Error](err)
	if !ok {
		t.Fatalf("got %v, want a refusal with %q", err, parts)
	}
	equal(t, refusal.Message, []string{string(refusal.Code), refusal.Field}, []string{string(code), field})
	contains(t, refusal.Message, parts...)
}

func TestScheduleRunsTheLatestVersionAndHoldsItsRule(t *testing.T) {
	t.Parallel()
	r := start(t, onSQLite(t, madeUpPeople))
	rule := r.ruleRun(model.PushWeekly)
	spec := model.ScheduleSpec{RuleID: rule.RuleID, Time: "9:30", Weekday: 1}
	preview := must(r.PreviewSchedule(r.ctx, spec))(t)
	equal(t, "words", preview.Words, "every Monday at 09:30 (Asia/Shanghai)")
	equal(t, "fifth time", preview.NextRuns[4].Format(time.RFC3339), "2030-04-01T09:30:00+08:00")
	equal(t, "saved by a preview", len(must(r.Schedules(r.ctx, model.ScheduleFilter{}))(t).Items), 0)
	id := must(r.AddSchedule(r.ctx, spec))(t).ScheduleID

	_, err := r.DeleteRule(r.ctx, rule.RuleID)
	refusedWith(t, err, model.CodeConflict, "", "schedule S000001")
	rule.PushType = model.PushManual
	_, err = r.UpdateRule(r.ctx, rule)
	refusedWith(t, err, model.CodeConflict, "pushType", "schedule S000001")
	rule.PushType, rule.RuleName = model.PushWeekly, "all"
	equal(t, "isUse", must(r.UpdateRule(r.ctx, rule))(t).IsUse, true)

	r.generate(rule, "all-2030-03-04")
	r.setClock("2030-03-04T09:30:00+08:00")
	run := r.ran(id, 1).Runs[0]
	pkg := r.picked(run.PackageCode)
	equal(t, "package", []any{pkg.PackageName, pkg.Origin, pkg.ScheduleID, pkg.RuleVersion, pkg.Operator},
		[]any{"all-2030-03-04 (2)", model.OriginSchedule, id, 2, "the-operator"})
	equal(t, "run", []any{run.PeopleNumber, run.Remark}, []any{int64(4), ""})
	equal(t, "file", r.file(pkg), everyoneFile)

	must(r.DeleteSchedule(r.ctx, id))(t)
	_, err = r.Schedule(r.ctx, id)
	refusedWith(t, err, model.CodeNotFound, "")
	equal(t, "packages left", r.scheduledNames(id), []string{pkg.PackageName})
	contains(t, r.get(model.RoleAdmin, "/api/audit/list"), "schedule.added", "schedule.deleted")
}

func TestScheduleCrossesClockChangesWithARestartAtEachRun(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		spec model.ScheduleSpec
		due  []string
	}{
		"spring":   {model.ScheduleSpec{Time: "02:30"}, []string{"2030-03-09T02:30:00-05:00", "2030-03-10T03:00:00-04:00", "2030-03-11T02:30:00-04:00"}},
		"autumn":   {model.ScheduleSpec{Cron: "30 1 * * *"}, []string{"2030-11-02T01:30:00-04:00", "2030-11-03T01:30:00-04:00", "2030-11-04T01:30:00-05:00"}},
		"leap day": {model.ScheduleSpec{Time: "23:59"}, []string{"2032-02-28T23:59:00-05:00", "2032-02-29T23:59:00-05:00", "2032-03-01T23:59:00-05:00"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := start(t, onSQLite(t, madeUpPeople))
			dates := []string{c.due[0][:10], c.due[1][:10], c.due[2][:10]}
			c.spec.Timezone, c.spec.FirstDate, c.spec.LastDate, c.spec.NamePattern = "America/New_York", dates[0], dates[2], "{date}"
			id := r.daily(c.spec)
			for i, due := range c.due {
				equal(t, "next", nextRun(must(r.Schedule(r.ctx, id))(t)), due)
				r.setClock(due)
				r.restartAt(due) // It races with the run.
				equal(t, "remark", r.ran(id, i+1).Runs[0].Remark, "")
			}
			equal(t, "times left", len(must(r.Schedule(r.ctx, id))(t).NextRuns), 0)
			equal(t, "packages", r.scheduledNames(id), dates)
		})
	}
}

func TestOnlyTheLatestMissedRunIsMadeUp(t *testing.T) {
	t.Parallel()
	r := start(t, onSQLite(t, madeUpPeople))
	monthly := must(r.AddSchedule(r.ctx, model.ScheduleSpec{RuleID: r.ruleRun(model.PushMonthly).RuleID, Time: "09:00", DayOfMonth: 31}))(t).ScheduleID
	minutely := r.daily(model.ScheduleSpec{Cron: "* * * * *"})
	ended := r.daily(model.ScheduleSpec{Time: "09:00", LastDate: "2030-03-02"})
	r.restartAt("2032-03-15T12:34:56+08:00")
	for id, name := range map[model.ScheduleID]string{monthly: "everyone-2032-02-29", minutely: "everyone-2032-03-15-1234", ended: "everyone-2030-03-02"} {
		contains(t, r.ran(id, 1).Runs[0].Remark, "made up after downtime")
		equal(t, "packages", r.scheduledNames(id), []string{name})
	}
	contains(t, r.ran(monthly, 1).Runs[0].Remark, "from 2030-03-31 09:00 on were left out")
	equal(t, "next", nextRun(r.ran(monthly, 1)), "2032-03-31T09:00:00+08:00")
}

func TestNoDueTimeIsRepeatedWhenTheClockIsSetBack(t *testing.T) {
	t.Parallel()
	r := start(t, onSQLite(t, madeUpPeople))
	id := r.daily(model.ScheduleSpec{Time: "09:00"})
	r.setClock("2030-03-02T09:00:00+08:00")
	schedule := r.ran(id, 1)
	r.restartAt("2030-03-01T08:00:00+08:00")
	const next = "2030-03-03T09:00:00+08:00"
	equal(t, "after a restart", nextRun(must(r.Schedule(r.ctx, id))(t)), next)
	equal(t, "after an update", nextRun(must(r.UpdateSchedule(r.ctx, schedule))(t)), next)
	_, err := r.UpdateSchedule(r.ctx, schedule)
	refusedWith(t, err, model.CodeConflict, "", "version 2")
	must(r.PauseSchedule(r.ctx, id))(t)
	equal(t, "after a resume", nextRun(must(r.ResumeSchedule(r.ctx, id))(t)), next)

	must(r.PauseSchedule(r.ctx, id))(t)
	r.setClock("2030-03-05T10:00:00+08:00")
	r.setClock(nextRun(must(r.ResumeSchedule(r.ctx, id))(t)))
	r.ran(id, 2)
	equal(t, "packages", r.scheduledNames(id), []string{"everyone-2030-03-02", "everyone-2030-03-06"})
}

func TestRunWaitsForTheOneBefore(t *testing.T) {
	t.Parallel()
	r := start(t, onSQLite(t, madeUpPeople))
	id, other := r.daily(model.ScheduleSpec{Time: "09:00"}), r.daily(model.ScheduleSpec{Time: "10:00", NamePattern: "other"})
	first := must(r.RunSchedule(r.ctx, id))(t)
	r.picked(first.PackageCode)
	status, _ := r.post("/api/queue/pause", `{"queue": "`+string(first.Queue)+`"}`)
	equal(t, "pause", status, http.StatusOK)
	slow := must(r.RunSchedule(r.ctx, id))(t)
	_, err := r.RunSchedule(r.ctx, id)
	refusedWith(t, err, model.CodeConflict, "", string(slow.PackageCode))

	r.setClock("2030-03-02T10:00:00+08:00")
	r.scheduleWhen(other, func(s model.Schedule) bool { return len(s.Runs) == 1 })
	faults := must(r.Schedules(r.ctx, model.ScheduleFilter{Faults: true}))(t).Items
	equal(t, "faults", len(faults), 1)
	contains(t, faults[0].Waiting, string(slow.PackageCode))
	contains(t, must(r.UpdateSchedule(r.ctx, faults[0]))(t).Waiting, string(slow.PackageCode))

	r.restartAt("2030-03-03T09:30:00+08:00")
	must(r.Cancel(r.ctx, slow.PackageCode))(t)
	schedule := r.scheduleWhen(id, func(s model.Schedule) bool { return len(s.Runs) == 3 })
	equal(t, "waiting", schedule.Waiting, "")
	contains(t, schedule.Runs[0].Remark, "waited for the run before", "2030-03-02 09:00")
	equal(t, "packages", r.scheduledNames(id), []string{"everyone-2030-03-01", "everyone-2030-03-01 (2)", "everyone-2030-03-03"})

	// A pause gives up the held run, and no number of those hides the unfinished package.
	for range 22 {
		r.clock.Advance(24 * time.Hour)
		r.scheduleWhen(id, func(s model.Schedule) bool { return s.Waiting != "" })
		contains(t, must(r.PauseSchedule(r.ctx, id))(t).Runs[0].Remark, "not run", "paused")
		must(r.ResumeSchedule(r.ctx, id))(t)
	}
	equal(t, "packages", len(r.scheduledNames(id)), 3)
}

func TestRunThatCannotBeQueuedIsRecorded(t *testing.T) {
	t.Parallel()
	r := start(t, onSQLite(t, madeUpPeople))
	id := r.daily(model.ScheduleSpec{Time: "09:00"})
	check(t, r.server.Close())
	delete(r.config.Sources, "people")
	r.restartAt("2030-03-02T09:00:00+08:00")
	schedule := r.ran(id, 1)
	contains(t, schedule.Runs[0].Remark, "not queued", "source people is no longer in the config")
	equal(t, "next", nextRun(schedule), "2030-03-03T09:00:00+08:00")
	equal(t, "faults", len(must(r.Schedules(r.ctx, model.ScheduleFilter{Faults: true}))(t).Items), 1)
}
