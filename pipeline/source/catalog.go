// Package source reads the configured tables of people from MySQL and SQLite.
package source

import (
	"context"
	"database/sql/driver"
	"fmt"
	"maps"
	"slices"
	"strings"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/profile"
	"crowdpick/pipeline/query"
)

// engine is what differs between kinds of database.
type engine interface {
	dialect() query.Dialect
	// connect opens a read-only connection that sees the data of one moment.
	connect(ctx context.Context) (*connection, error)
	// listTables asks for the names of the tables and views.
	listTables() query.SQL
	// listReferences asks for a table's columns that are foreign keys, each with the table and column that it points to.
	listReferences(table string) query.SQL
	// describe fills in a table's columns, keys and size.
	describe(ctx context.Context, conn *connection, table *query.Table) (unique []*query.Column, err error)
	// describeQuery gives the columns of a statement's result.
	describeQuery(ctx context.Context, conn *connection, statement string) ([]*query.Column, error)
	// privileges lists what the account may do beyond reading.
	privileges(ctx context.Context, conn *connection) ([]string, error)
	// abandon stops a query whose rows are no longer wanted.
	abandon(conn *connection, rows driver.Rows)
	// failure classifies an error of the driver.
	failure(doing string, err error) *model.Failure
}

// Catalog knows the configured databases and sources. It holds no connection.
type Catalog struct {
	config  *config.Config
	engines map[config.DatabaseName]engine
	// profiles is nil where no server runs.
	profiles *profile.Profiles
}

// NewCatalog checks the databases' DSNs without connecting.
func NewCatalog(cfg *config.Config) (*Catalog, error) {
	catalog := &Catalog{config: cfg, engines: map[config.DatabaseName]engine{}}
	for name, database := range cfg.Databases {
		open := newMySQL
		if database.Driver == config.DriverSQLite {
			open = newSQLite
		}
		engine, err := open(name, database.DSN)
		if err != nil {
			return nil, err
		}
		catalog.engines[name] = engine
	}
	return catalog, nil
}

// Session reads each database as of the moment it first touches it. It is not safe for concurrent use.
type Session struct {
	catalog     *Catalog
	connections map[config.DatabaseName]*connection
	tables      map[model.QuotaCode]*query.Table
	profiles    *profile.View
	virtual     *profileTable
}

// NewSession starts a session, which connects when it must.
func (c *Catalog) NewSession() *Session {
	return &Session{catalog: c, connections: map[config.DatabaseName]*connection{}, tables: map[model.QuotaCode]*query.Table{}}
}

// Another starts a session on the same databases, with a moment of its own.
func (s *Session) Another() *Session { return s.catalog.NewSession() }

// Close ends the session's connections.
func (s *Session) Close() {
	for _, conn := range s.connections {
		conn.close()
	}
}

func (s *Session) connection(ctx context.Context, name config.DatabaseName) (*connection, error) {
	if name == profilesDatabase {
		return s.profileConnection(ctx)
	}
	if conn := s.connections[name]; conn != nil && !conn.closed {
		return conn, nil
	}
	conn, err := s.catalog.engines[name].connect(ctx)
	if err != nil {
		return nil, err
	}
	s.connections[name] = conn
	return conn, nil
}

// Ping connects to a database.
func (s *Session) Ping(ctx context.Context, name config.DatabaseName) error {
	_, err := s.connection(ctx, name)
	return err
}

// Privileges lists what a database's account may do beyond reading.
func (s *Session) Privileges(ctx context.Context, name config.DatabaseName) ([]string, error) {
	conn, err := s.connection(ctx, name)
	if err != nil {
		return nil, err
	}
	return conn.engine.privileges(ctx, conn)
}

// Table describes a source as it is now. It refuses an unknown one as the request's field at place.
func (s *Session) Table(ctx context.Context, place string, name model.QuotaCode) (*query.Table, error) {
	if table := s.tables[name]; table != nil {
		return table, nil
	}
	cfg := s.catalog.config
	if cfg.IsProfiles(name) && s.catalog.profiles != nil {
		return s.profileTable(), nil
	}
	if err := model.OneOf(place, "source", name, s.catalog.names()); err != nil {
		return nil, err
	}
	source := cfg.Sources[name]
	table := &query.Table{Source: name, Name: source.Table, Normalizer: dedup.Normalizer{PhonePrefix: cfg.Pick.PhonePrefix}}
	describe := s.lookAt
	if source.Flow != "" {
		describe = s.declared
	}
	unique, err := describe(ctx, table, source)
	if err != nil {
		return nil, err
	}
	if err := applyConfig(table, source); err != nil {
		return nil, model.Lasting("source.config", fmt.Errorf("%w (mend the config)", err))
	}
	table.KeyUnique = slices.Contains(unique, table.Key)
	s.tables[name] = table
	return table, nil
}

func (s *Session) lookAt(ctx context.Context, table *query.Table, source config.Source) (unique []*query.Column, err error) {
	conn, err := s.connection(ctx, source.Database)
	if err != nil {
		return nil, err
	}
	table.Database, table.Dialect, table.Zone = source.Database, conn.engine.dialect(), s.catalog.config.Databases[source.Database].Timezone.Location
	return conn.engine.describe(ctx, conn, table)
}

// applyConfig fails on a field that the table lacks: the column that was meant would go unmasked.
func applyConfig(table *query.Table, source config.Source) (err error) {
	section := "sources." + string(table.Source)
	if source.KeyColumn != "" && source.KeyColumn != source.Key {
		key, err := table.Column(section+".key_column", source.KeyColumn)
		if err != nil {
			return err
		} else if slices.ContainsFunc(table.Columns, func(column *query.Column) bool { return column != key && strings.EqualFold(column.Name, source.Key) }) {
			return model.Invalid(section+".key", "%s is the name of another column; choose one that the table lacks", model.Quote(source.Key))
		}
		table.Key, key.Stored, key.Name = key, key.Name, source.Key
	}
	for _, name := range slices.Sorted(maps.Keys(source.Fields)) {
		column, err := table.Column(section+".fields", name)
		if err != nil {
			return err
		}
		field := source.Fields[name]
		if column.Kind = field.Kind; field.AESKey != "" {
			column.Cipher = &field
		}
	}
	table.Key, err = table.Column(section+".key", source.Key)
	return err
}
