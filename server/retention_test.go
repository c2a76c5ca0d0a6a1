package server

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/client"
	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/store"
)

const fullDay = 24 * time.Hour

// fates gives a dry run's verdicts by kind and name. That of what would be removed is "removed".
func (r *rig) fates(retention model.Retention) map[string]string {
	r.t.Helper()
	fates := map[string]string{}
	for _, item := range must(r.admin().TryRetention(r.ctx, retention))(r.t).Items {
		fates[fmt.Sprint(item.Kind, " ", item.Name)] = cmp.Or(item.KeptFor, "removed")
	}
	return fates
}

// expire removes what is past a retention that the config lacks, files and all.
func (r *rig) expire(retention model.Retention) {
	r.t.Helper()
	must(r.server.store.Expire(r.ctx, store.Sweep{Retention: retention}))(r.t)
	r.poll("the files are removed", func() bool {
		return must(r.server.store.NextTimer(store.TimerCleanup))(r.t) == nil && must(r.server.store.NextTimer(store.TimerForget))(r.t) == nil
	})
	equal(r.t, "findings", r.findings(), "")
}

func TestRetentionRemovesEachKindInItsTimeAndSaysSo(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	r := start(t, g.channel(2), "[retention]\nfiles = '1d'\ndetails = '2d'\npackages = '3d'\nhistory = '4d'")
	pkg := r.picked(r.numbered("two", 1, 2))
	code := pkg.PackageCode
	id := r.ended(r.push(code, "")).PushID
	gone := func(folder string) {
		r.poll(folder+" is empty", func() bool {
			names, _ := filepath.Glob(filepath.Join(r.config.Server.DataDir, folder, "*"))
			return len(names) == 0
		})
	}
	explain := func(code model.PackageCode) (model.Explanation, error) {
		return r.Explain(r.ctx, model.ExplainRequest{Value: "13000000001", PackageCode: code})
	}

	r.clock.Advance(fullDay + time.Hour)
	gone("files/packages")
	gone("drops")
	refusedWith(t, r.Download(r.ctx, pkg, io.Discard), model.CodeRemoved, "", "removed by retention on 2030-03-02")
	refusedWith(t, second(r.SetCrowd(r.ctx, model.SetCrowd{PackageCode: code, Channel: "sms", Again: true})), model.CodeRemoved, "", "removed by retention")
	r.refuses(404, "removed by retention", "cutPackage", `{"packageCode": %q, "by": "parts", "parts": 2}`, code)
	equal(t, "found in the push's copy", must(explain(code))(t).Packages[0].Pushes[0].Outcome, model.OutcomeDelivered)
	r.lacks(code, "13000000009", model.AbsentUntold, "removed by retention")

	r.clock.Advance(fullDay)
	gone("pushes")
	refusedWith(t, second(r.Details(r.ctx, model.DetailsRequest{DeliveryFilter: model.DeliveryFilter{PushID: id}})), model.CodeRemoved, "", "details of push 1")
	refusedWith(t, second(explain(code)), model.CodeRemoved, "", "removed by retention")
	contains(t, strings.Join(must(explain(""))(t).Notes, "\n"), "retention has removed their people: 1", "3 days after")
	equal(t, "counts", must(r.Push(r.ctx, id))(t).Counts.Delivered, 2)

	r.clock.Advance(fullDay)
	r.poll("the package is gone", func() bool { return second(r.Package(r.ctx, code)) != nil })
	refusedWith(t, second(r.Package(r.ctx, code)), model.CodeNotFound, "", "removed by retention on 2030-03-04")

	r.clock.Advance(fullDay)
	r.poll("the first day's audit is gone", func() bool { return !strings.Contains(r.get(model.RoleViewer, "/api/audit/list"), "package.received") })
	refusedWith(t, second(r.Push(r.ctx, id)), model.CodeNotFound, "", "removed by retention on 2030-03-05")
	contains(t, r.get(model.RoleViewer, "/api/audit/list"), "data.expired")
	equal(t, "findings", r.findings(), "")
}

func TestRetentionKeepsThePackagesThatAreStillNeeded(t *testing.T) {
	t.Parallel()
	r := onCrowd(t, newGateway(t).channel(2))
	r.picked(r.span("stale", 1, 2, taggedSMS))
	r.clock.Advance(10 * fullDay)
	r.picked(r.span("tagged", 3, 4, taggedSMS))
	r.picked(r.span("tagged otherwise", 3, 4, `"tags": ["mail"]`))
	deduping := r.addRule(ruleWhere(`{"Equal": {"user_id": 1}}`, `"tagExcludeCondition": {"tags": ["SMS"], "withinDays": 7}`))
	r.addRule(fmt.Sprintf(`{"ruleName": "of", "quotaCode": "people", "ruleCondition": [{"type": "UNION", "packageCode": %q}]}`, r.numbered("named", 1, 2)))
	must(r.PauseQueue(r.ctx, model.OperationsQueue))(t)
	r.operate("mergePackage", `{"packageCodes": [%q, %q], "packageName": "merged"}`, r.numbered("a", 1, 2), r.numbered("b", 3, 4))
	r.push(r.numbered("booked", 1, 2), "2030-04-01 10:00")
	r.clock.Advance(2 * fullDay)
	retention := model.Retention{Packages: "1d"}
	equal(t, "fates", r.fates(retention), map[string]string{
		"package stale": "removed", "package tagged otherwise": "removed",
		"package tagged": `the tag dedup of rule "some" reads it`,
		"package named":  `rule "of" names it`,
		"package a":      `the unfinished package "merged" is made of it`,
		"package b":      `the unfinished package "merged" is made of it`,
		"package merged": "it is unfinished",
		"package booked": "push 1 to sms has not ended",
	})
	r.expire(retention)
	equal(t, "left", len(must(r.Packages(r.ctx, model.PackageFilter{}))(t).Items), 6)
	equal(t, "remark", r.holds(r.generate(deduping, "within its days"), "1").Remark, "")
	contains(t, r.holds(r.span("of any age", 1, 4, withoutSMS), "1 2").Remark, `packages tagged "sms" up to 2030-03-01 were removed by retention`)
}

func TestRetentionKeepsWhatAScheduleJudgesBy(t *testing.T) {
	t.Parallel()
	d := startDailyRuns(t, "", model.FollowingPush{OnlyNewDays: 5})
	for range store.GuardRuns + 2 {
		d.ended(d.run(1, 3))
	}
	must(d.PauseSchedule(d.ctx, d.schedule))(t)
	d.clock.Advance(2*fullDay + time.Hour)
	retention := model.Retention{Packages: "1d", Details: "1d", History: "1d"}
	report := must(d.admin().TryRetention(d.ctx, retention))(t)
	delete(report.Removed, model.RemoveAudit)
	// The pushes of the last three runs are within the five days.
	equal(t, "removed", report.Removed, map[model.RemovalKind]int{model.RemovePackage: 2, model.RemovePush: 2, model.RemoveDetails: 7})
	equal(t, "kept", report.Kept, map[model.RemovalKind]int{model.RemovePackage: 10, model.RemoveDetails: 3})
	d.expire(retention)

	last := must(d.Schedule(d.ctx, d.schedule))(t).Runs[0].PackageCode
	for _, days := range []int{9, 30} {
		id := must(d.SetCrowd(d.ctx, model.SetCrowd{PackageCode: last, Again: true, OnlyNewDays: days}))(t).PushID
		contains(t, d.pushAt(id, model.PushFailed, 1).Remark, "who is new cannot be told", "removed by retention")
		d.act(client.PushEnd, id)
	}
	equal(t, "contacts", d.contacts(), "1 1 2 2 3 3")
}

func TestASecondPushOfARelativeIsRefusedWhateverRetentionRemoves(t *testing.T) {
	t.Parallel()
	r := start(t, newGateway(t).channel(2))
	merge := func(name string, of model.PackageCode) model.PackageCode {
		return r.picked(r.operate("mergePackage", `{"packageCodes": [%q, %q], "packageName": %q}`, of, r.numbered(name+"'s other", 9, 9), name)[0]).PackageCode
	}
	pushed := r.numbered("pushed", 1, 4)
	r.ended(r.push(pushed, ""))
	r.clock.Advance(2 * fullDay)
	child := merge("child", pushed)
	retention := model.Retention{Packages: "1d", Details: "1d", History: "1d"}
	r.expire(retention)
	equal(t, "fates", r.fates(retention), map[string]string{
		"package pushed": "it ties a kept package to an earlier push",
		"details pushed": `it guards package "child" against a second push`,
	})
	refusedWith(t, second(r.SetCrowd(r.ctx, model.SetCrowd{PackageCode: merge("grandchild", child), Channel: "sms"})), model.CodeConflict, "again", "4 of the 5")

	r.clock.Advance(2 * fullDay)
	r.expire(retention)
	equal(t, "files", r.leftovers(), nil)
}

func TestRetentionKeepsThePackagesThatLoadsRead(t *testing.T) {
	t.Parallel()
	r := onCrowd(t)
	byCode, byPath := r.numbered("by code", 1, 2), r.numbered("by path", 1, 2)
	r.numbered("stale", 1, 2)
	check(t, r.server.Close())
	loads := fmt.Sprintf("[loads.a]\nfrom.package = %q\n[loads.b]\nfrom.file = 'ftp:/%s.csv'", byCode, byPath)
	r.config.Loads = must(config.Parse(loads, t.TempDir()))(t).Loads
	r.serve(t)
	r.clock.Advance(2 * fullDay)
	equal(t, "fates", r.fates(model.Retention{Packages: "1d"}), map[string]string{
		"package by code": "load a names it", "package by path": "load b names it", "package stale": "removed",
	})
}
