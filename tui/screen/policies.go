package screen

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// policies answers "who may be contacted, and how fast?".
type policies struct {
	*widget.List[model.Policy]
	desk *desk
}

func policyID(policy model.Policy) string { return string(policy.Name) }

func policyChannels(policy model.Policy) string {
	names := make([]string, len(policy.Channels))
	for i, name := range policy.Channels {
		names[i] = string(name)
	}
	return strings.Join(names, ", ")
}

func newPolicies(d *desk) *policies {
	return &policies{desk: d, List: widget.NewList(d.Env, widget.ListSpec[model.Policy]{
		Title: lang.T("Policies"), ID: policyID, Empty: lang.F("No policies, so only unsubscribes stand before a push. Press %s to write one.", keys.New.Label),
		Fetch: func(ctx context.Context, query widget.Query) (model.List[model.Policy], error) {
			list, err := d.API.Policies(ctx)
			return holding(list, query, func(p model.Policy) string { return policyID(p) + " " + p.Remark + " " + policyChannels(p) }), err
		},
		Summary: func(doc *widget.Doc, policy model.Policy) string {
			describePolicy(doc, policy.PolicySpec)
			return policyID(policy)
		},
		Columns: []widget.Column[model.Policy]{
			{Title: lang.T("NAME"), Names: true, Width: 14, Grow: 1, Cell: func(p model.Policy) widget.Span { return widget.Plain(policyID(p)) }},
			{Title: lang.T("CHANNEL"), Width: 12, Grow: 1, Cell: func(p model.Policy) widget.Span { return widget.Plain(policyChannels(p)) }},
			{Title: lang.T("PURPOSE"), Width: 20, Grow: 3, Cell: func(p model.Policy) widget.Span { return widget.Faint(p.Remark) }},
			{Title: lang.T("VER"), Width: 4, Right: true, Cell: func(p model.Policy) widget.Span { return widget.Faint(strconv.Itoa(p.Version)) }},
		},
	})}
}

func describePolicy(doc *widget.Doc, spec model.PolicySpec) {
	for _, rule := range display.PolicyRules(spec) {
		doc.Field(rule.Label, widget.Plain(rule.Text))
	}
}

func (p *policies) Follows(change model.Change) bool { return change.Kind == model.ChangePolicy }

func (p *policies) Actions() []ui.Action {
	d := p.desk
	current, ok := p.Current()
	why := unless(ok, lang.T("there is no policy under the cursor"))
	return slices.Concat(
		barred(why, action(keys.Open, "", func() tea.Cmd { return d.Open(newPolicyDetail(d, current)) })),
		[]ui.Action{ui.Do(keys.New, func() {
			d.askPolicySettings(model.Policy{}, func(draft model.Policy) tea.Cmd { return d.Open(newPolicyDraft(d, draft, true)) })
		})},
		barred(why, d.policyActions(current, nil)...), p.List.Actions(),
	)
}

// policyActions are the same in the list and in a policy's own screen, which is left once the policy is deleted.
func (d *desk) policyActions(policy model.Policy, own ui.Screen) []ui.Action {
	return []ui.Action{
		action(keys.Edit, "", func() tea.Cmd { return d.Open(newPolicyDraft(d, policy, false)) }),
		d.dryRunAction(model.DryRunRequest{Messaging: model.Messaging{Policy: policy.Name}}, policy.PolicySpec),
		action(keys.ToPushes, "", func() tea.Cmd {
			spec := d.pushList(lang.F("Pushes under %s", policy.Name), model.PushFilter{Policy: policy.Name})
			return d.Open(&pushes{desk: d, List: widget.NewList(d.Env, spec)})
		}),
		d.deleteAction(lang.F("Delete the policy %s? It goes for good.", model.Quote(policyID(policy))), func(ctx context.Context) (string, error) {
			_, err := d.API.DeletePolicy(ctx, policy.Name)
			return lang.F("Deleted the policy %s.", policy.Name), err
		}, own),
	}
}

// policyRuns is a policy with its latest pushes.
type policyRuns struct {
	model.Policy
	runs []model.Push
}

// policyDetail shows what a policy says, how fast it sends and whom it has stopped.
type policyDetail struct {
	detail[policyRuns]
}

func newPolicyDetail(d *desk, known model.Policy) *policyDetail {
	const shownRuns = 8
	fetch := func(ctx context.Context) (policyRuns, error) {
		policy, err := d.API.Policy(ctx, known.Name)
		if err != nil {
			return policyRuns{}, err
		}
		runs, err := d.API.Pushes(ctx, model.PushFilter{Policy: known.Name, Page: model.Page{Limit: shownRuns}})
		return policyRuns{policy, runs.Items}, err
	}
	return &policyDetail{newDetail(d, policyRuns{Policy: known}, fetch)}
}

func (p *policyDetail) Title() string { return lang.F("Policy %s", p.data.Value.Name) }

// Polls keeps the pace up, which changes as time passes.
func (p *policyDetail) Polls() bool { return true }

func (p *policyDetail) Follows(change model.Change) bool {
	return change.Kind == model.ChangePolicy || change.Kind == model.ChangePush
}

func (p *policyDetail) Actions() []ui.Action {
	return append(p.desk.policyActions(p.data.Value.Policy, p), p.Pane.Actions()...)
}

func (p *policyDetail) View(width, height int) []string {
	d, policy := p.desk, p.data.Value
	return p.draw(p.Title(), width, height, func(doc *widget.Doc) {
		d.describePace(doc, policy.Pace)
		d.describePolicyRuns(doc, policy.runs)
	}, func(doc *widget.Doc) {
		doc.Heading(lang.T("Rules"), lang.F("version %d", policy.Version)+", "+d.Clock(policy.UpdatedAt)+byWhom(policy.UpdatedBy))
		doc.Field(lang.T("Channel"), widget.Plain(policyChannels(policy.Policy)))
		describePolicy(doc, policy.PolicySpec)
	})
}

func (d *desk) describePace(doc *widget.Doc, paces []model.ProviderPace) {
	const nameWidth, barWidth = 15, 10
	doc.Heading(lang.T("Pace"), "")
	for _, pace := range paces {
		bar, sent := "", display.Count(int64(pace.Sent))
		if pace.Max > 0 {
			bar, sent = display.Bar(min(float64(pace.Sent)/float64(pace.Max), 1), barWidth), sent+"/"+display.Count(int64(pace.Max))
		}
		lead := widget.Fit(widget.Abridge(display.Provider(pace.Provider), nameWidth-1), nameWidth) + widget.Fit(widget.Line(widget.Styled(theme.Accent, bar)), barWidth+1)
		doc.Hang(lead, widget.Plain(lang.F("%s sent in %s", sent, pace.Per)+unless(pace.Waiting == 0, lang.F(", %s waiting", display.Count(pace.Waiting)))+
			unless(pace.OpensAt.IsZero(), lang.F(", closed until %s", d.Clock(pace.OpensAt)))))
	}
}

// describePolicyRuns draws the latest funnel, and gives the earlier ones a line each.
func (d *desk) describePolicyRuns(doc *widget.Doc, runs []model.Push) {
	doc.Heading(lang.T("Pushes"), cmp.Or(unless(len(runs) > 0, lang.T("none so far")), lang.F("%s lists all, to open", keys.ToPushes.Label)))
	for i, push := range runs {
		doc.Add(widget.Faint("#"+pushID(push)+" "), widget.Plain(pushName(push)+"  "), d.pushState(push))
		if push.Funnel != nil && i == 0 {
			drawPolicyFunnel(doc, *push.Funnel)
		} else if push.Funnel != nil {
			doc.Hang("   ", widget.Faint(display.PolicyFunnel(*push.Funnel)))
		}
	}
}

func drawPolicyFunnel(doc *widget.Doc, funnel model.PolicyFunnel) {
	funnelStep(doc, funnel.People, lang.T("  people"), 0, funnel.People, widget.Faint("█"))
	for _, stage := range funnel.Stages {
		if stage.Stopped > 0 {
			funnelStep(doc, funnel.People, "− "+display.PolicyStage(stage.Stage), stage.Left, stage.Left+stage.Stopped, widget.Styled(theme.Warning, "▒"))
		}
	}
	funnelStep(doc, funnel.People, lang.T("= passed"), 0, funnel.Passed, widget.Styled(theme.Good, "█"))
}
