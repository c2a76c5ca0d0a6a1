package screen

import (
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/builder"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// configured lists a part of the server's config. The server gives it whole, so it is filtered here.
type configured[T any] struct {
	*widget.List[T]
	desk *desk
	spec widget.ListSpec[T]
}

func newConfigured[T any](d *desk, read ui.Work[model.List[T]], spec widget.ListSpec[T]) *configured[T] {
	spec.Fetch = func(ctx context.Context, query widget.Query) (model.List[T], error) {
		list, err := read(ctx)
		return holding(list, query, spec.ID), err
	}
	return &configured[T]{widget.NewList(d.Env, spec), d, spec}
}

func (c *configured[T]) Follows(model.Change) bool { return false }

func (c *configured[T]) Actions() []ui.Action {
	row, ok := c.Current()
	open := action(keys.Open, unless(ok, lang.T("there is no row")), func() tea.Cmd {
		return c.desk.Open(widget.NewPage(c.spec.ID(row), func(doc *widget.Doc) { c.spec.Summary(doc, row) }))
	})
	return append([]ui.Action{open}, c.List.Actions()...)
}

func newSources(d *desk) ui.Screen {
	name := func(source model.Source) string { return string(source.QuotaCode) }
	return newConfigured(d, d.API.Sources, widget.ListSpec[model.Source]{
		Title: lang.T("Sources"), ID: name, Summary: describeSource, Empty: lang.T("The server has no source; add a [sources.NAME] section to its config."),
		Columns: []widget.Column[model.Source]{
			textColumn(lang.T("NAME"), 12, 1, name), textColumn(lang.T("TABLE"), 16, 2, tableOf),
			textColumn(lang.T("KEY"), 8, 1, func(source model.Source) string { return source.Key }),
			{Title: lang.T("ROWS"), Width: 14, Right: true, Cell: func(source model.Source) widget.Span {
				if source.Error != "" {
					return widget.Styled(theme.Bad, lang.T("✗ unreadable"))
				}
				if source.EstimatedRows == 0 {
					return widget.Faint(lang.T("unknown"))
				}
				return widget.Plain("~" + display.Count(source.EstimatedRows))
			}},
		},
	})
}

func tableOf(source model.Source) string {
	if source.Flow != "" {
		return lang.F("%s, by the flow %s", source.Table, source.Flow)
	} else if source.Database == "" {
		return source.Table
	}
	return lang.F("%s in %s", source.Table, source.Database)
}

func describeSource(doc *widget.Doc, source model.Source) string {
	doc.Field(lang.T("Table"), widget.Plain(tableOf(source)))
	doc.Field(lang.T("Problem"), widget.Styled(theme.Bad, source.Error))
	for i, column := range source.Columns {
		traits := []string{
			string(column.Type), string(column.Kind), unless(column.Name != source.Key, lang.T("key")),
			unless(!column.Indexed, lang.T("indexed")), unless(!column.Encrypted, lang.T("encrypted")),
		}
		traits = slices.Compact(slices.DeleteFunc(traits, func(trait string) bool { return trait == "" }))
		doc.Field(unless(i > 0, lang.T("Fields")), widget.Plain(column.Name+": "+strings.Join(traits, ", ")))
	}
	return string(source.QuotaCode)
}

func newExclusionLists(d *desk) ui.Screen {
	name := func(list model.ExclusionList) string { return string(list.Name) }
	origin := func(list model.ExclusionList) string {
		return lang.F("%s in %s", list.Field, string(list.Source)+list.File)
	}
	applies := func(list model.ExclusionList) string {
		if list.Always {
			return lang.T("to every pick")
		}
		return lang.T("where a rule asks")
	}
	return newConfigured(d, d.API.ExclusionLists, widget.ListSpec[model.ExclusionList]{
		Title: lang.T("Exclusion lists"), ID: name, Empty: lang.T("The server's config has no standing exclusion list."),
		Summary: func(doc *widget.Doc, list model.ExclusionList) string {
			doc.Field(lang.T("Who"), widget.Plain(origin(list)))
			doc.Field(lang.T("Applies"), widget.Plain(applies(list)))
			return name(list)
		},
		Columns: []widget.Column[model.ExclusionList]{
			textColumn(lang.T("NAME"), 12, 1, name), textColumn(lang.T("FROM"), 16, 2, origin), textColumn(lang.T("APPLIES"), 17, 0, applies),
		},
	})
}

func newChannels(d *desk) ui.Screen {
	name := func(channel model.Channel) string { return string(channel.Name) }
	defaultFor := func(channel model.Channel) string {
		sources := make([]string, len(channel.DefaultFor))
		for i, source := range channel.DefaultFor {
			sources[i] = string(source)
		}
		return builder.Join(sources)
	}
	return newConfigured(d, d.API.Channels, widget.ListSpec[model.Channel]{
		Title: lang.T("Channels"), ID: name, Empty: lang.T("the server has no channel; add a [channels.NAME] section to its config"),
		Summary: func(doc *widget.Doc, channel model.Channel) string {
			doc.Field(lang.T("To"), widget.Plain(channelWords(channel)))
			fields, batch := lang.T("every column, under its own name"), lang.T("a whole push at once")
			if len(channel.Fields) > 0 {
				fields = fieldWords(channel.Fields)
			}
			if channel.Batch > 0 {
				batch = people(int64(channel.Batch))
			}
			doc.Field(lang.T("Fields"), widget.Plain(fields))
			doc.Field(lang.T("Batch"), widget.Plain(batch))
			doc.Field(lang.T("Default"), widget.Plain(defaultFor(channel)))
			return name(channel)
		},
		Columns: []widget.Column[model.Channel]{
			textColumn(lang.T("NAME"), 12, 1, name), textColumn(lang.T("TO"), 24, 3, channelWords), textColumn(lang.T("DEFAULT FOR"), 12, 1, defaultFor),
		},
	})
}
