package server

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"crowdpick/internal/model"
)

// queuedCut has a package of 1 to 6, and its three parts in the paused queue.
func queuedCut(t *testing.T) (r *rig, gate *uploadGate, whole model.PackageCode, parts []model.PackageCode) {
	gate = newUploadGate(t)
	r = onCrowd(t, gate.section)
	whole = r.picked(r.span("whole", 1, 6)).PackageCode
	must(r.PauseQueue(r.ctx, model.OperationsQueue))(t)
	return r, gate, whole, r.operate("cutPackage", `{"packageCode": %q, "by": "size", "size": 2}`, whole)
}

func TestOnePartIsCancelledAndRetriedAlone(t *testing.T) {
	t.Parallel()
	r, gate, whole, parts := queuedCut(t)
	equal(t, "ahead of the last", *must(r.Package(r.ctx, parts[2]))(t).Ahead, 2)
	r.refuses(409, "still needed", "delete", `{"packageCode": %q}`, whole)
	must(r.Cancel(r.ctx, parts[1]))(t)
	must(r.ResumeQueue(r.ctx, model.OperationsQueue))(t)
	r.holds(parts[0], "1 2")
	r.holds(parts[2], "5 6")
	staysFailed(t, r.failed(parts[1], 1), model.FailureCancelled)

	must(r.Retry(r.ctx, parts[1]))(t)
	r.holds(parts[1], "3 4")
	must(r.DeletePackage(r.ctx, whole))(t)
	r.keepsOnly(gate.root, parts...)
}

func TestRetryOfAPartLeavesItsUploadingSiblingAlone(t *testing.T) {
	t.Parallel()
	r, gate, whole, parts := queuedCut(t)
	first, refuse := gate.hold(t, string(parts[0]))
	last, release := gate.hold(t, string(parts[2]))
	must(r.ResumeQueue(r.ctx, model.OperationsQueue))(t)
	first()
	last()
	equal(t, "stage", must(r.Package(r.ctx, parts[2]))(t).Progress.Stage, model.StageUploading)
	refuse(os.ErrClosed)
	r.failed(parts[0], 1)
	r.refuses(409, "still needed", "delete", `{"packageCode": %q}`, whole)
	r.clock.Advance(time.Minute)
	r.holds(parts[0], "1 2")
	release(nil)
	r.holds(parts[1], "3 4")
	equal(t, "attempts of the sibling", r.holds(parts[2], "5 6").Attempt, 1)
	r.keepsOnly(gate.root, append(parts, whole)...)
}

func TestCutGoesOnAfterARestartBetweenParts(t *testing.T) {
	t.Parallel()
	r, gate, whole, parts := queuedCut(t)
	reached, release := gate.hold(t, string(parts[2]))
	must(r.ResumeQueue(r.ctx, model.OperationsQueue))(t)
	r.picked(parts[0])
	r.picked(parts[1])
	reached()
	check(t, r.server.Close())
	release(os.ErrClosed)
	r.serve(t)
	equal(t, "events", events(r.holds(parts[2], "5 6")), "queued started interrupted retried started picked")
	equal(t, "events of a finished part", events(r.holds(parts[0], "1 2")), "queued started picked")
	r.keepsOnly(gate.root, append(parts, whole)...)
}

func TestCancellingEveryPartLeavesNoSpool(t *testing.T) {
	t.Parallel()
	r, gate, whole, parts := queuedCut(t)
	first, _ := gate.hold(t, string(parts[0]))
	second, _ := gate.hold(t, string(parts[1]))
	must(r.ResumeQueue(r.ctx, model.OperationsQueue))(t)
	first()
	second()
	for _, i := range []int{2, 1, 0} {
		must(r.Cancel(r.ctx, parts[i]))(t)
	}
	r.keepsOnly(gate.root, whole)
}

func TestAlteredOrDeletedInputFailsThePart(t *testing.T) {
	t.Parallel()
	r, gate, whole, parts := queuedCut(t)
	check(t, os.WriteFile(filepath.Join(gate.root, r.picked(whole).FTPPath), []byte("user_id,mobile\n1,\n"), 0o600))
	must(r.ResumeQueue(r.ctx, model.OperationsQueue))(t)
	for _, part := range parts {
		staysFailed(t, r.failed(part, 1), model.FailureError, "file.changed: ")
	}
	must(r.DeletePackage(r.ctx, whole))(t)
	must(r.Retry(r.ctx, parts[0]))(t)
	staysFailed(t, r.failed(parts[0], 2), model.FailureError, "input.deleted: ", string(whole))
	r.keepsOnly(gate.root)
}
