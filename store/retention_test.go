package store

import (
	"fmt"
	"testing"
	"time"

	"crowdpick/internal/model"
)

func (r *rig) received(name string) model.PackageCode {
	reservation := must(r.Reserve(name))(r.t)
	return must(r.Receive(operator, model.Package{PackageCode: reservation.PackageCode, PackageName: name}, reservation))(r.t).PackageCode
}

func TestRetentionGoesThroughManyBatches(t *testing.T) {
	r := newRig(t)
	const old = 2*sweepBatch + 1
	for i := range old {
		r.received(fmt.Sprint(i))
	}
	r.clock.Advance(time.Hour)
	young := r.received("young")
	r.clock.Advance(24 * time.Hour)
	want := map[model.RemovalKind]int{model.RemovePackage: old, model.RemoveAudit: old + 1}
	for _, dry := range []bool{true, false} {
		equal(t, "removed", must(r.Expire(t.Context(), Sweep{Retention: model.Retention{Packages: "1d", History: "1d"}, DryRun: dry}))(t).Removed, want)
	}
	left := must(r.Packages(model.PackageFilter{}))(t).Items
	equal(t, "left", fmt.Sprint(len(left), left[0].PackageCode), fmt.Sprint(1, young))
}

func TestWhatBecomesNeededDuringASweepStays(t *testing.T) {
	r := newRig(t)
	code := r.received("old")
	r.clock.Advance(48 * time.Hour)
	w := &sweep{Sweep: Sweep{Retention: model.Retention{Packages: "1d"}}, needs: must(view(r.Store, (*txn).gatherNeeds))(t), planned: map[serial]model.RemovalKind{}}
	w.report.Kept = map[model.RemovalKind]int{}
	rule := named("late")
	rule.RuleCondition = fmt.Appendf(nil, `[{"packageCode": %q}]`, code)
	must(r.AddRule(operator, rule, nil))(t)
	check(t, w.remove(r.Store, bucketPackages, []uint64{uint64(serialOf(code))}, w.judgePackage))
	equal(t, "kept for", w.report.Items[0].KeptFor, `rule "late" names it`)
	must(r.Package(code))(t)
}
