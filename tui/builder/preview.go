package builder

import (
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// preview shows all of a preview: words, funnel, sample and SQL.
type preview struct {
	// Still, since the frame refreshes unasked and a preview costs as much as a pick.
	ui.Still
	widget.Pane
	title   string
	counter *counter
	// owned is false if the counter is a builder's, which outlives this screen.
	owned       bool
	column      int
	moreColumns bool
}

// Preview shows whom a version of a saved rule would select now.
func Preview(env *ui.Env, rule model.Rule) tea.Cmd {
	p := &preview{title: lang.F("Preview of %s, version %d", model.Quote(rule.RuleName), rule.Version), counter: &counter{env: env}, owned: true}
	return tea.Batch(env.Open(p), p.counter.ask(model.PreviewRequest{RuleID: rule.RuleID, Version: rule.Version}, 0))
}

func (p *preview) Title() string { return p.title }

// Leaving implements ui.Guard.
func (p *preview) Leaving(leave func() tea.Cmd) tea.Cmd {
	if p.owned {
		p.counter.reset()
	}
	return leave()
}

func (p *preview) Actions() []ui.Action {
	again := when(!p.counter.busy(), keys.Preview, lang.T("it is counting"), p.counter.again)
	if shown := p.counter.preview; shown != nil {
		again.Why = shown.Uncounted
	}
	return append(p.Pane.Actions(),
		countAgain(again),
		ui.Do(keys.Left, func() { p.column = max(p.column-1, 0) }),
		ui.Do(keys.Right, func() {
			if p.moreColumns {
				p.column++
			}
		}))
}

func (p *preview) View(width, height int) []string {
	shown := p.counter.preview
	if shown == nil {
		return p.Pane.View(p.title, widget.Pending(p.counter.err, widget.Inner(width)), width, height)
	}
	content := widget.Flow(widget.Inner(width),
		func(doc *widget.Doc) { describeCounts(doc, *shown) },
		func(doc *widget.Doc) { p.moreColumns = describeRows(doc, *shown, p.column) })
	return p.Pane.View(p.title, content, width, height)
}

func people(n int64) string {
	if n == 1 {
		return lang.T("1 person")
	}
	return lang.F("%s people", display.Count(n))
}

func (c *counter) headline() widget.Span {
	switch {
	case c.busy():
		return widget.Faint(lang.T("counting…"))
	case c.preview == nil:
		return widget.Span{}
	case c.preview.Uncounted != "":
		return widget.Faint(lang.T("not counted"))
	case c.preview.Count == 0:
		return widget.Styled(theme.Warning, lang.T("nobody"))
	}
	return widget.Styled(theme.Good.Bold(true), people(c.preview.Count))
}

func uncounted(shown model.Preview) string { return lang.F("No counts: %s", shown.Uncounted) }

func describeCounts(doc *widget.Doc, shown model.Preview) {
	const barWidth, countWidth = 12, 11
	if shown.Uncounted != "" {
		doc.Heading(lang.T("Selects"), "")
		doc.Text(theme.Plain, shown.Words)
		doc.Gap()
		doc.Text(theme.Faint, uncounted(shown))
		return
	}
	doc.Heading(lang.T("Selects"), people(shown.Count))
	doc.Text(theme.Plain, shown.Words)
	doc.Heading(lang.T("Funnel"), lang.T("rows left after each step"))
	var most int64
	for _, taken := range shown.Steps {
		most = max(most, taken.Count)
	}
	for _, taken := range shown.Steps {
		bar := widget.Styled(theme.Accent, display.Bar(float64(taken.Count)/float64(most), barWidth))
		doc.Hang(widget.Line(bar, widget.Plain(fmt.Sprintf("%*s  ", countWidth, display.Count(taken.Count)))), widget.Plain(taken.Label))
	}
	doc.Text(theme.Faint, display.Funnel(shown.Counts))
}

func describeRows(doc *widget.Doc, shown model.Preview, column int) (moreColumns bool) {
	if shown.Uncounted == "" {
		doc.Gap()
		moreColumns = doc.Sample(shown.Sample, column)
	}
	doc.Heading("SQL", "")
	doc.Text(theme.Plain, shown.SQL)
	return moreColumns
}
