package screen

import (
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// routeDetail shows all of a route, with its recent rate.
type routeDetail struct {
	detail[model.Route]
	rates []float64
}

func newRouteDetail(d *desk, known model.Route) *routeDetail {
	const samples = 30
	fetch := func(ctx context.Context) (model.Route, error) {
		return d.API.Route(ctx, model.RouteRef{RouteID: known.RouteID})
	}
	r := &routeDetail{detail: detail[model.Route]{desk: d}}
	r.data = ui.NewLoader(d.Env, func() ui.Work[model.Route] { return fetch }, func() tea.Cmd {
		r.rates = append(r.rates[max(len(r.rates)-samples+1, 0):], display.RouteStats(r.data.Value).Out.PerSecond)
		return nil
	})
	r.data.Value = known
	return r
}

func (r *routeDetail) Title() string                  { return r.data.Value.Name }
func (*routeDetail) Follows(change model.Change) bool { return followsRoutes(change) }
func (*routeDetail) Polls() bool                      { return true }

func (r *routeDetail) Actions() []ui.Action {
	d, route := r.desk, r.data.Value
	dead := explained(lang.T("dead letters"), lang.T("list the events that could not be read or delivered"), action(keys.SetAside, "", func() tea.Cmd { return d.Open(newDeadLetters(d, route)) }))
	return slices.Concat([]ui.Action{dead}, d.routeActions(route, r), r.Pane.Actions())
}

func (r *routeDetail) View(width, height int) []string {
	route, stats := r.data.Value, display.RouteStats(r.data.Value)
	return r.draw(r.Title(), width, height, func(doc *widget.Doc) {
		doc.Field(lang.T("Status"), routeState(route))
		r.desk.describeRouteFlow(doc, route)
		doc.Field(lang.T("Out"), widget.Plain(display.PerSecond(stats.Out)+"/s "+widget.Spark(r.rates)))
		doc.Field(lang.T("Waiting"), widget.Styled(theme.Warning, unless(stats.Waiting == 0, display.Count(stats.Waiting))))
		doc.Field(lang.T("Dead"), widget.Styled(theme.Bad, unless(stats.DeadLetters == 0, display.Count(stats.DeadLetters))))
	}, func(doc *widget.Doc) {
		doc.Heading(lang.F("Version %d", route.Version), r.desk.Clock(route.UpdatedAt)+byWhom(route.UpdatedBy))
		doc.Field(lang.T("Input"), widget.Plain(string(route.Input)))
		doc.Field(lang.T("Condition"), widget.Plain(route.Condition))
		label := lang.T("Mapping")
		for _, pair := range display.Pairs(route.Mapping) {
			doc.Field(label, widget.Plain(pair))
			label = ""
		}
		doc.Field(lang.T("Key"), widget.Plain(route.Key))
		doc.Field(lang.T("Kinds"), widget.Plain(strings.Join(display.Pairs(route.Kinds), pairSeparator)))
		doc.Field(lang.T("Event id"), widget.Plain(route.EventID))
		doc.Field(lang.T("Output"), widget.Plain(string(route.Output)))
		doc.Field(lang.T("Type"), widget.Plain(string(route.Type)))
		doc.Field(lang.T("Limit"), widget.Plain(display.RouteLimit(route.Limit)))
	})
}
