package source

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"strconv"

	"crowdpick/pipeline/query"
	"crowdpick/pipeline/rows"
)

// cancelCheckRows is how often a stream looks at its context; SQLite's driver does not.
const cancelCheckRows = 1024

// connection is used below database/sql, which would convert and copy every value once more.
type connection struct {
	engine engine
	driver driver.Conn
	// wire is nil unless the database is MySQL.
	wire *wire
	// serverID is how a MySQL server knows the connection.
	serverID string
	closed   bool
}

func (c *connection) close() {
	if !c.closed {
		c.closed = true
		_ = c.driver.Close() // Nothing was written, so nothing can be lost.
	}
}

// Stream runs a statement on a table's database and hands each row to use. It succeeds only if
// every row arrived. Once ctx ends or use fails, the query is stopped on the server too.
func (s *Session) Stream(ctx context.Context, table *query.Table, statement query.SQL, use func(rows.Row) error) error {
	if statement.Direct != nil {
		return s.view().Scan(ctx, statement.Direct, use)
	}
	conn, err := s.connection(ctx, table.Database)
	if err != nil {
		return err
	}
	return conn.stream(ctx, "reading "+string(table.Source), statement, use)
}

func (c *connection) stream(ctx context.Context, doing string, statement query.SQL, use func(rows.Row) error) error {
	args := make([]driver.NamedValue, len(statement.Args))
	for i, value := range statement.Args {
		args[i] = driver.NamedValue{Ordinal: i + 1, Value: value}
	}
	result, err := c.driver.(driver.QueryerContext).QueryContext(ctx, statement.Text, args)
	if err != nil {
		return c.broken(ctx, doing, nil, err)
	}
	values := make([]driver.Value, len(result.Columns()))
	row, spelt := make(rows.Row, len(values)), make(rows.Row, len(values))
	for count := 1; ; count++ {
		if !c.wire.takeRow(row) {
			if err := result.Next(values); errors.Is(err, io.EOF) {
				return result.Close()
			} else if err != nil {
				return c.broken(ctx, doing, result, err)
			}
			for i, value := range values {
				row[i] = spell(value, &spelt[i])
			}
		}
		if err = use(row); err == nil && count%cancelCheckRows == 0 {
			err = context.Cause(ctx)
		}
		if err != nil {
			c.engine.abandon(c, result)
			return err
		}
	}
}

func (c *connection) broken(ctx context.Context, doing string, result driver.Rows, err error) error {
	if ctx.Err() != nil {
		c.engine.abandon(c, result)
		return context.Cause(ctx)
	}
	if result != nil {
		_ = result.Close() // It can only repeat err.
	}
	c.close()
	return c.engine.failure(doing, err)
}

var empty = []byte{}

// spell gives a driver's value as text, or nil for NULL. It may use the space of buffer.
func spell(value driver.Value, buffer *[]byte) []byte {
	switch value := value.(type) {
	case nil:
		return nil
	case []byte:
		if len(value) > 0 {
			return value
		}
		return empty
	case string:
		*buffer = append((*buffer)[:0], value...)
	case int64:
		*buffer = strconv.AppendInt((*buffer)[:0], value, 10)
	case float64:
		*buffer = strconv.AppendFloat((*buffer)[:0], value, 'f', -1, 64)
	case float32:
		*buffer = strconv.AppendFloat((*buffer)[:0], float64(value), 'f', -1, 32)
	default:
		*buffer = fmt.Append((*buffer)[:0], value)
	}
	if len(*buffer) == 0 {
		return empty
	}
	return *buffer
}

// table runs a statement with a small result and gives it all, NULL as "".
func (c *connection) table(ctx context.Context, doing string, statement query.SQL) (table [][]string, err error) {
	err = c.stream(ctx, doing, statement, func(row rows.Row) error {
		table = append(table, row.Strings())
		return nil
	})
	return table, err
}
