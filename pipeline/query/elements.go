package query

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"crowdpick/internal/model"
	"crowdpick/internal/strictjson"
)

// element is one set of people: those with a row in table that meets where.
type element struct {
	operation model.SetOperation
	table     *Table
	where     Node
	// keys is its people. With a having, they come from its totals.
	keys, totals *Set
	words        string
}

// algebra is elements combined left to right. The first is always a Union.
type algebra struct {
	elements []element
	keyKind  model.FieldKind
}

func (p *planner) elements(place string, raw json.RawMessage) (algebra, error) {
	var written []model.Element
	if len(raw) > 0 {
		if err := strictjson.Decode(place, raw, &written); err != nil {
			return algebra{}, err
		}
	}
	if len(written) == 0 {
		return algebra{}, model.Invalid(place, `has no element; give one, such as [{"type":"UNION","conditionMap":{"Equal":{"city":"Paris"}}}]`)
	}
	if err := checkOperations(place, written); err != nil {
		return algebra{}, err
	}
	var elements []element
	for i, one := range written {
		bound, err := p.element(fmt.Sprintf("%s[%d]", place, i), one)
		if err != nil {
			return algebra{}, err
		}
		elements = append(elements, bound)
	}
	return p.combine(elements), nil
}

func (p *planner) combine(elements []element) algebra {
	people := algebra{elements: elements, keyKind: p.own.Key.Kind}
	for _, element := range elements {
		people.keyKind = cmp.Or(people.keyKind, element.table.Key.Kind)
	}
	for i, element := range elements {
		if elements[i].keys = people.keysOf(element.table, element.where); element.totals != nil {
			elements[i].keys = people.keysOf(element.totals.Table, element.totals.Where)
		}
	}
	elements[0].operation = model.Union
	return people
}

func checkOperations(place string, written []model.Element) error {
	depth := 1
	for i, one := range written {
		at := fmt.Sprintf("%s[%d].type", place, i)
		switch {
		case i == 0 && one.Type == model.Diff:
			return model.Invalid(at, `the first element is the starting set and cannot be a DIFF; put {"type":"UNION","all":true} before it to start from everyone`)
		case i == 0 && one.Type == "":
			continue
		case one.Type == "":
			return model.Invalid(at, "is missing; say UNION, INTER or DIFF")
		case i > 1 && (one.Type == model.Union) != (written[i-1].Type == model.Union):
			depth++
		}
		if err := model.OneOf(at, "type", one.Type, model.SetOperations); err != nil {
			return err
		}
	}
	if depth > model.MaxConditionDepth {
		return model.Invalid(place, "switching between UNION and INTER or DIFF nests it %d levels deep, and the limit is %d; group the elements", depth, model.MaxConditionDepth)
	}
	return nil
}

func (p *planner) element(place string, written model.Element) (element, error) {
	table, err := p.Table(place+".quotaCode", cmp.Or(written.QuotaCode, p.own.Source))
	if err != nil {
		return element{}, err
	}
	if table.Cluster != p.own.Cluster {
		return element{}, mixedPaths(place+".quotaCode", p.own, table)
	}
	defer p.reversed(written.Type == model.Diff)()
	bound := element{operation: written.Type, table: table, where: Const(true), words: "everyone in " + string(table.Source)}
	switch {
	case written.PackageCode != "":
		return p.packageElement(place, written, bound)
	case written.Field != "":
		return bound, model.Invalid(place+".field", "says how a package is matched; give a packageCode too, or remove it")
	case written.All && len(written.ConditionMap) > 0:
		return bound, model.Invalid(place, `has both "all" and conditions; remove one`)
	case written.All:
		err = p.count()
	case len(written.ConditionMap) > 0:
		var rows condition
		rows, err = p.conditionMap(place+".conditionMap", table, written.ConditionMap)
		bound.where, bound.words = rows.node, fmt.Sprintf("%s where %s", table.Source, rows.words)
	case written.Having == nil:
		return bound, model.Invalid(place+".conditionMap", `is empty; give a condition, or ask for everyone with "all": true`)
	}
	if err != nil || written.Having == nil {
		return bound, err
	}
	return p.having(place+".having", written.Having, bound)
}

func mixedPaths(place string, own, other *Table) error {
	side := map[bool]string{false: "here", true: "on the cluster"}
	return model.Invalid(place, `%s is picked %s and %s %s, so one rule cannot mix them; pick one side first, and use that package as an element: {"packageCode":"…"}`,
		own.Source, side[own.Cluster], other.Source, side[other.Cluster])
}

func (a algebra) keysOf(table *Table, where Node) *Set {
	return &Set{Table: table, Column: table.Key, Where: where, Kind: a.keyKind}
}

// fold combines, left to right, what holds says of each element.
func (a algebra) fold(holds func(index int, element element) Node) Node {
	var selected Node = Const(false)
	for i, element := range a.elements {
		switch member := holds(i, element); element.operation {
		case model.Union:
			selected = AnyOf(selected, member)
		case model.Inter:
			selected = allOf(selected, member)
		default:
			selected = allOf(selected, not(member))
		}
	}
	return selected
}

// onePerPerson reports whether no two rows of a table are the same person.
func (a algebra) onePerPerson(table *Table) bool {
	return table.KeyUnique && a.keyKind != model.KindPhone && a.keyKind != model.KindEmail
}

// includes is the condition on a row of table that its person is in the element.
// A row without a key is a person of its own, judged by that row alone.
func (a algebra) includes(table *Table, element element) Node {
	member := Member{table.Key, element.keys}
	switch {
	case element.table != table || element.totals != nil:
		return member
	case a.onePerPerson(table):
		return element.where
	case table.Key.Type == model.TypeInteger && !table.Key.Nullable:
		return member
	}
	return AnyOf(element.where, member)
}

// rowsOf chooses the rows to write: of each selected person those that matched, or all if none did.
func (a algebra) rowsOf(own *Table) Node {
	var matches []Node
	fromOthers := false
	for _, element := range a.elements {
		switch {
		case element.table == own && element.operation != model.Diff:
			matches = append(matches, element.where)
		case element.operation == model.Union:
			fromOthers = true
		}
	}
	// If the rule opens with all the own elements that can match, a row that matches one of them
	// shows that its person is in their union, and no other row of theirs needs a look.
	byRow := !fromOthers && !slices.ContainsFunc(a.elements[:len(matches)], func(element element) bool {
		return element.table != own || element.operation != model.Union
	})
	selected := a.fold(func(index int, element element) Node {
		if byRow && index < len(matches) {
			return element.where
		}
		return a.includes(own, element)
	})
	matched := AnyOf(matches...)
	switch {
	case byRow || len(matches) == 0 || a.onePerPerson(own):
		return selected
	case fromOthers:
		return allOf(selected, AnyOf(matched, not(Member{own.Key, a.keysOf(own, matched)})))
	}
	return allOf(selected, matched)
}

// withoutRowIn plans the search for selected people whom own lacks. Each came in by a Union.
func (a algebra) withoutRowIn(own *Table) []Scan {
	var scans []Scan
	everyone := a.keysOf(own, Const(true))
	for entry, through := range a.elements {
		if through.table == own || through.operation != model.Union {
			continue
		}
		selected := a.fold(func(index int, element element) Node {
			if index == entry || element.table == own {
				return Const(index == entry)
			}
			return a.includes(through.table, element)
		})
		key := through.table.Key
		if where := allOf(through.where, selected, not(Member{key, everyone})); !isConst(where, false) {
			scans = append(scans, Scan{Table: through.table, Keys: []*Column{key}, Where: where})
		}
	}
	return scans
}

// steps gives the rows that would be read if the rule ended at each element.
func (a algebra) steps(own *Table) (steps []Step) {
	for i, element := range a.elements {
		label := element.words
		if i > 0 {
			label = operationWords[element.operation] + " " + label
		}
		steps = append(steps, Step{model.StepElement, label, func() Node { return algebra{a.elements[:i+1], a.keyKind}.rowsOf(own) }})
	}
	return steps
}

var operationWords = map[model.SetOperation]string{model.Union: "plus", model.Inter: "who are also in", model.Diff: "except"}

// words brackets what came before wherever the operation changes, to show the left-to-right order.
func (a algebra) words() string {
	if len(a.elements) == 1 {
		return a.elements[0].words
	}
	words := "(" + a.elements[0].words + ")"
	for i, element := range a.elements[1:] {
		if i > 0 && element.operation != a.elements[i].operation {
			words = "(" + words + ")"
		}
		words += fmt.Sprintf(" %s (%s)", operationWords[element.operation], element.words)
	}
	return words
}
