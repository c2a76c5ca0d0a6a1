// Package ui is the contract between the console's frame and its screens.
package ui

import (
	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/model"
	"crowdpick/tui/keys"
)

// Screen is one view of the stack. Only the top one gets keys and follows changes.
type Screen interface {
	// Title names the screen in its tab and in the trail of the stack.
	Title() string
	// Refresh reads the screen's data again. The frame calls it whenever the screen comes to the top.
	Refresh() tea.Cmd
	// Follows reports whether a change calls for a Refresh.
	Follows(model.Change) bool
	// Actions lists the screen's keys as things stand, the most used first.
	Actions() []Action
	// View draws exactly height lines of width cells.
	View(width, height int) []string
}

// Still is embedded by a Screen that has nothing to read again.
type Still struct{}

// Refresh implements Screen.
func (Still) Refresh() tea.Cmd { return nil }

// Follows implements Screen.
func (Still) Follows(model.Change) bool { return false }

// Guard is a Screen with something to settle before the operator leaves it.
type Guard interface {
	// Leaving runs leave, at once or after asking, unless the operator chooses to stay.
	Leaving(leave func() tea.Cmd) tea.Cmd
}

// Poller is a Screen whose data may grow with no change to announce it.
type Poller interface {
	// Polls reports whether it wants a Refresh every few seconds.
	Polls() bool
}

// Clickable is a Screen with rows that the mouse can choose.
type Clickable interface {
	// Click takes a click on a cell of the window, whose lines are given as plain text.
	// It reports whether the row was under the cursor already, in which case the frame opens it.
	Click(window []string, x, y int) (cmd tea.Cmd, again bool)
}

// Dialog takes every key until it closes itself.
type Dialog interface {
	Press(tea.KeyMsg) tea.Cmd
	Keys() []*keys.Key
	// View draws at most height lines of at most width cells.
	View(width, height int) []string
}

// Action is what a key does on a screen.
type Action struct {
	Key *keys.Key
	// Word, if set, replaces the key's own in the footer, as "resume" does "pause".
	Word string
	// Help, if set, replaces the key's own in the help and under :.
	Help string
	// Why, if set, says why the key does not apply just now.
	Why string
	Run func() tea.Cmd
}

// Do makes an Action of a function that starts nothing.
func Do(key *keys.Key, run func()) Action {
	return Action{Key: key, Run: func() tea.Cmd { run(); return nil }}
}

// Frame is what screens may ask of the root model. Each call takes effect at once, so that
// keys typed ahead reach the screen or dialog that they were meant for.
type Frame interface {
	Open(Screen) tea.Cmd
	// Leave takes a screen off the stack, as when its subject is deleted.
	Leave(Screen)
	Show(Dialog)
	// Close reports whether the dialog was still open.
	Close(Dialog) bool
	// Done shows an action's outcome and refreshes the top screen; Fail does so for a failure.
	Done(outcome string) tea.Cmd
	Fail(error) tea.Cmd
	// Warn says why nothing was done.
	Warn(text string)
	Copy(text, outcome string) tea.Cmd
}
