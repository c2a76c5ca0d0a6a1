package screen

import (
	"context"
	"slices"
	"strconv"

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

// audiences answers "who is shown what?".
type audiences struct {
	*widget.List[model.Audience]
	desk *desk
}

func audienceID(audience model.Audience) string { return string(audience.Name) }

func audienceState(audience model.Audience) widget.Span {
	switch state := display.AudienceState(audience); {
	case audience.State != model.AudienceEnded && audience.Fault != nil:
		return widget.Styled(theme.Bad, state)
	case audience.State == model.AudienceActive:
		return widget.Styled(theme.Good, state)
	default:
		return widget.Faint(state)
	}
}

func newAudiences(d *desk) *audiences {
	return &audiences{desk: d, List: widget.NewList(d.Env, widget.ListSpec[model.Audience]{
		Title: lang.T("Audiences"), ID: audienceID, HasFaults: true,
		Empty: lang.F("No audiences. Press %s to try a condition on the profiles, or %s to publish a package.", keys.Explore.Label, keys.New.Label),
		Fetch: func(ctx context.Context, query widget.Query) (model.List[model.Audience], error) {
			return d.API.Audiences(ctx, model.AudienceFilter{Page: query.Page, Search: query.Search, Faults: query.Faults})
		},
		Summary: func(doc *widget.Doc, audience model.Audience) string {
			d.describeAudience(doc, audience)
			return audienceID(audience)
		},
		Columns: []widget.Column[model.Audience]{
			{Title: lang.T("NAME"), Names: true, Width: 16, Grow: 2, Cell: func(a model.Audience) widget.Span { return widget.Plain(audienceID(a)) }},
			{Title: lang.T("KIND"), Width: 8, Cell: func(a model.Audience) widget.Span { return widget.Plain(display.AudienceKind(a)) }},
			{Title: lang.T("STATE"), Width: 11, Cell: audienceState},
			{Title: lang.T("PEOPLE"), Width: 11, Right: true, Cell: func(a model.Audience) widget.Span { return widget.Plain(display.Count(a.People)) }},
			{Title: lang.T("PRIORITY"), Width: 8, Right: true, Cell: func(a model.Audience) widget.Span { return widget.Faint(strconv.Itoa(a.Priority)) }},
			{Title: lang.T("WHO"), Width: 24, Grow: 3, Extra: true, Cell: func(a model.Audience) widget.Span { return widget.Faint(display.AudienceWho(a)) }},
		},
	})}
}

func (d *desk) describeAudience(doc *widget.Doc, audience model.Audience) {
	if audience.Fault != nil {
		doc.Field(lang.T("Problem"), widget.Styled(theme.Bad, audience.Fault.Remark))
	}
	doc.Field(lang.T("Who"), widget.Plain(display.AudienceWho(audience)))
	doc.Field(lang.T("Dates"), widget.Plain(display.AudienceDates(audience.AudienceSpec, d.Clock)))
	doc.Field(lang.T("Payload"), widget.Plain(model.Shorten(string(audience.Payload), 2*doc.Width)))
	doc.Field(lang.T("Switched"), widget.Plain(unless(audience.SwitchedAt.IsZero(), d.Clock(audience.SwitchedAt))))
	doc.Field(lang.T("Note"), widget.Styled(theme.Warning, unless(audience.Blank == 0, lang.F("Rows of the package without an id: %s", display.Count(audience.Blank)))))
}

func (a *audiences) Follows(change model.Change) bool { return change.Kind == model.ChangeAudience }

// Polls keeps the live ones' counts up.
func (a *audiences) Polls() bool { return true }

func (a *audiences) Actions() []ui.Action {
	d := a.desk
	current, ok := a.Current()
	why := unless(ok, lang.T("there is no audience under the cursor"))
	return slices.Concat(
		barred(why, action(keys.Open, "", func() tea.Cmd { return d.Open(newAudienceDetail(d, current)) })),
		[]ui.Action{
			d.exploreAction(),
			explained(lang.T("publish"), lang.T("publish a package as an audience"), action(keys.New, "", func() tea.Cmd { return d.choosePackage(lang.T("Publish which package?"), d.publishPackage) })),
			action(keys.Tags, "", func() tea.Cmd { return d.Open(newProfileTags(d)) }),
		},
		barred(why, d.audienceActions(current, nil)...), a.List.Actions(),
	)
}

func (d *desk) exploreAction() ui.Action {
	return action(keys.Explore, "", func() tea.Cmd {
		return builder.OpenCrowd(d.Env, lang.T("New audience"), nil, d.publishCondition(model.Audience{}))
	})
}

// audienceActions are the same in the list and in an audience's own screen, which is left once the audience is deleted.
func (d *desk) audienceActions(audience model.Audience, own ui.Screen) []ui.Action {
	question := lang.F("Delete the audience %s, of %s? Lookups no longer give it.", model.Quote(audience.Name), people(audience.People))
	return []ui.Action{
		action(keys.Edit, "", func() tea.Cmd {
			if audience.Live() {
				return builder.OpenCrowd(d.Env, lang.F("Edit %s", audience.Name), audience.Condition, d.publishCondition(audience))
			}
			return d.askAudience(audience, true, func() {})
		}),
		d.deleteAction(question, func(ctx context.Context) (string, error) {
			_, err := d.API.DeleteAudience(ctx, audience.Name)
			return lang.F("Deleted the audience %s.", model.Quote(audience.Name)), err
		}, own),
	}
}
