package screen

import (
	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/lang"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// detail is what the screens of one record share: a pane that scrolls, and the record kept fresh.
type detail[T any] struct {
	widget.Pane
	desk *desk
	data *ui.Loader[T]
}

// newDetail shows what is known until fetch has answered.
func newDetail[T any](d *desk, known T, fetch ui.Work[T]) detail[T] {
	data := ui.NewLoader(d.Env, func() ui.Work[T] { return fetch }, nil)
	data.Value = known
	return detail[T]{desk: d, data: data}
}

func (s *detail[T]) Refresh() tea.Cmd { return s.data.Refresh() }

// draw sets two parts side by side if there is room, and says so if they are stale.
func (s *detail[T]) draw(title string, width, height int, left, right func(*widget.Doc)) []string {
	return s.View(title, widget.Flow(widget.Inner(width), func(doc *widget.Doc) {
		describeStale(doc, s.data.Err)
		left(doc)
	}, right), width, height)
}

// pending stands in for a record that has not arrived, or is gone.
func (s *detail[T]) pending(title string, width, height int) []string {
	return s.View(title, widget.Pending(s.data.Err, widget.Inner(width)), width, height)
}

func describeStale(doc *widget.Doc, err error) {
	if err != nil {
		doc.Text(theme.Bad, lang.F("✗ Stale: %s", err.Error()))
	}
}

// openReport opens what work gives, once that has arrived.
func openReport[T any](d *desk, title string, work ui.Work[T], write func(*widget.Doc, T)) tea.Cmd {
	return ui.Ask(d.Env, work, func(result T) tea.Cmd {
		return d.Open(widget.NewPage(title, func(doc *widget.Doc) { write(doc, result) }))
	})
}
