package builder

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/draft"
	"crowdpick/tui/widget"
)

// everyone is the value of the choice that stands for no condition. No column has an empty name.
const everyone = ""

// question asks for a condition: its field, its operator, its value. Each step can go back to the one before.
type question struct {
	*builder
	holder *draft.Node
	// node is the answer so far, and field what it is about.
	node  draft.Node
	field draft.Field
	// done takes the condition, or nil for everyone if that is offered.
	done           func(*draft.Node) (*draft.Node, error)
	offersEveryone bool
	back           func()
}

func (b *builder) add(holder *draft.Node) tea.Cmd {
	if holder.Kind == draft.Elements {
		return b.askElement(holder, nil)
	}
	return b.askCondition(holder, nil)
}

// askCondition adds a condition to holder, or changes old, starting at its value.
func (b *builder) askCondition(holder, old *draft.Node) tea.Cmd {
	q := &question{builder: b, holder: holder, done: func(node *draft.Node) (*draft.Node, error) {
		err := holder.Put(node, old)
		if err != nil && !node.Total && b.draft.Parent(holder) == b.draft.Select {
			err = fmt.Errorf(lang.T("%w. For and/or, set the Form to nested"), err)
		}
		return node, err
	}}
	if old != nil {
		q.node = *old
	}
	return q.start()
}

func (q *question) source() model.Source { return q.catalog.source(q.draft.SourceOf(q.holder)) }

func (q *question) fields() []draft.Field {
	return draft.Fields(q.source(), q.holder.Kind == draft.Element)
}

func (q *question) find(name string) bool {
	fields := q.fields()
	at := slices.IndexFunc(fields, func(field draft.Field) bool { return field.Name == name })
	if q.field = (draft.Field{SourceColumn: model.SourceColumn{Name: name, Type: model.TypeText}}); at >= 0 {
		q.field = fields[at]
	}
	return at >= 0
}

func (q *question) start() tea.Cmd {
	switch source := q.source(); {
	case q.draft.SourceOf(q.holder) == "":
		return q.askSource()
	case len(source.Columns) == 0:
		q.Warn(lang.F("The columns of %s are not known: %s", q.draft.SourceOf(q.holder), cmp.Or(source.Error, lang.T("choose another source, or edit the JSON"))))
		return nil
	case !q.find(q.node.Field):
		q.askField()
	case draft.TakesNothing(q.node.Operator) || !slices.Contains(q.operators(), q.node.Operator):
		q.askOperator()
	default:
		q.askValue()
	}
	return q.catalog.sample(q.draft.SourceOf(q.holder))
}

func columnNote(column model.SourceColumn) string {
	notes := []string{string(column.Type)}
	if column.Declared == string(model.TagList) || column.Declared == string(model.TagBool) {
		notes[0] = column.Declared
	}
	if column.Kind != model.KindPlain {
		notes = append(notes, string(column.Kind))
	}
	if column.Encrypted {
		notes = append(notes, lang.T("encrypted"))
	}
	if column.Indexed {
		notes = append(notes, lang.T("indexed"))
	}
	return strings.Join(notes, ", ")
}

func (q *question) askField() {
	var options []widget.Option
	for _, field := range q.fields() {
		note := columnNote(field.SourceColumn)
		if field.MonthDay {
			note = lang.T("the date without its year")
		} else if field.Total {
			note = lang.T("a total per person (having)")
		}
		options = append(options, widget.Option{Value: field.Name, Label: field.Name, Note: note})
	}
	if q.offersEveryone {
		options = slices.Insert(options, len(q.source().Columns), widget.Option{Value: everyone, Label: lang.T("(everyone)"), Note: lang.T("no condition")})
	}
	spec := widget.SelectSpec{Title: lang.F("Column of %s", string(q.source().QuotaCode)), Options: fixed(options), Back: q.back, Done: func(values []string) (tea.Cmd, error) {
		if values[0] == everyone {
			return q.try(func() (*draft.Node, error) { return q.done(nil) })
		}
		if q.find(values[0]); q.node.Field != q.field.Name {
			q.node = draft.Node{Field: q.field.Name, Total: q.field.Total}
		}
		q.askOperator()
		return nil, nil
	}}
	if q.node.Field != "" {
		spec.Chosen = []string{q.node.Field}
	}
	if q.draft.Keys.ConditionType.IsCode() && q.holder == q.draft.Require {
		spec.Typed = asTyped // The query has columns of its own.
	}
	q.ask(spec)
}

func (q *question) operators() []model.Operator {
	return q.field.Operators(q.holder.Kind == draft.Group)
}

func (q *question) askOperator() {
	var options []widget.Option
	for _, operator := range q.operators() {
		options = append(options, widget.Option{Value: string(operator), Label: draft.Words(operator), Note: string(operator)})
	}
	q.ask(widget.SelectSpec{Title: q.field.Name + " …", Options: fixed(options), Chosen: []string{string(q.node.Operator)}, Back: q.askField,
		Done: func(values []string) (tea.Cmd, error) {
			operator := model.Operator(values[0])
			if was := q.node.Operator; was != operator && (draft.TakesNothing(was) || was == model.OpFileURL || operator == model.OpFileURL) {
				q.node.Value = nil
			}
			if q.node.Operator = operator; draft.TakesNothing(operator) {
				return q.finish(nil)
			}
			q.askValue()
			return nil, nil
		}})
}

func (q *question) finish(value json.RawMessage) (tea.Cmd, error) {
	node := q.node
	node.Value = value
	return q.try(func() (*draft.Node, error) { return q.done(&node) })
}

func (q *question) askValue() {
	title, present := q.field.Name+" "+draft.Words(q.node.Operator), draft.Items(q.node.Value)
	switch {
	case draft.TakesList(q.node.Operator):
		spec := q.valueSpec(title+" …", present, q.askOperator)
		spec.Many, spec.Done = true, func(values []string) (tea.Cmd, error) { return q.finish(draft.List(rawItems(values)...)) }
		q.watch(&spec, func(items []json.RawMessage) json.RawMessage { return draft.List(items...) })
		q.ask(spec)
	case q.node.Operator == model.OpBetween:
		q.askOne(lang.F("%s … and", title), present, q.askOperator, nil, func(lowest json.RawMessage) (tea.Cmd, error) {
			title := lang.F("%s %s and …", title, q.masked(q.holder, &q.node, draft.Text(lowest)))
			upTo := func(highest []json.RawMessage) json.RawMessage { return draft.List(lowest, highest[0]) }
			q.askOne(title, present[min(1, len(present)):], q.askValue, upTo, func(highest json.RawMessage) (tea.Cmd, error) { return q.finish(draft.List(lowest, highest)) })
			return nil, nil
		})
	default:
		q.askOne(title+" …", present, q.askOperator, func(items []json.RawMessage) json.RawMessage { return items[0] }, q.finish)
	}
}

func rawItems(values []string) []json.RawMessage {
	items := make([]json.RawMessage, len(values))
	for i, value := range values {
		items[i] = json.RawMessage(value)
	}
	return items
}

// askOne asks for one value. whole, if that completes the condition, makes the condition's value of it.
func (q *question) askOne(title string, present []json.RawMessage, back func(), whole func([]json.RawMessage) json.RawMessage, done func(json.RawMessage) (tea.Cmd, error)) {
	spec := q.valueSpec(title, present[:min(1, len(present))], back)
	spec.Done = func(values []string) (tea.Cmd, error) { return done(json.RawMessage(values[0])) }
	if whole != nil {
		q.watch(&spec, whole)
	}
	q.ask(spec)
}

// valueSpec offers the present values, exactly as they are written, and then the common ones.
func (q *question) valueSpec(title string, present []json.RawMessage, back func()) widget.SelectSpec {
	field, hint, examples := q.field, "", []string(nil)
	switch {
	case q.node.Operator == model.OpFileURL:
		field, hint = draft.Field{}, lang.T("A path on the FTP server, such as /packages/in/carrier.csv.")
	case q.node.Operator == model.OpLike || q.node.Operator == model.OpNotLike:
		hint = lang.T("% is any text, and _ one letter.")
	case field.MonthDay:
		hint, examples = lang.T("Such as 12-31, or today+6d."), []string{"today", "today+1d", "today+6d", "today+29d"}
	case field.Type.HasDay():
		hint, examples = lang.T("Such as 2026-12-31, 2026-12-31 18:00:00, today-30d or now-2h."), []string{"today", "today-7d", "today-30d", "today-90d", "today-365d", "now"}
	case field.Type == model.TypeTime:
		hint = lang.T("Such as 18:30.")
	}
	if q.node.Value != nil {
		hint = strings.TrimSpace(lang.F("%s To change the operator or column, go back.", hint))
	}
	spec := widget.SelectSpec{Title: title, Hint: hint, Back: back, Typed: func(text string) string { return string(field.Value(text)) }}
	var own []widget.Option
	for _, item := range present {
		spec.Chosen = append(spec.Chosen, string(item))
		own = append(own, widget.Option{Value: string(item), Label: q.masked(q.holder, &q.node, draft.Text(item))})
	}
	for _, example := range examples {
		own = append(own, widget.Option{Value: spec.Typed(example), Label: example})
	}
	spec.Options = func() []widget.Option { return q.withCommon(field, own) }
	return spec
}

func (q *question) withCommon(field draft.Field, own []widget.Option) []widget.Option {
	const barWidth = 10
	source, options := q.source(), slices.Clone(own)
	column, _ := q.catalog.column(source.QuotaCode, field.Name)
	for _, common := range column.CommonValues {
		bar := display.Bar(float64(common.Count)/float64(column.CommonValues[0].Count), barWidth)
		option := widget.Option{
			Value: string(field.Value(common.Value)), Label: cmp.Or(common.Value, `""`),
			Note: lang.F("%s %6s of %s sampled", bar, display.Count(common.Count), display.Count(source.Sampled)),
		}
		if at := slices.IndexFunc(own, func(listed widget.Option) bool { return listed.Label == option.Label }); at >= 0 {
			options[at].Note = option.Note
		} else {
			options = append(options, option)
		}
	}
	return options
}
