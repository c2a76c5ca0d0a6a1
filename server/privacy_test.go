package server

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"crowdpick/internal/model"
)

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
		reply := r.get(model.RoleViewer, path)
		for _, personal := range []string{"13800001111", "13800002222", "ann@", "bob@"} {
			if strings.Contains(reply, personal) {
				t.Errorf("%s shows %s: %s", path, personal, reply)
			}
		}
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
	for _, entry := range slices.Backward(must(r.Audit(r.ctx, model.Page{}))(t).Items) {
		equal(t, "by", entry.By, "the-operator")
		actions = append(actions, entry.Action)
	}
	equal(t, "actions", actions, []model.AuditAction{"rule.added", "package.queued", "package.downloaded", "package.revealed", "queue.paused", "package.deleted"})
}
