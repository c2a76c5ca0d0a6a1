package query

import (
	"slices"
	"time"

	"crowdpick/internal/model"
)

// Node is a condition on a row. It is true or false, never unknown: a comparison with NULL is
// false, and Not is the exact complement.
type Node interface{ node() }

type (
	// Const holds for every row or for none.
	Const bool
	// And holds if all its nodes do.
	And []Node
	// Or holds if any of its nodes does.
	Or []Node
	// Not holds if its node does not.
	Not struct{ Node Node }
	// IsNull holds if the column is NULL.
	IsNull struct{ Column *Column }
	// In holds if the column is exactly one of the values, of which there is at least one.
	In struct {
		Column *Column
		Values []Value
		// Normal is true if the column is normalised first, as for dedup, which no index can serve.
		Normal bool
	}
	// Compare holds if the column stands in the relation to the value.
	Compare struct {
		Column   *Column
		Relation Relation
		Value    Value
	}
	// Like holds if the column matches the pattern, ignoring ASCII case.
	Like struct {
		Column *Column
		// Pattern has % and _ as wildcards and likeEscape as its escape, and no capital ASCII letter.
		Pattern string
	}
	// MonthDay holds if the column's month × 100 + day lies between the two, both included.
	MonthDay struct {
		Column   *Column
		From, To int
	}
	// Contains holds if the column is a JSON array with any of the values or, if All, with each.
	Contains struct {
		Column *Column
		Values []string
		All    bool
	}
	// Member holds if the column's value is in the set. NULL and empty values are in no set.
	Member struct {
		Column *Column
		Set    *Set
	}
)

func (Const) node()    {}
func (And) node()      {}
func (Or) node()       {}
func (Not) node()      {}
func (IsNull) node()   {}
func (In) node()       {}
func (Compare) node()  {}
func (Like) node()     {}
func (MonthDay) node() {}
func (Contains) node() {}
func (Member) node()   {}

// Relation is an order between two values, in SQL's spelling.
type Relation string

// The relations.
const (
	Below   Relation = "<"
	AtMost  Relation = "<="
	Above   Relation = ">"
	AtLeast Relation = ">="
)

// Value is a value that suits its column.
type Value struct {
	// Text is the value as the column's type spells it.
	Text string
	// Instant is set for a column that has a day and a time.
	Instant time.Time
}

// Set is the values that one column has in the rows of a table that meet a condition.
type Set struct {
	Table  *Table
	Column *Column
	Where  Node
	// Kind says how values are normalised, both those put in and those looked up.
	Kind model.FieldKind
	// Integer is true if the values are text to be matched against whole numbers.
	Integer bool
}

// allOf is And, flattened and without constants.
func allOf(nodes ...Node) Node { return join[And](true, nodes) }

// Both holds if the two do.
func Both(a, b Node) Node { return allOf(a, b) }

// AnyOf is Or, flattened and without constants.
func AnyOf(nodes ...Node) Node { return join[Or](false, nodes) }

func join[Group interface {
	~[]Node
	Node
}](neutral Const, nodes []Node) Node {
	var group Group
	for _, node := range nodes {
		switch node := node.(type) {
		case Const:
			if node != neutral {
				return node
			}
		case Group:
			group = append(group, node...)
		default:
			group = append(group, node)
		}
	}
	switch len(group) {
	case 0:
		return neutral
	case 1:
		return group[0]
	}
	return group
}

func not(node Node) Node {
	switch node := node.(type) {
	case Const:
		return !node
	case Not:
		return node.Node
	}
	return Not{node}
}

func isConst(node Node, value Const) bool {
	constant, ok := node.(Const)
	return ok && constant == value
}

// anyLeaf reports whether test holds for a leaf of the tree.
func anyLeaf(node Node, test func(Node) bool) bool {
	below := func(child Node) bool { return anyLeaf(child, test) }
	switch node := node.(type) {
	case And:
		return slices.ContainsFunc(node, below)
	case Or:
		return slices.ContainsFunc(node, below)
	case Not:
		return below(node.Node)
	}
	return test(node)
}

func mapNodes(nodes []Node, change func(Node) Node) []Node {
	changed := make([]Node, len(nodes))
	for i, node := range nodes {
		changed[i] = change(node)
	}
	return changed
}
