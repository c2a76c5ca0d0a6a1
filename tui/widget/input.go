package widget

import (
	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"crowdpick/tui/theme"
)

// input is one line of typed text. It draws its own cursor, which NO_COLOR would otherwise hide.
type input struct {
	textinput.Model
	// proposed text is replaced by the first letter typed, and kept by any other key.
	proposed bool
}

func newInput(text string) input {
	model := textinput.New()
	model.KeyMap.Paste.SetEnabled(false) // Over SSH that would be the server's clipboard.
	model.Cursor.SetMode(cursor.CursorStatic)
	model.SetValue(text)
	model.Focus()
	return input{Model: model}
}

func (in *input) press(press tea.KeyMsg) {
	if in.proposed && press.Type == tea.KeyRunes && !press.Alt {
		in.SetValue("")
	}
	in.proposed = false
	in.Model, _ = in.Update(press)
}

func (in *input) view(width int) string {
	style := theme.Plain
	if in.proposed {
		style = theme.Selected
	}
	letters := []rune(in.Value())
	before := Line(Styled(style, string(letters[:in.Position()])), Styled(theme.Accent, "▏"))
	if over := ansi.StringWidth(before) - width; over > 0 {
		before = ansi.TruncateLeft(before, over+2, "…")
	}
	return ansi.Truncate(before+Line(Plain(string(letters[in.Position():]))), width, "")
}
