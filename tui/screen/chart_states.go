package screen

import (
	"strings"

	"github.com/charmbracelet/lipgloss"

	"crowdpick/internal/display"
	"crowdpick/internal/model"
	"crowdpick/tui/theme"
	"crowdpick/tui/widget"
)

// The drawings of model.PullMachine and model.PushMachine. An arrow from nowhere is a new package.
var (
	pullDiagram = widget.Diagram{
		"─► 1111 ─► 2222 ─► 3333 ◄─",
		"   ↕ ▼─────┘ ▼─────┘",
		"   4444 ◄─ 5555 ─► 6666",
	}
	pushDiagram = widget.Diagram{
		"        ┌───────────────▼",
		"0000 ─► 1111 ─► 2222 ─► 5555",
		"↕       ▲ ▲     ▼       ▲",
		"4444 ───┘ └───► 3333 ───┘",
	}
)

func pullStates(counts map[model.PullStatus]int64, width int) []string {
	return drawStates(pullDiagram, counts, display.Status, theme.Status, width)
}

func pushStates(counts map[model.PushStatus]int64, width int) []string {
	style := func(status model.PushStatus) lipgloss.Style { return theme.PushStatus(status, false) }
	return drawStates(pushDiagram, counts, display.PushStatus, style, width)
}

// drawStates shortens the counts if the diagram is too wide, and then gives up its arrows.
func drawStates[S ~int](diagram widget.Diagram, counts map[S]int64, name func(S) string, style func(S) lipgloss.Style, width int) []string {
	var label func(int) string
	for _, write := range []func(int64) string{display.Count, func(n int64) string { return display.Rate(float64(n)) }} {
		label = func(state int) string {
			status := S(state)
			if counts[status] == 0 {
				return widget.Line(widget.Faint(name(status) + " 0"))
			}
			return widget.Line(widget.Styled(style(status), name(status)+" "), widget.Styled(theme.Strong, write(counts[status])))
		}
		if lines := diagram.Draw(label, width); lines != nil {
			return lines
		}
	}
	var lines []string
	for state, shown := 0, 0; state <= int(model.PullDistinctFinish); state++ {
		if _, known := counts[S(state)]; known {
			if shown%2 == 0 {
				lines = append(lines, "")
			}
			lines[shown/2] += widget.Fit(label(state), width/2)
			shown++
		}
	}
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	return lines
}
