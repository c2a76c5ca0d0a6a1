package server

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"crowdpick/internal/model"
)

// refusedEverywhere holds a count, an audience and a rule to refusing a tree.
func (r *rig) refusedEverywhere(t *testing.T, tree string, words ...string) {
	t.Helper()
	for path, body := range map[string]string{
		"audience/count":   `{"condition":%s}`,
		"audience/publish": `{"name":"a","condition":%s}`,
		"ruleManager/add":  `{"ruleName":"r","quotaCode":"profiles","conditionType":"user_domain","ruleCondition":%s}`,
	} {
		status, reply := r.post("/api/"+path, fmt.Sprintf(body, tree))
		equal(t, path+" of "+tree, status, http.StatusBadRequest)
		contains(t, reply, words...)
	}
}

func TestAListTagIsAskedOnlyForItsItems(t *testing.T) {
	t.Parallel()
	r := startWithProfiles(t)
	for operator, value := range map[string]string{"eq": `"go"`, "neq": `"go"`, "isIn": `["go"]`, "notIn": `["go"]`, "like": `"go"`, "gt": `"go"`} {
		r.refusedEverywhere(t, fmt.Sprintf(`{"field":"likes","operator":%q,"value":%s}`, operator, value), "containsArray", "likes")
	}
	r.refusedEverywhere(t, `{"field":"likes","operator":"containsNone","value":[]}`, "is empty")
	_, reply := r.post("/api/ruleManager/add", `{"ruleName":"r","quotaCode":"profiles","ruleCondition":[{"conditionMap":{"NotIn":{"likes":["go"]}}}]}`)
	contains(t, reply, "containsArray")
	rule := r.addRule(`{"ruleName":"r","quotaCode":"profiles","conditionType":"user_domain","selectFields":["userId","did"],"ruleCondition":{"field":"likes","operator":"containsNone","value":["tea","chess"]}}`)
	equal(t, "without tea or chess", r.file(r.picked(r.generate(rule, "p"))), "userId,did\n2,phone-2\n3,\n4,\n,visitor\n")
}

func TestContainsNoneKeepsNullsAndOtherTextOfATable(t *testing.T) {
	t.Parallel()
	database, _, _ := strings.Cut(onSQLite(t, []string{
		"CREATE TABLE members (user_id INTEGER PRIMARY KEY, likes TEXT)", `INSERT INTO members VALUES (1, '["tea"]'), (2, '["go"]'), (3, NULL), (4, 'tea')`,
	}), "[sources.")
	database, _, _ = strings.Cut(database, "[pick]")
	_, name, _ := strings.Cut(database, "[databases.")
	name, _, _ = strings.Cut(name, "]")
	r := start(t, database, fmt.Sprintf("[sources.members]\ndatabase = %q\nkey = 'user_id'", name))
	rule := r.addRule(`{"ruleName":"r","quotaCode":"members","conditionType":"user_domain","ruleCondition":{"field":"likes","operator":"containsNone","value":["tea"]}}`)
	equal(t, "people", r.file(r.picked(r.generate(rule, "p"))), "user_id\n2\n3\n4\n")
}

func TestAPersonIsFoundThroughTheirProfile(t *testing.T) {
	t.Parallel()
	r := startWithProfiles(t)
	r.tagPeople(`{"userId":"only","tags":{"city":"Rome","cell":"13700009999"}}` + "\n" + `{"did":"visitor","tags":{"cell":"13700008888"}}`)
	pick := func(name, cities string) model.PackageCode {
		return r.picked(r.generate(r.addRule(fmt.Sprintf(`{"ruleName":%q,"quotaCode":"profiles","selectFields":["userId","did"],"ruleCondition":[{"conditionMap":{"In":{"city":%s}}}]}`, name, cities)), name)).PackageCode
	}
	pick("rome", `["Rome"]`)
	pick("oslo", `["Oslo"]`)
	paris := pick("paris", `["Paris"]`)
	// Only members knows the phone of 3.
	for value, want := range map[string]string{"137 0000 9999": "profiles only rome", "only": "profiles only rome", "13700008888": "profiles visitor oslo", "13800000003": "members 3 paris"} {
		answer := r.explain(value, "")
		if len(answer.Accounts) != 1 || len(answer.Packages) != 1 || len(answer.Notes) > 1 {
			t.Fatalf("%s: %+v", value, answer)
		}
		equal(t, value, fmt.Sprintf("%s %s %s", answer.Accounts[0].Source, answer.Accounts[0].Key.Value, answer.Packages[0].PackageName), want)
	}
	r.lacks(paris, "13700009999", model.AbsentByCondition, "city")
	r.lacks(paris, "13700008888", model.AbsentByCondition, "city")
}

func TestAProfileIsErasedByANumber(t *testing.T) {
	t.Parallel()
	r := startWithProfiles(t)
	_, reply := r.post("/api/profile/delete", `{"userId":2}`)
	equal(t, reply, parse[model.ProfileErased](t, reply).Erased, true)
	equal(t, "their device is in the feed", strings.Contains(r.get(model.RoleOperator, "/api/profile/feed?reveal=true"), "phone-2"), false)
}

func TestAConditionOnATagThatNobodyHasNamesDeclare(t *testing.T) {
	t.Parallel()
	startWithProfiles(t).refusedEverywhere(t, `{"field":"plan","operator":"isNull"}`, "unknown tag", "profile declare")
}

func TestAnAudiencesDatesMayBeInTheServersZone(t *testing.T) {
	t.Parallel()
	r := startWithProfiles(t)
	const body = `{"name":"a","condition":{"field":"city","operator":"notNull"},"startsAt":"2031-01-01","endsAt":%q}`
	_, reply := r.post("/api/audience/publish", fmt.Sprintf(body, "2031-01-02 18:00"))
	contains(t, reply, `"startsAt":"2031-01-01T00:00:00+08:00"`, `"endsAt":"2031-01-02T18:00:00+08:00"`)
	_, reply = r.post("/api/audience/publish", fmt.Sprintf(body, "2031-02-30"))
	contains(t, reply, "endsAt: ", "is not a time")
}

func TestATagHoldsLargeDoubles(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.tagPeople(`{"userId":1,"tags":{"n":1e21}}` + "\n" + `{"userId":2,"tags":{"n":-1.5e300}}` + "\n" + `{"userId":3,"tags":{"n":5}}`)
	contains(t, r.get(model.RoleViewer, "/api/profile/detail?userId=1"), `"n":1e+21`)
	for _, operator := range []string{"eq", "geq"} {
		_, reply := r.post("/api/audience/count", fmt.Sprintf(`{"condition":{"field":"n","operator":%q,"value":1e21}}`, operator))
		contains(t, reply, `"count":1,`)
	}
	_, reply := r.post("/api/audience/breakdown", `{"tag":"n","limit":2}`)
	contains(t, reply, `"count":3,`)
	_, reply = r.post("/api/profile/update", `{"userId":1,"tags":{"n":1e999}}`)
	contains(t, reply, "largest double")
}
