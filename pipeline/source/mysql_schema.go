package source

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"crowdpick/internal/model"
	"crowdpick/pipeline/query"
)

var mysqlTypes = map[string]model.ColumnType{
	"tinyint": model.TypeInteger, "smallint": model.TypeInteger, "mediumint": model.TypeInteger, "int": model.TypeInteger,
	"bigint": model.TypeInteger, "bit": model.TypeInteger, "year": model.TypeInteger,
	"decimal": model.TypeDecimal, "float": model.TypeFloat, "double": model.TypeDouble,
	"date": model.TypeDate, "datetime": model.TypeDateTime, "timestamp": model.TypeTimestamp, "time": model.TypeTime,
}

func (*mysqlEngine) listTables() query.SQL { return query.Statementf("SHOW TABLES") }

func (*mysqlEngine) listReferences(table string) query.SQL {
	return query.Statementf(`SELECT column_name, referenced_table_name, referenced_column_name FROM information_schema.key_column_usage
WHERE table_schema = DATABASE() AND referenced_table_schema = DATABASE() AND HEX(table_name) = '%X'`, table)
}

func (*mysqlEngine) describe(ctx context.Context, conn *connection, table *query.Table) ([]*query.Column, error) {
	doing, name := "describing "+string(table.Source), query.QuoteTable(table.Name)
	columns, err := conn.table(ctx, doing, query.Statementf("SHOW FULL COLUMNS FROM %s", name))
	if err != nil {
		return nil, err
	}
	for _, row := range columns {
		const field, declared, collation, nullable = 0, 1, 2, 3
		column := &query.Column{Name: row[field], Type: model.TypeText, Declared: row[declared], Collation: row[collation], Nullable: row[nullable] == "YES"}
		if known, ok := mysqlTypes[strings.FieldsFunc(column.Declared, func(letter rune) bool { return letter == '(' || letter == ' ' })[0]]; ok {
			column.Type = known
		}
		column.Padded = strings.Contains(column.Declared, "zerofill") || strings.HasPrefix(column.Declared, "year")
		table.Columns = append(table.Columns, column)
	}
	parts, err := conn.table(ctx, doing, query.Statementf("SHOW INDEX FROM %s", name))
	indexes := make([]indexPart, len(parts))
	for i, row := range parts {
		const nonUnique, index, column, cardinality = 1, 2, 4, 6
		indexes[i] = indexPart{index: row[index], column: row[column], unique: row[nonUnique] == "0", primary: row[index] == "PRIMARY"}
		distinct, _ := strconv.ParseInt(row[cardinality], 10, 64)
		table.EstimatedRows = max(table.EstimatedRows, distinct)
	}
	return applyIndexes(table, indexes), err
}

func (*mysqlEngine) describeQuery(ctx context.Context, conn *connection, statement string) (columns []*query.Column, err error) {
	found, err := conn.resultColumns(ctx, statement+" LIMIT 0")
	for _, one := range found {
		declared := strings.TrimPrefix(one.declared, "unsigned ")
		column := &query.Column{Name: one.name, Declared: declared, Type: cmp.Or(mysqlTypes[declared], model.TypeText)}
		// The driver does not tell which columns are ZEROFILL.
		column.Padded = column.Type == model.TypeInteger && declared != "bit"
		columns = append(columns, column)
	}
	return columns, err
}

var (
	grantPattern      = regexp.MustCompile(`^GRANT (.*?) ON (.*?) TO `)
	columnListPattern = regexp.MustCompile(` \(.*?\)`)
	readingPrivileges = []string{"USAGE", "SELECT", "SHOW VIEW", "SHOW DATABASES"}
)

func (*mysqlEngine) privileges(ctx context.Context, conn *connection) (more []string, err error) {
	grants, err := conn.table(ctx, "reading the account's grants", query.Statementf("SHOW GRANTS"))
	for _, row := range grants {
		// The grant of a role has no ON. The lines of the roles in use follow it.
		if parts := grantPattern.FindStringSubmatch(row[0]); parts != nil {
			privileges := slices.DeleteFunc(strings.Split(columnListPattern.ReplaceAllString(parts[1], ""), ", "), func(privilege string) bool {
				return slices.Contains(readingPrivileges, privilege)
			})
			if len(privileges) > 0 {
				more = append(more, model.Shorten(strings.Join(privileges, ", "), 30)+" on "+parts[2])
			}
		}
	}
	return more, err
}
