package screen

import (
	"context"
	"slices"
	"strconv"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

type packageColumn = widget.Column[model.Package]

// packages answers "where is it now?".
type packages struct {
	*widget.List[model.Package]
	desk *desk
}

func packageID(pkg model.Package) string { return string(pkg.PackageCode) }

// newPackages lists the packages within scope.
func newPackages(d *desk, title string, scope model.PackageFilter) *packages {
	return &packages{desk: d, List: widget.NewList(d.Env, d.packageList(title, scope))}
}

func (d *desk) packageList(title string, scope model.PackageFilter) widget.ListSpec[model.Package] {
	return widget.ListSpec[model.Package]{
		Title: title, ID: packageID, HasFaults: true, HasMarks: true, Summary: d.summarise,
		Empty: lang.F("No packages yet. Go to Rules, choose a rule and press %s to generate one, or press %s to upload a file.", keys.Generate.Label, keys.New.Label),
		Fetch: func(ctx context.Context, query widget.Query) (model.List[model.Package], error) {
			filter := scope
			filter.Page, filter.Sort, filter.Search, filter.Faults = query.Page, query.Sort, query.Search, query.Faults
			return d.API.Packages(ctx, filter)
		},
		Columns: []packageColumn{
			{Title: lang.T("NAME"), Sort: model.SortName, Names: true, Width: 16, Grow: 3, Cell: func(pkg model.Package) widget.Span { return widget.Plain(pkg.PackageName) }},
			{Title: lang.T("PULL"), Sort: model.SortStatus, Width: 16, Spills: true, Cell: d.pull},
			{Title: lang.T("PUSH"), Width: 17, Most: 20, Grow: 1, Cell: d.pushed},
			{Title: lang.T("PEOPLE"), Sort: "-" + model.SortPeople, Width: 10, Right: true, Cell: d.headcount},
			{Title: lang.T("TAGS"), Width: 12, Grow: 1, Extra: true, Cell: tagsOf},
			{Title: lang.T("FROM"), Width: 12, Grow: 2, Extra: true, Cell: func(pkg model.Package) widget.Span {
				if pkg.RuleID == 0 || pkg.Operation != nil {
					return widget.Faint(lang.T(string(pkg.Origin)))
				}
				return widget.Plain(pkg.RuleName)
			}},
			{Title: lang.T("PRI"), Sort: "-" + model.SortPriority, Width: 3, Right: true, Extra: true, Cell: func(pkg model.Package) widget.Span { return widget.Plain(strconv.Itoa(int(pkg.Priority))) }},
			{Title: lang.T("QUEUE"), Width: 12, Extra: true, Cell: func(pkg model.Package) widget.Span { return widget.Faint(string(pkg.Queue)) }},
			{Title: lang.T("OPERATOR"), Sort: model.SortOperator, Width: 10, Extra: true, Cell: func(pkg model.Package) widget.Span { return widget.Faint(pkg.Operator) }},
			{Title: lang.T("AGE"), Sort: model.SortCreated, Width: 4, Right: true, Cell: func(pkg model.Package) widget.Span { return d.age(pkg.CreatedAt) }},
		},
	}
}

func (p *packages) Follows(change model.Change) bool {
	return change.Kind == model.ChangePackage || change.Kind == model.ChangePush
}

func (p *packages) Actions() []ui.Action {
	current, ok := p.Current()
	chosen := selection{p.desk, p.Targets(), p.Unmark}
	return slices.Concat(
		[]ui.Action{p.desk.openPackage(current), chosen.pushAction(), p.desk.openLog(current)}, chosen.pickActions(),
		[]ui.Action{chosen.operateAction(func(made []model.Package) { p.Seek(packageID(made[0])) })}, p.Marks()[:1], []ui.Action{p.desk.uploadAction()},
		barred(unless(ok, lang.T(noPackage)), chosen.downloadAction(model.FormatCSV), chosen.deleteAction()), p.List.Actions(),
		[]ui.Action{p.desk.openPushesOf(current), chosen.testAction(), p.desk.openRuleOf(current), p.desk.openScheduleOf(current), p.desk.openLineage(current), p.desk.whyAction(current), chosen.copyAction()},
	)
}

func (d *desk) pull(pkg model.Package) widget.Span {
	return widget.Styled(theme.Pull(pkg), display.Pull(d.Live(pkg), d.Now))
}

// headcount is faint while it may still change.
func (d *desk) headcount(pkg model.Package) widget.Span {
	if pkg.PullStatus.Ready() {
		return widget.Plain(display.Count(pkg.PeopleNumber))
	}
	if pkg.PullStatus == model.PullDistincting {
		return widget.Faint(display.Count(pkg.PeopleNumber))
	}
	if progress := d.Live(pkg).Progress; progress != nil && !onCluster(*progress) {
		return widget.Faint(display.Count(progress.Counts.Written))
	}
	return widget.Span{}
}

// summarise gives a package's last steps and what matters at its status, in a few lines.
func (d *desk) summarise(doc *widget.Doc, pkg model.Package) string {
	const stepWidth = 24
	pkg = d.Live(pkg)
	var steps []widget.Span
	if shown := doc.Width / stepWidth; len(pkg.History) > shown {
		pkg.History, steps = pkg.History[len(pkg.History)-shown:], []widget.Span{widget.Faint("… ")}
	}
	for i, entry := range pkg.History {
		steps = append(steps, widget.Faint(unless(i == 0, " → ")+d.Clock(entry.At)+" "), widget.Styled(theme.Status(entry.PullStatus), eventWords(entry.Event)))
	}
	doc.Add(steps...)
	d.describeChannels(doc, pkg)
	d.describeState(doc, pkg)
	d.describeOrigin(doc, pkg)
	return pkg.PackageName
}
