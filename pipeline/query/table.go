// Package query turns a rule into a Plan, whose conditions are one kind of tree, and compiles the
// plan's scans to SQL. It does no I/O: the tables are described to it.
package query

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
)

// Column is a column of a source's table.
type Column struct {
	Name string
	// Stored is the database's name for a key that the config calls otherwise.
	Stored string
	Type   model.ColumnType
	// Declared is the type in the database's words, such as "int(3) unsigned zerofill".
	Declared  string
	Kind      model.FieldKind
	Nullable  bool
	Indexed   bool
	Collation string
	// Padded is true if the database may show the number with leading zeros.
	Padded bool
	// InSeconds has a MySQL TIMESTAMP read as Unix seconds, which mean the same in every session's zone.
	InSeconds bool
	// InUTC makes MySQL show a TIMESTAMP in UTC, and not in its session's zone.
	InUTC bool
	// Cipher is set if the values are stored encrypted.
	Cipher *config.Field
}

func (c *Column) quoted() string { return quote(cmp.Or(c.Stored, c.Name)) }

func (c *Column) isContact() bool { return c.Kind == model.KindPhone || c.Kind == model.KindEmail }

func (c *Column) isEncrypted() bool { return c.Cipher != nil }

// asStored is an encrypted column as one who cannot decrypt sees it.
func (c *Column) asStored() *Column {
	return &Column{Name: c.Name, Stored: c.Stored, Type: c.Type, Declared: c.Declared}
}

// Table is a source as it is now, or rows that stand in for one.
type Table struct {
	Source   model.QuotaCode
	Database config.DatabaseName
	Dialect  Dialect
	// Cluster is true if only an executor can read the table. Its Dialect is a ClusterDialect.
	Cluster bool
	// Direct is true for the profiles, which answer a scan without its SQL.
	Direct bool
	// Name may begin with a schema and a dot.
	Name    string
	Columns []*Column
	Key     *Column
	// Keyless is true if Key only stands in for the source's, which these rows lack.
	Keyless bool
	// KeyUnique is true if the database guarantees one row a person.
	KeyUnique  bool
	PrimaryKey []*Column
	// Zone is how the table's DATETIME values are meant.
	Zone *time.Location
	// EstimatedRows is 0 if the database does not say.
	EstimatedRows int64
	Normalizer    dedup.Normalizer

	// At most one of these is set, and then gives the rows.
	Query  *Query
	Groups *Groups
	List   *List
	// Returned is true for the file that a cluster sent back, whose columns are in this order.
	Returned bool
}

// find gives the column of exactly this name, or nil.
func (t *Table) find(name string) *Column {
	if at := slices.IndexFunc(t.Columns, func(column *Column) bool { return column.Name == name }); at >= 0 {
		return t.Columns[at]
	}
	return nil
}

var callPattern = regexp.MustCompile(`^\s*(\w+)\s*\(\s*(.*?)\s*\)\s*$`)

// SplitCall reads a field written as function(argument). The function is given in lower case.
func SplitCall(field string) (function, argument string, ok bool) {
	parts := callPattern.FindStringSubmatch(field)
	if parts == nil {
		return "", field, false
	}
	return strings.ToLower(parts[1]), parts[2], true
}

// Column finds a column by its exact name. The error is a refusal of the request's field at place.
func (t *Table) Column(place, name string) (*Column, error) {
	if column := t.find(name); column != nil {
		return column, nil
	}
	if t.Key != nil && name != "" && strings.EqualFold(t.Key.Stored, name) {
		return nil, model.Invalid(place, "in %s, the column %s is the key, which goes by %s; write that", t.Source, model.Quote(name), model.Quote(t.Key.Name))
	}
	names := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		names[i] = column.Name
	}
	if t.Direct {
		return nil, model.Invalid(place, `in %s, %s (a tag exists once somebody has it; to use it sooner, run "crowdpick profile declare")`, t.Source, model.Unknown("tag", name, names))
	}
	return nil, model.Invalid(place, "in %s, %s", t.Source, model.Unknown("column", name, names))
}
