package selection_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"crowdpick/internal/model"
)

func TestValuesComeOutAsStored(t *testing.T) {
	columns := []struct{ declared, stored, shown string }{
		{"DOUBLE", "1000000", "1000000"},
		{"FLOAT", "1.1", "1.1"},
		{"DECIMAL(8,2)", "2.5", "2.50"},
		{"INT(3) ZEROFILL", "7", "007"},
		{"BIGINT UNSIGNED", "18446744073709551615", "18446744073709551615"},
		{"DATETIME", "'0000-00-00 12:00:00'", "0000-00-00 12:00:00"},
		{"DATE", "'2024-00-00'", "2024-00-00"},
		{"DATETIME(3)", "'2024-03-10 02:30:00.120'", "2024-03-10 02:30:00.120"},
		{"YEAR", "0", "0000"},
		{"BIT(8)", "b'101'", "5"},
		{"TEXT", `'a,"b"\nc\r\nd\r'`, "a,\"b\"\nc\r\nd\r"},
		{"VARCHAR(9) CHARACTER SET gbk", "'北京'", "北京"},
		{"INT", "NULL", ""},
	}
	var definitions, values, names, want []string
	for i, column := range columns {
		definitions, names = append(definitions, fmt.Sprintf("c%d %s", i, column.declared)), append(names, fmt.Sprintf(`"c%d"`, i))
		values, want = append(values, column.stored), append(want, column.shown)
	}
	db := newMySQL(t)
	db.dsn += map[bool]string{true: "&", false: "?"}[strings.Contains(db.dsn, "?")] + "parseTime=true&charset=latin1"
	rig := db.people(t, "", "SET sql_mode = ''",
		"CREATE TABLE people (id INT PRIMARY KEY, "+strings.Join(definitions, ", ")+")",
		"INSERT INTO people VALUES (1, "+strings.Join(values, ", ")+")")
	if got := rig.run(everyone + `,"selectFields":[` + strings.Join(names, ",") + `]`); !reflect.DeepEqual(got.rows, [][]string{want}) {
		t.Errorf("got  %q\nwant %q", got.rows, want)
	}
}

func TestValuesAreBoundByColumnType(t *testing.T) {
	rig := newMySQL(t).people(t, "", "SET sql_mode = '', time_zone = '+00:00'",
		`CREATE TABLE people (id INT PRIMARY KEY, code VARCHAR(9), huge BIGINT UNSIGNED, single FLOAT, exact DECIMAL(30,20), day DATE NOT NULL,
			stamp TIMESTAMP NULL, clock TIME, old VARCHAR(9) CHARACTER SET latin1, level ENUM('2','1'), INDEX (old), INDEX (level))`,
		`INSERT INTO people VALUES
			(1, 'abc', 18446744073709551615, 1.1, 0.10000000000000000001, '0000-00-00', '2028-02-26 15:59:59', '09:00', 'é', '1'),
			(2, '007', 18446744073709551614, 1.2, 0.1, '2028-02-27', '2028-02-26 16:00:00', '18:30', '?', '2')`)
	rig.wantIDs(where(`{"In":{"code":[0, 7]}}`))
	rig.wantIDs(where(`{"Equal":{"huge":18446744073709551614}}`), "2")
	rig.wantIDs(where(`{"Equal":{"single":1.1}}`), "1")
	rig.wantIDs(where(`{"LessThanEqual":{"single":1.2}}`), "1", "2")
	rig.wantIDs(where(`{"GreaterThan":{"exact":0.1}}`), "1")
	rig.wantIDs(where(`{"IsNull":{"day":true}}`))
	rig.wantIDs(where(`{"Equal":{"stamp":"today"}}`), "2")
	rig.wantIDs(where(`{"Between":{"stamp":["1900-01-01","9999-12-31"]}}`), "1", "2")
	rig.wantIDs(where(`{"LessThan":{"clock":"9:30"}}`), "1")
	rig.wantIDs(where(`{"In":{"old":["é","北"]}}`), "1")
	rig.wantIDs(where(`{"Like":{"old":"北%"}}`))
	rig.wantIDs(where(`{"Equal":{"level":1}}`), "1")
}

func TestNegationsKeepNullRows(t *testing.T) {
	onEachEngine(t, func(t *testing.T, open func(*testing.T) database) {
		rig := open(t).people(t, "", "CREATE TABLE people (id INT PRIMARY KEY, city VARCHAR(9))", "INSERT INTO people VALUES (1, 'Paris'), (2, NULL), (3, 'paris')")
		rig.wantIDs(where(`{"NotIn":{"city":["Paris"]}}`), "2", "3")
		rig.wantIDs(where(`{"NotLike":{"city":"P%"}}`), "2")
		rig.wantIDs(where(`{"NotIn":{"city":[]}}`), "1", "2", "3")
		rig.wantIDs(where(`{"In":{"city":[]}}`))
	})
}

func TestInTakes70000Values(t *testing.T) {
	numbers, phones := make([]string, 70_000), make([]string, 70_000)
	for i := range numbers {
		numbers[i], phones[i] = fmt.Sprint(2*i), fmt.Sprintf(`"138%08d"`, 2*i)
	}
	onEachEngine(t, func(t *testing.T, open func(*testing.T) database) {
		rig := open(t).people(t, "fields.mobile.kind = 'phone'", "CREATE TABLE people (id INT PRIMARY KEY, mobile VARCHAR(20))", "CREATE INDEX m ON people (mobile)",
			"INSERT INTO people VALUES (1, '13800000001'), (2, '13800000002'), (139998, '13800139998'), (140000, NULL)")
		rig.wantIDs(where(`{"In":{"id":[`+strings.Join(numbers, ",")+`]}}`), "2", "139998")
		rig.wantIDs(where(`{"NotIn":{"mobile":[`+strings.Join(phones, ",")+`]}}`), "1", "140000")
	})
}

func TestExactTextStillUsesTheIndex(t *testing.T) {
	db := newMySQL(t)
	values := make([]string, 2000)
	for i := range values {
		values[i] = fmt.Sprintf("(%d, 'city%d')", i, i)
	}
	rig := db.people(t, "", "CREATE TABLE people (id INT PRIMARY KEY, city VARCHAR(9), INDEX by_city (city))", "INSERT INTO people VALUES "+strings.Join(values, ","), "ANALYZE TABLE people")
	for _, condition := range []string{`{"Equal":{"city":"city7"}}`, `{"In":{"city":["city7","city8"]}}`, `{"Like":{"city":"city177%"}}`} {
		var plan string
		must(t, db.QueryRow("EXPLAIN FORMAT=JSON "+rig.run(where(condition)).sql).Scan(&plan))
		if !strings.Contains(plan, `"key": "by_city"`) && !strings.Contains(plan, `"index_name": "by_city"`) {
			t.Errorf("%s does not use the index:\n%s", condition, plan)
		}
	}
}

func TestNamesAndValuesStayText(t *testing.T) {
	onEachEngine(t, func(t *testing.T, open func(*testing.T) database) {
		db := open(t)
		rig := db.people(t, "", "CREATE TABLE people (id INT PRIMARY KEY, `odd``? desc` VARCHAR(40))", "INSERT INTO people VALUES (1, 'x')")
		_, err := db.Exec("INSERT INTO people VALUES (2, ?)", `x\' OR 1=1 -- ?%`)
		must(t, err)
		rig.wantIDs(where(`{"Equal":{"odd`+"`"+`? desc":"x\\' OR 1=1 -- ?%"}}`)+`,"sortFields":["odd`+"`"+`? desc"]`, "2")
	})
}

func TestBytesThatAreNotTextFailThePick(t *testing.T) {
	rig := newMySQL(t).people(t, "", "CREATE TABLE people (id INT PRIMARY KEY, photo BLOB)", "INSERT INTO people VALUES (41, x'ff00')")
	_, err := rig.try(rig.rule(everyone + `,"selectFields":["photo"]`))
	if got := fmt.Sprint(err); !strings.HasPrefix(got, "row.unreadable:") || !strings.Contains(got, `"photo"`) || !strings.Contains(got, `"41"`) {
		t.Errorf("got %s", got)
	}
}

func TestFaultsInARuleAreNamed(t *testing.T) {
	rig := newSQLite(t).people(t, "fields.mobile.kind = 'phone'", "CREATE TABLE people (id INT PRIMARY KEY, age INT, city TEXT, mobile TEXT, seen DATETIME)")
	for keys, want := range map[string]string{
		where(`{"Equals":{"age":1}}`):                 `did you mean "Equal"`,
		where(`{"Equal":{"citty":"x"}}`):              `unknown column "citty"; did you mean "city"`,
		where(`{}`):                                   `"all": true`,
		where(`{"Equal":{}}`):                         "names no field",
		where(`{"Equal":{"age":"old"}}`):              `Equal.age: "old" is not a number`,
		where(`{"Equal":{"age":2.5}}`):                "2.5 is not a whole number",
		where(`{"Equal":{"age":1e999999999}}`):        "is not a number",
		where(`{"NotIn":{"city":["x",null]}}`):        "use IsNull",
		where(`{"Equal":{"mobile":["13800001234"]}}`): "use In",
		where(`{"In":{"city":"x"}}`):                  "is not a list",
		where(`{"Between":{"age":[1]}}`):              "is not a pair",
		where(`{"IsNull":{"age":false}}`):             "take true",
		where(`{"LessThan":{"seen":"01/02/2028"}}`):   "is not a date",
		where(`{"Like":{"city":"a\\"}}`):              "lone backslash",
		where(`{"Equal":{"age":1},"Equal":{"id":1}}`): "given twice",

		`"ruleCondition":[]`:                                     "has no element",
		`"ruleCondition":[{"type":"DIFF","all":true}]`:           "cannot be a DIFF",
		`"ruleCondition":[{"all":true},{"all":true}]`:            "[1].type: is missing",
		`"ruleCondition":[{"all":true,"quotaCode":"peple"}]`:     `did you mean "people"`,
		`"ruleCondition":[{"conditionmap":{"Equal":{"age":1}}}]`: `did you mean "conditionMap"`,
		everyone + `,"sortFields":["age dsc"]`:                   `unknown direction "dsc"`,
		everyone + `,"distinctFields":["Mobile"]`:                `did you mean "mobile"`,
	} {
		_, err := rig.try(rig.rule(keys))
		if model.CodeOf(err) != model.CodeInvalid || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "13800001234") {
			t.Errorf("%s\ngives %v, want a refusal with %q", keys, err, want)
		}
	}
}

func TestWordsAndSQLMaskPersonalValues(t *testing.T) {
	rig := newSQLite(t).people(t, "fields.mobile.kind = 'phone'", "CREATE TABLE people (id INT PRIMARY KEY, age INT, mobile TEXT)")
	got := rig.run(`"ruleCondition":[{"conditionMap":{"Between":{"age":[25,40]}}},{"type":"UNION","conditionMap":{"IsNull":{"age":true}}},
		{"type":"DIFF","conditionMap":{"In":{"mobile":["13800001234"]}}}]`)
	const want = `((people where age is between 25 and 40) plus (people where age is NULL)) except (people where mobile is one of ["138****1234"])`
	sql := got.sql + rig.run(where(`{"In":{"mobile":["13800001234"]}}`)).sql
	if got.words != want || strings.Contains(sql, "13800001234") || !strings.Contains(sql, "138****1234") {
		t.Errorf("got %s\n%s", got.words, sql)
	}
}
