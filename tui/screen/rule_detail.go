package screen

import (
	"context"
	"fmt"
	"slices"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/builder"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

const runsShown = 30

type ruleWithRuns struct {
	model.Rule
	// runs holds its latest picks, without their parts, newest first.
	runs  []model.Package
	lists []model.ExclusionList
}

// ruleDetail shows a rule in plain words, and its size over past runs.
type ruleDetail struct {
	detail[ruleWithRuns]
}

func newRuleDetail(d *desk, id model.RuleID, name string) *ruleDetail {
	fetch := func(ctx context.Context) (ruleWithRuns, error) {
		rule, err := d.API.Rule(ctx, id, 0)
		if err != nil {
			return ruleWithRuns{}, err
		}
		lists, err := d.API.ExclusionLists(ctx)
		if err != nil {
			return ruleWithRuns{}, err
		}
		runs, err := d.API.Packages(ctx, model.PackageFilter{RuleID: id, Runs: true, Page: model.Page{Limit: runsShown}})
		return ruleWithRuns{rule, runs.Items, lists.Items}, err
	}
	r := &ruleDetail{newDetail(d, ruleWithRuns{}, fetch)}
	r.data.Value.RuleID, r.data.Value.RuleName = id, name
	return r
}

func (r *ruleDetail) Title() string { return r.data.Value.RuleName }

func (r *ruleDetail) Follows(change model.Change) bool { return change.RuleID == r.data.Value.RuleID }

func (r *ruleDetail) shown() bool {
	return r.data.Loaded && model.CodeOf(r.data.Err) != model.CodeNotFound
}

func (r *ruleDetail) Actions() []ui.Action {
	d, rule := r.desk, r.data.Value.Rule
	return slices.Concat(barred(unless(r.shown(), lang.T("the rule is not on screen")),
		d.generateAction(rule), d.editAction(rule), d.scheduleAction(rule), d.previewAction(rule), d.historyAction(rule),
		d.openRunsOf(rule), d.openPushesOfRule(rule), d.openSchedulesOf(rule), d.copyRuleAction(rule), d.deleteRuleAction(rule, r),
	), r.Pane.Actions())
}

func (r *ruleDetail) View(width, height int) []string {
	if !r.shown() {
		return r.pending(r.Title(), width, height)
	}
	rule := r.data.Value.Rule
	return r.draw(r.Title(), width, height, func(doc *widget.Doc) {
		doc.Heading(lang.T("Selects"), "")
		doc.Text(theme.Plain, rule.Words)
		doc.Gap()
		doc.Field(lang.T("Source"), widget.Plain(string(rule.QuotaCode)))
		doc.Field(lang.T("Form"), widget.Plain(string(rule.ConditionType)))
		builder.DescribeFilters(doc, rule.RuleSpec, r.data.Value.lists)
		r.desk.describeRule(doc, rule)
		doc.Field(lang.T("Header"), widget.Plain(unless(rule.WritesHeader(), lang.T("none; the file starts with its first person"))))
		doc.Field(lang.T("Push type"), widget.Plain(string(rule.PushType)))
		doc.Field(lang.T("Operator"), widget.Plain(rule.Operator))
		doc.Field(lang.T("Code"), widget.Plain(lang.F("%s, id %d", rule.RuleCode, rule.RuleID)))
	}, r.describeRuns)
}

func (r *ruleDetail) describeRuns(doc *widget.Doc) {
	const barWidth = 16
	runs := r.data.Value.runs
	if len(runs) == 0 {
		doc.Heading(lang.T("Runs"), "")
		doc.Text(theme.Plain, lang.F("None yet. Press %s to generate a package.", keys.Generate.Label))
		return
	}
	var sizes []float64
	largest := 0.0
	for _, run := range slices.Backward(runs) {
		if run.PullStatus.Ready() {
			sizes, largest = append(sizes, float64(run.PeopleNumber)), max(largest, float64(run.PeopleNumber))
		}
	}
	describeSizes(doc, sizes)
	doc.Heading(lang.T("Runs"), lang.T("newest first"))
	for _, run := range runs {
		size := r.desk.pull(run)
		if run.PullStatus.Ready() {
			size.Text = fmt.Sprintf("%s %12s", display.Bar(float64(run.PeopleNumber)/largest, barWidth), display.Count(run.PeopleNumber))
		}
		size.Text = widget.Fit(size.Text, barWidth+14)
		doc.Add(widget.Faint(fmt.Sprintf("%4s  v%-2d ", display.Age(r.desk.Now.Sub(run.CreatedAt)), run.RuleVersion)), size, widget.Plain("  "+run.PackageName))
	}
}
