package screen

import (
	"context"
	"fmt"
	"strings"
	"time"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/theme"
	"crowdpick/tui/widget"
)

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
