package builder

import (
	"cmp"
	"strings"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/draft"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// Differences makes a screen of the lines of a difference.
func Differences(title string, lines []display.DiffLine) ui.Screen {
	return widget.NewPage(title, func(doc *widget.Doc) { DescribeDiff(doc, lines) })
}

// DescribeDiff adds the lines of a difference, with phones and emails masked.
func DescribeDiff(doc *widget.Doc, lines []display.DiffLine) {
	if len(lines) == 0 {
		doc.Add(widget.Faint(lang.T("No difference.")))
	}
	for _, line := range lines {
		sign, style := "  ", theme.Faint
		switch line.Change {
		case display.Removed:
			sign, style = "− ", theme.Bad
		case display.Added:
			sign, style = "+ ", theme.Good
		}
		doc.Hang(widget.Line(widget.Styled(style, sign)), widget.Styled(style, model.MaskText(line.Text)))
	}
}

// changedLines gives the first few lines that differ, with phones and emails masked.
func changedLines(before, after model.RuleSpec) string {
	const most, widest = 8, 64
	if opened, err := draft.Open(after); err == nil {
		after = opened.Spec() // As the builder holds it, so that only real changes show.
	}
	var lines []string
	for _, line := range display.RuleDiff(before, after) {
		switch text := model.Shorten(model.MaskText(strings.TrimSpace(line.Text)), widest); line.Change {
		case display.Removed:
			lines = append(lines, "− "+text)
		case display.Added:
			lines = append(lines, "+ "+text)
		}
	}
	if len(lines) > most {
		lines = append(lines[:most], lang.F("… and %d more", len(lines)-most))
	}
	return cmp.Or(strings.Join(lines, "\n"), lang.T("No setting differs."))
}
