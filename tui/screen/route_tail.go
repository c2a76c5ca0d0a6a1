package screen

import (
	"context"
	"fmt"
	"slices"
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

// routeTail shows a route's latest events as they pass.
type routeTail struct {
	*widget.List[model.TailEntry]
	desk *desk
}

func fate(entry model.TailEntry) widget.Span {
	outcome := map[model.EventFate]model.Outcome{
		model.FateOut: model.OutcomeDelivered, model.FateDropped: model.OutcomeSkipped, model.FateWaiting: model.OutcomePending, model.FateFailed: model.OutcomeFailed,
	}[entry.Fate]
	return widget.Styled(theme.Outcome(outcome), display.Fate(entry))
}

func newRouteTail(d *desk, route model.Route) *routeTail {
	type one = model.TailEntry
	return &routeTail{desk: d, List: widget.NewList(d.Env, widget.ListSpec[one]{
		Title: lang.F("Tail of %s", route.Name), Empty: lang.T("No event has matched since the server started."), HasFaults: true, HasReveal: true,
		ID: func(entry one) string { return fmt.Sprint(entry.Seq) },
		Fetch: func(ctx context.Context, query widget.Query) (model.List[one], error) {
			list, err := d.API.RouteTail(ctx, model.TailRequest{RouteID: route.RouteID, Reveal: query.Reveal})
			list.Next, list.Items = "", slices.DeleteFunc(list.Items, func(entry one) bool {
				return query.Faults && entry.Fate == model.FateOut || !query.Finds(entry.Event+entry.Reason)
			})
			return list, err
		},
		Summary: func(doc *widget.Doc, entry one) string {
			entry.Event = model.Shorten(entry.Event, 4*doc.Width)
			describeTailed(doc, entry)
			return d.Clock(entry.At)
		},
		Columns: []widget.Column[one]{
			agoColumn(d, func(entry one) time.Time { return entry.At }),
			{Title: lang.T("OUTCOME"), Width: 20, Grow: 1, Cell: fate},
			{Title: lang.T("EVENT"), Width: 30, Grow: 4, Cell: func(entry one) widget.Span { return widget.Plain(entry.Event) }},
		},
	})}
}

func describeTailed(doc *widget.Doc, entry model.TailEntry) {
	doc.Field(lang.T("Status"), fate(entry))
	doc.Field(lang.T("Event"), widget.Plain(entry.Event))
}

func (*routeTail) Follows(change model.Change) bool { return followsRoutes(change) }
func (*routeTail) Polls() bool                      { return true }

func (t *routeTail) Actions() []ui.Action {
	entry, ok := t.Current()
	return append([]ui.Action{action(keys.Open, unless(ok, lang.T("there is no event under the cursor")), func() tea.Cmd {
		return t.desk.Open(widget.NewPage(t.desk.Clock(entry.At), func(doc *widget.Doc) { describeTailed(doc, entry) }))
	})}, t.List.Actions()...)
}
