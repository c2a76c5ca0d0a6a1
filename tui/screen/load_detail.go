package screen

import (
	"context"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// loadDetail shows a load's latest runs, and the bad lines of the last.
type loadDetail struct {
	detail[model.Load]
}

func newLoadDetail(d *desk, known model.Load) *loadDetail {
	fetch := func(ctx context.Context) (model.Load, error) { return d.API.Load(ctx, known.Name) }
	return &loadDetail{newDetail(d, known, fetch)}
}

func (l *loadDetail) Title() string                    { return lang.F("Load %s", l.data.Value.Name) }
func (l *loadDetail) Follows(change model.Change) bool { return change.Kind == model.ChangeLoad }
func (l *loadDetail) Polls() bool                      { return isLoading(l.data.Value) }

func (l *loadDetail) Actions() []ui.Action {
	return append(l.desk.loadActions(l.data.Value), l.Pane.Actions()...)
}

func (l *loadDetail) View(width, height int) []string {
	if model.CodeOf(l.data.Err) == model.CodeNotFound {
		return l.pending(l.Title(), width, height)
	}
	d, load := l.desk, l.data.Value
	return l.draw(l.Title(), width, height, func(doc *widget.Doc) {
		doc.Field(lang.T("State"), d.loadState(load))
		d.describeLoad(doc, load)
		doc.Heading(lang.T("Runs"), "")
		for _, run := range load.Runs {
			lead := widget.Line(widget.Faint(d.Clock(run.QueuedAt)+"  "), runSpan(run, display.LoadRun(run, d.Now)), widget.Plain("  "))
			doc.Hang(lead, widget.Plain(display.LoadCounts(run)))
		}
	}, func(doc *widget.Doc) {
		if latest := load.Latest(); len(latest.Faults) > 0 {
			doc.Heading(lang.T("Bad lines"), lang.F("the first %d of %s", len(latest.Faults), display.Count(latest.Counts.TotalDropped())))
			for _, fault := range latest.Faults {
				doc.Text(theme.Plain, display.LoadFault(fault))
			}
		}
	})
}
