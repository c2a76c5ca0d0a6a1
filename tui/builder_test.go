package tui

import (
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"

	"crowdpick/internal/model"
)

// Numbers 1 and 2 are in zip 1, and 3 in zip 2. Number 2 is unsubscribed, and 4 is banned.
const membersSQL = `
ALTER TABLE people ADD zip TEXT; ALTER TABLE people ADD unsubscribed INTEGER; ALTER TABLE people ADD born DATE;
UPDATE people SET zip = CASE id WHEN 3 THEN '2' WHEN 4 THEN '3' ELSE '1' END, unsubscribed = (id = 2), born = '1990-03-0' || id;
CREATE TABLE orders (order_id INTEGER PRIMARY KEY, id INTEGER, amount INTEGER);
INSERT INTO orders VALUES (1, 1, 10), (2, 1, 20), (3, 2, 5), (4, 4, 7), (5, 4, 9);
CREATE TABLE banned (id INTEGER PRIMARY KEY); INSERT INTO banned VALUES (4);`

const moreSources = `
[sources.orders]
database = "crm"
table = "orders"
key = "id"
[sources.banned]
database = "crm"
table = "banned"
key = "id"
`

func membersSite(t *testing.T, extra string) *site {
	s := newSite(t, "")
	s.exec(membersSQL)
	s.stop()
	s.extra, s.pick = moreSources+extra, `quota_codes = ["people", "orders", "banned"]`
	s.start("127.0.0.1:0")
	return s
}

// newRule opens the builder on the source people.
func (c *console) newRule() {
	c.t.Helper()
	c.press("4", "n")
	c.see("The table whose rows are written")
	c.press("people", "enter")
	c.see("▸ + condition")
}

// editFirst opens the builder on the newest rule, and waits for its count.
func (c *console) editFirst(name, count string) {
	c.t.Helper()
	c.press("4")
	c.see(name)
	c.press("e")
	c.see("Edit "+name, count)
}

// choose answers one dialog with each text.
func (c *console) choose(texts ...string) {
	for _, text := range texts {
		c.press(text, "enter")
	}
}

// goTo moves to the first row that begins so.
func (c *console) goTo(text string) {
	c.t.Helper()
	c.press("g")
	for range 60 {
		if strings.Contains(c.screen(), "▸ "+text) {
			return
		}
		c.press("j")
	}
	c.t.Fatalf("no row %q on:\n%s", text, c.screen())
}

func sameJSON(t *testing.T, got any, want string) {
	t.Helper()
	read := func(text string) (value any) {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		check(decoder.Decode(&value))
		return value
	}
	if text := string(must(json.Marshal(got))); !reflect.DeepEqual(read(text), read(want)) {
		t.Errorf("got  %s\nwant %s", text, want)
	}
}

func (s *site) saved(id model.RuleID) model.Rule { return must(s.api.Rule(s.t.Context(), id, 0)) }

func TestNestedRuleIsBuiltByKeys(t *testing.T) {
	s := membersSite(t, "")
	c := s.console()
	c.newRule()
	c.goTo("Form")
	c.choose("", "nested", "", "zip", "is")
	c.see("1 ██████████ 2 of 4 sampled")
	c.choose("1")
	c.see("zip is 1 2 │", "2 people")
	c.choose("azip", "is", "2")
	c.see("and zip is 2 0 │", "nobody")
	c.press("(")
	c.see("▸ ┌ any of 3 │", "or zip is 2")
	c.goTo("+ and")
	c.choose("", "unsub", "is not", "1")
	c.see("any of 3 │", "and unsubscribed is not 1 2 │", "2 people")
	c.press("p")
	c.see("Funnel", "Sample masked")
	c.press("G")
	c.see("SELECT")
	c.press("esc", "s")
	c.choose("zips")
	c.see(`Saved "zips" as version 1`, "▸ 1 zips")
	sameJSON(t, s.saved(1).RuleCondition, `{"logic":"and","conditions":[
		{"logic":"or","conditions":[{"field":"zip","operator":"eq","value":"1"},{"field":"zip","operator":"eq","value":"2"}]},
		{"field":"unsubscribed","operator":"neq","value":1}]}`)
	if got := s.settled(s.saved(1), "run").PeopleNumber; got != 2 {
		t.Errorf("the pick wrote %d people, want 1 and 3", got)
	}
}

func TestElementsAndEveryOtherKeyAreBuiltByKeys(t *testing.T) {
	s := membersSite(t, "[excludes.ban]\nsource = \"banned\"\nalways = true\n[excludes.buyers]\nsource = \"orders\"\n")
	earlier := s.settled(s.rule("old"), "last week")
	s.settled(s.saved(1), "newer")
	c := s.console()
	c.newRule()
	c.choose("", "zip", "is one of", "1", "3", "")
	c.see("those in people with 3 │", "zip is one of 1, 3", "ban (always on) 2 │")
	c.goTo("+ element")
	c.choose("", "inter", "orders", "count(*)", ">=", "2")
	c.see("those in orders with 2 │", "having count(*) >= 2")
	c.goTo("Require")
	c.choose("", "monthDay", "between", "03-01", "today+6d")
	c.goTo("Exclude")
	c.choose("", "package")
	c.see("last week")
	c.choose("last", "mobile")
	c.goTo("Lists")
	c.choose("", "ban", "buyers", "")
	for row, answers := range map[string][]string{
		"Distinct": {"mobile", ""}, "Sorted": {"born desc", ""}, "Writes": {"id", "sha256(mob", ""}, "Limit": {"5,000"}, "Header": nil, "Push type": {"daily"},
	} {
		c.goTo(row)
		c.choose(append([]string{""}, answers...)...)
	}
	c.goTo("UNION package")
	c.choose("", "", "", "", "")
	c.see("nobody ┐")
	for _, size := range [][2]int{{minWidth, minHeight}, {120, 16}, {160, 48}} {
		c.resize(size[0], size[1])
	}
	c.see("Funnel", "SQL")
	c.choose("sall")
	c.see(`Saved "all"`, "▸ 2 all")
	sameJSON(t, s.saved(2).RuleSpec, `{"ruleName":"all","quotaCode":"people","conditionType":"normal","ruleCondition":[
		{"type":"UNION","conditionMap":{"In":{"zip":["1","3"]}}},{"type":"INTER","quotaCode":"orders","having":{"GreaterThanEqual":{"count(*)":2}}}],
		"preCondition":{"Between":{"monthDay(born)":["03-01","today+6d"]}},"exclude":["buyers"],
		"excludeCondition":[{"type":"UNION","packageCode":"`+string(earlier.PackageCode)+`","field":"mobile"}],
		"selectFields":["id","sha256(mobile)"],"distinctFields":["mobile"],"sortFields":["born desc"],"limit":5000,"hasHead":false,"pushType":"daily","operator":"ops"}`)
	c.press("enter")
	c.see("monthDay(born) is between 03-01 and today+6d", "ban (always on), buyers", "by mobile", "the first 5,000")
}

func TestEditorComesBackToTheBuilderAndRefusalsAreShownInPlace(t *testing.T) {
	s := newSite(t, "")
	s.rule("vip")
	types, files := useEditor(t)
	c := s.console()
	c.editFirst("vip", "2 people")
	types(`s/"city"/"citty"/; s/"ruleName"/"ruleNam"/`)
	c.press("e")
	c.see("The JSON cannot be read", `"ruleNam"`)
	c.press("esc")
	c.see("city is 北京")
	types(`s/"ruleNam"/"ruleName"/`)
	c.press("e")
	c.see("✗ citty is 北京")
	c.miss("2 people")
	c.press("G", "s")
	c.see("▸✗ citty is 北京", "Not saved")
	c.choose("", "mobile", "is", "13800000004")
	c.see("mobile is 138", "1 person")
	c.miss("13800000004")
	t.Setenv("VISUAL", "false")
	c.press("e")
	c.see(`the editor "false" failed`)
	c.press("s")
	c.see(`Saved "vip" as version 2`)
	sameJSON(t, s.saved(1).RuleCondition, `[{"type":"UNION","conditionMap":{"Equal":{"mobile":"13800000004"}}}]`)
	if left := must(os.ReadDir(files)); len(left) > 0 {
		t.Errorf("the editor's files are left: %v", left)
	}
}

func TestDraftOutlastsLeavingAndAStaleVersion(t *testing.T) {
	s := newSite(t, "")
	rule := s.rule("vip")
	c := s.console()
	c.editFirst("vip", "2 people")
	c.goTo("Name")
	c.choose("", "mine")
	for _, key := range []string{"esc", "q", "1", "tab"} {
		c.press(key)
		c.see("[ Keep editing ]")
		c.press("enter")
	}
	rule.RuleName = "theirs"
	must(s.api.UpdateRule(t.Context(), rule))
	c.see("! ops has saved version 2 meanwhile")
	c.press("s")
	c.see("Version 2 was saved by ops while you edited version 1", `− "ruleName": "vip"`, `+ "ruleName": "theirs"`)
	c.press("tab", "enter")
	c.see(`− "ruleName": "theirs"`, `+ "ruleName": "mine"`)
	c.press("esc", "s")
	c.see("Your draft is kept")
	if got := s.saved(1).RuleName; got != "theirs" {
		t.Fatalf("the rule was overwritten unasked, as %q", got)
	}
	c.press("tab", "tab", "enter")
	c.see(`Saved "mine" as version 3`)

	c.editFirst("mine", "2 people")
	c.press("x")
	c.see("Add a condition")
	c.press("u")
	c.see("2 people")
	c.press("x", "esc", "tab", "tab", "enter")
	c.see("▸ 1 mine")

	viewer := s.consoleAs(viewerToken, Options{})
	viewer.press("4")
	viewer.see("▸ 1 mine")
	viewer.press("p")
	viewer.see("version 3", "2 people", "138****0001")
	viewer.press("esc", "H")
	viewer.see("Version 2 → 3", `− "ruleName": "theirs"`)
	viewer.press("space", "G")
	viewer.see("Version 1 → 3", `− "ruleName": "vip"`, `+ "ruleName": "mine"`)
}

// Reading the column slow of this view never ends.
const endlessSource = `
[sources.endless]
database = "crm"
table = "endless"
key = "id"
`

func endlessSite(t *testing.T) *site {
	s := newSite(t, "")
	s.exec(`CREATE VIEW endless AS SELECT id, name, mobile, city,
		CASE WHEN city = '北京' THEN (WITH RECURSIVE n(i) AS (SELECT id UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n) ELSE 0 END AS slow FROM people`)
	s.stop()
	s.extra, s.pick = endlessSource, `quota_codes = ["people", "endless"]`+"\npreview_timeout = \"1s\""
	s.start("127.0.0.1:0")
	spec := beijing("slow")
	spec.QuotaCode, spec.SelectFields = "endless", []string{"id", "slow"}
	must(s.api.AddRule(t.Context(), model.AddRule{Rule: model.Rule{RuleSpec: spec}}))
	return s
}

func TestTimedOutPreviewStopsNeitherTheNextNorSaving(t *testing.T) {
	s := endlessSite(t)
	c := s.console()
	c.editFirst("slow", "No counts, but you can still save")
	c.goTo("Writes")
	c.press("x")
	c.see("2 people")
	c.press("u")
	c.miss("2 people")
	c.see("you can still save")
	c.goTo("Header")
	c.press("enter", "s")
	c.see(`Saved "slow" as version 2`)
}
