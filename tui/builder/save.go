package builder

import (
	"cmp"
	"context"
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// Leaving implements ui.Guard.
func (b *builder) Leaving(leave func() tea.Cmd) tea.Cmd {
	discard := func() tea.Cmd {
		b.counter.reset()
		return leave()
	}
	if !b.changed() && b.unread == nil {
		return discard()
	}
	b.Show(widget.NewQuestion(b.Env, lang.T("Unsaved changes"), lang.F("%s has changes that are not saved.", model.Quote(cmp.Or(b.draft.Keys.RuleName, lang.T("New rule")))),
		widget.Choice{Label: lang.T("Keep editing")}, widget.Choice{Label: lang.T("Save"), Run: b.save}, widget.Choice{Label: lang.T("Discard"), Run: discard}))
	return nil
}

func (b *builder) save() tea.Cmd {
	switch {
	case b.draft.Empty():
		b.toSelection()
		b.Warn(lang.T("The rule selects nobody yet. Add a condition first."))
	case b.id != 0 && !b.changed():
		b.Warn(lang.T("Nothing was changed, so nothing was saved."))
	case b.draft.Keys.RuleName == "":
		return b.askName(b.save)
	default:
		return b.send(b.id, b.version)
	}
	return nil
}

// send saves the draft as the successor of a version, or with id 0 as a new rule.
func (b *builder) send(id model.RuleID, version int) tea.Cmd {
	if b.saving {
		return nil
	}
	b.saving = true
	sent, api := model.Rule{RuleID: id, Version: version, RuleSpec: b.draft.Spec()}, b.API
	return ui.Call(b.Env, ui.Limited(func(ctx context.Context) (model.Rule, error) {
		if id == 0 {
			return api.AddRule(ctx, model.AddRule{Rule: sent})
		}
		rule, err := api.UpdateRule(ctx, sent)
		if model.CodeOf(err) == model.CodeConflict {
			rule, _ = api.Rule(ctx, id, 0) // Without it the refusal just lacks the offer to overrule.
		}
		return rule, err
	}), func(rule model.Rule, err error) tea.Cmd {
		if b.saving = false; err != nil {
			return b.refused(err, rule)
		}
		b.id, b.version, b.stored, b.unread = rule.RuleID, rule.Version, sent.RuleSpec, nil
		if b.saved(rule); !b.changed() { // Else it was edited while the answer was on its way.
			b.counter.reset()
			b.Leave(b)
		}
		return b.Done(lang.F("Saved %s as version %d.", model.Quote(rule.RuleName), rule.Version))
	})
}

func (b *builder) refused(cause error, latest model.Rule) tea.Cmd {
	keep := widget.Choice{Label: lang.T("Keep editing")}
	asNew := widget.Choice{Label: lang.T("Save as new"), Run: func() tea.Cmd { return b.send(0, 0) }}
	b.refusal = cause
	switch refusal, at := b.fault(); {
	case latest.Version > b.version:
		b.refusal = nil
		text := lang.F("Version %d was saved by %s while you edited version %d.\nYour draft is kept. They changed:\n\n%s",
			latest.Version, latest.UpdatedBy, b.version, changedLines(b.stored, latest.RuleSpec))
		b.Show(widget.NewQuestion(b.Env, lang.T("The rule was not saved"), text, keep,
			widget.Choice{Label: lang.T("Compare"), Run: func() tea.Cmd {
				return b.Open(Differences(lang.F("Version %d → your draft", latest.Version), display.RuleDiff(latest.RuleSpec, b.draft.Spec())))
			}},
			widget.Choice{Label: lang.T("Save over it"), Run: func() tea.Cmd { return b.send(b.id, latest.Version) }}, asNew))
	case at >= 0:
		b.cursor = at
		b.Warn(lang.F("Not saved. Mend the row marked ✗, and press %s again.", keys.Save.Label))
	case refusal != nil && refusal.Code == model.CodeNotFound:
		b.Show(widget.NewQuestion(b.Env, lang.T("The rule was not saved"), cause.Error(), keep, asNew))
	default:
		return b.Fail(fmt.Errorf(lang.T("not saved: %w"), cause))
	}
	return nil
}
