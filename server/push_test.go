package server

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/client"
	"crowdpick/internal/model"
)

func TestOnlyTheFailedAreRetriedUntilTheLimitAndThenByHand(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	r := start(t, g.channel(4), "[push]\nretry_max = 2\nrejected_percent = 20")
	g.always(reaction{failed: map[string]bool{"2": true, "7": true, "9": false}})
	code := r.numbered("ten", 1, 10)
	id := r.push(code, "")
	push := r.pushAt(id, model.PushFailed, 1)
	equal(t, "counts", push.Counts, model.PushCounts{Total: 10, Delivered: 7, Failed: 2, Rejected: 1})
	equal(t, "the package's status", must(r.Package(r.ctx, code))(t).PushStatus, model.PushFailed)
	equal(t, "failed", r.having(id, model.OutcomeFailed), "2 7")
	if reply := r.get(model.RoleViewer, "/api/push/details?pushId=1"); strings.Contains(reply, "13000000002") {
		t.Errorf("a phone is not masked in %s", reply)
	}

	g.always(reaction{failed: map[string]bool{"7": true}})
	for attempt := 2; attempt <= 3; attempt++ {
		r.clock.Advance(time.Minute)
		push = r.pushAt(id, model.PushFailed, attempt)
	}
	equal(t, "stuck", push.Stuck(), true)
	g.always(reaction{})
	r.act(client.PushRetry, id)
	equal(t, "counts", r.ended(id).Counts, model.PushCounts{Total: 10, Delivered: 9, Rejected: 1})
	equal(t, "contacts", g.contacts(), "1 2 3 4 5 6 7 8 10")
	found := must(r.Details(r.ctx, model.DetailsRequest{DeliveryFilter: model.DeliveryFilter{PushID: id, Value: "+86 130 0000 0007"}}))(t)
	equal(t, "tries", found.Items[0].Tries, 4)
}

func TestTooManyRejectedFailThePushAndCanBecomeAPackage(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	r := start(t, g.channel(50))
	g.always(reaction{failed: map[string]bool{"3": false}})
	equal(t, "one in twenty", pushStatuses(r.ended(r.push(r.numbered("twenty", 1, 20), ""))), []model.PushStatus{1, 2, 5})
	id := r.push(r.numbered("nineteen", 1, 19), "")
	contains(t, r.pushAt(id, model.PushFailed, 1).Remark, "push.rejected: 1 of 19")
	refusedWith(t, second(r.ActOnPush(r.ctx, client.PushRetry, id)), model.CodeConflict, "", "nobody to retry")

	filter := model.DeliveryFilter{PushID: id, Outcome: "rejected"}
	made := must(r.Repack(r.ctx, model.RepackRequest{DeliveryFilter: filter, PackageName: "dead"}))(t)
	equal(t, "file", r.file(made), "user_id,mobile\n3,13000000003\n")
	var export strings.Builder
	check(t, r.ExportDetails(r.ctx, model.ExportRequest{DeliveryFilter: filter}, &export))
	contains(t, export.String(), "user_id,mobile,deliveryId,outcome,reason,tries,at\n3,13000000003,2-", ",rejected,no answer from")
}

func TestABatchWithoutAnAnswerGoesAgainUnderItsKey(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	r := start(t, g.channel(2))
	g.always(reaction{status: http.StatusBadGateway})
	id := r.push(r.numbered("ten", 1, 10), "")
	equal(t, "failed", r.pushAt(id, model.PushFailed, 1).Counts.Failed, 10)
	equal(t, "posts before it gave up", g.postCount(), 3)
	g.always(reaction{})
	r.clock.Advance(time.Minute)
	equal(t, "delivered", r.ended(id).Counts.Delivered, 10)
	equal(t, "contacts", g.contacts(), "1 2 3 4 5 6 7 8 9 10")
}

func TestRetryAfterAndTheRateAreObeyed(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	r := start(t, g.channel(50), "rate = 2")
	g.always(reaction{status: http.StatusTooManyRequests, deaf: true, retryAfter: "30"})
	id := r.push(r.numbered("four", 1, 4), "")
	r.pushWhen(id, func(push model.Push) bool {
		return push.Progress != nil && strings.Contains(push.Progress.Waiting, "until 17:00:30")
	})
	g.always(reaction{})
	r.clock.Advance(30 * time.Second)
	r.pushWhen(id, func(push model.Push) bool { return push.Counts.Delivered == 2 })

	r.act(client.PushPause, id)
	r.clock.Advance(time.Minute)
	equal(t, "counts", r.act(client.PushEnd, id).Counts, model.PushCounts{Total: 4, Delivered: 2, Skipped: 2})
	equal(t, "contacts", g.contacts(), "1 2")
}

func TestADelayedPushWaitsThroughARestartAndIsHeldIfLate(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	r := start(t, g.channel(50))
	code := r.numbered("first", 1, 2)
	equal(t, "cancelled", r.act(client.PushCancel, r.push(code, "+1h")).PushStatus, model.PushNone)
	onTime, late := r.push(code, "18:00"), r.push(r.numbered("second", 3, 4), "tomorrow 9:00")
	must(r.Reschedule(r.ctx, model.Reschedule{PushID: late, DelayedPushTime: "19:00"}))(t)
	refusedWith(t, second(r.DeletePackage(r.ctx, code)), model.CodeConflict, "", "still needed by push 2")

	r.restartAt("2030-03-01T18:30:00+08:00")
	equal(t, "statuses", pushStatuses(r.ended(onTime)), []model.PushStatus{4, 1, 2, 5})
	r.restartAt("2030-03-02T03:00:00+08:00")
	push := r.held(late)
	equal(t, "status", push.PushStatus, model.PushScheduled)
	contains(t, push.Hold, "push.late:", "8h0m0s late")
	equal(t, "contacts while held", g.contacts(), "1 2")
	r.act(client.PushRelease, late)
	r.ended(late)
	equal(t, "contacts", g.contacts(), "1 2 3 4")
}

func TestASecondPushOfTheSamePeopleNeedsAgain(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	r := start(t, g.channel(50))
	whole := r.numbered("whole", 1, 6)
	parts := r.operate("cutPackage", `{"packageCode": %q, "by": "size", "size": 4}`, whole)
	others := r.operate("cutPackage", `{"packageCode": %q, "by": "size", "size": 3}`, whole)
	for _, code := range append(parts, others...) {
		r.picked(code)
	}
	r.ended(r.push(parts[0], ""))
	for code, overlap := range map[model.PackageCode]string{parts[0]: "4", whole: "4", others[0]: "3", others[1]: "1"} {
		status, reply := r.post("/api/packageManager/setCrowd", `{"channel": "sms", "packageCode": "`+string(code)+`"}`)
		equal(t, "status", status, http.StatusConflict)
		contains(t, reply, `"overlap":`+overlap+"}")
	}
	r.ended(r.push(parts[1], ""))
	r.ended(must(r.SetCrowd(r.ctx, model.SetCrowd{PackageCode: parts[1], Channel: "sms", Again: true}))(t).PushID)
	equal(t, "contacts", g.contacts(), "1 2 3 4 5 5 6 6")

	must(r.DeletePackage(r.ctx, whole))(t)
	grandchild := r.picked(r.operate("cutPackage", `{"packageCode": %q, "by": "size", "size": 2}`, others[0])[0])
	refusedWith(t, second(r.SetCrowd(r.ctx, model.SetCrowd{PackageCode: grandchild.PackageCode, Channel: "sms"})), model.CodeConflict, "again", "2 of the 2")
}

func TestABadPushIsRefusedBeforeAnythingIsSent(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	r := start(t, onSQLite(t, madeUpPeople), g.channel(50), "[channels.mail]\nkind = 'webhook'\nfields = { to = 'email' }\nurl = '"+g.url+"'")
	code := r.numbered("two", 1, 2)
	r.post("/api/queue/pause", `{"queue": "people"}`)
	waiting := r.generate(r.addRule(everyone), "waiting")
	for words, request := range map[string]model.SetCrowd{
		"status 1":           {PackageCode: waiting, Channel: "sms"},
		`"sms"`:              {PackageCode: code, Channel: "smss"},
		"no source":          {PackageCode: code},
		"in the past":        {PackageCode: code, Channel: "sms", DelayedPushTime: "16:00"},
		"is not a time":      {PackageCode: code, Channel: "sms", DelayedPushTime: "soon"},
		`the column "email"`: {PackageCode: code, Channel: "mail"},
		"no rule picked":     {PackageCode: code, Channel: "sms", OnlyNewDays: 3},
	} {
		if _, err := r.SetCrowd(r.ctx, request); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want a refusal with %s", err, words)
		}
	}
	equal(t, "pushes", len(must(r.Pushes(r.ctx, model.PushFilter{}))(t).Items), 0)
}

func TestATestReachesOnlyTheChosenAddress(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	r := start(t, g.channel(50))
	batches := make(chan posted, 1)
	g.reacts(func(batch posted) reaction { batches <- batch; return reaction{} })
	tested := must(r.TestPush(r.ctx, model.PushTest{PackageCode: r.numbered("five", 1, 5), Channel: "sms", To: "13912345678", Rows: 2}))(t)
	equal(t, "sent", tested.Sent, 2)
	for _, row := range (<-batches).Rows {
		equal(t, "phone", row["mobile"], "13912345678")
	}
	equal(t, "contacts", g.contacts(), "test-1 test-2")
}
