package builder

import (
	"cmp"
	"fmt"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/draft"
	"crowdpick/tui/theme"
	"crowdpick/tui/widget"
)

// row is one line of the outline.
type row struct {
	label string
	text  []widget.Span
	// hint says what the row is for, while the cursor is on it.
	hint string
	// place is the row's path in the rule's JSON, by which a refusal finds it.
	place string
	step  step
	// node is what the row shows, and holder where an addition made from it goes.
	node, holder *draft.Node
	// word says what enter does.
	word  string
	enter func() tea.Cmd
	clear func()
}

// rowAt finds the row whose place is the longest beginning of a refusal's field, or -1.
func rowAt(rows []row, refusal *model.Error) int {
	field := strings.TrimPrefix(refusal.Field, "rule.")
	found, length := -1, 0
	for i, r := range rows {
		// An unknown column is refused at its operator, and named first in the message.
		if r.node != nil && r.place == field+"."+r.node.Field {
			if _, named, _ := strings.Cut(refusal.Message, `"`); strings.HasPrefix(`"`+named, model.Quote(r.node.Field)) {
				return i
			}
		}
		rest, within := strings.CutPrefix(field, r.place)
		if within && len(r.place) > length && (rest == "" || rest[0] == '.' || rest[0] == '[') {
			found, length = i, len(r.place)
		}
	}
	return found
}

func spans(all ...widget.Span) []widget.Span { return all }

// layOut makes the rows afresh, in the order in which a pick applies them.
func (b *builder) layOut() {
	d := b.draft
	defer func() { b.cursor = min(b.cursor, len(b.rows)-1) }()
	if b.rows = nil; b.crowd != nil {
		b.addGroup(row{label: lang.T("Select"), place: "condition"}, d.Select, "")
		return
	}
	b.rows = b.headRows()
	switch d.Select.Kind {
	case draft.Elements:
		b.addElements(row{label: lang.T("Select"), place: "ruleCondition", text: spans(widget.Faint(lang.T("these people, combined from the top down")))}, d.Select)
	case draft.Group:
		b.addGroup(row{label: lang.T("Select"), place: "ruleCondition"}, d.Select, "")
	default:
		b.addCode()
	}
	b.addFilters()
	b.rows = append(b.rows, b.outputRows()...)
}

func (b *builder) addFilters() {
	d := b.draft
	require := row{label: lang.T("Require"), place: "preCondition", step: step{kind: model.StepPreCondition}, hint: lang.T("Conditions that every written row must meet (preCondition).")}
	b.addSection(require, d.Require, lang.T("nothing more"), lang.T("of every row"))
	b.addMap(d.Require, "preCondition", "")
	lists, active := b.listsRow()
	b.rows = append(b.rows, lists)
	exclude := row{label: lang.T("Exclude"), place: "excludeCondition", step: step{model.StepExclusion, active},
		hint: lang.T("Who must not be written, nor their phones and emails under another account.")}
	if b.addSection(exclude, d.Exclude, lang.T("nobody else"), lang.T("these people, and who shares their phone or email")); len(d.Exclude.Children) > 0 {
		b.addElementsOf(d.Exclude, "excludeCondition")
	}
}

func (b *builder) adder(r row, holder *draft.Node) row {
	r.holder, r.word, r.enter = holder, lang.T("add"), func() tea.Cmd { return b.add(holder) }
	return r
}

func (b *builder) addSection(head row, root *draft.Node, empty, filled string) {
	if head.node, head.text = root, spans(widget.Faint(filled)); len(root.Children) == 0 {
		head.text, head.step = spans(widget.Faint(empty)), step{}
	}
	b.rows = append(b.rows, b.adder(head, root))
}

func (b *builder) addPlus(holder *draft.Node, lead, what, hint string) {
	b.rows = append(b.rows, b.adder(row{text: spans(widget.Faint(lead), widget.Styled(theme.Accent, "+ "+what)), hint: hint}, holder))
}

const elementHint = "A set of people: from any source, by totals, or of an earlier package."

func (b *builder) addElements(head row, list *draft.Node) {
	head.node, head.hint = list, lang.T(elementHint)
	if b.rows = append(b.rows, b.adder(head, list)); len(list.Children) == 0 {
		b.addPlus(list, "", lang.T("condition"), lang.T("Pick a column, operator and value. For and/or brackets, change the Form."))
		b.rows[len(b.rows)-1].enter = func() tea.Cmd { return b.askElementCondition(list, nil, model.Element{Type: model.Union}, nil) }
	}
	b.addElementsOf(list, head.place)
}

func setWords() map[model.SetOperation]string {
	return map[model.SetOperation]string{model.Union: lang.T("add"), model.Inter: lang.T("keep only"), model.Diff: lang.T("take away")}
}

func (b *builder) addElementsOf(list *draft.Node, place string) {
	for i, node := range list.Children {
		whom := lang.F("those in %s with", b.draft.SourceOf(node))
		if element := node.Element; element.PackageCode != "" {
			whom = lang.F("package %s, by %s", element.PackageCode, cmp.Or(element.Field, lang.T("key")))
		} else if element.All {
			whom = lang.F("everyone in %s", b.draft.SourceOf(node))
		}
		if i > 0 {
			whom = setWords()[node.Set()] + " " + whom
		}
		r := row{
			text:  spans(widget.Styled(theme.Strong, fmt.Sprintf("%-5s ", node.Set())), widget.Plain(whom)),
			place: fmt.Sprintf("%s[%d]", place, i), node: node, holder: node, hint: lang.T(elementHint),
			word: lang.T("change"), enter: func() tea.Cmd { return b.askElement(list, node) },
		}
		if list == b.draft.Select {
			r.step = step{model.StepElement, i}
		}
		if node.Element.PackageCode != "" {
			r.holder = list
		}
		b.rows = append(b.rows, r)
		b.addMap(node, r.place, "      ")
	}
	b.addPlus(list, "", lang.T("element"), lang.T(elementHint))
}

func (b *builder) addMap(holder *draft.Node, place, indent string) {
	for i, node := range holder.Children {
		at, lead := place, indent
		if i > 0 {
			lead += lang.T("and ")
		}
		if node.Total {
			at, lead = at+".having", lang.F("%shaving ", lead)
		} else if holder.Kind == draft.Element {
			at += ".conditionMap"
		}
		b.addCondition(row{place: fmt.Sprintf("%s.%s.%s", at, node.Operator, node.Field)}, holder, node, lead)
	}
	if len(holder.Children) > 0 {
		b.addPlus(holder, indent, lang.T("and"), lang.T("One more condition that the same row must meet."))
	}
}

func (b *builder) addGroup(head row, group *draft.Node, indent string) {
	words := map[model.Logic]string{model.LogicAnd: lang.T("all of"), model.LogicOr: lang.T("any of")}
	head.text = append(head.text, widget.Styled(theme.Strong, cmp.Or(words[group.Logic], lang.T(string(group.Logic)))))
	head.node, head.holder, head.hint = group, group, lang.T("A group holds if all of its rows do (and), or any of them (or).")
	head.word, head.enter = lang.T("and/or"), func() tea.Cmd { return b.change(group.Toggle) }
	b.rows = append(b.rows, head)
	for i, node := range group.Children {
		r, lead := row{place: fmt.Sprintf("%s.conditions[%d]", head.place, i)}, indent+"    "
		if i > 0 {
			lead = indent + widget.Fit(lang.T(string(group.Logic)), 4)
		}
		if group == b.draft.Select {
			r.step = step{model.StepElement, i}
		}
		if node.Kind == draft.Group {
			r.text = spans(widget.Faint(lead + "┌ "))
			b.addGroup(r, node, indent+"    │ ")
		} else {
			b.addCondition(r, group, node, lead)
		}
	}
	if outer, nested := strings.CutSuffix(indent, "│ "); nested {
		indent = outer + "└ "
	}
	what := lang.T(string(group.Logic))
	if len(group.Children) == 0 {
		what = lang.T("condition")
	}
	b.addPlus(group, indent, what, lang.T("One more condition in this group."))
}

func (b *builder) addCondition(r row, holder, node *draft.Node, lead string) {
	r.text = spans(widget.Faint(lead), widget.Plain(node.Field), widget.Styled(theme.Accent, " "+draft.Words(node.Operator)+" "), widget.Plain(b.valueText(holder, node)))
	if holder.Kind == draft.Group {
		r.hint = lang.T("Grouping brackets this with the row above, or brackets the marked rows.")
	}
	r.node, r.holder, r.word = node, holder, lang.T("change")
	r.enter = func() tea.Cmd { return b.askCondition(holder, node) }
	b.rows = append(b.rows, r)
}

func (b *builder) valueText(holder, node *draft.Node) string {
	const shown = 20
	if draft.TakesNothing(node.Operator) {
		return ""
	}
	items, joint := draft.Items(node.Value), ", "
	if node.Operator == model.OpBetween {
		joint = lang.T(" and ")
	}
	var texts []string
	for _, item := range items[:min(len(items), shown)] {
		texts = append(texts, b.masked(holder, node, draft.Text(item)))
	}
	if len(items) > shown {
		return lang.F("%s values: %s, …", display.Count(int64(len(items))), strings.Join(texts, joint))
	}
	return cmp.Or(strings.Join(texts, joint), lang.T("(nothing)"))
}

// masked writes a condition's value for the screen.
func (b *builder) masked(holder, node *draft.Node, text string) string {
	column, known := b.catalog.column(b.draft.SourceOf(holder), node.Field)
	switch {
	case text == "":
		return `""`
	case node.Operator == model.OpFileURL:
		return text
	case !known:
		return model.MaskText(text)
	}
	return column.Kind.Mask(text)
}

func (b *builder) addCode() {
	query := strings.TrimSpace(model.MaskText(draft.Text(b.draft.Select.Value)))
	head := row{label: lang.T("Select"), place: "ruleCondition", node: b.draft.Select, step: step{kind: model.StepElement}, word: lang.T("edit query"), enter: b.editQuery,
		hint: lang.T("One SELECT, edited as text in $EDITOR. Only an admin can save it.")}
	none := lang.T("no query yet")
	if b.draft.Keys.ConditionType == model.ConditionScala {
		none, head.word, head.hint = lang.T("no code yet"), lang.T("edit code"), lang.T("Scala whose value is a DataFrame, edited in $EDITOR. For admins.")
	}
	for line := range strings.SplitSeq(cmp.Or(query, none), "\n") {
		head.text = spans(widget.Plain(strings.ReplaceAll(strings.TrimRight(line, "\r"), "\t", "  ")))
		b.rows = append(b.rows, head)
		head.label, head.step = "", step{}
	}
}
