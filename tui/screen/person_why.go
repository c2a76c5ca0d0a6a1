package screen

import (
	"cmp"
	"fmt"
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

// personWhy answers "why is this person in this package, or not?".
type personWhy struct {
	personSearch
	widget.Pane
	pkg model.Package
}

func newPersonWhy(d *desk, pkg model.Package, value string) *personWhy {
	return &personWhy{pkg: pkg, personSearch: personSearch{desk: d, request: model.ExplainRequest{Value: value, PackageCode: pkg.PackageCode}}}
}

func (d *desk) whyAction(pkg model.Package) ui.Action {
	why := cmp.Or(unless(pkg.PackageCode != "", lang.T(noPackage)), unless(pkg.PullStatus.Ready(), lang.T(noFile)))
	return action(keys.Why, why, func() tea.Cmd {
		d.askPerson(lang.T("Why is this person in it, or not?"), func(value string) tea.Cmd { return d.Open(newPersonWhy(d, pkg, value)) })
		return nil
	})
}

func (p *personWhy) Title() string { return lang.F("Person %s", p.shownValue()) }

func (p *personWhy) Actions() []ui.Action {
	return slices.Concat([]ui.Action{p.openCause()}, p.actions(), p.Pane.Actions())
}

// openCause leads to the package that has the person instead, or else to the one that dropped or holds them.
func (p *personWhy) openCause() ui.Action {
	target := p.pkg
	if len(p.answer.Absences) > 0 {
		absence := p.answer.Absences[0]
		if target = (model.Package{PackageCode: absence.PackageCode, PackageName: absence.PackageName}); absence.KeptIn != "" {
			target = model.Package{PackageCode: absence.KeptIn, PackageName: string(absence.KeptIn)}
		}
	}
	return helped(lang.T("open the package that holds or dropped them"), p.desk.openPackage(target))
}

func (p *personWhy) View(width, height int) []string {
	doc := widget.Doc{Width: widget.Inner(width)}
	if !p.loaded {
		return p.Pane.View(p.Title(), widget.Pending(p.err, doc.Width), width, height)
	}
	doc.Text(theme.Heading, display.Verdict(p.answer, p.pkg.PackageName))
	for _, absence := range p.answer.Absences {
		doc.Gap()
		doc.Field(lang.T("Made from"), widget.Plain(unless(absence.PackageCode == p.pkg.PackageCode, absence.PackageName)))
		doc.Field(lang.T("Why"), widget.Plain(absence.Remark))
		doc.Field(lang.T("Caution"), widget.Styled(theme.Warning, unless(!absence.Today, lang.T(display.TodayOnly))))
		for i, step := range display.Trial(absence.Steps) {
			doc.Field(unless(i > 0, lang.T("Trial")), widget.Plain(step))
		}
		doc.Field(lang.T("Values"), widget.Plain(display.Values(absence.Values)))
	}
	for _, holding := range p.answer.Packages {
		doc.Gap()
		describeHeld(&doc, holding.Sample.Columns, holding.Sample.Rows)
		for _, push := range holding.Pushes {
			doc.Field(lang.T("Push"), widget.Styled(theme.Outcome(push.Outcome), fmt.Sprintf("#%d %s %s", push.PushID, push.Channel, display.Outcome(push.Delivery))))
		}
	}
	doc.Gap()
	p.describeWho(&doc, len(p.answer.Accounts)+len(p.answer.Notes))
	return p.Pane.View(p.Title(), doc.Lines, width, height)
}
