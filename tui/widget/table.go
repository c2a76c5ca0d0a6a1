package widget

import (
	"maps"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
)

const (
	gutterWidth = 2
	columnGap   = 2
)

// Column describes one column of a Table.
type Column[T any] struct {
	Title string
	// Width is the least that the column gets, and Grow its share of what is left over.
	Width, Grow int
	// Most, if set, lets it widen to its longest cell in view, up to so many cells, before any other grows.
	Most  int
	Right bool
	// Names are cut in the middle, and all else at the end.
	Names bool
	// Extra columns are shown only where there is room, the leftmost first.
	Extra bool
	// Spills lets a cell run on into the next column where that is empty.
	Spills bool
	// Sort, if set, is how the server sorts a List by this column, in the direction that is offered first.
	Sort model.Sort
	Cell func(T) Span
}

// Table shows rows with a cursor and marks, both of which stay on their items when the rows change.
type Table[T any] struct {
	Columns []Column[T]
	ID      func(T) string

	rows []T
	// shown and header are the columns and their line of titles, as last drawn.
	shown  []Column[T]
	header string
	// marked numbers the marks in the order in which they were made, of which there have been marks.
	marked                     map[string]int
	marks, cursor, top, height int
}

// Set replaces the rows. A mark on a row that is gone goes too, so no action reaches an unseen item.
func (t *Table[T]) Set(rows []T) {
	places := make(map[string]int, len(rows))
	for i, row := range rows {
		places[t.ID(row)] = i
	}
	if current, ok := t.Current(); ok {
		if at, found := places[t.ID(current)]; found {
			if t.top > 0 {
				t.top += at - t.cursor
			}
			t.cursor = at
		}
	}
	maps.DeleteFunc(t.marked, func(id string, _ int) bool { _, found := places[id]; return !found })
	t.rows = rows
	t.move(0)
}

// Rows gives all rows.
func (t *Table[T]) Rows() []T { return t.rows }

// Current gives the row under the cursor, if there is one.
func (t *Table[T]) Current() (row T, ok bool) {
	if len(t.rows) == 0 {
		return row, false
	}
	return t.rows[t.cursor], true
}

// Targets gives the rows that an action applies to: those marked, in the order marked, or else the one under the cursor.
func (t *Table[T]) Targets() []T {
	if current, ok := t.Current(); ok && len(t.marked) == 0 {
		return []T{current}
	}
	targets := slices.DeleteFunc(slices.Clone(t.rows), func(row T) bool { return !t.isMarked(row) })
	slices.SortFunc(targets, func(a, b T) int { return t.marked[t.ID(a)] - t.marked[t.ID(b)] })
	return targets
}

func (t *Table[T]) isMarked(row T) bool { return t.marked[t.ID(row)] > 0 }

// Unmark clears the marks.
func (t *Table[T]) Unmark() { t.marked = nil }

func (t *Table[T]) move(by int) { t.cursor = max(0, min(t.cursor+by, len(t.rows)-1)) }

// Moves gives the keys that move the cursor.
func (t *Table[T]) Moves() []ui.Action { return Moves(t.height, len(t.rows), t.move) }

// Marks gives the keys that mark and unmark.
func (t *Table[T]) Marks() []ui.Action {
	actions := []ui.Action{ui.Do(keys.Mark, t.toggle), ui.Do(keys.MarkAll, t.toggleAll)}
	if len(t.rows) == 0 {
		actions[0].Why, actions[1].Why = lang.T("there is no row"), lang.T("there is no row")
	}
	if len(t.marked) > 0 {
		unmark := ui.Do(keys.Back, t.Unmark)
		unmark.Word = lang.T("unmark")
		actions = slices.Insert(actions, 0, unmark)
	}
	return actions
}

func (t *Table[T]) mark(row T) {
	if t.marked == nil {
		t.marked = map[string]int{}
	}
	if !t.isMarked(row) {
		t.marks++
		t.marked[t.ID(row)] = t.marks
	}
}

func (t *Table[T]) toggle() {
	if row := t.rows[t.cursor]; t.isMarked(row) {
		delete(t.marked, t.ID(row))
	} else {
		t.mark(row)
	}
	t.move(1)
}

func (t *Table[T]) toggleAll() {
	if len(t.marked) == len(t.rows) {
		t.Unmark()
		return
	}
	for _, row := range t.rows {
		t.mark(row)
	}
}

// Marked says how many rows are marked, or "" if none is.
func (t *Table[T]) Marked() string {
	if len(t.marked) == 0 {
		return ""
	}
	return lang.F("%s marked", display.Count(int64(len(t.marked))))
}

// View draws the header and the rows in view, in at most height lines.
func (t *Table[T]) View(width, height int) []string {
	t.height = max(height-1, 1)
	t.top = max(0, min(t.top, t.cursor, len(t.rows)-t.height), t.cursor-t.height+1)
	columns := t.layout(width - gutterWidth)
	titles := make([]string, len(columns))
	for i, column := range columns {
		titles[i] = column.fit(column.Title)
	}
	t.header = Line(Faint(spaces(gutterWidth) + strings.Join(titles, spaces(columnGap))))
	t.shown = columns
	lines := []string{t.header}
	for at := t.top; at < min(len(t.rows), t.top+t.height); at++ {
		lines = append(lines, t.line(at, columns))
	}
	return lines
}

func (t *Table[T]) line(at int, columns []Column[T]) string {
	spans := []Span{Styled(theme.Accent, " "), Styled(theme.Warning, " ")}
	if t.isMarked(t.rows[at]) {
		spans[1].Text = "*"
	}
	for i := 0; i < len(columns); i++ {
		column, first := columns[i], i == 0
		cell := column.Cell(t.rows[at])
		if column.Spills && i+1 < len(columns) && columns[i+1].Cell(t.rows[at]).Text == "" {
			i++
			column.Width += columnGap + columns[i].Width
		}
		if cell.Text = column.fit(cell.Text); !first {
			cell.Text = spaces(columnGap) + cell.Text
		}
		spans = append(spans, cell)
	}
	if at == t.cursor {
		spans[0].Text = "▸"
		for i := range spans {
			spans[i].Style = spans[i].Style.Inherit(theme.Selected)
		}
	}
	return Line(spans...)
}

func (c Column[T]) fit(text string) string {
	if c.Names {
		text = Abridge(text, c.Width)
	}
	if text = display.Text(text); c.Right {
		text = spaces(c.Width-ansi.StringWidth(text)) + text
	}
	return Fit(text, c.Width)
}

// layout chooses the columns that fit and shares out the rest of the width.
func (t *Table[T]) layout(width int) []Column[T] {
	spare, shares := width+columnGap, 0
	for _, column := range t.Columns {
		if !column.Extra {
			spare -= column.Width + columnGap
		}
	}
	columns := slices.Clone(t.Columns)
	for i, column := range columns {
		more := max(0, min(t.wanted(column)-column.Width, spare))
		columns[i].Width, spare = column.Width+more, spare-more
	}
	// A column that grows holds names, which matter more than any extra, so some room is kept for them.
	reserve := width / 6
	var shown []Column[T]
	for _, column := range columns {
		if column.Extra {
			if spare-reserve < column.Width+columnGap {
				continue
			}
			spare -= column.Width + columnGap
		}
		shown, shares = append(shown, column), shares+column.Grow
	}
	for i := range shown {
		if shown[i].Grow > 0 {
			part := spare * shown[i].Grow / shares
			spare, shares = spare-part, shares-shown[i].Grow
			shown[i].Width += part
		}
	}
	return shown
}

func (t *Table[T]) wanted(column Column[T]) (width int) {
	for at := t.top; column.Most > 0 && at < min(len(t.rows), t.top+t.height); at++ {
		width = max(width, ansi.StringWidth(column.Cell(t.rows[at]).Text))
	}
	return min(width, column.Most)
}

// Grid draws rows of text under a header, each column as wide as its content within a limit.
// It reports how many columns fit in width.
func Grid(header []string, rows [][]string, width int) (lines []string, shown int) {
	const widest = 32
	lines = make([]string, 1+len(rows))
	for used := 0; shown < len(header); shown++ {
		cells := []string{Line(Faint(header[shown]))}
		for _, row := range rows {
			cells = append(cells, Line(Plain(lineAt(row, shown))))
		}
		size := 0
		for _, cell := range cells {
			size = max(size, min(ansi.StringWidth(cell), widest))
		}
		if used+size > width && shown > 0 {
			break
		}
		for i, cell := range cells {
			lines[i] += spaces(min(used, columnGap)) + Fit(cell, size)
		}
		used += size + columnGap
	}
	return lines, shown
}
