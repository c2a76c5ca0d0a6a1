package source

import (
	"bytes"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"

	"modernc.org/sqlite"
	sqlitecodes "modernc.org/sqlite/lib"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/query"
)

// SQLiteDriver has the functions that our SQL calls.
var SQLiteDriver = sync.OnceValue(func() *sqlite.Driver {
	extended := &sqlite.Driver{}
	extended.MustRegisterDeterministicScalarFunction(query.SQLiteLower, 1, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
		if args[0] == nil {
			return nil, nil
		}
		return string(bytes.ToLower(spell(args[0], new([]byte)))), nil
	})
	extended.MustRegisterDeterministicScalarFunction(query.SQLiteNormal, 3, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
		if args[0] == nil {
			return nil, nil
		}
		kind, normalizer := model.FieldKind(args[1].(string)), dedup.Normalizer{PhonePrefix: args[2].(string)}
		return string(normalizer.Append(nil, kind, spell(args[0], new([]byte)))), nil
	})
	_ = extended.RegisterModule(profilesModule, profileModule{}) // Only a name that is taken fails.
	return extended
})

type sqliteEngine struct {
	name config.DatabaseName
	path string
}

func newSQLite(name config.DatabaseName, path config.Secret) (engine, error) {
	return &sqliteEngine{name: name, path: string(path)}, nil
}

func (*sqliteEngine) dialect() query.Dialect { return query.SQLite{} }

func (e *sqliteEngine) connect(ctx context.Context) (*connection, error) {
	location := url.URL{Scheme: "file", Path: e.path, RawQuery: "mode=ro&_pragma=busy_timeout(10000)&_pragma=query_only(1)"}
	opened, err := SQLiteDriver().Open(location.String())
	if err != nil {
		return nil, model.Lasting("db.connect", fmt.Errorf("cannot open database %s at %s: %w; check its dsn", e.name, e.path, err))
	}
	conn := &connection{engine: e, driver: opened}
	// A transaction takes its snapshot at its first read.
	for _, statement := range []string{"BEGIN", "SELECT COUNT(*) FROM sqlite_schema"} {
		if _, err := conn.table(ctx, "connecting", query.Statementf("%s", statement)); err != nil {
			return nil, err
		}
	}
	return conn, nil
}

func (*sqliteEngine) abandon(conn *connection, result driver.Rows) {
	if result != nil {
		_ = result.Close() // The rows are not wanted.
	}
	conn.close()
}

func (e *sqliteEngine) failure(doing string, err error) *model.Failure {
	cause := fmt.Errorf("%s: database %s says: %w", doing, e.name, err)
	if refusal, ok := errors.AsType[*sqlite.Error](err); ok && refusal.Code()&0xff == sqlitecodes.SQLITE_BUSY {
		return model.Passing("db.busy", cause)
	}
	return model.Lasting("db.query", cause)
}

// sqliteTypes is tried in order, since SQLite too judges a declared type by the words in it.
var sqliteTypes = []struct {
	word string
	is   model.ColumnType
}{
	{"int", model.TypeInteger}, {"bool", model.TypeInteger},
	{"datetime", model.TypeDateTime}, {"timestamp", model.TypeDateTime}, {"date", model.TypeDate}, {"time", model.TypeTime},
	{"real", model.TypeDouble}, {"floa", model.TypeDouble}, {"double", model.TypeDouble},
	{"dec", model.TypeDecimal}, {"numeric", model.TypeDecimal},
}

func sqliteType(declared string) model.ColumnType {
	for _, known := range sqliteTypes {
		if strings.Contains(declared, known.word) {
			return known.is
		}
	}
	return model.TypeText
}

// describeQuery judges an expression, which has no declared type, by its first value.
func (*sqliteEngine) describeQuery(ctx context.Context, conn *connection, statement string) (columns []*query.Column, err error) {
	found, err := conn.resultColumns(ctx, statement+" LIMIT 1")
	for _, one := range found {
		column := &query.Column{Name: one.name, Declared: one.declared, Type: sqliteType(one.declared)}
		switch one.first.(type) {
		case int64, float64:
			if one.declared == "" {
				column.Type = model.TypeDecimal
			}
		}
		columns = append(columns, column)
	}
	return columns, err
}

// privileges is empty, since the file is opened read-only.
func (*sqliteEngine) privileges(context.Context, *connection) ([]string, error) { return nil, nil }

func (*sqliteEngine) listTables() query.SQL {
	return query.Statementf("SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY name")
}

func (*sqliteEngine) listReferences(table string) query.SQL {
	return query.SQL{Text: `SELECT "from", "table", "to" FROM pragma_foreign_key_list(?)`, Args: []driver.Value{table}}
}

func (e *sqliteEngine) describe(ctx context.Context, conn *connection, table *query.Table) ([]*query.Column, error) {
	ask := func(text string) ([][]string, error) {
		return conn.table(ctx, "describing "+string(table.Source), query.SQL{Text: text, Args: []driver.Value{table.Name}})
	}
	columns, err := ask(`SELECT name, lower(type), "notnull", pk FROM pragma_table_xinfo(?) ORDER BY cid`)
	if err != nil {
		return nil, err
	}
	if len(columns) == 0 {
		return nil, model.Lasting("db.query", fmt.Errorf("database %s has no table %s; mend sources.%s.table", e.name, model.Quote(table.Name), table.Source))
	}
	var indexes []indexPart
	for _, row := range columns {
		column := &query.Column{Name: row[0], Type: sqliteType(row[1]), Declared: row[1], Nullable: row[2] == "0"}
		if row[3] != "0" {
			indexes = append(indexes, indexPart{column: column.Name, unique: true, primary: true})
		}
		table.Columns = append(table.Columns, column)
	}
	parts, err := ask(`SELECT l.name, i.name, l."unique" AND NOT l.partial FROM pragma_index_list(?) l, pragma_index_info(l.name) i`)
	for _, row := range parts {
		indexes = append(indexes, indexPart{index: row[0], column: row[1], unique: row[2] == "1"})
	}
	unique := applyIndexes(table, indexes)
	if primary := table.PrimaryKey; len(primary) == 1 && primary[0].Declared == "integer" {
		primary[0].Nullable = false // It is the row's own number.
	}
	return unique, err
}
