package screen

import (
	"cmp"
	"context"
	"fmt"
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

// highPressure is the share of its time waiting for outputs at which an input is shown as held back.
const highPressure = 0.8

// routes lists the routes under their inputs.
type routes struct {
	*widget.List[model.Route]
	desk   *desk
	inputs *ui.Loader[model.List[model.RouteInput]]
}

func routeFault(route model.Route) bool {
	stats := display.RouteStats(route)
	return stats.Problem != "" || stats.DeadLetters > 0 || route.PauseReason != ""
}

func routeState(route model.Route) widget.Span {
	state := widget.Plain(display.RouteState(route))
	if stats := display.RouteStats(route); route.Paused || stats.Waiting > 0 && stats.Problem == "" {
		state.Style = theme.Warning
	} else if stats.Problem != "" {
		state.Style = theme.Bad
	}
	return state
}

func routeID(route model.Route) string { return fmt.Sprint(route.RouteID) }

func newRoutes(d *desk) *routes {
	type column = widget.Column[model.Route]
	rate := func(title string, extra bool, of func(model.RouteStats) model.Flow) column {
		return column{Title: title, Width: 7, Right: true, Extra: extra, Cell: func(route model.Route) widget.Span {
			return widget.Plain(display.PerSecond(of(display.RouteStats(route))))
		}}
	}
	r := &routes{desk: d, inputs: ui.NewLoader(d.Env, func() ui.Work[model.List[model.RouteInput]] { return d.API.RouteInputs }, nil)}
	r.List = widget.NewList(d.Env, widget.ListSpec[model.Route]{
		Title: lang.T("Routes"), HasFaults: true, ID: routeID,
		Empty: lang.F("No route yet. Press %s to send live events to a channel.", keys.New.Label),
		Fetch: func(ctx context.Context, query widget.Query) (model.List[model.Route], error) {
			// There are so few that they are read whole.
			list, err := d.API.Routes(ctx, model.RouteFilter{Page: model.Page{Limit: model.MaxRoutes}})
			list.Items = slices.DeleteFunc(list.Items, func(route model.Route) bool {
				return query.Faults && !routeFault(route) || !query.Finds(fmt.Sprintln(route.Name, route.Input, route.Output, route.Condition))
			})
			return list, err
		},
		Summary: func(doc *widget.Doc, route model.Route) string {
			d.describeRouteFlow(doc, route)
			doc.Field(lang.T("Condition"), widget.Plain(route.Condition))
			doc.Field(lang.T("Limit"), widget.Plain(display.RouteLimit(route.Limit)))
			return fmt.Sprintf("%s: %s → %s", route.Name, route.Input, route.Output)
		},
		Columns: []column{
			{Title: lang.T("NAME"), Names: true, Width: 14, Grow: 1, Cell: func(route model.Route) widget.Span { return widget.Plain(route.Name) }},
			{Title: lang.T("INPUT"), Width: 14, Extra: true, Cell: func(route model.Route) widget.Span { return widget.Plain(string(route.Input)) }},
			{Title: lang.T("OUTPUT"), Width: 9, Cell: func(route model.Route) widget.Span { return widget.Plain(string(route.Output)) }},
			{Title: lang.T("STATE"), Width: 11, Cell: routeState},
			rate(lang.T("IN/S"), true, func(stats model.RouteStats) model.Flow { return stats.In }),
			rate(lang.T("MATCH/S"), false, func(stats model.RouteStats) model.Flow { return stats.Matched }),
			rate(lang.T("OUT/S"), false, func(stats model.RouteStats) model.Flow { return stats.Out }),
			rate(lang.T("DROP/S"), false, func(stats model.RouteStats) model.Flow { return stats.Dropped }),
			{Title: lang.T("DEAD"), Width: 5, Right: true, Cell: func(route model.Route) widget.Span {
				dead := display.RouteStats(route).DeadLetters
				return widget.Styled(theme.Bad, unless(dead == 0, display.Count(dead)))
			}},
		},
	})
	return r
}

func (d *desk) describeRouteFlow(doc *widget.Doc, route model.Route) {
	stats := display.RouteStats(route)
	doc.Field(lang.T("Problem"), widget.Styled(theme.Bad, stats.Problem))
	doc.Field(lang.T("Cause"), widget.Styled(theme.Warning, route.PauseReason))
	doc.Field(lang.T("Next try"), widget.Plain(unless(route.PausedUntil.IsZero(), d.Clock(route.PausedUntil))))
	doc.Field(lang.T("Events"), widget.Plain(display.RouteFlows(stats)))
	doc.Field(lang.T("Dropped"), widget.Plain(display.RouteDrops(stats)))
}

func followsRoutes(change model.Change) bool { return change.Kind == model.ChangeRoute }

func (*routes) Follows(change model.Change) bool { return followsRoutes(change) }
func (*routes) Polls() bool                      { return true }
func (r *routes) Refresh() tea.Cmd               { return tea.Batch(r.inputs.Refresh(), r.List.Refresh()) }

func inputLine(input model.RouteInput) string {
	pressure := widget.Faint(lang.F("back-pressure %s %s", display.Bar(input.Pressure, 5), display.Pressure(input)))
	if input.Problem != "" {
		pressure = widget.Styled(theme.Bad, "✗ "+input.Problem)
	} else if input.Pressure >= highPressure {
		pressure.Style = theme.Warning
	}
	return widget.Line(widget.Styled(theme.Heading, " "+string(input.Input)), widget.Faint(" "+string(input.Kind)+" · "),
		widget.Plain(lang.F("in %s/s · lag %s", display.PerSecond(input.In), display.Lag(input))),
		widget.Styled(theme.Bad, unless(input.Bad.Total == 0, " · "+lang.F("unreadable %s", display.Count(input.Bad.Total)))), widget.Faint(" · "), pressure)
}

// View has a line for each input that there is room for: that of the cursor's route, and then the worst off.
func (r *routes) View(width, height int) []string {
	current, _ := r.Current()
	inputs := slices.Clone(r.inputs.Value.Items)
	if most := max(height/6, 1); len(inputs) > most {
		weight := func(input model.RouteInput) int64 {
			if input.Input == current.Input {
				return 1 << 62
			}
			return min(int64(len(input.Problem)), 1)<<61 + input.Lag
		}
		slices.SortStableFunc(inputs, func(a, b model.RouteInput) int { return cmp.Compare(weight(b), weight(a)) })
		inputs = inputs[:most]
	}
	var lines []string
	for _, input := range inputs {
		lines = append(lines, widget.Fit(inputLine(input), width))
	}
	return append(lines, r.List.View(width, height-len(lines))...)
}

func (r *routes) Actions() []ui.Action {
	d := r.desk
	route, ok := r.Current()
	open := action(keys.Open, "", func() tea.Cmd { return d.Open(newRouteDetail(d, route)) })
	seek := func(saved model.Route) { r.Seek(routeID(saved)) }
	own := barred(unless(ok, lang.T("there is no route under the cursor")), append([]ui.Action{open}, d.routeActions(route, nil)...)...)
	return slices.Concat(own[:1], []ui.Action{
		ui.Do(keys.New, func() { d.askRoute(model.Route{RouteSpec: model.RouteSpec{Input: route.Input}}, seek) }),
		explained(lang.T("dead letters"), lang.T("list the events that could not be read or delivered"), action(keys.SetAside, "", func() tea.Cmd { return d.Open(newDeadLetters(d, model.Route{})) })),
	}, own[1:], r.List.Actions())
}
