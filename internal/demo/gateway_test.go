package demo

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"crowdpick/internal/model"
)

func TestGatewayAnswersARepeatAlikeAndReachesNobodyAgain(t *testing.T) {
	g := newGateway()
	var messages []message
	for owner := range 1000 {
		messages = append(messages, message{model.DeliveryID(mobileOf(owner)), mobileOf(owner)})
	}
	first, _ := g.take("a", messages)
	if again, _ := g.take("a", messages); len(first.Failed) == 0 || !reflect.DeepEqual(first, again) {
		t.Errorf("got %+v, then %+v", first, again)
	}
	if reached := reachedOnce(t, g); len(reached) != len(messages)-len(first.Failed) {
		t.Errorf("%d reached, and %d of %d failed", len(reached), len(first.Failed), len(messages))
	}
}

func reachedOnce(t *testing.T, g *gateway) map[string]bool {
	t.Helper()
	g.mu.Lock()
	defer g.mu.Unlock()
	phones := map[string]bool{}
	for phone, messages := range g.reached {
		if phones[barePhone.Replace(phone)] = true; messages != 1 {
			t.Fatalf("%s got %d messages", phone, messages)
		}
	}
	return phones
}

func endedPush(t *testing.T, d *Demo, id model.PushID) model.Push {
	t.Helper()
	push := must(d.api.WaitPush(t.Context(), id, func(model.Push) {}))(t)
	if push.PushStatus != model.PushEnded || push.Counts.Failed+push.Counts.Unknown+push.Counts.Pending > 0 {
		t.Fatalf("push %d is at %d with %s: %s%s", id, push.PushStatus, push.Counts, push.Hold, push.Remark)
	}
	return push
}

func TestDemoRetriesOnePushAndDelaysAnother(t *testing.T) {
	d := start(t, Options{Headless: true})
	calls := must(d.uploadCalls(t.Context()))(t)
	for range 2 {
		if err := d.pushCalls(t.Context(), calls.PackageCode); err != nil {
			t.Fatal(err)
		}
	}
	pushes := must(d.api.Pushes(t.Context(), model.PushFilter{}))(t).Items
	if len(pushes) != 2 || pushes[1].PushStatus != model.PushScheduled {
		t.Fatalf("got %+v", pushes)
	}
	sms := endedPush(t, d, pushes[0].PushID)
	if reached := reachedOnce(t, d.gateway); int64(len(reached)) != sms.Counts.Delivered || sms.Counts.Rejected == 0 || sms.Counts.Skipped == 0 {
		t.Errorf("%d reached by %s", len(reached), sms.Counts)
	}
	if !slices.ContainsFunc(sms.History, func(entry model.PushEntry) bool { return entry.PushStatus == model.PushFailed }) {
		t.Errorf("it never failed: %+v", sms.History)
	}

	must(d.api.Reschedule(t.Context(), model.Reschedule{PushID: pushes[1].PushID, DelayedPushTime: "now"}))(t)
	filed := endedPush(t, d, pushes[1].PushID)
	files := must(filepath.Glob(filepath.Join(d.folder.path(ftpFolder), "packages", outboxFolder, "*.csv")))(t)
	if len(files) != 1 {
		t.Fatalf("the outbox holds %v", files)
	}
	if lines := strings.Count(string(must(os.ReadFile(files[0]))(t)), "\n"); int64(lines-1) != filed.Counts.Delivered {
		t.Errorf("%d lines for %s", lines, filed.Counts)
	}
}
