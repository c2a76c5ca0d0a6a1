package widget

import (
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/ui"
)

// sortActions offers the sorts that the columns name, if any does.
func (l *List[T]) sortActions() []ui.Action {
	if !slices.ContainsFunc(l.Columns, func(column Column[T]) bool { return column.Sort != "" }) {
		return nil
	}
	return []ui.Action{ui.Do(keys.Sort, l.askSort)}
}

func (l *List[T]) askSort() {
	choices := []Choice{{Label: lang.T("newest"), Note: lang.T("the usual order"), Run: func() tea.Cmd { return l.sortBy("") }}}
	for _, column := range l.Columns {
		if column.Sort == "" {
			continue
		}
		for _, sort := range []model.Sort{column.Sort, column.Sort.Reversed()} {
			note := lang.T("lowest first")
			if sort.Descends() {
				note = lang.T("highest first")
			}
			choices = append(choices, Choice{Label: sortWords(sort), Note: note, Run: func() tea.Cmd { return l.sortBy(sort) }})
		}
	}
	l.env.Show(NewPicker(l.env, lang.T("Sort by"), choices, 0))
}

func (l *List[T]) sortBy(sort model.Sort) tea.Cmd {
	l.sort = sort
	cmd := l.ask(l.query)
	l.sought = ""
	return cmd
}

func sortWords(sort model.Sort) string {
	if sort.Descends() {
		return fmt.Sprintf("%s ↓", lang.T(string(sort.Column())))
	}
	return fmt.Sprintf("%s ↑", lang.T(string(sort)))
}
