package cli

import (
	"fmt"
	"strings"

	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

// dueLayout keeps the offset that the server sent, since a schedule's times are meant in its own zone.
const dueLayout = "Mon 2006-01-02 15:04 -07:00"

var scheduleHeader = []string{"ID", "RULE", "WHEN", "STATE", "NEXT", "LAST RUN", "OPERATOR", "PUSHES"}

func scheduleCells(schedule model.Schedule) []string {
	var next, last string
	if len(schedule.NextRuns) > 0 && !schedule.Paused {
		next = schedule.NextRuns[0].Format(dueLayout)
	}
	if len(schedule.Runs) > 0 {
		last = runStatus(schedule.Runs[0])
	}
	return []string{
		string(schedule.ScheduleID), schedule.RuleName, schedule.Words, scheduleState(schedule), next, last, schedule.Operator,
		strings.Join(schedulePushes(schedule), "; "),
	}
}

func schedulePushes(schedule model.Schedule) (texts []string) {
	for _, push := range schedule.Pushes {
		texts = append(texts, display.FollowingPush(push))
	}
	return texts
}

func scheduleTitle(schedule model.Schedule) string {
	return fmt.Sprintf("schedule %s of %s", schedule.ScheduleID, model.Quote(schedule.RuleName))
}

func scheduleState(schedule model.Schedule) string {
	switch {
	case schedule.Hold != "":
		return "held"
	case schedule.Paused:
		return "paused"
	case schedule.Waiting != "":
		return "waiting"
	case len(schedule.NextRuns) == 0:
		return "ended"
	}
	return "active"
}

func scheduleTimes(schedule model.Schedule) (t table) {
	t.fact("When", schedule.Words)
	t.fact("State", scheduleState(schedule))
	t.fact("Held", schedule.Hold)
	t.fact("Waiting", schedule.Waiting)
	t.facts("Pushes", schedulePushes(schedule))
	label := "Next"
	for _, due := range schedule.NextRuns {
		t.fact(label, due.Format(dueLayout))
		label = ""
	}
	return t
}

func scheduleFacts(schedule model.Schedule) (t table) {
	t.fact("Id", string(schedule.ScheduleID))
	t.fact("Rule", fmt.Sprintf("%d %s", schedule.RuleID, model.Quote(schedule.RuleName)))
	t.fact("Zone", schedule.Timezone)
	t.fact("First date", schedule.FirstDate)
	t.fact("Last date", schedule.LastDate)
	t.fact("Names", schedule.NamePattern)
	if schedule.Priority != nil {
		t.fact("Priority", fmt.Sprint(*schedule.Priority))
	}
	t.fact("Operator", schedule.Operator)
	return append(t, scheduleTimes(schedule)...)
}

func scheduleRuns(schedule model.Schedule) table {
	return tableOf(schedule.Runs, []string{"DUE", "CODE", "NAME", "PULL", "PEOPLE", "REMARK"}, func(run model.ScheduleRun) []string {
		return []string{run.Due.Format(dueLayout), string(run.PackageCode), run.PackageName, runStatus(run), peopleIfReady(run.PullStatus, run.PeopleNumber), run.Remark}
	})
}

func runStatus(run model.ScheduleRun) string {
	if run.PullStatus == 0 {
		return "no package"
	}
	return display.Status(run.PullStatus)
}
