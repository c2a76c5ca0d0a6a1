package screen

import (
	"cmp"
	"context"
	"slices"
	"strconv"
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

// missedOutcomes are those of people who were meant to be reached and may not have been.
const missedOutcomes = string(model.OutcomeFailed + "," + model.OutcomeRejected + "," + model.OutcomeUnknown)

type deliveryColumn = widget.Column[model.Delivery]

// pushPeople answers "who was missed?". It holds one page, since a push may have millions.
type pushPeople struct {
	desk   *desk
	push   *ui.Loader[model.Push]
	page   *ui.Loader[model.Details]
	table  widget.Table[model.Delivery]
	filter model.DeliveryFilter
	// cursors leads from the first page to the one in view.
	cursors []string
	reveal  bool
}

func newPushPeople(d *desk, push model.Push) *pushPeople {
	p := &pushPeople{desk: d, filter: model.DeliveryFilter{PushID: push.PushID}, cursors: []string{""}}
	p.table = widget.Table[model.Delivery]{ID: func(person model.Delivery) string { return string(person.DeliveryID) }}
	p.push = ui.NewLoader(d.Env, func() ui.Work[model.Push] {
		return func(ctx context.Context) (model.Push, error) { return d.API.Push(ctx, push.PushID) }
	}, nil)
	p.push.Value = push
	p.page = ui.NewLoader(d.Env, func() ui.Work[model.Details] {
		request := model.DetailsRequest{DeliveryFilter: p.filter, Page: model.Page{Cursor: p.cursors[len(p.cursors)-1]}, Reveal: p.reveal}
		return func(ctx context.Context) (model.Details, error) { return d.API.Details(ctx, request) }
	}, func() tea.Cmd {
		p.table.Columns = deliveryColumns(p.page.Value.Columns, push.KeyField)
		p.table.Set(p.page.Value.Items)
		if p.page.Err != nil && p.reveal {
			p.reveal = false
			return d.Fail(p.page.Err)
		}
		return nil
	})
	return p
}

// deliveryColumns shows the key and a way to reach the person always, and their other values where there is room.
func deliveryColumns(columns []model.Column, key string) []deliveryColumn {
	shown := []deliveryColumn{{Title: lang.T("OUTCOME"), Width: 9, Cell: func(person model.Delivery) widget.Span {
		return widget.Styled(theme.Outcome(person.Outcome), lang.T(string(person.Outcome)))
	}}}
	contact := slices.IndexFunc(columns, func(column model.Column) bool {
		return column.Kind == model.KindPhone || column.Kind == model.KindEmail
	})
	for i, column := range columns {
		shown = append(shown, deliveryColumn{
			Title: strings.ToUpper(column.Name), Width: 12, Grow: 1, Extra: column.Name != key && i != max(contact, 0),
			Cell: func(person model.Delivery) widget.Span { return widget.Plain(valueAt(person.Row, i)) },
		})
	}
	return append(shown, deliveryColumn{Title: lang.T("REASON"), Width: 18, Grow: 4, Cell: func(person model.Delivery) widget.Span { return widget.Plain(person.Reason) }})
}

func valueAt(row []string, at int) string {
	if at < len(row) {
		return row[at]
	}
	return ""
}

func (p *pushPeople) Title() string                    { return lang.F("People of push %s", pushID(p.push.Value)) }
func (p *pushPeople) Follows(change model.Change) bool { return change.PushID == p.filter.PushID }

// Refresh leaves a revealed page alone: a reveal is audited, so it is never repeated unasked.
func (p *pushPeople) Refresh() tea.Cmd {
	if p.reveal {
		return p.push.Refresh()
	}
	return tea.Batch(p.push.Refresh(), p.page.Refresh())
}

// turn shows another page, masked. The old rows go at once, so that their number is not taken for the new filter's.
func (p *pushPeople) turn(filter model.DeliveryFilter, cursors ...string) tea.Cmd {
	p.filter, p.cursors, p.reveal = filter, cursors, false
	p.page.Value, p.page.Loaded, p.page.Err = model.Details{}, false, nil
	p.table.Set(nil)
	return p.page.Restart()
}

func (p *pushPeople) keep(outcome, reason, value string) tea.Cmd {
	return p.turn(model.DeliveryFilter{PushID: p.filter.PushID, Outcome: outcome, Reason: reason, Value: value}, "")
}

func (p *pushPeople) Actions() []ui.Action {
	d, page := p.desk, p.page.Value
	current, ok := p.table.Current()
	nobody := unless(ok, lang.T("nobody is listed"))
	chosen := deliveries{d, p.push.Value, p.filter, page.Matching}
	var actions []ui.Action
	if filterWords(p.filter) != "" {
		actions = append(actions, worded(lang.T("show all"), action(keys.Back, "", func() tea.Cmd { return p.keep("", "", "") })))
	}
	return slices.Concat(actions, []ui.Action{
		ui.Do(keys.Outcome, p.askOutcome),
		explained(lang.T("find"), lang.T("find one person by key, phone or email"), ui.Do(keys.Filter, p.askValue)),
		explained(lang.T("export"), lang.T("write the people listed to a file on this machine (audited)"), action(keys.Download, nobody, chosen.askExport)),
		explained(lang.T("package"), lang.T("make a package of the people listed; sends nothing"), action(keys.Generate, nobody, chosen.askRepack)),
		worded(unless(!p.reveal, lang.T("mask")), action(keys.Reveal, nobody, func() tea.Cmd {
			if p.reveal {
				return p.turn(p.filter, p.cursors...)
			}
			p.reveal = true
			return p.page.Restart()
		})),
		explained(lang.T("next page"), lang.T("show the next page of people"), action(keys.Later, unless(page.Next != "", lang.T("this is the last page")), func() tea.Cmd {
			return p.turn(p.filter, append(p.cursors, page.Next)...)
		})),
		explained(lang.T("page before"), lang.T("show the page of people before this one"), action(keys.Earlier, unless(len(p.cursors) > 1, lang.T("this is the first page")), func() tea.Cmd {
			return p.turn(p.filter, p.cursors[:len(p.cursors)-1]...)
		})),
		helped(lang.T("show only the failed, rejected and unknown, or all again"), action(keys.Faults, "", func() tea.Cmd {
			return p.keep(unless(p.filter.Outcome == missedOutcomes, missedOutcomes), "", p.filter.Value)
		})),
		action(keys.Copy, nobody, func() tea.Cmd {
			id := display.Text(string(current.DeliveryID))
			return d.Copy(id, lang.F("Copied %s.", id))
		}),
	}, p.table.Moves())
}

func (p *pushPeople) askOutcome() {
	const reasonWidth = 44
	push := p.desk.LivePush(p.push.Value)
	choice := func(label string, n int64, outcome model.Outcome, reason string) widget.Choice {
		return widget.Choice{Label: label, Note: people(n), Run: func() tea.Cmd { return p.keep(string(outcome), reason, "") }}
	}
	choices := []widget.Choice{choice(lang.T("everyone"), push.Counts.Total, "", "")}
	for _, outcome := range model.Outcomes {
		choices = append(choices, choice(lang.T(string(outcome)), push.Counts.Of(outcome), outcome, ""))
	}
	for _, reason := range push.Reasons {
		if reason.Reason != "" {
			choices = append(choices, choice(widget.Abridge(lang.T(string(reason.Outcome))+": "+reason.Reason, reasonWidth), reason.People, reason.Outcome, reason.Reason))
		}
	}
	p.desk.Show(widget.NewPicker(p.desk.Env, lang.T("Show whom?"), choices, 0))
}

// askValue does not filter as the operator types, since only a whole value matches.
func (p *pushPeople) askValue() {
	p.desk.Show(widget.NewSelect(p.desk.Env, widget.SelectSpec{
		Title: lang.T("Find a person"), Hint: lang.T("a whole key, phone, email or delivery id"), Typed: func(text string) string { return text },
		Done: func(values []string) (tea.Cmd, error) { return p.keep("", "", values[0]), nil },
	}))
}

// filterWords is empty for everyone.
func filterWords(filter model.DeliveryFilter) string {
	words := []string{strings.ReplaceAll(filter.Outcome, ",", ", "), filter.Reason, model.MaskText(filter.Value)}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), ": ")
}

func (p *pushPeople) Click(window []string, x, y int) (tea.Cmd, bool) {
	return p.table.Click(window, x, y)
}

func (p *pushPeople) View(width, height int) []string {
	const personHeight, roomForPerson = 6, 16
	page, title := p.page.Value, p.Title()
	note := widget.Styled(theme.Warning, filterWords(p.filter))
	switch {
	case p.page.Err != nil && p.page.Loaded:
		note = widget.Styled(theme.Bad, lang.T("stale"))
	case page.Revealed:
		note.Text = strings.TrimPrefix(lang.F("%s · revealed and audited", note.Text), " · ")
	}
	current, ok := p.table.Current()
	if !p.page.Loaded {
		return widget.Box(title, note, widget.Pending(p.page.Err, widget.Inner(width)), width, height)
	}
	if !ok {
		return widget.Box(title, note, []string{"", lang.F("Nobody matches%s.", unless(len(p.cursors) == 1, lang.T(" on this page")))}, width, height)
	}
	if title += ": " + display.Count(page.Matching); len(p.cursors) > 1 || page.Next != "" {
		title += lang.F(", page %d of %s", len(p.cursors), display.Count((page.Matching+model.DefaultPageSize-1)/model.DefaultPageSize))
	}
	var person []string
	if height >= roomForPerson {
		person = widget.Box(string(current.DeliveryID), widget.Span{}, p.describe(current, widget.Inner(width)), width, personHeight)
	}
	height -= len(person)
	return append(widget.Box(title, note, p.table.View(widget.Inner(width), height-2), width, height), person...)
}

func (p *pushPeople) describe(person model.Delivery, width int) []string {
	doc := widget.Doc{Width: width}
	outcome := lang.T(string(person.Outcome)) + unless(person.At.IsZero(), lang.F(" at %s", p.desk.Clock(person.At))) + unless(person.Tries == 0, ", "+plural(person.Tries, "try", "tries"))
	doc.Field(lang.T("Outcome"), widget.Styled(theme.Outcome(person.Outcome), outcome+unless(person.Reason == "", ": "+person.Reason)))
	values := make([]string, len(p.page.Value.Columns))
	for i, column := range p.page.Value.Columns {
		values[i] = column.Name + " " + cmp.Or(display.Text(valueAt(person.Row, i)), strconv.Quote(""))
	}
	doc.Field(lang.T("Row"), widget.Plain(strings.Join(values, " · ")))
	return doc.Lines
}
