package server

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"crowdpick/internal/config"
	"crowdpick/internal/ftpd"
	"crowdpick/internal/testenv"
)

// madeUpPeople suits both SQLite and MariaDB. 3 has the phone of 1, 4 and 5 have none, and 9 has only an order.
var madeUpPeople = []string{
	`CREATE TABLE people (user_id INTEGER PRIMARY KEY, mobile VARCHAR(30), email VARCHAR(60), city VARCHAR(30))`,
	`INSERT INTO people VALUES (1, '13800001111', 'ann@example.com', '北京'), (2, '13800002222', 'bob@example.com', 'Paris'),
		(3, '+86 138-0000-1111', NULL, '北京'), (4, NULL, NULL, 'Oslo'), (5, '', NULL, 'Oslo')`,
	`CREATE TABLE orders (user_id INTEGER, item VARCHAR(30))`,
	`INSERT INTO orders VALUES (2, 'tea'), (9, 'tea')`,
}

const (
	everyone = `{"ruleName": "everyone", "quotaCode": "people", "ruleCondition": [{"type": "UNION", "all": true}],
		"selectFields": ["user_id", "mobile"], "distinctFields": ["mobile"]}`
	everyoneFile = "user_id,mobile\n1,13800001111\n2,13800002222\n4,\n5,\n"
)

// ruleWhere is a rule on people with one conditionMap and any further keys.
func ruleWhere(conditions string, keys ...string) string {
	element := `"ruleCondition": [{"type": "UNION", "conditionMap": ` + conditions + `}]`
	return `{"ruleName": "some", "quotaCode": "people", ` + strings.Join(append(keys, element), ", ") + `}`
}

// crowd makes a table of 2^doublings people, among whom the given number of phones go round.
func crowd(doublings, phones int) (statements []string, file string) {
	statements = []string{madeUpPeople[0], madeUpPeople[2], `INSERT INTO people (user_id, mobile) VALUES (0, '13000000000')`}
	for i := range doublings {
		statements = append(statements, fmt.Sprintf(
			`INSERT INTO people (user_id, mobile) SELECT user_id + %d, 13000000000 + (user_id + %[1]d) %% %d FROM people`, 1<<i, phones))
	}
	text := []byte("user_id,mobile\n")
	for id := range phones {
		text = fmt.Appendf(text, "%d,%d\n", id, 13000000000+int64(id))
	}
	return statements, string(text)
}

func sources(driver config.Driver, dsn string) string {
	return fmt.Sprintf(`[databases.crm]
driver = %q
dsn = %q
[sources.orders]
database = "crm"
key = "user_id"
[sources.people]
database = "crm"
key = "user_id"
fields.mobile = { kind = "phone" }
fields.email = { kind = "email" }
`, driver, dsn)
}

// onSQLite gives the config of a new database. It ends within the section of people.
func onSQLite(t *testing.T, statements []string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "crm.db")
	db := must(sql.Open("sqlite", path+"?_pragma=synchronous(off)"))(t)
	defer db.Close()
	for _, statement := range statements {
		must(db.Exec(statement))(t)
	}
	return sources(config.DriverSQLite, path)
}

func newSchema(t *testing.T, statements []string) *testenv.Schema {
	t.Helper()
	schema := testenv.MySQL(t)
	for _, statement := range statements {
		schema.Exec(t, statement)
	}
	return schema
}

// embeddedFTP serves a new folder, and gives it with the config that reaches it.
func embeddedFTP(t *testing.T, options ftpd.Options) (root, section string) {
	t.Helper()
	options.Root = t.TempDir()
	server := must(ftpd.Start(options))(t)
	t.Cleanup(func() { _ = server.Close() })
	c := server.Config()
	return options.Root, fmt.Sprintf("[ftp]\naddr = %q\nuser = %q\npassword = %q\n", c.Addr, c.User, string(c.Password))
}
