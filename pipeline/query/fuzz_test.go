package query

import (
	"slices"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/strictjson"
)

func fuzzEnv(dialect Dialect) Env {
	return Env{
		Config: &config.Config{}, Now: time.Date(2026, 3, 29, 12, 0, 0, 0, time.UTC),
		Package: func(model.PackageCode) (model.Package, error) {
			return model.Package{}, model.Errorf(model.CodeNotFound, "no such package")
		},
		Describe: func(*Query) (*Table, error) { return nil, model.Invalid("ruleCondition", "there is no database") },
		Table: func(place string, source model.QuotaCode) (*Table, error) {
			if source != "people" && source != "orders" {
				return nil, model.Invalid(place, "no such source")
			}
			columns := []*Column{
				{Name: "id", Type: model.TypeInteger}, {Name: "city", Type: model.TypeText, Nullable: true}, {Name: "mobile", Type: model.TypeText, Kind: model.KindPhone},
				{Name: "sum", Type: model.TypeDecimal}, {Name: "born", Type: model.TypeDate}, {Name: "at", Type: model.TypeDateTime, Nullable: true},
			}
			return &Table{Source: source, Name: string(source), Dialect: dialect, Columns: columns, Key: columns[0], KeyUnique: source == "people", Zone: time.UTC}, nil
		},
	}
}

// A rule is refused or becomes one SELECT, with a placeholder for each value and no value in its text.
func FuzzPlan(f *testing.F) {
	const canary = "zq'" // The seeds' values hold it.
	for _, seed := range []string{
		`"ruleCondition":[{"type":"UNION","conditionMap":{"Equal":{"city":"zq'zq"},"Between":{"sum":[1.5,40]}}},{"type":"DIFF","quotaCode":"orders","conditionMap":{"GreaterThan":{"at":"today-30d"}}}]`,
		`"ruleCondition":[{"type":"UNION","all":true}],"preCondition":{"NotLike":{"city":"%zq'zq_"},"In":{"mobile":["+86 138"]}},"selectFields":["id","md5(mobile)"],"sortFields":["at desc"],"limit":5`,
		`"conditionType":"user_domain","ruleCondition":{"logic":"or","conditions":[{"field":"born","operator":"lt","value":"2000-1-1"},{"field":"city","operator":"containsArray","value":["zq'zq"]}]}`,
	} {
		rule := []byte(`{"quotaCode":"people",` + seed + `}`)
		var spec model.RuleSpec
		if err := strictjson.Decode("", rule, &spec); err != nil {
			f.Fatal(err)
		} else if _, err := NewPlan(spec, fuzzEnv(MySQL{})); err != nil {
			f.Fatal(err)
		}
		f.Add(rule)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var rule model.RuleSpec
		if strictjson.Decode("", text, &rule) != nil {
			return
		}
		for _, dialect := range []Dialect{MySQL{}, SQLite{}} {
			plan, err := NewPlan(rule, fuzzEnv(dialect))
			if err != nil {
				if model.CodeOf(err) == model.CodeInternal {
					t.Fatalf("%v is no refusal", err)
				}
				continue
			}
			statement := Scan{Table: plan.Table, Fields: plan.Table.Columns, Where: plan.Where, Order: plan.Order}.Compile()
			tokens, _, err := words(dialect, statement.Text)
			values := slices.DeleteFunc(slices.Clone(tokens), func(token string) bool { return token != "?" })
			if err != nil || tokens[0] != "SELECT" || len(values) != len(statement.Args) || strings.Contains(statement.Text, canary) {
				t.Fatalf("%s with %v: %v", statement.Text, statement.Args, err)
			}
		}
	})
}

// A query that passes the guard stays within the brackets that it is put in.
func FuzzGuard(f *testing.F) {
	for _, seed := range []string{"SELECT 1; -- x", "WITH a AS (SELECT ';') SELECT * FROM a # )", `SELECT 'a\'' /* ( */`, "SELECT 1) UNION (SELECT 2", "select 1 into @a", "SELECT /*!1*/"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, dialect := range []Dialect{MySQL{}, SQLite{}, Spark{}} {
			tokens, statement, err := words(dialect, text)
			if err == nil {
				_, err = checkSelect(tokens)
			}
			if err != nil {
				continue
			}
			wrapped, _, err := words(dialect, "SELECT * FROM (\n"+statement+"\n) q")
			if want := slices.Concat([]string{"SELECT", "*", "FROM", "("}, tokens, []string{")", "Q"}); err != nil || !slices.Equal(wrapped, want) {
				t.Fatalf("%T reads %q, %v; want %q", dialect, wrapped, err, want)
			}
		}
	})
}

// A relative date lies on the side of now that its sign says, and a day begins on that day.
func FuzzMoment(f *testing.F) {
	for _, seed := range []string{"today", "today-30d", "NOW + 2h", "now-9999999w", "today+90m", "2018/11/4", "2026-12-31T18:00:00Z"} {
		f.Add(seed)
	}
	zone, err := time.LoadLocation("America/Sao_Paulo") // Its summer time skipped midnight.
	if err != nil {
		f.Fatal(err)
	}
	now := time.Date(2018, 11, 4, 15, 0, 0, 0, zone)
	f.Fuzz(func(t *testing.T, text string) {
		at, wholeDay, ok := parseMoment(text, now)
		if !ok {
			return
		}
		if at.Location() != zone || strings.HasPrefix(text, "now+") && at.Before(now) || (strings.HasPrefix(text, "now-") || strings.HasPrefix(text, "today-")) && at.After(now) {
			t.Fatal("got", at)
		}
		if start := startOfDay(at, 0); wholeDay && (start.Day() != at.Day() || start.Add(-time.Second).Day() == at.Day()) {
			t.Fatalf("the day of %v begins at %v", at, start)
		}
	})
}
