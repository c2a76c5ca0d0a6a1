package builder

import (
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/tui/widget"
)

func fixed(options []widget.Option) func() []widget.Option {
	return func() []widget.Option { return options }
}

func asTyped(text string) string { return text }

func (b *builder) ask(spec widget.SelectSpec) tea.Cmd {
	b.Show(widget.NewSelect(b.Env, spec))
	return nil
}

func (b *builder) askText(title, hint, text string, done func(string) (tea.Cmd, error)) tea.Cmd {
	return b.ask(widget.SelectSpec{Title: title, Hint: hint, Text: text, Typed: asTyped, MayBeNone: true, Done: func(values []string) (tea.Cmd, error) {
		return done(strings.Join(values, ""))
	}})
}

// askMany also lists what is chosen but not on offer, so that it can be seen and unticked.
func (b *builder) askMany(spec widget.SelectSpec, options []widget.Option, set func([]string)) tea.Cmd {
	for _, name := range spec.Chosen {
		options = append(options, widget.Option{Value: name, Label: name})
	}
	spec.Options, spec.Many, spec.MayBeNone = fixed(options), true, true
	spec.Done = func(values []string) (tea.Cmd, error) { return b.change(func() { set(values) }), nil }
	return b.ask(spec)
}
