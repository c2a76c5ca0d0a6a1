package widget

import (
	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/lang"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
)

// Choice is one answer of a Question or a Picker. With no Run it only closes the dialog.
type Choice struct {
	Label string
	Note  string
	// Also holds more words by which a Picker finds it.
	Also string
	Run  func() tea.Cmd
}

func (c Choice) choose(env *ui.Env, dialog ui.Dialog) tea.Cmd {
	if env.Close(dialog); c.Run == nil {
		return nil
	}
	return c.Run()
}

// Question offers a few answers side by side, and starts on the first.
type Question struct {
	env         *ui.Env
	title, text string
	choices     []Choice
	cursor      int
	// Dismissed is what closing the dialog unanswered does.
	Dismissed Choice
}

// NewQuestion makes a Question.
func NewQuestion(env *ui.Env, title, text string, choices ...Choice) *Question {
	return &Question{env: env, title: title, text: text, choices: choices}
}

// Confirm asks before something that cannot be undone, and starts on Cancel.
func Confirm(env *ui.Env, title, text, verb string, run func() tea.Cmd) *Question {
	return NewQuestion(env, title, text, Choice{Label: lang.T("Cancel")}, Choice{Label: verb, Run: run})
}

// Keys implements ui.Dialog.
func (q *Question) Keys() []*keys.Key { return []*keys.Key{keys.Choose, keys.Accept, keys.Dismiss} }

// Press implements ui.Dialog.
func (q *Question) Press(press tea.KeyMsg) tea.Cmd {
	switch {
	case keys.Accept.Matches(press):
		return q.choices[q.cursor].choose(q.env, q)
	case keys.Dismiss.Matches(press):
		return q.Dismissed.choose(q.env, q)
	case keys.Next.Matches(press):
		q.cursor = (q.cursor + 1) % len(q.choices)
	case keys.Right.Matches(press):
		q.cursor = min(q.cursor+1, len(q.choices)-1)
	case keys.Prev.Matches(press), keys.Left.Matches(press):
		q.cursor = max(q.cursor-1, 0)
	}
	return nil
}

// View implements ui.Dialog.
func (q *Question) View(width, height int) []string {
	doc := dialogDoc(width)
	doc.Text(theme.Plain, q.text)
	doc.Lines = doc.Lines[:max(0, min(len(doc.Lines), height-4))] // The answers stay in view.
	doc.Gap()
	var buttons []Span
	for i, choice := range q.choices {
		button := Plain("  " + choice.Label + "  ")
		if i == q.cursor {
			button = Styled(theme.Heading.Inherit(theme.Selected), "[ "+choice.Label+" ]")
		}
		buttons = append(buttons, button, Plain(" "))
	}
	doc.Add(buttons...)
	return dialogBox(q.title, Span{}, doc, height)
}
