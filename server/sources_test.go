package server

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/health"
)

func TestSourcesDescribeTheirColumns(t *testing.T) {
	t.Parallel()
	for _, section := range []string{sources(config.DriverMySQL, newSchema(t, madeUpPeople).DSN), onSQLite(t, madeUpPeople)} {
		r := start(t, section, "[sources.lost]\ndatabase = 'crm'\nkey = 'user_id'")
		listed := map[model.QuotaCode]model.Source{}
		for _, source := range must(r.Sources(r.ctx))(t).Items {
			listed[source.QuotaCode] = source
		}
		equal(t, "columns in the list", []int{len(listed["lost"].Columns), len(listed["orders"].Columns), len(listed["people"].Columns)}, []int{0, 2, 4})
		contains(t, listed["lost"].Error, "lost")

		people := must(r.Source(r.ctx, "people"))(t)
		var columns []string
		for _, c := range people.Columns {
			columns = append(columns, fmt.Sprintf("%s %s %q indexed=%t common=%d", c.Name, c.Type, c.Kind, c.Indexed, len(c.CommonValues)))
		}
		equal(t, "columns", columns, []string{
			`user_id integer "" indexed=true common=0`, `mobile text "phone" indexed=false common=0`,
			`email text "email" indexed=false common=0`, `city text "" indexed=false common=3`,
		})
		cities := people.Columns[3].CommonValues
		equal(t, "the rarest city is last", slices.Index(cities, model.CommonValue{Value: "Paris", Count: 1}), 2)
		equal(t, "北京 is there twice", slices.Contains(cities, model.CommonValue{Value: "北京", Count: 2}), true)
		equal(t, "sampled", people.Sampled, 5)
		contains(t, fmt.Sprint(second(r.Source(r.ctx, "peple"))), `did you mean "people"`)
	}
}

func TestDoctorWarnsOfAnAccountThatCanDoMoreThanRead(t *testing.T) {
	t.Parallel()
	schema := newSchema(t, madeUpPeople)
	for name, c := range map[string]struct {
		grant string
		warns bool
	}{
		"reader":   {"SELECT, SHOW VIEW ON " + schema.Name + ".*", false},
		"writer":   {"UPDATE ON " + schema.Name + ".*", true},
		"column":   {"INSERT (item) ON " + schema.Name + ".orders", true},
		"exporter": {"FILE ON *.*", true},
	} {
		user := schema.Name + "_" + name
		account := "'" + user + "'@'127.0.0.1'"
		schema.Exec(t, "CREATE USER "+account)
		schema.Exec(t, "GRANT SELECT ON "+schema.Name+".* TO "+account)
		schema.Exec(t, "GRANT "+c.grant+" TO "+account)
		cfg := must(config.Parse(sources(config.DriverMySQL, strings.Replace(schema.DSN, "root", user, 1)), t.TempDir()))(t)
		var troubles []string
		for _, result := range health.Doctor(t.Context(), cfg) {
			if result.State != model.CheckOK {
				troubles = append(troubles, fmt.Sprint(result.State, " ", result.Name, ": ", result.Message))
			}
		}
		if c.warns {
			contains(t, strings.Join(troubles, "\n"), "warning", "crm", strings.Fields(c.grant)[0])
		} else {
			equal(t, name, troubles, nil)
		}
	}
}
