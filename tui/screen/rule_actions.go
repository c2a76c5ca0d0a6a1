package screen

import (
	"context"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/builder"
	"crowdpick/tui/keys"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

func (d *desk) generateAction(rule model.Rule) ui.Action {
	return ui.Do(keys.Generate, func() {
		d.Show(widget.NewForm(d.Env, widget.FormSpec[model.Package]{
			Title: lang.F("Generate from %s", model.Quote(rule.RuleName)),
			About: rule.Words,
			Fields: []widget.Field{
				nameInput(stamped(rule.RuleName, d.Now)),
				priorityInput(model.DefaultPriority),
			},
			Submit: func(values map[string]string) ui.Work[model.Package] {
				return ui.Limited(func(ctx context.Context) (model.Package, error) {
					priority, err := readPriority(values)
					if err != nil {
						return model.Package{}, err
					}
					return d.API.Generate(ctx, model.Generate{RuleID: rule.RuleID, PackageName: values[nameField], Priority: priority})
				})
			},
			Done: func(pkg model.Package, stillOpen bool) tea.Cmd {
				return d.announce(pkg, stillOpen, lang.F("Queued %s.", model.Quote(pkg.PackageName)))
			},
		}))
	})
}

func (d *desk) editAction(rule model.Rule) ui.Action {
	return action(keys.Edit, "", func() tea.Cmd { return builder.Open(d.Env, rule, rule.RuleSpec, func(model.Rule) {}) })
}

func (d *desk) previewAction(rule model.Rule) ui.Action {
	return action(keys.Preview, "", func() tea.Cmd { return builder.Preview(d.Env, rule) })
}

func (d *desk) historyAction(rule model.Rule) ui.Action {
	return action(keys.History, "", func() tea.Cmd { return d.Open(newRuleHistory(d, rule.RuleID)) })
}

func (d *desk) deleteRuleAction(rule model.Rule, own ui.Screen) ui.Action {
	name := model.Quote(rule.RuleName)
	why := unless(!rule.IsUse, lang.F("packages refer to this rule, or a schedule does; %s lists the packages, so that you can delete them first", keys.ToRuns.Label))
	question := lang.F("Delete the rule %s for good, with its %s? No package refers to it.", name, plural(rule.Version, "version", "versions"))
	return barred(why, d.deleteAction(question, func(ctx context.Context) (string, error) {
		_, err := d.API.DeleteRule(ctx, rule.RuleID)
		return lang.F("Deleted the rule %s.", name), err
	}, own))[0]
}

func (d *desk) copyRuleAction(rule model.Rule) ui.Action {
	code := display.Text(string(rule.RuleCode))
	return action(keys.Copy, "", func() tea.Cmd { return d.Copy(code, lang.F("Copied %s.", code)) })
}

func (d *desk) openRunsOf(rule model.Rule) ui.Action {
	return action(keys.ToRuns, "", func() tea.Cmd {
		return d.Open(newPackages(d, lang.F("Packages of %s", model.Quote(rule.RuleName)), model.PackageFilter{RuleID: rule.RuleID}))
	})
}
