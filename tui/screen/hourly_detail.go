package screen

import (
	"context"
	"slices"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// runDetail shows what entered and left each stage of a run.
type runDetail struct {
	detail[model.MessageRun]
}

func newRunDetail(d *desk, known model.MessageRun) *runDetail {
	fetch := func(ctx context.Context) (model.MessageRun, error) { return d.API.Run(ctx, known.RunID) }
	return &runDetail{newDetail(d, known, fetch)}
}

func (r *runDetail) Title() string                  { return runTitle(r.data.Value) }
func (*runDetail) Follows(change model.Change) bool { return followsRuns(change) }
func (r *runDetail) Polls() bool                    { return r.data.Value.Outcomes.Pending > 0 }

func (r *runDetail) Actions() []ui.Action {
	return slices.Concat(r.desk.runActions(r.data.Value), r.Pane.Actions())
}

func (r *runDetail) View(width, height int) []string {
	d, run := r.desk, r.data.Value
	return r.draw(r.Title(), width, height, func(doc *widget.Doc) {
		state := runState(run)
		state.Text += lang.F(" at %s", d.Clock(run.StartedAt)) + byWhom(run.By)
		doc.Field(lang.T("Status"), state)
		d.describeRunFault(doc, run)
		doc.Field(lang.T("Logins"), widget.Plain(display.MessagesAdded(run.Logins)))
		doc.Field(lang.T("From table"), widget.Plain(unless(run.Table.Read == 0, display.MessagesAdded(run.Table))))
		describeFunnel(doc, run.Counts)
	}, func(doc *widget.Doc) {
		if run.PushID != 0 {
			doc.Heading(lang.T("Policy"), "")
			drawPolicyFunnel(doc, *run.Funnel(), run.Reasons)
			describeOutcomes(doc, run.Outcomes)
		}
		if len(run.Reasons) > 0 {
			doc.Heading(lang.T("Reasons"), "")
			describeReasons(doc, run.Reasons)
		}
	})
}
