package screen

import (
	"context"
	"encoding/json"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/internal/strictjson"
	"crowdpick/tui/builder"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// policyDraft changes a policy rule by rule. Nothing applies until it is saved.
type policyDraft struct {
	ui.Still
	desk  *desk
	draft model.Policy
	table widget.Table[display.PolicyRule]
	// before holds the draft as it was ahead of each change. fresh is true for one that has never been saved.
	before []model.Policy
	fresh  bool
	// unread is edited JSON that could not be read, and refusal says why the last step failed.
	unread  []byte
	refusal error
}

func newPolicyDraft(d *desk, policy model.Policy, fresh bool) *policyDraft {
	p := &policyDraft{desk: d, fresh: fresh, table: widget.Table[display.PolicyRule]{
		ID: func(rule display.PolicyRule) string { return rule.Label + rule.Text },
		Columns: []widget.Column[display.PolicyRule]{
			{Title: lang.T("RULE"), Width: 10, Cell: func(rule display.PolicyRule) widget.Span { return widget.Faint(rule.Label) }},
			{Title: lang.T("DOES"), Width: 20, Grow: 1, Cell: func(rule display.PolicyRule) widget.Span { return widget.Plain(rule.Text) }},
		},
	}}
	p.show(policy)
	return p
}

func policyJSON(spec model.PolicySpec) []byte {
	text, _ := json.MarshalIndent(spec, "", "  ") // It holds only text and numbers.
	return text
}

// copied gives a policy that shares no list or map with this one.
func copied(policy model.Policy) model.Policy {
	twin := model.Policy{Version: policy.Version}
	_ = json.Unmarshal(policyJSON(policy.PolicySpec), &twin.PolicySpec)
	return twin
}

func (p *policyDraft) show(draft model.Policy) {
	p.draft, p.refusal, p.unread = draft, nil, nil
	p.table.Set(display.PolicyRules(draft.PolicySpec))
}

func (p *policyDraft) change(draft model.Policy) tea.Cmd {
	p.before = append(p.before, p.draft)
	p.show(draft)
	return nil
}

func (p *policyDraft) Title() string { return lang.F("Draft of %s", p.draft.Name) }

func (p *policyDraft) Actions() []ui.Action {
	d := p.desk
	rule, _ := p.table.Current()
	return slices.Concat([]ui.Action{
		explained(lang.T("settings"), lang.T("change the identity, the quiet period and the other settings"), ui.Do(keys.Open, func() { d.askPolicySettings(p.draft, p.change) })),
		helped(lang.T("add a cap, speed, window or other rule"), ui.Do(keys.Add, func() { d.choosePolicyRule(p.draft, p.change) })),
		helped(lang.T("remove the rule under the cursor"), action(keys.Remove, unless(rule.Remove != nil, lang.F("this is a setting; %s changes it", keys.Open.Label)), func() tea.Cmd {
			without := copied(p.draft)
			rule.Remove(&without.PolicySpec)
			return p.change(without)
		})),
		d.dryRunAction(model.DryRunRequest{Draft: new(p.draft.PolicySpec)}, p.draft.PolicySpec),
		action(keys.Save, "", p.save),
		explained("JSON", lang.T("edit the policy's JSON in $EDITOR"), action(keys.Edit, "", p.editJSON)),
		action(keys.Undo, unless(len(p.before) > 0, lang.T("nothing has been changed")), func() tea.Cmd {
			p.show(p.before[len(p.before)-1])
			p.before = p.before[:len(p.before)-1]
			return nil
		}),
	}, p.table.Moves())
}

func (p *policyDraft) editJSON() tea.Cmd {
	text := p.unread
	if text == nil {
		text = policyJSON(p.draft.PolicySpec)
	}
	return builder.InEditor(text, ".json", func(written []byte, err error) tea.Cmd {
		if err != nil {
			return p.desk.Fail(err)
		}
		read := model.Policy{Version: p.draft.Version}
		if err = strictjson.Decode("", written, &read.PolicySpec); err == nil && read.Name != p.draft.Name {
			err = model.Invalid("name", lang.T("must stay %s; another name is another policy"), model.Quote(policyID(p.draft)))
		}
		if err != nil {
			p.unread, p.refusal = written, err
			p.desk.Warn(lang.F("The draft is as it was. %s takes up your text again.", keys.Edit.Label))
			return nil
		}
		return p.change(read)
	})
}

func (p *policyDraft) save() tea.Cmd {
	d, draft := p.desk, copied(p.draft)
	return ui.Call(d.Env, ui.Limited(func(ctx context.Context) (model.Policy, error) {
		if draft.Version == 0 {
			if err := d.freePolicyName(ctx, draft.Name); err != nil {
				return draft, err
			}
		}
		return d.API.SavePolicy(ctx, draft)
	}), func(saved model.Policy, err error) tea.Cmd {
		if p.refusal = err; err != nil {
			return d.Fail(err)
		}
		p.before, p.fresh = nil, false
		d.Leave(p)
		return d.Done(lang.F("Saved version %d of the policy %s. It applies from the next batch.", saved.Version, saved.Name))
	})
}

// freePolicyName keeps a new policy from replacing another, as a save without a version would.
func (d *desk) freePolicyName(ctx context.Context, name model.PolicyName) error {
	if _, err := model.CleanName("name", string(name)); err != nil {
		return err
	}
	_, err := d.API.Policy(ctx, name)
	if err == nil {
		return model.Invalid("name", "%s", lang.T("another policy has it; edit that one, or choose another"))
	} else if model.CodeOf(err) == model.CodeNotFound {
		return nil
	}
	return err
}

// Leaving implements ui.Guard.
func (p *policyDraft) Leaving(leave func() tea.Cmd) tea.Cmd {
	if len(p.before) == 0 && !p.fresh && p.unread == nil {
		return leave()
	}
	p.desk.Show(widget.Confirm(p.desk.Env, p.Title(), lang.T("The draft is not saved. Drop it?"), lang.T("Drop it"), leave))
	return nil
}

func (p *policyDraft) View(width, height int) []string {
	doc := widget.Doc{Width: widget.Inner(width)}
	if p.refusal != nil {
		doc.Text(theme.Bad, "✗ "+model.Shorten(p.refusal.Error(), 4*doc.Width))
	}
	note := widget.Styled(theme.Warning, unless(len(p.before) == 0 && !p.fresh, lang.T("not saved")))
	return widget.Box(p.Title(), note, append(doc.Lines, p.table.View(doc.Width, max(height-2-len(doc.Lines), 2))...), width, height)
}
