package server

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/model"
)

var profileTables = []string{
	"CREATE TABLE members (user_id INTEGER PRIMARY KEY, mobile TEXT, level INT)",
	"INSERT INTO members VALUES (1, '13800000001', 1), (2, '13800000002', 2), (3, '13800000003', 2), (9, '13900000004', 2)",
}

const profileLines = `{"userId":1,"tags":{"city":"北京","age":30,"likes":["tea","go"],"seen":"2030-03-01T01:00:00Z"}}
{"userId":2,"did":"phone-2","tags":{"city":"北京","age":41.5,"likes":["go"]}}
{"userId":3,"tags":{"city":"Paris","age":25}}
{"userId":4,"tags":{"city":"北京","cell":"+86 139 0000 0004"}}
{"did":"visitor","tags":{"city":"Oslo"}}
{"userId":3,"tags":{"age":"old"}}`

func startWithProfiles(t *testing.T, sections ...string) *rig {
	t.Helper()
	database, _, _ := strings.Cut(onSQLite(t, profileTables), "[sources.")
	_, name, _ := strings.Cut(database, "[databases.")
	name, _, _ = strings.Cut(name, "]")
	database, _, _ = strings.Cut(database, "[pick]")
	r := start(t, append(sections, database, fmt.Sprintf("[sources.members]\ndatabase = %q\nkey = 'user_id'\nfields.mobile = { kind = 'phone' }", name))...)
	if status, reply := r.post("/api/profile/declare", `{"name":"cell","type":"text","kind":"phone"}`); status != http.StatusOK {
		t.Fatal(reply)
	}
	_, reply := r.post("/api/profile/update", profileLines)
	result := parse[model.ProfileResult](t, reply)
	equal(t, "accepted, and the bad line", fmt.Sprint(result.Accepted, result.Errors[0].Line), "5 6")
	return r
}

func TestRulesOfEveryFormPickFromProfiles(t *testing.T) {
	t.Parallel()
	list := filepath.Join(t.TempDir(), "list.csv")
	check(t, os.WriteFile(list, []byte("13800000002\n"), 0o600))
	r := startWithProfiles(t, fmt.Sprintf("[excludes.quiet]\nfile = %q\nfield = 'mobile'", list))
	const beijing = `"quotaCode":"profiles","ruleCondition":[{"conditionMap":{"Equal":{"city":"北京"}}}`
	for i, one := range [][2]string{
		{beijing + `],"selectFields":["userId","did","age","seen","likes"],"sortFields":["age desc"]`,
			"userId,did,age,seen,likes\n2,phone-2,41.5,,\"[\"\"go\"\"]\"\n1,,30,2030-03-01 09:00:00,\"[\"\"tea\"\",\"\"go\"\"]\"\n4,,,,\n"},
		{`"quotaCode":"profiles","conditionType":"user_domain","ruleCondition":{"field":"likes","operator":"containsAll","value":["go","tea"]}`, "userId\n1\n"},
		{`"quotaCode":"profiles","ruleCondition":[{"conditionMap":{"IsNull":{"age":true}}}],"selectFields":["userId","did"]`, "userId,did\n4,\n,visitor\n"},
		{`"quotaCode":"profiles","conditionType":"sql","ruleCondition":"SELECT userId, seen FROM profiles WHERE age * 2 > 55 ORDER BY age DESC"`, "userId,seen\n2,\n1,2030-03-01 09:00:00\n"},
		{`"quotaCode":"profiles","ruleCondition":[{"having":{"GreaterThan":{"max(age)":26}}}]`, "userId\n1\n2\n"},
		{beijing + `,{"type":"INTER","quotaCode":"members","conditionMap":{"Equal":{"level":2}}}]`, "userId\n2\n"},
		{`"quotaCode":"members","ruleCondition":[{"all":true},{"type":"DIFF","quotaCode":"profiles","conditionMap":{"GreaterThan":{"age":26}}}]`, "user_id\n3\n9\n"},
		// Only members knows that 2 has the listed phone.
		{`"quotaCode":"profiles","ruleCondition":[{"conditionMap":{"NotNull":{"age":true}}}],"exclude":["quiet"]`, "userId\n1\n3\n"},
		// 4 shares a phone with the excluded 9, and the other way round.
		{beijing + `],"excludeCondition":[{"quotaCode":"members","conditionMap":{"Equal":{"user_id":9}}}]`, "userId\n1\n2\n"},
		{`"quotaCode":"members","ruleCondition":[{"all":true}],"excludeCondition":[{"quotaCode":"profiles","conditionMap":{"Equal":{"userId":"4"}}}]`, "user_id\n1\n2\n3\n"},
	} {
		body := `{"ruleName":"r",` + one[0] + `}`
		status, reply := r.send(secretOf(model.RoleAdmin), http.MethodPost, "/api/ruleManager/add", strings.NewReader(body))
		if status != http.StatusOK {
			t.Fatalf("%s: %s", body, reply)
		}
		rule := parse[model.Rule](t, reply)
		pkg := r.picked(r.generate(rule, fmt.Sprint("p", i)))
		if got := r.file(pkg); got != one[1] {
			t.Errorf("%s gives %q, want %q", body, got, one[1])
		}
		_, reply = r.send(secretOf(model.RoleAdmin), http.MethodPost, "/api/ruleManager/preview", strings.NewReader(`{"rule":`+body+`}`))
		equal(t, "the preview's counts of "+body, fmt.Sprint(parse[model.Preview](t, reply).Counts), fmt.Sprint(pkg.Counts))
	}
}

func TestAPreviewOfProfilesCountsBeyondItsSample(t *testing.T) {
	t.Parallel()
	r := start(t)
	var lines strings.Builder
	for i := range 50 {
		fmt.Fprintf(&lines, `{"userId":%d,"tags":{"n":%[1]d}}`+"\n", i)
	}
	r.post("/api/profile/update", lines.String())
	_, reply := r.post("/api/ruleManager/preview", `{"rule":{"ruleName":"r","quotaCode":"profiles","ruleCondition":[{"conditionMap":{"LessThan":{"n":40}}}],"sortFields":["n desc"]}}`)
	preview := parse[model.Preview](t, reply)
	equal(t, "count and sample", fmt.Sprint(preview.Count, preview.Sample.Rows), "40 [[39] [38] [37] [36] [35] [34] [33] [32] [31] [30]]")
}

func TestPersonalProfileTagsAreMaskedEverywhere(t *testing.T) {
	t.Parallel()
	r := startWithProfiles(t)
	rule := r.addRule(`{"ruleName":"r","quotaCode":"profiles","ruleCondition":[{"conditionMap":{"Equal":{"cell":"+86 139 0000 0004"}}}],"selectFields":["cell"]}`)
	pkg := r.picked(r.generate(rule, "p"))
	equal(t, "people", pkg.PeopleNumber, 1)
	for path := range strings.FieldsSeq("profile/detail?userId=4 profile/feed source/list source/detail?quotaCode=profiles ruleManager/list packageManager/sample?packageCode=" + string(pkg.PackageCode)) {
		if reply := r.get(model.RoleViewer, "/api/"+path); !strings.Contains(reply, `"cell"`) || strings.Contains(reply, "139 0000") {
			t.Errorf("%s shows %s", path, reply)
		}
	}
	status, _ := r.send(secretOf(model.RoleViewer), http.MethodGet, "/api/profile/detail?userId=4&reveal=true", nil)
	equal(t, "a viewer's reveal", status, http.StatusForbidden)
	status, _ = r.post("/api/profile/declare", `{"name":"cell","kind":""}`)
	equal(t, "an operator's unmasking", status, http.StatusForbidden)
	equal(t, "revealed", strings.Contains(r.get(model.RoleOperator, "/api/profile/detail?userId=4&reveal=true"), "139 0000"), true)
	equal(t, "audited", strings.Contains(r.get(model.RoleViewer, "/api/audit/list"), "profile.revealed"), true)
}

func TestProfilesAreBackedUpAndTheirLossIsRefused(t *testing.T) {
	t.Parallel()
	r := startWithProfiles(t)
	count := func() int64 {
		_, reply := r.post("/api/audience/count", `{"condition":{"field":"city","operator":"eq","value":"北京"}}`)
		return parse[model.ProfileCount](t, reply).Count
	}
	archive := r.backup()
	r.post("/api/profile/delete", `{"did":"phone-2"}`)
	equal(t, "after an erasure", count(), 2)
	r.restore(archive)
	equal(t, "after a restore", count(), 3)
	equal(t, "findings", r.findings(), "")
	dir := filepath.Join(r.config.Server.DataDir, "profiles")
	check(t, os.RemoveAll(dir))
	equal(t, "findings", r.findings(), "profiles: the folder "+dir+" is missing\n")
	check(t, r.server.Close())
	if _, err := Start(r.config, Options{Clock: r.clock}); err == nil || !strings.Contains(err.Error(), "leave an empty folder") {
		t.Fatalf("starting without the profiles: %v", err)
	}
	check(t, os.Mkdir(dir, 0o700))
	r.serve(t)
	equal(t, "begun anew", r.get(model.RoleViewer, "/api/profile/catalogue"), `{"people":0,"items":[]}`+"\n")
}

func TestHealthFailsWhileTheProfilesCannotBeWritten(t *testing.T) {
	t.Parallel()
	r := start(t)
	inTheWay := filepath.Join(r.config.Server.DataDir, "profiles")
	check(t, os.WriteFile(inTheWay, nil, 0o600))
	status, _ := r.post("/api/profile/update", `{"userId":"1","tags":{"a":1}}`)
	equal(t, "the update", status, http.StatusServiceUnavailable)
	status, reply := r.send("", http.MethodGet, "/healthz", nil)
	equal(t, "health", status, http.StatusServiceUnavailable)
	contains(t, reply, "profiles.io: ")

	check(t, os.Remove(inTheWay))
	r.poll("health mends by itself", func() bool {
		r.clock.Advance(5 * time.Second)
		status, _ := r.send("", http.MethodGet, "/healthz", nil)
		return status == http.StatusOK
	})
}
