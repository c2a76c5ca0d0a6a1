package screen

import (
	"context"
	"slices"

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

// packageDetail tells one package's whole story.
type packageDetail struct {
	widget.Pane
	desk   *desk
	pkg    *ui.Loader[model.Package]
	sample *ui.Loader[model.Sample]
	family *ui.Loader[[]relative]
	pushes *ui.Loader[pushList]
	// sampled is the checksum of the file whose sample was asked for. A reveal is audited, so it is never repeated unasked.
	sampled string
	reveal  bool
	// column is the first column of the sample in view, and sampleLine where the sample starts.
	column, sampleLine int
	moreColumns        bool
}

// newPackageDetail needs only the code and name of known.
func newPackageDetail(d *desk, known model.Package) *packageDetail {
	p, code := &packageDetail{desk: d}, known.PackageCode
	p.pkg = ui.NewLoader(d.Env, func() ui.Work[model.Package] {
		return func(ctx context.Context) (model.Package, error) { return d.API.Package(ctx, code) }
	}, func() tea.Cmd { return tea.Batch(p.sampleOnce(), p.family.Refresh(), p.pushes.Refresh()) })
	p.pushes = ui.NewLoader(d.Env, func() ui.Work[pushList] {
		return func(ctx context.Context) (pushList, error) {
			return d.API.Pushes(ctx, model.PushFilter{PackageCode: code, Page: model.Page{Limit: nearestShown}})
		}
	}, nil)
	p.family = ui.NewLoader(d.Env, func() ui.Work[[]relative] {
		pkg := p.pkg.Value
		return func(ctx context.Context) ([]relative, error) { return d.nearest(ctx, pkg) }
	}, nil)
	p.pkg.Value = known
	p.sample = ui.NewLoader(d.Env, func() ui.Work[model.Sample] {
		reveal := p.reveal
		return func(ctx context.Context) (model.Sample, error) { return d.API.Sample(ctx, code, reveal) }
	}, func() tea.Cmd {
		if p.sample.Err != nil {
			p.reveal = false
		}
		return nil
	})
	return p
}

func (p *packageDetail) sampleOnce() tea.Cmd {
	pkg := p.pkg.Value
	if p.pkg.Err != nil || !pkg.PullStatus.Ready() || p.sampled == pkg.SHA256 && p.sample.Err == nil {
		return nil
	}
	p.sampled = pkg.SHA256
	return p.resample(false)
}

func (p *packageDetail) resample(reveal bool) tea.Cmd {
	p.reveal, p.sample.Loaded, p.sample.Err = reveal, false, nil
	return p.sample.Restart()
}

func (p *packageDetail) Title() string    { return p.pkg.Value.PackageName }
func (p *packageDetail) Refresh() tea.Cmd { return p.pkg.Refresh() }

func (p *packageDetail) Follows(change model.Change) bool {
	pkg := p.pkg.Value
	related := change.Queue == model.OperationsQueue || slices.ContainsFunc(p.family.Value, func(r relative) bool { return r.PackageCode == change.PackageCode })
	return related || change.PackageCode == pkg.PackageCode || pkg.PullStatus == model.PullQueueing && change.Queue == pkg.Queue
}

func (p *packageDetail) gone() bool { return model.CodeOf(p.pkg.Err) == model.CodeNotFound }

func (p *packageDetail) Actions() []ui.Action {
	pkg := p.pkg.Value
	chosen := selection{desk: p.desk, packages: []model.Package{pkg}}
	doomed := chosen
	doomed.done = func() { p.desk.Leave(p) }
	reveal := action(keys.Reveal, unless(pkg.PullStatus.Ready(), lang.T(noFile)), func() tea.Cmd {
		p.ScrollTo(p.sampleLine)
		return p.resample(!p.reveal)
	})
	reveal.Word = unless(!p.reveal, lang.T("mask"))
	return slices.Concat(
		barred(unless(!p.gone(), lang.T("the package was deleted")), slices.Concat(chosen.pickActions(), []ui.Action{
			chosen.pushAction(), p.desk.whyAction(pkg), p.openPushes(), p.desk.openLog(pkg), p.operateAction(chosen, doomed), p.lineageAction(), reveal,
			chosen.downloadAction(model.FormatCSV), chosen.testAction(), p.desk.openRuleOf(pkg), p.desk.openScheduleOf(pkg), chosen.copyAction(), doomed.deleteAction(),
		})...),
		p.Pane.Actions(),
		[]ui.Action{
			ui.Do(keys.Left, func() { p.column = max(p.column-1, 0) }),
			ui.Do(keys.Right, func() {
				if p.moreColumns {
					p.column = min(p.column+1, len(p.sample.Value.Columns)-1)
				}
			}),
		},
	)
}

// operateAction leaves the screen only after a delete.
func (p *packageDetail) operateAction(chosen, doomed selection) ui.Action {
	return action(keys.Operate, "", func() tea.Cmd { return chosen.menu(doomed.deleteAction(), func([]model.Package) {}) })
}

// openPushes offers cancelled pushes too, which the package itself does not list.
func (p *packageDetail) openPushes() ui.Action {
	open := p.desk.openPushesOf(p.pkg.Value)
	open.Why = unless(len(p.pushes.Value.Items) > 0, open.Why)
	return open
}

func (p *packageDetail) lineageAction() ui.Action {
	open := p.desk.openLineage(p.pkg.Value)
	open.Why = unless(len(p.family.Value) > 0 || !p.family.Loaded, lang.T("it was made from no package, and none was made from it"))
	return open
}

func (p *packageDetail) View(width, height int) []string {
	if !p.pkg.Loaded || p.gone() {
		return p.Pane.View(p.Title(), widget.Pending(p.pkg.Err, widget.Inner(width)), width, height)
	}
	d, pkg := p.desk, p.desk.Live(p.pkg.Value)
	content := widget.Flow(widget.Inner(width), func(doc *widget.Doc) {
		doc.Field(lang.T("Pull"), d.pull(pkg))
		doc.Field(lang.T("Push"), widget.Styled(theme.PushStatus(pkg.PushStatus, false), display.PushStatus(pkg.PushStatus)))
		d.describePending(doc, pkg)
		d.describeState(doc, pkg)
		d.describeOrigin(doc, pkg)
		builder.DescribeFinishing(doc, model.RuleSpec{TagExcludeCondition: pkg.TagExclusion, Cut: pkg.PendingCut})
		doc.Field("SHA-256", widget.Faint(pkg.SHA256))
		d.describePushes(doc, p.pushes.Value, p.pushes.Err)
		d.describeLineage(doc, p.family.Value, p.family.Err)
		d.describeTimeline(doc, pkg)
		d.describeAttempts(doc, pkg)
		if pkg.PullStatus.Ready() {
			describeFunnel(doc, pkg.Counts)
		}
	}, func(doc *widget.Doc) {
		if pkg.PullStatus.Ready() {
			p.describeSample(doc)
		}
		describeSQL(doc, pkg)
	})
	return p.Pane.View(p.Title(), content, width, height)
}

func (p *packageDetail) describeSample(doc *widget.Doc) {
	doc.Gap()
	p.sampleLine = len(doc.Lines)
	title := widget.Styled(theme.Heading, lang.T("Sample"))
	if !p.sample.Loaded {
		doc.Add(title)
		// The sample keeps its height while it is read again, so the page does not jump.
		pending := widget.Pending(p.sample.Err, doc.Width)
		doc.Lines = slices.Concat(doc.Lines, pending, make([]string, len(p.sample.Value.Rows)))
		return
	}
	p.moreColumns = doc.Sample(p.sample.Value, p.column)
}
