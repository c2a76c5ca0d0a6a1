package screen

import (
	"cmp"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// concern is something that waits for an operator: a package, a push or, with neither, the messages set aside.
type concern struct {
	name, cause string
	since       time.Time
	pkg         model.Package
	push        model.Push
}

// concerns puts pushes first, as people are waiting for them.
func concerns(overview model.Overview) (all []concern) {
	for _, push := range overview.StuckPushes {
		cause := "push failed: " + cmp.Or(push.Remark, push.Counts.String())
		if push.Hold != "" {
			cause = "push held: " + push.Hold
		}
		all = append(all, concern{name: pushName(push), cause: cause, since: push.UpdatedAt, push: push})
	}
	if overview.SetAside > 0 {
		all = append(all, concern{name: "Set aside", cause: plural(overview.SetAside, "result message", "result messages") + " could not be used"})
	}
	for _, pkg := range overview.Attention {
		all = append(all, concern{name: pkg.PackageName, cause: pkg.Remark, since: pkg.UpdatedAt, pkg: pkg})
	}
	return all
}

func (d *desk) attentionTable() widget.Table[concern] {
	return widget.Table[concern]{
		ID: func(c concern) string { return packageID(c.pkg) + "/" + pushID(c.push) },
		Columns: []widget.Column[concern]{
			{Title: "NAME", Names: true, Width: 20, Grow: 1, Cell: func(c concern) widget.Span { return widget.Plain(c.name) }},
			{Title: "CAUSE", Width: 20, Grow: 3, Cell: func(c concern) widget.Span { return widget.Styled(theme.Bad, c.cause) }},
			{Title: "AGO", Width: 4, Right: true, Cell: func(c concern) widget.Span {
				return widget.Faint(unless(c.since.IsZero(), display.Age(d.Now.Sub(c.since))))
			}},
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
	marks := table.Marks()
	own := []ui.Action{d.openPackage(current.pkg), chosen.retryAction(), d.openLog(current.pkg), d.openRuleOf(current.pkg), chosen.deleteAction(), chosen.copyAction()}
	switch {
	case table.Marked() != "":
	case current.push.PushID != 0:
		own = slices.Concat([]ui.Action{d.openPush(current.push)}, d.pushActions(current.push))
	case ok && current.pkg.PackageCode == "":
		own = []ui.Action{action(keys.Open, "", func() tea.Cmd { return d.Open(newSetAside(d)) })}
	}
	return slices.Concat(barred(unless(ok, "nothing needs attention"), slices.Concat(own, marks)...), table.Moves())
}
