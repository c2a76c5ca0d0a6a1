package screen

import (
	"cmp"
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// scheduleActions gives the keys that act on one schedule.
func (d *desk) scheduleActions(schedule model.Schedule, own ui.Screen) []ui.Action {
	id, name := schedule.ScheduleID, lang.F("the schedule of %s", model.Quote(schedule.RuleName))
	act := func(call func(context.Context, model.ScheduleID) (model.Schedule, error), outcome string) ui.Work[string] {
		return func(ctx context.Context) (string, error) {
			_, err := call(ctx, id)
			return outcome, err
		}
	}
	word, toggle := "", act(d.API.PauseSchedule, lang.F("Paused %s.", name)+bookedStay(schedule))
	if schedule.Paused {
		word, toggle = lang.T("resume"), act(d.API.ResumeSchedule, lang.F("Resumed %s.", name))
	}
	pause := explained(word, lang.T("pause or resume the schedule"), action(keys.Pause, "", func() tea.Cmd { return ui.Act(d.Env, toggle) }))
	run := ui.Do(keys.Generate, func() {
		d.confirmAct(lang.T("Run now"), lang.F("Run %s now? Its due times stay as they are.", name)+contactWarning(schedule), func(ctx context.Context) (string, error) {
			pkg, err := d.API.RunSchedule(ctx, id)
			return lang.F("Queued %s.", model.Quote(pkg.PackageName)), err
		})
	})
	run.Word, run.Help = lang.T("run now"), lang.T("run the schedule now, with its pushes")
	code := display.Text(string(id))
	return []ui.Action{
		action(keys.Edit, "", func() tea.Cmd { return d.editSchedule(schedule) }), pause, run,
		d.deleteAction(lang.F("Delete %s (%s)? The rule and its packages stay.%s", name, schedule.Words, bookedStay(schedule)), act(d.API.DeleteSchedule, lang.F("Deleted %s.", name)), own),
		action(keys.ToRuns, "", func() tea.Cmd {
			return d.Open(newPackages(d, lang.F("Packages of %s", name), model.PackageFilter{ScheduleID: id}))
		}),
		d.pushesAction("", lang.F("Pushes of %s", name), model.PushFilter{ScheduleID: id}),
		action(keys.ToRule, "", func() tea.Cmd { return d.Open(newRuleDetail(d, schedule.RuleID, schedule.RuleName)) }),
		action(keys.Copy, "", func() tea.Cmd { return d.Copy(code, lang.F("Copied %s.", code)) }),
	}
}

// contactWarning says where the runs of the schedules are pushed, if any is.
func contactWarning(schedules ...model.Schedule) string {
	var pushes []string
	for _, schedule := range schedules {
		for _, push := range schedule.Pushes {
			if words := display.FollowingPush(push); !slices.Contains(pushes, words) {
				pushes = append(pushes, words)
			}
		}
	}
	return unless(len(pushes) == 0, lang.F("\n\n! People will be contacted. The run is pushed %s.", strings.Join(pushes, "; ")))
}

// bookedStay is also said of an edited schedule with no pushes, since an earlier version may have had some.
func bookedStay(schedule model.Schedule) string {
	return unless(len(schedule.Pushes) == 0 && schedule.Version <= 1, lang.T(" Pushes that are already booked stay, and will be sent; cancel them on Pushes."))
}

func (d *desk) openSchedule(id model.ScheduleID, why string) ui.Action {
	return action(keys.ToSchedule, why, func() tea.Cmd { return d.Open(newScheduleDetail(d, model.Schedule{ScheduleID: id})) })
}

func (d *desk) openScheduleOf(pkg model.Package) ui.Action {
	return d.openSchedule(pkg.ScheduleID, cmp.Or(unless(pkg.PackageCode != "", lang.T(noPackage)), unless(pkg.ScheduleID != "", lang.T("no schedule made this package"))))
}

func (d *desk) openSchedulesOf(rule model.Rule) ui.Action {
	return explained(lang.T("schedules"), lang.T("list the rule's schedules"), action(keys.ToSchedule, "", func() tea.Cmd {
		return d.Open(newSchedules(d, lang.F("Schedules of %s", model.Quote(rule.RuleName)), rule))
	}))
}

func repeats(rule model.Rule) bool { return rule.PushType != "" && rule.PushType != model.PushManual }

const setPushType = "set its Push type to daily, week or month"

func manual(rule model.Rule) string {
	return lang.F("the rule %s is manual; edit it on Rules, and %s", model.Quote(rule.RuleName), lang.T(setPushType))
}

func (d *desk) scheduleAction(rule model.Rule) ui.Action {
	schedule := action(keys.Save, unless(repeats(rule), lang.F("the rule is manual; press %s and %s", keys.Edit.Label, lang.T(setPushType))), func() tea.Cmd {
		return d.askSchedule(rule, model.Schedule{}, func(model.Schedule) {})
	})
	return explained(lang.T("schedule"), lang.T("add a schedule for the rule"), schedule)
}

// chooseRule begins a new schedule with the rules that can have one, and lists the manual ones after them.
func (d *desk) chooseRule(saved func(model.Schedule)) tea.Cmd {
	return ui.Ask(d.Env, func(ctx context.Context) (all []model.Rule, err error) {
		for page := (model.Page{Limit: model.MaxPageSize}); ; {
			list, err := d.API.Rules(ctx, model.RuleFilter{Page: page})
			if all, page.Cursor = append(all, list.Items...), list.Next; err != nil || list.Next == "" {
				return all, err
			}
		}
	}, func(rules []model.Rule) tea.Cmd {
		var choices, manuals []widget.Choice
		for _, rule := range rules {
			if repeats(rule) {
				choices = append(choices, widget.Choice{
					Label: widget.Abridge(rule.RuleName, 44), Note: string(rule.PushType) + ", " + string(rule.RuleCode),
					Run: func() tea.Cmd { return d.askSchedule(rule, model.Schedule{}, saved) },
				})
				continue
			}
			manuals = append(manuals, widget.Choice{
				Label: widget.Abridge(rule.RuleName, 44), Note: lang.T("✗ manual"),
				Run: func() tea.Cmd { d.Warn(manual(rule)); return nil },
			})
		}
		if len(choices) == 0 {
			d.Warn(lang.F("No rule can be scheduled. Edit one on Rules, and %s.", lang.T(setPushType)))
			return nil
		}
		d.Show(widget.NewPicker(d.Env, lang.T("Schedule which rule?"), append(choices, manuals...), 0))
		return nil
	})
}

// editSchedule reads the rule first, since its push type decides the form's fields.
func (d *desk) editSchedule(schedule model.Schedule) tea.Cmd {
	read := func(ctx context.Context) (model.Rule, error) { return d.API.Rule(ctx, schedule.RuleID, 0) }
	return ui.Ask(d.Env, read, func(rule model.Rule) tea.Cmd {
		return d.askSchedule(rule, schedule, func(model.Schedule) {})
	})
}
