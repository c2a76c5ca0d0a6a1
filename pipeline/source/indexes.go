package source

import (
	"slices"

	"crowdpick/pipeline/query"
)

// indexPart is one column of one index.
type indexPart struct {
	index, column   string
	unique, primary bool
}

// applyIndexes notes a table's indexed columns and primary key, and gives the columns that are unique by themselves.
func applyIndexes(table *query.Table, parts []indexPart) (unique []*query.Column) {
	widths := map[string]int{}
	for _, part := range parts {
		widths[part.index]++
	}
	for _, part := range parts {
		at := slices.IndexFunc(table.Columns, func(column *query.Column) bool { return column.Name == part.column })
		if at < 0 {
			continue // It is an expression.
		}
		column := table.Columns[at]
		column.Indexed = true
		if part.primary {
			table.PrimaryKey = append(table.PrimaryKey, column)
		}
		if part.unique && widths[part.index] == 1 {
			unique = append(unique, column)
		}
	}
	return unique
}
