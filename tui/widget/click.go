package widget

import (
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
)

// locate turns a cell of the window into one of the table, whose header is line 0.
// It looks for the header in the window, so a screen may put the table anywhere.
func (t *Table[T]) locate(window []string, x, y int) (cell, line int, inside bool) {
	header := ansi.Strip(t.header)
	if header == "" || len(t.rows) == 0 {
		return 0, 0, false
	}
	for top, text := range window {
		if before, _, found := strings.Cut(text, header); found {
			cell, line = x-ansi.StringWidth(before), y-top
			return cell, line, cell >= 0 && cell < ansi.StringWidth(header) && line >= 0 && line <= min(t.height, len(t.rows)-t.top)
		}
	}
	return 0, 0, false
}

// Click implements ui.Clickable.
func (t *Table[T]) Click(window []string, x, y int) (cmd tea.Cmd, again bool) {
	_, line, inside := t.locate(window, x, y)
	return nil, inside && t.ClickLine(line)
}

// ClickLine chooses the row that is so many lines below the header, if there is one, and reports whether it was chosen already.
func (t *Table[T]) ClickLine(line int) (again bool) {
	if line < 1 || line > min(t.height, len(t.rows)-t.top) {
		return false
	}
	was := t.cursor
	t.cursor = t.top + line - 1
	return t.cursor == was
}

// Click implements ui.Clickable. On a column's title it sorts by that column, or reverses the sort.
func (l *List[T]) Click(window []string, x, y int) (cmd tea.Cmd, again bool) {
	cell, line, inside := l.locate(window, x, y)
	if !inside {
		return nil, false
	}
	if line > 0 {
		_, again = l.Table.Click(window, x, y)
		return l.moved(), again
	}
	cell -= gutterWidth
	for _, column := range l.shown {
		if cell -= column.Width + columnGap; cell >= 0 {
			continue
		}
		switch column.Sort {
		case "":
			return nil, false
		case l.sort:
			return l.sortBy(l.sort.Reversed()), false
		}
		return l.sortBy(column.Sort), false
	}
	return nil, false
}
