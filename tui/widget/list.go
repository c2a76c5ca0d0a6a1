package widget

import (
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
)

// lookAhead is how far the cursor goes into the page read ahead before more is fetched.
const lookAhead = model.DefaultPageSize / 2

// Query is what a List asks of the server.
type Query struct {
	model.Page
	Search string
	Faults bool
	Sort   model.Sort
	Reveal bool
}

// Finds applies Search to a row of a short list, which the server gives whole.
func (q Query) Finds(text string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(q.Search))
}

// ListSpec is what sets one list screen apart from the others.
type ListSpec[T any] struct {
	Title   string
	Columns []Column[T]
	ID      func(T) string
	Fetch   func(context.Context, Query) (model.List[T], error)
	// Summary describes the row under the cursor, and gives the title of its pane.
	Summary func(*Doc, T) string
	// Count, if set, words the rows for the title in place of their number.
	Count func([]T) string
	// Empty says what to do first.
	Empty string
	// HasFaults offers the faults-only filter, and HasMarks the marking of rows.
	HasFaults, HasMarks bool
	// HasReveal offers the rows unmasked, which Fetch then asks for.
	HasReveal bool
	// NoSearch is for rows that cannot be searched, and SearchHelp for those that take a special text.
	NoSearch   bool
	SearchHelp string
}

// List is a Table that the server pages and filters, above a summary of the current row.
type List[T any] struct {
	Table[T]
	env  *ui.Env
	spec ListSpec[T]
	// query holds the filters, which esc clears, and sort the order, which it does not.
	query  Query
	sort   model.Sort
	loader *ui.Loader[model.List[T]]
	// sought is the ID of the row that the cursor goes to once that row arrives.
	sought string
	// reveal is true while the rows are asked for unmasked.
	reveal bool
	// planned is the row that the latest fetch read a page past.
	planned int
}

// NewList makes a List.
func NewList[T any](env *ui.Env, spec ListSpec[T]) *List[T] {
	list := &List[T]{Table: Table[T]{Columns: spec.Columns, ID: spec.ID}, env: env, spec: spec}
	list.loader = ui.NewLoader(env, list.plan, func() tea.Cmd {
		if err := list.loader.Err; err != nil && list.reveal {
			return tea.Batch(list.mask(), env.Fail(err))
		}
		list.Set(list.distinct(list.loader.Value.Items))
		if at := slices.IndexFunc(list.rows, func(row T) bool { return spec.ID(row) == list.sought }); at >= 0 {
			list.cursor, list.sought = at, ""
		}
		return nil
	})
	return list
}

// distinct drops the second sight of a row whose place in the sort changed between two pages.
func (l *List[T]) distinct(rows []T) []T {
	seen := make(map[string]bool, len(rows))
	return slices.DeleteFunc(rows, func(row T) bool {
		again := seen[l.ID(row)]
		seen[l.ID(row)] = true
		return again
	})
}

// Title implements ui.Screen.
func (l *List[T]) Title() string { return l.spec.Title }

// Refresh implements ui.Screen. It leaves revealed rows alone: a reveal is audited, so it is never repeated unasked.
func (l *List[T]) Refresh() tea.Cmd {
	if l.reveal {
		return nil
	}
	return l.loader.Refresh()
}

// Seek takes the cursor to a row that is about to arrive, unless the operator moves it first.
func (l *List[T]) Seek(id string) { l.sought = id }

// plan reads from the top to a page past the cursor and the marks, so the rows never have a gap.
func (l *List[T]) plan() ui.Work[model.List[T]] {
	deepest, anchor := -1, ""
	for i, row := range l.rows {
		if i == l.cursor || l.isMarked(row) {
			deepest, anchor = i, l.ID(row)
		}
	}
	l.planned = deepest
	query, spec, wanted := l.query, l.spec, max(deepest, 0)+model.DefaultPageSize
	query.Sort, query.Reveal = l.sort, l.reveal
	return func(ctx context.Context) (model.List[T], error) {
		var all model.List[T]
		for extended := false; ; {
			query.Page = model.Page{Limit: min(wanted-len(all.Items), model.MaxPageSize), Cursor: all.Next}
			page, err := spec.Fetch(ctx, query)
			all = model.List[T]{Items: append(all.Items, page.Items...), Next: page.Next}
			if err != nil || all.Next == "" {
				return all, err
			}
			if len(all.Items) < wanted {
				continue
			}
			if extended || deepest < 0 || slices.ContainsFunc(all.Items, func(row T) bool { return spec.ID(row) == anchor }) {
				return all, nil
			}
			// A burst of new rows may have pushed the operator's row further down.
			extended, wanted = true, len(all.Items)+model.MaxPageSize
		}
	}
}

// ask changes the filter, and masks. The old rows go at once, so that a key typed ahead cannot act on one of them.
func (l *List[T]) ask(query Query) tea.Cmd {
	if l.sought = ""; query == (Query{}) && len(l.rows) > 0 {
		l.Seek(l.ID(l.rows[l.cursor]))
	}
	l.query, l.reveal, l.loader.Loaded, l.loader.Value = query, false, false, model.List[T]{}
	l.Set(nil)
	return l.loader.Restart()
}

// Actions gives the keys that filter, reveal, sort, mark and move.
func (l *List[T]) Actions() []ui.Action {
	var actions []ui.Action
	if !l.spec.NoSearch {
		actions = append(actions, ui.Action{Key: keys.Filter, Help: l.spec.SearchHelp, Run: l.filter})
	}
	if l.spec.HasReveal {
		actions = append(actions, l.revealAction())
	}
	if l.spec.HasFaults {
		actions = append(actions, ui.Action{Key: keys.Faults, Run: func() tea.Cmd {
			return l.ask(Query{Search: l.query.Search, Faults: !l.query.Faults})
		}})
	}
	actions = append(actions, l.sortActions()...)
	if l.spec.HasMarks {
		actions = append(actions, l.Marks()...)
	}
	if l.query != (Query{}) {
		actions = append(actions, ui.Action{Key: keys.Back, Word: lang.T("show all"), Run: func() tea.Cmd { return l.ask(Query{}) }})
	}
	for _, move := range l.Moves() {
		actions = append(actions, ui.Action{Key: move.Key, Run: func() tea.Cmd {
			move.Run()
			return l.moved()
		}})
	}
	return actions
}

// moved reads ahead of a cursor that the operator has moved.
func (l *List[T]) moved() tea.Cmd {
	if l.sought = ""; l.cursor > l.planned+lookAhead {
		return l.loader.Refresh()
	}
	return nil
}

func (l *List[T]) filter() tea.Cmd {
	l.env.Show(NewPrompt(l.env, "/", l.query.Search, func(text string) tea.Cmd {
		return l.ask(Query{Search: text, Faults: l.query.Faults})
	}))
	return nil
}

// View implements ui.Screen.
func (l *List[T]) View(width, height int) []string {
	const roomForSummary = 16
	current, ok := l.Current()
	if !ok {
		return Box(l.spec.Title, l.note(), l.emptiness(Inner(width)), width, height)
	}
	var summary []string
	if height >= roomForSummary {
		doc := Doc{Width: Inner(width)}
		title := l.spec.Summary(&doc, current)
		summary = Box(title, Span{}, doc.Lines, width, max(7, min(height/4, 9)))
	}
	height -= len(summary)
	return append(Box(l.spec.Title+" "+l.count(), l.note(), l.Table.View(Inner(width), height-2), width, height), summary...)
}

func (l *List[T]) count() string {
	switch {
	case l.spec.Count != nil:
		return l.spec.Count(l.rows)
	case l.loader.Value.Next != "":
		return display.Count(int64(len(l.rows))) + "+"
	}
	return display.Count(int64(len(l.rows)))
}

func (l *List[T]) note() Span {
	if l.loader.Err != nil && l.loader.Loaded {
		return Styled(theme.Bad, lang.T("stale"))
	}
	var notes []string
	if marked := l.Marked(); marked != "" {
		notes = append(notes, marked)
	}
	if l.reveal {
		notes = append(notes, lang.T("revealed, audited and not refreshed"))
	}
	if l.sort != "" {
		notes = append(notes, sortWords(l.sort))
	}
	if l.query.Faults {
		notes = append(notes, lang.T("! faults only"))
	}
	if l.query.Search != "" {
		notes = append(notes, "/ "+l.query.Search)
	}
	return Styled(theme.Warning, strings.Join(notes, " · "))
}

func (l *List[T]) emptiness(width int) []string {
	if !l.loader.Loaded {
		return Pending(l.loader.Err, width)
	}
	doc := Doc{Width: width, Lines: []string{""}}
	if l.query == (Query{}) {
		doc.Text(theme.Plain, l.spec.Empty)
	} else {
		doc.Text(theme.Plain, lang.F("Nothing matches. Press %s to show all.", keys.Back.Label))
	}
	return doc.Lines
}

// Pending stands in for data that has not arrived: it is on its way, or err says why not.
func Pending(err error, width int) []string {
	doc := Doc{Width: width}
	if err != nil {
		doc.Text(theme.Bad, "✗ "+err.Error())
	} else {
		doc.Text(theme.Faint, lang.T("Loading…"))
	}
	return doc.Lines
}
