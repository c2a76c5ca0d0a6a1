package builder

import (
	"context"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/ui"
)

type offer struct {
	sources []model.Source
	lists   []model.ExclusionList
}

// catalog knows what a rule can be built of.
type catalog struct {
	env   *ui.Env
	offer *ui.Loader[offer]
	// only, if set, is the one source that is read, so that no database is waited for.
	only model.QuotaCode
	// sampled holds the sources whose common values were asked for. They cost a query, so they are read once.
	sampled map[model.QuotaCode]model.Source
}

func newCatalog(env *ui.Env, learnt func(first bool) tea.Cmd) *catalog {
	c := &catalog{env: env, sampled: map[model.QuotaCode]model.Source{}}
	fetch := func(ctx context.Context) (offer, error) {
		if c.only != "" {
			source, err := env.API.Source(ctx, c.only)
			return offer{sources: []model.Source{source}}, err
		}
		sources, err := env.API.Sources(ctx)
		if err != nil {
			return offer{}, err
		}
		lists, err := env.API.ExclusionLists(ctx)
		return offer{sources.Items, lists.Items}, err
	}
	known := false
	c.offer = ui.NewLoader(env, func() ui.Work[offer] { return fetch }, func() tea.Cmd {
		first := c.offer.Loaded && !known
		known = c.offer.Loaded
		return learnt(first)
	})
	return c
}

// refresh reads the sources until all have answered.
func (c *catalog) refresh() tea.Cmd {
	if c.offer.Loaded && !slices.ContainsFunc(c.sources(), func(source model.Source) bool { return source.Error != "" }) {
		return nil
	}
	return c.offer.Refresh()
}

func (c *catalog) sources() []model.Source      { return c.offer.Value.sources }
func (c *catalog) lists() []model.ExclusionList { return c.offer.Value.lists }

func (c *catalog) source(name model.QuotaCode) model.Source {
	if sampled := c.sampled[name]; sampled.Columns != nil {
		return sampled
	}
	if at := slices.IndexFunc(c.sources(), func(source model.Source) bool { return source.QuotaCode == name }); at >= 0 {
		return c.sources()[at]
	}
	return model.Source{}
}

func (c *catalog) column(source model.QuotaCode, name string) (model.SourceColumn, bool) {
	columns := c.source(source).Columns
	if at := slices.IndexFunc(columns, func(column model.SourceColumn) bool { return column.Name == name }); at >= 0 {
		return columns[at], true
	}
	return model.SourceColumn{}, false
}

// sample reads a source's common values. Without them values can still be typed, and the next use tries again.
func (c *catalog) sample(name model.QuotaCode) tea.Cmd {
	if _, asked := c.sampled[name]; asked || name == c.only || c.source(name).Flow != "" {
		return nil
	}
	c.sampled[name] = model.Source{}
	fetch := ui.Limited(func(ctx context.Context) (model.Source, error) { return c.env.API.Source(ctx, name) })
	return ui.Call(c.env, fetch, func(source model.Source, err error) tea.Cmd {
		if c.sampled[name] = source; err != nil {
			delete(c.sampled, name)
			c.env.Warn(lang.F("No common values to offer: %s", err.Error()))
		}
		return nil
	})
}
