package store

import (
	"testing"

	"crowdpick/internal/model"
)

func TestUpdateKeepsVersionsAndRefusesAStaleEdit(t *testing.T) {
	r := newRig(t)
	must(r.AddRule(operator, named("neighbour"), nil))(t)
	edit := r.rule
	edit.RuleName = "second"
	equal(t, "version", must(r.UpdateRule(operator, edit))(t).Version, 2)
	equal(t, "a stale edit", refusal(r.UpdateRule(operator, edit)), model.CodeConflict)
	edit.RuleName, edit.Version = "third", 0
	must(r.UpdateRule(operator, edit))(t)

	var names []string
	for _, rule := range must(r.RuleVersions(edit.RuleID, model.Page{}))(t).Items {
		names = append(names, rule.RuleName)
	}
	equal(t, "versions", names, []string{"third", "second", "first"})
	equal(t, "version 1", must(r.Rule(edit.RuleID, 1))(t).RuleName, "first")
	equal(t, "version 4", refusal(r.Rule(edit.RuleID, 4)), model.CodeNotFound)
}

func TestRuleInUseCannotBeDeleted(t *testing.T) {
	r := newRig(t)
	id, code := r.rule.RuleID, r.generate("a", 5)
	must(r.Cancel(operator, code))(t)
	equal(t, "isUse", must(r.Rule(id, 0))(t).IsUse, true)
	equal(t, "in use", refusal(r.DeleteRule(operator, id)), model.CodeConflict)

	must(r.DeletePackage(operator, code))(t)
	equal(t, "isUse", must(r.DeleteRule(operator, id))(t).IsUse, false)
	equal(t, "generating from it", refusal(r.Generate(operator, r.draft("b", 5))), model.CodeNotFound)
	equal(t, "the next id", must(r.AddRule(operator, named("next"), nil))(t).RuleID, id+1)
}
