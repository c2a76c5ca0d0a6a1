package screen

import (
	"context"
	"fmt"
	"slices"
	"strings"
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
			action(keys.Open, "", func() tea.Cmd { return d.Open(newAlertLog(d, line.Line)) }),
			action(keys.Edit, "", func() tea.Cmd { return d.askAlerts(line) }),
			action(keys.Test, unless(line.Settings != nil, lang.T("the line has no recipients yet")), func() tea.Cmd { return d.testAlerts(line.Line) }),
		),
		[]ui.Action{action(keys.New, "", func() tea.Cmd { return d.askAlerts(model.AlertLine{}) })}, a.List.Actions(),
	)
}

// alertLog lists a line's alerts.
type alertLog struct{ *widget.List[model.Alert] }

func sendState(state model.SendState) widget.Span {
	switch state {
	case model.SendWaiting:
		return widget.Styled(theme.Warning, "◷ "+lang.T("in the outbox"))
	case model.SendFailed:
		return widget.Styled(theme.Bad, "✗ "+lang.T("not sent"))
	}
	return widget.Plain("✓ " + lang.T("sent"))
}

func newAlertLog(d *desk, line model.Line) *alertLog {
	return &alertLog{widget.NewList(d.Env, widget.ListSpec[model.Alert]{
		Title: lang.F("Alerts of %s", line), Empty: lang.T("This line has had no alert."), HasFaults: true,
		ID: func(alert model.Alert) string { return fmt.Sprint(alert.AlertID) },
		Fetch: func(ctx context.Context, query widget.Query) (model.List[model.Alert], error) {
			return d.API.Alerts(ctx, model.AlertFilter{Page: query.Page, Line: line, Search: query.Search, Faults: query.Faults})
		},
		Summary: d.describeAlert,
		Columns: []widget.Column[model.Alert]{
			{Title: lang.T("ALERT"), Width: 24, Grow: 1, Cell: func(alert model.Alert) widget.Span { return widget.Plain(alert.Title) }},
			{Title: lang.T("SENDING"), Width: 15, Cell: func(alert model.Alert) widget.Span { return sendState(alert.State()) }},
			{Title: lang.T("SUPPRESSED"), Width: 10, Right: true, Cell: func(alert model.Alert) widget.Span { return widget.Plain(display.Count(alert.Suppressed)) }},
			agoColumn(d, func(alert model.Alert) time.Time { return alert.At }),
		},
	})}
}

// describeAlert puts what has gone wrong first, since the pane may be too short for all.
func (d *desk) describeAlert(doc *widget.Doc, alert model.Alert) string {
	for _, send := range alert.Sends {
		if send.Error != "" {
			doc.Text(theme.Bad, send.String()+": "+send.Error)
		}
	}
	for text := range strings.SplitSeq(alert.Text, "\n") {
		doc.Text(theme.Plain, text)
	}
	for _, send := range alert.Sends {
		next := ""
		if send.Attempts > 0 && send.State == model.SendWaiting {
			next = "  " + lang.F("attempt %d at %s", send.Attempts+1, d.Clock(send.NextAt))
		}
		doc.Add(sendState(send.State), widget.Plain("  "+send.String()), widget.Faint(next))
	}
	return d.Clock(alert.At)
}

func (*alertLog) Follows(change model.Change) bool { return change.Kind == model.ChangeAlert }
