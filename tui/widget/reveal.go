package widget

import (
	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/lang"
	"crowdpick/tui/keys"
	"crowdpick/tui/ui"
)

func (l *List[T]) revealAction() ui.Action {
	if l.reveal {
		return ui.Action{Key: keys.Reveal, Word: lang.T("mask"), Run: l.mask}
	}
	action := ui.Action{Key: keys.Reveal, Run: func() tea.Cmd {
		l.reveal = true
		return l.loader.Restart()
	}}
	if len(l.rows) == 0 {
		action.Why = lang.T("there is no row")
	}
	return action
}

// mask drops the revealed rows at once, so that they do not stay on screen if the server is away.
func (l *List[T]) mask() tea.Cmd {
	current, ok := l.Current()
	cmd := l.ask(l.query)
	if ok {
		l.Seek(l.ID(current))
	}
	return cmd
}

// Masking makes keys that change the rows end a reveal, since revealed rows would not show the change.
func (l *List[T]) Masking(actions ...ui.Action) []ui.Action {
	for i, action := range actions {
		if l.reveal {
			actions[i].Run = func() tea.Cmd { return tea.Batch(l.mask(), action.Run()) }
		}
	}
	return actions
}
