package screen

import (
	"fmt"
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

// personRow is a package that holds the person or, if push is set, what one of its pushes did. With routed, it is an event.
type personRow struct {
	model.Holding
	push   *model.PersonPush
	routed *model.RouteDelivery
}

// person answers "where is this person, and who has contacted them?".
type person struct {
	personSearch
	table    widget.Table[personRow]
	portrait *ui.Loader[portrait]
}

func newPerson(d *desk) *person {
	p := &person{personSearch: personSearch{desk: d}, table: d.personTable()}
	p.changed = func() { p.table.Set(personRows(p.answer)) }
	p.portrait = ui.NewLoader(d.Env, p.planPortrait, nil)
	p.identified = func() tea.Cmd {
		p.portrait.Value, p.portrait.Err = portrait{}, nil
		return p.portrait.Restart()
	}
	p.ask()
	return p
}

func personRows(answer model.Explanation) (rows []personRow) {
	for _, holding := range answer.Packages {
		rows = append(rows, personRow{Holding: holding})
		for _, push := range holding.Pushes {
			rows = append(rows, personRow{Holding: holding, push: &push})
		}
	}
	for _, delivery := range answer.Routed {
		rows = append(rows, personRow{routed: &delivery})
	}
	return rows
}

func (d *desk) personTable() widget.Table[personRow] {
	return widget.Table[personRow]{
		ID: func(row personRow) string {
			if row.routed != nil {
				return string(row.routed.DeliveryID)
			} else if row.push != nil {
				return fmt.Sprint(row.push.PushID, " ", row.push.DeliveryID)
			}
			return string(row.PackageCode)
		},
		Columns: []widget.Column[personRow]{
			{Title: lang.T("PACKAGE AND PUSHES"), Names: true, Width: 24, Grow: 1, Cell: func(row personRow) widget.Span {
				switch {
				case row.routed != nil:
					return widget.Plain(lang.F("route %s → %s", row.routed.Route, row.routed.Output))
				case row.push != nil:
					return widget.Plain(fmt.Sprintf("  └ #%d %s", row.push.PushID, row.push.Channel))
				case row.Deleted:
					return widget.Faint(lang.F("%s (deleted)", row.PackageName))
				}
				return widget.Plain(row.PackageName)
			}},
			{Title: lang.T("OUTCOME"), Width: 18, Grow: 1, Cell: func(row personRow) widget.Span {
				if row.routed != nil {
					return routeOutcome(*row.routed)
				} else if row.push != nil {
					return widget.Styled(theme.Outcome(row.push.Outcome), display.Outcome(row.push.Delivery))
				}
				return widget.Faint(unless(len(row.Pushes) > 0, lang.T("not pushed")))
			}},
			{Title: lang.T("AT"), Width: 19, Right: true, Cell: func(row personRow) widget.Span {
				if row.routed != nil {
					return widget.Faint(d.Clock(row.routed.At))
				} else if row.push != nil {
					return widget.Faint(unless(row.push.At.IsZero(), d.Clock(row.push.At)))
				}
				return widget.Faint(d.Clock(row.CreatedAt))
			}},
		},
	}
}

// Refresh also reads the profile again, which is not audited.
func (p *person) Refresh() tea.Cmd {
	if !p.loaded {
		return p.personSearch.Refresh()
	}
	return tea.Batch(p.personSearch.Refresh(), p.portrait.Refresh())
}

func (p *person) Title() string { return lang.T("Person") }

func (p *person) Actions() []ui.Action {
	d := p.desk
	row, ok := p.table.Current()
	open := d.openPackage(model.Package{PackageCode: row.PackageCode, PackageName: row.PackageName})
	switch {
	case row.routed != nil:
		open = action(keys.Open, "", func() tea.Cmd {
			return d.Open(newRouteDetail(d, model.Route{RouteID: row.routed.RouteID, RouteSpec: model.RouteSpec{Name: row.routed.Route}}))
		})
	case row.push != nil:
		open = action(keys.Open, "", func() tea.Cmd { return d.openPushByID(row.push.PushID) })
	case row.Deleted:
		open.Why = lang.T("the package was deleted; its pushes can still be opened")
	}
	return slices.Concat(barred(unless(ok, lang.T("no package is listed")), open),
		[]ui.Action{explained(lang.T("why not in…"), lang.T("choose a package, and ask why they are in it or not (audited)"), action(keys.Why, unless(p.request.Value != "", lang.T(nobodyAsked)), p.askPackage)), p.portraitAction()}, p.actions(), p.table.Moves())
}

func (p *person) askPackage() tea.Cmd {
	d, value := p.desk, p.request.Value
	return d.choosePackage(lang.T("Ask about which package?"), func(pkg model.Package) tea.Cmd { return d.Open(newPersonWhy(d, pkg, value)) })
}

func (p *person) View(width, height int) []string {
	const rowsHeight, roomForRows, mostNamed = 5, 12, 2
	head := widget.Doc{Width: widget.Inner(width)}
	if p.request.Value == "" {
		head.Text(theme.Plain, lang.F("Press %s and give a key, phone or email.", keys.Filter.Label))
		return widget.Box(p.Title(), widget.Span{}, head.Lines, width, height)
	}
	title := lang.F("Person %s", p.shownValue())
	if !p.loaded {
		return widget.Box(title, widget.Span{}, widget.Pending(p.err, head.Width), width, height)
	}
	head.Text(theme.Heading, display.Found(p.answer))
	if p.err != nil {
		head.Text(theme.Bad, lang.F("✗ Older packages were not searched: %v", p.err))
	}
	p.describeWho(&head, mostNamed)
	p.describePortrait(&head)
	head.Gap()
	note := widget.Styled(theme.Warning, unless(p.stop == nil, lang.T("searching older packages…")))
	row, ok := p.table.Current()
	if !ok {
		head.Text(theme.Plain, unless(!p.finished(), lang.F("Press %s to ask why a package lacks them.", keys.Why.Label)))
		return widget.Box(title, note, head.Lines, width, height)
	}
	var below []string
	if height-len(head.Lines) >= roomForRows {
		doc, rows := widget.Doc{Width: head.Width}, row.Sample.Rows
		if row.push != nil {
			rows = [][]string{row.push.Row}
			if stage := model.StageOf(row.push.Reason); row.push.Outcome == model.OutcomeSkipped && stage != model.StageOther {
				doc.Field(lang.T("Stopped"), widget.Styled(theme.Warning, display.PolicyStage(stage)+": "+strings.TrimPrefix(row.push.Reason, stage.Reason(""))))
			}
		}
		if describeHeld(&doc, row.Sample.Columns, rows); row.routed != nil {
			row.PackageName = describeRouted(&doc, *row.routed)
		}
		below = widget.Box(row.PackageName, widget.Span{}, doc.Lines, width, rowsHeight)
	}
	height -= len(below)
	table := p.table.View(head.Width, max(height-2-len(head.Lines), 2))
	return append(widget.Box(title, note, append(head.Lines, table...), width, height), below...)
}

func describeHeld(doc *widget.Doc, columns []model.Column, rows [][]string) {
	for _, row := range rows {
		doc.Field(lang.T("Row"), widget.Plain(display.HeldRow(columns, row)))
	}
}

// Click implements ui.Clickable.
func (p *person) Click(window []string, x, y int) (tea.Cmd, bool) { return p.table.Click(window, x, y) }
