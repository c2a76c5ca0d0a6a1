package screen

import (
	"context"
	"fmt"
	"time"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// pendingMessages lists what waits for a run.
type pendingMessages struct {
	*widget.List[model.PendingMessage]
	desk *desk
}

func newPendingMessages(d *desk) *pendingMessages {
	type one = model.PendingMessage
	return &pendingMessages{desk: d, List: widget.NewList(d.Env, widget.ListSpec[one]{
		Title: lang.T("Pending messages"), Empty: lang.T("No message waits for a run."),
		HasReveal: true, SearchHelp: lang.T("keep the messages of one user, by the whole id"),
		ID: func(message one) string { return fmt.Sprint(message.Version) },
		Fetch: func(ctx context.Context, query widget.Query) (model.List[one], error) {
			return d.API.PendingMessages(ctx, model.MessageFilter{Page: query.Page, UserID: query.Search, Reveal: query.Reveal})
		},
		Summary: func(doc *widget.Doc, message one) string {
			doc.Field(lang.T("Expires"), widget.Plain(d.Clock(message.ExpiresAt)))
			doc.Field(lang.T("Last login"), widget.Plain(unless(message.LastLogin.IsZero(), d.Clock(message.LastLogin))))
			doc.Field(lang.T("Body"), widget.Plain(model.Shorten(message.Data, 4*doc.Width)))
			return message.UserID
		},
		Columns: []widget.Column[one]{
			{Title: lang.T("USER"), Width: 16, Grow: 1, Cell: func(message one) widget.Span { return widget.Plain(message.UserID) }},
			{Title: lang.T("MESSAGE TYPE"), Width: 14, Cell: func(message one) widget.Span { return widget.Plain(string(message.Type)) }},
			{Title: lang.T("STAGE"), Width: 20, Cell: func(message one) widget.Span { return widget.Plain(display.MessageState(message.State)) }},
			{Title: lang.T("ADDED UP"), Width: 8, Right: true, Cell: func(message one) widget.Span { return widget.Plain(display.Count(int64(message.Count))) }},
			agoColumn(d, func(message one) time.Time { return message.TS }),
		},
	})}
}

func (*pendingMessages) Follows(change model.Change) bool { return change.Kind == model.ChangeMessages }
func (*pendingMessages) Polls() bool                      { return true }

func (p *pendingMessages) View(width, height int) []string {
	unit := widget.Line(widget.Faint(" " + lang.T("Each row adds up one user's messages of one type. The title counts rows.")))
	return append([]string{widget.Fit(unit, width)}, p.List.View(width, height-1)...)
}

func (p *pendingMessages) Actions() []ui.Action {
	d := p.desk
	message, ok := p.Current()
	discard := explained(lang.T("discard unsent"), lang.T("remove the user's messages of this type for good, unsent"), ui.Do(keys.Delete, func() {
		text := lang.F("Discard the pending %s messages of %s? They go for good.", message.Type, message.UserID)
		d.confirmAct(lang.T("Discard unsent"), text, func(ctx context.Context) (string, error) {
			_, err := d.API.DiscardMessages(ctx, model.DiscardMessages{UserID: message.UserID, Type: message.Type})
			return lang.T("The messages are discarded."), err
		})
	}))
	discard.Why = unless(!model.IsMasked(message.UserID), lang.F("the user's id is masked; %s reveals it", keys.Reveal.Label))
	return append(barred(unless(ok, lang.T("there is no message under the cursor")), p.Masking(discard)...), p.List.Actions()...)
}
