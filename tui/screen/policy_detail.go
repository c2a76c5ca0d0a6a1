package screen

import (
	"cmp"
	"context"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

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
			drawPolicyFunnel(doc, *push.Funnel, push.Reasons)
		} else if push.Funnel != nil {
			doc.Hang("   ", widget.Faint(display.PolicyFunnel(*push.Funnel)))
		}
	}
}
