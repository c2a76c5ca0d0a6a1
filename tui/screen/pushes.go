package screen

import (
	"context"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

type (
	pushList   = model.List[model.Push]
	pushColumn = widget.Column[model.Push]
)

// pushes answers "did it arrive?".
type pushes struct {
	*widget.List[model.Push]
	desk *desk
}

func (d *desk) pushList(title string, scope model.PushFilter) widget.ListSpec[model.Push] {
	return widget.ListSpec[model.Push]{
		Title: title, ID: pushID, HasFaults: true, HasMarks: true, Summary: d.summarisePush,
		Empty: lang.F("No pushes yet. Go to Packages, choose one that is picked and press %s.", keys.Push.Label),
		Fetch: func(ctx context.Context, query widget.Query) (pushList, error) {
			filter := scope
			filter.Page, filter.Sort, filter.Search, filter.Faults = query.Page, query.Sort, query.Search, query.Faults
			return d.API.Pushes(ctx, filter)
		},
		Columns: []pushColumn{
			{Title: lang.T("PACKAGE"), Sort: model.SortName, Names: true, Width: 14, Grow: 3, Cell: func(push model.Push) widget.Span { return widget.Plain(push.PackageName) }},
			{Title: lang.T("CHANNEL"), Sort: model.SortChannel, Width: 7, Grow: 1, Cell: func(push model.Push) widget.Span { return widget.Plain(string(push.Channel)) }},
			{Title: lang.T("STATUS"), Sort: model.SortStatus, Width: 31, Cell: d.pushState},
			{Title: lang.T("DELIVERED"), Sort: "-" + model.SortPeople, Width: 15, Right: true, Cell: d.delivered},
			{Title: lang.T("MISSED"), Width: 9, Right: true, Extra: true, Cell: func(push model.Push) widget.Span {
				counts := d.LivePush(push).Counts
				missed := counts.Failed + counts.Rejected + counts.Unknown
				return widget.Styled(theme.Warning, unless(missed == 0, display.Count(missed)))
			}},
			{Title: lang.T("AGE"), Sort: model.SortCreated, Width: 4, Right: true, Extra: true, Cell: func(push model.Push) widget.Span { return d.age(push.CreatedAt) }},
			{Title: lang.T("OPERATOR"), Sort: model.SortOperator, Width: 10, Extra: true, Cell: func(push model.Push) widget.Span { return widget.Faint(push.Operator) }},
		},
	}
}

// delivered writes "980/1,000". From a million on, the total is rounded so that the cell holds both.
func (d *desk) delivered(push model.Push) widget.Span {
	const million = 1_000_000
	counts := d.LivePush(push).Counts
	total := display.Count(counts.Total)
	if counts.Total >= million {
		total = display.Rate(float64(counts.Total))
	}
	cell := widget.Plain(display.Count(counts.Delivered) + "/" + total)
	if counts.Failed+counts.Rejected+counts.Unknown > 0 {
		cell.Style = theme.Warning
	}
	return cell
}

func (d *desk) summarisePush(doc *widget.Doc, push model.Push) string {
	push = d.LivePush(push)
	doc.Field(lang.T("People"), widget.Plain(display.PushFunnel(push.Counts)))
	if push.Funnel != nil {
		doc.Field(lang.T("Funnel"), widget.Plain(display.PolicyFunnel(*push.Funnel)))
	}
	d.describeNext(doc, push)
	describeReasons(doc, push.Reasons)
	doc.Field(lang.T("Asked"), widget.Plain(lang.F("%s, for %s", d.Clock(push.CreatedAt), push.Operator)))
	return "#" + pushID(push) + " " + pushName(push)
}

func (p *pushes) Follows(change model.Change) bool { return change.Kind == model.ChangePush }

// Polls keeps the reasons up with the counts.
func (p *pushes) Polls() bool { return slices.ContainsFunc(p.Rows(), isSending) }

func isSending(push model.Push) bool {
	return push.PushStatus == model.PushPushing && !push.Paused && push.Hold == ""
}

func (p *pushes) Actions() []ui.Action {
	current, _ := p.Current()
	return slices.Concat([]ui.Action{p.desk.openPush(current)}, p.bulkActions(), p.desk.pushActions(current), p.List.Actions())
}

// allPushes is the tab: every push, under a time line of those that wait.
type allPushes struct {
	pushes
	waiting *ui.Loader[[]model.Push]
}

func newPushes(d *desk) *allPushes {
	return &allPushes{
		pushes: pushes{desk: d, List: widget.NewList(d.Env, d.pushList(lang.T("Pushes"), model.PushFilter{}))},
		waiting: ui.NewLoader(d.Env, func() ui.Work[[]model.Push] {
			return func(ctx context.Context) ([]model.Push, error) { return d.readWaiting(ctx, "") }
		}, nil),
	}
}

func (p *allPushes) Refresh() tea.Cmd { return tea.Batch(p.pushes.Refresh(), p.waiting.Refresh()) }

func (p *allPushes) Actions() []ui.Action {
	d := p.desk
	return append(p.pushes.Actions(),
		action(keys.Waiting, "", func() tea.Cmd { return d.Open(newWaiting(d)) }),
		action(keys.SetAside, "", func() tea.Cmd { return d.Open(newSetAside(d)) }))
}

func (p *allPushes) View(width, height int) []string {
	var line []string
	if len(p.waiting.Value) > 0 {
		line = p.desk.timeLine(p.waiting.Value, width)
	}
	return append(line, p.pushes.View(width, height-len(line))...)
}
