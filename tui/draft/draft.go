// Package draft holds a rule while it is being built: its data and the edits to it, with no drawing and no I/O.
package draft

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/internal/strictjson"
)

// Kind says what a Node stands for.
type Kind int

// The kinds of Node.
const (
	// Condition is a leaf: a field, an operator and a value.
	Condition Kind = iota
	// Group joins conditions and groups by its Logic.
	Group
	// Map holds conditions that must all hold, as a conditionMap does.
	Map
	// Element is a Map that names a set of people.
	Element
	// Elements is a list of Element.
	Elements
	// Code is a query, kept in Value as it was written.
	Code
)

// Node is one part of a rule's conditions.
type Node struct {
	Kind     Kind
	Children []*Node
	Logic    model.Logic
	// Element is an element without its conditions, which are its Children.
	Element model.Element

	Field string
	// Operator is spelt as in a conditionMap, also in a tree.
	Operator model.Operator
	Value    json.RawMessage
	// Total marks a condition of an element's "having".
	Total bool
}

// Draft is a rule in a form that can be edited.
type Draft struct {
	// Keys holds the rule but for its conditions, which are in the three trees.
	Keys                     model.RuleSpec
	Select, Require, Exclude *Node
}

// Open makes a Draft of a rule. It refuses one of which a Draft would lose a part.
func Open(spec model.RuleSpec) (d *Draft, err error) {
	d = &Draft{Keys: spec, Require: &Node{Kind: Map, Children: readMap(spec.PreCondition, false)}}
	d.Keys.RuleCondition, d.Keys.PreCondition, d.Keys.ExcludeCondition = nil, nil, nil
	d.Keys.ConditionType = cmp.Or(spec.ConditionType, model.ConditionNormal)
	switch d.Keys.ConditionType {
	case model.ConditionNormal:
		d.Select, err = readElements("ruleCondition", spec.RuleCondition)
	case model.ConditionUserDomain:
		d.Select, err = readTree(spec.RuleCondition)
	default:
		d.Select = &Node{Kind: Code, Value: spec.RuleCondition}
	}
	if err != nil {
		return nil, err
	}
	d.Exclude, err = readElements("excludeCondition", spec.ExcludeCondition)
	return d, err
}

// Parse makes a Draft of a rule's JSON.
func Parse(text []byte) (*Draft, error) {
	var spec model.RuleSpec
	if err := strictjson.Decode("", text, &spec); err != nil {
		return nil, err
	}
	return Open(spec)
}

func readMap(written model.ConditionMap, total bool) (conditions []*Node) {
	for _, operator := range slices.Sorted(maps.Keys(written)) {
		for field, value := range written[operator] {
			conditions = append(conditions, &Node{Field: field, Operator: operator, Value: value, Total: total})
		}
	}
	slices.SortStableFunc(conditions, func(a, b *Node) int { return cmp.Compare(a.Field, b.Field) })
	return conditions
}

func readElements(place string, raw json.RawMessage) (*Node, error) {
	var written []model.Element
	if len(raw) > 0 {
		if err := strictjson.Decode(place, raw, &written); err != nil {
			return nil, err
		}
	}
	list := &Node{Kind: Elements}
	for _, element := range written {
		conditions := slices.Concat(readMap(element.ConditionMap, false), readMap(element.Having, true))
		element.ConditionMap, element.Having = nil, nil
		list.Children = append(list.Children, &Node{Kind: Element, Element: element, Children: conditions})
	}
	return list, nil
}

func readTree(raw json.RawMessage) (*Node, error) {
	written := model.Domain{Logic: model.LogicAnd}
	if len(raw) > 0 && string(raw) != "null" {
		written.Logic = ""
		if err := strictjson.Decode("ruleCondition", raw, &written); err != nil {
			return nil, err
		}
	}
	root, err := readDomain(written)
	if err == nil && root.Kind == Condition {
		root = &Node{Kind: Group, Logic: model.LogicAnd, Children: []*Node{root}}
	}
	return root, err
}

func readDomain(written model.Domain) (*Node, error) {
	if written.Logic == "" && written.Conditions == nil {
		operator, _ := written.Operator.Plain()
		return &Node{Field: written.Field, Operator: cmp.Or(operator, model.Operator(written.Operator)), Value: written.Value}, nil
	}
	if written.Field != "" || written.Operator != "" || written.Value != nil {
		return nil, model.Invalid("ruleCondition", "%s", lang.T(`a group also has a field, operator or value; put that among its "conditions"`))
	}
	group := &Node{Kind: Group, Logic: written.Logic}
	for _, inner := range written.Conditions {
		child, err := readDomain(inner)
		if err != nil {
			return nil, err
		}
		group.Children = append(group.Children, child)
	}
	return group, nil
}

// Spec gives the rule as it stands.
func (d *Draft) Spec() model.RuleSpec {
	spec := d.Keys
	spec.RuleCondition, spec.PreCondition = d.Select.raw(), d.Require.conditionMap(false)
	if len(d.Exclude.Children) > 0 {
		spec.ExcludeCondition = d.Exclude.raw()
	}
	return spec
}

// JSON gives the rule as text to edit.
func (d *Draft) JSON() []byte { return encode(d.Spec(), "  ") }

// Selection gives what decides the rows, so that two drafts with the same one have the same preview.
func (d *Draft) Selection() model.RuleSpec {
	spec := d.Spec()
	spec.RuleName, spec.Operator, spec.PushType, spec.HasHead = "", "", "", nil
	return spec
}

// Same reports whether two rules are written alike.
func Same(a, b model.RuleSpec) bool { return bytes.Equal(encode(a, ""), encode(b, "")) }

func encode(value any, indent string) json.RawMessage {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", indent)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Each raw value in a draft was either decoded or encoded here, so it is valid.
	return bytes.TrimSpace(text.Bytes())
}

func (n *Node) raw() json.RawMessage {
	if n.Kind == Code {
		return n.Value
	}
	if n.Kind == Group {
		return encode(n.domain(), "")
	}
	elements := make([]model.Element, len(n.Children))
	for i, child := range n.Children {
		elements[i] = child.Element
		elements[i].ConditionMap, elements[i].Having = child.conditionMap(false), child.conditionMap(true)
	}
	return encode(elements, "")
}

func (n *Node) conditionMap(totals bool) (written model.ConditionMap) {
	for _, condition := range n.Children {
		if condition.Total != totals {
			continue
		}
		if written == nil {
			written = model.ConditionMap{}
		}
		if written[condition.Operator] == nil {
			written[condition.Operator] = map[string]json.RawMessage{}
		}
		written[condition.Operator][condition.Field] = condition.Value
		if condition.Value == nil { // A tree's isNull has no value, and a map's needs one.
			written[condition.Operator][condition.Field] = json.RawMessage("true")
		}
	}
	return written
}

func (n *Node) domain() model.Domain {
	written := model.Domain{Logic: n.Logic, Field: n.Field, Operator: model.DomainOperator(n.Operator), Value: n.Value}
	if at := slices.Index(model.Operators, n.Operator); at >= 0 {
		written.Operator = model.DomainOperators[at]
	}
	for _, child := range n.Children {
		written.Conditions = append(written.Conditions, child.domain())
	}
	return written
}

// Clone gives a copy that edits do not reach. The lists in Keys are shared, since an edit replaces them whole.
func (d *Draft) Clone() *Draft {
	return &Draft{Keys: d.Keys, Select: d.Select.clone(), Require: d.Require.clone(), Exclude: d.Exclude.clone()}
}

func (n *Node) clone() *Node {
	twin := *n
	twin.Children = nil
	for _, child := range n.Children {
		twin.Children = append(twin.Children, child.clone())
	}
	return &twin
}

// Empty reports whether the rule does not say yet whom it selects.
func (d *Draft) Empty() bool { return len(d.Select.Children) == 0 && len(d.Select.Value) == 0 }
