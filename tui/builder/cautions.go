package builder

import (
	"slices"
	"strings"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/theme"
	"crowdpick/tui/widget"
)

// cautions draws what would otherwise be learnt only at the save, or at the push.
func (b *builder) cautions(width int) []string {
	const mostLines = 3
	doc := widget.Doc{Width: width}
	for _, text := range []string{b.overtaken(), b.unsendable()} {
		if text != "" {
			doc.Hang(widget.Line(widget.Styled(theme.Warning, "! ")), widget.Styled(theme.Warning, text))
		}
	}
	return abridge(doc.Lines, mostLines)
}

func (b *builder) overtaken() string {
	switch latest := b.latest.Value; {
	case model.CodeOf(b.latest.Err) == model.CodeNotFound:
		return lang.T("The rule was deleted. Your draft can be saved as a new one.")
	case !b.saving && latest.RuleID == b.id && latest.Version > b.version:
		return lang.F("%s has saved version %d meanwhile. Saving will ask what to do.", latest.UpdatedBy, latest.Version)
	}
	return ""
}

// unsendable says what the source's default channel would miss in the rule's packages.
func (b *builder) unsendable() string {
	keys := b.draft.Keys
	at := slices.IndexFunc(b.Channels, func(channel model.Channel) bool { return slices.Contains(channel.DefaultFor, keys.QuotaCode) })
	written := b.written()
	if at < 0 || b.crowd != nil || len(written) == 0 {
		return ""
	}
	if lacking := b.Channels[at].Lacks(written); len(lacking) > 0 {
		return lang.F("The default channel, %s, needs %s. Add that under Writes.", b.Channels[at].Name, Join(lacking))
	}
	return ""
}

// written names the columns of the rule's file, or none while only the server can tell them.
func (b *builder) written() []string {
	keys := b.draft.Keys
	switch shown := b.counter.preview; {
	case shown != nil && len(shown.Sample.Columns) > 0:
		return model.PackageFile{Columns: shown.Sample.Columns}.ColumnNames()
	case keys.ConditionType.IsCode() || slices.ContainsFunc(keys.SelectFields, func(field string) bool { return strings.Contains(field, "(") }):
		return nil
	case len(keys.SelectFields) > 0:
		return keys.SelectFields
	}
	if key := b.catalog.source(keys.QuotaCode).Key; key != "" {
		return []string{key}
	}
	return nil
}
