package ruletest

import (
	"fmt"
	"slices"

	"crowdpick/internal/model"
)

const tagsField = "tags"

// arrays gives the items of each value that the field of tags may hold. Several only look as if they had "a".
var arrays = map[string][]string{
	`["a","b"]`: {"a", "b"}, `["b", 7, "a", "a"]`: {"a", "b", "7"}, `["A", "a ", "á"]`: {"A", "a ", "á"}, `["7"]`: {"7"}, `[77,"ab","a,b"]`: {"77", "ab", "a,b"},
	`["x\"y","北京"]`: {`x"y`, "北京"}, `["\u5317\u4eac","b"]`: {"北京", "b"}, `["%"]`: {"%"},
	`[]`: nil, `"a"`: nil, `7`: nil, `{"a":"a"}`: nil, `[["a"]]`: nil, `["a"`: nil, "a": nil, "": nil,
}

var (
	items           = []any{"a", "a", "b", "A", 7, "7", "北京", `x"y`, "%"}
	domainOperators = map[string]model.DomainOperator{
		"Equal": "eq", "NotEqual": "neq", "In": "isIn", "NotIn": "notIn", "GreaterThan": "gt", "GreaterThanEqual": "geq", "LessThan": "lt",
		"LessThanEqual": "leq", "Between": "between", "Like": "like", "NotLike": "notLike", "IsNull": "isNull", "NotNull": "notNull", "fileurl": "fileurl",
	}
)

// node is a part of a tree, with its test of a row.
type node struct {
	written  model.Domain
	holds    func(row) bool
	children []node
}

func (w *World) contains() node {
	form, wanted := pick(w, []Form{FormContainsArray, FormContainsAll, FormContainsNone}), []any{pick(w, items)}
	w.use(form)
	if w.chance(2) {
		wanted = append(wanted, pick(w, items))
	}
	return node{written: model.Domain{Field: tagsField, Operator: model.DomainOperator(form), Value: encode(wanted)}, holds: func(r row) bool {
		held := filter(wanted, func(item any) bool { return slices.Contains(arrays[r[tagsField]], fmt.Sprint(item)) })
		return w.without == form || map[Form]bool{FormContainsArray: len(held) > 0, FormContainsAll: len(held) == len(wanted), FormContainsNone: len(held) == 0}[form]
	}}
}

func (w *World) leaf(t *table) node {
	if _, tagged := t.rows[0][tagsField]; tagged && w.chance(3) {
		return w.contains()
	}
	c := w.comparison(t)
	written := model.Domain{Field: c.field, Operator: domainOperators[c.operator]}
	if c.operator != "IsNull" && c.operator != "NotNull" {
		written.Value = encode(c.value)
	}
	return node{written: written, holds: c.holds}
}

func (w *World) group(t *table, depth int) node {
	made := node{written: model.Domain{Logic: pick(w, []model.Logic{model.LogicAnd, model.LogicOr})}}
	for range 1 + w.random.IntN(3) {
		var child node
		if depth > 1 && w.chance(3) {
			child = w.group(t, depth-1)
		} else {
			child = w.leaf(t)
		}
		made.children, made.written.Conditions = append(made.children, child), append(made.written.Conditions, child.written)
	}
	made.holds = joined(made.written.Logic, made.children)
	return made
}

func joined(logic model.Logic, nodes []node) func(row) bool {
	return func(r row) bool {
		holding := len(filter(nodes, func(n node) bool { return n.holds(r) }))
		return holding == len(nodes) || logic == model.LogicOr && holding > 0
	}
}

func (w *World) treeRule(own *table) selector {
	w.use(FormTree)
	root := w.group(own, 3)
	w.made.Rule.ConditionType, w.made.Rule.RuleCondition = model.ConditionUserDomain, encode(root.written)
	return func(answer *Answer) (rows []row) {
		for i := range root.children {
			rows = filter(own.rows, joined(root.written.Logic, root.children[:i+1]))
			answer.step(model.StepElement, rows)
		}
		return rows
	}
}
