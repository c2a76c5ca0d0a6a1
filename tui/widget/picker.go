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
