package screen

import (
	"context"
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

// routeDeliveries lists whom a route has sent to.
type routeDeliveries struct {
	*widget.List[model.RouteDelivery]
	desk  *desk
	route model.Route
}

func routeOutcome(delivery model.RouteDelivery) widget.Span {
	return widget.Styled(theme.Outcome(delivery.Outcome), display.RouteOutcome(delivery))
}

func describeRouted(doc *widget.Doc, delivery model.RouteDelivery) string {
	doc.Field(lang.T("Status"), routeOutcome(delivery))
	doc.Field(lang.T("Person"), widget.Plain(display.Addressee(delivery.Addressee)))
	doc.Field("deliveryId", widget.Plain(string(delivery.DeliveryID)))
	return delivery.Route + " → " + string(delivery.Output)
}

func newRouteDeliveries(d *desk, route model.Route, outcome model.Outcome) *routeDeliveries {
	type one = model.RouteDelivery
	return &routeDeliveries{desk: d, route: route, List: widget.NewList(d.Env, widget.ListSpec[one]{
		Title: lang.F("People of %s", route.Name) + unless(outcome == "", ": "+display.RouteOutcome(one{Outcome: outcome})),
		Empty: lang.T("None is recorded. A route keeps none for a broker, the profiles or the messages, unless a policy or a limit needs them."),
		ID:    func(delivery one) string { return string(delivery.DeliveryID) }, Summary: describeRouted,
		HasReveal: true, SearchHelp: lang.T("keep one person, by a whole key, phone, email or delivery id"),
		Fetch: func(ctx context.Context, query widget.Query) (model.List[one], error) {
			return d.API.RouteDeliveries(ctx, model.RouteDeliveryFilter{Page: query.Page, RouteID: route.RouteID, Value: query.Search, Outcome: string(outcome), Reveal: query.Reveal})
		},
		Columns: []widget.Column[one]{
			{Title: lang.T("WHO"), Width: 24, Grow: 1, Cell: func(delivery one) widget.Span { return widget.Plain(display.Addressee(delivery.Addressee)) }},
			{Title: lang.T("OUTCOME"), Width: 24, Grow: 2, Cell: routeOutcome},
			agoColumn(d, func(delivery one) time.Time { return delivery.At }),
		},
	})}
}

func (*routeDeliveries) Follows(model.Change) bool { return false }
func (*routeDeliveries) Polls() bool               { return true }

func (r *routeDeliveries) Actions() []ui.Action {
	d := r.desk
	return append([]ui.Action{helped(lang.T("keep the people with one outcome"), ui.Do(keys.Outcome, func() {
		var choices []widget.Choice
		for _, outcome := range model.Outcomes {
			choices = append(choices, widget.Choice{Label: display.RouteOutcome(model.RouteDelivery{Outcome: outcome}), Run: func() tea.Cmd {
				d.Leave(r)
				return d.Open(newRouteDeliveries(d, r.route, outcome))
			}})
		}
		d.Show(widget.NewPicker(d.Env, lang.T("Show whom?"), choices, 0))
	}))}, r.List.Actions()...)
}
