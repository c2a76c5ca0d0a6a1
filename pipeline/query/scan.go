package query

import (
	"slices"

	"crowdpick/internal/model"
)

// Scan is one streamed read of a table.
type Scan struct {
	Table *Table
	// Fields are read as the database shows them. Keys are read in the spelling by which sets
	// compare them, which for a number has no padding.
	Fields, Keys []*Column
	Where        Node
	// Tests are conditions that are judged on each row, and leave none out.
	Tests []Node
	Order []Sort
}

// Statement is a compiled Scan. That of a List has no SQL, and its rows are the list's values.
type Statement struct {
	SQL
	// FieldAt and KeyAt give the place in a result row of each of the scan's Fields and Keys.
	FieldAt, KeyAt []int
	// Encrypted lists the places to decrypt before anything is judged. PersonAt is then that of the row's key.
	Encrypted []Place
	PersonAt  int
	// Filter is the part of the condition that the database cannot judge, as a tree whose leaves
	// are Const, Check and Lookup. Only the result rows that pass it belong to the scan.
	Filter Node
	// Tests are the scan's, as trees of the same kind.
	Tests []Node
	// Judged names the columns that have a condition which the SQL leaves out.
	Judged []string
}

// Place is where a column is in a result row.
type Place struct {
	At     int
	Column *Column
}

type (
	// Check holds if the function does for the result row's value at this place.
	Check struct {
		At    int
		Holds func(value []byte) bool
	}
	// Lookup holds if the result row's value at this place is in the set.
	Lookup struct {
		At  int
		Set *Set
	}
)

func (Check) node()  {}
func (Lookup) node() {}

// Sets lists the sets that the statement looks in.
func (s Statement) Sets() (sets []*Set) {
	anyLeaf(append(And{s.Filter}, s.Tests...), func(leaf Node) bool {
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
	c := newCompiler(s.Table)
	var statement Statement
	for _, column := range s.Fields {
		statement.FieldAt = append(statement.FieldAt, c.read(column, Dialect.field))
	}
	for _, column := range s.Keys {
		statement.KeyAt = append(statement.KeyAt, c.read(column, Dialect.key))
	}
	var sent Node = Const(true)
	if query := s.Table.Query; query != nil && query.Ordered {
		// To serve a WHERE, an engine may index the query's result and so lose its order.
		statement.Filter = c.residual(s.Where)
	} else {
		sent, statement.Filter = c.relax(s.Where, true), c.filter(s.Where)
	}
	// A join in the select list may be run once a row.
	c.joins = false
	for _, test := range s.Tests {
		statement.Tests = append(statement.Tests, c.residual(test))
	}
	statement.Judged = slices.Compact(slices.Sorted(slices.Values(c.judged)))
	if len(c.encrypted) > 0 {
		statement.PersonAt = c.read(s.Table.Key, Dialect.field)
		statement.Encrypted = c.encrypted
	}
	if s.Table.List == nil {
		statement.SQL = concat(raw("SELECT "), joinSQL(c.outputs, ", "), c.from(sent), c.orderBy(s.Order))
	}
	return statement
}

// Count asks how many rows meet a condition, if the database can judge all of it.
func Count(table *Table, where Node) (statement SQL, ok bool) {
	c := newCompiler(table)
	if c.local(where) {
		return statement, false
	}
	return concat(raw("SELECT COUNT(*)"), c.from(where)), true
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
	// joins is true if the database may be asked to look in other tables.
	joins bool
	// totalling is true if the rows stay in the database, which must then judge them.
	totalling bool
	outputs   []SQL
	encrypted []Place
	judged    []string
}

func newCompiler(table *Table) *compiler {
	return &compiler{table: table, dialect: table.Dialect, joins: table.Query == nil}
}

// read adds a column to the select list, once, and gives its place.
func (c *compiler) read(column *Column, spell func(Dialect, *Column) string) int {
	if c.table.List != nil {
		return 0
	}
	expression := spell(c.dialect, column)
	if at := slices.IndexFunc(c.outputs, func(other SQL) bool { return other.Text == expression }); at >= 0 {
		return at
	}
	if column.Cipher != nil {
		c.encrypted = append(c.encrypted, Place{len(c.outputs), column})
	}
	c.outputs = append(c.outputs, raw(expression))
	return len(c.outputs) - 1
}

// local reports whether some of a condition must be judged here and not in the database.
// Only integer keys are joined there: on text, an exact join could not use an index.
func (c *compiler) local(node Node) bool {
	return anyLeaf(node, func(leaf Node) bool {
		switch leaf := leaf.(type) {
		case Contains:
			return true
		case In:
			// The database can normalise too, but much more slowly.
			return leaf.Column.Cipher != nil || leaf.Normal && !c.totalling
		case Member:
			set := leaf.Set
			integers := leaf.Column.Type == model.TypeInteger && set.Column.Type == model.TypeInteger
			return !c.joins || !integers || set.Table.Database != c.table.Database || set.Table.Query != nil || c.local(set.Where)
		}
		return false
	})
}

// relax replaces the local leaves by the constant that lets more rows through.
func (c *compiler) relax(node Node, assume Const) Node {
	relax := func(child Node) Node { return c.relax(child, assume) }
	switch node := node.(type) {
	case And:
		return allOf(mapNodes(node, relax)...)
	case Or:
		return AnyOf(mapNodes(node, relax)...)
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

// residual gives a condition as one on the result row, to which it adds what it needs.
func (c *compiler) residual(node Node) Node {
	if _, constant := node.(Const); constant {
		return node
	}
	if !c.local(node) {
		c.outputs = append(c.outputs, concat(raw("CASE WHEN "), c.condition(node), raw(" THEN 1 ELSE 0 END")))
		return Check{len(c.outputs) - 1, func(flag []byte) bool { return string(flag) == "1" }}
	}
	switch node := node.(type) {
	case And:
		return allOf(mapNodes(node, c.residual)...)
	case Or:
		return AnyOf(mapNodes(node, c.residual)...)
	case Not:
		return not(c.residual(node.Node))
	case Contains:
		return c.check(node.Column, node.test())
	case In:
		return c.check(node.Column, c.amongNormalised(node))
	}
	member := node.(Member)
	return Lookup{c.read(member.Column, Dialect.key), member.Set}
}

func (c *compiler) check(column *Column, holds func(value []byte) bool) Node {
	c.judged = append(c.judged, model.Quote(column.Name))
	return Check{c.read(column, Dialect.field), holds}
}

func (c *compiler) amongNormalised(node In) func(value []byte) bool {
	wanted := map[string]bool{}
	for _, value := range node.Values {
		wanted[value.Text] = true
	}
	var normal []byte
	return func(value []byte) bool {
		normal = c.table.Normalizer.Append(normal[:0], node.Column.Kind, value)
		return value != nil && wanted[string(normal)]
	}
}
