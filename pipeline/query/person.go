package query

import (
	"encoding/json"
	"slices"
	"strings"

	"crowdpick/internal/model"
)

// leastPhoneDigits spares a search for a short key the reading of every phone.
const leastPhoneDigits = 5

// IDs gives a table's key and, for the profiles, the did, which alone names a device that has not logged in.
func (t *Table) IDs() []*Column {
	if t.Direct {
		return []*Column{t.Key, t.find(model.ProfileDevice)}
	}
	return []*Column{t.Key}
}

// Contacts lists a table's phones and emails, other than its key.
func (t *Table) Contacts() []*Column {
	return slices.DeleteFunc(slices.Clone(t.Columns), func(column *Column) bool { return column == t.Key || !column.isContact() })
}

// Having is the condition that any of some columns has any of some values, however a phone or email is spelt.
// A value that cannot be in a column is not looked for there.
func Having(env Env, table *Table, columns []*Column, values ...string) Node {
	p := &planner{Env: env, own: table, removing: true}
	var nodes []Node
	for _, column := range columns {
		for _, value := range values {
			phone := env.Normalizer.Text(model.KindPhone, value)
			if column.Kind == model.KindEmail && !strings.Contains(value, "@") ||
				column.Kind == model.KindPhone && (len(phone) < leastPhoneDigits || strings.Contains(value, "@")) {
				continue
			}
			written, _ := json.Marshal(value) // Text always can be.
			if node, err := p.equal(clause{field: column.Name, table: table, column: column, value: written}); err == nil {
				nodes = append(nodes, node)
			}
		}
	}
	return AnyOf(nodes...)
}

// LooksAt lists the columns of its own row that a condition depends on.
func LooksAt(where Node) (columns []*Column) {
	anyLeaf(where, func(leaf Node) bool {
		var column *Column
		switch leaf := leaf.(type) {
		case IsNull:
			column = leaf.Column
		case In:
			column = leaf.Column
		case Compare:
			column = leaf.Column
		case Like:
			column = leaf.Column
		case MonthDay:
			column = leaf.Column
		case Contains:
			column = leaf.Column
		case Member:
			column = leaf.Column
		}
		if column != nil && !slices.Contains(columns, column) {
			columns = append(columns, column)
		}
		return false
	})
	return columns
}
