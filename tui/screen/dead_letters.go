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

// deadLetters lists those of one route or, if that has no id, all.
type deadLetters struct {
	*widget.List[model.DeadLetter]
	desk  *desk
	route model.Route
}

func newDeadLetters(d *desk, route model.Route) *deadLetters {
	type one = model.DeadLetter
	return &deadLetters{desk: d, route: route, List: widget.NewList(d.Env, widget.ListSpec[one]{
		Title: lang.T("Dead letters") + unless(route.Name == "", ": "+route.Name), Empty: lang.T("No event has failed."), HasMarks: true, NoSearch: true,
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
		explained(lang.T("send again"), lang.T("send the events through their route again"), ui.Do(keys.Retry, func() { l.ask(true) })), explained(lang.T("discard unsent"), lang.T("remove the events for good, unsent"), ui.Do(keys.Delete, func() { l.ask(false) })),
		helped(lang.T("open the event unmasked (audited)"), action(keys.Reveal, "", show(true))),
	), l.List.Actions())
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
