// Package setup proposes a first config from what a database holds.
package setup

import (
	"cmp"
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
	// Key is the column that identifies the person, and KeyName what it is called in every source about the same people.
	Key, KeyName string
	Kinds        map[string]model.FieldKind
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

// SetKey makes a column the key. A name like "id" would tie the table to every other with an id, so it gets the table's before it.
func (t *Table) SetKey(column string) {
	t.Key, t.KeyName = column, column
	if sheet.NamesAnyID(column) {
		t.nameKey(oddLetters.ReplaceAllString(strings.TrimSuffix(t.Name, "s"), "_") + "_id")
	}
}

// Hides reports whether a name for the key is that of another column.
func (t Table) Hides(name string) bool {
	return slices.ContainsFunc(t.Columns, func(column string) bool { return column != t.Key && strings.EqualFold(column, name) })
}

func (t *Table) nameKey(name string) {
	for t.KeyName = name; t.Hides(t.KeyName); {
		t.KeyName += "_key"
	}
}

// Propose finds each table's personal fields, and the column that stands for the person.
func Propose(surveyed []source.Surveyed) []Table {
	tables := make([]Table, len(surveyed))
	var people []Table
	for i, found := range surveyed {
		tables[i] = describe(found)
		table, key := &tables[i], ownKey(found)
		hasContacts := len(table.Named(model.KindPhone))+len(table.Named(model.KindEmail)) > 0
		// An order that has a phone on it is still a record of the person that it points to.
		record := slices.ContainsFunc(table.Columns, sheet.NamesPerson) && !sheet.NamesPerson(key) && !namesPeople(table.Name, key)
		if key != "" && hasContacts && !record {
			table.SetKey(key)
			people = append(people, *table)
		}
	}
	for i, found := range surveyed {
		table := &tables[i]
		points := func(column string) bool { return pointedTo(people, found, column) != "" }
		if at := slices.IndexFunc(table.Columns, sheet.NamesPerson); at >= 0 && table.Key == "" {
			table.SetKey(table.Columns[at])
		} else if at := slices.IndexFunc(table.Columns, points); at >= 0 && table.Key == "" {
			table.SetKey(table.Columns[at])
		}
		if name := pointedTo(people, found, table.Key); name != "" {
			table.nameKey(name)
		}
	}
	return tables
}

// pointedTo gives the key of the people whom a column points to, by its foreign key or else by its name.
func pointedTo(people []Table, found source.Surveyed, column string) string {
	for _, table := range people {
		if slices.ContainsFunc(found.References, func(to source.Reference) bool {
			return to.Column == column && strings.EqualFold(to.Table, table.Name) && strings.EqualFold(cmp.Or(to.Target, table.Key), table.Key)
		}) {
			return table.KeyName
		}
	}
	if at := slices.IndexFunc(people, func(table Table) bool { return column != "" && sheet.SameName(table.KeyName, column) }); at >= 0 {
		return people[at].KeyName
	}
	return ""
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
