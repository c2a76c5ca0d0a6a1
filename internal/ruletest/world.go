// Package ruletest makes random tables and rules, and works out each rule's answer the plain way,
// in memory. It shares no code with the pipeline, which the tests hold to that answer.
package ruletest

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// Now is when every rule is taken to be requested. In the server's zone it is already the next day.
var Now = time.Date(2028, 2, 26, 18, 30, 0, 0, time.UTC)

// The zones of the server and of the databases' DATETIME values.
var (
	serverZone   = time.FixedZone("Asia/Shanghai", 8*3600)
	databaseZone = time.UTC
)

type kind int

const (
	text kind = iota
	phone
	email
	integer
	decimal
	double
	date
	datetime
)

var sqlTypes = map[kind]string{
	text: "VARCHAR(40)", phone: "VARCHAR(40)", email: "VARCHAR(40)", integer: "BIGINT",
	decimal: "DECIMAL(8,2)", double: "DOUBLE", date: "DATE", datetime: "DATETIME",
}

// null stands for NULL in a row.
const null = "\x00"

// Small pools make the collisions that matter: values that a collation, a LIKE or a cast would confuse.
var pools = map[kind][]string{
	text:     {"Ann", "ann", "ann ", "ánn", "ÁNN", "a_n", "50%", "a!b", `a\b`, "O'Neil", `"x",y`, "北京", "a😀", "a😁", "7", "007", "", "?", null},
	phone:    {"13800000001", "138-0000-0001", "+8613800000001", "13800000002", "+86 (138) 0000 0002", "13800000003", "13800000004", "13800000005", "13800000006", "13800000007", "+33123456789", "", null},
	email:    {"a@example.com", "A@Example.com", " a@example.com ", "b@example.com", "é@example.com", "É@example.com", "e@example.com", "f@example.com", "g@example.com", "h@example.com", "", null},
	integer:  {"-1", "0", "7", "18", "25", "9007199254740992", "9007199254740993", null},
	decimal:  {"-0.25", "2.25", "2.75", "499.99", "500.01", null},
	double:   {"-1.8", "0.1", "1.1", "1000000", null},
	date:     {"1990-02-28", "1992-02-29", "1990-03-01", "1985-12-31", "2028-01-01", "2028-02-26", "2028-02-27", null},
	datetime: {"2028-01-27 15:59:59", "2028-01-27 16:00:00", "2028-02-26 15:59:59", "2028-02-26 16:00:00", "2028-02-26 16:30:00", "2028-02-27 16:00:00", null},
}

type column struct {
	name    string
	kind    kind
	indexed bool
}

// row maps column names to values as the database shows them.
type row map[string]string

// table's first column is its primary key.
type table struct {
	name string
	// remote tables are in the second database.
	remote  bool
	key     string
	columns []column
	rows    []row
}

func (t *table) column(name string) column {
	for _, c := range t.columns {
		if c.name == name {
			return c
		}
	}
	panic("no column " + name)
}

// World is a few small tables about the same people.
type World struct {
	random *rand.Rand
	tables []*table
}

// NewWorld makes the tables for a seed.
func NewWorld(seed uint64) *World {
	w := &World{random: rand.New(rand.NewPCG(seed, 1))}
	contacts := []column{{"mobile", phone, true}, {"email", email, true}}
	w.addTable(&table{name: "people", key: "id", columns: append([]column{
		{"id", integer, false}, {"name", text, true}, {"default", text, false}, {"age", integer, false}, {"score", decimal, false},
		{"emp.var.rate", double, false}, {"born", date, false}, {"seen", datetime, true},
	}, contacts...)}, 30)
	w.addTable(&table{name: "orders", key: "person", columns: append([]column{
		{"id", integer, false}, {"person", integer, true}, {"product", text, false}, {"amount", decimal, false}, {"paid", datetime, false},
	}, contacts...)}, 70)
	w.addTable(&table{name: "cards", key: "holder", columns: []column{{"id", integer, false}, {"holder", text, false}, {"level", integer, false}}}, 40)
	w.addTable(&table{name: "visits", remote: true, key: "person", columns: []column{
		{"id", integer, false}, {"person", integer, false}, {"page", text, false}, {"email", email, false},
	}}, 40)
	return w
}

func (w *World) addTable(t *table, size int) {
	for id := 1; id <= size; id++ {
		r := row{}
		for _, c := range t.columns {
			r[c.name] = pick(w, pools[c.kind])
		}
		// Some keys are missing from people, and a text key has look-alikes.
		r[t.key] = pick(w, []string{null, w.anyKey(), w.anyKey(), w.anyKey(), w.anyKey(), w.anyKey()})
		if t.column(t.key).kind == text && w.chance(4) {
			r[t.key] = pick(w, []string{"", "007", "7 ", "a", "A"})
		}
		r["id"] = fmt.Sprint(id)
		t.rows = append(t.rows, r)
	}
	w.tables = append(w.tables, t)
}

func (w *World) anyKey() string { return fmt.Sprint(1 + w.random.IntN(36)) }

func (w *World) chance(oneIn int) bool { return w.random.IntN(oneIn) == 0 }

func pick[T any](w *World, from []T) T { return from[w.random.IntN(len(from))] }

// Load writes the tables to two databases, which may be MySQL or SQLite.
func (w *World) Load(main, remote *sql.DB) error {
	for _, t := range w.tables {
		db := main
		if t.remote {
			db = remote
		}
		if err := t.load(db); err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
	}
	return nil
}

func (t *table) load(db *sql.DB) error {
	var definitions, indexes, tuples []string
	for _, c := range t.columns {
		definitions = append(definitions, fmt.Sprintf("`%s` %s", c.name, sqlTypes[c.kind]))
		if c.indexed {
			indexes = append(indexes, fmt.Sprintf("CREATE INDEX %[1]s_%[2]s ON %[1]s (%[2]s)", t.name, c.name))
		}
	}
	definitions[0] += " NOT NULL PRIMARY KEY"
	for _, statement := range append([]string{fmt.Sprintf("CREATE TABLE %s (%s)", t.name, strings.Join(definitions, ", "))}, indexes...) {
		if _, err := db.Exec(statement); err != nil {
			return err
		}
	}
	var args []any
	// Stored backwards, so that an engine's own order is not the right one by luck.
	for _, r := range slices.Backward(t.rows) {
		tuples = append(tuples, "(?"+strings.Repeat(", ?", len(t.columns)-1)+")")
		for _, c := range t.columns {
			args = append(args, sql.NullString{String: r[c.name], Valid: r[c.name] != null})
		}
	}
	_, err := db.Exec(fmt.Sprintf("INSERT INTO %s VALUES %s", t.name, strings.Join(tuples, ", ")), args...)
	return err
}

// Config is the config of the loaded tables.
func (w *World) Config(driver, mainDSN, remoteDSN string) string {
	config := &strings.Builder{}
	fmt.Fprintf(config, "[server]\ntimezone = %q\n", serverZone)
	for name, dsn := range map[string]string{"main": mainDSN, "remote": remoteDSN} {
		fmt.Fprintf(config, "[databases.%s]\ndriver = %q\ndsn = %q\ntimezone = %q\n", name, driver, dsn, databaseZone)
	}
	for _, t := range w.tables {
		database := map[bool]string{false: "main", true: "remote"}[t.remote]
		fmt.Fprintf(config, "[sources.%s]\ndatabase = %q\nkey = %q\n", t.name, database, t.key)
		for _, c := range t.columns {
			if c.kind == phone || c.kind == email {
				fmt.Fprintf(config, "fields.%s.kind = %q\n", c.name, map[kind]string{phone: "phone", email: "email"}[c.kind])
			}
		}
	}
	return config.String()
}
