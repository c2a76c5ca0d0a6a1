package widget

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"crowdpick/tui/theme"
)

// Diagram is the sketch of a state machine. A run of one digit stands for the label of that state, and the rest are
// its arrows. Labels may be of any width: the arrows stretch.
type Diagram []string

func isState(mark rune) bool { return mark >= '0' && mark <= '9' }

// Draw gives the diagram with the drawn labels in place, or nil if that is wider than width.
func (d Diagram) Draw(label func(state int) string, width int) []string {
	const mostSlack = 6
	var lines []string
	for slack := range mostSlack {
		starts := d.starts(label, slack)
		if starts[len(starts)-1] > width {
			break
		}
		lines = lines[:0]
		for _, row := range d {
			lines = append(lines, drawRow([]rune(row), starts, label))
		}
	}
	return lines
}

// starts gives the cell at which each column of the sketch begins, and last the whole width.
// The column in which a state ends takes up what its label needs.
func (d Diagram) starts(label func(int) string, slack int) []int {
	var widths []int
	for _, text := range d {
		row, run := []rune(text), 0
		for x, mark := range row {
			if x == len(widths) {
				widths = append(widths, 1)
			}
			if !isState(mark) {
				run = 0
			} else if run++; x+1 == len(row) || row[x+1] != mark {
				widths[x] = max(widths[x], ansi.StringWidth(label(int(mark-'0')))-run+1+slack)
			}
		}
	}
	starts := make([]int, len(widths)+1)
	for x, width := range widths {
		starts[x+1] = starts[x] + width
	}
	return starts
}

func drawRow(row []rune, starts []int, label func(int) string) string {
	var line, arrow strings.Builder
	at, before := 0, ' '
	put := func(mark rune, n int) {
		arrow.WriteString(strings.Repeat(string(mark), max(n, 0)))
		at += max(n, 0)
	}
	for x, mark := range row {
		switch {
		case isState(mark) && mark == before, mark == ' ' && !isState(before):
		case isState(mark):
			put(' ', starts[x]-at)
			text := label(int(mark - '0'))
			line.WriteString(Line(Styled(theme.Faint, arrow.String())) + text)
			arrow.Reset()
			at += ansi.StringWidth(text)
		case mark == ' ', mark == '◄':
			put(mark, 1)
		case mark == '─' && x+1 < len(row):
			put(mark, starts[x+1]-at)
		case mark == '─':
			put(mark, 1)
		default:
			put(' ', starts[x]-at)
			put(mark, 1)
		}
		before = mark
	}
	return line.String() + Line(Styled(theme.Faint, arrow.String()))
}
