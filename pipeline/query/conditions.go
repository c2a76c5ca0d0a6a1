package query

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"crowdpick/internal/model"
)

// condition is a node with its meaning in plain words.
type condition struct {
	node  Node
	words string
}

// clause is one comparison as it was written, with its column found.
type clause struct {
	place, field string
	table        *Table
	column       *Column
	// monthDay is true if only the column's month and day are meant.
	monthDay bool
	value    json.RawMessage
}

// clause finds what a field stands for. An unknown one is refused as the request's field at place.
func (t *Table) clause(place, field string) (c clause, err error) {
	c = clause{field: field, table: t}
	function, argument, isCall := SplitCall(field)
	switch {
	case t.Groups != nil:
		c.column, err = t.total(place, function, argument)
	case !isCall || t.find(field) != nil:
		c.column, err = t.Column(place, field)
	case function != "monthday":
		err = model.Invalid(place, `%s is no column, and the only function here is monthDay(FIELD); totals belong in an element's "having"`, model.Quote(field))
	default:
		c.monthDay = true
		if c.column, err = t.Column(place, argument); err == nil && !c.column.Type.HasDay() {
			err = model.Invalid(place, "monthDay needs a date, and %s is a %s column", model.Quote(argument), c.column.Type)
		}
	}
	return c, err
}

// operator says how one model.Operator is planned and worded.
type operator struct {
	plan    func(*planner, clause) (Node, error)
	negated bool
	words   string
}

var operators = map[model.Operator]operator{
	model.OpEqual:            {(*planner).equal, false, "is"},
	model.OpNotEqual:         {(*planner).equal, true, "is not"},
	model.OpIn:               {(*planner).in, false, "is one of"},
	model.OpNotIn:            {(*planner).in, true, "is none of"},
	model.OpGreaterThan:      {comparing(Above), false, ">"},
	model.OpGreaterThanEqual: {comparing(AtLeast), false, "≥"},
	model.OpLessThan:         {comparing(Below), false, "<"},
	model.OpLessThanEqual:    {comparing(AtMost), false, "≤"},
	model.OpBetween:          {(*planner).between, false, "is between"},
	model.OpLike:             {(*planner).like, false, "is like"},
	model.OpNotLike:          {(*planner).like, true, "is not like"},
	model.OpIsNull:           {(*planner).isNull, false, "is NULL"},
	model.OpNotNull:          {(*planner).isNull, true, "is not NULL"},
	model.OpFileURL:          {(*planner).inFile, false, "is in the file"},
}

var onEncrypted = []model.Operator{model.OpEqual, model.OpNotEqual, model.OpIn, model.OpNotIn, model.OpIsNull, model.OpNotNull, model.OpFileURL}

func (p *planner) conditionMap(place string, table *Table, written model.ConditionMap) (condition, error) {
	var nodes []Node
	var words []string
	for _, name := range slices.Sorted(maps.Keys(written)) {
		if err := model.OneOf(place, "operator", name, model.Operators); err != nil {
			return condition{}, err
		}
		at := place + "." + string(name)
		if len(written[name]) == 0 {
			return condition{}, model.Invalid(at, "names no field; give one, or remove the operator")
		}
		for _, field := range slices.Sorted(maps.Keys(written[name])) {
			c, err := table.clause(at, field)
			if err != nil {
				return condition{}, err
			}
			c.place, c.value = at+"."+field, written[name][field]
			one, err := p.comparison(name, c)
			if err != nil {
				return condition{}, err
			}
			nodes, words = append(nodes, one.node), append(words, one.words)
		}
	}
	return condition{allOf(nodes...), strings.Join(words, " and ")}, nil
}

func (p *planner) comparison(name model.Operator, c clause) (condition, error) {
	if err := p.count(); err != nil {
		return condition{}, err
	}
	if err := c.checkNotList(name); err != nil {
		return condition{}, err
	}
	operator := operators[name]
	if c.column.Cipher != nil && !slices.Contains(onEncrypted, name) {
		return condition{}, model.Invalid(c.place, "%s is stored encrypted, so it has no order or pattern; use Equal, In or fileurl", model.Quote(c.field))
	}
	if c.monthDay {
		operator.plan = monthDayPlan(name)
	}
	defer p.reversed(operator.negated)()
	node, err := operator.plan(p, c)
	if err != nil {
		return condition{}, err
	}
	if operator.negated {
		node = not(node)
	}
	return condition{node, strings.TrimSpace(fmt.Sprintf("%s %s %s", c.field, operator.words, c.valueWords(name)))}, nil
}

const listedValues = 5

func (c clause) valueWords(name model.Operator) string {
	items, err := c.list()
	switch {
	case name == model.OpIsNull || name == model.OpNotNull:
		return ""
	case name == model.OpFileURL:
		path, _ := c.text()
		return model.Quote(path)
	case err != nil:
		return c.shown()
	case name == model.OpBetween:
		return items[0].shown() + " and " + items[1].shown()
	}
	var shown []string
	for _, item := range items[:min(len(items), listedValues)] {
		shown = append(shown, item.shown())
	}
	if more := len(items) - len(shown); more > 0 {
		shown = append(shown, fmt.Sprintf("… %d more", more))
	}
	return "[" + strings.Join(shown, ", ") + "]"
}

func (p *planner) equal(c clause) (Node, error) { return p.oneOf(c, []clause{c}) }

func (p *planner) in(c clause) (Node, error) {
	items, err := c.list()
	if err != nil {
		return nil, err
	}
	return p.oneOf(c, items)
}

func (p *planner) oneOf(c clause, items []clause) (Node, error) {
	var points []Value
	var nodes []Node
	for _, item := range items {
		value, err := p.span(item)
		if err != nil {
			return nil, err
		}
		if value.until == nil {
			points = append(append(points, value.from), value.spellings...)
			continue
		}
		// Each whole day is a range, and so a condition of its own.
		if len(nodes) > 0 {
			if err := p.count(); err != nil {
				return nil, err
			}
		}
		nodes = append(nodes, allOf(value.bound(c.column, AtLeast), value.bound(c.column, AtMost)))
	}
	if len(points) > 0 {
		nodes = append(nodes, In{c.column, points, p.normalises(c.column)})
	}
	return AnyOf(nodes...), nil
}

// normalises reports whether every spelling of a value must be found. To keep somebody out, it
// must. To let them in, an index matters more.
func (p *planner) normalises(column *Column) bool {
	return column.Cipher != nil || p.removing && column.isContact() && column.Type == model.TypeText
}

// reversed plans something whose matches count against a person where they otherwise count for them.
func (p *planner) reversed(reverse bool) (restore func()) {
	before := p.removing
	p.removing = before != reverse
	return func() { p.removing = before }
}

func comparing(relation Relation) func(*planner, clause) (Node, error) {
	return func(p *planner, c clause) (Node, error) {
		value, err := p.span(c)
		return value.bound(c.column, relation), err
	}
}

func (p *planner) between(c clause) (Node, error) {
	ends, err := c.pair()
	if err != nil {
		return nil, err
	}
	low, err := p.span(ends[0])
	if err != nil {
		return nil, err
	}
	high, err := p.span(ends[1])
	if err == nil && c.column.Type.IsNumber() && exactly(low.from.Text).Cmp(exactly(high.from.Text)) > 0 {
		return nil, c.refuse("has the higher number first, so nothing lies between; swap them")
	}
	return allOf(low.bound(c.column, AtLeast), high.bound(c.column, AtMost)), err
}

func (*planner) isNull(c clause) (Node, error) {
	if string(c.value) != "true" {
		return nil, c.refuse("is not allowed; IsNull and NotNull take true")
	}
	return IsNull{c.column}, nil
}
