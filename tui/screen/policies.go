package screen

import (
	"context"
	"slices"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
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
