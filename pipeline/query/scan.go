package query

import (
	"slices"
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

// Statement is a compiled Scan. That of a file has no SQL, and its rows are the file's.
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

// Within narrows a scan to the integer keys above one and up to another. An empty bound is none.
func (s Scan) Within(after, upTo string) Scan {
	if after != "" {
		s.Where = allOf(Compare{s.Table.Key, Above, Value{Text: after}}, s.Where)
	}
	if upTo != "" {
		s.Where = allOf(Compare{s.Table.Key, AtMost, Value{Text: upTo}}, s.Where)
	}
	return s
}

// Joins reports whether the scan's condition may make its database read another table.
func (s Scan) Joins() bool {
	return anyLeaf(s.Where, func(leaf Node) bool {
		member, ok := leaf.(Member)
		return ok && member.Set.Table.Database == s.Table.Database
	})
}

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
	if s.Table.List == nil && !s.Table.Returned {
		statement.SQL = concat(raw("SELECT "), joinSQL(c.outputs, ", "), c.from(sent), c.orderBy(s.Order))
	}
	if s.Table.Direct {
		statement.Direct = &Direct{Reads: c.reads, Where: sent, Order: s.Order}
	}
	return statement
}

// Count asks how many rows meet a condition, if the database can judge all of it.
func Count(table *Table, where Node) (statement SQL, ok bool) {
	c := newCompiler(table)
	if c.local(where) {
		return statement, false
	}
	if statement = concat(raw("SELECT COUNT(*)"), c.from(where)); table.Direct {
		statement.Direct = &Direct{Count: true, Where: where}
	}
	return statement, true
}

// KeyRange asks for the lowest and highest key of a table.
func KeyRange(table *Table) SQL {
	// Asked for together, SQLite would read the whole table for them.
	return Statementf("SELECT (SELECT MIN(%[1]s) FROM %[2]s), (SELECT MAX(%[1]s) FROM %[2]s)", table.Key.quoted(), QuoteTable(table.Name))
}

// Direct is a statement on the profiles, which they answer without SQL. Its conditions have no Member.
type Direct struct {
	// Count asks for one row, with the number of people, in place of the Reads.
	Count bool
	Reads []Read
	Where Node
	Order []Sort
	// Limit is 0 if there is none.
	Limit int
}

// Read is one place of a result row: a column, or else 1 or 0 for a condition.
type Read struct {
	Column *Column
	Flag   Node
}
