package screen

import (
	"cmp"
	"context"
	"fmt"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/client"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

const noPush = "there is no push under the cursor"

func (d *desk) openPush(push model.Push) ui.Action {
	return action(keys.Open, unless(push.PushID != 0, noPush), func() tea.Cmd { return d.Open(newPushDetail(d, push)) })
}

func (d *desk) pushesAction(why, title string, scope model.PushFilter) ui.Action {
	return action(keys.ToPushes, why, func() tea.Cmd {
		spec := d.pushList(title, scope)
		spec.Empty = "There are none."
		return d.Open(&pushes{desk: d, List: widget.NewList(d.Env, spec)})
	})
}

func (d *desk) openPushesOf(pkg model.Package) ui.Action {
	why := cmp.Or(unless(pkg.PackageCode != "", noPackage), unless(len(pkg.Pushes) > 0, "it has not been pushed"))
	return d.pushesAction(why, "Pushes of "+model.Quote(pkg.PackageName), model.PushFilter{PackageCode: pkg.PackageCode})
}

func (d *desk) openPushesOfRule(rule model.Rule) ui.Action {
	return d.pushesAction("", "Pushes of "+model.Quote(rule.RuleName), model.PushFilter{RuleID: rule.RuleID})
}

// unsent counts those whom a push may still send to.
func unsent(counts model.PushCounts) int64 { return counts.Failed + counts.Pending - counts.Awaiting }

func worded(word string, action ui.Action) ui.Action {
	action.Word = word
	return action
}

// pushActions gives the keys that act on one push.
func (d *desk) pushActions(push model.Push) []ui.Action {
	push = d.LivePush(push)
	name, counts := pushWords(push), push.Counts
	only := func(fits bool, rule string) string {
		return unless(fits, fmt.Sprintf("this one is at %d %s; %s", push.PushStatus, push.PushStatus, rule))
	}
	can := func(event model.Event) bool { return pushCan(push, event) }
	act := func(step client.PushAction, done string) func() tea.Cmd {
		return func() tea.Cmd {
			return ui.Act(d.Env, ui.Limited(func(ctx context.Context) (string, error) {
				_, err := d.API.ActOnPush(ctx, step, push.PushID)
				return done + " " + name + ".", err
			}))
		}
	}
	ask := func(key *keys.Key, why, verb, text string, run func() tea.Cmd) ui.Action {
		return action(key, why, func() tea.Cmd { d.Show(widget.Confirm(d.Env, verb, text, verb, run)); return nil })
	}
	goes := "at once"
	if push.PushStatus == model.PushScheduled && push.DelayedPushTime.After(d.Now) {
		goes = d.whenWords(push.DelayedPushTime)
	}
	noRetry := cmp.Or(
		only(can(model.EventRetried), "only a failed push can be retried"),
		unless(counts.Failed > 0, "those not delivered were rejected for good; "+keys.End.Label+" ends it"),
		unless(!push.Paused, "it is paused; "+keys.Pause.Label+" resumes it"),
	)

	pause := action(keys.Pause, only(can(model.EventEnded) || can(model.EventCancelled), "it has nobody left to send to"), act(client.PushPause, "Paused"))
	if push.Paused && !push.Over() {
		pause = worded("resume", action(keys.Pause, "", act(client.PushResume, "Resumed")))
	}
	code := pushID(push)
	return barred(unless(push.PushID != 0, noPush),
		ask(keys.Release, unless(push.Hold != "" && !push.Over(), "this push is not held"), "Release",
			fmt.Sprintf("Release %s? It goes to up to %s %s.%s\n\nIt is held: %s", name, people(unsent(counts)), goes,
				unless(!push.Paused, " It stays paused until you resume it."), push.Hold),
			act(client.PushRelease, "Released")),
		ask(keys.Retry, noRetry, "Retry",
			fmt.Sprintf("Retry %s now, for %s? Nobody who is delivered, rejected or unknown is sent to again.", name, people(unsent(counts))),
			act(client.PushRetry, "Retrying")),
		action(keys.People, "", func() tea.Cmd { return d.Open(newPushPeople(d, push)) }),
		worded("reschedule", action(keys.Edit, only(push.PushStatus == model.PushScheduled, "only a scheduled push can be given another time"), func() tea.Cmd {
			return d.askReschedule(push)
		})),
		ask(keys.Cancel, only(can(model.EventCancelled), "only a scheduled push can be cancelled, and "+keys.End.Label+" ends one that has started"), "Call off",
			fmt.Sprintf("Call off %s, with %s? Nobody is sent to, and the package stays.", name, people(counts.Total)),
			act(client.PushCancel, "Cancelled")),
		pause,
		ask(keys.End, only(can(model.EventEnded), "only a push that is being sent or has failed can be ended"), "End",
			fmt.Sprintf("End %s for good? %s not reached so far will not be.%s", name, people(unsent(counts)),
				unless(counts.Awaiting == 0, " "+people(counts.Awaiting)+" without a result will be unknown.")),
			act(client.PushEnd, "Ended")),
		worded("package", action(keys.ToRuns, "", func() tea.Cmd {
			return d.Open(newPackageDetail(d, model.Package{PackageCode: push.PackageCode, PackageName: push.PackageName}))
		})),
		action(keys.ToRule, unless(push.RuleID != 0, "no rule picked its package"), func() tea.Cmd { return d.Open(newRuleDetail(d, push.RuleID, "Rule")) }),
		d.openSchedule(push.ScheduleID, unless(push.ScheduleID != "", "no schedule made this push")),
		action(keys.Copy, "", func() tea.Cmd { return d.Copy(code, "Copied "+code+".") }),
	)
}

func (d *desk) askReschedule(push model.Push) tea.Cmd {
	var form *widget.Form[time.Time]
	move := func(at time.Time) tea.Cmd {
		request := model.Reschedule{PushID: push.PushID, DelayedPushTime: cmp.Or(unless(at.IsZero(), at.Format(time.RFC3339)), atOnce)}
		work := ui.Limited(func(ctx context.Context) (model.Push, error) { return d.API.Reschedule(ctx, request) })
		return ui.Call(d.Env, work, func(moved model.Push, err error) tea.Cmd {
			if err != nil {
				form.Reopen(err)
				return nil
			}
			return d.Done("Rescheduled " + pushWords(push) + ": " + d.whenWords(at) + "." + unless(moved.Hold == "", " It is still held."))
		})
	}
	form = widget.NewForm(d.Env, widget.FormSpec[time.Time]{
		Title: "Reschedule " + pushWords(push), About: "It is due at " + d.Clock(push.DelayedPushTime) + ".",
		Fields: []widget.Field{{Name: whenField, Label: "When", Hint: whenHint}},
		Submit: func(values map[string]string) ui.Work[time.Time] {
			at, err := model.ParseWhen(whenField, values[whenField], d.Now)
			switch {
			case err != nil:
			case at.Equal(d.Now):
				at = time.Time{}
			case at.Before(d.Now):
				err = model.Invalid(whenField, "%s is past; give a later time, or %s", at.Format(dueLayout), atOnce)
			}
			return func(context.Context) (time.Time, error) { return at, err }
		},
		Done: func(at time.Time, stillOpen bool) tea.Cmd {
			if stillOpen {
				text := fmt.Sprintf("Send %s, with %s, %s?", pushWords(push), people(push.Counts.Total), d.whenWords(at))
				d.Show(widget.Confirm(d.Env, "Reschedule", text, "Reschedule", func() tea.Cmd { return move(at) }))
			}
			return nil
		},
	})
	d.Show(form)
	return nil
}
