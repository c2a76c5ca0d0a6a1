package server

import (
	"net/http"
	"strings"
	"testing"

	"crowdpick/internal/model"
)

func TestPackageRunsTheVersionItWasGeneratedWith(t *testing.T) {
	t.Parallel()
	r := start(t, onSQLite(t, madeUpPeople))
	must(r.PauseQueue(r.ctx, "people"))(t)
	rule := r.addRule(ruleWhere(`{"Equal": {"city": "Paris"}}`))
	before := r.generate(rule, "before")

	edited := strings.ReplaceAll(r.get(model.RoleOperator, "/api/ruleManager/detail?ruleId=1"), "Paris", "Oslo")
	status, reply := r.post("/api/ruleManager/update", edited)
	equal(t, "detail sent back to update: "+reply, status, http.StatusOK)
	contains(t, reply, `"ruleId":1`, `"version":2`, `"isUse":true`)
	status, _ = r.post("/api/ruleManager/update", edited)
	equal(t, "an edit of version 1 again", status, http.StatusConflict)
	status, _ = r.post("/api/ruleManager/delete", `{"ruleId": 1}`)
	equal(t, "deleting a rule in use", status, http.StatusConflict)

	after := r.generate(rule, "after")
	must(r.ResumeQueue(r.ctx, "people"))(t)
	equal(t, "version 1", r.file(r.picked(before)), "user_id\n2\n")
	equal(t, "version 2", r.file(r.picked(after)), "user_id\n4\n5\n")
}

func TestAddWithPackageNameSavesBothOrNeither(t *testing.T) {
	t.Parallel()
	r := start(t, onSQLite(t, madeUpPeople))
	request := ruleWhere(`{"Equal": {"city": "北京"}}`, `"packageName": "spring"`, `"hasHead": false`)
	pkg := r.picked(r.addRule(request).PackageCode)
	equal(t, "file", r.file(pkg), "1\n3\n")
	equal(t, "operator", pkg.Operator, "the-operator")
	equal(t, "priority", pkg.Priority, 5)

	status, _ := r.post("/api/ruleManager/add", request)
	equal(t, "a taken name", status, http.StatusConflict)
	equal(t, "rules", len(must(r.Rules(r.ctx, model.RuleFilter{}))(t).Items), 1)
}
