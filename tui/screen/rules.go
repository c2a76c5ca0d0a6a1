package screen

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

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

// rules answers "who does it select?".
type rules struct {
	*widget.List[model.Rule]
	desk *desk
}

func ruleID(rule model.Rule) string { return string(rule.RuleCode) }

func newRules(d *desk) *rules {
	return &rules{desk: d, List: widget.NewList(d.Env, widget.ListSpec[model.Rule]{
		Title: lang.T("Rules"), ID: ruleID, HasMarks: true,
		Empty: lang.F("No rules yet. Press %s to build the first one.", keys.New.Label),
		Fetch: func(ctx context.Context, query widget.Query) (model.List[model.Rule], error) {
			return d.API.Rules(ctx, model.RuleFilter{Page: query.Page, Sort: query.Sort, Search: query.Search})
		},
		Summary: func(doc *widget.Doc, rule model.Rule) string {
			doc.Text(theme.Plain, rule.Words)
			d.describeRule(doc, rule)
			return rule.RuleName
		},
		Columns: []widget.Column[model.Rule]{
			{Title: "ID", Sort: model.SortCreated, Width: 4, Right: true, Cell: func(rule model.Rule) widget.Span { return widget.Faint(fmt.Sprint(rule.RuleID)) }},
			{Title: lang.T("NAME"), Sort: model.SortName, Names: true, Width: 20, Grow: 1, Cell: func(rule model.Rule) widget.Span { return widget.Plain(rule.RuleName) }},
			{Title: lang.T("SOURCE"), Sort: model.SortSource, Width: 14, Cell: func(rule model.Rule) widget.Span { return widget.Plain(string(rule.QuotaCode)) }},
			{Title: lang.T("SELECTS"), Width: 30, Grow: 2, Extra: true, Cell: func(rule model.Rule) widget.Span {
				return widget.Faint(strings.ReplaceAll(rule.Words, "\n", " "))
			}},
			{Title: lang.T("VER"), Width: 3, Right: true, Cell: func(rule model.Rule) widget.Span { return widget.Plain(strconv.Itoa(rule.Version)) }},
			{Title: lang.T("OPERATOR"), Sort: model.SortOperator, Width: 10, Extra: true, Cell: func(rule model.Rule) widget.Span { return widget.Faint(rule.Operator) }},
			{Title: lang.T("SAVED"), Sort: "-" + model.SortUpdated, Width: 5, Right: true, Cell: func(rule model.Rule) widget.Span { return d.age(rule.UpdatedAt) }},
		},
	})}
}

// Follows takes in the packages and schedules that come and go, since they decide whether a rule is in use.
func (r *rules) Follows(change model.Change) bool {
	return change.Kind == model.ChangeRule || change.Kind == model.ChangeSchedule || change.Event == model.EventQueued || change.Event == model.EventDeleted
}

func (r *rules) Actions() []ui.Action {
	d := r.desk
	rule, ok := r.Current()
	why := unless(ok, lang.T("there is no rule under the cursor"))
	return slices.Concat(
		r.bulkActions(),
		barred(why,
			action(keys.Open, "", func() tea.Cmd { return d.Open(newRuleDetail(d, rule.RuleID, rule.RuleName)) }),
			d.generateAction(rule), d.editAction(rule), d.scheduleAction(rule)),
		[]ui.Action{action(keys.New, "", func() tea.Cmd {
			return builder.Open(d.Env, model.Rule{}, model.RuleSpec{}, func(saved model.Rule) { r.Seek(ruleID(saved)) })
		})},
		r.List.Actions(),
		barred(why, d.previewAction(rule), d.historyAction(rule), d.openRunsOf(rule), d.openPushesOfRule(rule), d.openSchedulesOf(rule), d.deleteRuleAction(rule, nil), d.copyRuleAction(rule)),
	)
}

func (d *desk) describeRule(doc *widget.Doc, rule model.Rule) {
	fields := func(names []string, otherwise string) widget.Span {
		if len(names) == 0 {
			return widget.Faint(otherwise)
		}
		return widget.Plain(strings.Join(names, ", "))
	}
	doc.Field(lang.T("Writes"), fields(rule.SelectFields, lang.T("the default fields")))
	doc.Field(lang.T("Distinct"), fields(rule.DistinctFields, lang.T("the source's key")))
	doc.Field(lang.T("Sorted"), fields(rule.SortFields, ""))
	if rule.Limit != nil {
		doc.Field(lang.T("Limit"), widget.Plain(lang.F("the first %s", display.Count(*rule.Limit))))
	}
	builder.DescribeFinishing(doc, rule.RuleSpec)
	doc.Field(lang.T("Version"), widget.Plain(lang.F("%d, saved %s%s", rule.Version, d.Clock(rule.UpdatedAt), byWhom(rule.UpdatedBy))))
}
