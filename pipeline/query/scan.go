package query

import (
	"slices"
	"strings"

	"crowdpick/internal/model"
)

// Scan is one streamed read of a table.
type Scan struct {
	Table *Table
	// Fields are read as the database shows them. Keys are read in the spelling by which sets
	// compare them, which for a number has no padding.
	Fields, Keys []*Column
	Where        Node
	Order        []Sort
}

// Statement is a compiled Scan.
type Statement struct {
	SQL
	// FieldAt and KeyAt give the place in a result row of each of the scan's Fields and Keys.
	FieldAt, KeyAt []int
	// Filter is the part of the condition that the database cannot judge, as a tree whose leaves
	// are Const, Flag and Lookup. Only the result rows that pass it belong to the scan.
	Filter Node
}

type (
	// Flag holds if the result row has 1 at this place.
	Flag struct{ At int }
	// Lookup holds if the result row's value at this place is in the set.
	Lookup struct {
		At  int
		Set *Set
	}
)

func (Flag) node()   {}
func (Lookup) node() {}

// Sets lists the sets that the statement's filter looks in.
func (s Statement) Sets() (sets []*Set) {
	anyLeaf(s.Filter, func(leaf Node) bool {
		if lookup, ok := leaf.(Lookup); ok {
			sets = append(sets, lookup.Set)
		}
		return false
	})
	return sets
}

// Scan reads the set's values.
func (s *Set) Scan() Scan { return Scan{Table: s.Table, Keys: []*Column{s.Column}, Where: s.Where} }

// Compile writes the scan's SQL.
func (s Scan) Compile() Statement {
	c := &compiler{table: s.Table, dialect: s.Table.Dialect}
	var statement Statement
	for _, column := range s.Fields {
		statement.FieldAt = append(statement.FieldAt, c.output(c.dialect.field(column)))
	}
	for _, column := range s.Keys {
		statement.KeyAt = append(statement.KeyAt, c.output(c.dialect.key(column)))
	}
	statement.Filter = c.filter(s.Where)
	statement.SQL = concat(raw("SELECT "), joinSQL(c.outputs, ", "), c.from(c.relax(s.Where, true)), c.orderBy(s.Order))
	return statement
}

// KeyRange asks for the lowest and highest key of a table.
func KeyRange(table *Table) SQL {
	// Asked for together, SQLite would read the whole table for them.
	return Statementf("SELECT (SELECT MIN(%[1]s) FROM %[2]s), (SELECT MAX(%[1]s) FROM %[2]s)", quote(table.Key.Name), QuoteTable(table.Name))
}

// compiler writes the SQL for conditions on one table.
type compiler struct {
	table   *Table
	dialect Dialect
	outputs []SQL
}

// output adds an expression to the select list, once, and gives its place.
func (c *compiler) output(expression string) int {
	if at := slices.IndexFunc(c.outputs, func(other SQL) bool { return other.Text == expression }); at >= 0 {
		return at
	}
	c.outputs = append(c.outputs, raw(expression))
	return len(c.outputs) - 1
}

// local reports whether some of a condition must be judged here and not in the database.
// Only integer keys are joined there: on text, an exact join could not use an index.
func (c *compiler) local(node Node) bool {
	return anyLeaf(node, func(leaf Node) bool {
		member, ok := leaf.(Member)
		if !ok {
			return false
		}
		set := member.Set
		joinable := set.Table.Database == c.table.Database && member.Column.Type == model.TypeInteger && set.Column.Type == model.TypeInteger
		return !joinable || c.local(set.Where)
	})
}

// relax replaces the local leaves by the constant that lets more rows through.
func (c *compiler) relax(node Node, assume Const) Node {
	relax := func(child Node) Node { return c.relax(child, assume) }
	switch node := node.(type) {
	case And:
		return allOf(mapNodes(node, relax)...)
	case Or:
		return anyOf(mapNodes(node, relax)...)
	case Not:
		return not(c.relax(node.Node, !assume))
	}
	if c.local(node) {
		return assume
	}
	return node
}

// filter gives what is left to judge once the relaxed condition holds.
func (c *compiler) filter(where Node) Node {
	if all, ok := where.(And); ok {
		return allOf(mapNodes(all, c.filter)...)
	}
	if !c.local(where) {
		return Const(true)
	}
	return c.residual(where)
}

func (c *compiler) residual(node Node) Node {
	if !c.local(node) {
		c.outputs = append(c.outputs, concat(raw("CASE WHEN "), c.condition(node), raw(" THEN 1 ELSE 0 END")))
		return Flag{len(c.outputs) - 1}
	}
	switch node := node.(type) {
	case And:
		return allOf(mapNodes(node, c.residual)...)
	case Or:
		return anyOf(mapNodes(node, c.residual)...)
	case Not:
		return not(c.residual(node.Node))
	}
	member := node.(Member)
	return Lookup{c.output(c.dialect.key(member.Column)), member.Set}
}

func (c *compiler) from(where Node) SQL {
	from := raw(" FROM " + QuoteTable(c.table.Name))
	if isConst(where, true) {
		return from
	}
	return concat(from, raw(" WHERE "), c.condition(where))
}

func (c *compiler) orderBy(order []Sort) SQL {
	var terms []string
	for _, sort := range order {
		if sort.Column.Nullable {
			terms = append(terms, c.dialect.isNull(sort.Column))
		}
		term := c.dialect.sortable(sort.Column)
		if sort.Descending {
			term += " DESC"
		}
		terms = append(terms, term)
	}
	if len(terms) == 0 {
		return SQL{}
	}
	return raw(" ORDER BY " + strings.Join(terms, ", "))
}

// condition writes a node that is not local. Where SQL would say unknown, the node is false, so
// only Not has to turn that into true.
func (c *compiler) condition(node Node) SQL {
	switch node := node.(type) {
	case And:
		return c.group(node, " AND ")
	case Or:
		return c.group(node, " OR ")
	case Not:
		return concat(raw("("), c.condition(node.Node), raw(") IS NOT TRUE"))
	case IsNull:
		return raw(c.dialect.isNull(node.Column))
	case In:
		return c.dialect.in(node.Column, node.Values)
	case Compare:
		return concat(raw(c.dialect.comparable(node.Column)+" "+string(node.Relation)+" "), c.dialect.value(node.Column, node.Value))
	case Like:
		return c.dialect.like(node.Column, node.Pattern)
	case Member:
		inner := &compiler{table: node.Set.Table, dialect: c.dialect}
		return concat(raw(quote(node.Column.Name)+" IN (SELECT "+quote(node.Set.Column.Name)), inner.from(node.Set.Where), raw(")"))
	}
	if isConst(node, true) {
		return raw("1 = 1")
	}
	return raw("1 = 0")
}

func (c *compiler) group(nodes []Node, operator string) SQL {
	// SQLite parses a long chain as a deep tree, and refuses one over 1,000 levels.
	const longestChain = 64
	if half := len(nodes) / 2; len(nodes) > longestChain {
		return concat(raw("("), c.group(nodes[:half], operator), raw(")"+operator+"("), c.group(nodes[half:], operator), raw(")"))
	}
	parts := make([]SQL, len(nodes))
	for i, node := range nodes {
		parts[i] = c.condition(node)
		switch node.(type) {
		case And, Or:
			parts[i] = concat(raw("("), parts[i], raw(")"))
		}
	}
	return joinSQL(parts, operator)
}
