package widget

import (
	"cmp"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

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

// Picker chooses from a list that narrows as the operator types.
type Picker struct {
	env     *ui.Env
	title   string
	choices []Choice
	input   input
	table   Table[Choice]
}

// NewPicker makes a Picker with its cursor on the choice numbered start.
func NewPicker(env *ui.Env, title string, choices []Choice, start int) *Picker {
	width := 0
	for _, choice := range choices {
		width = max(width, ansi.StringWidth(choice.Label))
	}
	picker := &Picker{env: env, title: title, choices: choices, input: newInput(""), table: Table[Choice]{
		ID: func(choice Choice) string { return choice.Label },
		Columns: []Column[Choice]{
			{Width: width, Cell: func(choice Choice) Span { return Plain(choice.Label) }},
			{Grow: 1, Cell: func(choice Choice) Span { return Faint(choice.Note) }},
		},
	}}
	picker.table.Set(choices)
	picker.table.move(start)
	return picker
}

// Keys implements ui.Dialog.
func (p *Picker) Keys() []*keys.Key {
	return []*keys.Key{keys.Accept, keys.Next, keys.Prev, keys.Dismiss}
}

// Press implements ui.Dialog.
func (p *Picker) Press(press tea.KeyMsg) tea.Cmd {
	switch {
	case keys.Accept.Matches(press):
		if choice, ok := p.table.Current(); ok {
			return choice.choose(p.env, p)
		}
	case keys.Dismiss.Matches(press):
		p.env.Close(p)
	case keys.Next.Matches(press):
		p.table.move(1)
	case keys.Prev.Matches(press):
		p.table.move(-1)
	default:
		p.input.press(press)
		p.narrow()
	}
	return nil
}

// narrow keeps the choices that match the typed text, the closest first.
func (p *Picker) narrow() {
	typed := strings.ToLower(strings.TrimSpace(p.input.Value()))
	matches := slices.DeleteFunc(slices.Clone(p.choices), func(choice Choice) bool { way, _ := choice.closeness(typed); return way == noMatch })
	slices.SortStableFunc(matches, func(a, b Choice) int {
		wayA, atA := a.closeness(typed)
		wayB, atB := b.closeness(typed)
		return cmp.Or(wayA-wayB, atA-atB)
	})
	p.table.Set(matches)
	p.table.cursor = 0
}

// View implements ui.Dialog.
func (p *Picker) View(width, height int) []string {
	doc := dialogDoc(width)
	height = min(height, len(p.choices)+3)
	doc.Lines = p.table.View(doc.Width, height-2)
	doc.Lines[0] = Line(Styled(theme.Heading, "> ")) + p.input.view(doc.Width-2)
	if len(p.table.rows) == 0 {
		doc.Add(Faint(lang.T("  Nothing matches.")))
	}
	return Box(p.title, Span{}, doc.Lines, doc.Width-Inner(0), height)
}
