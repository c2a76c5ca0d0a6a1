package widget

import (
	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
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

// Prompt is a one-line dialog that reports its text as it is typed. The frame shows it below the screen.
type Prompt struct {
	env     *ui.Env
	lead    string
	input   input
	changed func(string) tea.Cmd
}

// NewPrompt makes a Prompt. Dismissing it reports the empty text.
func NewPrompt(env *ui.Env, lead, text string, changed func(string) tea.Cmd) *Prompt {
	return &Prompt{env: env, lead: lead + " ", input: newInput(text), changed: changed}
}

// Keys implements ui.Dialog.
func (p *Prompt) Keys() []*keys.Key { return []*keys.Key{keys.Accept, keys.Clear, keys.Dismiss} }

// Press implements ui.Dialog.
func (p *Prompt) Press(press tea.KeyMsg) tea.Cmd {
	before := p.input.Value()
	switch {
	case keys.Accept.Matches(press), keys.Next.Matches(press):
		p.env.Close(p)
	case keys.Dismiss.Matches(press):
		p.env.Close(p)
		p.input.SetValue("")
	default:
		p.input.press(press)
	}
	if p.input.Value() == before {
		return nil
	}
	return p.changed(p.input.Value())
}

// View implements ui.Dialog.
func (p *Prompt) View(width, _ int) []string {
	return []string{Line(Styled(theme.Heading, p.lead)) + p.input.view(width-len(p.lead))}
}
