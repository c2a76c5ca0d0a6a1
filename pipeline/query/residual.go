package query

import (
	"slices"

	"crowdpick/internal/model"
)

// compiler writes the SQL for conditions on one table.
type compiler struct {
	table   *Table
	dialect Dialect
	// joins is true if the database may be asked to look in other tables.
	joins bool
	// totalling is true if the rows stay in the database, which must then judge them.
	totalling bool
	// shipped is set while SQL for a cluster is written, and gathers the sets that it must be sent.
	shipped *[]*Set
	outputs []SQL
	// reads says what each of the outputs is.
	reads     []Read
	encrypted []Place
	judged    []string
}

func newCompiler(table *Table) *compiler {
	return &compiler{table: table, dialect: table.Dialect, joins: table.Query == nil && !table.Returned}
}

// on gives the compiler of another table in the same statement.
func (c *compiler) on(table *Table) *compiler {
	other := newCompiler(table)
	other.dialect, other.shipped = c.dialect, c.shipped
	return other
}

// read adds a column to the select list, once, and gives its place.
func (c *compiler) read(column *Column, spell func(Dialect, *Column) string) int {
	if c.table.List != nil {
		return 0
	}
	if c.table.Returned {
		place := Place{slices.Index(c.table.Columns, column), column}
		if column.isEncrypted() && !slices.Contains(c.encrypted, place) {
			c.encrypted = append(c.encrypted, place)
		}
		return place.At
	}
	expression := spell(c.dialect, column)
	if at := slices.IndexFunc(c.outputs, func(other SQL) bool { return other.Text == expression }); at >= 0 {
		return at
	}
	if column.Cipher != nil {
		c.encrypted = append(c.encrypted, Place{len(c.outputs), column})
	}
	c.outputs, c.reads = append(c.outputs, raw(expression)), append(c.reads, Read{Column: column})
	return len(c.outputs) - 1
}

// local reports whether some of a condition must be judged here and not in the database.
// Only integer keys of one spelling are joined there: on others, an exact join could not use an index.
func (c *compiler) local(node Node) bool {
	if c.table.Cluster || c.shipped != nil {
		return anyLeaf(node, c.beyondCluster)
	}
	return anyLeaf(node, func(leaf Node) bool {
		switch leaf := leaf.(type) {
		case Contains:
			return !c.table.Direct
		case In:
			// The database can normalise too, but much more slowly.
			return leaf.Column.Cipher != nil || leaf.Normal && !c.totalling && !c.table.Direct
		case Member:
			set := leaf.Set
			integers := leaf.Column.Type == model.TypeInteger && set.Column.Type == model.TypeInteger
			twoSpellings := set.Kind == model.KindPhone && c.table.Normalizer.CutsBarePrefix()
			return !c.joins || !integers || twoSpellings || set.Table.Database != c.table.Database || set.Table.Query != nil || c.local(set.Where)
		}
		return false
	})
}

// beyondCluster reports whether a leaf needs a key that only this machine has, or a set that neither can read alone.
func (c *compiler) beyondCluster(leaf Node) bool {
	switch leaf := leaf.(type) {
	case In:
		return leaf.Column.isEncrypted()
	case Member:
		if set := leaf.Set; set.Table.Cluster {
			return leaf.Column.isEncrypted() || set.Column.isEncrypted() || c.local(set.Where)
		}
		return leaf.Column.isEncrypted() || leaf.Set.onCluster()
	}
	return false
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
		c.outputs, c.reads = append(c.outputs, c.flag(node)), append(c.reads, Read{Flag: node})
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
