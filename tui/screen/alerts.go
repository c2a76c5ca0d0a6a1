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

// alertLines lists the lines with their alert settings.
type alertLines struct {
	*widget.List[model.AlertLine]
	desk *desk
}

func lineState(line model.AlertLine) widget.Span {
	switch {
	case line.Settings == nil:
		return widget.Styled(theme.Warning, "! "+lang.T("no settings"))
	case line.Settings.Enabled:
		return widget.Plain("✓ " + lang.T("alerting"))
	}
	return widget.Faint("· " + lang.T("silenced"))
}

func newAlertLines(d *desk) *alertLines {
	count := func(title string, of func(model.AlertLine) int64) widget.Column[model.AlertLine] {
		return widget.Column[model.AlertLine]{Title: title, Width: 10, Right: true, Cell: func(line model.AlertLine) widget.Span { return widget.Plain(display.Count(of(line))) }}
	}
	return &alertLines{desk: d, List: widget.NewList(d.Env, widget.ListSpec[model.AlertLine]{
		Title: lang.T("Alerts"), ID: func(line model.AlertLine) string { return string(line.Line) },
		Fetch: func(ctx context.Context, query widget.Query) (model.List[model.AlertLine], error) {
			list, err := d.API.AlertLines(ctx)
			return holding(list, query, func(line model.AlertLine) string { return string(line.Line) }), err
		},
		Summary: func(doc *widget.Doc, line model.AlertLine) string {
			if settings := line.Settings; settings == nil {
				doc.Text(theme.Warning, lang.F("This line has no alert settings, so nobody is told of its failures. Press %s to set them.", keys.Edit.Label))
			} else {
				doc.Field(lang.T("Recipients"), widget.Plain(display.Recipients(settings.Recipients)))
				doc.Field(lang.T("Each group"), widget.Plain(lang.F("at least %s apart, and at most %d a day", settings.MinInterval, settings.DailyLimit)))
			}
			return string(line.Line)
		},
		Columns: []widget.Column[model.AlertLine]{
			{Title: lang.T("PRODUCT LINE"), Width: 14, Grow: 1, Cell: func(line model.AlertLine) widget.Span { return widget.Plain(string(line.Line)) }},
			{Title: lang.T("ALERTS"), Width: 14, Cell: lineState},
			count(lang.T("RAISED"), func(line model.AlertLine) int64 { return line.Raised }),
			count(lang.T("SUPPRESSED"), func(line model.AlertLine) int64 { return line.Suppressed }),
			count(lang.T("UNTOLD"), func(line model.AlertLine) int64 { return line.Untold }),
		},
	})}
}

func (a *alertLines) Follows(change model.Change) bool {
	return change.Kind == model.ChangeAlert || change.Kind == model.ChangeUnknown || change.Event == model.EventFailed || change.Event == model.EventHeld
}

func (a *alertLines) Actions() []ui.Action {
	d := a.desk
	line, ok := a.Current()
	return slices.Concat(
		barred(unless(ok, lang.T("there is no line under the cursor")),
			helped(lang.T("list the line's alerts"), action(keys.Open, "", func() tea.Cmd { return d.Open(newAlertLog(d, line.Line)) })),
			helped(lang.T("change who is told of the line's failures, and how often"), action(keys.Edit, "", func() tea.Cmd { return d.askAlerts(line) })),
			helped(lang.T("send a test alert to the line's recipients"), action(keys.Test, unless(line.Settings != nil, lang.T("the line has no recipients yet")), func() tea.Cmd { return d.testAlerts(line.Line) })),
		),
		[]ui.Action{helped(lang.T("set up the alerts of another line"), action(keys.New, "", func() tea.Cmd { return d.askAlerts(model.AlertLine{}) }))}, a.List.Actions(),
	)
}
