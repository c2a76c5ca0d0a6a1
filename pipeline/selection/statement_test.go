package selection_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func statement(query string) string {
	return fmt.Sprintf(`"conditionType":"sql","ruleCondition":%q`, query)
}

var notes = []string{
	"CREATE TABLE people (id INT PRIMARY KEY, note VARCHAR(40))",
	"INSERT INTO people VALUES (1, 'a;b'), (2, 'why?'), (3, 'into outfile'), (4, 'it''s (-- /*')",
}

func wantNotesUntouched(t *testing.T, db database) {
	t.Helper()
	var count int
	must(t, db.QueryRow("SELECT COUNT(*) FROM people WHERE note <> 'x'").Scan(&count))
	if count != 4 {
		t.Errorf("%d of the 4 rows are as they were", count)
	}
}

func TestSQLThatIsNotOneSelectIsRefused(t *testing.T) {
	onEachEngine(t, func(t *testing.T, open func(*testing.T) database) {
		db, dir := open(t), t.TempDir()
		rig, out := db.people(t, "", notes...), "'"+filepath.Join(dir, "out")+"'"
		for _, query := range []string{
			"",
			"SELECT id FROM people; DELETE FROM people",
			"SELECT id FROM people -- ;\n; SELECT 2",
			"SELECT id FROM people INTO OUTFILE " + out,
			"SELECT id FROM people into/**/dumpfile " + out,
			"SELECT id FROM people WHERE id > 0.1INTO OUTFILE " + out,
			"SELECT id FROM people /*! INTO OUTFILE " + out + " */",
			"SELECT id FROM people /*M!100000 INTO OUTFILE " + out + " */",
			"SELECT id FROM people WHERE id = 1--1 INTO OUTFILE " + out + "\nINTO @id",
			"SELECT id FROM people) AS a UNION SELECT id FROM (SELECT id FROM people",
			"SELECT id FROM people) AS a -- ",
			"SELECT id FROM people WHERE note = 'unclosed",
			"SELECT id FROM people FOR UPDATE",
			"SELECT id FROM people LOCK IN SHARE MODE",
			"SELECT @n := id AS id FROM people",
			"SELECT id, LOAD_FILE(" + out + ") AS note FROM people",
			"DELETE FROM people RETURNING id",
			"UPDATE people SET note = 'x'",
			"WITH doomed AS (SELECT id FROM people) DELETE FROM people RETURNING id",
			"DROP TABLE people",
			"VACUUM INTO " + out,
			"ATTACH " + out + " AS other",
		} {
			rig.wantRefusal(statement(query), "ruleCondition")
		}
		wantNotesUntouched(t, db)
		if written, err := os.ReadDir(dir); err != nil || len(written) > 0 {
			t.Errorf("files were written: %v %v", written, err)
		}
	})
}

func TestSQLCannotWriteThroughAFunction(t *testing.T) {
	db := newMySQL(t)
	rig := db.people(t, "", append(notes, "CREATE TABLE calls (n INT)",
		"CREATE FUNCTION counted(n INT) RETURNS INT DETERMINISTIC MODIFIES SQL DATA BEGIN INSERT INTO calls VALUES (n); RETURN n; END")...)
	_, err := rig.try(rig.rule(statement("SELECT counted(id) AS id FROM people")))
	var calls int
	must(t, db.QueryRow("SELECT COUNT(*) FROM calls").Scan(&calls))
	if err == nil || calls > 0 {
		t.Errorf("%d rows were written, and the pick gave %v", calls, err)
	}
}

func TestSQLRunsAsWritten(t *testing.T) {
	onEachEngine(t, func(t *testing.T, open func(*testing.T) database) {
		rig := open(t).people(t, "", notes...)
		rig.wantIDs(statement("SELECT id FROM people WHERE note IN ('a;b', 'why?', 'into outfile');"), "1", "2", "3")
		rig.wantIDs(statement("select id /* into; ? ' */ from people where note = 'it''s (-- /*' -- or? ')"), "4")
		rig.wantIDs(statement("SELECT id, note AS `into;?` FROM people WHERE note <> 'why?'")+`,"preCondition":{"NotEqual":{"into;?":"a;b"}}`, "3", "4")
		rig.wantIDs(statement("WITH late AS (SELECT id FROM people WHERE id > 3) SELECT id FROM late UNION SELECT 1"), "1", "4")

		byNote := statement("SELECT id FROM people ORDER BY note DESC")
		rig.wantIDs(byNote, "2", "4", "3", "1")
		rig.wantIDs(byNote+`,"preCondition":{"GreaterThan":{"id":2}}`, "4", "3")
		rig.wantIDs(byNote+`,"limit":2`, "2", "4")
		rig.wantIDs(byNote+`,"sortFields":["id desc"]`, "4", "3", "2", "1")
		rig.wantIDs(statement("SELECT id FROM people ORDER BY note DESC LIMIT 3")+`,"sortFields":["id"]`, "2", "3", "4")

		keyless := statement("SELECT id % 2 AS odd, 'x' AS x FROM people ORDER BY id")
		rig.wantRows(keyless, []string{"1", "x"}, []string{"0", "x"})
		rig.wantRefusal(keyless+`,"excludeCondition":[{"conditionMap":{"Equal":{"id":1}}}]`, "id")
	})
}

func TestSQLKeepsValuesAsStored(t *testing.T) {
	rig := newMySQL(t).people(t, "", "CREATE TABLE people (id INT PRIMARY KEY, zip INT(5) ZEROFILL, paid DECIMAL(8,2), big DOUBLE)", "INSERT INTO people VALUES (1, 7, 2.5, 1000000)")
	for _, more := range []string{"", `,"sortFields":["zip"]`, `,"preCondition":{"Equal":{"zip":7}}`} {
		rig.wantRows(statement("SELECT id, zip, paid, big FROM people")+more, []string{"1", "00007", "2.50", "1000000"})
		rig.wantRows(statement("SELECT * FROM people ORDER BY paid")+more, []string{"1", "00007", "2.50", "1000000"})
	}
}

func TestSQLRuleLooksForContactsInRowsThatItDoesNotSelect(t *testing.T) {
	onEachEngine(t, func(t *testing.T, open func(*testing.T) database) {
		rig := open(t).people(t, contactKinds, accounts...)
		rig.wantIDs(statement("SELECT id, mobile, email FROM people WHERE id > 1")+`,"excludeCondition":[{"conditionMap":{"Equal":{"id":1}}}]`, "4", "5", "6")
	})
}
