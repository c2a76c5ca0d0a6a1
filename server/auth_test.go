package server

import (
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"crowdpick/internal/client"
	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

func TestEveryRouteAgainstEveryRole(t *testing.T) {
	t.Parallel()
	operators := []model.Role{model.RoleOperator, model.RoleAdmin}
	readers := append([]model.Role{model.RoleViewer}, operators...)
	admitted := map[string][]model.Role{"GET /api/packageManager/download": operators, "POST /api/ruleManager/preview": readers}
	admitted["POST /api/package/callback"] = []model.Role{model.RoleExecutor, model.RoleAdmin}
	for path := range strings.FieldsSeq("packageManager/receive ruleManager/outGenerate package/pushResult") {
		admitted["POST /api/"+path] = append([]model.Role{model.RoleExecutor}, operators...)
	}
	admitted["GET /api/policy/list"], admitted["GET /api/policy/detail"], admitted["POST /api/policy/dryRun"] = readers, readers, readers
	admitted["POST /api/policy/save"], admitted["POST /api/policy/delete"] = operators, operators
	admitted["GET /api/push/export"], admitted["POST /api/push/preview"] = operators, readers
	admitted["POST /api/packageManager/overlap"], admitted["POST /api/packageSchedule/preview"] = readers, readers
	for path := range strings.FieldsSeq(`metrics api/session api/overview api/changes api/audit/list api/queue/list api/ruleManager/list
		api/ruleManager/detail api/ruleManager/versions api/packageManager/list api/packageManager/detail api/packageManager/sample
		api/source/list api/source/detail api/exclude/list api/packageManager/log api/packageSchedule/list api/packageSchedule/detail
		api/channel/list api/push/list api/push/detail api/push/details api/push/setAside api/person/explain`) {
		admitted["GET /"+path] = readers
	}
	for path := range strings.FieldsSeq(`ruleManager/add ruleManager/update ruleManager/delete ruleManager/generate queue/pause queue/resume
		packageManager/cancel packageManager/retry packageManager/priority packageManager/delete ruleManager/check
		packageManager/cutPackage packageManager/mergePackage packageManager/excludePackage packageManager/distinctPackage
		packageManager/tag packageManager/transfer packageManager/uploadPackage packageManager/saveByUpload packageSchedule/generate
		packageSchedule/update packageSchedule/pause packageSchedule/resume packageSchedule/delete packageSchedule/run packageManager/setCrowd
		push/toPackage push/reschedule push/cancel push/pause push/resume push/retry push/end push/release push/test push/dismiss`) {
		admitted["POST /api/"+path] = operators
	}
	admitted["GET /api/load/list"], admitted["GET /api/load/detail"] = readers, readers
	for verb := range strings.FieldsSeq("run retry cancel pause resume") {
		admitted["POST /api/load/"+verb] = operators
	}
	for verb := range strings.FieldsSeq("list detail versions diff") {
		admitted["GET /api/strategy/"+verb] = readers
	}
	for path := range strings.FieldsSeq("strategy/add strategy/update strategy/delete strategy/rollback strategy/batch channel/resume") {
		admitted["POST /api/"+path] = operators
	}
	admitted["POST /api/strategy/replay"], admitted["POST /api/strategy/decide"] = readers, admitted["POST /api/package/pushResult"]
	for path := range strings.FieldsSeq("detail catalogue feed") {
		admitted["GET /api/profile/"+path] = readers
	}
	for path := range strings.FieldsSeq("delete declare drop") {
		admitted["POST /api/profile/"+path] = operators
	}
	admitted["POST /api/profile/update"], admitted["POST /api/audience/count"] = admitted["POST /api/package/pushResult"], readers
	admitted["POST /api/reload"] = []model.Role{model.RoleAdmin}
	admitted["GET /api/route/deliveries"] = readers
	for path := range strings.FieldsSeq("unknown alert/list alert/lines alert/senders") {
		admitted["GET /api/strategy/"+path] = readers
	}
	for path := range strings.FieldsSeq("unknown/dismiss alert/set alert/test") {
		admitted["POST /api/strategy/"+path] = operators
	}
	for path := range strings.FieldsSeq("backup check retention") {
		admitted["GET /api/data/"+path] = []model.Role{model.RoleAdmin}
	}
	admitted["POST /api/policy/unsubscribe"] = append([]model.Role{model.RoleExecutor}, operators...)
	for read, change := range map[string]string{"unsubscribes": "resubscribe", "lookup": "uploadList", "sources": "deleteList"} {
		admitted["GET /api/policy/"+read], admitted["POST /api/policy/"+change] = readers, operators
	}
	admitted["POST /api/message/add"], admitted["GET /api/hourly/export"] = admitted["POST /api/package/pushResult"], operators
	for path := range strings.FieldsSeq("message/list hourly/state hourly/list hourly/detail hourly/dropped") {
		admitted["GET /api/"+path] = readers
	}
	for path := range strings.FieldsSeq("message/discard hourly/run hourly/rerun hourly/pause hourly/resume") {
		admitted["POST /api/"+path] = operators
	}
	admitted["GET /api/audience/list"], admitted["GET /api/audience/detail"], admitted["POST /api/audience/breakdown"] = readers, readers, readers
	admitted["POST /api/audience/publish"], admitted["POST /api/audience/delete"] = operators, operators
	admitted["GET /api/audience/lookup"] = append([]model.Role{model.RoleLookup}, readers...)
	admitted["POST /api/audience/lookup"] = admitted["GET /api/audience/lookup"]
	for verb := range strings.FieldsSeq("list detail inputs tail deadLetters") {
		admitted["GET /api/route/"+verb] = readers
	}
	for verb := range strings.FieldsSeq("add update delete pause resume test replay discard") {
		admitted["POST /api/route/"+verb] = operators
	}
	admitted["POST /api/route/ingest"] = admitted["POST /api/package/pushResult"]
	r := start(t)
	equal(t, "routes beside /healthz and the two of unsubscribe links", len(r.server.routes())-3, len(admitted))
	status, _ := r.send("", http.MethodGet, "/healthz", nil)
	equal(t, "/healthz without a token", status, http.StatusOK)

	for route, roles := range admitted {
		method, path, _ := strings.Cut(route, " ")
		for _, secret := range []string{"", "mistyped"} {
			status, reply := r.send(secret, method, path, nil)
			equal(t, route+" with the token "+secret, status, http.StatusUnauthorized)
			contains(t, reply, `{"error":{"code":"unauthorized","message":"`)
		}
		for _, role := range model.Roles {
			// Whoever is admitted may still be told that the request is empty.
			want := []int{http.StatusOK, http.StatusBadRequest}
			if !slices.Contains(roles, role) {
				want = []int{http.StatusForbidden}
			}
			if path == "/api/reload" && role == model.RoleAdmin {
				want = []int{http.StatusConflict, http.StatusBadRequest} // This server has no file.
			}
			if status, reply := r.send(secretOf(role), method, path, nil); !slices.Contains(want, status) || strings.Contains(reply, secretOf(role)) {
				t.Errorf("%s as %s: %d %s; want one of %v, and no secret", route, role, status, reply, want)
			}
		}
	}
}

func TestFirstStartWritesAnAdminTokenThatLasts(t *testing.T) {
	t.Parallel()
	cfg := must(config.Parse("[server]\nlisten = '127.0.0.1:0'", t.TempDir()))(t)
	check(t, must(Start(cfg, Options{}))(t).Close())
	equal(t, "mode", must(os.Stat(cfg.Server.AdminTokenPath()))(t).Mode(), fs.FileMode(0o600))
	secret := strings.TrimSpace(readFile(t, cfg.Server.DataDir, "admin.token"))

	server := must(Start(cfg, Options{}))(t)
	defer server.Close()
	equal(t, "role", must(client.New(server.URL(), secret).Session(t.Context()))(t).Role, model.RoleAdmin)
}
