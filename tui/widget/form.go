package widget

import (
	"errors"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/lang"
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
	// Choices, if set, are the only values that it takes. It starts on the proposed one, or else the first.
	Choices []string
	// Cautions holds, by choice, what speaks against it.
	Cautions map[string]string
	// When, if set, says whether the field applies to the others' values. One that does not is hidden and not submitted.
	When func(values map[string]string) bool
}

// FormSpec describes a Form whose work gives a T.
type FormSpec[T any] struct {
	Title string
	About string
	// Listing follows About, and is left out where there is no room.
	Listing string
	Fields  []Field
	// Submit gives the work for the typed values, by field name.
	Submit func(values map[string]string) ui.Work[T]
	// Done follows a success. stillOpen is false if the operator did not wait for it.
	Done func(result T, stillOpen bool) tea.Cmd
	// Next replaces Done where the work saves nothing, and follows only if the operator has waited.
	// reopen shows the form again as it was typed, with the refusal of a later step if there is one.
	Next func(result T, reopen func(refusal error)) tea.Cmd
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
		if len(field.Choices) > 0 && !slices.Contains(field.Choices, field.Proposed) {
			field.Proposed = field.Choices[0]
		}
		in := newInput(field.Proposed)
		in.proposed = true
		form.inputs = append(form.inputs, in)
	}
	return form
}

// Keys implements ui.Dialog.
func (f *Form[T]) Keys() []*keys.Key {
	if len(f.spec.Fields[f.focus].Choices) > 0 {
		return []*keys.Key{keys.Accept, keys.Next, keys.Cycle, keys.Dismiss}
	}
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
		f.focus = around(f.shown(), f.focus, 1)
	case keys.Prev.Matches(press):
		f.focus = around(f.shown(), f.focus, -1)
	default:
		f.edit(press)
	}
	return nil
}

// edit drops a field's refusal with the value that it was about.
func (f *Form[T]) edit(press tea.KeyMsg) {
	in := &f.inputs[f.focus]
	before := in.Value()
	if len(f.spec.Fields[f.focus].Choices) > 0 {
		f.choose(press)
	} else {
		in.press(press)
	}
	if f.focus == f.faulty && in.Value() != before {
		f.refusal, f.faulty = nil, -1
	}
}

// around gives the item a step from another, going round at the ends.
func around[T comparable](items []T, from T, step int) T {
	return items[(slices.Index(items, from)+step+len(items))%len(items)]
}

// choose steps through the choices, or goes to the next that begins with a typed letter.
func (f *Form[T]) choose(press tea.KeyMsg) {
	choices, step := f.spec.Fields[f.focus].Choices, 1
	if press.Type == tea.KeyLeft {
		step = -1
	} else if !keys.Cycle.Matches(press) {
		choices = slices.DeleteFunc(slices.Clone(choices), func(choice string) bool {
			return press.Type != tea.KeyRunes || !strings.HasPrefix(strings.ToLower(choice), strings.ToLower(press.String()))
		})
	}
	if in := &f.inputs[f.focus]; len(choices) > 0 {
		in.SetValue(around(choices, in.Value(), step))
	}
}

// shown numbers the fields that apply.
func (f *Form[T]) shown() (fields []int) {
	values := map[string]string{}
	for i, field := range f.spec.Fields {
		values[field.Name] = f.inputs[i].Value()
	}
	for i, field := range f.spec.Fields {
		if field.When == nil || field.When(values) {
			fields = append(fields, i)
		}
	}
	return fields
}

func (f *Form[T]) submit() tea.Cmd {
	values := map[string]string{}
	for _, i := range f.shown() {
		values[f.spec.Fields[i].Name] = strings.TrimSpace(f.inputs[i].Value())
	}
	f.busy, f.refusal, f.faulty = true, nil, -1
	return ui.Call(f.env, f.spec.Submit(values), func(result T, err error) tea.Cmd {
		switch {
		case err != nil && f.closed:
			return f.env.Fail(err)
		case err != nil:
			f.refuse(err)
		case f.spec.Done != nil:
			return f.spec.Done(result, f.env.Close(f))
		case f.env.Close(f):
			return f.spec.Next(result, f.reopen)
		}
		return nil
	})
}

func (f *Form[T]) refuse(err error) {
	f.busy, f.refusal = false, err
	if refusal, ok := errors.AsType[*model.Error](err); ok {
		for _, i := range f.shown() {
			if f.spec.Fields[i].Name == refusal.Field {
				f.faulty, f.focus = i, i
			}
		}
	}
}

func (f *Form[T]) reopen(refusal error) {
	f.refuse(refusal)
	f.env.Show(f)
}

// View implements ui.Dialog. Where there is too little room it gives up the other fields' hints, then the listing, and then scrolls.
func (f *Form[T]) View(width, height int) []string {
	doc, end := f.draw(width, f.spec.Listing, true)
	for _, listing := range []string{f.spec.Listing, ""} {
		if len(doc.Lines) > height-2 {
			doc, end = f.draw(width, listing, false)
		}
	}
	doc.Lines = doc.Lines[min(max(end-height+2, 0), end):]
	var note Span
	if f.busy {
		note = Styled(theme.Warning, lang.T("working…"))
	}
	return dialogBox(f.spec.Title, note, doc, height)
}

// draw also gives the end of the lines that must be in view.
func (f *Form[T]) draw(width int, listing string, allHints bool) (doc *Doc, end int) {
	const indent = 2 + labelWidth
	doc = dialogDoc(width)
	doc.Text(theme.Faint, model.Shorten(f.spec.About, 2*doc.Width))
	if listing != "" {
		doc.Text(theme.Plain, listing)
	}
	doc.Gap()
	for _, i := range f.shown() {
		field, text := f.spec.Fields[i], f.inputs[i].Value()
		if len(field.Choices) > 0 {
			text = "‹ " + text + " ›"
		}
		label, value, note := Plain("  "+field.Label), Line(Plain(text)), Faint(field.Hint)
		if i == f.focus {
			label, value = Styled(theme.Heading, "▸ "+field.Label), f.inputs[i].view(doc.Width-indent)
			if len(field.Choices) > 0 {
				value = Line(Styled(theme.Selected, text))
			}
		}
		if caution := field.Cautions[f.inputs[i].Value()]; caution != "" {
			value += Line(Styled(theme.Warning, "  ✗ "+caution))
		}
		if i == f.faulty {
			label = Styled(theme.Bad, "✗ "+field.Label)
			note = Styled(theme.Bad, strings.TrimPrefix(f.refusal.Error(), field.Name+": "))
		}
		doc.Lines = append(doc.Lines, Fit(Line(label), indent)+value)
		if allHints || i == f.focus || i == f.faulty {
			doc.Hang(spaces(indent), note)
		}
		if i == f.focus {
			end = len(doc.Lines)
		}
	}
	if f.refusal != nil && f.faulty < 0 {
		doc.Text(theme.Bad, "✗ "+f.refusal.Error())
		end = len(doc.Lines)
	}
	return doc, end
}

func dialogDoc(width int) *Doc {
	const widest = 72
	return &Doc{Width: Inner(min(width, widest))}
}

func dialogBox(title string, note Span, doc *Doc, height int) []string {
	return Box(title, note, doc.Lines, doc.Width-Inner(0), min(len(doc.Lines)+2, height))
}
