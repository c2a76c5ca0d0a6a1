package screen

import (
	"context"
	"path"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

func shortDay(day time.Weekday) string { return lang.T(day.String()[:3]) }

func dueText(at time.Time) string { return shortDay(at.Weekday()) + at.Format(" 2006-01-02 15:04") }

// schedules answers "what runs next, and how did the last runs go?".
type schedules struct {
	*widget.List[model.Schedule]
	desk *desk
	rule model.Rule
}

func scheduleID(schedule model.Schedule) string { return string(schedule.ScheduleID) }

// newSchedules lists the schedules of a rule, or with the zero rule those of all.
func newSchedules(d *desk, title string, rule model.Rule) *schedules {
	empty := lang.F("No schedules yet. Press %s here, or %s on a rule.", keys.New.Label, keys.Save.Label)
	if rule.RuleID != 0 && !repeats(rule) {
		empty = lang.F("No schedules: %s.", manual(rule))
	}
	return &schedules{desk: d, rule: rule, List: widget.NewList(d.Env, widget.ListSpec[model.Schedule]{
		Title: title, ID: scheduleID, HasFaults: true, HasMarks: true, Empty: empty,
		Fetch: func(ctx context.Context, query widget.Query) (model.List[model.Schedule], error) {
			return d.API.Schedules(ctx, model.ScheduleFilter{RuleID: rule.RuleID, Page: query.Page, Sort: query.Sort, Search: query.Search, Faults: query.Faults})
		},
		Summary: func(doc *widget.Doc, schedule model.Schedule) string {
			d.describeSchedule(doc, schedule, nil)
			d.describeScheduleRuns(doc, schedule.Runs)
			return schedule.RuleName
		},
		Columns: []widget.Column[model.Schedule]{
			{Title: lang.T("RULE"), Sort: model.SortName, Names: true, Width: 12, Grow: 1, Cell: func(s model.Schedule) widget.Span { return widget.Plain(s.RuleName) }},
			{Title: "ID", Sort: model.SortCreated, Width: 7, Cell: func(s model.Schedule) widget.Span { return widget.Faint(scheduleID(s)) }},
			{Title: lang.T("WHEN"), Width: 12, Most: 32, Cell: d.briefTimes},
			{Title: lang.T("NEXT"), Sort: model.SortNext, Width: 9, Cell: d.nextRun},
			{Title: lang.T("LAST RUN"), Width: 12, Most: 20, Cell: func(s model.Schedule) widget.Span {
				if len(s.Runs) == 0 {
					return widget.Faint(lang.T("none yet"))
				}
				return runOutcome(s.Runs[0])
			}},
			{Title: lang.T("OPERATOR"), Sort: model.SortOperator, Width: 10, Extra: true, Cell: func(s model.Schedule) widget.Span { return widget.Faint(s.Operator) }},
		},
	})}
}

// followsSchedules takes in packages too, since each run shows the state of its own.
func followsSchedules(change model.Change) bool { return change.Kind != model.ChangeQueue }

func (s *schedules) Follows(change model.Change) bool { return followsSchedules(change) }

func (s *schedules) Actions() []ui.Action {
	d := s.desk
	current, ok := s.Current()
	why := unless(ok, lang.T("there is no schedule under the cursor"))
	return slices.Concat(
		barred(why, action(keys.Open, "", func() tea.Cmd { return d.Open(newScheduleDetail(d, current)) })),
		[]ui.Action{s.newAction()},
		s.bulkActions(), barred(why, d.scheduleActions(current, nil)...), s.List.Actions(),
	)
}

func (s *schedules) newAction() ui.Action {
	seek := func(saved model.Schedule) { s.Seek(scheduleID(saved)) }
	if s.rule.RuleID == 0 {
		return action(keys.New, "", func() tea.Cmd { return s.desk.chooseRule(seek) })
	}
	return action(keys.New, unless(repeats(s.rule), manual(s.rule)), func() tea.Cmd { return s.desk.askSchedule(s.rule, model.Schedule{}, seek) })
}

// briefTimes fits a schedule's times in a column. It names the zone only where that is not the server's.
func (d *desk) briefTimes(schedule model.Schedule) widget.Span {
	text := lang.F("daily %s", schedule.Time)
	switch {
	case schedule.Cron != "":
		text = schedule.Cron
	case schedule.Weekday != 0:
		text = shortDay(time.Weekday(schedule.Weekday%7)) + " " + schedule.Time
	case schedule.DayOfMonth != 0:
		text = lang.F("day %d %s", schedule.DayOfMonth, schedule.Time)
	}
	if d.zoneOf(schedule).String() != d.Now.Location().String() {
		text += " " + path.Base(schedule.Timezone)
	}
	return widget.Plain(text)
}

func (d *desk) zoneOf(schedule model.Schedule) *time.Location {
	if named, err := time.LoadLocation(schedule.Timezone); err == nil && schedule.Timezone != "" && named != time.Local {
		return named
	}
	return d.Now.Location()
}

func (d *desk) nextRun(schedule model.Schedule) widget.Span {
	switch {
	case schedule.Hold != "":
		return widget.Styled(theme.Warning, lang.T("‖ held"))
	case schedule.Paused:
		return widget.Styled(theme.Warning, lang.T("‖ paused"))
	case schedule.Waiting != "":
		return widget.Styled(theme.Warning, lang.T("! waiting"))
	case len(schedule.NextRuns) == 0:
		return widget.Faint(lang.T("· ended"))
	}
	return widget.Plain(lang.F("in %s", display.Age(max(schedule.NextRuns[0].Sub(d.Now), 0))))
}

func runOutcome(run model.ScheduleRun) widget.Span {
	switch {
	case run.PackageCode == "":
		return widget.Styled(theme.Bad, lang.T("✗ no package"))
	case run.PullStatus == model.PullNew:
		return widget.Faint(lang.T("· deleted"))
	case run.PullStatus.Ready():
		return widget.Styled(theme.Good, "✓ "+people(run.PeopleNumber))
	}
	return widget.Styled(theme.Status(run.PullStatus), display.Status(run.PullStatus))
}

// due writes a time in the schedule's zone, which is the one that its words use.
func (d *desk) due(schedule model.Schedule, at time.Time) string {
	text := dueText(at.In(d.zoneOf(schedule)))
	if server := dueText(at.In(d.Now.Location())); server != text {
		return lang.F("%s (server: %s)", text, server)
	}
	return text
}

func (d *desk) describeSchedule(doc *widget.Doc, schedule model.Schedule, later []time.Time) {
	doc.Field(lang.T("When"), widget.Plain(schedule.Words))
	next := d.nextRun(schedule)
	switch {
	case schedule.Paused:
		next.Text += lang.F("; %s resumes it", keys.Pause.Label)
	case schedule.Waiting != "":
		next.Text += ": " + schedule.Waiting
	case len(schedule.NextRuns) > 0:
		next.Text = d.due(schedule, schedule.NextRuns[0]) + ", " + next.Text
	}
	doc.Field(lang.T("Next"), next)
	for _, at := range later {
		doc.Field("", widget.Faint(d.due(schedule, at)))
	}
	if schedule.Hold != "" {
		doc.Field(lang.T("Held"), widget.Styled(theme.Warning, schedule.Hold))
	}
	doc.Field(lang.T("Pushes"), widget.Plain(followingWords(schedule.Pushes, "\n")))
}

func (d *desk) describeScheduleRuns(doc *widget.Doc, runs []model.ScheduleRun) {
	for _, run := range runs {
		outcome := runOutcome(run)
		lead := widget.Line(widget.Faint(run.Due.In(d.Now.Location()).Format("01-02 15:04")+"  "), outcome, widget.Plain("  "))
		doc.Hang(lead, widget.Plain(run.PackageName+unless(run.PackageName == "" || run.Remark == "", ": ")+run.Remark))
	}
}
