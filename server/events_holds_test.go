package server

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"crowdpick/internal/model"
	"crowdpick/internal/testenv"
)

const ofRoutes = `"line": "crowdpick", "bizType": "route", `

func (c caller) inputWhen(name model.InputName, wanted func(model.RouteInput) bool) (input model.RouteInput) {
	c.t.Helper()
	c.poll("input "+string(name)+" is as wanted", func() bool {
		inputs := must(c.RouteInputs(c.ctx))(c.t).Items
		input = inputs[slices.IndexFunc(inputs, func(in model.RouteInput) bool { return in.Input == name })]
		return wanted(input)
	})
	return input
}

// bulkyEvents have 10 KiB each.
func bulkyEvents(from, to int) (events []string) {
	for n := from; n < to; n++ {
		events = append(events, fmt.Sprintf(`{"n":%d,"pad":%q}`, n, strings.Repeat("x", 10<<10)))
	}
	return events
}

func TestARouteThatNeedsTheStoreHoldsWhileItsGroupIsShared(t *testing.T) {
	t.Parallel()
	kafka, hook := testenv.Kafka(t, "events", kfake.GroupMinSessionTimeout(time.Second)), newEventHook(t)
	sections := []string{hook.section(), kafka.TOML("main"), "[routes]\nsession_timeout = '1s'\n[routes.inputs.'main/events']\nfrom_oldest = true"}
	r := start(t, sections...)
	must(r.AddRoute(r.ctx, model.Route{RouteSpec: model.RouteSpec{Name: "a", Input: "main/events", Condition: "true", Output: "hook", Limit: &model.RouteLimit{Daily: 99}}}))(t)
	kafka.Produce(t, "events", numberedEvents(0, 10)...)
	hook.hasAll(r.caller, 10)

	other := start(t, sections...)
	other.hookRoute("plain", "main/events", "true")
	other.inputWhen("main/events", func(in model.RouteInput) bool { return strings.Contains(in.Problem, "does not share the group") })

	// A member that is no server of ours stays. It reads another topic, so that all events still come here.
	check(t, kafka.Cluster.CreateTopic("else", 1, nil))
	stranger := must(kgo.NewClient(kgo.SeedBrokers(kafka.Cluster.ListenAddrs()...), kgo.ClientID("stranger"), kgo.ConsumerGroup("crowdpick.events"), kgo.ConsumeTopics("else")))(t)
	defer stranger.Close()
	r.routeWhen("a", func(s *model.RouteStats) bool { return strings.Contains(s.Problem, `has another member ("stranger"`) })
	kafka.Produce(t, "events", numberedEvents(10, 20)...)
	r.eventsWait("a", 10)
	equal(t, "sent while it is held", len(hook.got()), 10)
	stranger.Close()
	hook.hasAll(r.caller, 20)
	equal(t, "sent in all", len(hook.got()), 20)
	equal(t, "read by the other server", other.dealtWith("plain", 0).In.Total, 0)
}

func TestStrategiesPauseInterruptAndIgnoreOnARoute(t *testing.T) {
	t.Parallel()
	for action, params := range map[model.Action]string{model.ActionPause: `, "params": {"duration": "10m"}`, model.ActionInterrupt: "", model.ActionIgnore: ""} {
		t.Run(string(action), func(t *testing.T) {
			t.Parallel()
			hook := newEventHook(t)
			r := start(t, hook.section())
			r.strategy(fmt.Sprintf(`%s"channel": "hook", "pattern": "webhook.%%", "action": %q%s`, ofRoutes, action, params))
			r.hookRoute("a", "web", "true")
			hook.status.Store(http.StatusForbidden)
			r.sendEvents(numberedEvents(0, 2)...)
			stats := r.routeWhen("a", func(s *model.RouteStats) bool { return s.Waiting+s.Dropped.Total+s.DeadLetters == 2 }).Stats
			hook.status.Store(0)
			r.sendEvents(numberedEvents(2, 3)...)
			if action == model.ActionIgnore {
				equal(t, "dropped", stats.DroppedBy, map[string]int64{"ignored": 2})
				hook.hasAll(r.caller, 1)
				equal(t, "sent", hook.got(), []string{"2"})
				return
			}
			r.clock.Advance(9 * time.Minute)
			r.eventsWait("a", 3)
			contains(t, r.dealtWith("a", 0).Problem, "by strategy ", ", after webhook.refused")
			if r.clock.Advance(time.Minute); action == model.ActionInterrupt {
				r.clock.Advance(24 * time.Hour)
				r.restart(t)
				equal(t, "paused a day later", must(r.Route(r.ctx, model.RouteRef{Name: "a"}))(t).Paused, true)
				must(r.ResumeRoute(r.ctx, model.RouteRef{Name: "a"}))(t)
			}
			hook.hasAll(r.caller, 3)
			equal(t, "sent", hook.got(), []string{"0", "1", "2"})
		})
	}
}

func TestRoutesRaiseAlerts(t *testing.T) {
	t.Parallel()
	hook := newEventHook(t)
	r := start(t, hook.section(), newPager(t).sender("pager"))
	r.tell(model.OwnLine, "pager", "0s", 100)
	r.strategy(ofRoutes + `"pattern": "webhook.%", "action": "interrupt"`)
	r.hookRoute("a", "web", "n > 0")
	hook.status.Store(http.StatusForbidden)
	r.sendEvents(`{"n":1}`, `{"n":"13812345678"}`, `13812345678 oops`)
	var raised []string
	r.poll("three alerts are raised", func() bool {
		r.clock.Advance(time.Second)
		raised = nil
		for _, alert := range must(r.Alerts(r.ctx, model.AlertFilter{}))(t).Items {
			raised = append(raised, fmt.Sprint(alert.Kind, " ", alert.Group, ": ", alert.Text))
		}
		return slices.ContainsFunc(raised, func(text string) bool { return strings.HasPrefix(text, "routeStalled") })
	})
	all := strings.Join(raised, "\n")
	contains(t, all, "routeFailed route a: 1 more", "routeFailed input web: 1 more", "routeStalled route a: interrupted by strategy ")
	equal(t, "a phone is shown", strings.Contains(all, "13812345678"), false)
}

func TestARestoreHoldsRoutes(t *testing.T) {
	t.Parallel()
	hook := newEventHook(t)
	r := start(t, hook.section())
	r.routeTo("live", "hook", `, "limit": {"daily": 1}`)
	r.happen("live", numberedEvents(0, 2)...)
	r.eventsWait("live", 1)
	r.restore(r.backup())
	r.clock.Advance(24 * time.Hour)
	r.happen("live", numberedEvents(2, 3)...)
	r.eventsWait("live", 2)
	contains(t, r.dealtWith("live", 0).Problem, "restored")
	equal(t, "sent while it is held", hook.got(), []string{"0"})
	must(r.ResumeRoute(r.ctx, model.RouteRef{Name: "live"}))(t)
	r.dealtWith("live", 1)
	equal(t, "sent after the release", hook.got(), []string{"0", "1"})
}

func TestASlowOutputHoldsOneBatchAndNoOtherInput(t *testing.T) {
	t.Parallel()
	const events, mostInHand = 1000, 100
	g, hook := newGateway(t), newEventHook(t)
	arrived, letGo := g.stall()
	r := start(t, g.channel(1000), hook.section())
	r.routeTo("slow", "sms", `, "mapping": {"user_id": "string(n)"}`)
	r.hookRoute("quick", "web", "true")
	r.happen("slow", bulkyEvents(0, events)...)
	<-arrived
	r.sendEvents(numberedEvents(0, 50)...)
	hook.hasAll(r.caller, 50)
	slow := r.inputWhen("slow", func(in model.RouteInput) bool { return in.Pressure > 0 })
	equal(t, "all but one batch is still on disk", []any{slow.In.Total <= mostInHand, slow.Lag >= events-mostInHand}, []any{true, true})
	letGo()
	equal(t, "out", r.dealtWith("slow", events).Out.Total, events)
}

func TestAFullDiskShareStopsAnInputAndLosesNothing(t *testing.T) {
	t.Parallel()
	hook := newEventHook(t)
	r := start(t, hook.section(), "[routes]\ndisk_mib = 1")
	ref := model.RouteRef{RouteID: r.hookRoute("a", "web", "true").RouteID}
	refused := func() {
		t.Helper()
		_, err := r.Ingest(r.ctx, "web", strings.NewReader(`{"n":-1}`))
		equal(t, "refusal", model.CodeOf(err), model.CodeUnavailable)
	}
	must(r.PauseRoute(r.ctx, ref))(t)
	r.sendEvents(bulkyEvents(0, 300)...)
	r.inputWhen("web", func(in model.RouteInput) bool {
		return strings.Contains(in.Problem, "waiting events of route a fill 1 MiB")
	})
	refused()
	equal(t, "at most one batch over the share", r.dealtWith("a", 0).Waiting < 180, true)
	must(r.ResumeRoute(r.ctx, ref))(t)
	hook.hasAll(r.caller, 300)
	r.inputWhen("web", func(in model.RouteInput) bool { return in.Lag == 0 })

	equal(t, "dead letters", r.sendEvents(slices.Repeat([]string{strings.Repeat("x", 1<<10)}, 1100)...).DeadLetters, 1100)
	refused()
	must(r.DiscardDeadLetters(r.ctx, model.DeadLetterChoice{All: true}))(t)
	r.sendEvents(`{"n":300}`)
	hook.hasAll(r.caller, 301)
	equal(t, "sent", len(hook.got()), 301)
}
