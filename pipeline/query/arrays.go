package query

import (
	"encoding/json"
	"fmt"
	"slices"

	"crowdpick/internal/model"
)

var containsWords = map[model.DomainOperator]string{model.OpContainsArray: "any", model.OpContainsAll: "all", model.OpContainsNone: "none"}

// checkNotList refuses to compare a list tag as a whole, which would quietly match nobody or everybody.
func (c clause) checkNotList(name model.Operator) error {
	if !c.table.Direct || c.column.Declared != string(model.TagList) || name == model.OpIsNull || name == model.OpNotNull {
		return nil
	}
	return model.Invalid(c.place, "the tag is a list, which is no single value; in a user_domain tree, use containsArray (any of), containsAll or containsNone")
}

func (p *planner) contains(c clause, operator model.DomainOperator) (condition, error) {
	if c.column.Type != model.TypeText || c.column.Cipher != nil || c.monthDay {
		return condition{}, model.Invalid(c.place, "the column holds no JSON array that can be searched; use isIn")
	}
	items, err := c.list()
	if err != nil {
		items = []clause{c}
	}
	node := Contains{Column: c.column, All: operator == model.OpContainsAll}
	for _, item := range items {
		text, err := item.text()
		if _, isFlag := flagValues[string(item.value)]; isFlag {
			text = string(item.value)
		} else if err != nil {
			return condition{}, err
		}
		node.Values = append(node.Values, text)
	}
	words := fmt.Sprintf("%s holds %s of %s", c.field, containsWords[operator], c.valueWords(model.OpIn))
	switch {
	case len(items) > 0 && operator == model.OpContainsNone:
		return condition{not(node), words}, p.count()
	case len(items) > 0:
		return condition{node, words}, p.count()
	case operator != model.OpContainsArray:
		return condition{}, c.refuse("is empty, and so would ask for nothing; list the values")
	}
	return condition{Const(false), words}, p.count()
}

// list writes the values, each once.
func (c Contains) list() SQL {
	var parts []SQL
	for _, value := range slices.Compact(slices.Sorted(slices.Values(c.Values))) {
		parts = append(parts, bind(c.Column, value))
	}
	return joinSQL(parts, ", ")
}

// test judges a column's value. The engines' own JSON functions disagree on numbers, escapes and
// nested arrays, and MySQL's fail the query on text that is not JSON.
func (c Contains) test() func(value []byte) bool {
	wanted := map[string]bool{}
	for _, value := range c.Values {
		wanted[value] = true
	}
	found := map[string]bool{}
	return func(value []byte) bool {
		var items []json.RawMessage
		if json.Unmarshal(value, &items) != nil {
			return false
		}
		clear(found)
		for _, item := range items {
			text := string(item)
			if item[0] == '"' && json.Unmarshal(item, &text) != nil || item[0] == 'n' || !wanted[text] {
				continue
			}
			found[text] = true
		}
		return len(found) == len(wanted) || !c.All && len(found) > 0
	}
}

// Holds judges one value. It is safe for concurrent use.
func (c Contains) Holds(value []byte) bool { return c.test()(value) }
