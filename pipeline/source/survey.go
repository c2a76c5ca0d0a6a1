package source

import (
	"context"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/query"
	"crowdpick/pipeline/rows"
)

const surveyedRows = 200

// Surveyed is a table that no source names yet.
type Surveyed struct {
	*query.Table
	// Unique are the columns that are unique by themselves.
	Unique []*query.Column
	// References are its declared foreign keys.
	References []Reference
	// Rows are its first, with a value for each column.
	Rows [][]string
	// Err says why it could not be read.
	Err error
}

// Reference says that Column holds values of another table's. Target is empty for that table's primary key.
type Reference struct{ Column, Table, Target string }

// Survey describes every table and view of a database.
func (c *Catalog) Survey(ctx context.Context, database config.DatabaseName) ([]Surveyed, error) {
	session := c.NewSession()
	defer session.Close()
	conn, err := session.connection(ctx, database)
	if err != nil {
		return nil, err
	}
	names, err := conn.table(ctx, "listing the tables", conn.engine.listTables())
	found := make([]Surveyed, len(names))
	for i, name := range names {
		found[i] = session.survey(ctx, database, name[0])
	}
	return found, err
}

func (s *Session) survey(ctx context.Context, database config.DatabaseName, name string) (found Surveyed) {
	ctx, cancel := context.WithTimeout(ctx, browseTimeout)
	defer cancel()
	found.Table = &query.Table{Source: model.QuotaCode(name), Name: name}
	if found.Unique, found.Err = s.lookAt(ctx, found.Table, config.Source{Database: database}); found.Err != nil {
		return found
	}
	if found.References, found.Err = s.references(ctx, database, name); found.Err != nil {
		return found
	}
	statement := query.Scan{Table: found.Table, Where: query.Const(true), Fields: found.Columns}.Compile()
	found.Err = s.Stream(ctx, found.Table, statement.First(surveyedRows), func(row rows.Row) error {
		values := make([]string, len(statement.FieldAt))
		for i, at := range statement.FieldAt {
			values[i] = string(row[at])
		}
		found.Rows = append(found.Rows, values)
		return nil
	})
	return found
}

func (s *Session) references(ctx context.Context, database config.DatabaseName, table string) (found []Reference, _ error) {
	conn, err := s.connection(ctx, database)
	if err != nil {
		return nil, err
	}
	listed, err := conn.table(ctx, "reading the foreign keys of "+table, conn.engine.listReferences(table))
	for _, row := range listed {
		found = append(found, Reference{row[0], row[1], row[2]})
	}
	return found, err
}
