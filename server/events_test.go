package server

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/twmb/franz-go/pkg/kfake"

	"crowdpick/internal/model"
	"crowdpick/internal/testenv"
)

// eventHook is a webhook that keeps the field n of each row that it takes, under its deliveryId.
type eventHook struct {
	url    string
	status atomic.Int64
	// stalls makes it take a batch and never answer. stalled counts those.
	stalls  atomic.Bool
	stalled atomic.Int64
	mu      sync.Mutex
	order   []string
	ids     map[string]string
}

func newEventHook(t *testing.T) *eventHook {
	h := &eventHook{ids: map[string]string{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var batch struct{ Rows []map[string]json.RawMessage }
		if status := h.status.Load(); json.NewDecoder(r.Body).Decode(&batch) != nil || status != 0 {
			w.WriteHeader(max(int(status), http.StatusBadRequest))
			return
		}
		h.mu.Lock()
		for _, row := range batch.Rows {
			h.order, h.ids[string(row["deliveryId"])] = append(h.order, string(row["n"])), string(row["n"])
		}
		h.mu.Unlock()
		if h.stalls.Load() {
			h.stalled.Add(1)
			<-r.Context().Done()
		}
	}))
	t.Cleanup(server.Close)
	h.url = server.URL
	return h
}

func (h *eventHook) section() string {
	return fmt.Sprintf("[channels.hook]\nkind = 'webhook'\nurl = %q\n", h.url)
}

func (h *eventHook) got() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.order)
}

// hasAll waits for so many different events, and checks that a repeat came under its first id.
func (h *eventHook) hasAll(c caller, count int) {
	c.t.Helper()
	c.poll(fmt.Sprint(count, " events have arrived"), func() bool { return len(slices.Compact(slices.Sorted(slices.Values(h.got())))) == count })
	h.mu.Lock()
	defer h.mu.Unlock()
	equal(c.t, "deliveryIds", len(h.ids), count)
}

func numberedEvents(from, to int) (events []string) {
	for n := from; n < to; n++ {
		events = append(events, fmt.Sprintf(`{"n":%d}`, n))
	}
	return events
}

func (c caller) hookRoute(name string, input model.InputName, condition string) model.Route {
	c.t.Helper()
	return must(c.AddRoute(c.ctx, model.Route{RouteSpec: model.RouteSpec{Name: name, Input: input, Condition: condition, Output: "hook"}}))(c.t)
}

func (c caller) sendEvents(lines ...string) model.Ingested {
	c.t.Helper()
	return must(c.Ingest(c.ctx, "web", strings.NewReader(strings.Join(lines, "\r\n"))))(c.t)
}

func (c caller) routeWhen(name string, wanted func(*model.RouteStats) bool) (route model.Route) {
	c.t.Helper()
	c.poll("route "+name+" is as wanted", func() bool {
		route = must(c.Route(c.ctx, model.RouteRef{Name: name}))(c.t)
		return wanted(route.Stats)
	})
	return route
}

func TestEventsPassBadLinesRepeatsAndARestart(t *testing.T) {
	t.Parallel()
	hook := newEventHook(t)
	r := start(t, hook.section())
	_, err := r.AddRoute(r.ctx, model.Route{RouteSpec: model.RouteSpec{Name: "a", Input: "web", Condition: "n == )", Output: "hook"}})
	contains(t, fmt.Sprint(err), "condition: ", "line 1, column 6")
	route := r.hookRoute("a", "web", "car.plate != ''")
	route.Mapping = map[string]string{"n": "user", "pin": "password"}
	must(r.UpdateRoute(r.ctx, route))(t)

	first := `{"eventId":"e1","user":123456789012345678901,"car":{"plate":"A"},"password":"hunter2"}`
	equal(t, "stored", r.sendEvents("\ufeff"+first, `{"user":2}`, `{"mobile":"13812345678" oops`, `{"s":"`+strings.Repeat("x", model.MaxEventBytes)+`"}`, first, `{"user":3,"car":{"plate":"B"}}`),
		model.Ingested{Accepted: 4, DeadLetters: 2})
	stats := r.routeWhen("a", func(s *model.RouteStats) bool { return s.Out.Total == 2 }).Stats
	equal(t, "sent", hook.got(), []string{"123456789012345678901", "3"})
	equal(t, "dropped", stats.DroppedBy, map[string]int64{"repeat": 1})
	shown := r.get(model.RoleViewer, "/api/route/deadLetters") + r.get(model.RoleViewer, "/api/route/tail")
	contains(t, shown, "event.size: ", "event.unreadable: ", "138****5678", `"fate":"out"`)
	equal(t, "a secret is shown", strings.Contains(shown, "hunter2"), false)
	contains(t, r.get(model.RoleViewer, "/metrics"), `route_events_total{route="a",stage="out"} 2`, `input_lag{input="web"}`)
	tested := must(r.TestRoute(r.ctx, model.RouteTest{Route: &model.Route{RouteSpec: model.RouteSpec{Input: "web", Condition: "user == 3"}}}))(t).Items
	equal(t, "the test", []any{len(tested), tested[0].Routes[0].Matched, tested[2].Routes[1].Missing}, []any{4, true, []string{"car.plate"}})

	check(t, r.server.Close())
	r.serve(t)
	r.sendEvents(first, `{"user":4,"car":{"plate":"C"}}`)
	hook.hasAll(r.caller, 3)
	equal(t, "after the restart", hook.got()[2:], []string{"4"})

	// As Windows PowerShell saves it.
	r.sendEvents("\xff\xfe" + strings.Join(strings.Split(`{"user":5,"car":{"plate":"D"}}`, ""), "\x00") + "\x00")
	hook.hasAll(r.caller, 4)
	equal(t, "from UTF-16", hook.got()[3:], []string{"5"})
}

func TestChangesAndPausesLoseAndDoubleNoEvent(t *testing.T) {
	t.Parallel()
	hook := newEventHook(t)
	r := start(t, hook.section())
	route, want := r.hookRoute("a", "web", "true"), []string{}
	ref := model.RouteRef{RouteID: route.RouteID}
	for round := range 12 {
		r.sendEvents(numberedEvents(round*20, round*20+20)...)
		switch round % 3 {
		case 0:
			must(r.PauseRoute(r.ctx, ref))(t)
		case 1:
			route.Condition, route.Version = fmt.Sprint("n > ", -round), 0
			must(r.UpdateRoute(r.ctx, route))(t)
		default:
			r.routeWhen("a", func(s *model.RouteStats) bool { return s.Waiting >= 40 })
			must(r.ResumeRoute(r.ctx, ref))(t)
		}
	}
	for n := range 240 {
		want = append(want, fmt.Sprint(n))
	}
	hook.hasAll(r.caller, 240)
	equal(t, "the order", hook.got(), want)
	must(r.PauseRoute(r.ctx, ref))(t)
	r.sendEvents(`{"n":240}`)
	_, err := r.DeleteRoute(r.ctx, model.DeleteRoute{RouteRef: ref})
	equal(t, "deleting with events waiting", model.CodeOf(err), model.CodeConflict)
	must(r.DeleteRoute(r.ctx, model.DeleteRoute{RouteRef: ref, Discard: true}))(t)
}

func TestFailedEventsAreRetriedThenDeadThenReplayed(t *testing.T) {
	t.Parallel()
	hook := newEventHook(t)
	r := start(t, hook.section())
	must(r.AddStrategy(r.ctx, model.Strategy{StrategySpec: model.StrategySpec{
		Scope: model.OutputName("hook").Scope(), Pattern: "%", Action: model.ActionRetry, Params: json.RawMessage(`{"limit":1,"backoff":"1h"}`),
	}}))(t)
	r.hookRoute("a", "web", "true")
	hook.status.Store(http.StatusInternalServerError)
	r.sendEvents(numberedEvents(0, 3)...)
	r.routeWhen("a", func(s *model.RouteStats) bool { return strings.HasPrefix(s.Problem, "trying again at 18:00:00") })
	r.clock.Advance(time.Hour)
	r.routeWhen("a", func(s *model.RouteStats) bool { return s.DeadLetters == 3 })
	hook.status.Store(0)
	equal(t, "replayed", must(r.ReplayDeadLetters(r.ctx, model.DeadLetterChoice{All: true}))(t), model.DeadLettersMoved{Moved: 3})
	hook.hasAll(r.caller, 3)
}

// killMidBatch kills a server whose batch the receiver has taken and not answered.
func (h *eventHook) killMidBatch(c caller, kill, produce func()) {
	c.t.Helper()
	before := h.stalled.Load()
	h.stalls.Store(true)
	produce()
	c.poll("a batch is under way", func() bool { return h.stalled.Load() > before })
	kill()
	h.stalls.Store(false)
}

func TestKafkaLosesNoEventInKillsAndRebalances(t *testing.T) {
	t.Parallel()
	kafka, hook := testenv.Kafka(t, "events", kfake.GroupMinSessionTimeout(time.Second)), newEventHook(t)
	sections := []string{hook.section(), kafka.TOML("main"), "[routes]\nsession_timeout = '1s'"}
	firstPath, _ := writeConfig(t, sections...)
	secondPath, _ := writeConfig(t, sections...)
	first, killFirst := startChild(t, childCommand(t, firstPath))
	second, killSecond := startChild(t, childCommand(t, secondPath))
	sent := 0
	produce := func() { kafka.Produce(t, "events", numberedEvents(sent, sent+60)...); sent += 60 }
	first.hookRoute("a", "main/events", "true")
	produce()
	hook.hasAll(first, sent)

	for route := second.hookRoute("a", "main/events", "true"); route.Stats.In.Total == 0; route = must(second.Route(second.ctx, model.RouteRef{Name: "a"}))(t) {
		produce()
		hook.hasAll(first, sent)
	}
	equal(t, "sent, through a rebalance", len(hook.got()), sent)
	_, err := first.AddRoute(first.ctx, model.Route{RouteSpec: model.RouteSpec{Name: "b", Input: "main/events", Condition: "true", Output: "hook", Limit: &model.RouteLimit{Daily: 5}}})
	contains(t, fmt.Sprint(err), "has another member")

	hook.killMidBatch(first, func() { killFirst(); killSecond() }, produce)
	second, _ = startChild(t, childCommand(t, secondPath))
	produce()
	hook.hasAll(second, sent)
	second.poll("the lag is gone", func() bool { return must(second.RouteInputs(second.ctx))(t).Items[0].Lag == 0 })
	hook.hasAll(second, sent)
}

func TestRabbitMQLosesNoEventInKills(t *testing.T) {
	t.Parallel()
	rabbit, hook := testenv.RabbitMQ(t), newEventHook(t)
	t.Run("as an output", func(t *testing.T) { rabbitGetsEventsByteForByte(t, rabbit) })
	t.Run("as the end of a load", func(t *testing.T) { rabbitGetsALoad(t, rabbit) })
	channel := rabbit.Channel(t)
	must(channel.QueueDeclare("events", true, false, false, false, nil))(t)
	path, _ := writeConfig(t, hook.section(), rabbit.TOML("main"))
	sent := 0
	publish := func() {
		for _, event := range numberedEvents(sent, sent+300) {
			check(t, channel.PublishWithContext(t.Context(), "", "events", false, false, amqp.Publishing{MessageId: event, Body: []byte(event)}))
		}
		sent += 300
	}
	server, kill := startChild(t, childCommand(t, path))
	server.hookRoute("a", "main/events", "true")
	for range 2 {
		hook.killMidBatch(server, kill, publish)
		server, kill = startChild(t, childCommand(t, path))
		hook.hasAll(server, sent)
	}
	check(t, channel.PublishWithContext(t.Context(), "", "events", false, false, amqp.Publishing{Body: []byte("no JSON")}))
	publish()
	hook.hasAll(server, sent)
	server.poll("the dead letter is there", func() bool { return len(must(server.DeadLetters(server.ctx, model.DeadLetterFilter{}))(t).Items) == 1 })
}
