package profile

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	_ "modernc.org/sqlite"

	"crowdpick/internal/model"
	"crowdpick/pipeline/query"
	"crowdpick/pipeline/rows"
)

// world makes random changes to the profiles and, by the documented rules alone, to a SQLite table.
type world struct {
	*rig
	*rand.Rand
	db *sql.DB
	// owners gives each device's person: "u…" for a user, or the device itself.
	owners map[string]string
	// mirror is what a reader of the feed has made of it, up to read.
	mirror map[string]map[string]string
	// unread has the devices that each user has gained since, whose merges an erasure voids.
	unread map[string][]string
	read   uint64
	rounds int
}

const worldPeople = 2500

var (
	worldTags = []string{"age", "born", "cart", "city", "likes", "note", "score", "vip"}
	cities    = []string{"北京", "Paris", "paris", "", "50%_off", `a"b`}
)

func (w *world) exec(statement string, args ...any) {
	w.t.Helper()
	must(w.db.Exec(statement, args...))(w.t)
}

// value gives a value for JSON, and the same for SQL.
func (w *world) value(tag string) (forJSON, forSQL any) {
	switch tag {
	case "age", "cart":
		forJSON = w.IntN(20) - 3
	case "score":
		forJSON = []any{float64(w.IntN(4000)-2000) / 8, int64(1)<<62 + w.Int64N(3)}[w.IntN(20)/19]
	case "city":
		forJSON = cities[w.IntN(len(cities))]
	case "note":
		forJSON = fmt.Sprint("n", w.IntN(100_000))
	case "vip":
		forJSON = w.IntN(2) == 0
	case "born":
		at := time.Date(2030, 2, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(w.IntN(1000)) * time.Hour)
		return at.Format(time.RFC3339), at.In(shanghai).Format(time.DateTime)
	case "likes":
		list := []string{}
		for range w.IntN(4) {
			list = append(list, cities[w.IntN(len(cities))])
		}
		return list, encode(list)
	}
	return forJSON, forJSON
}

func encode(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func (w *world) update() string {
	user, device := fmt.Sprint("u", w.IntN(worldPeople)), fmt.Sprint("d", w.IntN(worldPeople/5))
	line, tags, who := map[string]any{}, map[string]any{}, user
	switch owner := w.owners[device]; w.IntN(6) {
	case 0:
		if line["did"], who = device, owner; owner == "" {
			who, w.owners[device] = device, device
		}
	case 1:
		line["did"], line["userId"], w.owners[device] = device, user, user
		w.exec("INSERT OR IGNORE INTO people (id) VALUES (?)", user)
		if owner == device {
			w.unread[user] = append(w.unread[user], device)
		}
		for i := 0; owner == device && i < len(worldTags); i++ {
			w.exec(fmt.Sprintf("UPDATE people SET (%[1]s, %[1]s_at) = (SELECT %[1]s, %[1]s_at FROM people WHERE id = ?) WHERE id = ? AND %[1]s IS NULL", worldTags[i]), device, user)
		}
		w.exec("DELETE FROM people WHERE id = ?", device)
	default:
		line["userId"] = user
	}
	w.exec("INSERT OR IGNORE INTO people (id) VALUES (?)", who)
	for range w.IntN(6) {
		tag := worldTags[w.IntN(len(worldTags))]
		forJSON, forSQL := w.value(tag)
		if w.IntN(8) == 0 {
			forJSON, forSQL = nil, nil
		}
		tags[tag] = forJSON
		w.exec(fmt.Sprintf("UPDATE people SET %[1]s = ?, %[1]s_at = ? WHERE id = ?", tag), forSQL, w.clock.Now().Unix(), who)
	}
	line["tags"] = tags
	return encode(line)
}

// condition gives a tree, and SQL that the test writes itself.
func (w *world) condition(depth int) (tree map[string]any, where string, args []any) {
	if depth > 0 && w.IntN(3) > 0 {
		logic := []string{"and", "or"}[w.IntN(2)]
		a, aSQL, aArgs := w.condition(depth - 1)
		b, bSQL, bArgs := w.condition(depth - 1)
		return map[string]any{"logic": logic, "conditions": []any{a, b}}, "(" + aSQL + " " + logic + " " + bSQL + ")", append(aArgs, bArgs...)
	}
	tag := worldTags[w.IntN(len(worldTags))]
	leaf := func(operator string, value any, where string, args ...any) (map[string]any, string, []any) {
		return map[string]any{"field": tag, "operator": operator, "value": value}, "(" + strings.ReplaceAll(where, "@", tag) + ")", args
	}
	a, x := w.value(tag)
	b, y := w.value(tag)
	const has = "EXISTS (SELECT 1 FROM json_each(@) WHERE value = ?)"
	switch choice := w.IntN(11); {
	case choice == 0:
		return leaf("isNull", true, "@ IS NULL")
	case tag == "likes" && choice < 3:
		return leaf("containsNone", cities[choice:choice+2], "NOT "+has+" AND NOT "+has, cities[choice], cities[choice+1])
	case tag == "likes" && choice < 6:
		return leaf("containsArray", []string{cities[choice], "nobody's"}, has, cities[choice])
	case tag == "likes":
		return leaf("containsAll", cities[choice-6:choice-4], has+" AND "+has, cities[choice-6], cities[choice-5])
	case tag == "born" && choice < 3:
		return leaf("gt", "today-9d", "date(@) > ?", w.clock.Now().In(shanghai).AddDate(0, 0, -9).Format(time.DateOnly))
	case (tag == "city" || tag == "note") && choice < 4:
		pattern := []string{"PAR%", `%\%\_o_f`, "_京", "n%1_", "%"}[w.IntN(5)]
		return leaf("notLike", pattern, `(@ LIKE ? ESCAPE '\') IS NOT TRUE`, pattern)
	case choice < 3 && tag != "vip":
		var ordered bool
		check(w.t, w.db.QueryRow("SELECT ? <= ?", x, y).Scan(&ordered))
		if !ordered {
			a, b, x, y = b, a, y, x
		}
		return leaf("between", []any{a, b}, "@ BETWEEN ? AND ?", x, y)
	case choice < 5:
		return leaf("notIn", []any{a, b}, "(@ IN (?, ?)) IS NOT TRUE", x, y)
	default:
		return leaf([]string{"eq", "neq", "gt", "geq", "lt", "leq"}[choice-5], a, "@ "+[]string{"=", "IS NOT", ">", ">=", "<", "<="}[choice-5]+" ?", x)
	}
}

func (w *world) ids(statement string, args ...any) (ids []string) {
	found := must(w.db.Query(statement, args...))(w.t)
	defer found.Close()
	for found.Next() {
		var id string
		check(w.t, found.Scan(&id))
		ids = append(ids, id)
	}
	check(w.t, found.Err())
	return ids
}

func idOf(v *View, who Ordinal) string {
	if user := v.UserID(who); user != nil {
		return string(user)
	}
	return string(v.Devices(who)[0])
}

// answers gives who meets a tree by the bitmaps, and person by person.
func (w *world) answers(v *View, tree string) (selected, held []string) {
	condition := must(v.Compile([]byte(tree)))(w.t)
	eachIn(v.Select(condition), func(who Ordinal) { selected = append(selected, idOf(v, who)) })
	eachIn(v.Everyone(), func(who Ordinal) {
		if v.Holds(condition, who) {
			held = append(held, idOf(v, who))
		}
	})
	slices.Sort(selected)
	slices.Sort(held)
	return selected, held
}

func (w *world) compare() {
	written, where, args := w.condition(2)
	tree, want := encode(written), w.ids("SELECT id FROM people WHERE "+where+" ORDER BY id", args...)
	scanned, _ := w.answers(w.Freeze(), tree)
	count := must(w.Count(context.Background(), []byte(tree)))(w.t).Count
	check(w.t, w.Read(func(v *View) error {
		if selected, held := w.answers(v, tree); !slices.Equal(selected, want) || !slices.Equal(held, want) || !slices.Equal(scanned, want) || count != int64(len(want)) {
			return fmt.Errorf("%s: SQL finds %d, the count %d, bitmaps %d, lookups %d and a scan %d", tree, len(want), count, len(selected), len(held), len(scanned))
		}
		return nil
	}))
}

func (w *world) compareOrder() {
	v, tag, descending, limit := w.Freeze(), worldTags[w.IntN(len(worldTags))], w.IntN(2) == 0, w.IntN(2)*30
	table := v.Table()
	scan := &query.Direct{
		Reads: []query.Read{{Column: table.Key}}, Where: query.Not{Node: query.IsNull{Column: table.Key}}, Limit: limit,
		Order: []query.Sort{{Column: must(table.Column("", tag))(w.t), Descending: descending}, {Column: table.Key}},
	}
	var got []string
	check(w.t, v.Scan(context.Background(), scan, func(row rows.Row) error { got = append(got, string(row[0])); return nil }))
	want := w.ids(fmt.Sprintf("SELECT id FROM people WHERE id LIKE 'u%%' ORDER BY %s %s NULLS LAST, id", tag, map[bool]string{true: "DESC"}[descending]))
	if limit > 0 {
		want = want[:limit]
	}
	equal(w.t, "the order by "+tag, got, want)
}

// follow reads the feed, in which every entry must change something, and holds the result to the profiles.
func (w *world) follow() {
	check(w.t, w.Sweep())
	clear(w.unread)
	for more := true; more; {
		changes := must(w.Changes(w.read, 500, true))(w.t)
		more = len(changes) > 0
		for _, change := range changes {
			if w.read++; change.Seq != w.read {
				w.t.Fatalf("entry %d follows %d", change.Seq, w.read-1)
			}
			w.take(change)
		}
	}
	want := map[string]map[string]string{}
	v := w.Freeze()
	eachIn(v.Everyone(), func(who Ordinal) {
		want[idOf(v, who)] = map[string]string{}
		for tag, value := range v.Profile(who, true).Tags {
			want[idOf(v, who)][tag] = string(value)
		}
	})
	if !maps.EqualFunc(w.mirror, want, maps.Equal) {
		w.t.Fatal("the feed does not add up to the profiles")
	}
}

func (w *world) take(change model.ProfileChange) {
	if change.Cause == model.ProfileVoid {
		return
	}
	id := change.UserID
	if id == "" {
		id = change.DID
	}
	if change.Cause == model.ProfileDeleted || change.Cause == model.ProfileMerged {
		delete(w.mirror, id)
		return
	}
	if w.mirror[id] == nil {
		w.mirror[id] = map[string]string{}
	}
	for tag, value := range change.Tags {
		// A value that is sent again between its expiry and the sweep is news.
		if old, had := w.mirror[id][tag]; old == string(value) && tag != "cart" || !had && string(value) == "null" {
			w.t.Fatalf("entry %d does not change %s", change.Seq, tag)
		}
		if w.mirror[id][tag] = string(value); string(value) == "null" {
			delete(w.mirror[id], tag)
		}
	}
}

func (w *world) round(updates int) {
	var lines []string
	for range updates {
		lines = append(lines, w.update())
	}
	equal(w.t, "faults", w.send(lines...).Errors, []model.ProfileFault{})
	for range 10 {
		user := fmt.Sprint("u", w.IntN(worldPeople))
		must(w.Erase("test", model.ProfileRef{UserID: user}))(w.t)
		w.exec("DELETE FROM people WHERE id = ?", user)
		for _, device := range w.unread[user] {
			delete(w.mirror, device)
		}
		delete(w.unread, user)
		maps.DeleteFunc(w.owners, func(_, owner string) bool { return owner == user })
	}
	w.clock.Advance(time.Duration(w.IntN(4)) * 20 * time.Minute)
	w.exec("UPDATE people SET cart = NULL WHERE cart_at + 3600 <= ?", w.clock.Now().Unix())
	switch w.rounds++; w.rounds % 5 {
	case 0:
		check(w.t, w.snapshot(context.Background()))
	case 1:
		check(w.t, w.snapshot(context.Background()))
		w.restart()
	case 2:
		w.restart()
	case 3:
		w.follow()
	}
}

func TestCountsLookupsAndSQLAgreeAfterUpdatesExpiriesAndRestarts(t *testing.T) {
	t.Parallel()
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			w := &world{rig: newRig(t), Rand: rand.New(rand.NewPCG(seed, 11)), owners: map[string]string{}, mirror: map[string]map[string]string{}, unread: map[string][]string{}}
			w.db = must(sql.Open("sqlite", ":memory:"))(t)
			defer w.db.Close()
			w.db.SetMaxOpenConns(1)
			w.exec("CREATE TABLE people (id TEXT PRIMARY KEY, " + strings.Join(worldTags, ", ") + ", " + strings.Join(worldTags, "_at, ") + "_at)")
			must(w.Declare("test", model.TagDeclaration{Name: "cart", Type: model.TagNumber, Lifetime: new("1h")}))(t)
			w.round(2000)
			for range 12 {
				w.round(150)
				for range 12 {
					w.compare()
				}
				w.compareOrder()
			}
			w.follow()
			check(t, w.Read(func(v *View) error {
				for device, owner := range w.owners {
					if who, ok := v.Find("", device); !ok || idOf(v, who) != owner {
						return fmt.Errorf("%s is not %s's", device, owner)
					}
				}
				return nil
			}))
		})
	}
}
