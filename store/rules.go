package store

import (
	"fmt"
	"slices"
	"strings"

	"crowdpick/internal/model"
)

// AddRule saves version 1 of a rule and, if first is not nil, queues that package for it.
func (s *Store) AddRule(by string, draft model.Rule, first *model.Package) (model.Rule, error) {
	return update(s, by, func(t *txn) (model.Rule, error) {
		id := model.RuleID(t.nextNumber(bucketRules))
		rule := model.Rule{RuleID: id, RuleCode: model.RuleCode(fmt.Sprintf("R%06d", id)), CreatedAt: t.now}
		t.saveVersion(&rule, draft, model.EventAdded)
		if first == nil {
			return rule, nil
		}
		first.RuleID, first.RuleVersion = id, rule.Version
		pkg, err := t.generate(*first)
		rule.PackageCode, rule.IsUse = pkg.PackageCode, true
		return rule, err
	})
}

// UpdateRule saves a new version. If draft.Version is set it must be the latest.
func (s *Store) UpdateRule(by string, draft model.Rule) (model.Rule, error) {
	return update(s, by, func(t *txn) (model.Rule, error) {
		rule, err := found(t.rule(draft.RuleID, 0))
		if err != nil {
			return rule, err
		}
		if draft.Version != 0 && draft.Version != rule.Version {
			return rule, model.Errorf(model.CodeConflict, "this edit is of version %d, but %s has since saved version %d; read the rule again and redo the change on it",
				draft.Version, rule.UpdatedBy, rule.Version)
		}
		if user := t.scheduleOf(rule.RuleID); user != "" && draft.CheckSchedulable() != nil {
			refusal := model.Errorf(model.CodeConflict, "rule %s is run by schedule %s, so its pushType cannot be manual; keep it at %s, or delete the schedule first",
				model.Quote(rule.RuleName), user, rule.PushType)
			refusal.Field = "pushType"
			return rule, refusal
		}
		t.saveVersion(&rule, draft, model.EventUpdated)
		return rule, nil
	})
}

func (t *txn) saveVersion(rule *model.Rule, draft model.Rule, event model.Event) {
	rule.RuleSpec, rule.Words = draft.RuleSpec, draft.Words
	rule.Version++
	rule.UpdatedAt, rule.UpdatedBy = t.now, t.by
	data := encode(*rule)
	t.put(bucketRules, numberKey(rule.RuleID), data)
	t.put(bucketRuleVersions, slices.Concat(numberKey(rule.RuleID), numberKey(rule.Version)), data)
	t.announceRule(*rule, event)
}

func (t *txn) announceRule(rule model.Rule, event model.Event) {
	t.announce(string(rule.RuleCode), model.Change{
		Kind: model.ChangeRule, Event: event, Name: rule.RuleName, RuleID: rule.RuleID, Remark: fmt.Sprintf("version %d", rule.Version),
	})
}

// DeleteRule removes a rule with all its versions, unless a package or schedule uses it.
func (s *Store) DeleteRule(by string, id model.RuleID) (model.Rule, error) {
	return update(s, by, func(t *txn) (model.Rule, error) {
		rule, err := found(t.rule(id, 0))
		if err != nil {
			return rule, err
		}
		if user := t.scheduleOf(id); user != "" {
			return rule, model.Errorf(model.CodeConflict, "rule %s is in use, by schedule %s; delete the schedule first", model.Quote(rule.RuleName), user)
		}
		if err := t.checkUnfollowed(rule); err != nil {
			return rule, err
		}
		if key, _ := t.first(bucketByRule, numberKey(id)); key != nil {
			user, err := t.packageAt(serial(lastNumber(key)))
			if err != nil {
				return rule, err
			}
			return rule, model.Errorf(model.CodeConflict, "rule %s is in use, by package %s for one; delete its packages first",
				model.Quote(rule.RuleName), model.Quote(user.PackageName))
		}
		t.remove(bucketRules, numberKey(id))
		t.removeAll(bucketRuleVersions, t.ascending(bucketRuleVersions, numberKey(id)))
		t.announceRule(rule, model.EventDeleted)
		return rule, nil
	})
}

// Rule reads one version of a rule, or the latest if version is 0.
func (s *Store) Rule(id model.RuleID, version int) (model.Rule, error) {
	return view(s, func(t *txn) (model.Rule, error) { return found(t.rule(id, version)) })
}

func (t *txn) rule(id model.RuleID, version int) (*model.Rule, error) {
	if id == 0 {
		return nil, model.Invalid("ruleId", "is missing; \"crowdpick rule list\" shows the ids")
	}
	data := t.get(bucketRules, numberKey(id))
	if data == nil {
		return nil, model.Errorf(model.CodeNotFound, "there is no rule %d; \"crowdpick rule list\" shows the ids", id)
	}
	if version != 0 {
		if data = t.get(bucketRuleVersions, slices.Concat(numberKey(id), numberKey(version))); data == nil {
			return nil, model.Errorf(model.CodeNotFound, "rule %d has no version %d; \"crowdpick rule versions %d\" lists them", id, version, id)
		}
	}
	return t.decodeRule(0, data)
}

func (t *txn) decodeRule(_ uint64, data []byte) (*model.Rule, error) {
	rule, err := decode[model.Rule](data)
	if err != nil {
		return nil, err
	}
	user, _ := t.first(bucketByRule, numberKey(rule.RuleID))
	rule.IsUse = user != nil || t.scheduleOf(rule.RuleID) != ""
	return rule, nil
}

// Rules lists the latest version of each rule.
func (s *Store) Rules(filter model.RuleFilter) (model.List[model.Rule], error) {
	search := searchText(filter.Search)
	return view(s, func(t *txn) (model.List[model.Rule], error) {
		return listing[model.Rule]{bucketRules, nil, filter.Page, filter.Sort, model.RuleSorts, func(id uint64, data []byte) (*model.Rule, error) {
			rule, err := t.decodeRule(id, data)
			if err != nil || !allows(filter.QuotaCode, rule.QuotaCode) || !allows(filter.Operator, rule.Operator) ||
				!strings.Contains(searchText(rule.RuleName, string(rule.RuleCode), string(rule.QuotaCode), rule.Operator), search) {
				return nil, err
			}
			return rule, nil
		}}.inMemory(t, ruleRanks)
	})
}

// RuleVersions lists the versions of one rule.
func (s *Store) RuleVersions(id model.RuleID, page model.Page) (model.List[model.Rule], error) {
	return view(s, func(t *txn) (model.List[model.Rule], error) {
		if _, err := t.rule(id, 0); err != nil {
			return model.List[model.Rule]{}, err
		}
		return listPage(t, bucketRuleVersions, numberKey(id), page, t.decodeRule)
	})
}
