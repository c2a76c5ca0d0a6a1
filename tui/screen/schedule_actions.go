package screen

import (
	"cmp"
	"context"
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// scheduleActions gives the keys that act on one schedule.
func (d *desk) scheduleActions(schedule model.Schedule, deleted func()) []ui.Action {
	id, name := schedule.ScheduleID, "the schedule of "+model.Quote(schedule.RuleName)
	act := func(call func(context.Context, model.ScheduleID) (model.Schedule, error), outcome string, then func()) func() tea.Cmd {
		return func() tea.Cmd {
			work := ui.Limited(func(ctx context.Context) (model.Schedule, error) { return call(ctx, id) })
			return ui.Call(d.Env, work, func(_ model.Schedule, err error) tea.Cmd {
				if err == nil {
					then()
				}
				return d.Report(outcome, err)
			})
		}
	}
	pause := action(keys.Pause, "", act(d.API.PauseSchedule, "Paused "+name+".", func() {}))
	if schedule.Paused {
		pause.Word, pause.Run = "resume", act(d.API.ResumeSchedule, "Resumed "+name+".", func() {})
	}
	run := ui.Do(keys.Generate, func() {
		d.Show(widget.Confirm(d.Env, "Run now", "Run "+name+" now? Its due times stay as they are.", "Run now", func() tea.Cmd {
			return ui.Act(d.Env, ui.Limited(func(ctx context.Context) (string, error) {
				pkg, err := d.API.RunSchedule(ctx, id)
				return "Queued " + model.Quote(pkg.PackageName) + ".", err
			}))
		}))
	})
	run.Word = "run now"
	code := display.Text(string(id))
	return []ui.Action{
		action(keys.Edit, "", func() tea.Cmd { return d.editSchedule(schedule) }), pause, run,
		ui.Do(keys.Delete, func() {
			text := "Delete " + name + " (" + schedule.Words + ")? The rule and its packages stay." + unless(len(schedule.Pushes) == 0, " So do the pushes that it has made.")
			d.Show(widget.Confirm(d.Env, "Delete", text, "Delete", act(d.API.DeleteSchedule, "Deleted "+name+".", deleted)))
		}),
		action(keys.ToRuns, "", func() tea.Cmd {
			return d.Open(newPackages(d, "Packages of "+name, model.PackageFilter{ScheduleID: id}))
		}),
		d.pushesAction("", "Pushes of "+name, model.PushFilter{ScheduleID: id}),
		action(keys.ToRule, "", func() tea.Cmd { return d.Open(newRuleDetail(d, schedule.RuleID, schedule.RuleName)) }),
		action(keys.Copy, "", func() tea.Cmd { return d.Copy(code, "Copied "+code+".") }),
	}
}

func (d *desk) openSchedule(id model.ScheduleID, why string) ui.Action {
	return action(keys.ToSchedule, why, func() tea.Cmd { return d.Open(newScheduleDetail(d, model.Schedule{ScheduleID: id})) })
}

func (d *desk) openScheduleOf(pkg model.Package) ui.Action {
	return d.openSchedule(pkg.ScheduleID, cmp.Or(unless(pkg.PackageCode != "", noPackage), unless(pkg.ScheduleID != "", "no schedule made this package")))
}

func (d *desk) openSchedulesOf(rule model.Rule) ui.Action {
	return worded("schedules", action(keys.ToSchedule, "", func() tea.Cmd {
		return d.Open(newSchedules(d, fmt.Sprintf("Schedules of %s", model.Quote(rule.RuleName)), rule.RuleID))
	}))
}

func repeats(rule model.Rule) bool { return rule.PushType != "" && rule.PushType != model.PushManual }

const setPushType = "set its Push type to daily, week or month"

func (d *desk) scheduleAction(rule model.Rule) ui.Action {
	schedule := action(keys.Save, unless(repeats(rule), "the rule is manual; press "+keys.Edit.Label+" and "+setPushType), func() tea.Cmd {
		return d.askSchedule(rule, model.Schedule{}, func(model.Schedule) {})
	})
	schedule.Word = "schedule"
	return schedule
}

// chooseRule begins a new schedule with the rules that can have one.
func (d *desk) chooseRule(saved func(model.Schedule)) tea.Cmd {
	return ui.Call(d.Env, ui.Limited(func(ctx context.Context) (all []model.Rule, err error) {
		for page := (model.Page{Limit: model.MaxPageSize}); ; {
			list, err := d.API.Rules(ctx, model.RuleFilter{Page: page})
			if all, page.Cursor = append(all, list.Items...), list.Next; err != nil || list.Next == "" {
				return all, err
			}
		}
	}), func(rules []model.Rule, err error) tea.Cmd {
		if err != nil {
			return d.Fail(err)
		}
		var choices []widget.Choice
		for _, rule := range rules {
			if repeats(rule) {
				choices = append(choices, widget.Choice{
					Label: widget.Abridge(rule.RuleName, 44), Note: string(rule.PushType) + ", " + string(rule.RuleCode),
					Run: func() tea.Cmd { return d.askSchedule(rule, model.Schedule{}, saved) },
				})
			}
		}
		if len(choices) == 0 {
			d.Warn("No rule can be scheduled. Edit one on Rules, and " + setPushType + ".")
			return nil
		}
		d.Show(widget.NewPicker(d.Env, "Schedule which rule?", choices, 0))
		return nil
	})
}

// editSchedule reads the rule first, since its push type decides the form's fields.
func (d *desk) editSchedule(schedule model.Schedule) tea.Cmd {
	read := ui.Limited(func(ctx context.Context) (model.Rule, error) { return d.API.Rule(ctx, schedule.RuleID, 0) })
	return ui.Call(d.Env, read, func(rule model.Rule, err error) tea.Cmd {
		if err != nil {
			return d.Fail(err)
		}
		return d.askSchedule(rule, schedule, func(model.Schedule) {})
	})
}
