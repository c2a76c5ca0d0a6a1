package server

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/client"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
)

// The oracle is SQL on tables that the test keeps. A person is "u:" and a userId, or "d:" and a did.
const oracleSchema = `
CREATE TABLE people (person TEXT PRIMARY KEY);
CREATE TABLE devices (did TEXT PRIMARY KEY, person TEXT);
CREATE TABLE tags (person TEXT, tag TEXT, value, ends INTEGER, PRIMARY KEY (person, tag));
CREATE VIEW profiles AS SELECT person,
	(SELECT value FROM tags t WHERE t.person = p.person AND tag = 'city') AS city,
	(SELECT value FROM tags t WHERE t.person = p.person AND tag = 'age') AS age,
	(SELECT value FROM tags t WHERE t.person = p.person AND tag = 'score') AS score,
	(SELECT value FROM tags t WHERE t.person = p.person AND tag = 'vip') AS vip,
	(SELECT value FROM tags t WHERE t.person = p.person AND tag = 'seen') AS seen,
	(SELECT value FROM tags t WHERE t.person = p.person AND tag = 'likes') AS likes
FROM people p`

const (
	worldUsers   = 40
	worldDevices = 25
)

var (
	worldTypes = map[string]model.TagType{
		"city": model.TagText, "age": model.TagNumber, "score": model.TagNumber, "vip": model.TagBool, "seen": model.TagTime, "likes": model.TagList,
	}
	worldLifetimes = map[string]time.Duration{"score": 3 * time.Hour, "vip": time.Hour, "likes": 2 * time.Hour}
	worldWords     = []string{"Paris", "paris", "北京", "Rome"}
)

// audienceWorld does each thing to a server and to the oracle.
type audienceWorld struct {
	*rig
	dice *rand.Rand
	db   *sql.DB
	// where holds each live audience's condition in SQL, made for a time.
	where map[string]func(now time.Time) string
	trees map[string]json.RawMessage
	fixed []string
}

func (w *audienceWorld) run(statement string, args ...any) {
	w.t.Helper()
	must(w.db.ExecContext(w.ctx, statement, args...))(w.t)
}

func (w *audienceWorld) texts(query string, args ...any) (texts []string) {
	w.t.Helper()
	rows := must(w.db.QueryContext(w.ctx, query, args...))(w.t)
	defer rows.Close()
	for rows.Next() {
		texts = append(texts, "")
		check(w.t, rows.Scan(&texts[len(texts)-1]))
	}
	check(w.t, rows.Err())
	return texts
}

func (w *audienceWorld) user() string { return worldUser(w.dice.IntN(worldUsers)) }

// worldUser makes ids of both kinds that a fixed audience tells apart.
func worldUser(n int) string { return fmt.Sprint([]string{"", "u"}[n%2], n) }

func (w *audienceWorld) word() string { return worldWords[w.dice.IntN(len(worldWords))] }

// value gives one of a tag in JSON, and as the oracle keeps it.
func (w *audienceWorld) value(tag string) (sent, kept any) {
	switch n := w.dice.IntN(12); tag {
	case "city":
		word := w.word()
		return word, word
	case "score":
		return float64(n) / 4, float64(n) / 4
	case "vip":
		return n%2 == 1, n % 2
	case "seen":
		at := w.clock.Now().Add(-time.Duration(n) * 30 * time.Minute)
		return at, at.Unix()
	case "likes":
		list := []string{w.word(), w.word()}[:n%3]
		return list, string(must(json.Marshal(list))(w.t))
	default:
		return 18 + n, 18 + n
	}
}

// whom makes the oracle's person for a line, and links the device.
func (w *audienceWorld) whom(user, did string) string {
	person := "u:" + user
	if owner := w.texts("SELECT person FROM devices WHERE did = ?", did); user == "" {
		person = append(owner, "d:"+did)[0]
	} else {
		w.run("UPDATE OR IGNORE tags SET person = ? WHERE person = ?", person, "d:"+did)
		w.forget("d:" + did)
	}
	w.run("INSERT OR IGNORE INTO people VALUES (?)", person)
	if did != "" {
		w.run("INSERT OR REPLACE INTO devices VALUES (?, ?)", did, person)
	}
	return person
}

func (w *audienceWorld) forget(person string) {
	for _, table := range []string{"people", "devices", "tags"} {
		w.run("DELETE FROM "+table+" WHERE person = ?", person)
	}
}

func (w *audienceWorld) line() string {
	user, did := w.user(), fmt.Sprint("d", w.dice.IntN(worldDevices))
	if kind := w.dice.IntN(8); kind < 3 {
		user = ""
	} else if kind < 7 {
		did = ""
	}
	person, tags, names := w.whom(user, did), map[string]any{}, slices.Sorted(maps.Keys(worldTypes))
	for i, at := range w.dice.Perm(len(names))[:1+w.dice.IntN(4)] {
		tag := names[at]
		if tags[tag] = nil; i > 0 && w.dice.IntN(4) == 0 {
			w.run("DELETE FROM tags WHERE person = ? AND tag = ?", person, tag)
			continue
		}
		sent, kept := w.value(tag)
		tags[tag] = sent
		w.run("INSERT OR REPLACE INTO tags VALUES (?, ?, ?, ? + NULLIF(?, 0))", person, tag, kept, w.clock.Now().Unix(), int64(worldLifetimes[tag].Seconds()))
	}
	return string(must(json.Marshal(struct {
		model.ProfileRef
		Tags map[string]any `json:"tags"`
	}{model.ProfileRef{UserID: user, DID: did}, tags}))(w.t))
}

// leaf gives a condition, with SQL that is never NULL. NOW stands for the time of asking.
func (w *audienceWorld) leaf() (model.Domain, string) {
	word, other, n := w.word(), w.word(), w.dice.IntN(12)
	has := func(item string) string {
		return fmt.Sprintf("EXISTS (SELECT 1 FROM json_each(likes) WHERE value = '%s')", item)
	}
	choices := []struct {
		field, operator string
		value           any
		sql             string
	}{
		{"city", "eq", word, "city IS '" + word + "'"},
		{"city", "neq", word, "city IS NOT '" + word + "'"},
		{"city", "notIn", []string{word, other}, fmt.Sprintf("city IS NULL OR city NOT IN ('%s', '%s')", word, other)},
		{"city", "like", "PA%", "city LIKE 'pa%'"},
		{"age", "between", []int{18 + n, 22 + n}, fmt.Sprintf("age BETWEEN %d AND %d", 18+n, 22+n)},
		{"age", "lt", 18 + n, fmt.Sprint("age < ", 18+n)},
		{"score", "geq", float64(n) / 4, fmt.Sprint("score >= ", float64(n)/4)},
		{"score", "isNull", true, "score IS NULL"},
		{"vip", "eq", true, "vip = 1"},
		{"vip", "neq", false, "vip IS NOT 0"},
		{"seen", "gt", fmt.Sprintf("now-%dh", n), fmt.Sprint("seen > NOW - ", n*3600)},
		{"likes", "containsArray", []string{word, other}, has(word) + " OR " + has(other)},
		{"likes", "containsAll", []string{word, other}, has(word) + " AND " + has(other)},
	}
	c := choices[w.dice.IntN(len(choices))]
	return model.Domain{Field: c.field, Operator: model.DomainOperator(c.operator), Value: must(json.Marshal(c.value))(w.t)}, "COALESCE(" + c.sql + ", 0)"
}

func (w *audienceWorld) tree(depth int) (model.Domain, string) {
	if depth == 0 || w.dice.IntN(4) == 0 {
		return w.leaf()
	}
	group := model.Domain{Logic: []model.Logic{model.LogicAnd, model.LogicOr}[w.dice.IntN(2)]}
	var parts []string
	for range 2 {
		child, where := w.tree(depth - 1)
		group.Conditions, parts = append(group.Conditions, child), append(parts, where)
	}
	return group, "(" + strings.Join(parts, " "+string(group.Logic)+" ") + ")"
}

func (w *audienceWorld) publishLive(name string) {
	tree, where := w.tree(2)
	w.trees[name] = must(json.Marshal(tree))(w.t)
	w.where[name] = func(now time.Time) string { return strings.ReplaceAll(where, "NOW", fmt.Sprint(now.Unix())) }
	w.publish(fmt.Sprintf(`{"name": %q, "condition": %s}`, name, w.trees[name]))
}

func (w *audienceWorld) step() {
	switch n := w.dice.IntN(12); {
	case n < 6:
		lines := make([]string, 1+w.dice.IntN(25))
		for i := range lines {
			lines[i] = w.line()
		}
		w.tagPeople(lines...)
	case n < 9:
		w.clock.Advance(time.Duration(1+w.dice.IntN(3)) * 30 * time.Minute)
		w.run("DELETE FROM tags WHERE ends <= ?", w.clock.Now().Unix())
	case n == 9:
		user := w.user()
		must(w.EraseProfile(w.ctx, model.ProfileRef{UserID: user}))(w.t)
		w.forget("u:" + user)
	case n == 10:
		w.publishLive(fmt.Sprint("live", w.dice.IntN(len(w.trees))))
	default:
		w.startAgain()
	}
}

// compare gives how many memberships of live audiences it saw.
func (w *audienceWorld) compare() (seen int) {
	in := map[string][]string{}
	for _, user := range w.fixed {
		in["u:"+user] = []string{"fixed"}
	}
	listed := must(w.Audiences(w.ctx, model.AudienceFilter{Search: "live"}))(w.t).Items
	for i, name := range slices.Sorted(maps.Keys(w.trees)) {
		people := w.texts("SELECT person FROM profiles WHERE " + w.where[name](w.clock.Now()))
		for _, person := range people {
			in[person] = append(in[person], name)
		}
		seen += len(people)
		equal(w.t, "count of "+string(w.trees[name]), must(w.CountAudience(w.ctx, w.trees[name]))(w.t).Count, int64(len(people)))
		equal(w.t, "people of "+name, listed[i].People, int64(len(people)))
	}
	w.compareLookups(in)
	var bars []string
	for _, bar := range must(w.Breakdown(w.ctx, model.BreakdownRequest{Tag: "score", Audience: "live0"}))(w.t).Items {
		bars = append(bars, fmt.Sprint(bar.Count, "/", bar.Everyone))
	}
	equal(w.t, "breakdown", bars, w.texts("SELECT SUM("+w.where["live0"](w.clock.Now())+") || '/' || COUNT(*) FROM profiles WHERE score NOT NULL GROUP BY score ORDER BY score"))
	return seen
}

func (w *audienceWorld) compareLookups(in map[string][]string) {
	var request model.LookupRequest
	var people []string
	for n := range worldUsers {
		request.UserIDs, people = append(request.UserIDs, model.PersonID(worldUser(n))), append(people, "u:"+worldUser(n))
	}
	for n := range worldDevices {
		did := fmt.Sprint("d", n)
		request.DIDs, people = append(request.DIDs, model.PersonID(did)), append(people, append(w.texts("SELECT person FROM devices WHERE did = ?", did), "")[0])
	}
	asker := client.New(w.Server(), secretOf(model.RoleLookup))
	defer asker.Close()
	answers := must(asker.LookupMany(w.ctx, request))(w.t).Items
	equal(w.t, "answers", len(answers), len(people))
	for i, answer := range answers {
		ref, want := model.ProfileRef{UserID: answer.UserID, DID: answer.DID}, strings.Join(in[people[i]], ", ")
		if equal(w.t, fmt.Sprint("batch lookup of ", ref), display.AudienceNames(answer), want); w.dice.IntN(6) == 0 {
			equal(w.t, fmt.Sprint("lookup of ", ref), display.AudienceNames(must(asker.Lookup(w.ctx, ref))(w.t)), want)
		}
	}
}

func newAudienceWorld(t *testing.T, seed uint64) *audienceWorld {
	w := &audienceWorld{
		rig: start(t), dice: rand.New(rand.NewPCG(seed, 11)), db: must(sql.Open("sqlite", ":memory:"))(t),
		where: map[string]func(time.Time) string{}, trees: map[string]json.RawMessage{},
	}
	w.db.SetMaxOpenConns(1) // Each connection would have a database of its own.
	t.Cleanup(func() { _ = w.db.Close() })
	w.run(oracleSchema)
	for tag, itsType := range worldTypes {
		must(w.DeclareProfileTag(w.ctx, model.TagDeclaration{Name: tag, Type: itsType, Lifetime: new(strings.TrimPrefix(worldLifetimes[tag].String(), "0s"))}))(t)
	}
	for n := range 8 {
		w.publishLive(fmt.Sprint("live", n))
	}
	for _, n := range w.dice.Perm(worldUsers)[:10] {
		w.fixed = append(w.fixed, worldUser(n))
	}
	w.publish(fmt.Sprintf(`{"name": "fixed", "packageCode": %q}`, w.keysPackage("fixed", w.fixed...)))
	return w
}

func TestCountsLookupsAndSQLAgreeThroughUpdatesExpiriesAndRestarts(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			w, seen := newAudienceWorld(t, seed), 0
			for step := range 40 {
				if w.step(); step%20 == 19 {
					w.startAgain()
				}
				if seen += w.compare(); t.Failed() {
					t.Fatalf("they differ after step %d", step)
				}
			}
			if seen < 1000 {
				t.Errorf("only %d memberships were compared", seen)
			}
		})
	}
}
