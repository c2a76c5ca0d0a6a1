package draft

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
)

// Parent gives the node that holds n, or nil for a root.
func (d *Draft) Parent(n *Node) *Node {
	for queue := []*Node{d.Select, d.Require, d.Exclude}; len(queue) > 0; queue = append(queue[1:], queue[0].Children...) {
		if slices.Contains(queue[0].Children, n) {
			return queue[0]
		}
	}
	return nil
}

func (d *Draft) locate(n *Node) (parent *Node, at int) {
	parent = d.Parent(n)
	return parent, slices.Index(parent.Children, n)
}

// SourceOf gives the source whose columns the conditions in holder name.
func (d *Draft) SourceOf(holder *Node) model.QuotaCode {
	return cmp.Or(holder.Element.QuotaCode, d.Keys.QuotaCode)
}

// Set gives an element's operation.
func (n *Node) Set() model.SetOperation { return cmp.Or(n.Element.Type, model.Union) }

// Put adds a node, or with old set, puts it in that one's place.
func (n *Node) Put(node, old *Node) error {
	if n.clashes(node, old) {
		return fmt.Errorf(lang.T("%s already has a condition %q here, and there is room for one; change that one, or use a list of values"), node.Field, Words(node.Operator))
	}
	if at := slices.Index(n.Children, old); at >= 0 {
		n.Children[at] = node
	} else {
		n.Children = append(n.Children, node)
	}
	n.Element.All = false
	return nil
}

// clashes reports whether node would take the key of another in a conditionMap.
func (n *Node) clashes(node, old *Node) bool {
	return (n.Kind == Map || n.Kind == Element) && slices.ContainsFunc(n.Children, func(other *Node) bool {
		return other != old && other.Field == node.Field && other.Operator == node.Operator && other.Total == node.Total
	})
}

// Remove takes a node out, with any holder that it leaves empty: an element must never widen to everyone unasked.
func (d *Draft) Remove(n *Node) {
	parent := d.Parent(n)
	if parent == nil {
		n.Children, n.Value = nil, nil
		return
	}
	d.removeFrom(parent, n)
}

func (d *Draft) removeFrom(parent, n *Node) {
	parent.Children = slices.DeleteFunc(parent.Children, func(child *Node) bool { return child == n })
	if len(parent.Children) == 0 && parent.Element.PackageCode == "" {
		d.Remove(parent)
	}
}

// Move swaps a node with its neighbour, if it has one on that side.
func (d *Draft) Move(n *Node, by int) {
	parent, at := d.locate(n)
	if to := at + by; to >= 0 && to < len(parent.Children) {
		parent.Children[at], parent.Children[to] = parent.Children[to], n
	}
}

func other(logic model.Logic) model.Logic {
	if logic == model.LogicAnd {
		return model.LogicOr
	}
	return model.LogicAnd
}

// Toggle switches a group between and and or, and an element to the next operation.
func (n *Node) Toggle() {
	if n.Kind == Group {
		n.Logic = other(n.Logic)
		return
	}
	n.Element.Type = model.SetOperations[(slices.Index(model.SetOperations, n.Set())+1)%len(model.SetOperations)]
}

// Bracket puts nodes of one group into a new group of the other logic, where the first of them stood.
func (d *Draft) Bracket(nodes ...*Node) (*Node, error) {
	parent := d.Parent(nodes[0])
	group := &Node{Kind: Group, Logic: other(parent.Logic)}
	var kept []*Node
	for _, child := range parent.Children {
		if !slices.Contains(nodes, child) {
			kept = append(kept, child)
		} else if group.Children = append(group.Children, child); len(group.Children) == 1 {
			kept = append(kept, group)
		}
	}
	if len(group.Children) < len(nodes) {
		return nil, errors.New(lang.T("the marked rows are in different groups; mark rows of one group"))
	}
	parent.Children = kept
	return group, nil
}

// Join brackets a node with the one before it. If that is a group, the node moves into it.
func (d *Draft) Join(n *Node) (*Node, error) {
	parent, at := d.locate(n)
	if at == 0 {
		return d.Bracket(n)
	}
	before := parent.Children[at-1]
	if before.Kind != Group || n.Kind == Group {
		return d.Bracket(before, n)
	}
	d.Remove(n)
	before.Children = append(before.Children, n)
	return n, nil
}

// Unbracket replaces a group by what it holds, and lifts a condition out of its group.
func (d *Draft) Unbracket(n *Node) {
	parent, at := d.locate(n)
	if n.Kind == Group {
		parent.Children = slices.Replace(parent.Children, at, at+1, n.Children...)
		return
	}
	outer, at := d.locate(parent)
	outer.Children = slices.Insert(outer.Children, at+1, n)
	d.removeFrom(parent, n)
}

// Convert gives the selection in another form, and whether that still says the same. If not, it is empty.
func (d *Draft) Convert(form model.ConditionType) (root *Node, same bool) {
	from := d.Select.clone()
	switch form {
	case model.ConditionNormal:
		if root, same = asElements(from); !same {
			root = &Node{Kind: Elements}
		}
	case model.ConditionUserDomain:
		if root, same = d.asTree(from); !same {
			root = &Node{Kind: Group, Logic: model.LogicAnd}
		}
	default:
		root = &Node{Kind: Code}
	}
	return root, same || d.Empty()
}

// asTree takes only UNIONs: INTER and DIFF work on people, and a tree on rows.
func (d *Draft) asTree(list *Node) (*Node, bool) {
	tree := &Node{Kind: Group, Logic: model.LogicOr}
	for _, element := range list.Children {
		totals := slices.ContainsFunc(element.Children, func(n *Node) bool { return n.Total })
		if element.Set() != model.Union || d.SourceOf(element) != d.Keys.QuotaCode || element.Element.PackageCode != "" || len(element.Children) == 0 || totals {
			return nil, false
		}
		group := &Node{Kind: Group, Logic: model.LogicAnd, Children: element.Children}
		if len(list.Children) == 1 {
			return group, true
		}
		if len(group.Children) == 1 {
			group = group.Children[0]
		}
		tree.Children = append(tree.Children, group)
	}
	return tree, len(tree.Children) > 0
}

func asElements(tree *Node) (*Node, bool) {
	list, parts := &Node{Kind: Elements}, tree.Children
	if tree.Logic == model.LogicAnd {
		parts = []*Node{tree}
	}
	for _, part := range parts {
		conditions := []*Node{part}
		if part.Logic == model.LogicAnd {
			conditions = part.Children
		}
		element := &Node{Kind: Element, Element: model.Element{Type: model.Union}}
		for _, condition := range conditions {
			if !slices.Contains(model.Operators, condition.Operator) || element.Put(condition, nil) != nil {
				return nil, false
			}
		}
		list.Children = append(list.Children, element)
	}
	return list, len(tree.Children) > 0
}
