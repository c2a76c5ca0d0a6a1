package selection_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"crowdpick/internal/model"
)

const contactKinds = "fields.mobile.kind = 'phone'\nfields.email.kind = 'email'\n"

// 2 has the phone of 1, and 3 the email. 4 has the email of 2. 5 and 6 have no contact.
var accounts = []string{
	"CREATE TABLE people (id INT PRIMARY KEY, mobile VARCHAR(30), email VARCHAR(30))",
	`INSERT INTO people VALUES (1, '13800001111', 'ann@example.com'), (2, '+86 138-0000-1111', 'bob@example.com'), (3, '13800003333', ' Ann@Example.com'),
		(4, '13800004444', 'bob@example.com'), (5, '', NULL), (6, '', NULL)`,
}

func TestExclusionReachesContactsAndDiffDoesNot(t *testing.T) {
	onEachEngine(t, func(t *testing.T, open func(*testing.T) database) {
		rig := open(t).people(t, contactKinds, accounts...)
		const banned = `"conditionMap":{"In":{"id":[1,5]}}`
		rig.wantIDs(`"ruleCondition":[{"all":true},{"type":"DIFF",`+banned+`}]`, "2", "3", "4", "6")
		rig.wantIDs(everyone+`,"excludeCondition":[{`+banned+`}]`, "4", "6")
		// Had dedup run first, 2 would have taken the place of 4.
		rig.wantIDs(where(`{"In":{"id":[2,4]}}`)+`,"distinctFields":["email"],"excludeCondition":[{`+banned+`}]`, "4")
	})
}

func TestListIsReadAfreshForEveryPick(t *testing.T) {
	path := filepath.Join(t.TempDir(), "dnc.csv")
	rig := newSQLite(t).people(t, contactKinds+fmt.Sprintf("[excludes.dnc]\nfile = %q\nfield = 'mobile'", path), accounts...)
	for content, want := range map[string][]string{
		"13800003333":                      {"2", "4", "5", "6"},
		"\uFEFF0086 138 0000 4444\r\n\r\n": {"1", "3", "5", "6"},
	} {
		must(t, os.WriteFile(path, []byte(content), 0o600))
		rig.wantIDs(everyone+`,"exclude":["dnc"]`, want...)
	}
}

func TestListThatFitsNoColumnIsRefused(t *testing.T) {
	rig := newSQLite(t).people(t, "[excludes.cars]\nfile = 'cars.csv'\nfield = 'plate'", accounts...)
	rig.wantRefusal(everyone+`,"exclude":["cars"]`, "cars", "plate")
}

// numbered makes a table with a row for each n below 2^17 that meets a condition.
func numbered(table, columns, values, condition string) []string {
	statements := []string{"CREATE TABLE IF NOT EXISTS bits (b INT PRIMARY KEY)", "REPLACE INTO bits VALUES (0), (1)", "CREATE TABLE " + table + " (" + columns + ")"}
	var terms, tables []string
	for i := range 17 {
		terms, tables = append(terms, fmt.Sprintf("%d * b%d.b", 1<<i, i)), append(tables, fmt.Sprintf("bits b%d", i))
	}
	return append(statements, fmt.Sprintf("INSERT INTO %s SELECT %s FROM (SELECT %s AS n FROM %s) numbers WHERE %s ORDER BY n",
		table, values, strings.Join(terms, " + "), strings.Join(tables, ", "), condition))
}

func TestSetsAcrossDatabasesStayExactPastTheirMemory(t *testing.T) {
	t.Parallel()
	// At 16 bytes each, neither the members nor the lapsed fit 1 MiB. n and n + half share a phone.
	const all, half = 1 << 17, 1 << 16
	other := newSQLite(t)
	for _, statement := range append(numbered("members", "who TEXT", "n", "n % 5 <> 0"), numbered("lapsed", "who INT", "n", "n % 3 <> 0 AND n < 110000")...) {
		_, err := other.Exec(statement)
		must(t, err)
	}
	rig := newMySQL(t).people(t, fmt.Sprintf(`fields.mobile.kind = 'phone'
		[databases.other]
		driver = 'sqlite'
		dsn = %q
		[sources]
		members = { database = 'other', key = 'who' }
		lapsed = { database = 'other', key = 'who' }
		[excludes.lapsed]
		source = 'lapsed'
		[pick]
		dedup_memory_mib = 1`, other.dsn), numbered("people", "id INT PRIMARY KEY, mobile CHAR(11)", fmt.Sprint("n, 13000000000 + n % ", half), "n % 7 <> 0")...)

	lapsed := func(n int) bool { return n%3 != 0 && n < 110000 }
	var afterDiff, afterExclusion [][]string
	dropped := map[model.DropReason]int64{}
	for n := range all {
		twin := (n + half) % all
		if n%5 != 0 && n%7 != 0 && !lapsed(n) {
			afterDiff = append(afterDiff, []string{fmt.Sprint(n)})
		}
		switch {
		case n%5 == 0:
		case n%7 == 0:
			dropped[model.DropNoRow]++
		case lapsed(n):
			dropped[model.DropExcluded]++
		case lapsed(twin) && twin%7 != 0:
			dropped[model.DropSharedContact]++
		default:
			afterExclusion = append(afterExclusion, []string{fmt.Sprint(n)})
		}
	}
	got := rig.run(`"ruleCondition":[{"all":true},{"type":"INTER","quotaCode":"members","all":true},{"type":"DIFF","quotaCode":"lapsed","all":true}]`)
	if !reflect.DeepEqual(got.rows, afterDiff) {
		t.Errorf("INTER and DIFF write %d rows, which are not the %d wanted", len(got.rows), len(afterDiff))
	}
	got = rig.run(`"ruleCondition":[{"quotaCode":"members","all":true}],"exclude":["lapsed"]`)
	if !reflect.DeepEqual(got.rows, afterExclusion) || !reflect.DeepEqual(got.counts.Dropped, dropped) {
		t.Errorf("the exclusion writes %d rows and drops %v, want %d and %v", len(got.rows), got.counts.Dropped, len(afterExclusion), dropped)
	}
}

func TestHomePrefixWithoutPlusIsTheSamePhone(t *testing.T) {
	onEachEngine(t, func(t *testing.T, open func(*testing.T) database) {
		for _, declared := range []string{"VARCHAR(20)", "BIGINT"} {
			rig := open(t).people(t, contactKinds, "CREATE TABLE people (id INT PRIMARY KEY, mobile "+declared+", email VARCHAR(20))",
				`INSERT INTO people (id, mobile) VALUES (1, '13800000001'), (2, '8613800000001'), (3, '8612800000001'), (4, '12800000001')`)
			rig.wantIDs(where(`{"Equal":{"mobile":"13800000001"}}`), "1", "2")
			rig.wantIDs(where(`{"Equal":{"mobile":"8613800000001"}}`), "1", "2")
			rig.wantIDs(where(`{"Equal":{"mobile":"12800000001"}}`), "4")
			rig.wantIDs(everyone+`,"distinctFields":["mobile"]`, "1", "3", "4")
			rig.wantIDs(everyone+`,"excludeCondition":[{"conditionMap":{"In":{"mobile":["13800000001","12800000001"]}}}]`, "3")
			rig.wantIDs(everyone+`,"excludeCondition":[{"conditionMap":{"In":{"id":[2,3]}}}]`, "4")
		}
	})
}

func TestPhonesKeptAsNumbersMatchAcrossTablesWithOrWithoutTheHomePrefix(t *testing.T) {
	onEachEngine(t, func(t *testing.T, open func(*testing.T) database) {
		rig := open(t).people(t, "fields.id.kind = 'phone'\n[sources.calls]\ndatabase = 'main'\nkey = 'mobile'\nfields.mobile.kind = 'phone'",
			"CREATE TABLE people (id BIGINT PRIMARY KEY)", "INSERT INTO people VALUES (13800000001), (13800000003), (8613800000002)",
			"CREATE TABLE calls (mobile BIGINT)", "INSERT INTO calls VALUES (8613800000001), (13800000001), (8613800000003), (13800000002)")
		const calls = `"ruleCondition":[{"all":true},{"quotaCode":"calls",`
		rig.wantIDs(calls + `"type":"DIFF","all":true}]`)
		rig.wantIDs(calls+`"type":"INTER","having":{"Equal":{"count(*)":1}}}]`, "13800000003", "8613800000002")
	})
}
