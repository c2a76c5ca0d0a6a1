package tui

import (
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"crowdpick/tui/keys"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

const wheelLines = 3

// point handles the mouse. It never answers a dialog, so a stray click confirms nothing.
func (r *root) point(event tea.MouseMsg) tea.Cmd {
	if event.Action != tea.MouseActionPress || r.width < minWidth || r.height < minHeight {
		return nil
	}
	r.tour.steers, r.tour.opening = false, false
	switch {
	case event.Button == tea.MouseButtonWheelDown:
		return r.scroll(keys.Down, tea.KeyDown)
	case event.Button == tea.MouseButtonWheelUp:
		return r.scroll(keys.Up, tea.KeyUp)
	case event.Button != tea.MouseButtonLeft || r.dialog() != nil:
		return nil
	case event.Y == 0:
		return r.clickTab(event.X)
	}
	target, ok := r.top().(ui.Clickable)
	if !ok {
		return nil
	}
	cmd, again := target.Click(strings.Split(ansi.Strip(r.View()), "\n"), event.X, event.Y)
	if r.outcome = (outcome{}); again {
		return r.runKey(keys.Open)
	}
	return cmd
}

func (r *root) scroll(key *keys.Key, arrow tea.KeyType) tea.Cmd {
	switch dialog := r.dialog().(type) {
	case nil:
		var cmds []tea.Cmd
		for range wheelLines {
			cmds = append(cmds, r.runKey(key))
		}
		return tea.Batch(cmds...)
	case *widget.Picker:
		return dialog.Press(tea.KeyMsg{Type: arrow})
	}
	return nil
}

// clickTab finds the tabs in the header as drawn, since that takes several shapes.
func (r *root) clickTab(x int) tea.Cmd {
	header, from := ansi.Strip(r.header()), 0
	for i, tab := range r.tabs {
		label := strconv.Itoa(i + 1)
		from += max(strings.Index(header[from:], label), 0)
		if named := label + " " + tab.Title(); strings.HasPrefix(header[from:], named) {
			label = named
		}
		if left := ansi.StringWidth(header[:from]); x >= left-1 && x <= left+ansi.StringWidth(label) {
			r.outcome = outcome{}
			return r.switchTo(i)
		}
		from += len(label)
	}
	return nil
}
