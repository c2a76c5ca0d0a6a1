package screen

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// runDropped lists the messages that a run left out of its package.
type runDropped struct {
	*widget.List[model.DroppedMessage]
	desk   *desk
	run    model.MessageRun
	reason model.DropReason
}

func newRunDropped(d *desk, run model.MessageRun, reason model.DropReason) *runDropped {
	type one = model.DroppedMessage
	return &runDropped{desk: d, run: run, reason: reason, List: widget.NewList(d.Env, widget.ListSpec[one]{
		Title: lang.F("Run %d left out", run.RunID) + unless(reason == "", ": "+display.Drop(reason)),
		ID:    func(message one) string { return fmt.Sprint(message.Number) },
		Fetch: func(ctx context.Context, query widget.Query) (model.List[one], error) {
			return d.API.Dropped(ctx, model.DroppedRequest{RunRef: model.RunRef{RunID: run.RunID}, Page: query.Page, Reason: reason})
		},
		Summary: func(doc *widget.Doc, _ one) string {
			doc.Field(lang.T("Messages"), widget.Plain(display.Funnel(run.Counts)))
			return runTitle(run)
		},
		Columns: []widget.Column[one]{
			{Title: lang.T("USER"), Width: 16, Grow: 1, Cell: func(message one) widget.Span { return widget.Plain(message.UserID) }},
			{Title: lang.T("MESSAGE TYPE"), Width: 14, Cell: func(message one) widget.Span { return widget.Plain(string(message.Type)) }},
			{Title: lang.T("REASON"), Width: 22, Cell: func(message one) widget.Span { return widget.Plain(display.Drop(message.Reason)) }},
		},
	})}
}

func (*runDropped) Follows(model.Change) bool { return false }

func (r *runDropped) Actions() []ui.Action {
	return slices.Concat([]ui.Action{
		worded(lang.T("one reason"), ui.Do(keys.Outcome, r.askReason)), worded(lang.T("export"), ui.Do(keys.Download, r.askExport)),
		action(keys.Filter, lang.T("these messages cannot be searched"), nil),
	}, r.List.Actions())
}

func (r *runDropped) askReason() {
	var choices []widget.Choice
	for _, reason := range model.RunDrops {
		if n := r.run.Counts.Dropped[reason]; n > 0 {
			choices = append(choices, widget.Choice{Label: display.Drop(reason), Note: display.Count(n), Run: func() tea.Cmd {
				r.desk.Leave(r)
				return r.desk.Open(newRunDropped(r.desk, r.run, reason))
			}})
		}
	}
	r.desk.Show(widget.NewPicker(r.desk.Env, lang.T("Show whom?"), choices, 0))
}

func (r *runDropped) askExport() {
	form := widget.FormSpec[string]{Title: r.Title(), About: lang.T("All of them, unmasked. The audit log records the export.")}
	r.desk.saveFile(form, fmt.Sprintf("run-%d-left-out.xlsx", r.run.RunID), tableHint(), func(ctx context.Context, format model.FileFormat, to io.Writer) error {
		return r.desk.API.ExportDropped(ctx, model.DroppedExport{RunRef: model.RunRef{RunID: r.run.RunID}, Reason: r.reason, Format: format}, to)
	})
}

// pendingMessages lists what waits for a run. Its filter is a whole user id.
type pendingMessages struct {
	*widget.List[model.PendingMessage]
	desk *desk
}

func newPendingMessages(d *desk) *pendingMessages {
	type one = model.PendingMessage
	return &pendingMessages{desk: d, List: widget.NewList(d.Env, widget.ListSpec[one]{
		Title: lang.T("Pending messages"), Empty: lang.T("No message waits for a run."),
		ID: func(message one) string { return fmt.Sprint(message.Version) },
		Fetch: func(ctx context.Context, query widget.Query) (model.List[one], error) {
			return d.API.PendingMessages(ctx, model.MessageFilter{Page: query.Page, UserID: query.Search})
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

func (p *pendingMessages) Actions() []ui.Action {
	d := p.desk
	message, ok := p.Current()
	discard := worded(lang.T("discard unsent"), ui.Do(keys.Delete, func() {
		text := lang.F("Discard the pending %s messages of %s? They go for good.", message.Type, message.UserID)
		d.confirmAct(lang.T("Discard unsent"), text, func(ctx context.Context) (string, error) {
			_, err := d.API.DiscardMessages(ctx, model.DiscardMessages{UserID: message.UserID, Type: message.Type})
			return lang.T("The messages are discarded."), err
		})
	}))
	discard.Why = unless(!model.IsMasked(message.UserID), lang.T("the user's id is masked; use the command message discard"))
	return append(barred(unless(ok, lang.T("there is no message under the cursor")), discard), p.List.Actions()...)
}
