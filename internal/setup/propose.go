// Package setup proposes a first config from what a database holds.
package setup

import (
	"slices"

	"crowdpick/internal/model"
	"crowdpick/pipeline/query"
	"crowdpick/pipeline/sheet"
	"crowdpick/pipeline/source"
)

// Table is what is proposed for one table. Without a Key it makes no source.
type Table struct {
	Name    string
	Columns []string
	// Key is the column that identifies the person, and KeyName what it is called in every source about the same people.
	Key, KeyName string
	Kinds        map[string]model.FieldKind
	// Fault says why it could not be read.
	Fault string
	// points gives, for each column that points to people, the name of their key.
	points map[string]string
}

// Named lists the columns of a kind, in the table's order.
func (t Table) Named(kind model.FieldKind) []string {
	return slices.DeleteFunc(slices.Clone(t.Columns), func(name string) bool { return t.Kinds[name] != kind })
}

// SetKind makes exactly these columns those of a kind.
func (t Table) SetKind(kind model.FieldKind, names []string) {
	for _, name := range t.Named(kind) {
		delete(t.Kinds, name)
	}
	for _, name := range names {
		t.Kinds[name] = kind
	}
}

// Propose finds each table's personal fields, and the column that stands for the person.
func Propose(surveyed []source.Surveyed) []Table {
	tables := make([]Table, len(surveyed))
	for i, found := range surveyed {
		tables[i] = describe(found)
	}
	proposeKeys(tables, surveyed)
	return tables
}

func describe(found source.Surveyed) Table {
	table := Table{Name: found.Name, Kinds: map[string]model.FieldKind{}}
	if found.Err != nil {
		table.Fault = found.Err.Error()
		return table
	}
	for at, column := range found.Columns {
		table.Columns = append(table.Columns, column.Name)
		if kind := kindOf(column, at, found.Rows); kind != model.KindPlain {
			table.Kinds[column.Name] = kind
		}
	}
	return table
}

func kindOf(column *query.Column, at int, rows [][]string) model.FieldKind {
	if column.Type != model.TypeText && column.Type != model.TypeInteger || sheet.NamesPerson(column.Name) {
		return model.KindPlain
	} else if model.SecretName.MatchString(column.Name) {
		return model.KindSecret
	}
	values := make([]string, len(rows))
	for i, row := range rows {
		values[i] = row[at]
	}
	return sheet.ProposeKind(column.Name, values)
}
