package screen

import (
	"math"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// breakdown charts a crowd.
type breakdown struct {
	widget.Pane
	title string
	chart *widget.TagChart
	// asked is true once the chart has been read. That may cost a whole package, so it is not repeated unasked.
	asked bool
}

func newBreakdown(d *desk, title string, request model.BreakdownRequest) *breakdown {
	b := &breakdown{title: title, chart: widget.NewTagChart(d.Env, func() model.BreakdownRequest { return request })}
	b.chart.Tag = request.Tag
	return b
}

func (b *breakdown) Title() string             { return b.title }
func (b *breakdown) Follows(model.Change) bool { return false }

func (b *breakdown) Refresh() tea.Cmd {
	if b.asked && b.chart.Err == nil {
		return nil
	}
	b.asked = true
	return b.chart.Refresh()
}

func (b *breakdown) Actions() []ui.Action {
	return append([]ui.Action{b.chart.Action(), explained(lang.T("count again"), lang.T("count the people again"), action(keys.Preview, "", b.chart.Restart))}, b.Pane.Actions()...)
}

func (b *breakdown) draw(doc *widget.Doc, width, height int) []string {
	doc.Heading(b.chart.Title(), unless(!b.chart.Loaded, lang.F("%s of %s with a profile", display.Count(b.chart.Value.Count), people(b.chart.Value.Everyone))))
	b.chart.Draw(doc, math.MaxInt)
	return b.Pane.View(b.title, doc.Lines, width, height)
}

func (b *breakdown) View(width, height int) []string {
	return b.draw(&widget.Doc{Width: widget.Inner(width)}, width, height)
}
