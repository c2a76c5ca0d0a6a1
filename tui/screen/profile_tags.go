package screen

import (
	"cmp"
	"context"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// profileTags is the catalogue: what is known of people, of how many, and how fresh.
type profileTags struct {
	*widget.List[model.ProfileTag]
	desk *desk
}

func coverage(tag model.ProfileTag) widget.Span {
	const barWidth = 6
	return widget.Styled(theme.Accent, display.Bar(tag.Coverage, barWidth)+" "+display.Coverage(tag))
}

func newProfileTags(d *desk) *profileTags {
	name := func(tag model.ProfileTag) string { return tag.Name }
	return &profileTags{desk: d, List: widget.NewList(d.Env, widget.ListSpec[model.ProfileTag]{
		Title: lang.T("Profile tags"), ID: name, Empty: lang.T("There are no profile tags yet. A load or \"crowdpick profile update\" brings them."),
		Fetch: func(ctx context.Context, query widget.Query) (model.List[model.ProfileTag], error) {
			catalogue, err := d.API.ProfileCatalogue(ctx)
			return holding(model.List[model.ProfileTag]{Items: catalogue.Items}, query, func(tag model.ProfileTag) string { return tag.Name + " " + tag.Origin }), err
		},
		Summary: func(doc *widget.Doc, tag model.ProfileTag) string {
			doc.Field(lang.T("People"), widget.Plain(display.Count(tag.People)))
			doc.Field(lang.T("Lifetime"), widget.Plain(cmp.Or(tag.Lifetime, lang.T("for ever"))))
			doc.Field(lang.T("Written"), widget.Plain(unless(tag.UpdatedAt.IsZero(), d.Clock(tag.UpdatedAt)+byWhom(tag.Origin))))
			doc.Field(lang.T("Created"), widget.Plain(d.Clock(tag.CreatedAt)))
			return tag.Name
		},
		Columns: []widget.Column[model.ProfileTag]{
			{Title: lang.T("NAME"), Names: true, Width: 14, Grow: 1, Cell: func(t model.ProfileTag) widget.Span { return widget.Plain(t.Name) }},
			{Title: lang.T("TYPE"), Width: 13, Cell: func(t model.ProfileTag) widget.Span { return widget.Plain(display.TagType(t)) }},
			{Title: lang.T("COVERAGE"), Width: 13, Cell: coverage},
			{Title: lang.T("ORIGIN"), Width: 12, Grow: 1, Cell: func(t model.ProfileTag) widget.Span { return widget.Faint(t.Origin) }},
			{Title: lang.T("AGE"), Width: 5, Right: true, Cell: func(t model.ProfileTag) widget.Span { return d.age(t.UpdatedAt) }},
			{Title: lang.T("LIFETIME"), Width: 8, Right: true, Extra: true, Cell: func(t model.ProfileTag) widget.Span { return widget.Faint(t.Lifetime) }},
		},
	})}
}

func (p *profileTags) Follows(model.Change) bool { return false }

// Polls keeps the coverage up, since updates of profiles are not in the live feed.
func (p *profileTags) Polls() bool { return true }

func (p *profileTags) Actions() []ui.Action {
	d := p.desk
	tag, ok := p.Current()
	why := unless(ok, lang.T("there is no profile tag under the cursor"))
	question := lang.F("Drop the profile tag %s from %s? Live audiences that use it will hold nobody.", model.Quote(tag.Name), people(tag.People))
	return slices.Concat(
		barred(why, explained(lang.T("chart"), lang.T("chart everyone by this profile tag"), action(keys.Open, "", func() tea.Cmd {
			return d.Open(newBreakdown(d, lang.T("Everyone"), model.BreakdownRequest{Tag: tag.Name}))
		}))),
		[]ui.Action{d.exploreAction(), explained(lang.T("declare"), lang.T("declare a profile tag, with its type and lifetime"), ui.Do(keys.New, func() { d.askDeclaration(model.ProfileTag{}) }))},
		barred(why, ui.Do(keys.Edit, func() { d.askDeclaration(tag) }), d.deleteAction(question, func(ctx context.Context) (string, error) {
			_, err := d.API.DropProfileTag(ctx, tag.Name)
			return lang.F("Dropped the profile tag %s.", model.Quote(tag.Name)), err
		}, nil)), p.List.Actions())
}

func (d *desk) askDeclaration(tag model.ProfileTag) {
	var types []string
	for _, one := range model.TagTypes {
		types = append(types, string(one))
	}
	plain, title := lang.T("no"), lang.F("Profile tag %s", model.Quote(tag.Name))
	fields := []widget.Field{
		{Name: "kind", Label: lang.T("Personal"), Proposed: string(tag.Kind), Choices: []string{plain, string(model.KindPhone), string(model.KindEmail), string(model.KindSecret)}},
		{Name: "lifetime", Label: lang.T("Lifetime"), Proposed: tag.Lifetime, Hint: lang.T("such as 30d; a value that is not written again in that time is gone")},
	}
	if tag.Name == "" {
		title = lang.T("Declare a profile tag")
		fields = append([]widget.Field{{Name: "name", Label: lang.T("Name")}, {Name: "type", Label: lang.T("Type"), Choices: types}}, fields...)
	}
	d.Show(widget.NewForm(d.Env, widget.FormSpec[model.ProfileTag]{
		Title: title, Fields: fields,
		Submit: func(values map[string]string) ui.Work[model.ProfileTag] {
			asked := model.TagDeclaration{
				Name: cmp.Or(tag.Name, values["name"]), Type: model.TagType(values["type"]),
				Kind: new(model.FieldKind(unless(values["kind"] == plain, values["kind"]))), Lifetime: new(values["lifetime"]),
			}
			return ui.Limited(func(ctx context.Context) (model.ProfileTag, error) { return d.API.DeclareProfileTag(ctx, asked) })
		},
		Done: func(saved model.ProfileTag, _ bool) tea.Cmd {
			return d.Done(lang.F("Saved the profile tag %s.", model.Quote(saved.Name)))
		},
	}))
}
