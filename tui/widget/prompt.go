package widget

import (
	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
)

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
