package tui

import (
	"slices"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// help lists the keys of the screen that it was opened from.
type help struct {
	ui.Still
	widget.Pane
	about           string
	own, everywhere []ui.Action
}

func (h *help) Title() string { return lang.T("Help") }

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
		doc.Heading(lang.T("Statuses"), "")
		doc.Text(theme.Plain, lang.F("The number in %s is the status's own, as in the API. It counts nothing.", display.Status(model.PullSuccess)))
	})
	return h.Pane.View(lang.T("Help"), content, width, height)
}

// explain lists the keys that apply, and then the others under their reasons.
func explain(doc *widget.Doc, actions []ui.Action, moves bool) {
	const keyWidth = 11
	reasons, byReason := []string{""}, map[string][]ui.Action{}
	for _, action := range actions {
		if action.Key.Moves != moves {
			continue
		}
		if byReason[action.Why] = append(byReason[action.Why], action); !slices.Contains(reasons, action.Why) {
			reasons = append(reasons, action.Why)
		}
	}
	for _, why := range reasons {
		style := theme.Plain
		if why != "" {
			style = theme.Faint
			doc.Gap()
			doc.Text(theme.Warning, lang.F("Not now (%s):", why))
		}
		for _, action := range byReason[why] {
			doc.Hang(widget.Fit(widget.Line(widget.Styled(theme.Accent, action.Key.Label)), keyWidth), widget.Styled(style, helpText(action)))
		}
	}
}
