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

// access says which roles may call which paths. Those without a leading slash are under /api/.
var access = []struct{ roles, method, paths string }{
	{"operator admin", "POST", `audience/delete audience/publish channel/resume hourly/pause hourly/rerun hourly/resume hourly/run load/cancel load/pause
		load/resume load/retry load/run message/discard packageManager/cancel packageManager/cutPackage packageManager/delete
		packageManager/distinctPackage packageManager/excludePackage packageManager/mergePackage packageManager/priority
		packageManager/retry packageManager/saveByUpload packageManager/setCrowd packageManager/tag packageManager/transfer
		packageManager/uploadPackage packageSchedule/delete packageSchedule/generate packageSchedule/pause packageSchedule/resume
		packageSchedule/run packageSchedule/update policy/delete policy/deleteList policy/resubscribe policy/save policy/uploadList
		profile/declare profile/delete profile/drop push/cancel push/dismiss push/end push/pause push/release push/reschedule
		push/resume push/retry push/test push/toPackage queue/pause queue/resume route/add route/delete route/discard route/pause
		route/replay route/resume route/test route/update ruleManager/add ruleManager/check ruleManager/delete ruleManager/generate
		ruleManager/update strategy/add strategy/alert/set strategy/alert/test strategy/batch strategy/delete strategy/rollback
		strategy/unknown/dismiss strategy/update`},
	{"viewer operator admin", "GET", `/metrics audience/detail audience/list audit/list changes channel/list exclude/list hourly/detail hourly/dropped hourly/list
		hourly/state load/detail load/list message/list overview packageManager/detail packageManager/list packageManager/log
		packageManager/sample packageSchedule/detail packageSchedule/list person/explain policy/detail policy/list policy/lookup
		policy/sources policy/unsubscribes profile/catalogue profile/detail profile/feed push/detail push/details push/list
		push/setAside queue/list route/deadLetters route/deliveries route/detail route/inputs route/list route/tail
		ruleManager/detail ruleManager/list ruleManager/versions session source/detail source/list strategy/alert/lines
		strategy/alert/list strategy/alert/senders strategy/detail strategy/diff strategy/list strategy/unknown strategy/versions`},
	{"executor operator admin", "POST", `message/add package/pushResult packageManager/receive policy/unsubscribe profile/update route/ingest ruleManager/outGenerate
		strategy/decide`},
	{"viewer operator admin", "POST", `audience/breakdown audience/count packageManager/overlap packageSchedule/preview policy/dryRun push/preview
		ruleManager/preview strategy/replay`},
	{"admin", "GET", `data/backup data/check data/retention`},
	{"operator admin", "GET", `hourly/export packageManager/download push/export`},
	{"admin", "POST", `reload`},
	{"executor admin", "POST", `package/callback`},
	{"lookup viewer operator admin", "GET", `audience/lookup`},
	{"lookup viewer operator admin", "POST", `audience/lookup`},
}

func admittedRoles() map[string][]model.Role {
	admitted := map[string][]model.Role{}
	for _, group := range access {
		for path := range strings.FieldsSeq(group.paths) {
			if path[0] != '/' {
				path = "/api/" + path
			}
			for role := range strings.FieldsSeq(group.roles) {
				admitted[group.method+" "+path] = append(admitted[group.method+" "+path], model.Role(role))
			}
		}
	}
	return admitted
}

func TestEveryRouteAgainstEveryRole(t *testing.T) {
	t.Parallel()
	admitted := admittedRoles()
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
