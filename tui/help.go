package tui

import (
	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// help lists the keys of the screen that it was opened from.
type help struct {
	widget.Pane
	about           string
	own, everywhere []ui.Action
}

func (h *help) Title() string             { return lang.T("Help") }
func (h *help) Refresh() tea.Cmd          { return nil }
func (h *help) Follows(model.Change) bool { return false }

func (h *help) View(width, height int) []string {
	content := widget.Flow(widget.Inner(width), func(doc *widget.Doc) {
		doc.Heading(h.about, "")
		explain(doc, h.own, false)
	}, func(doc *widget.Doc) {
		doc.Heading(lang.T("Everywhere"), "")
		explain(doc, h.everywhere, false)
		doc.Heading(lang.T("Moving"), "")
		explain(doc, h.everywhere, true)
		explain(doc, h.own, true)
	})
	return h.Pane.View(lang.T("Help"), content, width, height)
}

func explain(doc *widget.Doc, actions []ui.Action, moves bool) {
	const keyWidth = 11
	for _, action := range actions {
		if action.Key.Moves != moves {
			continue
		}
		text := widget.Plain(lang.T(action.Key.Help))
		if action.Why != "" {
			text = widget.Faint(lang.F("%s (not now: %s)", lang.T(action.Key.Help), action.Why))
		}
		doc.Hang(widget.Fit(widget.Line(widget.Styled(theme.Accent, action.Key.Label)), keyWidth), text)
	}
}
