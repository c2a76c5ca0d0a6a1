package screen

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

const byCron = "a cron line"

func weekdays() []string {
	return []string{lang.T("Monday"), lang.T("Tuesday"), lang.T("Wednesday"), lang.T("Thursday"), lang.T("Friday"), lang.T("Saturday"), lang.T("Sunday")}
}

func scheduleFields(pushType model.PushType, was model.ScheduleSpec) []widget.Field {
	cron := func(values map[string]string) bool { return values["by"] == lang.T(byCron) }
	calendar := func(only model.PushType) func(map[string]string) bool {
		return func(values map[string]string) bool { return !cron(values) && only == pushType }
	}
	usual := map[model.PushType]string{model.PushWeekly: lang.T("the weekday"), model.PushMonthly: lang.T("the day of the month")}[pushType]
	priority := model.DefaultPriority
	if was.Priority != nil {
		priority = *was.Priority
	}
	return []widget.Field{
		{Name: "by", Label: lang.T("By"), Proposed: unless(was.Cron == "", lang.T(byCron)), Choices: []string{cmp.Or(usual, lang.T("the time of day")), lang.T(byCron)}, Hint: lang.F("→ for %s, and back", lang.T(byCron))},
		{Name: "weekday", Label: lang.T("Weekday"), Proposed: weekdays()[max(was.Weekday-1, 0)], Choices: weekdays(), When: calendar(model.PushWeekly)},
		{Name: "dayOfMonth", Label: lang.T("Day"), Proposed: strconv.Itoa(max(was.DayOfMonth, 1)), Hint: lang.T("1 to 31; in a shorter month, its last day"), When: calendar(model.PushMonthly)},
		{Name: "time", Label: lang.T("Time"), Proposed: cmp.Or(was.Time, "09:00"), Hint: lang.T("on the 24-hour clock"), When: calendar(pushType)},
		{Name: "cron", Label: "Cron", Proposed: was.Cron, Hint: lang.T("minute hour day month weekday, such as 30 9 * * 1-5"), When: cron},
		{Name: "timezone", Label: lang.T("Zone"), Proposed: was.Timezone, Hint: lang.T("such as Asia/Shanghai; empty for the server's")},
		{Name: "firstDate", Label: lang.T("From"), Proposed: was.FirstDate, Hint: lang.T("the first date, as YYYY-MM-DD; empty for now")},
		{Name: "lastDate", Label: lang.T("Until"), Proposed: was.LastDate, Hint: lang.T("the last date, as YYYY-MM-DD; empty for no end")},
		{Name: "namePattern", Label: lang.T("Names"), Proposed: was.NamePattern, Hint: lang.T("with {rule}, {date} and {time}; empty for the default")},
		priorityInput(priority),
	}
}

// readSchedule puts the form's values in a spec, and keeps what the form does not ask for.
func readSchedule(spec model.ScheduleSpec, values map[string]string) (_ model.ScheduleSpec, err error) {
	spec.Time, spec.Cron, spec.Timezone, spec.NamePattern = values["time"], values["cron"], values["timezone"], values["namePattern"]
	spec.FirstDate, spec.LastDate = values["firstDate"], values["lastDate"]
	spec.Weekday, spec.DayOfMonth = slices.Index(weekdays(), values["weekday"])+1, 0
	if values["by"] == lang.T(byCron) && spec.Cron == "" {
		return spec, model.Invalid("cron", "%s", lang.T("is missing; give five fields, such as 30 9 * * 1-5"))
	}
	if day, asked := values["dayOfMonth"]; asked {
		if spec.DayOfMonth, err = strconv.Atoi(day); err != nil {
			return spec, model.Invalid("dayOfMonth", lang.T("%s is not a number; use 1 to 31"), model.Quote(day))
		}
	}
	if spec.Pushes, err = readFollowing(values, len(spec.Pushes)); err != nil {
		return spec, err
	}
	spec.Priority, err = readPriority(values)
	return spec, err
}

// askSchedule edits a schedule, or adds one if was has no ID. It is saved only once its next times have been seen.
func (d *desk) askSchedule(rule model.Rule, was model.Schedule, saved func(model.Schedule)) tea.Cmd {
	was.RuleID = rule.RuleID
	done := func(schedule model.Schedule) tea.Cmd {
		saved(schedule)
		return d.Done(lang.F("Scheduled %s: %s.", model.Quote(rule.RuleName), schedule.Words))
	}
	d.Show(widget.NewForm(d.Env, widget.FormSpec[model.Schedule]{
		Title: lang.F("Schedule %s", model.Quote(rule.RuleName)), About: lang.T("You see its next five times before it is saved."),
		Fields: slices.Concat(scheduleFields(rule.PushType, was.ScheduleSpec), followingFields(d.Channels, rule, was.Pushes)),
		Submit: func(values map[string]string) ui.Work[model.Schedule] {
			return ui.Limited(func(ctx context.Context) (model.Schedule, error) {
				spec, err := readSchedule(was.ScheduleSpec, values)
				if err != nil {
					return model.Schedule{}, err
				}
				return d.API.PreviewSchedule(ctx, spec)
			})
		},
		Next: func(preview model.Schedule, reopen func(error)) tea.Cmd {
			var times []string
			for _, at := range preview.NextRuns {
				times = append(times, "• "+d.due(preview, at))
			}
			pushes := unless(len(preview.Pushes) == 0, lang.F("\nEach run is pushed: %s.", followingWords(preview.Pushes, "; ")))
			text := preview.Words + pushes + "\n\n" + cmp.Or(strings.Join(times, "\n"), lang.T("It has no time left to run.")) + unless(!was.Paused, lang.T("\n\nIt stays paused until you resume it."))
			change := widget.Choice{Label: lang.T("Change"), Run: func() tea.Cmd { reopen(nil); return nil }}
			question := widget.NewQuestion(d.Env, lang.F("Next runs of %s", model.Quote(rule.RuleName)), text,
				widget.Choice{Label: lang.T("Save"), Run: func() tea.Cmd { return d.saveSchedule(was, preview.ScheduleSpec, was.Version, reopen, done) }}, change)
			question.Dismissed = change
			d.Show(question)
			return nil
		},
	}))
	return nil
}

// saveSchedule saves spec as the successor of a version of was, and offers to overrule whoever has saved a later one.
func (d *desk) saveSchedule(was model.Schedule, spec model.ScheduleSpec, version int, reopen func(error), done func(model.Schedule) tea.Cmd) tea.Cmd {
	return ui.Call(d.Env, ui.Limited(func(ctx context.Context) (model.Schedule, error) {
		if was.ScheduleID == "" {
			return d.API.AddSchedule(ctx, spec)
		}
		schedule, err := d.API.UpdateSchedule(ctx, model.Schedule{ScheduleID: was.ScheduleID, Version: version, ScheduleSpec: spec})
		if model.CodeOf(err) == model.CodeConflict {
			schedule, _ = d.API.Schedule(ctx, was.ScheduleID) // Without it the refusal just lacks the offer to overrule.
		}
		return schedule, err
	}), func(schedule model.Schedule, err error) tea.Cmd {
		switch {
		case err == nil:
			return done(schedule)
		case schedule.Version > version:
			d.settleSchedule(was, schedule, func() { reopen(err) }, func() tea.Cmd { return d.saveSchedule(was, spec, schedule.Version, reopen, done) })
		default:
			reopen(err)
		}
		return nil
	})
}
