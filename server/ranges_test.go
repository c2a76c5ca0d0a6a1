package server

import (
	"fmt"
	"strings"
	"testing"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/testenv"
)

func TestTheFileIsTheSameHoweverTheKeysAreDivided(t *testing.T) {
	t.Parallel()
	keys := []string{"-9223372036854775808", "-70", "-1"}
	for i := range 200 {
		keys = append(keys, fmt.Sprint(i*i*i))
	}
	var values []string
	want := "user_id,mobile\n"
	for i, key := range append(keys, "9223372036854775807") {
		if values = append(values, fmt.Sprintf("(%s, '%d')", key, 13000000000+i*i%151)); i <= 151/2 {
			want += fmt.Sprintf("%s,%d\n", key, 13000000000+i*i%151)
		}
	}
	for _, extremes := range []bool{true, false} {
		statements := []string{strings.Replace(madeUpPeople[0], "INTEGER", "BIGINT", 1), madeUpPeople[2], "INSERT INTO people (user_id, mobile) VALUES " + strings.Join(values, ","), "ANALYZE TABLE people"}
		if !extremes {
			statements = append(statements, "UPDATE people SET user_id = -99 WHERE user_id < -70", "DELETE FROM people WHERE user_id > 99999999")
			want = strings.Replace(want, keys[0], "-99", 1)
		}
		schema := newSchema(t, statements)
		for _, readers := range []int{1, 5} {
			r := start(t, sources(config.DriverMySQL, schema.DSNVia(schema.Addr)), fmt.Sprint("[pick]\nrange_rows = 3\nreaders = ", readers))
			pkg := r.picked(r.generate(r.addRule(everyone), "p"))
			equal(t, "file", r.file(pkg), want)
			equal(t, "read", pkg.Counts.Read, map[bool]int64{true: 204, false: 203}[extremes])
		}
	}
}

func TestAPickThatLosesItsConnectionLateGoesOnFromItsLastKey(t *testing.T) {
	t.Parallel()
	statements, want := crowd(14, 10_000)
	schema := newSchema(t, append(statements, "ANALYZE TABLE people"))
	proxy := testenv.NewProxy(t, schema.Addr)
	r := start(t, sources(config.DriverMySQL, schema.DSNVia(proxy.Addr)), "[pick]\nrange_rows = 1000")
	inRanges := r.addRule(everyone)
	joined := r.addRule(strings.Replace(everyone, `"all": true}`, `"all": true}, {"type": "DIFF", "quotaCode": "orders", "all": true}`, 1))

	// No connection lasts for a third of the table, so starting from zero would never end.
	proxy.CutAfter(100_000)
	for name, rule := range map[string]model.Rule{"in ranges": inRanges, "joined": joined} {
		pkg := r.picked(r.generate(rule, name))
		equal(t, name, r.file(pkg), want)
		if pkg.Attempt != 1 || pkg.Counts.Reconnects == 0 || pkg.Counts.Read != 1<<14 {
			t.Errorf("%s: attempt %d has %+v", name, pkg.Attempt, pkg.Counts)
		}
	}
}
