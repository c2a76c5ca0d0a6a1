package server

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"crowdpick/internal/model"
)

func TestBadRequestsNameTheirFaultAndSaveNothing(t *testing.T) {
	t.Parallel()
	const add, generate, paris = "ruleManager/add", "ruleManager/generate", `{"Equal": {"city": "Paris"}}`
	r := start(t, onSQLite(t, madeUpPeople))
	r.addRule(everyone)
	for _, c := range []struct {
		path, body string
		status     int
		says       string
	}{
		{add, ruleWhere(`{"Equal": {"citty": "Paris"}}`), 400, `"citty"; did you mean "city"`},
		{add, ruleWhere(`{"Equals": {"city": "Paris"}}`), 400, `"Equals"; did you mean "Equal"`},
		{add, ruleWhere(paris, `"selectFeilds": ["city"]`), 400, `"selectFeilds"; did you mean "selectFields"`},
		{add, ruleWhere(paris, `"selectFields": ["mobil"]`), 400, `"mobil"; did you mean "mobile"`},
		{add, ruleWhere(paris, `"distinctFields": ["emial"]`), 400, `"emial"; did you mean "email"`},
		{add, ruleWhere(paris, `"sortFields": ["cty desc"]`), 400, `"cty"; did you mean "city"`},
		{add, ruleWhere(paris, `"pushType": "weekly"`), 400, `"weekly"; did you mean "week"`},
		{add, ruleWhere(paris, `"packageName": "p"`, `"priority": 10`), 400, "priority"},
		{add, strings.Replace(ruleWhere(paris), "conditionMap", "conditionsMap", 1), 400, `"conditionsMap"; did you mean "conditionMap"`},
		{add, strings.Replace(everyone, `"people"`, `"peeple"`, 1), 400, `"peeple"; did you mean "people"`},
		{add, strings.Replace(everyone, "UNION", "UNOIN", 1), 400, `"UNOIN"; did you mean "UNION"`},
		{add, strings.Replace(everyone, "UNION", "DIFF", 1), 400, "cannot be a DIFF"},
		{add, ruleWhere(`{}`), 400, `"all": true`},
		{add, ruleWhere(`null`), 400, `"all": true`},
		{add, ruleWhere(`{"Equal": {}}`), 400, "Equal"},
		{add, ruleWhere(`{"Equal": {"city": "Paris"}, "Equal": {"user_id": 1}}`), 400, "twice"},
		{add, `{"ruleName": "bare", "quotaCode": "people"}`, 400, "ruleCondition"},
		{generate, `{"ruleId": 1}`, 400, "packageName"},
		{generate, `{"ruleId": 1, "packageName": "a\u001b[2J"}`, 400, "control character"},
		{generate, `{"ruleId": 1, "packageName": "p", "priority": -1}`, 400, "priority"},
		{generate, `{"ruleId": "1", "packageName": "p"}`, 400, "ruleId"},
		{generate, `{"ruleId": 7, "packageName": "p"}`, 404, "rule 7"},
		{"queue/pause", `{"queue": "peple"}`, 404, `did you mean "people"`},
		{"packageManager/priority", `{"packageCode": "P1"}`, 400, "priority"},
		{"packageManager/list?pullstatus=3", "", 400, `"pullstatus"; did you mean "pullStatus"`},
		{"packageManager/list?limit=100000", "", 400, "limit"},
		{"packageManager/list?cursor=x", "", 400, "cursor"},
		{"packageManager/detail?packageCode=nothing", "", 404, "nothing"},
		{"ruleManager/lists", "", 404, `did you mean "/api/ruleManager/list"`},
		{add, "", 405, "POST"},
	} {
		method := http.MethodPost
		if c.body == "" {
			method = http.MethodGet
		}
		status, reply := r.send(secretOf(model.RoleOperator), method, "/api/"+c.path, strings.NewReader(c.body))
		if refusal := parse[model.ErrorBody](t, reply).Error; status != c.status || !strings.Contains(refusal.Message, c.says) {
			t.Errorf("%s %s: %d %s; want %d saying %s", c.path, c.body, status, reply, c.status, c.says)
		}
	}
	equal(t, "rules", len(must(r.Rules(r.ctx, model.RuleFilter{}))(t).Items), 1)
	contains(t, r.get(model.RoleViewer, "/api/packageManager/list"), `{"items":[],"next":""}`)
}

func TestBodyLimitIs8MiB(t *testing.T) {
	t.Parallel()
	r := start(t, onSQLite(t, madeUpPeople))
	const pause, request = "/api/queue/pause", `{"queue": "people"}`
	full := request + strings.Repeat(" ", 8<<20-len(request))
	status, _ := r.post(pause, full)
	equal(t, "at the limit", status, http.StatusOK)
	status, reply := r.post(pause, full+" ")
	equal(t, "a byte over", status, http.StatusRequestEntityTooLarge)
	contains(t, reply, "8 MiB")
	status, _ = r.send(secretOf(model.RoleOperator), http.MethodPost, pause, io.MultiReader(strings.NewReader(full+" ")))
	equal(t, "a byte over, with no stated length", status, http.StatusRequestEntityTooLarge)
}
