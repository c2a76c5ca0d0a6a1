package server

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/model"
)

const (
	taggedSMS  = `"tags": ["sms"]`
	withoutSMS = `"tagExcludeCondition": {"tags": ["sms"]}`
	// dedupUpload is in the name under which a tag dedup uploads.
	dedupUpload = ".csv.0.part"
)

func TestTagAndTransferChangeAllOrNoneAndAreAudited(t *testing.T) {
	t.Parallel()
	r := onCrowd(t)
	a, b := r.picked(r.span("a", 1, 2, taggedSMS)).PackageCode, r.picked(r.span("b", 1, 2)).PackageCode
	r.refuses(404, "no package", "tag", `{"packageCodes": [%q, "P9"], "tags": ["lost"]}`, a)
	r.refuses(404, "no package", "transfer", `{"packageCodes": [%q, "P9"], "operator": "lost"}`, a)
	r.refuses(400, "is missing", "tag", `{"packageCodes": [%q]}`, a)
	for range 2 {
		r.operate("tag", `{"packageCodes": [%q, %q], "tags": [" 春 ", "a", "a"], "remove": ["sms"]}`, a, b)
		r.operate("transfer", `{"packageCode": %q, "operator": "ann"}`, a)
	}
	equal(t, "tags and owner", fmt.Sprint(r.picked(a).Tags, r.picked(a).Operator), "[a 春]ann")
	for tag, want := range map[string]int{"春": 2, "sms": 0, "lost": 0} {
		equal(t, "tagged "+tag, len(must(r.Packages(r.ctx, model.PackageFilter{Tag: tag}))(t).Items), want)
	}
	r.picked(r.operate("mergePackage", `{"packageCodes": [%q, %q], "packageName": "m"}`, a, b)[0])
	must(r.DeletePackage(r.ctx, b))(t)
	var log []string
	for _, entry := range must(r.Audit(r.ctx, model.AuditFilter{Page: model.Page{Limit: 6}}))(t).Items {
		equal(t, "by", entry.By, "the-operator")
		log = append(log, fmt.Sprint(entry.Action, " ", entry.Name, " ", entry.Remark))
	}
	equal(t, "audit", log, []string{"package.deleted b ", `package.tagged m [] → [a, 春]; from the deleted "b"`, "package.queued m ", "package.transferred a the-operator → ann", "package.tagged b [] → [a, 春]", "package.tagged a [sms] → [a, 春]"})
}

func TestTagDedupDropsThePeopleOfRecentTaggedPackages(t *testing.T) {
	t.Parallel()
	gate := newUploadGate(t)
	r := onCrowd(t, gate.section)
	old := r.picked(r.span("old", 1, 2, taggedSMS)).PackageCode
	r.clock.Advance(time.Second)
	recent, other := r.picked(r.span("recent", 53, 54, taggedSMS)).PackageCode, r.picked(r.span("other", 5, 5, `"tags": ["sms2"]`)).PackageCode
	r.clock.Advance(7 * 24 * time.Hour)

	pkg := r.holds(r.span("p", 1, 6, `"limit": 5, "tagExcludeCondition": {"tags": ["sms"], "withinDays": 7, "fields": ["mobile"]}`), "1 2 5")
	var statuses []model.PullStatus
	for _, entry := range pkg.History {
		statuses = append(statuses, entry.PullStatus)
	}
	equal(t, "statuses", statuses, []model.PullStatus{1, 2, 3, 5, 6})
	equal(t, "counts", fmt.Sprint(pkg.Counts), "{6 3 map[limit:1 tagged:2] 0 0}")
	side := readFile(t, r.config.Server.DataDir, "drops", filepath.Base(pkg.FTPPath))
	contains(t, side, "key,reason,value\n6,limit,", "\n3,tagged,13000000003\n4,tagged,13000000004\n")
	equal(t, "lines of the side file", strings.Count(side, "\n"), 4)

	anyAge := r.holds(r.span("any age, by key", 1, 4, withoutSMS, `"hasHead": false`), "3 4").PackageCode
	nobody := r.holds(r.span("nobody", 1, 2, withoutSMS), "").PackageCode
	must(r.DeletePackage(r.ctx, nobody))(t)
	r.keepsOnly(gate.root, old, recent, other, pkg.PackageCode, anyAge)
}

func TestTagDedupSparesItsOwnLineagePastADeletedLink(t *testing.T) {
	t.Parallel()
	r := onCrowd(t)
	from := func(parent model.PackageCode, name, keys string) model.PackageCode {
		return r.generate(r.addRule(fmt.Sprintf(`{"ruleName": "r", "quotaCode": "people", "selectFields": ["user_id"], %s,
			"ruleCondition": [{"type": "UNION", "packageCode": %q}]}`, keys, parent)), name)
	}
	r.picked(r.span("stranger", 2, 2, taggedSMS))
	first := r.picked(r.span("first", 1, 4, taggedSMS)).PackageCode
	second := r.picked(r.operate("distinctPackage", `{"packageCodes": [%q]}`, first)[0]).PackageCode
	third := r.picked(from(second, "third", taggedSMS)).PackageCode
	must(r.DeletePackage(r.ctx, second))(t)
	r.holds(from(third, "fourth", withoutSMS), "1 3 4")
}

func TestPackagesFinishingTogetherNeverShareAPerson(t *testing.T) {
	t.Parallel()
	for _, count := range []int{2, 10} {
		r := onCrowd(t, "slots = 10")
		must(r.PauseQueue(r.ctx, "people"))(t)
		var codes []model.PackageCode
		for i := range count {
			codes = append(codes, r.span(fmt.Sprint(i), 3*i, 3*i+19, taggedSMS, withoutSMS))
		}
		must(r.ResumeQueue(r.ctx, "people"))(t)
		var kept []string
		for _, code := range codes {
			kept = append(kept, r.firstColumn(r.until(code, func(pkg model.Package) bool { return pkg.PullStatus == model.PullDistinctFinish }))...)
		}
		slices.Sort(kept)
		equal(t, "rows, and different people", []int{len(kept), len(slices.Compact(kept))}, []int{3*count + 17, 3*count + 17})
	}
}

// heldAtFive has a rival of 1 and 2, and a package of 1 to 5 whose tag dedup waits to upload.
func heldAtFive(t *testing.T) (r *rig, gate *uploadGate, rival, code model.PackageCode, release func(error)) {
	gate = newUploadGate(t)
	r = onCrowd(t, gate.section)
	rival = r.picked(r.span("rival", 1, 2, taggedSMS)).PackageCode
	reached, release := gate.hold(t, dedupUpload)
	code = r.span("p", 1, 5, withoutSMS)
	reached()
	r.unusable(gate, code)
	return r, gate, rival, code, release
}

func (r *rig) unusable(gate *uploadGate, code model.PackageCode) {
	r.t.Helper()
	equal(r.t, "status", must(r.Package(r.ctx, code))(r.t).PullStatus, model.PullDistincting)
	equal(r.t, "under the final name", slices.Contains(filesIn(r.t, gate.root), "packages/"+string(code)+".csv"), false)
	_, err := r.Sample(r.ctx, code, false)
	equal(r.t, "reading it", model.CodeOf(err), model.CodeConflict)
	r.refuses(409, "status 5", "cutPackage", `{"packageCode": %q, "by": "parts", "parts": 2}`, code)
}

func TestRivalThatFinishesDuringATagDedupCounts(t *testing.T) {
	t.Parallel()
	r, gate, rival, code, release := heldAtFive(t)
	late := r.picked(r.span("late", 5, 6, taggedSMS)).PackageCode
	again, finish := gate.hold(t, dedupUpload)
	release(nil)
	again()
	r.unusable(gate, code)
	finish(nil)
	r.holds(code, "3 4")
	r.keepsOnly(gate.root, rival, late, code)
}

func TestCancelAtStatusFiveLeavesNothing(t *testing.T) {
	t.Parallel()
	r, gate, rival, code, release := heldAtFive(t)
	equal(t, "people once cancelled", must(r.Cancel(r.ctx, code))(t).PeopleNumber, 0)
	release(os.ErrClosed)
	r.keepsOnly(gate.root, rival)
	r.serve(t)
	must(r.Retry(r.ctx, code))(t)
	r.holds(code, "3 4 5")
	r.keepsOnly(gate.root, rival, code)
}

func TestTagDedupGoesOnAfterARestart(t *testing.T) {
	t.Parallel()
	r, gate, rival, code, release := heldAtFive(t)
	check(t, r.server.Close())
	release(os.ErrClosed)
	r.serve(t)
	equal(t, "events", events(r.holds(code, "3 4 5")), "queued started picked dedupStarted deduplicated")
	r.keepsOnly(gate.root, rival, code)
}

func TestTagDedupIsRetriedAfterAPassingFailure(t *testing.T) {
	t.Parallel()
	r, gate, rival, code, release := heldAtFive(t)
	release(os.ErrClosed)
	contains(t, r.failed(code, 1).Remark, "ftp.")
	r.clock.Advance(time.Minute)
	r.holds(code, "3 4 5")
	r.keepsOnly(gate.root, rival, code)
}

func TestRivalWithoutTheFieldFailsTheTagDedup(t *testing.T) {
	t.Parallel()
	r := onCrowd(t)
	r.picked(r.span("phones", 1, 2, taggedSMS, `"selectFields": ["mobile"]`))
	staysFailed(t, r.failed(r.span("p", 1, 5, withoutSMS), 1), model.FailureError, "tag.fields: ", `"phones"`, "user_id")
}

func TestRuleCutsItsPackageAfterTheTagDedup(t *testing.T) {
	t.Parallel()
	r := onCrowd(t)
	r.picked(r.span("rival", 2, 3, taggedSMS))
	code := r.span("p", 1, 5, taggedSMS, withoutSMS, `"cut": {"by": "size", "size": 2}`)
	var parts []model.Package
	r.poll("it is cut", func() bool {
		parts = must(r.Packages(r.ctx, model.PackageFilter{Parent: code}))(t).Items
		return len(parts) > 0
	})
	equal(t, "parts", len(parts), 2)
	equal(t, "name", r.holds(parts[1].PackageCode, "1 4").PackageName, "p-1")
	r.holds(parts[0].PackageCode, "5")
	whole := r.holds(code, "1 4 5")
	equal(t, "the whole", fmt.Sprint(whole.Tags, events(whole)), "[sms]queued started picked dedupStarted deduplicated cut")
}

func TestRuleWhoseCutOrTagDedupCannotWorkIsRefused(t *testing.T) {
	t.Parallel()
	r := onCrowd(t)
	for place, keys := range map[string]string{
		"cut.percents":                   `"cut": {"by": "percent", "percents": [50]}`,
		"cut.field":                      `"cut": {"by": "field", "field": "city"}`,
		"tagExcludeCondition.tags":       `"tagExcludeCondition": {}`,
		"tagExcludeCondition.withinDays": `"tagExcludeCondition": {"tags": ["a"], "withinDays": -1}`,
		"tagExcludeCondition.fields":     `"tagExcludeCondition": {"tags": ["a"], "fields": ["email"]}`,
	} {
		status, reply := r.post("/api/ruleManager/add", ruleWhere(`{"Equal": {"user_id": 1}}`, `"selectFields": ["user_id"]`, keys))
		equal(t, reply, status, 400)
		contains(t, reply, place)
	}
}

func TestPackageStaysReadyIfItsRulesCutIsImpossible(t *testing.T) {
	t.Parallel()
	statements, _ := crowd(10, 1<<10)
	r := start(t, onSQLite(t, statements))
	code := r.span("p", 0, model.MaxParts, `"cut": {"by": "size", "size": 1}`)
	r.poll("the cut has been tried", func() bool { return r.picked(code).PendingCut == nil })
	equal(t, "events", events(r.picked(code)), "queued started picked notCut")
	contains(t, r.picked(code).Remark, "cut.failed: ", "1001 parts")
}
