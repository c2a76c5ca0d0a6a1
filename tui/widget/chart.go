package widget

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"crowdpick/tui/theme"
)

// Columns draws values from zero up in height lines, each value a column of so many cells. Only zero is left empty.
func Columns(values []float64, cells, height int) []string {
	marks, highest := []rune(" ▁▂▃▄▅▆▇█"), slices.Max(append([]float64{0}, values...))
	steps, gap := len(marks)-1, min(cells/3, 1)
	lines := make([]string, height)
	for _, value := range values {
		level := 0
		if value > 0 {
			level = max(1, int(math.Round(value/highest*float64(height*steps))))
		}
		for y := range lines {
			mark := marks[max(0, min(level-(height-1-y)*steps, steps))]
			lines[y] += strings.Repeat(string(mark), cells-gap) + spaces(gap)
		}
	}
	return lines
}

// Chart draws Columns over an axis, with the highest value written as top and the two ends named below.
// It takes height lines and two more. Values that do not fit are left out, the first ones first.
func Chart(values []float64, top, from, to string, width, height int) []string {
	const widestColumn = 4
	margin := ansi.StringWidth(top)
	room := max(width-margin-2, 1)
	values = values[max(0, len(values)-room):]
	cells := min(room/max(len(values), 1), widestColumn)
	lines := Columns(values, cells, height)
	for y, line := range lines {
		scale := spaces(margin) + " │"
		if y == 0 {
			scale = top + " ┤"
		}
		lines[y] = Line(Faint(scale), Styled(theme.Accent, line))
	}
	length := min(max(cells*len(values), ansi.StringWidth(from+to)+2), room)
	return append(lines, Line(Faint(spaces(margin-1)+"0 └"+strings.Repeat("─", length))), spaces(margin+2)+Spread(Line(Faint(from)), Line(Faint(to)), length))
}

// Pool adds up neighbours, as few as will leave at most n values.
func Pool[N int | float64](values []N, n int) (pooled []N) {
	for chunk := range slices.Chunk(values, max(1, (len(values)+n-1)/max(n, 1))) {
		var sum N
		for _, value := range chunk {
			sum += value
		}
		pooled = append(pooled, sum)
	}
	return pooled
}

// Track draws counts along a line, one cell each: mark for one, a digit for several, and + for more than nine.
func Track(counts []int, mark string) string {
	const most = 9
	var line strings.Builder
	for _, n := range counts {
		switch {
		case n == 0:
			line.WriteString("─")
		case n == 1:
			line.WriteString(mark)
		case n <= most:
			line.WriteString(strconv.Itoa(n))
		default:
			line.WriteString("+")
		}
	}
	return line.String()
}

// Stretch draws the part from..to of a whole in width cells. A part that is not empty gets at least one.
func Stretch(from, to, whole int64, mark string, width int) string {
	if to <= from || width < 1 {
		return ""
	}
	cell := func(n int64) int { return int(math.Round(float64(n) / float64(max(whole, to)) * float64(width))) }
	start := min(cell(max(from, 0)), width-1)
	return spaces(start) + strings.Repeat(mark, max(cell(to)-start, 1))
}

// Spark draws values from zero up, one cell each. Only zero gets the lowest mark.
func Spark(values []float64) string {
	if len(values) == 0 {
		return ""
	}
	marks, highest := []rune("▁▂▃▄▅▆▇█"), slices.Max(values)
	line := make([]rune, len(values))
	for i, value := range values {
		line[i] = marks[0]
		if value > 0 {
			line[i] = marks[1+int(value/highest*float64(len(marks)-2))]
		}
	}
	return string(line)
}
