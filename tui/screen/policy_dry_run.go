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

func (d *desk) dryRunAction(request model.DryRunRequest, spec model.PolicySpec) ui.Action {
	return explained(lang.T("dry run"), lang.T("try the policy on a package; sends nothing"), action(keys.Preview, "", func() tea.Cmd {
		return d.choosePackage(lang.T("Try it on which package?"), func(pkg model.Package) tea.Cmd {
			request.PackageCode = pkg.PackageCode
			d.askDryRun(request, lang.F("Dry run of %s on %s", spec.Name, model.Quote(pkg.PackageName)))
			return nil
		})
	}))
}

func (d *desk) askDryRun(request model.DryRunRequest, title string) {
	d.Show(widget.NewForm(d.Env, widget.FormSpec[model.DryRun]{
		Title: title, About: lang.T("Nothing is sent or recorded."), Fields: messagingFields("", model.Messaging{}, always, always)[1:],
		// No time limit: it reads the whole package.
		Submit: func(values map[string]string) ui.Work[model.DryRun] {
			asked := request
			asked.Messaging = readMessaging(values, "")
			asked.Policy = request.Policy
			return func(ctx context.Context) (model.DryRun, error) { return d.API.DryRun(ctx, asked) }
		},
		Next: func(run model.DryRun, _ func(error)) tea.Cmd {
			return d.Open(widget.NewPage(title, func(doc *widget.Doc) { describeDryRun(doc, run) }))
		},
	}))
}

func describeDryRun(doc *widget.Doc, run model.DryRun) {
	if run.Present != nil {
		doc.Text(theme.Heading, lang.F("The draft gains %s and loses %s.", people(run.Gained.People), people(run.Lost.People)))
		doc.Field(lang.T("Present"), widget.Faint(display.PolicyFunnel(*run.Present)))
	}
	doc.Heading(lang.T("Funnel"), unless(run.Waiting == 0, lang.F("%s of the passed would wait", display.Count(run.Waiting))))
	drawPolicyFunnel(doc, run.Funnel, run.Reasons)
	if len(run.Reasons) > 0 {
		doc.Heading(lang.T("Reasons"), "")
		describeReasons(doc, run.Reasons)
	}
	describeDifference(doc, lang.T("Gained"), run.Columns, run.Gained)
	describeDifference(doc, lang.T("Lost"), run.Columns, run.Lost)
}

func describeDifference(doc *widget.Doc, title string, columns []model.Column, difference model.Difference) {
	if difference.People == 0 {
		return
	}
	doc.Heading(title, lang.F("%d of %s, under the reason that stops them", len(difference.Examples), people(difference.People)))
	var reason string
	for _, person := range slices.SortedStableFunc(slices.Values(difference.Examples), func(a, b model.StoppedPerson) int { return cmp.Compare(a.Reason, b.Reason) }) {
		if person.Reason != reason {
			reason = person.Reason
			doc.Text(theme.Warning, reason)
		}
		doc.Add(widget.Plain("  " + display.HeldRow(columns, person.Row)))
	}
}
