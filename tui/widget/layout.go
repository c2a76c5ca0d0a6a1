// Package widget holds the parts that screens are built of. Each passes the text it is given
// through display.Text, so a screen cannot let stored text steer the terminal by forgetting to.
package widget

import (
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"

	"crowdpick/internal/display"
	"crowdpick/tui/theme"
)

// Wide is the width from which a screen lays its parts side by side.
const Wide = 120

// Span is a piece of one line.
type Span struct {
	Text  string
	Style lipgloss.Style
}

// Styled makes a Span.
func Styled(style lipgloss.Style, text string) Span { return Span{text, style} }

// Plain makes a Span in the terminal's own colour.
func Plain(text string) Span { return Span{text, theme.Plain} }

// Faint makes a Span of lesser weight.
func Faint(text string) Span { return Span{text, theme.Faint} }

// Line draws spans one after another.
func Line(spans ...Span) string {
	var line strings.Builder
	for _, span := range spans {
		if span.Text != "" {
			line.WriteString(span.Style.Render(display.Text(span.Text)))
		}
	}
	return line.String()
}

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

// Fit cuts or pads a drawn line to exactly width cells.
func Fit(line string, width int) string {
	if width <= 0 {
		return ""
	}
	line = ansi.Truncate(line, width, "…")
	return line + spaces(width-ansi.StringWidth(line))
}

// Abridge cuts a name to at most width cells in its middle, since names often differ only at their end.
func Abridge(name string, width int) string {
	name = display.Text(name)
	length := ansi.StringWidth(name)
	if length <= width {
		return name
	}
	tail := ansi.TruncateLeft(name, length-min(width/3, 12), "")
	return ansi.Truncate(name, width-ansi.StringWidth(tail), "…") + tail
}

// Spread puts two drawn lines at the ends of one. The right one gives way.
func Spread(left, right string, width int) string {
	gap := width - ansi.StringWidth(left) - ansi.StringWidth(right)
	if gap < 1 {
		return Fit(left, width)
	}
	return left + spaces(gap) + right
}

func lineAt(lines []string, at int) string {
	if at < len(lines) {
		return lines[at]
	}
	return ""
}

// Beside puts two blocks next to each other, giving the left one leftWidth cells.
func Beside(left []string, leftWidth int, right []string) []string {
	lines := make([]string, max(len(left), len(right)))
	for i := range lines {
		lines[i] = Fit(lineAt(left, i), leftWidth) + lineAt(right, i)
	}
	return lines
}

// Inner is the width that a Box of the given width leaves for its content.
func Inner(width int) int { return width - 4 }

// Box frames content in exactly height lines of width cells, with a title and a note in the top edge.
func Box(title string, note Span, content []string, width, height int) []string {
	left, right := Line(Styled(theme.Heading, " "+title+" ")), ""
	if note.Text != "" {
		right = ansi.Truncate(" "+Line(note)+" ", width*2/3, "… ")
	}
	left = ansi.Truncate(left, width-2-ansi.StringWidth(right), "… ")
	edge := func(n int) string { return strings.Repeat("─", max(n, 0)) }
	rule := edge(width - 2 - ansi.StringWidth(left+right))
	lines := []string{theme.Border.Render("┌") + left + theme.Border.Render(rule) + right + theme.Border.Render("┐")}
	side := theme.Border.Render("│")
	for i := range height - 2 {
		lines = append(lines, side+" "+Fit(lineAt(content, i), Inner(width))+" "+side)
	}
	return append(lines, theme.Border.Render("└"+edge(width-2)+"┘"))[:max(height, 0)]
}

// Dim takes the colour out of lines, for what is stale or behind a dialog.
func Dim(lines []string) []string {
	dimmed := make([]string, len(lines))
	for i, line := range lines {
		dimmed[i] = theme.Faint.Render(ansi.Strip(line))
	}
	return dimmed
}

// Overlay draws a dialog over the middle of a dimmed screen.
func Overlay(screen, dialog []string, width int) []string {
	lines := Dim(screen)
	top := max(0, (len(lines)-len(dialog))/2)
	for i, line := range dialog[:min(len(dialog), len(lines))] {
		under := ansi.Strip(screen[top+i])
		from := (width - ansi.StringWidth(line)) / 2
		to := from + ansi.StringWidth(line)
		left, right := ansi.Truncate(under, from, ""), ansi.TruncateLeft(under, to, "")
		if ansi.StringWidth(right) > width-to {
			right = ansi.TruncateLeft(under, to+1, " ") // The edge falls within a wide letter.
		}
		lines[top+i] = theme.Faint.Render(Fit(left, from)) + line + theme.Faint.Render(right)
	}
	return lines
}

// Stack joins boxes of one width, so that each shares its top edge with the one above.
func Stack(boxes ...[]string) (lines []string) {
	for _, box := range boxes {
		if len(lines) > 0 && len(box) > 0 {
			edge := strings.Replace(box[0], "┌", "├", 1)
			corner := strings.LastIndex(edge, "┐")
			lines[len(lines)-1], box = edge[:corner]+"┤"+edge[corner+len("┐"):], box[1:]
		}
		lines = append(lines, box...)
	}
	return lines
}
