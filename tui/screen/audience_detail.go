package screen

import (
	"context"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// audienceDetail shows an audience above its chart.
type audienceDetail struct {
	*breakdown
	desk *desk
	data *ui.Loader[model.Audience]
}

func newAudienceDetail(d *desk, known model.Audience) *audienceDetail {
	fetch := func(ctx context.Context) (model.Audience, error) { return d.API.Audience(ctx, known.Name) }
	a := &audienceDetail{desk: d, breakdown: newBreakdown(d, lang.F("Audience %s", known.Name), model.BreakdownRequest{Audience: known.Name})}
	a.data = ui.NewLoader(d.Env, func() ui.Work[model.Audience] { return fetch }, nil)
	a.data.Value = known
	return a
}

func (a *audienceDetail) Follows(change model.Change) bool {
	return change.Kind == model.ChangeAudience && change.Name == audienceID(a.data.Value)
}

func (a *audienceDetail) Refresh() tea.Cmd { return tea.Batch(a.data.Refresh(), a.chart.Refresh()) }

func (a *audienceDetail) Actions() []ui.Action {
	return slices.Insert(a.breakdown.Actions(), 1, a.desk.audienceActions(a.data.Value, a)...)
}

func (a *audienceDetail) View(width, height int) []string {
	doc, audience := &widget.Doc{Width: widget.Inner(width)}, a.data.Value
	describeStale(doc, a.data.Err)
	doc.Add(audienceState(audience), widget.Styled(theme.Strong, "  "+people(audience.People)),
		widget.Faint("  "+display.AudienceKind(audience)+", "+lang.F("priority %d", audience.Priority)+", "+lang.F("version %d", audience.Version)+byWhom(audience.UpdatedBy)))
	a.desk.describeAudience(doc, audience)
	return a.draw(doc, width, height)
}
