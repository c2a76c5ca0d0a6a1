package server

import (
	"bytes"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/client"
	"crowdpick/internal/clock"
	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/upkeep"
	"crowdpick/store"
)

var writeFolder = flag.Bool("write-folder", false, "write this format's data folder to testdata")

func keptFolder(format int) string {
	return filepath.Join("testdata", fmt.Sprintf("format%d.tar.gz", format))
}

// The pushes of a kept folder, in the order in which they are made.
const (
	keptPaused model.PushID = iota + 1
	keptEnded
	keptFailed
	keptAwaiting
	keptScheduled
	keptCancelled
	keptOfSchedule
)

func keptConfig(t *testing.T, g *gateway) []string {
	return []string{onSQLite(t, madeUpPeople), "channel = 'sms'", g.channel(2), "[push]\nretry_max = 0"}
}

// writeKeptFolder leaves the clock at 2030-03-01 18:00 in Shanghai.
func writeKeptFolder(t *testing.T) {
	g := newGateway(t)
	r := start(t, keptConfig(t, g)...)
	r.halfPushed(g)
	ended := r.numbered("ended", 11, 12)
	r.ended(r.push(ended, ""))
	g.always(reaction{failed: map[string]bool{"22": true}})
	r.pushAt(r.push(r.numbered("failed", 21, 22), ""), model.PushFailed, 1)
	g.always(reaction{status: http.StatusAccepted})
	r.pushAt(r.push(r.numbered("awaiting", 31, 32), ""), model.PushSucceeded, 1)
	g.always(reaction{})
	booked := r.numbered("booked", 41, 42)
	r.push(booked, "2030-03-01 18:30")
	r.act(client.PushCancel, r.push(r.numbered("cancelled", 51, 52), "2030-03-01 18:30"))

	r.picked(r.span("tagged", 1, 2, taggedSMS))
	r.holds(r.span("deduplicated", 1, 4, withoutSMS), "3 4")
	r.picked(r.operate("mergePackage", `{"packageCodes": [%q, %q], "packageName": "merged"}`, ended, booked)[0])
	for _, part := range r.operate("cutPackage", `{"packageCode": %q, "by": "parts", "parts": 2}`, ended) {
		r.picked(part)
	}
	must(r.Repack(r.ctx, model.RepackRequest{DeliveryFilter: model.DeliveryFilter{PushID: keptFailed, Outcome: "failed"}, PackageName: "repacked"}))(t)
	schedule := r.daily(model.ScheduleSpec{Time: "18:00", Pushes: []model.FollowingPush{{OnlyNewDays: 7}}})
	r.setClock("2030-03-01T18:00:00+08:00")
	r.ran(schedule, 1)
	r.ended(keptOfSchedule)
	must(r.PauseQueue(r.ctx, "people"))(t)
	r.span("queued", 1, 2)
	check(t, os.MkdirAll("testdata", 0o755))
	check(t, os.WriteFile(keptFolder(store.Format()), r.backup(), 0o644))
}

func TestTheDataFolderOfEveryFormatOpensAndCarriesOn(t *testing.T) {
	t.Parallel()
	if *writeFolder {
		writeKeptFolder(t)
	}
	for format := 1; format <= store.Format(); format++ {
		g := newGateway(t)
		r := &rig{clock: clock.NewFake(time.Date(2030, 3, 1, 10, 0, 0, 0, time.UTC))}
		r.config = must(config.Parse(configText(keptConfig(t, g)...), t.TempDir()))(t)
		must(upkeep.Unpack(t.Context(), bytes.NewReader(must(os.ReadFile(keptFolder(format)))(t)), r.config.Server.DataDir))(t)
		r.serve(t)
		equal(t, "findings", r.findings(), "")
		r.carryOn(g, r.readKept())
		equal(t, "findings afterwards", r.findings(), "")
	}
}

// readKept reads all of a kept folder, and gives its packages by name.
func (r *rig) readKept() map[string]model.Package {
	t, named, origins := r.t, map[string]model.Package{}, map[model.Origin]int{}
	for _, pkg := range must(r.Packages(r.ctx, model.PackageFilter{}))(t).Items {
		if named[pkg.PackageName], origins[pkg.Origin] = pkg, origins[pkg.Origin]+1; pkg.PullStatus.Ready() {
			r.file(pkg)
		}
	}
	equal(t, "origins", fmt.Sprint(origins), "map[cut:2 merge:1 push:1 rule:3 schedule:1 upload:6]")
	equal(t, "merged", strings.Join(r.firstColumn(named["merged"]), " "), "11 12 41 42")
	equal(t, "rules", len(must(r.Rules(r.ctx, model.RuleFilter{}))(t).Items), 4)
	for id, want := range map[model.PushID]string{
		keptPaused: "1: 1 2 3 4", keptEnded: "5: 11 12", keptFailed: "3: 21", keptAwaiting: "2: ", keptScheduled: "4: ", keptCancelled: "0: ", keptOfSchedule: "5: 1 2 4 5",
	} {
		equal(t, fmt.Sprint("push ", id), fmt.Sprintf("%d: %s", must(r.Push(r.ctx, id))(t).PushStatus, r.having(id, model.OutcomeDelivered)), want)
	}
	r.lacks(named["deduplicated"].PackageCode, "2", model.AbsenceStep(model.DropTagged))
	contains(t, r.get(model.RoleViewer, "/api/audit/list"), "package.received")
	return named
}

// carryOn finishes all that a kept folder has left, and expects exactly those to be reached who had not been.
func (r *rig) carryOn(g *gateway, named map[string]model.Package) {
	t := r.t
	r.act(client.PushResume, keptPaused)
	r.act(client.PushRetry, keptFailed)
	r.setClock("2030-03-01T18:30:00+08:00")
	for _, id := range []model.PushID{keptPaused, keptFailed, keptScheduled} {
		r.ended(id)
	}
	nonce := must(r.Push(r.ctx, keptAwaiting))(t).Nonce
	results := fmt.Sprintf(`{"pushId": %d, "results": [{"deliveryId": "%[1]d-%[2]s-1", "success": true}, {"deliveryId": "%[1]d-%[2]s-2", "success": true}]}`, keptAwaiting, nonce)
	equal(t, "delivered by late results", r.report(results).Counts.Delivered, 2)
	refusedWith(t, second(r.SetCrowd(r.ctx, model.SetCrowd{PackageCode: named["merged"].PackageCode, Channel: "sms"})), model.CodeConflict, "again")

	must(r.ResumeQueue(r.ctx, "people"))(t)
	r.holds(named["queued"].PackageCode, "1 2")
	r.setClock("2030-03-02T18:00:00+08:00")
	equal(t, "not new in the schedule's next run", r.ended(keptOfSchedule+1).Counts.Skipped, 4)
	equal(t, "contacts", g.contacts(), "5 6 7 8 22 41 42")
}
