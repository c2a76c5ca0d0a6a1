package source

import (
	"context"
	"database/sql/driver"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2"
	"modernc.org/sqlite/vtab"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/profile"
	"crowdpick/pipeline/query"
)

// profilesDatabase stands for the profiles among the databases.
const profilesDatabase config.DatabaseName = "(profiles)"

// AddProfiles makes the profiles a source. Call it before the first session.
func (c *Catalog) AddProfiles(profiles *profile.Profiles) { c.profiles = profiles }

// HasProfiles reports whether the profiles are a source with anything in it.
func (c *Catalog) HasProfiles() bool {
	return c.profiles != nil && c.config.IsProfiles(model.ProfileSource) && c.profiles.InUse()
}

// ProfileKind gives the kind of a profile tag.
func (c *Catalog) ProfileKind(name string) model.FieldKind {
	if c.profiles == nil {
		return model.KindPlain
	}
	return c.profiles.Kind(name)
}

func (c *Catalog) names() []model.QuotaCode {
	if c.HasProfiles() {
		return append(c.config.SourceNames(), model.ProfileSource)
	}
	return c.config.SourceNames()
}

// view gives the profiles as of the moment the session first touched them.
func (s *Session) view() *profile.View {
	if s.profiles == nil {
		s.profiles = s.catalog.profiles.Freeze()
	}
	return s.profiles
}

func (s *Session) profileTable() *query.Table {
	table := s.view().Table()
	table.Database, s.tables[table.Source] = profilesDatabase, table
	return table
}

// SQL rules and totals see the profiles as a virtual table of SQLite, so nothing is copied.
// The module is one for the whole driver; its argument names the view, which is lent only while the table is made.
const profilesModule = "crowdpick_profiles"

var (
	lentViews sync.Map
	lastLoan  atomic.Int64
)

// profileConnection gives a connection whose scans end with ctx.
func (s *Session) profileConnection(ctx context.Context) (*connection, error) {
	if conn := s.connections[profilesDatabase]; conn != nil && !conn.closed {
		s.virtual.ctx = ctx
		return conn, nil
	}
	s.virtual = &profileTable{view: s.view(), ctx: ctx}
	opened, err := SQLiteDriver().Open(":memory:")
	if err != nil {
		return nil, err
	}
	conn, loan := &connection{engine: &sqliteEngine{name: profilesDatabase}, driver: opened}, strconv.FormatInt(lastLoan.Add(1), 10)
	lentViews.Store(loan, s.virtual)
	defer lentViews.Delete(loan)
	for _, statement := range []query.SQL{query.Statementf("CREATE VIRTUAL TABLE %s USING %s(%s)", model.ProfileSource, profilesModule, loan), query.Statementf("PRAGMA query_only = 1")} {
		if _, err := conn.table(ctx, "reading the profiles", statement); err != nil {
			return nil, err
		}
	}
	s.connections[profilesDatabase] = conn
	return conn, nil
}

type profileModule struct{}

var declaredTypes = map[model.ColumnType]string{model.TypeText: "TEXT", model.TypeDecimal: "NUMERIC", model.TypeInteger: "INTEGER", model.TypeTimestamp: "DATETIME"}

func (profileModule) Create(ctx vtab.Context, args []string) (vtab.Table, error) {
	lent, ok := lentViews.Load(args[len(args)-1])
	if !ok {
		return nil, fmt.Errorf("%s is crowdpick's own", profilesModule)
	}
	table := lent.(*profileTable)
	var declared []string
	for _, column := range table.view.Table().Columns {
		table.columns = append(table.columns, table.view.Column(column.Name))
		declared = append(declared, "`"+column.Name+"` "+declaredTypes[column.Type]) // A tag's name has no quote.
	}
	return table, ctx.Declare("CREATE TABLE x(" + strings.Join(declared, ", ") + ")")
}

func (m profileModule) Connect(ctx vtab.Context, args []string) (vtab.Table, error) {
	return m.Create(ctx, args)
}

type profileTable struct {
	ctx     context.Context
	view    *profile.View
	columns []func(profile.Ordinal) (profile.Value, bool)
}

func (*profileTable) BestIndex(*vtab.IndexInfo) error { return nil }
func (*profileTable) Disconnect() error               { return nil }
func (*profileTable) Destroy() error                  { return nil }
func (t *profileTable) Open() (vtab.Cursor, error)    { return &profileCursor{table: t}, nil }

type profileCursor struct {
	table  *profileTable
	people roaring.IntPeekable
}

func (c *profileCursor) Filter(int, string, []vtab.Value) error {
	c.people = c.table.view.Everyone().Iterator()
	return c.table.ctx.Err()
}

func (c *profileCursor) Next() error {
	if c.people.Next()%cancelCheckRows == 0 {
		return c.table.ctx.Err()
	}
	return nil
}

func (c *profileCursor) Eof() bool             { return !c.people.HasNext() } //nolint:revive // The name is vtab's.
func (c *profileCursor) Rowid() (int64, error) { return int64(c.people.PeekNext()), nil }
func (*profileCursor) Close() error            { return nil }

func (c *profileCursor) Column(at int) (driver.Value, error) {
	value, ok := c.table.columns[at](c.people.PeekNext())
	switch whole, isWhole := value.Whole(); {
	case !ok:
		return nil, nil
	case value.Type != model.TagNumber && value.Type != model.TagBool:
		return value.String(), nil
	case isWhole:
		return whole, nil
	}
	return value.Float(), nil
}
