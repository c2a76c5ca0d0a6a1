package server

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"crowdpick/internal/model"
)

func wantNoPersonalValue(t *testing.T, what, reply string) {
	t.Helper()
	for _, personal := range []string{"13800001111", "13800002222", "0000-1111", "ann@", "bob@"} {
		if strings.Contains(reply, personal) {
			t.Errorf("%s shows %s: %s", what, personal, reply)
		}
	}
}

func TestViewerSeesNoPersonalValueInAnyFormOfRule(t *testing.T) {
	t.Parallel()
	r := start(t, onSQLite(t, madeUpPeople))
	const contacts = `{"NotIn": {"mobile": [13800001111, "138-0000-1111"]}, "NotEqual": {"email": "bob@example.com"}}`
	for form, keys := range map[string]string{
		"tree": `"conditionType": "user_domain", "ruleCondition": {"logic": "or", "conditions": [{"field": "email", "operator": "containsArray", "value": ["bob@example.com"]},
			{"logic": "and", "conditions": [{"field": "mobile", "operator": "isIn", "value": [13800001111, "138-0000-1111"]}, {"field": "email", "operator": "like", "value": "ann@%"}]}]}`,
		"sql":              `"conditionType": "sql", "ruleCondition": "SELECT * FROM people WHERE mobile IN (13800002222, '+86 138-0000-1111') OR email LIKE 'ann@%' -- bob@example.com"`,
		"preCondition":     `"ruleCondition": [{"all": true}], "preCondition": ` + contacts,
		"excludeCondition": `"ruleCondition": [{"all": true}], "excludeCondition": [{"conditionMap": ` + contacts + `}]`,
		"having":           `"ruleCondition": [{"having": {"Equal": {"count(*)": 1}}, "conditionMap": ` + contacts + `}]`,
	} {
		rule := must(r.as(model.RoleAdmin).AddRule(r.ctx, parse[model.AddRule](t, `{"ruleName": "r", "quotaCode": "people", "packageName": "`+form+`", `+keys+`}`)))(t)
		id, code := fmt.Sprint("?ruleId=", rule.RuleID), "?packageCode="+string(r.picked(rule.PackageCode).PackageCode)
		for _, path := range []string{
			"ruleManager/list?limit=1", "ruleManager/detail" + id, "ruleManager/versions" + id, "packageManager/detail" + code, "packageManager/sample" + code,
			"overview", "audit/list", "source/detail?quotaCode=people",
		} {
			wantNoPersonalValue(t, form+": "+path, r.get(model.RoleViewer, "/api/"+path))
		}
		viewer := r.as(model.RoleViewer)
		wantNoPersonalValue(t, form+": the preview", fmt.Sprint(must(viewer.Preview(r.ctx, model.PreviewRequest{RuleID: rule.RuleID}))(t)))
		// The counts of drafts would give a number away, digit by digit.
		equal(t, form+": a viewer's draft", model.CodeOf(second(viewer.Preview(r.ctx, model.PreviewRequest{Rule: &rule}))), model.CodeForbidden)
	}
}

func TestViewerSeesNoPhoneOrEmail(t *testing.T) {
	t.Parallel()
	r := start(t, onSQLite(t, madeUpPeople))
	rule := r.addRule(ruleWhere(`{"In": {"mobile": ["13800001111", 13800002222]}, "Like": {"email": "ann@example.co%"}, "NotEqual": {"email": "bob@example.com"}}`,
		`"selectFields": ["user_id", "mobile", "email"]`, `"packageName": "ann"`))
	query := "?packageCode=" + string(r.picked(rule.PackageCode).PackageCode)
	sample := "/api/packageManager/sample" + query
	for _, path := range []string{
		"/api/ruleManager/list", "/api/ruleManager/detail?ruleId=1", "/api/ruleManager/versions?ruleId=1", "/api/packageManager/list",
		"/api/packageManager/detail" + query, sample, "/api/overview", "/api/audit/list",
	} {
		wantNoPersonalValue(t, path, r.get(model.RoleViewer, path))
	}
	contains(t, r.get(model.RoleOperator, sample), `["1","138****1111","a****@example.com"]`)
	contains(t, r.get(model.RoleOperator, sample+"&reveal=true"), `["1","13800001111","ann@example.com"]`)
	status, _ := r.send(secretOf(model.RoleViewer), http.MethodGet, sample+"&reveal=true", nil)
	equal(t, "a viewer reveals", status, http.StatusForbidden)
}

func TestAuditRecordsTheTokenAndNotTheOwner(t *testing.T) {
	t.Parallel()
	r := start(t, onSQLite(t, madeUpPeople))
	pkg := r.picked(r.addRule(ruleWhere(`{"Equal": {"city": "Oslo"}}`, `"packageName": "p"`, `"operator": "marketing"`)).PackageCode)
	equal(t, "owner", pkg.Operator, "marketing")
	r.file(pkg)
	must(r.Sample(r.ctx, pkg.PackageCode, false))(t)
	must(r.Sample(r.ctx, pkg.PackageCode, true))(t)
	must(r.PauseQueue(r.ctx, "people"))(t)
	must(r.DeletePackage(r.ctx, pkg.PackageCode))(t)

	var actions []model.AuditAction
	for _, entry := range slices.Backward(must(r.Audit(r.ctx, model.AuditFilter{}))(t).Items) {
		equal(t, "by", entry.By, "the-operator")
		actions = append(actions, entry.Action)
	}
	equal(t, "actions", actions, []model.AuditAction{"rule.added", "package.queued", "package.downloaded", "package.revealed", "queue.paused", "package.deleted"})
}
