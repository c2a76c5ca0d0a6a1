// Package setup proposes a first config from what a database holds.
package setup

import (
	"slices"
	"strings"

	"crowdpick/internal/model"
	"crowdpick/pipeline/query"
	"crowdpick/pipeline/sheet"
	"crowdpick/pipeline/source"
)

// Table is what is proposed for one table. Without a Key it makes no source.
type Table struct {
	Name    string
	Columns []string
	Key     string
	Kinds   map[string]model.FieldKind
	// Fault says why it could not be read.
	Fault string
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
	// references are the names by which other tables would point to a table of people.
	var references []string
	for i, found := range surveyed {
		tables[i] = describe(found)
		if key := ownKey(found); key != "" && len(tables[i].Named(model.KindPhone))+len(tables[i].Named(model.KindEmail)) > 0 {
			tables[i].Key = key
			if strings.EqualFold(key, "id") {
				key = strings.TrimSuffix(found.Name, "s") + "_id"
			}
			references = append(references, key)
		}
	}
	for i, table := range tables {
		points := func(name string) bool {
			return slices.ContainsFunc(references, func(reference string) bool { return sheet.SameName(reference, name) })
		}
		// An order that has a phone on it is still a record of the person that it points to.
		if at := slices.IndexFunc(table.Columns, sheet.NamesPerson); at >= 0 && !sheet.NamesPerson(table.Key) && !namesPeople(table.Name, table.Key) {
			tables[i].Key = table.Columns[at]
		} else if at := slices.IndexFunc(table.Columns, points); at >= 0 && table.Key == "" {
			tables[i].Key = table.Columns[at]
		}
	}
	return tables
}

// namesPeople holds for the id of a table such as "users".
func namesPeople(table, key string) bool {
	return key != "" && sheet.NamesPerson(strings.TrimSuffix(table, "s")+key)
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

func ownKey(found source.Surveyed) string {
	if len(found.PrimaryKey) == 1 {
		return found.PrimaryKey[0].Name
	} else if len(found.Unique) > 0 {
		return found.Unique[0].Name
	}
	return ""
}
