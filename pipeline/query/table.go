// Package query turns a rule into a Plan, whose conditions are one kind of tree, and compiles the
// plan's scans to SQL. It does no I/O: the tables are described to it.
package query

import (
	"slices"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

// Column is a column of a source's table.
type Column struct {
	Name string
	Type model.ColumnType
	// Declared is the type in the database's words, such as "int(3) unsigned zerofill".
	Declared  string
	Kind      model.FieldKind
	Nullable  bool
	Indexed   bool
	Collation string
}

// Table is a source as it is now.
type Table struct {
	Source   model.QuotaCode
	Database config.DatabaseName
	Dialect  Dialect
	// Name may begin with a schema and a dot.
	Name    string
	Columns []*Column
	Key     *Column
	// KeyUnique is true if the database guarantees one row a person.
	KeyUnique  bool
	PrimaryKey []*Column
	// Zone is how the table's DATETIME values are meant.
	Zone *time.Location
	// EstimatedRows is 0 if the database does not say.
	EstimatedRows int64
}

// Column finds a column by its exact name. The error is a refusal of the request's field at place.
func (t *Table) Column(place, name string) (*Column, error) {
	if at := slices.IndexFunc(t.Columns, func(column *Column) bool { return column.Name == name }); at >= 0 {
		return t.Columns[at], nil
	}
	names := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		names[i] = column.Name
	}
	return nil, model.Invalid(place, "in %s, %s", t.Source, model.Unknown("column", name, names))
}
