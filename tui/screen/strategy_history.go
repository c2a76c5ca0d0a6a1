package screen

import (
	"context"
	"slices"
	"strconv"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// strategyHistory lists a strategy's versions.
type strategyHistory struct {
	*widget.List[model.Strategy]
	desk *desk
}

func newStrategyHistory(d *desk, id model.StrategyID) *strategyHistory {
	version := func(s model.Strategy) string { return strconv.Itoa(s.Version) }
	return &strategyHistory{desk: d, List: widget.NewList(d.Env, widget.ListSpec[model.Strategy]{
		Title: lang.F("Versions of strategy %d", id), ID: version, NoSearch: true, Summary: d.describeStrategy,
		Fetch: func(ctx context.Context, query widget.Query) (model.List[model.Strategy], error) {
			return d.API.StrategyVersions(ctx, model.StrategyVersions{StrategyID: id, Page: query.Page})
		},
		Columns: strategyColumns(
			widget.Column[model.Strategy]{Title: lang.T("VER"), Width: 4, Right: true, Cell: func(s model.Strategy) widget.Span { return widget.Plain(version(s)) }},
			widget.Column[model.Strategy]{Title: lang.T("BY"), Width: 10, Cell: func(s model.Strategy) widget.Span { return widget.Faint(s.UpdatedBy) }},
		),
	})}
}

func (h *strategyHistory) Follows(change model.Change) bool { return followsStrategies(change) }

func (h *strategyHistory) Actions() []ui.Action {
	d := h.desk
	current, ok := h.Current()
	rollback := explained(lang.T("roll back"), lang.T("go back to this version"), ui.Do(keys.Undo, func() {
		text := lang.F("Save version %d of strategy %d as its next? It takes effect at once.", current.Version, current.StrategyID)
		d.confirmAct(lang.T("Roll back"), text, func(ctx context.Context) (string, error) {
			saved, err := d.API.RollbackStrategy(ctx, model.StrategyRef{StrategyID: current.StrategyID, Version: current.Version})
			return savedWords(saved), err
		})
	}))
	return slices.Concat(barred(unless(ok, lang.T("there is no version under the cursor")), rollback), h.List.Actions())
}
