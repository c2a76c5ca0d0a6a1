package builder

import (
	"context"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// DescribeFinishing adds what happens to a rule's package once it is picked.
func DescribeFinishing(doc *widget.Doc, spec model.RuleSpec) {
	doc.Field(lang.T("Tag dedup"), widget.Plain(tagExclusionWords(spec.TagExcludeCondition)))
	doc.Field(lang.T("Tags"), widget.Plain(Join(spec.Tags)))
	if spec.Cut != nil {
		doc.Field(lang.T("Cut"), widget.Plain(display.Cut(*spec.Cut)))
	}
}

func tagExclusionWords(exclusion *model.TagExclusion) string {
	if exclusion == nil {
		return ""
	}
	return lang.F("drops %s", display.TagExclusion(*exclusion))
}

// askValues asks for a setting in a form. read gives what apply puts in the draft.
func askValues[T any](b *builder, title, about string, fields []widget.Field, read func(map[string]string) (T, error), apply func(T)) tea.Cmd {
	b.Show(widget.NewForm(b.Env, widget.FormSpec[T]{
		Title: title, About: about, Fields: fields,
		Submit: func(values map[string]string) ui.Work[T] {
			return func(context.Context) (T, error) { return read(values) }
		},
		Done: func(value T, _ bool) tea.Cmd { return b.change(func() { apply(value) }) },
	}))
	return nil
}

func (b *builder) tagsRow() row {
	hint := lang.T("Each of the rule's packages gets these tags.")
	keys := &b.draft.Keys
	return setting(lang.T("Tags"), "tags", Join(keys.Tags), lang.T("none"), hint, func() tea.Cmd {
		tags := keys.Tags
		return askValues(b, lang.T("Tags"), hint, []widget.Field{{Name: "tags", Label: lang.T("Tags"), Proposed: Join(tags), Hint: lang.T("with commas between them")}},
			func(values map[string]string) ([]string, error) { return Resplit(values["tags"], tags), nil },
			func(tags []string) { b.draft.Keys.Tags = tags })
	}, func() { keys.Tags = nil })
}

func (b *builder) cutRow() row {
	hint := lang.T("Each package is also cut into parts, once it is ready.")
	keys := &b.draft.Keys
	cut, words := model.Cut{}, ""
	if keys.Cut != nil {
		cut, words = *keys.Cut, display.Cut(*keys.Cut)
	}
	return setting(lang.T("Cut"), "cut", words, lang.T("none"), hint, func() tea.Cmd {
		return askValues(b, lang.T("Cut"), hint, CutFields(cut, lang.T("one of the columns that the rule writes")), ReadCut, func(cut model.Cut) { b.draft.Keys.Cut = &cut })
	}, func() { keys.Cut = nil })
}

func (b *builder) tagExclusionRow() row {
	hint := lang.T("Drops the people who are in other finished packages with any of some tags.")
	keys := &b.draft.Keys
	var was model.TagExclusion
	if keys.TagExcludeCondition != nil {
		was = *keys.TagExcludeCondition
	}
	read := func(values map[string]string) (*model.TagExclusion, error) {
		exclusion := &model.TagExclusion{Tags: Resplit(values["tags"], was.Tags), Fields: Resplit(values["fields"], was.Fields)}
		if len(exclusion.Tags) == 0 {
			return nil, model.Invalid("tags", "%s", lang.T("is missing; name a tag, or close this and clear the setting with x"))
		}
		if values["withinDays"] == "" {
			return exclusion, nil
		}
		days, err := readCount(values, "withinDays")
		exclusion.WithinDays = days
		return exclusion, err
	}
	return setting(lang.T("Tag dedup"), "tagExcludeCondition", tagExclusionWords(keys.TagExcludeCondition), lang.T("none"), hint, func() tea.Cmd {
		return askValues(b, lang.T("Tag dedup"), hint, []widget.Field{
			{Name: "tags", Label: lang.T("Tags"), Proposed: Join(was.Tags), Hint: lang.T("with commas between them")},
			{Name: "withinDays", Label: lang.T("Days"), Proposed: countText(was.WithinDays), Hint: lang.T("only packages this recent; empty for any age")},
			{Name: "fields", Label: lang.T("Compare"), Proposed: Join(was.Fields), Hint: lang.T("the columns that identify a person; empty for those of Distinct")},
		}, read, func(exclusion *model.TagExclusion) { b.draft.Keys.TagExcludeCondition = exclusion })
	}, func() { keys.TagExcludeCondition = nil })
}
