package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

// matcher finds the saved rule that a file stands for. Every server numbers its rules from 1, so a
// code alone proves nothing: the name or the content must bear it out.
type matcher struct {
	byCode map[model.RuleCode]*model.Rule
	byName map[string][]*model.Rule
	// filedNames holds the names of all the files at hand.
	filedNames map[string]bool
	versions   func(model.RuleID) ([]model.Rule, error)
}

func newMatcher(saved []model.Rule, files []filedRule, versions func(model.RuleID) ([]model.Rule, error)) matcher {
	m := matcher{map[model.RuleCode]*model.Rule{}, map[string][]*model.Rule{}, map[string]bool{}, versions}
	for _, rule := range saved {
		m.byCode[rule.RuleCode] = &rule
		m.byName[rule.RuleName] = append(m.byName[rule.RuleName], &rule)
	}
	for _, file := range files {
		m.filedNames[file.RuleName] = true
	}
	return m
}

func (c call) matcher(ctx context.Context, saved []model.Rule, files []filedRule) matcher {
	return newMatcher(saved, files, func(id model.RuleID) ([]model.Rule, error) {
		return allPages(func(page model.Page) (model.List[model.Rule], error) { return c.api.RuleVersions(ctx, id, page) })
	})
}

// matchAll gives each file's rule, or nil for a new one. No rule is given twice.
func (m matcher) matchAll(files []filedRule) (rules []*model.Rule, problems error) {
	type target struct {
		id      model.RuleID
		newName string
	}
	claimed := map[target]string{}
	for _, file := range files {
		rule, err := m.match(file)
		rules = append(rules, rule)
		if err != nil {
			problems = errors.Join(problems, fmt.Errorf("%s: %w", file.place, err))
			continue
		}
		// Two new rules of one name could not be told apart the next time.
		key, title := target{newName: file.RuleName}, "a new rule "+model.Quote(file.RuleName)
		if rule != nil {
			key, title = target{id: rule.RuleID}, ruleTitle(*rule)
		}
		if other, taken := claimed[key]; taken {
			problems = errors.Join(problems, fmt.Errorf("%s and %s both stand for %s; remove one, or give it another ruleName and no ruleCode", other, file.place, title))
		}
		claimed[key] = file.place
	}
	return rules, problems
}

func (m matcher) match(file filedRule) (*model.Rule, error) {
	coded, named := m.byCode[file.RuleCode], m.byName[file.RuleName]
	if slices.Contains(named, coded) {
		twin := slices.IndexFunc(named, file.sameButForName)
		if twin >= 0 && !file.sameButForName(coded) {
			return nil, ambiguous(coded, named[twin])
		}
		return coded, nil
	}
	if len(named) > 1 {
		return nil, ambiguous(named...)
	}
	if len(named) == 1 && file.sameButForName(named[0]) {
		return named[0], nil
	}
	renamed, err := m.renames(file, coded)
	switch {
	case err != nil:
		return nil, err
	case len(named) == 1 && renamed:
		return nil, ambiguous(coded, named[0])
	case len(named) == 1:
		return named[0], nil
	case renamed && !m.filedNames[coded.RuleName]:
		return coded, nil
	}
	return nil, nil
}

// renames reports whether the file is plainly this rule under another name: nothing else differs,
// or the rule once had the file's name.
func (m matcher) renames(file filedRule, rule *model.Rule) (bool, error) {
	if rule == nil {
		return false, nil
	}
	if file.sameButForName(rule) {
		return true, nil
	}
	versions, err := m.versions(rule.RuleID)
	return slices.ContainsFunc(versions, func(version model.Rule) bool { return version.RuleName == file.RuleName }), err
}

func (f filedRule) sameButForName(rule *model.Rule) bool {
	spec := f.specFor(rule)
	spec.RuleName = rule.RuleName
	return display.RuleJSON(spec) == display.RuleJSON(rule.RuleSpec)
}

// specFor is what the file makes of a rule. One that names no operator leaves the rule's, whoever applies it.
func (f filedRule) specFor(rule *model.Rule) model.RuleSpec {
	spec := f.RuleSpec
	spec.Operator = cmp.Or(spec.Operator, rule.Operator)
	return spec
}

func ambiguous(rules ...*model.Rule) error {
	titles := make([]string, len(rules))
	for i, rule := range rules {
		titles[i] = fmt.Sprintf("%s %s", rule.RuleCode, model.Quote(rule.RuleName))
	}
	return fmt.Errorf("it could stand for %s; give it the ruleCode and ruleName of the one you mean, or save it with \"crowdpick rule update RULE FILE\"", strings.Join(titles, " or "))
}
