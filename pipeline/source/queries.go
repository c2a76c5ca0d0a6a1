package source

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"strings"

	"crowdpick/internal/model"
	"crowdpick/pipeline/query"
)

// resultColumn is what a driver tells of a column of a result.
type resultColumn struct {
	name, declared string
	// first is the value in the first row, or nil.
	first driver.Value
}

func (c *connection) resultColumns(ctx context.Context, statement string) ([]resultColumn, error) {
	const doing = "trying the query"
	result, err := c.driver.(driver.QueryerContext).QueryContext(ctx, statement, nil)
	if err != nil {
		return nil, c.broken(ctx, doing, nil, err)
	}
	columns, first := make([]resultColumn, len(result.Columns())), make([]driver.Value, len(result.Columns()))
	for i, name := range result.Columns() {
		columns[i] = resultColumn{name: name, declared: strings.ToLower(result.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i))}
	}
	if err := result.Next(first); err != nil && !errors.Is(err, io.EOF) {
		return nil, c.broken(ctx, doing, result, err)
	}
	for i := range columns {
		columns[i].first = first[i]
	}
	return columns, result.Close()
}

// Describe gives the table of a query's result. A query that the database refuses is a fault in the rule.
func (s *Session) Describe(ctx context.Context, asked *query.Query) (*query.Table, error) {
	source := asked.Source
	conn, err := s.connection(ctx, source.Database)
	if err != nil {
		return nil, err
	}
	columns, err := conn.engine.describeQuery(ctx, conn, "SELECT * FROM "+asked.SQL().Text)
	if failure, ok := errors.AsType[*model.Failure](err); ok && !failure.Passing {
		return nil, model.Invalid("ruleCondition", "%s", model.MaskText(failure.Cause.Error()))
	} else if err != nil {
		return nil, err
	}
	return asked.Table(columns, s.catalog.config), nil
}
