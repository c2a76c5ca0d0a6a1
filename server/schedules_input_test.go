package server

import (
	"fmt"
	"strings"
	"testing"

	"crowdpick/internal/model"
)

func TestBadSchedulesAreRefusedByField(t *testing.T) {
	t.Parallel()
	r := start(t, onSQLite(t, madeUpPeople))
	rules := map[model.PushType]model.RuleID{}
	for _, pushType := range model.PushTypes {
		rules[pushType] = r.ruleRun(pushType).RuleID
	}
	for _, c := range []struct {
		pushType          model.PushType
		keys, field, says string
	}{
		{"manual", `"time": "09:30"`, "ruleId", "daily, week or month"},
		{"daily", `"time": " "`, "time", "missing"},
		{"daily", `"time": "9.30"`, "time", `like "09:30"`},
		{"daily", `"time": "25:00"`, "time", "23:59"},
		{"daily", `"time": "09:30", "weekday": 1`, "weekday", "this one's is daily"},
		{"week", `"time": "09:30"`, "weekday", "missing"},
		{"week", `"time": "09:30", "weekday": 8`, "weekday", "out of range"},
		{"week", `"time": "09:30", "weekday": 1, "dayOfMonth": 1`, "dayOfMonth", "this one's is week"},
		{"month", `"time": "09:30"`, "dayOfMonth", "missing"},
		{"month", `"time": "09:30", "dayOfMonth": 32`, "dayOfMonth", "out of range"},
		{"daily", `"time": "09:30", "timezone": "Asia/Beijing"`, "timezone", "not a time zone"},
		{"daily", `"time": "09:30", "firstDate": "2031-02-29"`, "firstDate", "not a date"},
		{"daily", `"time": "09:30", "firstDate": "2031-02-02", "lastDate": "2031-02-01"`, "lastDate", "before"},
		{"daily", `"time": "09:30", "lastDate": "2030-03-01"`, "lastDate", "no due time"},
		{"daily", `"time": "09:30", "namePattern": "{dat}"`, "namePattern", `did you mean "{date}"`},
		{"daily", `"time": "09:30", "namePattern": "x-{date"`, "namePattern", "placeholder"},
		{"daily", `"time": "09:30", "priority": 10`, "priority", "out of range"},
		{"daily", `"time": "09:30", "cron": "30 9 * * *"`, "cron", "either"},
		{"daily", `"cron": "0 9 30 2 *"`, "cron", "never fires"},
		{"daily", `"cron": "0 , * * *"`, "cron", "never fires"},
		{"daily", `"cron": "0 0 9 * * *"`, "cron", "5 fields"},
		{"daily", `"cron": "0 9 * * 7"`, "cron", "Sunday is 0"},
		{"daily", `"cron": "@every 1h"`, "cron", "no fixed times"},
		{"daily", `"cron": "TZ=UTC"`, "cron", "timezone"},
		{"daily", `"cron": "` + strings.Repeat("1,", 300) + `"`, "cron", "longer"},
	} {
		_, err := r.AddSchedule(r.ctx, parse[model.ScheduleSpec](t, fmt.Sprintf(`{"ruleId": %d, %s}`, rules[c.pushType], c.keys)))
		refusedWith(t, err, model.CodeInvalid, c.field, c.says)
	}
	equal(t, "saved", len(must(r.Schedules(r.ctx, model.ScheduleFilter{}))(t).Items), 0)
}

func TestScheduleThatRepeatsAnotherIsRefused(t *testing.T) {
	t.Parallel()
	r := start(t, onSQLite(t, madeUpPeople))
	rule := r.ruleRun(model.PushDaily).RuleID
	first := must(r.AddSchedule(r.ctx, model.ScheduleSpec{RuleID: rule, Time: "09:30", LastDate: "2030-03-31"}))(t)
	for _, twin := range []model.ScheduleSpec{
		first.ScheduleSpec, {RuleID: rule, Time: "9:30", Queueing: model.Queueing{Operator: "ann"}}, {RuleID: rule, Time: "09:30", FirstDate: "2030-03-31"},
	} {
		_, err := r.AddSchedule(r.ctx, twin)
		refusedWith(t, err, model.CodeConflict, "", string(first.ScheduleID))
	}
	must(r.UpdateSchedule(r.ctx, first))(t)
	must(r.AddSchedule(r.ctx, model.ScheduleSpec{RuleID: rule, Time: "09:30", FirstDate: "2030-04-01"}))(t)
	must(r.AddSchedule(r.ctx, model.ScheduleSpec{RuleID: rule, Time: "09:30", NamePattern: "second-{date}"}))(t)

	later := must(r.AddSchedule(r.ctx, model.ScheduleSpec{RuleID: rule, Time: "10:00"}))(t)
	must(r.PauseSchedule(r.ctx, first.ScheduleID))(t)
	later.Time = "09:30"
	_, err := r.UpdateSchedule(r.ctx, later)
	refusedWith(t, err, model.CodeConflict, "", string(first.ScheduleID))
}
