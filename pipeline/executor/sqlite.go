package executor

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlitecodes "modernc.org/sqlite/lib"

	"crowdpick/internal/model"
	"crowdpick/pipeline/rows"
	"crowdpick/pipeline/source"
)

const codeSQLite model.FailureCode = "sqlite.query"

// sqliteFile connects to a database read-only, with the functions that compiled rules call.
type sqliteFile string

func (sqliteFile) Driver() driver.Driver { return source.SQLiteDriver() }

func (path sqliteFile) Connect(context.Context) (driver.Conn, error) {
	location := url.URL{Scheme: "file", Path: string(path), RawQuery: "mode=ro&_pragma=busy_timeout(10000)"}
	return path.Driver().Open(location.String())
}

// runSQLite does a task in one transaction, so that the drops and the people are of the same moment.
func runSQLite(ctx context.Context, path string, work task) error {
	if work.Code != "" {
		return model.Lasting(codePayload, errors.New("a scala rule needs Spark, and this flow's engine is sqlite; write the rule as SQL"))
	}
	if path == "" {
		return model.Lasting(codeConfig, errors.New("the flow's engine is sqlite, and executor.sqlite is missing; name the database file"))
	}
	db := sql.OpenDB(sqliteFile(path))
	defer db.Close()
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return model.Lasting(codeConfig, fmt.Errorf("cannot open %s: %w; check executor.sqlite", path, err))
	}
	defer func() { _ = tx.Rollback() }() // It wrote only temporary tables.
	for _, list := range work.Lists {
		if err := loadList(ctx, tx, list); err != nil {
			return sqliteFailure(err)
		}
	}
	for _, query := range work.Queries {
		err := writeFile(query.File, func(out io.Writer) error { return sqliteFailure(writeResult(ctx, tx, query.SQL, out)) })
		if err != nil {
			return err
		}
	}
	return nil
}

func sqliteFailure(err error) error {
	if err == nil {
		return nil
	}
	refusal, ok := errors.AsType[*sqlite.Error](err)
	return &model.Failure{Code: codeSQLite, Cause: err, Passing: ok && refusal.Code()&0xff == sqlitecodes.SQLITE_BUSY}
}

func loadList(ctx context.Context, tx *sql.Tx, list taskList) error {
	file, err := os.Open(list.File)
	if err != nil {
		return err
	}
	defer file.Close()
	name := strings.ReplaceAll(list.View, `"`, `""`)
	if _, err := tx.ExecContext(ctx, fmt.Sprintf(`CREATE TEMP TABLE "%s" (value TEXT); CREATE INDEX temp."%[1]s values" ON "%[1]s" (value)`, name)); err != nil {
		return err
	}
	insert, err := tx.PrepareContext(ctx, `INSERT INTO temp."`+name+`" VALUES (?)`)
	if err != nil {
		return err
	}
	defer insert.Close()
	for values := json.NewDecoder(file); ; {
		var value string
		if err := values.Decode(&value); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if _, err := insert.ExecContext(ctx, value); err != nil {
			return err
		}
	}
}

func writeResult(ctx context.Context, tx *sql.Tx, statement string, out io.Writer) error {
	result, err := tx.QueryContext(ctx, statement)
	if err != nil {
		return err
	}
	defer result.Close()
	columns, err := result.ColumnTypes()
	if err != nil {
		return err
	}
	writer, row, fields := rows.NewWriter(out), make(rows.Row, len(columns)), make([]any, len(columns))
	for i, column := range columns {
		fields[i] = sqliteField{text: &row[i], isDate: column.DatabaseTypeName() == "DATE"}
	}
	for result.Next() {
		if err := result.Scan(fields...); err != nil {
			return err
		}
		if err := writer.Write(row); err != nil {
			return err
		}
	}
	return errors.Join(result.Err(), writer.Flush())
}

// sqliteField spells a value as Spark's side does.
type sqliteField struct {
	text   *[]byte
	isDate bool
}

func (f sqliteField) Scan(value any) error {
	text := (*f.text)[:0]
	switch value := value.(type) {
	case nil:
	case []byte:
		text = append(text, value...)
	case float64:
		text = strconv.AppendFloat(text, value, 'f', -1, 64)
	case time.Time:
		layout := time.DateTime + ".999999"
		if f.isDate {
			layout = time.DateOnly
		}
		text = value.AppendFormat(text, layout)
	default:
		text = fmt.Append(text, value)
	}
	*f.text = text
	return nil
}
