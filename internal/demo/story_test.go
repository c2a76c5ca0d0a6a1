package demo

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"crowdpick/internal/model"
	"crowdpick/tui"
)

// tellAll plays the whole story at full speed, and gives how many picks waited while the queues were on screen.
func tellAll(t *testing.T, d *Demo) (waiting int) {
	t.Helper()
	shown, ended := 0, make(chan struct{})
	d.tell(t.Context(), func(ctx context.Context, _ tui.Scene) {
		// No upload ends between the first two scenes, as none does in a demo that is watched.
		if shown++; shown == 1 {
			d.refusal.Lock()
		} else if shown == 2 {
			if queues, err := d.api.Queues(ctx, model.QueueFilter{Queue: "user_info"}); err == nil {
				waiting = queues.Items[0].WaitingTotal
			}
			d.refusal.Unlock()
		}
	}, func() { close(ended) })
	<-ended
	if log := demoLog(t, d); shown != len(d.story()) || strings.Contains(log, "the demo left out") {
		t.Fatalf("%d scenes were shown; the log has:\n%s", shown, log)
	}
	return waiting
}

func demoLog(t *testing.T, d *Demo) string {
	return string(must(os.ReadFile(d.folder.path(logFile)))(t))
}

func heldPushes(t *testing.T, d *Demo) []model.Push {
	pushes := must(d.api.Pushes(t.Context(), model.PushFilter{}))(t).Items
	return slices.DeleteFunc(pushes, func(push model.Push) bool {
		return !strings.HasPrefix(push.Hold, "push.size") || push.Counts.Delivered > 0
	})
}

func TestTheStoryShowsEveryPartAndCanBeToldAgain(t *testing.T) {
	t.Parallel()
	ctx, options := t.Context(), Options{Dir: t.TempDir(), Headless: true}
	d := start(t, options)
	if tellAll(t, d) == 0 {
		t.Error("no pick waited in the queue")
	}
	if pkg := must(d.api.Package(ctx, d.retried))(t); len(pkg.Attempts) != 2 || !pkg.PullStatus.Ready() {
		t.Errorf("the refused pick is at %d after %+v", pkg.PullStatus, pkg.Attempts)
	}
	groups, alerts := must(d.api.UnknownReasons(ctx, model.UnknownFilter{Search: "parcel"}))(t).Items, must(d.api.Alerts(ctx, model.AlertFilter{Line: shippingLine}))(t).Items
	if len(groups) != 1 || groups[0].Count != 3 || len(alerts) != 1 || !strings.Contains(demoLog(t, d), "parcel <*> for <*> was turned away") {
		t.Errorf("the unknown reasons %+v gave the alerts %+v", groups, alerts)
	}
	if held := heldPushes(t, d); len(held) != 1 {
		t.Errorf("held for their size: %+v", held)
	}
	funnel := must(d.api.Pushes(ctx, model.PushFilter{Policy: gentlePolicy}))(t).Items[0].Funnel
	if funnel.Passed == 0 || funnel.Stopped(model.StageUnsubscribed) == 0 || funnel.Stopped(model.StageAway) == 0 {
		t.Errorf("the funnel is %+v", funnel)
	}
	inCart := int64(strings.Count(profileLines(time.Now()).String(), `"in_cart":true`))
	bounded, cancel := context.WithTimeout(ctx, actPatience)
	defer cancel()
	if err := until(bounded, func() (bool, error) {
		audience, err := d.api.Audience(bounded, "Cart popup")
		return audience.People > inCart, err
	}); err != nil || inCart == 0 {
		t.Errorf("the live audience never grew from %d: %v", inCart, err)
	}
	reminder := must(d.api.Route(ctx, model.RouteRef{Name: cartReminder.Name}))(t)
	sent := must(d.api.RouteDeliveries(ctx, model.RouteDeliveryFilter{RouteID: reminder.RouteID}))(t).Items
	if !slices.ContainsFunc(sent, func(delivery model.RouteDelivery) bool { return delivery.Outcome == model.OutcomeDelivered }) {
		t.Errorf("the reminders are %+v", sent)
	}
	batches := func() int {
		d.gateway.mu.Lock()
		defer d.gateway.mu.Unlock()
		return d.gateway.batches
	}
	pastA500 := batches() + brokenEvery + 1
	if err := until(bounded, func() (bool, error) { return batches() >= pastA500, bounded.Err() }); err != nil {
		t.Errorf("the route has stopped sending: %v", err)
	}
	if groups := must(d.api.UnknownReasons(ctx, model.UnknownFilter{}))(t).Items; len(groups) != 2 {
		t.Errorf("the unknown reasons are not only those of shipping and payments: %+v", groups)
	}
	stop(t, d)

	d = start(t, options)
	if tellAll(t, d) == 0 || len(heldPushes(t, d)) != 2 {
		t.Errorf("told again, no pick waited, or these are held: %+v", heldPushes(t, d))
	}
}

func TestTheStoryCanBeReadInTwoMinutesAt80Columns(t *testing.T) {
	const room, actsTake = 80 - len(" > 12/12  "), 15 * time.Second
	var length time.Duration
	for _, s := range new(Demo).story() {
		if length += s.lasts; strings.Count(ansi.Wrap(s.Caption, room, ""), "\n") > 1 {
			t.Errorf("%q takes over two lines", s.Caption)
		}
	}
	if length+actsTake > 2*time.Minute {
		t.Errorf("its scenes last %s", length)
	}
}
