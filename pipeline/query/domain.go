package query

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"crowdpick/internal/model"
	"crowdpick/internal/strictjson"
)

// planDomain plans a user_domain rule, with a step for each condition of its top group.
func (p *planner) planDomain(plan *Plan, raw json.RawMessage) error {
	const place = "ruleCondition"
	root, err := decodeDomain(place, raw)
	if err != nil {
		return err
	}
	parts, err := p.domainParts(place, root, 1)
	if err != nil {
		return err
	}
	for i, part := range parts {
		if i > 0 {
			part.words = string(root.Logic) + " " + part.words
		}
		plan.Steps = append(plan.Steps, Step{model.StepElement, part.words, func() Node { return joinBy(root.Logic, parts[:i+1]).node }})
	}
	whole := joinBy(root.Logic, parts)
	plan.Where, plan.Words = whole.node, fmt.Sprintf("%s where %s", p.own.Source, whole.words)
	return nil
}

func decodeDomain(place string, raw json.RawMessage) (root model.Domain, err error) {
	if len(raw) > 0 {
		err = strictjson.Decode(place, raw, &root)
	}
	return root, err
}

func joinBy(logic model.Logic, parts []condition) condition {
	nodes, words := make([]Node, len(parts)), make([]string, len(parts))
	for i, part := range parts {
		nodes[i], words[i] = part.node, part.words
	}
	if logic == model.LogicOr {
		return condition{AnyOf(nodes...), strings.Join(words, " or ")}
	}
	return condition{allOf(nodes...), strings.Join(words, " and ")}
}

// domainParts plans the conditions of a group, or the one of a leaf.
func (p *planner) domainParts(place string, written model.Domain, depth int) ([]condition, error) {
	isGroup := written.Logic != "" || written.Conditions != nil
	isLeaf := written.Field != "" || written.Operator != "" || written.Value != nil
	switch {
	case isGroup && isLeaf:
		return nil, model.Invalid(place, "is both a group, with logic and conditions, and a leaf, with field and operator; split it")
	case isLeaf:
		leaf, err := p.domainLeaf(place, written)
		return []condition{leaf}, err
	case depth > model.MaxConditionDepth:
		return nil, model.Invalid("ruleCondition", "is nested more than %d levels deep, which is the limit; flatten it", model.MaxConditionDepth)
	case len(written.Conditions) == 0:
		return nil, model.Invalid(place+".conditions", `is empty; give one, such as {"field":"age","operator":"geq","value":25}`)
	}
	if err := model.OneOf(place+".logic", "logic", written.Logic, []model.Logic{model.LogicAnd, model.LogicOr}); err != nil {
		return nil, err
	}
	parts := make([]condition, len(written.Conditions))
	for i, child := range written.Conditions {
		inner, err := p.domainParts(fmt.Sprintf("%s.conditions[%d]", place, i), child, depth+1)
		if err != nil {
			return nil, err
		}
		if parts[i] = joinBy(child.Logic, inner); len(inner) > 1 {
			parts[i].words = "(" + parts[i].words + ")"
		}
	}
	return parts, nil
}

func (p *planner) domainLeaf(place string, written model.Domain) (condition, error) {
	if err := model.OneOf(place+".operator", "operator", written.Operator, model.DomainOperators); err != nil {
		return condition{}, err
	}
	c, err := p.own.clause(place+".field", written.Field)
	if err != nil {
		return condition{}, err
	}
	operator, isPlain := written.Operator.Plain()
	c.place, c.value = place+".value", written.Value
	if (operator == model.OpIsNull || operator == model.OpNotNull) && (c.value == nil || string(c.value) == "null") {
		c.value = json.RawMessage("true")
	}
	var leaf condition
	switch {
	case c.value == nil:
		err = model.Invalid(c.place, "is missing; give what to compare with")
	case isPlain:
		leaf, err = p.comparison(operator, c)
	default:
		leaf, err = p.contains(c, written.Operator)
	}
	// Unlike a conditionMap's, this place does not name the field.
	if refusal, ok := errors.AsType[*model.Error](err); ok && refusal.Field == c.place {
		refusal.Message = strings.Replace(refusal.Message, ": ", ": for "+model.Quote(c.field)+", ", 1)
	}
	return leaf, err
}

// RowsWhere plans a user_domain tree on a table.
func RowsWhere(table *Table, tree json.RawMessage, env Env) (Node, error) {
	var plan Plan
	err := (&planner{Env: env, own: table}).planDomain(&plan, tree)
	return plan.Where, err
}

// Condition plans a user_domain tree by itself, and gives it in plain words too. Now is in the server's zone.
func Condition(table *Table, tree json.RawMessage, now time.Time) (where Node, words string, err error) {
	p := &planner{Env: Env{Now: now, Normalizer: table.Normalizer}, own: table}
	root, err := decodeDomain("condition", tree)
	if err != nil {
		return nil, "", err
	}
	if usesFile(root) {
		return nil, "", model.Invalid("condition", "fileurl reads a file, which only a rule can; pick with a rule, and use its package")
	}
	parts, err := p.domainParts("condition", root, 1)
	whole := joinBy(root.Logic, parts)
	return whole.node, whole.words, err
}

func usesFile(tree model.Domain) bool {
	plain, _ := tree.Operator.Plain()
	return plain == model.OpFileURL || slices.ContainsFunc(tree.Conditions, usesFile)
}
