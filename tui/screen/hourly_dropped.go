package screen

import (
	"context"
	"fmt"
	"io"
	"slices"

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
		Title:     lang.F("Run %d left out", run.RunID) + unless(reason == "", ": "+display.Drop(reason)),
		HasReveal: true, NoSearch: true,
		ID: func(message one) string { return fmt.Sprint(message.Number) },
		Fetch: func(ctx context.Context, query widget.Query) (model.List[one], error) {
			return d.API.Dropped(ctx, model.DroppedRequest{RunRef: model.RunRef{RunID: run.RunID}, Page: query.Page, Reason: reason, Reveal: query.Reveal})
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
		explained(lang.T("one reason"), lang.T("keep the messages left out for one reason"), ui.Do(keys.Outcome, r.askReason)), explained(lang.T("export"), lang.T("write these messages to a file on this machine (audited)"), ui.Do(keys.Download, r.askExport)),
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
