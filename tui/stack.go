package tui

import (
	"io"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// goodNewsLasts is how long a success stays on screen. Anything else stays until the next key.
const goodNewsLasts = 8 * time.Second

// outcome is the line that says what the last action did.
type outcome struct {
	widget.Span
	until time.Time
}

func (r *root) top() ui.Screen { return r.stack[len(r.stack)-1] }

func (r *root) tab() int { return slices.Index(r.tabs, r.stack[0]) }

func (r *root) switchTo(tab int) tea.Cmd {
	return leaving(r.stack, func() tea.Cmd { return r.openTab(tab) })
}

func (r *root) openTab(tab int) tea.Cmd {
	r.stack = nil
	return r.Open(r.tabs[(tab+len(r.tabs))%len(r.tabs)])
}

// place gives where in the stack the topmost place is, or -1.
func (r *root) place() int {
	for at, screen := range slices.Backward(r.stack) {
		if slices.Contains(r.places, screen) {
			return at
		}
	}
	return -1
}

func (r *root) openPlace(screen ui.Screen) tea.Cmd {
	r.places = append(slices.DeleteFunc(r.places, func(old ui.Screen) bool { return !slices.Contains(r.stack, old) }), screen)
	return r.Open(screen)
}

// leavePlace closes the topmost place before then runs, so that jumps do not pile up. One with a draft above it stays, to come back to.
func (r *root) leavePlace(then func() tea.Cmd) tea.Cmd {
	at := r.place()
	if at < 0 || slices.ContainsFunc(r.stack[at+1:], func(screen ui.Screen) bool { _, guards := screen.(ui.Guard); return guards }) {
		return then()
	}
	place := r.stack[at]
	return leaving([]ui.Screen{place}, func() tea.Cmd {
		r.Leave(place)
		return then()
	})
}

// leaving runs leave once each of the screens, from the top down, has let the operator go.
func leaving(screens []ui.Screen, leave func() tea.Cmd) tea.Cmd {
	for _, screen := range screens {
		if guard, ok := screen.(ui.Guard); ok {
			then := leave
			leave = func() tea.Cmd { return guard.Leaving(then) }
		}
	}
	return leave()
}

// dialog gives the dialog that has the keys, or nil. One that a late reply opens waits its turn.
func (r *root) dialog() ui.Dialog {
	if len(r.dialogs) == 0 {
		return nil
	}
	return r.dialogs[0]
}

// Open implements ui.Frame.
func (r *root) Open(screen ui.Screen) tea.Cmd {
	r.stack = append(r.stack, screen)
	return screen.Refresh()
}

// Leave implements ui.Frame. What was opened from the screen goes with it.
func (r *root) Leave(screen ui.Screen) {
	if at := slices.Index(r.stack, screen); at > 0 {
		r.stack = r.stack[:at]
	}
}

func (r *root) back() tea.Cmd {
	top := r.top()
	return leaving([]ui.Screen{top}, func() tea.Cmd {
		r.Leave(top)
		return r.top().Refresh()
	})
}

// Show implements ui.Frame.
func (r *root) Show(dialog ui.Dialog) { r.dialogs = append(r.dialogs, dialog) }

// Close implements ui.Frame.
func (r *root) Close(dialog ui.Dialog) bool {
	at := slices.Index(r.dialogs, dialog)
	if at >= 0 {
		r.dialogs = slices.Delete(r.dialogs, at, at+1)
	}
	return at >= 0
}

// Done implements ui.Frame.
func (r *root) Done(text string) tea.Cmd {
	r.outcome = outcome{widget.Styled(theme.Good, "✓ "+text), r.env.Now.Add(goodNewsLasts)}
	return r.top().Refresh()
}

// Fail implements ui.Frame.
func (r *root) Fail(err error) tea.Cmd {
	r.outcome = outcome{Span: widget.Styled(theme.Bad, "✗ "+err.Error())}
	return r.top().Refresh()
}

// Warn implements ui.Frame.
func (r *root) Warn(text string) { r.outcome = outcome{Span: widget.Styled(theme.Warning, "! "+text)} }

// Copy implements ui.Frame. OSC 52 reaches the operator's own clipboard, also over SSH.
func (r *root) Copy(text, outcome string) tea.Cmd {
	terminal := r.terminal
	return func() tea.Msg {
		_, err := io.WriteString(terminal, ansi.SetSystemClipboard(text))
		return ui.Reply(func() tea.Cmd { return r.env.Report(outcome, err) })
	}
}
