package widget

import (
	"errors"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
)

// Field is one line of a Form.
type Field struct {
	// Name is the field's name in the API, by which a refusal marks it.
	Name     string
	Label    string
	Proposed string
	Hint     string
}

// FormSpec describes a Form whose work gives a T.
type FormSpec[T any] struct {
	Title  string
	About  string
	Fields []Field
	// Submit gives the work for the typed values, by field name.
	Submit func(values map[string]string) ui.Work[T]
	// Done follows a success. stillOpen is false if the operator did not wait for it.
	Done func(result T, stillOpen bool) tea.Cmd
}

// Form asks for values. When its work is refused, it stays open with what was typed.
type Form[T any] struct {
	env     *ui.Env
	spec    FormSpec[T]
	inputs  []input
	focus   int
	busy    bool
	closed  bool
	refusal error
	// faulty is the field that refusal names, or -1.
	faulty int
}

// NewForm makes a Form.
func NewForm[T any](env *ui.Env, spec FormSpec[T]) *Form[T] {
	form := &Form[T]{env: env, spec: spec, faulty: -1}
	for _, field := range spec.Fields {
		in := newInput(field.Proposed)
		in.proposed = true
		form.inputs = append(form.inputs, in)
	}
	return form
}

// Keys implements ui.Dialog.
func (f *Form[T]) Keys() []*keys.Key {
	if len(f.inputs) == 1 {
		return []*keys.Key{keys.Accept, keys.Clear, keys.Dismiss}
	}
	return []*keys.Key{keys.Accept, keys.Next, keys.Clear, keys.Dismiss}
}

// Press implements ui.Dialog.
func (f *Form[T]) Press(press tea.KeyMsg) tea.Cmd {
	switch {
	case keys.Dismiss.Matches(press):
		f.closed = f.env.Close(f)
	case f.busy:
	case keys.Accept.Matches(press):
		return f.submit()
	case keys.Next.Matches(press):
		f.focus = (f.focus + 1) % len(f.inputs)
	case keys.Prev.Matches(press):
		f.focus = (f.focus + len(f.inputs) - 1) % len(f.inputs)
	default:
		f.inputs[f.focus].press(press)
	}
	return nil
}

func (f *Form[T]) submit() tea.Cmd {
	values := map[string]string{}
	for i, field := range f.spec.Fields {
		values[field.Name] = strings.TrimSpace(f.inputs[i].Value())
	}
	f.busy, f.refusal, f.faulty = true, nil, -1
	return ui.Call(f.env, f.spec.Submit(values), func(result T, err error) tea.Cmd {
		if err == nil {
			return f.spec.Done(result, f.env.Close(f))
		}
		if f.closed {
			return f.env.Fail(err)
		}
		f.busy, f.refusal = false, err
		if refusal, ok := errors.AsType[*model.Error](err); ok {
			f.faulty = slices.IndexFunc(f.spec.Fields, func(field Field) bool { return field.Name == refusal.Field })
		}
		if f.faulty >= 0 {
			f.focus = f.faulty
		}
		return nil
	})
}

// View implements ui.Dialog.
func (f *Form[T]) View(width, height int) []string {
	const indent = 2 + labelWidth
	doc := dialogDoc(width)
	doc.Text(theme.Faint, model.Shorten(f.spec.About, 2*doc.Width))
	doc.Gap()
	for i, field := range f.spec.Fields {
		label, value, note := Plain("  "+field.Label), Line(Plain(f.inputs[i].Value())), Faint(field.Hint)
		if i == f.focus {
			label, value = Styled(theme.Heading, "▸ "+field.Label), f.inputs[i].view(doc.Width-indent)
		}
		if i == f.faulty {
			label = Styled(theme.Bad, "✗ "+field.Label)
			note = Styled(theme.Bad, strings.TrimPrefix(f.refusal.Error(), field.Name+": "))
		}
		doc.Lines = append(doc.Lines, Fit(Line(label), indent)+value)
		doc.Hang(spaces(indent), note)
	}
	if f.refusal != nil && f.faulty < 0 {
		doc.Text(theme.Bad, "✗ "+f.refusal.Error())
	}
	var note Span
	if f.busy {
		note = Styled(theme.Warning, "working…")
	}
	return dialogBox(f.spec.Title, note, doc, height)
}

func dialogDoc(width int) *Doc {
	const widest = 72
	return &Doc{Width: Inner(min(width, widest))}
}

func dialogBox(title string, note Span, doc *Doc, height int) []string {
	return Box(title, note, doc.Lines, doc.Width-Inner(0), min(len(doc.Lines)+2, height))
}
