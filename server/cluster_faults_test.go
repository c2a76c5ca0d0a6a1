package server

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/model"
)

func TestEachProjectIsOneSlot(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	first, second := c.running(c.rule, "first"), c.running(c.rule, "second")
	third := c.generate(c.rule, "third")
	equal(t, "projects", []string{first.project, second.project}, []string{"pick_1", "pick_2"})
	queue := c.flowQueue()
	equal(t, "slots, running and waiting", []int{queue.Slots, len(queue.Running), queue.WaitingTotal}, []int{2, 2, 1})

	// The callback frees the slot although its job has not exited, and although the session has died.
	c.sim.DropSessions()
	c.upload(second.FTPPath, visitorsFile)
	c.callBack(second.success(2), http.StatusOK)
	next := c.nextJob()
	equal(t, "the next", []string{string(next.PackageCode), next.project}, []string{string(third), "pick_2"})
}

func TestPackagesKeepTheirPlaceWhileAzkabanRefuses(t *testing.T) {
	t.Parallel()
	for why, refuse := range map[string]func(c *clusterRig, on bool){
		"queue capacity": func(c *clusterRig, on bool) { c.sim.SetQueueFull(on) },
		"is locked": func(c *clusterRig, on bool) {
			c.sim.SetLocked("pick_1", "pick", on)
			c.sim.SetLocked("pick_2", "pick", on)
		},
		"azkaban.down": func(c *clusterRig, on bool) {
			if c.sim.Down(); !on {
				check(c.t, c.sim.Up())
			}
		},
	} {
		t.Run(why, func(t *testing.T) {
			t.Parallel()
			c := startCluster(t)
			refuse(c, true)
			codes := []model.PackageCode{c.generate(c.rule, "a"), c.generate(c.rule, "b"), c.generate(c.rule, "c")}
			var queue model.Queue
			blocked := func() bool {
				queue = c.flowQueue()
				return strings.Contains(queue.Blocked, why) && len(queue.Waiting) == 3
			}
			c.poll("the queue says why", blocked)
			c.clock.Advance(3 * time.Hour)
			c.poll("the queue still says why", blocked)
			for i, code := range codes {
				pkg := c.detail(code)
				equal(t, "place", queue.Waiting[i].PackageCode, code)
				equal(t, "status, attempt and retries", []int{int(pkg.PullStatus), pkg.Attempt, pkg.Retries}, []int{1, 1, 0})
			}

			refuse(c, false)
			c.pollsUntil("two run", func() bool { return c.detail(codes[0]).PullStatus == 2 && c.detail(codes[1]).PullStatus == 2 })
			equal(t, "the last one's status", c.detail(codes[2]).PullStatus, 1)
			c.poll("the queue is no longer blocked", func() bool { return c.flowQueue().Blocked == "" })
			equal(t, "file", c.file(c.deliver(c.nextJob(), visitorsFile, 2)), visitorsFile)
		})
	}
}

func TestRefusedLoginBlocksAndUnknownProjectFails(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	check(t, c.server.Close())
	c.config.Azkaban.Password = "mistyped"
	c.serve(t)
	code := c.generate(c.rule, "p")
	c.poll("the queue says why", func() bool { return strings.Contains(c.flowQueue().Blocked, "azkaban.password") })
	equal(t, "status", c.detail(code).PullStatus, 1)

	check(t, c.server.Close())
	c.config.Azkaban.Password = azkabanPassword
	c.config.Azkaban.Flows["pick"].Projects[0] = "missing"
	c.serve(t)
	contains(t, c.pollsUntilSettled(code).Remark, "azkaban.refused:", "azkaban install")
}

func TestExecutionThatEndsWithoutACallback(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	failed := c.running(c.rule, "failed")
	fmt.Fprint(failed.log, strings.Repeat("an early line\n", 1000), "OutOfMemoryError in <stage 3>\n")
	c.upload(failed.FTPPath, visitorsFile)
	failed.exit <- errors.New("exit status 137")
	pkg := c.pollsUntilSettled(failed.PackageCode)
	contains(t, pkg.Remark, "azkaban.failed:", "FAILED", "OutOfMemoryError in <stage 3>", "exit status 137")
	equal(t, "status", pkg.PullStatus, 4)

	killed := c.running(c.rule, "killed")
	c.sim.Kill(killed.id)
	contains(t, c.pollsUntilSettled(killed.PackageCode).Remark, "azkaban.failed:", "KILLED", "Kill has been called")

	fileless := c.running(c.rule, "no file")
	fileless.exit <- nil
	contains(t, c.pollsUntilSettled(fileless.PackageCode).Remark, "azkaban.failed:", fileless.FTPPath)

	silent := c.running(c.rule, "silent")
	c.upload(silent.FTPPath, visitorsFile)
	silent.exit <- nil
	pkg = c.pollsUntilSettled(silent.PackageCode)
	equal(t, "file", c.file(pkg), visitorsFile)
	c.callBack(silent.success(2), http.StatusOK)
	c.leavesOnly(pkg)
}

func TestRunningExecutionOutlastsAFaultOfAzkabansDatabase(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	job := c.running(c.rule, "p")
	c.sim.SetDatabaseAway(true)
	before := c.sim.Calls("fetchexecflow")
	c.pollsUntil("it was denied some times", func() bool { return c.sim.Calls("fetchexecflow") > before+5 })
	c.sim.SetDatabaseAway(false)
	c.upload(job.FTPPath, visitorsFile)
	job.exit <- nil
	equal(t, "file", c.file(c.pollsUntilSettled(job.PackageCode)), visitorsFile)
}

func TestLostSubmitRunsOnce(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	for i, lose := range []func(){c.sim.LoseNextReply, c.sim.LoseNextSubmit} {
		lose()
		code := c.generate(c.rule, fmt.Sprint("p", i))
		c.pollsUntil("it runs", func() bool { return c.detail(code).PullStatus == 2 })
		pkg := c.deliver(c.nextJob(), visitorsFile, 2)
		equal(t, "attempts, execid and executions", []int{len(pkg.Attempts), int(pkg.Attempts[0].Execution.ExecID), len(c.sim.Executions())}, []int{1, i + 1, i + 1})
	}
}

func TestRestartFollowsExecutionsInsteadOfRerunning(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	known := c.running(c.rule, "known")
	defer c.sim.HoldNextReply()()
	c.generate(c.rule, "stopped while submitting")
	unknown := c.nextJob()
	check(t, c.server.Close())
	c.upload(known.FTPPath, visitorsFile)
	known.exit <- nil

	c.serve(t)
	first := c.pollsUntilSettled(known.PackageCode)
	c.pollsUntil("the other is found", func() bool { return c.detail(unknown.PackageCode).PullStatus == 2 })
	for _, pkg := range []model.Package{first, c.deliver(unknown, visitorsFile, 2)} {
		equal(t, "file", c.file(pkg), visitorsFile)
		equal(t, "attempt", pkg.Attempt, 1)
	}
	equal(t, "submits and cancels", []int{c.sim.Calls("executeFlow"), c.sim.Calls("cancelFlow")}, []int{2, 0})
}

func TestTimeoutAndCancelKillTheExecution(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	slow := c.running(c.rule, "slow")
	c.upload(slow.FTPPath, visitorsFile)
	c.clock.Advance(2 * time.Hour)
	equal(t, "kind", c.failed(slow.PackageCode, 1).FailureKind, model.FailureTimeout)
	c.executionEnds(slow, "KILLED")
	c.callBack(slow.success(2), http.StatusConflict)

	unwanted := c.running(c.rule, "cancelled while Azkaban is down")
	c.sim.Down()
	must(c.Cancel(c.ctx, unwanted.PackageCode))(t)
	check(t, c.sim.Up())
	c.pollsUntil("it is killed", func() bool { return c.sim.Executions()[unwanted.id-1].Status == "KILLED" })

	release := c.sim.HoldNextReply()
	code := c.generate(c.rule, "cancelled while submitting")
	early := c.nextJob()
	must(c.Cancel(c.ctx, code))(t)
	release()
	c.executionEnds(early, "KILLED")
	c.leavesOnly()
}
