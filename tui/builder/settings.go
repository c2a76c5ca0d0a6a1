package builder

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/widget"
)

func setting(label, place, value, otherwise, hint string, enter func() tea.Cmd, unset func()) row {
	r := row{label: label, place: place, text: spans(widget.Plain(value)), hint: hint, word: lang.T("change"), enter: enter, clear: unset}
	if value == "" {
		r.text, r.clear = spans(widget.Faint(otherwise)), nil
	}
	return r
}

func forms() []widget.Option {
	return []widget.Option{
		{Value: string(model.ConditionNormal), Label: lang.T("elements"), Note: lang.T("normal: sets of people, any source, totals, packages")},
		{Value: string(model.ConditionUserDomain), Label: lang.T("nested"), Note: lang.T("user_domain: and/or with brackets, on one source")},
		{Value: string(model.ConditionSQL), Label: "sql", Note: lang.T("one SELECT, as text; for admins")},
		{Value: string(model.ConditionScala), Label: "scala", Note: lang.T("code for Spark; for admins, on a cluster source")},
	}
}

func (b *builder) headRows() []row {
	keys := &b.draft.Keys
	form := setting(lang.T("Form"), "conditionType", string(keys.ConditionType), "", lang.T("How the selection is written: as elements, nested, in SQL or in Scala."), b.askForm, nil)
	for _, option := range forms() {
		if option.Value == string(keys.ConditionType) {
			form.text = spans(widget.Plain(option.Label), widget.Faint("  "+option.Note))
		}
	}
	return []row{
		setting(lang.T("Name"), "ruleName", keys.RuleName, lang.T("none yet"), "", func() tea.Cmd { return b.askName(func() tea.Cmd { return nil }) }, nil),
		setting(lang.T("Source"), "quotaCode", string(keys.QuotaCode), lang.T("none yet"), lang.T("The table whose rows are written (quotaCode)."), b.askSource, nil),
		form,
	}
}

// listsRow also gives how many standing lists apply.
func (b *builder) listsRow() (row, int) {
	var names []string
	asked := slices.Clone(b.draft.Keys.Exclude)
	for _, list := range b.catalog.lists() {
		if list.Always {
			names = append(names, lang.F("%s (always on)", string(list.Name)))
			asked = slices.DeleteFunc(asked, func(name model.ExcludeName) bool { return name == list.Name })
		}
	}
	names = append(names, convert[string](asked)...)
	r := setting(lang.T("Lists"), "exclude", strings.Join(names, ", "), lang.T("none"), lang.T("Standing lists of people who must not be written (exclude)."), b.askLists, func() { b.draft.Keys.Exclude = nil })
	if len(names) > 0 {
		r.step = step{model.StepExclusion, len(names) - 1}
	}
	if len(asked) == 0 {
		r.clear = nil
	}
	return r, len(names)
}

func convert[To, From ~string](from []From) (to []To) {
	for _, text := range from {
		to = append(to, To(text))
	}
	return to
}

func (b *builder) outputRows() []row {
	keys := &b.draft.Keys
	fields := func(label, place string, names *[]string, otherwise, hint string, variants func(model.SourceColumn) []string) row {
		return setting(label, place, strings.Join(*names, ", "), otherwise, hint, func() tea.Cmd { return b.askFields(label, hint, names, variants) }, func() { *names = nil })
	}
	limit, header, key, order := "", lang.T("yes"), lang.T("the key"), lang.T("by the key")
	if keys.Limit != nil {
		limit = lang.F("the first %s", display.Count(*keys.Limit))
	}
	if !keys.WritesHeader() {
		header = lang.T("no")
	}
	if keys.ConditionType.IsCode() {
		key, order = lang.T("the default"), lang.T("as the query orders")
	}
	rows := []row{
		fields(lang.T("Distinct"), "distinctFields", &keys.DistinctFields, key, lang.T("Of rows that agree on all of these, the first is kept."), func(column model.SourceColumn) []string { return []string{column.Name} }),
		fields(lang.T("Sorted"), "sortFields", &keys.SortFields, order, lang.T("The order decides which duplicate is kept, and who is within the limit."), sortings),
		setting(lang.T("Limit"), "limit", limit, lang.T("none"), lang.T("Keeps the first so many rows, after dedup."), b.askLimit, func() { keys.Limit = nil }),
		fields(lang.T("Writes"), "selectFields", &keys.SelectFields, key, lang.T("The file's columns, in the order ticked. Hashed ones are for ad platforms."), outputs),
		b.tagExclusionRow(), b.tagsRow(), b.cutRow(),
		setting(lang.T("Header"), "hasHead", header, "", lang.T("Whether the file begins with the names of its columns."), func() tea.Cmd {
			return b.change(func() { keys.HasHead = new(!keys.WritesHeader()) })
		}, nil),
		setting(lang.T("Push type"), "pushType", string(keys.PushType), string(model.PushManual), lang.T("How often the rule is meant to run."), b.askPushType, nil),
		setting(lang.T("Operator"), "operator", keys.Operator, b.Caller.Name, lang.T("An owner to filter by. It grants nothing."), func() tea.Cmd {
			return b.askText(lang.T("Operator"), "", keys.Operator, func(text string) (tea.Cmd, error) { return b.change(func() { keys.Operator = text }), nil })
		}, func() { keys.Operator = "" }),
	}
	rows[0].step, rows[2].step = step{kind: model.StepDedup}, step{kind: model.StepLimit}
	return rows
}

func sortings(column model.SourceColumn) []string {
	if column.Encrypted {
		return nil
	}
	return []string{column.Name, column.Name + " desc"}
}

func outputs(column model.SourceColumn) []string {
	return []string{column.Name, "sha256(" + column.Name + ")", "md5(" + column.Name + ")"}
}

func (b *builder) askName(then func() tea.Cmd) tea.Cmd {
	return b.askText(lang.T("Name of the rule"), "", b.draft.Keys.RuleName, func(name string) (tea.Cmd, error) {
		if name == "" {
			return nil, errors.New(lang.T("a rule needs a name; type one"))
		}
		return tea.Batch(b.change(func() { b.draft.Keys.RuleName = name }), then()), nil
	})
}

func (b *builder) askLimit() tea.Cmd {
	var text string
	if b.draft.Keys.Limit != nil {
		text = strconv.FormatInt(*b.draft.Keys.Limit, 10)
	}
	return b.askText(lang.T("Limit"), lang.T("How many rows to keep at most; empty for all."), text, func(text string) (tea.Cmd, error) {
		if text == "" {
			return b.change(func() { b.draft.Keys.Limit = nil }), nil
		}
		limit, err := strconv.ParseInt(strings.ReplaceAll(text, ",", ""), 10, 64)
		if err != nil || limit < 1 {
			return nil, fmt.Errorf(lang.T("%s is no limit; give a whole number from 1, or nothing"), model.Quote(text))
		}
		return b.change(func() { b.draft.Keys.Limit = &limit }), nil
	})
}

func (b *builder) askPushType() tea.Cmd {
	var options []widget.Option
	for _, name := range convert[string](model.PushTypes) {
		options = append(options, widget.Option{Value: name, Label: name})
	}
	return b.ask(widget.SelectSpec{Title: lang.T("Push type"), Options: fixed(options), Chosen: []string{string(b.draft.Keys.PushType)}, Done: func(values []string) (tea.Cmd, error) {
		return b.change(func() { b.draft.Keys.PushType = model.PushType(values[0]) }), nil
	}})
}

func (b *builder) sourceOptions() (options []widget.Option) {
	for _, source := range b.catalog.sources() {
		note := lang.F("key %s, columns: %d", source.Key, len(source.Columns))
		if source.EstimatedRows > 0 {
			note += lang.F(", about %s rows", display.Count(source.EstimatedRows))
		}
		if source.Flow != "" {
			note = lang.F("on the cluster; %s", note)
		}
		options = append(options, widget.Option{Value: string(source.QuotaCode), Label: string(source.QuotaCode), Note: cmp.Or(source.Error, note)})
	}
	return options
}

func (b *builder) askSource() tea.Cmd {
	return b.ask(widget.SelectSpec{Title: lang.T("Source"), Hint: lang.T("The table whose rows are written."), Options: b.sourceOptions, Chosen: []string{string(b.draft.Keys.QuotaCode)},
		Done: func(values []string) (tea.Cmd, error) {
			source := model.QuotaCode(values[0])
			if b.draft.Keys.QuotaCode == "" { // The first choice is nothing to undo or to lose.
				b.stored.QuotaCode, b.draft.Keys.QuotaCode = source, source
			}
			return b.change(func() { b.draft.Keys.QuotaCode = source }), nil
		}})
}

func (b *builder) askForm() tea.Cmd {
	return b.ask(widget.SelectSpec{Title: lang.T("Form"), Options: fixed(forms()), Chosen: []string{string(b.draft.Keys.ConditionType)}, Done: func(values []string) (tea.Cmd, error) {
		form := model.ConditionType(values[0])
		if form == b.draft.Keys.ConditionType {
			return nil, nil
		}
		root, same := b.draft.Convert(form)
		adopt := func() tea.Cmd {
			cmd := b.change(func() { b.draft.Keys.ConditionType, b.draft.Select = form, root })
			b.toSelection()
			return cmd
		}
		if same {
			return adopt(), nil
		}
		b.Show(widget.Confirm(b.Env, lang.T("Change the form"), lang.T("The selection cannot be carried over to that form, so it starts empty. The other keys stay, and u brings it back."), lang.T("Start afresh"), adopt))
		return nil, nil
	}})
}

func (b *builder) askLists() tea.Cmd {
	if len(b.catalog.lists())+len(b.draft.Keys.Exclude) == 0 {
		b.Warn(lang.T("There are no standing lists. An admin adds them to the config as [excludes.NAME]."))
		return nil
	}
	var options []widget.Option
	for _, list := range b.catalog.lists() {
		note := lang.F("%s in %s", cmp.Or(list.Field, lang.T("the key")), cmp.Or(string(list.Source), list.File))
		if list.Always {
			note = lang.F("always on; %s", note)
		}
		options = append(options, widget.Option{Value: string(list.Name), Label: string(list.Name), Note: note, Fixed: list.Always})
	}
	return b.askMany(widget.SelectSpec{Title: lang.T("Standing lists"), Chosen: convert[string](b.draft.Keys.Exclude)}, options, func(names []string) {
		b.draft.Keys.Exclude = convert[model.ExcludeName](names)
	})
}

// askFields offers the first variant of every column, then the second of each, and so on.
func (b *builder) askFields(title, hint string, names *[]string, variants func(model.SourceColumn) []string) tea.Cmd {
	var tiers [3][]widget.Option
	for _, column := range b.catalog.source(b.draft.Keys.QuotaCode).Columns {
		for i, name := range variants(column) {
			tiers[i] = append(tiers[i], widget.Option{Value: name, Label: name, Note: columnNote(column)})
		}
	}
	spec := widget.SelectSpec{Title: title, Hint: hint, Chosen: *names}
	if b.draft.Keys.ConditionType.IsCode() {
		spec.Typed = asTyped
	}
	return b.askMany(spec, slices.Concat(tiers[:]...), func(chosen []string) { *names = chosen })
}
