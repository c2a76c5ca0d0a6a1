package screen

import (
	"cmp"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// concern is something that waits for an operator.
type concern struct {
	id, name, cause string
	since           time.Time
	// pkg is set for a pick that failed. Only those can be acted on together.
	pkg model.Package
	// actions gives its keys, and remedies names those that may mend it, the best first.
	actions  func() []ui.Action
	remedies []*keys.Key
}

// concerns puts outside systems first, as they may be the cause of the rest, and then pushes, as people wait for them.
func (d *desk) concerns(overview model.Overview) (all []concern) {
	for _, check := range overview.Health {
		if check.State != model.CheckOK {
			all = append(all, d.checkConcern(check))
		}
	}
	for _, push := range slices.Concat(overview.StuckPushes, overview.OverduePushes) {
		all = append(all, d.pushConcern(push))
	}
	for _, owed := range overview.OverdueSchedules {
		all = append(all, d.scheduleConcern(owed))
	}
	if overview.SetAside > 0 {
		all = append(all, concern{
			id: lang.T("set aside"), name: lang.T("Set aside"), cause: plural(overview.SetAside, "message could not be used", "messages could not be used"),
			actions: func() []ui.Action { return []ui.Action{seeCause(func() tea.Cmd { return d.Open(newSetAside(d)) })} },
		})
	}
	for _, pkg := range overview.Attention {
		all = append(all, concern{
			id: lang.F("package %s", packageID(pkg)), name: pkg.PackageName, cause: pkg.Remark, since: pkg.UpdatedAt, pkg: pkg, remedies: []*keys.Key{keys.Retry},
			actions: func() []ui.Action {
				return d.failedPickActions(pkg, selection{desk: d, packages: []model.Package{pkg}})
			},
		})
	}
	return all
}

func seeCause(run func() tea.Cmd) ui.Action {
	return explained(lang.T("see why"), lang.T("show the cause"), action(keys.Open, "", run))
}

func (d *desk) checkConcern(check model.Check) concern {
	explain := explained(lang.T("see why"), lang.T("show the cause"), ui.Do(keys.Open, func() {
		text := lang.F("%s\n\nLast tried at %s. The server keeps trying, and \"crowdpick doctor\" tries at once.", check.Message, d.Clock(check.At))
		d.Show(widget.NewQuestion(d.Env, check.Name, text, widget.Choice{Label: lang.T("Close")}))
	}))
	return concern{id: "check " + check.Name, name: check.Name, cause: check.Message, actions: func() []ui.Action { return []ui.Action{explain} }}
}

func (d *desk) pushConcern(push model.Push) concern {
	c := concern{
		id: lang.F("push %s", pushID(push)), name: pushName(push), since: push.UpdatedAt,
		actions: func() []ui.Action { return slices.Concat([]ui.Action{d.openPush(push)}, d.pushActions(push)) },
	}
	switch {
	case push.Hold != "":
		c.cause, c.remedies = lang.F("push held: %s", push.Hold), []*keys.Key{keys.Release}
	case push.PushStatus == model.PushFailed:
		c.cause, c.remedies = lang.F("push failed: %s", cmp.Or(push.Remark, push.Counts.String())), []*keys.Key{keys.Retry, keys.End}
		if push.Paused {
			c.remedies = []*keys.Key{keys.Pause}
		}
	case push.Paused:
		c.cause, c.since, c.remedies = lang.T("push overdue: it is paused"), push.DelayedPushTime, []*keys.Key{keys.Pause}
	default:
		c.cause, c.since = lang.T("push overdue: it has not begun"), push.DelayedPushTime
	}
	return c
}

// scheduleConcern offers a run by hand only for one that was given up: one that is still due would then run twice.
func (d *desk) scheduleConcern(owed model.OverdueSchedule) concern {
	schedule := owed.Schedule
	c := concern{id: lang.F("schedule %s", scheduleID(schedule)), name: schedule.RuleName, cause: lang.T("run overdue: it has not begun"), since: owed.Due}
	open := func() tea.Cmd { return d.Open(newScheduleDetail(d, schedule)) }
	switch {
	case owed.NotQueued != "":
		c.cause, c.remedies = lang.F("run missed: %s", owed.NotQueued), []*keys.Key{keys.Generate}
	case owed.WaitsFor != "":
		c.cause = lang.F("run overdue: %s", schedule.Waiting)
		open = func() tea.Cmd { return d.Open(newPackageDetail(d, model.Package{PackageCode: owed.WaitsFor})) }
	}
	c.actions = func() []ui.Action {
		return slices.Concat([]ui.Action{seeCause(open)}, d.scheduleActions(schedule, nil))
	}
	return c
}

func (d *desk) failedPickActions(current model.Package, chosen selection) []ui.Action {
	return []ui.Action{d.openPackage(current), chosen.retryAction(), d.openLog(current), d.openRuleOf(current), chosen.deleteAction(), chosen.copyAction()}
}

// remedy names the first of a concern's remedies that applies and that this console may use, or else the key that opens it.
func (d *desk) remedy(c concern) widget.Span {
	actions := c.actions()
	for _, key := range slices.Concat(c.remedies, []*keys.Key{keys.Open}) {
		if at := slices.IndexFunc(actions, func(a ui.Action) bool { return a.Key == key && a.Why == "" }); at >= 0 && d.Bars(key) == "" {
			return widget.Styled(theme.Accent, key.Label+" "+cmp.Or(actions[at].Word, lang.T(key.Word)))
		}
	}
	return widget.Span{}
}

func (d *desk) attentionTable() widget.Table[concern] {
	return widget.Table[concern]{
		ID: func(c concern) string { return c.id },
		Columns: []widget.Column[concern]{
			{Names: true, Width: 14, Grow: 1, Cell: func(c concern) widget.Span { return widget.Plain(c.name) }},
			{Width: 16, Grow: 4, Spills: true, Cell: func(c concern) widget.Span { return widget.Styled(theme.Bad, c.cause) }},
			{Width: 4, Right: true, Cell: func(c concern) widget.Span { return d.age(c.since) }},
			{Width: 13, Cell: d.remedy},
		},
	}
}

// attentionActions gives the keys of the row under the cursor. Marks count only for packages.
func (d *desk) attentionActions(table *widget.Table[concern]) []ui.Action {
	current, ok := table.Current()
	chosen := selection{desk: d, done: table.Unmark}
	for _, target := range table.Targets() {
		if target.pkg.PackageCode != "" {
			chosen.packages = append(chosen.packages, target.pkg)
		}
	}
	own := d.failedPickActions(current.pkg, chosen)
	if ok && table.Marked() == "" {
		own = current.actions()
	}
	return slices.Concat(barred(unless(ok, lang.T("nothing needs attention")), slices.Concat(own, table.Marks())...), table.Moves())
}
