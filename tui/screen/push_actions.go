package screen

import (
	"cmp"
	"context"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/client"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

const noPush = "there is no push under the cursor"

func (d *desk) openPush(push model.Push) ui.Action {
	return action(keys.Open, unless(push.PushID != 0, lang.T(noPush)), func() tea.Cmd { return d.Open(newPushDetail(d, push)) })
}

func (d *desk) pushesAction(why, title string, scope model.PushFilter) ui.Action {
	return action(keys.ToPushes, why, func() tea.Cmd {
		spec := d.pushList(title, scope)
		spec.Empty = lang.T("There are none.")
		return d.Open(&pushes{desk: d, List: widget.NewList(d.Env, spec)})
	})
}

func (d *desk) openPushesOf(pkg model.Package) ui.Action {
	why := cmp.Or(unless(pkg.PackageCode != "", lang.T(noPackage)), unless(len(pkg.Pushes) > 0, lang.T("it has not been pushed")))
	return d.pushesAction(why, lang.F("Pushes of %s", model.Quote(pkg.PackageName)), model.PushFilter{PackageCode: pkg.PackageCode})
}

func (d *desk) openPushesOfRule(rule model.Rule) ui.Action {
	return d.pushesAction("", lang.F("Pushes of %s", model.Quote(rule.RuleName)), model.PushFilter{RuleID: rule.RuleID})
}

// unsent counts those whom a push may still send to.
func unsent(counts model.PushCounts) int64 { return counts.Failed + counts.Pending - counts.Awaiting }

// pushActions gives the keys that act on one push.
func (d *desk) pushActions(push model.Push) []ui.Action {
	push = d.LivePush(push)
	name, counts := pushWords(push), push.Counts
	only := func(fits bool, rule string) string {
		return unless(fits, lang.F("this one is at %d %s; %s", push.PushStatus, push.PushStatus, rule))
	}
	can := func(event model.Event) bool { return pushCan(push, event) }
	act := func(step client.PushAction, done string) func() tea.Cmd {
		return func() tea.Cmd {
			return ui.Act(d.Env, func(ctx context.Context) (string, error) {
				_, err := d.API.ActOnPush(ctx, step, push.PushID)
				return done + " " + name + ".", err
			})
		}
	}
	ask := func(key *keys.Key, why, verb, text string, run func() tea.Cmd) ui.Action {
		return action(key, why, func() tea.Cmd { d.confirm(verb, text, run); return nil })
	}
	goes := lang.T("at once")
	if push.PushStatus == model.PushScheduled && push.DelayedPushTime.After(d.Now) {
		goes = d.whenWords(push.DelayedPushTime)
	}
	noRetry := cmp.Or(
		only(can(model.EventRetried), lang.T("only a failed push can be retried")),
		unless(counts.Failed > 0, lang.F("those not delivered were rejected for good; %s ends it", keys.End.Label)),
		unless(!push.Paused, lang.F("it is paused; %s resumes it", keys.Pause.Label)),
	)

	pause := action(keys.Pause, only(can(model.EventEnded) || can(model.EventCancelled), lang.T("it has nobody left to send to")), act(client.PushPause, lang.T("Paused")))
	if push.Paused && !push.Over() {
		pause = worded(lang.T("resume"), action(keys.Pause, "", act(client.PushResume, lang.T("Resumed"))))
	}
	code := pushID(push)
	return barred(unless(push.PushID != 0, lang.T(noPush)),
		ask(keys.Release, unless(push.Hold != "" && !push.Over(), lang.T("this push is not held")), lang.T("Release"),
			lang.F("Release %s? It goes to up to %s %s.%s\n\nIt is held: %s", name, people(unsent(counts)), goes,
				unless(!push.Paused, lang.T(" It stays paused until you resume it.")), push.Hold),
			act(client.PushRelease, lang.T("Released"))),
		helped(lang.T("send again to those for whom the push failed"), ask(keys.Retry, noRetry, lang.T("Retry"),
			lang.F("Retry %s now, for %s? Nobody who is delivered, rejected or unknown is sent to again.", name, people(unsent(counts))),
			act(client.PushRetry, lang.T("Retrying")))),
		action(keys.People, "", func() tea.Cmd { return d.Open(newPushPeople(d, push)) }),
		explained(lang.T("reschedule"), lang.T("give the scheduled push another time"), action(keys.Edit, only(push.PushStatus == model.PushScheduled, lang.T("only a scheduled push can be given another time")), func() tea.Cmd {
			return d.askReschedule(push)
		})),
		helped(lang.T("call off the scheduled push"), ask(keys.Cancel, only(can(model.EventCancelled), lang.F("only a scheduled push can be cancelled, and %s ends one that has started", keys.End.Label)), lang.T("Call off"),
			lang.F("Call off %s, with %s? Nobody is sent to, and the package stays.", name, people(counts.Total)),
			act(client.PushCancel, lang.T("Cancelled")))),
		helped(lang.T("pause or resume the push"), pause),
		ask(keys.End, only(can(model.EventEnded), lang.T("only a push that is being sent or has failed can be ended")), lang.T("End"),
			lang.F("End %s for good? %s not reached so far will not be.%s", name, people(unsent(counts)),
				unless(counts.Awaiting == 0, lang.F(" %s without a result will be unknown.", people(counts.Awaiting)))),
			act(client.PushEnd, lang.T("Ended"))),
		explained(lang.T("package"), lang.T("go to its package"), action(keys.ToRuns, "", func() tea.Cmd {
			return d.Open(newPackageDetail(d, model.Package{PackageCode: push.PackageCode, PackageName: push.PackageName}))
		})),
		action(keys.ToRule, unless(push.RuleID != 0, lang.T("no rule picked its package")), func() tea.Cmd { return d.Open(newRuleDetail(d, push.RuleID, lang.T("Rule"))) }),
		d.openSchedule(push.ScheduleID, unless(push.ScheduleID != "", lang.T("no schedule made this push"))),
		action(keys.Copy, "", func() tea.Cmd { return d.Copy(code, lang.F("Copied %s.", code)) }),
	)
}

func (d *desk) askReschedule(push model.Push) tea.Cmd {
	move := func(at time.Time, reopen func(error)) tea.Cmd {
		request := model.Reschedule{PushID: push.PushID, DelayedPushTime: cmp.Or(unless(at.IsZero(), at.Format(time.RFC3339)), atOnce)}
		work := ui.Limited(func(ctx context.Context) (model.Push, error) { return d.API.Reschedule(ctx, request) })
		return ui.Call(d.Env, work, func(moved model.Push, err error) tea.Cmd {
			if err != nil {
				reopen(err)
				return nil
			}
			return d.Done(lang.F("Rescheduled %s: %s.%s", pushWords(push), d.whenWords(at), unless(moved.Hold == "", lang.T(" It is still held."))))
		})
	}
	d.Show(widget.NewForm(d.Env, widget.FormSpec[time.Time]{
		Title: lang.F("Reschedule %s", pushWords(push)), About: lang.F("It is due at %s.", d.Clock(push.DelayedPushTime)),
		Fields: []widget.Field{{Name: whenField, Label: lang.T("When"), Hint: lang.T(whenHint)}},
		Submit: func(values map[string]string) ui.Work[time.Time] {
			at, err := model.ParseWhen(whenField, values[whenField], d.Now)
			switch {
			case err != nil:
			case at.Equal(d.Now):
				at = time.Time{}
			case at.Before(d.Now):
				err = model.Invalid(whenField, lang.T("%s is past; give a later time, or %s"), dueText(at), atOnce)
			}
			return func(context.Context) (time.Time, error) { return at, err }
		},
		Next: func(at time.Time, reopen func(error)) tea.Cmd {
			text := lang.F("Send %s, with %s, %s?", pushWords(push), people(push.Counts.Total), d.whenWords(at))
			d.confirm(lang.T("Reschedule"), text, func() tea.Cmd { return move(at, reopen) })
			return nil
		},
	}))
	return nil
}

// withPush reads a push of which only the id is known, since its screens start from the whole of it.
func (d *desk) withPush(id model.PushID, then func(model.Push) tea.Cmd) tea.Cmd {
	return ui.Ask(d.Env, func(ctx context.Context) (model.Push, error) { return d.API.Push(ctx, id) }, then)
}

func (d *desk) openPushByID(id model.PushID) tea.Cmd {
	return d.withPush(id, func(push model.Push) tea.Cmd { return d.Open(newPushDetail(d, push)) })
}
