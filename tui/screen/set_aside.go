package screen

import (
	"context"
	"slices"
	"strconv"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// setAside lists the messages that could not be used.
type setAside struct {
	*widget.List[model.SetAside]
	desk *desk
}

func messageID(message model.SetAside) string { return strconv.FormatInt(int64(message.ID), 10) }

func newSetAside(d *desk) *setAside {
	return &setAside{desk: d, List: widget.NewList(d.Env, widget.ListSpec[model.SetAside]{
		Title: lang.T("Set aside"), ID: messageID, NoSearch: true, Empty: lang.T("No result message is set aside."),
		Fetch: func(ctx context.Context, query widget.Query) (model.List[model.SetAside], error) {
			return d.API.SetAside(ctx, query.Page)
		},
		Summary: func(doc *widget.Doc, message model.SetAside) string {
			message.Body = model.Shorten(message.Body, 8*doc.Width)
			d.describeMessage(doc, message)
			return lang.F("Message %s", messageID(message))
		},
		Columns: []widget.Column[model.SetAside]{
			{Title: "#", Width: 6, Right: true, Cell: func(message model.SetAside) widget.Span { return widget.Faint(messageID(message)) }},
			{Title: lang.T("PROBLEM"), Width: 20, Grow: 1, Cell: func(message model.SetAside) widget.Span { return widget.Plain(message.Problem) }},
			agoColumn(d, func(message model.SetAside) time.Time { return message.At }),
		},
	})}
}

func (d *desk) describeMessage(doc *widget.Doc, message model.SetAside) {
	doc.Field(lang.T("Problem"), widget.Styled(theme.Bad, message.Problem))
	doc.Field(lang.T("Arrived"), widget.Plain(d.Clock(message.At)))
	doc.Field(lang.T("Body"), widget.Plain(message.Body))
}

func (s *setAside) Follows(change model.Change) bool { return change.Kind == model.ChangeSetAside }

func (s *setAside) Actions() []ui.Action {
	d := s.desk
	current, ok := s.Current()
	dismiss := explained(lang.T("dismiss"), lang.T("remove this message and all before it for good"), ui.Do(keys.Delete, func() {
		text := lang.F("Dismiss message %s and all that came before it? They go for good.", messageID(current))
		d.confirmAct(lang.T("Dismiss"), text, func(ctx context.Context) (string, error) {
			dismissed, err := d.API.Dismiss(ctx, current.ID)
			return lang.F("Dismissed %s.", plural(dismissed.Messages, "message", "messages")), err
		})
	}))
	open := action(keys.Open, "", func() tea.Cmd {
		return d.Open(widget.NewPage(lang.F("Message %s", messageID(current)), func(doc *widget.Doc) { d.describeMessage(doc, current) }))
	})
	return slices.Concat(
		barred(unless(ok, lang.T("there is no message under the cursor")), open, dismiss), s.List.Actions(),
	)
}
