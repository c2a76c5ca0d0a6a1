package server

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/model"
)

func TestClusterPickFromSubmitToCallback(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	job := c.running(c.rule, "p")
	equal(t, "callbackUrl", job.CallbackURL, c.Server()+"/api/package/callback")
	contains(t, job.json, `"attempt":1`, `"conditionType":"normal"`, `"selectFields":["user_id","mobile"]`, `"distinctFields":["mobile"]`, `"hasHead":true`, "visits")
	submitted := job.json + fmt.Sprint(c.sim.Executions())
	for _, secret := range []string{azkabanPassword, string(c.config.FTP.Password), "secret-of-"} {
		if strings.Contains(submitted, secret) {
			t.Errorf("what was submitted holds the secret %q", secret)
		}
	}
	equal(t, "the stored execid", c.detail(job.PackageCode).Attempts[0].Execution.ExecID, 1)

	fmt.Fprintln(job.log, `<read> "北京" 13800001111`)
	log := must(c.JobLog(c.ctx, job.PackageCode, 0))(t)
	contains(t, log.Status+log.Text, "RUNNING", `<read> "北京"`)
	equal(t, "a phone in the log", strings.Contains(log.Text, "13800001111"), false)

	pkg := c.deliver(job, visitorsFile, 2)
	equal(t, "file", c.file(pkg), visitorsFile)
	equal(t, "people", pkg.PeopleNumber, 2)
	equal(t, "final name", pkg.FTPPath, "/packages/"+string(pkg.PackageCode)+".csv")
	c.callBack(strings.Replace(job.success(2), "{", `{"theirOwn": 1, `, 1), http.StatusOK, `"pullStatus":3`)
	c.callBack(job.failure("after all"), http.StatusConflict)
	equal(t, "history after late callbacks", c.detail(job.PackageCode).History, pkg.History)
	c.leavesOnly(pkg)
}

func TestBadCallbacksChangeNothing(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	job, other := c.running(c.rule, "p"), c.running(c.rule, "other")
	good := job.success(2)
	with := func(old, changed string) string { return strings.Replace(good, old, changed, 1) }
	c.callBack(good, http.StatusBadRequest, "no file", job.FTPPath)
	c.upload(job.FTPPath, visitorsFile)
	c.upload(other.FTPPath, visitorsFile)
	for secret, want := range map[string]int{"": 401, "mistyped": 401, secretOf(model.RoleOperator): 403} {
		status, _ := c.send(secret, http.MethodPost, "/api/package/callback", strings.NewReader(good))
		equal(t, "with the token "+secret, status, want)
	}
	c.callBack(with(string(job.PackageCode), "nobody"), http.StatusNotFound, "nobody")
	c.callBack(with(job.FTPPath, other.FTPPath), http.StatusBadRequest, "ftpPath")
	c.callBack(with(job.FTPPath, ""), http.StatusBadRequest, "ftpPath")
	c.callBack(with(`"success": true,`, ""), http.StatusBadRequest, "success")
	c.callBack(with(`"attempt": 1`, `"attempt": 2`), http.StatusConflict, "attempt")
	c.callBack(job.success(-1), http.StatusBadRequest, "peopleNumber")
	c.callBack(good[:30], http.StatusBadRequest)
	local := c.picked(c.generate(c.addRule(everyone), "local"))
	c.callBack(fmt.Sprintf(`{"packageCode": %q, "success": false}`, local.PackageCode), http.StatusConflict)

	equal(t, "status", c.detail(job.PackageCode).PullStatus, 2)
	equal(t, "the good callback's file", c.file(c.deliver(job, visitorsFile, 2)), visitorsFile)
}

func TestUnfitFileFailsTheAttempt(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	for i, file := range []struct{ content, remark string }{
		{"user_id,mobile\n1,13800001111\n", "cluster.count:"},
		{visitorsFile + "3,13800003333\n", "cluster.count:"},
		{"", "cluster.file:"},
		{"user_id,mobile\n1,13800001111\n2\n", "cluster.file:"},
		{"user_id,mobile\n1,13800001111\n2,\"138000", "cluster.file:"},
		{"1,13800001111\n2,13800002222\n", "cluster.file:"},
	} {
		job := c.running(c.rule, fmt.Sprint("p", i))
		c.upload(job.FTPPath, file.content)
		c.callBack(job.success(2), http.StatusOK)
		job.exit <- nil
		contains(t, c.failed(job.PackageCode, 1).Remark, file.remark)
	}
	c.leavesOnly()
}

func TestFailureIsRetriedAndItsAttemptIsThenOld(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	lasting := c.running(c.rule, "lasting")
	c.callBack(lasting.failure("no such table"), http.StatusOK, `"pullStatus":4`, "no such table")
	equal(t, "settled", c.detail(lasting.PackageCode).Settled(), true)

	first := c.running(c.rule, "passing")
	c.callBack(first.failure("lost an executor; retry"), http.StatusOK)
	c.callBack(first.failure("lost an executor; retry"), http.StatusOK)
	c.clock.Advance(time.Minute)
	second := c.nextJob()
	equal(t, "attempt", second.Attempt, 2)
	c.upload(second.FTPPath, visitorsFile)
	c.callBack(first.success(2), http.StatusConflict, "attempt")
	c.callBack(strings.Replace(second.success(2), `"attempt": 2`, `"attempt": 1`, 1), http.StatusConflict)
	c.leavesOnly(c.deliver(second, visitorsFile, 2))
}

func TestCallbackBeforeTheSubmitsReply(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	release := c.sim.HoldNextReply()
	defer release()
	code := c.generate(c.rule, "p")
	job := c.nextJob()
	equal(t, "status while submitting", c.detail(code).PullStatus, 1)
	c.upload(job.FTPPath, visitorsFile)
	c.callBack(job.success(2), http.StatusOK)
	release()
	pkg := c.picked(code)
	equal(t, "file", c.file(pkg), visitorsFile)
	equal(t, "execid", must(c.JobLog(c.ctx, code, 1))(t).ExecID, 1)
	c.leavesOnly(pkg)
	equal(t, "submits and cancels", []int{c.sim.Calls("executeFlow"), c.sim.Calls("cancelFlow")}, []int{1, 0})
}

func TestCallbackListenServesOnlyExecutors(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	check(t, c.server.Close())
	c.config.Server.CallbackListen = "127.0.0.1:0"
	c.serve(t)
	job := c.running(c.rule, "p")
	second := newCaller(t, strings.TrimSuffix(job.CallbackURL, "/api/package/callback"))
	for _, route := range c.server.routes() {
		want := map[string]int{
			"/healthz": http.StatusOK, "/api/package/callback": http.StatusBadRequest, "/api/package/pushResult": http.StatusBadRequest,
			"/api/packageManager/receive": http.StatusBadRequest, "/api/ruleManager/outGenerate": http.StatusBadRequest,
			"/api/strategy/decide": http.StatusBadRequest, "/api/policy/unsubscribe": http.StatusBadRequest, "/api/message/add": http.StatusBadRequest,
			"/api/profile/update": http.StatusOK, "/api/route/ingest": http.StatusBadRequest,
		}[route.path]
		if want == 0 {
			want = http.StatusNotFound
		}
		status, _ := second.send(secretOf(model.RoleAdmin), route.method, route.path, nil)
		equal(t, route.path, status, want)
	}
	c.upload(job.FTPPath, visitorsFile)
	status, _ := second.send("", http.MethodPost, "/api/package/callback", strings.NewReader(job.success(2)))
	equal(t, "without a token", status, http.StatusUnauthorized)
	second.callBack(job.success(2), http.StatusOK)
	equal(t, "file", c.file(c.picked(job.PackageCode)), visitorsFile)
}
