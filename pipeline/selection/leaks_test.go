package selection_test

import (
	"strings"
	"testing"
)

func TestExcludedPeopleDoNotSlipThrough(t *testing.T) {
	onEachEngine(t, func(t *testing.T, open func(*testing.T) database) {
		r := open(t).people(t, `fields.mobile.kind = 'phone'
			fields.card.kind = 'secret'
			[sources.orders]
			database = 'main'
			key = 'id'
			fields.contact.kind = 'phone'
			[sources.banned]
			database = 'main'
			key = 'account'
			[excludes.banned]
			source = 'banned'`,
			"CREATE TABLE people (id BIGINT PRIMARY KEY, mobile VARCHAR(20), card VARCHAR(20))",
			"INSERT INTO people VALUES (1, '13800000001', 'E123'), (2, '138-0000-0002', NULL), (3, '13800000002', NULL), (7, '13800000007', NULL)",
			"CREATE TABLE orders (id BIGINT, contact VARCHAR(20))",
			"INSERT INTO orders VALUES (1, '13800000001'), (50, '+86 13800000002')",
			"CREATE TABLE banned (account VARCHAR(9))",
			"INSERT INTO banned VALUES (' 2'), ('007')")
		const banned = `,"exclude":["banned"]`
		r.wantIDs(everyone+banned, "1")
		r.wantIDs(`"quotaCode":"orders",`+everyone+banned, "1")
		r.wantIDs(where(`{"NotIn":{"mobile":["13800000002"]}}`), "1", "7")

		const renaming = `"conditionType":"sql","ruleCondition":"SELECT id, m phone FROM (SELECT id, p.mobile AS m FROM people p WHERE card = 'E123' OR id > 1) x"`
		r.wantIDs(renaming+banned, "1")
		if got := r.run(renaming); strings.Contains(got.sql+got.words, "E123") {
			t.Errorf("a secret is shown in %s", got.sql)
		}
		if _, err := r.try(r.rule(where(`{"NotEqual":{"mobile":"138****0002"}}`))); err == nil || !strings.Contains(err.Error(), "is masked") {
			t.Errorf("a masked phone gave %v", err)
		}
	})
}
