// Package ruletest makes random tables and rules, and works out each rule's answer the plain way,
// in memory. It shares no code with the pipeline, which the tests hold to that answer.
package ruletest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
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

// null stands for NULL in a row.
const null = "\x00"

// Small pools make the collisions that matter: values that a collation, a LIKE or a cast would confuse.
var pools = map[kind][]string{
	text:     {"Ann", "ann", "ann ", "ánn", "ÁNN", "a_n", "50%", "a!b", `a\b`, "O'Neil", `"x",y`, "北京", "a😀", "a😁", "7", "007", "", "?", null},
	phone:    {"13800000001", "138-0000-0001", "+8613800000001", "13800000002", "+86 (138) 0000 0002", "008613800000003", "13800000003", "13800000004", "8613800000004", "13800000005", "13800000006", "13800000007", "+33123456789", "", null},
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
	// cipher is the AES mode of an encrypted column, whose rows here hold the plain text.
	cipher string
	// values replaces the pool of the column's kind.
	values []string
}

func (c column) pool() []string {
	if c.values != nil {
		return c.values
	}
	return pools[c.kind]
}

func (c column) isContact() bool { return c.kind == phone || c.kind == email }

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

func (t *table) columnsWhere(keep func(column) bool) []column { return filter(t.columns, keep) }

// people is a set of persons.
type people map[string]bool

// keyless begins the name of a person whose one row has no key.
const keyless = "\x00"

func (t *table) person(r row) string {
	if key := r[t.key]; key != null && key != "" {
		return key
	}
	return keyless + t.name + r["id"]
}

func (t *table) peopleOf(rows []row) people {
	found := people{}
	for _, r := range rows {
		found[t.person(r)] = true
	}
	return found
}

// World is a few small tables, lists and packages about the same people. It is not safe for concurrent use.
type World struct {
	seed   uint64
	random *rand.Rand
	// tables are those that rules select from, and all adds those that only hold standing lists.
	tables, all []*table
	lists       []list
	packages    []earlierPackage
	// files holds the lines of each list file, by its path on the FTP server.
	files map[string][]string

	// made is the case in the making, and without is a form that its answer is being worked out without.
	made    *Case
	without Form
	// keepingOut is true while conditions are made whose match keeps a person out.
	keepingOut bool
	// cluster is true while a rule for the cluster is made.
	cluster bool
}

// NewWorld makes the world of a seed. Those of odd seeds have a list that applies to every pick.
func NewWorld(seed uint64) *World {
	w := &World{seed: seed, random: rand.New(rand.NewPCG(seed, 1)), files: map[string][]string{}}
	id, person, holder := column{name: "id", kind: integer}, column{name: "person", kind: integer, indexed: true}, column{name: "holder"}
	mobile, mail := column{name: "mobile", kind: phone, indexed: true}, column{name: "email", kind: email, indexed: true}
	w.addTable(&table{name: "people", key: "id", columns: []column{
		id, {name: "name", indexed: true}, {name: "default"}, {name: "age", kind: integer}, {name: "score", kind: decimal},
		{name: "emp.var.rate", kind: double}, {name: "born", kind: date}, {name: "seen", kind: datetime, indexed: true}, mobile, mail,
		{name: tagsField, values: append(slices.Sorted(maps.Keys(arrays)), null)}, {name: "passport", cipher: "ecb"},
	}}, 30)
	w.addTable(&table{name: "orders", key: "person", columns: []column{
		id, person, {name: "product"}, {name: "amount", kind: decimal}, {name: "paid", kind: datetime}, mobile, mail,
		{name: "courier", kind: phone, cipher: "gcm"},
	}}, 70)
	w.addTable(&table{name: "cards", key: "holder", columns: []column{id, holder, {name: "level", kind: integer}, {name: "pin", cipher: "cbc"}}}, 40)
	w.addTable(&table{name: "visits", remote: true, key: "person", columns: []column{id, {name: "person", kind: integer}, {name: "page"}, {name: "email", kind: email}}}, 40)
	w.tables = slices.Clone(w.all)
	w.addTable(&table{name: "blocked", key: "person", columns: []column{id, person, mobile, mail}}, 4)
	w.addTable(&table{name: "optouts", remote: true, key: "holder", columns: []column{id, holder, mobile, mail}}, 8)
	w.addLists(seed%2 == 1)
	w.addPackages()
	return w
}

func (w *World) addTable(t *table, size int) {
	for id := 1; id <= size; id++ {
		r := row{}
		for _, c := range t.columns {
			r[c.name] = w.anyValue(c)
		}
		// Some keys are missing from people, and a text key has look-alikes.
		r[t.key] = pick(w, []string{null, w.anyKey(), w.anyKey(), w.anyKey(), w.anyKey(), w.anyKey()})
		if t.column(t.key).kind == text && w.chance(4) {
			r[t.key] = pick(w, []string{"", "007", "7 ", "a", "A"})
		}
		r["id"] = fmt.Sprint(id)
		t.rows = append(t.rows, r)
	}
	w.all = append(w.all, t)
}

// anyValue makes half of all phones and emails rare ones, or else one excluded person would take everyone along.
func (w *World) anyValue(c column) string {
	switch {
	case !c.isContact() || w.chance(2):
		return pick(w, c.pool())
	case c.kind == phone:
		return pick(w, []string{"139", "+86 139-"}) + fmt.Sprintf("%08d", w.random.IntN(40))
	}
	return pick(w, []string{"p", "P"}) + fmt.Sprint(w.random.IntN(40), "@example.com")
}

func (w *World) anyKey() string { return fmt.Sprint(1 + w.random.IntN(36)) }

func (w *World) chance(oneIn int) bool { return w.random.IntN(oneIn) == 0 }

func pick[T any](w *World, from []T) T { return from[w.random.IntN(len(from))] }

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
}
