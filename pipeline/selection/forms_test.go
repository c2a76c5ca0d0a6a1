package selection_test

import (
	"fmt"
	"strings"
	"testing"
)

func domain(condition string) string {
	return `"conditionType":"user_domain","ruleCondition":` + condition
}

func group(logic string, conditions ...string) string {
	return fmt.Sprintf(`{"logic":%q,"conditions":[%s]}`, logic, strings.Join(conditions, ","))
}

func leaf(field, operator, value string) string {
	return fmt.Sprintf(`{"field":%q,"operator":%q,"value":%s}`, field, operator, value)
}

var subscribers = []string{
	"CREATE TABLE people (id INT PRIMARY KEY, zip VARCHAR(9), unsubscribed INT, born DATE)",
	"INSERT INTO people VALUES (1, '1', 1, NULL), (2, '1', 0, NULL), (3, '2', 1, NULL), (4, '2', NULL, NULL), (5, '3', 0, NULL)",
}

func TestBracketsHold(t *testing.T) {
	onEachEngine(t, func(t *testing.T, open func(*testing.T) database) {
		rig := open(t).people(t, "", subscribers...)
		zips := group("or", leaf("zip", "eq", `"1"`), leaf("zip", "eq", `"2"`))
		rig.wantIDs(domain(group("and", zips, leaf("unsubscribed", "neq", "1"))), "2", "4")
		rig.wantIDs(domain(zips)+`,"preCondition":{"NotEqual":{"unsubscribed":1}}`, "2", "4")
		rig.wantIDs(domain(zips)+`,"excludeCondition":[{"conditionMap":{"Equal":{"unsubscribed":1}}}]`, "2", "4")
		rig.wantIDs(statement("SELECT * FROM people WHERE zip = '1' OR zip = '2'")+`,"preCondition":{"NotEqual":{"unsubscribed":1}}`, "2", "4")
	})
}

func TestLimitsOfARule(t *testing.T) {
	nested := func(levels int) string {
		condition := leaf("id", "eq", "2")
		for level := range levels {
			condition = group([]string{"and", "or"}[level%2], leaf("id", []string{"gt", "lt"}[level%2], "0"), condition)
		}
		return domain(condition)
	}
	wide := func(count int) string {
		leaves := make([]string, count)
		for i := range leaves {
			leaves[i] = leaf("id", "eq", fmt.Sprint(4+i))
		}
		return domain(group("or", leaves...))
	}
	elements := func(count int) string {
		return `"ruleCondition":[` + strings.Repeat(`{"type":"UNION","conditionMap":{"Equal":{"id":1}}},`, count-1) + `{"type":"UNION","conditionMap":{"Equal":{"id":3}}}]`
	}
	onEachEngine(t, func(t *testing.T, open func(*testing.T) database) {
		rig := open(t).people(t, "", subscribers...)
		rig.wantIDs(nested(32), "2")
		rig.wantRefusal(nested(33), "32")
		rig.wantIDs(wide(1000), "4", "5")
		rig.wantIDs(elements(1000), "1", "3")
		for _, keys := range []string{wide(1001), elements(1001), wide(1000) + `,"preCondition":{"NotNull":{"zip":true}}`} {
			rig.wantRefusal(keys, "1,000")
		}
		for keys, count := range map[string]int64{nested(32): 1, wide(100): 2, elements(100): 2} {
			if preview, err := rig.tryPreview(rig.rule(keys)); err != nil || preview.Count != count {
				t.Errorf("the preview of %.80s counts %d, want %d: %v", keys, preview.Count, count, err)
			}
		}
	})
}

func TestFaultsInEveryFormAreNamed(t *testing.T) {
	rig := newSQLite(t).people(t, "", subscribers...)
	one := func(field, operator, value string) string { return domain(group("and", leaf(field, operator, value))) }
	having := func(totals string) string { return `"ruleCondition":[{"having":` + totals + `}]` }
	for keys, words := range map[string][]string{
		one("unsubscribed", "geq", `"often"`):                                           {"unsubscribed", `"often"`},
		one("born", "between", `["today","soon"]`):                                      {"born", `"soon"`},
		one("zip", "isIn", `"1"`):                                                       {"zip", `"1"`},
		one("zip", "equals", `"1"`):                                                     {`"equals"`},
		one("zip", "containsAll", `[]`):                                                 {"zip", "empty"},
		one("unsubscribed", "between", `[2,1]`):                                         {"unsubscribed", "[2,1]"},
		domain(group("or")):                                                             {"conditions"},
		domain(group("xor", leaf("zip", "eq", `"1"`))):                                  {`"xor"`},
		everyone + `,"preCondition":{"Equal":{"unsubscribed":"no"}}`:                    {"preCondition", "unsubscribed", `"no"`},
		everyone + `,"excludeCondition":[{"conditionMap":{"Equal":{"born":"spring"}}}]`: {"excludeCondition", "born", `"spring"`},
		everyone + `,"exclude":["blacklist"]`:                                           {`"blacklist"`},
		everyone + `,"limit":-1`:                                                        {"limit"},
		everyone + `,"selectFields":["sha512(zip)"]`:                                    {"sha512"},
		having(`{"GreaterThan":{"count(*)":"many"}}`):                                   {"count(*)", `"many"`},
		having(`{"GreaterThan":{"sum(zip)":1}}`):                                        {"zip"},
		where(`{"Equal":{"monthDay(born)":"13-01"}}`):                                   {"monthDay(born)", `"13-01"`},
		where(`{"Equal":{"monthDay(zip)":"12-01"}}`):                                    {"zip"},
	} {
		rig.wantRefusal(keys, words...)
	}
}

func TestQuotesBackslashesAndPercentStayData(t *testing.T) {
	values := []string{`x' OR '1'='1`, `a\`, `a\\`, `a%`, `ab`, `"?"`, `$[0]`}
	onEachEngine(t, func(t *testing.T, open func(*testing.T) database) {
		db := open(t)
		rig := db.people(t, "", "CREATE TABLE people (id INT PRIMARY KEY, note VARCHAR(40), tags VARCHAR(40))")
		for id, value := range values {
			_, err := db.Exec("INSERT INTO people VALUES (?, ?, ?)", id, value, fmt.Sprintf("[%q]", value))
			must(t, err)
		}
		for id, value := range values {
			quoted := fmt.Sprintf("%q", value)
			for _, keys := range []string{
				domain(group("and", leaf("note", "eq", quoted))),
				domain(group("and", leaf("tags", "containsArray", "["+quoted+"]"))),
				domain(group("and", leaf("tags", "containsAll", "["+quoted+"]"))),
				everyone + `,"preCondition":{"In":{"note":[` + quoted + `]}}`,
				everyone + `,"excludeCondition":[{"conditionMap":{"NotEqual":{"note":` + quoted + `}}}]`,
				statement("SELECT * FROM people") + `,"preCondition":{"Equal":{"note":` + quoted + `}}`,
			} {
				rig.wantIDs(keys, fmt.Sprint(id))
			}
		}
	})
}
