package screen

import (
	"cmp"
	"context"
	"encoding/json"
	"strconv"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/builder"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

func (d *desk) publishCondition(audience model.Audience) builder.Publish {
	return func(condition json.RawMessage, done func()) tea.Cmd {
		audience.Condition = condition
		return d.askAudience(audience, false, done)
	}
}

func (d *desk) publishPackage(pkg model.Package) tea.Cmd {
	audience := model.Audience{PackageName: pkg.PackageName}
	audience.PackageCode, audience.RuleID = pkg.PackageCode, pkg.RuleID
	return d.askAudience(audience, true, func() {})
}

func (d *desk) audienceFields(audience model.Audience, fixed bool) (fields []widget.Field) {
	typed := func(at time.Time) string { return unless(at.IsZero(), at.In(d.Now.Location()).Format(time.DateTime)) }
	if audience.Version == 0 {
		fields = append(fields, widget.Field{Name: "name", Label: lang.T("Name"), Proposed: audience.PackageName})
	}
	if fixed && audience.RuleID != 0 {
		fields = append(fields, toggle("follow", lang.T("Follow"), lang.T("switch to each newer package of the rule"), audience.Follow, nil))
	}
	if fixed {
		fields = append(fields,
			widget.Field{Name: "field", Label: lang.T("Id column"), Proposed: audience.Field, Hint: lang.T("empty for the package's key")},
			widget.Field{Name: "holds", Label: lang.T("It holds"), Choices: []string{string(model.IDUser), string(model.IDDevice)}, Proposed: string(audience.Holds)})
	}
	return append(fields,
		widget.Field{Name: "startsAt", Label: lang.T("Starts"), Proposed: typed(audience.StartsAt), Hint: lang.T("such as 2026-12-31 18:00 or +7d; may be empty")},
		widget.Field{Name: "endsAt", Label: lang.T("Ends"), Proposed: typed(audience.EndsAt)},
		widget.Field{Name: "priority", Label: lang.T("Priority"), Proposed: strconv.Itoa(audience.Priority), Hint: lang.T("higher comes first in a lookup")},
		widget.Field{Name: "payload", Label: lang.T("Payload"), Proposed: string(audience.Payload), Hint: lang.T(`JSON that lookups give, such as {"creative": 7}`)})
}

// readAudience puts a form's values into an audience.
func readAudience(audience model.Audience, values map[string]string, now time.Time) (_ model.Audience, err error) {
	audience.Name = cmp.Or(model.AudienceName(values["name"]), audience.Name)
	audience.Follow, audience.Field, audience.Holds = values["follow"] == lang.T("yes"), values["field"], model.IDKind(values["holds"])
	if audience.Priority, err = strconv.Atoi(cmp.Or(values["priority"], "0")); err != nil {
		return audience, model.Invalid("priority", "%s", lang.T("is not a whole number"))
	}
	err = audience.ReadTyped(values["startsAt"], values["endsAt"], values["payload"], now)
	return audience, err
}

// askAudience asks for the settings and publishes.
func (d *desk) askAudience(audience model.Audience, fixed bool, done func()) tea.Cmd {
	title := lang.T("Publish an audience")
	if audience.Version != 0 {
		title = lang.F("Publish %s anew", model.Quote(audience.Name))
	}
	d.Show(widget.NewForm(d.Env, widget.FormSpec[model.Audience]{
		Title: title, Fields: d.audienceFields(audience, fixed),
		Submit: func(values map[string]string) ui.Work[model.Audience] {
			asked, unread := readAudience(audience, values, d.Now)
			return func(ctx context.Context) (model.Audience, error) {
				if unread != nil {
					return asked, unread
				}
				if asked.Version == 0 {
					if err := d.freeAudienceName(ctx, asked.Name); err != nil {
						return asked, err
					}
				}
				return d.API.Publish(ctx, asked)
			}
		},
		Done: func(published model.Audience, _ bool) tea.Cmd {
			done()
			return d.Done(lang.F("Published the audience %s, of %s.", model.Quote(published.Name), people(published.People)))
		},
	}))
	return nil
}

// freeAudienceName keeps a new audience from replacing another, as publishing without a version would.
func (d *desk) freeAudienceName(ctx context.Context, name model.AudienceName) error {
	if _, err := model.CleanName("name", string(name)); err != nil {
		return err
	}
	_, err := d.API.Audience(ctx, name)
	if err == nil {
		return model.Invalid("name", "%s", lang.T("another audience has this name; choose another, or edit that one"))
	} else if model.CodeOf(err) == model.CodeNotFound {
		return nil
	}
	return err
}
