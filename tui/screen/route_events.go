package screen

import (
	"cmp"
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

// routeTail shows a route's latest events as they pass, masked.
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
		Title: lang.F("Tail of %s", route.Name), Empty: lang.T("No event has matched since the server started."), HasFaults: true,
		ID: func(entry one) string { return fmt.Sprint(entry.Seq) },
		Fetch: func(ctx context.Context, query widget.Query) (model.List[one], error) {
			list, err := d.API.RouteTail(ctx, model.TailRequest{RouteID: route.RouteID})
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

// routeDeliveries lists whom a route has sent to. Its filter is a whole key, phone, email or deliveryId.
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
		Fetch: func(ctx context.Context, query widget.Query) (model.List[one], error) {
			return d.API.RouteDeliveries(ctx, model.RouteDeliveryFilter{Page: query.Page, RouteID: route.RouteID, Value: query.Search, Outcome: string(outcome)})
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
	return append([]ui.Action{ui.Do(keys.Outcome, func() {
		var choices []widget.Choice
		for _, outcome := range model.Outcomes {
			choices = append(choices, widget.Choice{Label: display.RouteOutcome(model.RouteDelivery{Outcome: outcome}), Run: func() tea.Cmd {
				d.Leave(r)
				return d.Open(newRouteDeliveries(d, r.route, outcome))
			}})
		}
		d.Show(widget.NewPicker(d.Env, lang.T("Show whom?"), choices, 0))
	})}, r.List.Actions()...)
}

// deadLetters lists those of one route or, if that has no id, all.
type deadLetters struct {
	*widget.List[model.DeadLetter]
	desk  *desk
	route model.Route
}

func newDeadLetters(d *desk, route model.Route) *deadLetters {
	type one = model.DeadLetter
	return &deadLetters{desk: d, route: route, List: widget.NewList(d.Env, widget.ListSpec[one]{
		Title: lang.T("Dead letters") + unless(route.Name == "", ": "+route.Name), Empty: lang.T("No event has failed."), HasMarks: true,
		ID: func(letter one) string { return fmt.Sprint(letter.ID) },
		Fetch: func(ctx context.Context, query widget.Query) (model.List[one], error) {
			return d.API.DeadLetters(ctx, model.DeadLetterFilter{Page: query.Page, RouteID: route.RouteID})
		},
		Summary: func(doc *widget.Doc, letter one) string {
			letter.Event = model.Shorten(letter.Event, 3*doc.Width)
			return describeLetter(doc, letter)
		},
		Columns: []widget.Column[one]{
			{Title: "#", Width: 6, Right: true, Cell: func(letter one) widget.Span { return widget.Faint(fmt.Sprint(letter.ID)) }},
			{Title: lang.T("ROUTE"), Width: 14, Cell: func(letter one) widget.Span { return widget.Plain(cmp.Or(letter.Route, "("+string(letter.Input)+")")) }},
			{Title: lang.T("REASON"), Width: 30, Grow: 1, Cell: func(letter one) widget.Span { return widget.Plain(unless(!letter.Unknown, "? ") + letter.Reason) }},
			agoColumn(d, func(letter one) time.Time { return letter.At }),
		},
	})}
}

func describeLetter(doc *widget.Doc, letter model.DeadLetter) string {
	doc.Field(lang.T("Cause"), widget.Styled(theme.Bad, letter.Reason))
	doc.Field(lang.T("Note"), widget.Styled(theme.Warning, unless(!letter.Unknown, lang.T("The receiver may have it."))))
	doc.Field(lang.T("Event"), widget.Plain(letter.Event))
	return lang.F("Dead letter %d", letter.ID)
}

func (*deadLetters) Follows(change model.Change) bool { return followsRoutes(change) }
func (*deadLetters) Polls() bool                      { return true }

func (l *deadLetters) Actions() []ui.Action {
	current, ok := l.Current()
	show := func(reveal bool) func() tea.Cmd { return func() tea.Cmd { return l.show(current.ID, reveal) } }
	return slices.Concat(barred(unless(ok, lang.T("there is no event under the cursor")),
		action(keys.Open, "", show(false)),
		explained(lang.T("send again"), lang.T("send the events through their route again"), ui.Do(keys.Retry, func() { l.ask(true) })), worded(lang.T("discard unsent"), ui.Do(keys.Delete, func() { l.ask(false) })),
		action(keys.Reveal, "", show(true)),
	), []ui.Action{action(keys.Filter, lang.T("dead letters cannot be searched"), nil)}, l.List.Actions())
}

func (l *deadLetters) show(id model.DeadLetterID, reveal bool) tea.Cmd {
	d := l.desk
	read := func(ctx context.Context) (model.List[model.DeadLetter], error) {
		return d.API.DeadLetters(ctx, model.DeadLetterFilter{ID: id, Reveal: reveal})
	}
	return ui.Call(d.Env, ui.Limited(read), func(list model.List[model.DeadLetter], err error) tea.Cmd {
		if err != nil || len(list.Items) == 0 {
			return d.Report(lang.T("It is no longer a dead letter."), err)
		}
		const mostLetters = 20_000 // More would be wrapped anew for every key.
		letter := list.Items[0]
		letter.Event = model.Shorten(letter.Event, mostLetters)
		return d.Open(widget.NewPage(lang.F("Dead letter %d", id), func(doc *widget.Doc) { describeLetter(doc, letter) }))
	})
}

// ask replays or discards the marked letters, or all of the list.
func (l *deadLetters) ask(replay bool) {
	d, chosen, unknown := l.desk, model.DeadLetterChoice{}, 0
	for _, letter := range l.Targets() {
		if chosen.IDs = append(chosen.IDs, letter.ID); letter.Unknown {
			unknown++
		}
	}
	move, verb, text := d.API.DiscardDeadLetters, lang.T("Discard unsent"), lang.F("Dead letters to remove for good: %d.", len(chosen.IDs))
	if replay {
		move, verb, text = d.API.ReplayDeadLetters, lang.T("Send again"), lang.F("Dead letters to give to their routes again: %d.", len(chosen.IDs))
		if chosen.Unknown = unknown > 0; chosen.Unknown {
			text += " " + lang.F("The receiver may have %d of them, so a person may be contacted twice.", unknown)
		}
	}
	run := func(choice model.DeadLetterChoice) func() tea.Cmd {
		return func() tea.Cmd {
			l.Unmark()
			return ui.Act(d.Env, func(ctx context.Context) (string, error) {
				moved, err := move(ctx, choice)
				return lang.F("Done: %s. Left as they are: %s.", display.Count(moved.Moved), display.Count(moved.Left)), err
			})
		}
	}
	all := model.DeadLetterChoice{RouteRef: model.RouteRef{RouteID: l.route.RouteID}, All: l.route.RouteID == 0}
	d.Show(widget.NewQuestion(d.Env, verb, text, widget.Choice{Label: lang.T("Cancel")}, widget.Choice{Label: verb, Run: run(chosen)},
		widget.Choice{Label: lang.T("All of this list"), Run: run(all)}))
}
