package server

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/testenv"
)

// routeTo adds a route that takes all events of the HTTP input of its own name.
func (c caller) routeTo(name string, output model.OutputName, more string) {
	c.t.Helper()
	text := fmt.Sprintf(`{"name": %q, "input": %[1]q, "condition": "true", "output": %q%s}`, name, output, more)
	must(c.AddRoute(c.ctx, parse[model.Route](c.t, text)))(c.t)
}

func (c caller) happen(input string, events ...string) {
	c.t.Helper()
	must(c.Ingest(c.ctx, model.InputName(input), strings.NewReader(strings.Join(events, "\n"))))(c.t)
}

func ofUsers(users ...int) (events []string) {
	for _, user := range users {
		events = append(events, fmt.Sprintf(`{"user_id":"%d"}`, user))
	}
	return events
}

// dealtWith waits until so many of a route's events, since the server started, are out, dropped or dead.
func (c caller) dealtWith(name string, events int64) (stats model.RouteStats) {
	c.t.Helper()
	c.poll("the events are dealt with", func() bool {
		stats = *must(c.Route(c.ctx, model.RouteRef{Name: name}))(c.t).Stats
		return stats.Out.Total+stats.Dropped.Total+stats.Failed.Total >= events
	})
	return stats
}

func (c caller) eventsWait(name string, events int64) {
	c.t.Helper()
	c.poll("events wait", func() bool { return must(c.Route(c.ctx, model.RouteRef{Name: name}))(c.t).Stats.Waiting == events })
}

// routed gives each delivery's key and outcome, oldest first.
func (c caller) routed() string {
	c.t.Helper()
	var all []string
	for _, delivery := range slices.Backward(must(c.RouteDeliveries(c.ctx, model.RouteDeliveryFilter{}))(c.t).Items) {
		all = append(all, delivery.Key+":"+string(delivery.Outcome))
	}
	return strings.Join(all, " ")
}

func TestAWebhookGetsEventsAsTheyCameOrInItsOwnFields(t *testing.T) {
	t.Parallel()
	bodies := make(chan string, 3)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
	}))
	t.Cleanup(receiver.Close)
	r := start(t, fmt.Sprintf("[channels.raw]\nkind = 'webhook'\nurl = %q\n[channels.sms]\nkind = 'webhook'\nurl = %[1]q\nfields = {to = 'mobile'}", receiver.URL))
	r.routeTo("raw", "raw", "")
	r.happen("raw", `{"z":{"id":12345678901234567890123,"list":[1.50,null]},"a":"<é>"}`, `{"deliveryId":7}`, `{}`)
	body := <-bodies
	contains(t, body, `"route":"raw"`, `"rows":[{"z":{"id":12345678901234567890123,"list":[1.50,null]},"a":"<é>","deliveryId":"r-`, `{"deliveryId":7,"_deliveryId":"r-`, `},{"deliveryId":"r-`)
	equal(t, "valid, and no test", json.Valid([]byte(body)) && !strings.Contains(body, `"test"`), true)

	r.routeTo("sms", "sms", "")
	r.happen("sms", `{"body":{"owner":{"phoneNumber":13800138000}}}`, `{"buyer":{"mobile":"13800138001"},"seller":{"mobile":"13800138002"}}`)
	contains(t, <-bodies, `"rows":[{"to":"13800138000","deliveryId":"r-`)
	r.dealtWith("sms", 2)
	contains(t, must(r.DeadLetters(r.ctx, model.DeadLetterFilter{}))(t).Items[0].Reason, `needs the field "mobile", and the event has none, or several`)
}

func TestABrokerGetsEventsByteForByteAndNothingIsRecorded(t *testing.T) {
	t.Parallel()
	kafka := testenv.Kafka(t, "out")
	r := start(t, kafka.TOML("bus"), "[channels.stream]\nkind = 'kafka'\nbroker = 'bus'\ntopic = 'out'")
	must(r.Unsubscribe(r.ctx, model.UnsubscribeRequest{Value: "2"}))(t)
	r.routeTo("all", "stream", `, "key": "who.no"`)
	const event = `{ "who": {"no": 1}, "big": 9007199254740993.0 }`
	r.happen("all", `{"who": {"no": 2}}`, event)
	equal(t, "dropped", r.dealtWith("all", 2).DroppedBy, map[string]int64{"unsubscribed": 1})
	records := kafka.Records(t, "out", 1)
	equal(t, "records", fmt.Sprintf("%d %s %s %s", len(records), records[0].Key, records[0].Value, records[0].Headers[0].Key), "1 1 "+event+" deliveryId")
	equal(t, "deliveries", r.routed(), "")
}

func TestARouteAndAPushCannotBothPassOneCap(t *testing.T) {
	t.Parallel()
	const people = 300
	r, g := guarded(t, 7)
	r.savePolicy(`"caps": [{"max": 1, "per": "7d"}]`)
	r.routeTo("live", "sms", "")
	var users []int
	var everyone []string
	for user := 1; user <= people; user++ {
		users, everyone = append(users, people+1-user), append(everyone, fmt.Sprint(user))
	}
	// Each begins at its own end, and is let go only once the other is under way too.
	var both sync.WaitGroup
	both.Add(2)
	pushBegan, routeBegan := sync.OnceFunc(both.Done), sync.OnceFunc(both.Done)
	g.reacts(func(batch posted) reaction {
		map[bool]func(){true: routeBegan, false: pushBegan}[batch.PushID == 0]()
		both.Wait()
		return reaction{}
	})
	code := r.numbered("all", 1, people)
	id := r.pushAs(code, model.Messaging{})
	r.happen("live", ofUsers(users...)...)
	pushed, routed := r.ended(id).Counts, r.dealtWith("live", people)
	equal(t, "contacts", g.contacts(), strings.Join(everyone, " "))
	equal(t, "the route's drops", routed.DroppedBy, map[string]int64{"cap": pushed.Delivered})
	equal(t, "the push's skips", pushed.Skipped, routed.Out.Total)

	r.restart(t)
	equal(t, "skipped after a restart", r.ended(r.pushAs(code, model.Messaging{})).Counts.Skipped, people)
	r.happen("live", ofUsers(1, people)...)
	equal(t, "dropped after a restart", r.dealtWith("live", 2).Dropped.Total, 2)
	contains(t, r.get(model.RoleViewer, "/api/person/explain?value=300"), `"route":"live"`, `"outcome":"delivered"`, "cap: at most 1 in 7d")
}

func TestALaterPolicyCountsWhatARouteSentWithoutOne(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	r := start(t, g.channel(10))
	r.routeTo("live", "sms", `, "mapping": {"user_id": "string(n)", "to": "tel"}, "kinds": {"to": "phone"}`)
	r.happen("live", `{"n": 1, "tel": "+86 138 0013 8000"}`)
	r.dealtWith("live", 1)
	must(r.SavePolicy(r.ctx, parse[model.Policy](t, `{"name": "calm", "identity": "mobile", "quietPeriod": "1d"}`)))(t)
	id := r.pushAs(r.table("user_id,mobile", "7,13800138000", "8,13800138001"), model.Messaging{Policy: "calm"})
	r.ended(id)
	equal(t, "stages", r.stages(id), "quietPeriod delivered")
	r.happen("live", `{"n": 2, "tel": "13800138002"}`)
	r.dealtWith("live", 2)
	id = r.pushAs(r.table("user_id,mobile", "9,13800138002"), model.Messaging{Policy: "calm"})
	r.ended(id)
	equal(t, "stages while the history follows", r.stages(id), "quietPeriod")
}

func TestNoEventGoesToSomebodyWhoHasUnsubscribed(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var got []int
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var batch struct{ Rows []struct{ Case int } }
		_ = json.NewDecoder(r.Body).Decode(&batch)
		mu.Lock()
		defer mu.Unlock()
		for _, row := range batch.Rows {
			got = append(got, row.Case)
		}
	}))
	t.Cleanup(receiver.Close)
	r := start(t, fmt.Sprintf("[channels.sms]\nkind = 'webhook'\nurl = %q", receiver.URL))
	for _, request := range []model.UnsubscribeRequest{{Value: "4711"}, {Value: "13800138000"}, {Value: "ann@example.com"}, {Value: "815", Type: "promo"}, {Value: "816", Type: "chat"}} {
		must(r.Unsubscribe(r.ctx, request))(t)
	}
	r.routeTo("live", "sms", `, "type": "promo"`)
	stopped := []string{
		`"user_id": 4711`, `"userId": "4711"`, `"a": {"b": {"USER_ID": 4711}}`, `"member": 4711`, `"user_id": 815`,
		`"user_id": 1, "mobile": "+86 138-0013-8000"`, `"user_id": 1, "contact": 13800138000`, `"user_id": 1, "cc": ["x@y.com", " Ann@Example.com"]`,
		`"user_id": 4.711e3`, `"user_id": 1, "mobile": 1.3800138E10`,
	}
	passing := []string{`"user_id": 1, "amount": 4711`, `"user_id": 816`, `"mobile": "13800138001"`}
	var events []string
	for i, members := range slices.Concat(stopped, passing) {
		events = append(events, fmt.Sprintf(`{"case": %d, %s}`, i, members))
	}
	r.happen("live", events...)
	equal(t, "dropped", r.dealtWith("live", 13).DroppedBy, map[string]int64{"unsubscribed": 10})
	mu.Lock()
	defer mu.Unlock()
	equal(t, "received", got, []int{10, 11, 12})
	listed := r.get(model.RoleViewer, "/api/route/deliveries?value=13800138000")
	contains(t, listed, "unsubscribed: from all messages, by mobile")
	equal(t, "masked", strings.Contains(listed, "0013"), false)
}

func TestLimitsOutlastARestart(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	r := start(t, g.channel(2))
	r.routeTo("live", "sms", `, "limit": {"daily": 3, "oncePer": "36h"}`)
	g.always(reaction{failed: map[string]bool{"9": false}})
	r.happen("live", ofUsers(1, 1, 9, 2)...)
	equal(t, "dropped", r.dealtWith("live", 4).DroppedBy, map[string]int64{"once per person": 1})

	r.restart(t)
	g.always(reaction{})
	r.happen("live", ofUsers(2, 9, 3, 4)...)
	r.eventsWait("live", 2)
	equal(t, "contacts, with the place that the rejected gave back", g.contacts(), "1 2 9")

	r.restart(t)
	r.clock.Advance(7 * time.Hour) // To midnight.
	r.dealtWith("live", 2)
	r.happen("live", ofUsers(1)...)
	r.dealtWith("live", 3)
	equal(t, "contacts on the next day", g.contacts(), "1 2 3 4 9")
	r.clock.Advance(29 * time.Hour)
	r.happen("live", ofUsers(1)...)
	r.dealtWith("live", 4)
	equal(t, "contacts after the period", g.contacts(), "1 1 2 3 4 9")
}

func TestTheExcessOfARateWaitsOrIsDropped(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	r := start(t, g.channel(10))
	r.routeTo("drops", "sms", `, "limit": {"rate": 2, "daily": 3, "excess": "drop"}`)
	r.happen("drops", ofUsers(1, 2, 3)...)
	r.dealtWith("drops", 3)
	r.clock.Advance(time.Second)
	r.happen("drops", ofUsers(4, 5)...)
	equal(t, "dropped", r.dealtWith("drops", 5).DroppedBy, map[string]int64{"rate": 1, "daily total": 1})
	equal(t, "deliveries", r.routed(), "1:delivered 2:delivered 3:skipped 4:delivered 5:skipped")

	r.routeTo("waits", "sms", `, "limit": {"rate": 0.01}`)
	r.happen("waits", ofUsers(6, 7, 8)...)
	r.eventsWait("waits", 2)
	r.restart(t)
	r.happen("waits", ofUsers(9)...)
	r.eventsWait("waits", 3)
	equal(t, "contacts after a restart", g.contacts(), "1 2 4 6")
	r.clock.Advance(100 * time.Second)
	r.eventsWait("waits", 2)
	equal(t, "contacts after 100 s", g.contacts(), "1 2 4 6 7")
}

func TestAPolicyHasEventsWaitAndALateFailureGivesItsPlaceBack(t *testing.T) {
	t.Parallel()
	r, g := guarded(t, 10)
	r.savePolicy(`"quietPeriod": "1d", "windows": [{"from": "18:00", "to": "20:00"}]`)
	r.routeTo("live", "sms", "")
	g.always(reaction{status: http.StatusAccepted})
	r.happen("live", append(ofUsers(1, 2), `{"nobody": "x"}`)...)
	r.eventsWait("live", 2)
	equal(t, "posts before the window", g.postCount(), 0)
	r.clock.Advance(time.Hour)
	r.dealtWith("live", 3)
	contains(t, must(r.DeadLetters(r.ctx, model.DeadLetterFilter{}))(t).Items[0].Reason, "policy care knows people by user_id")
	equal(t, "before the results", r.routed(), "1:pending 2:pending")
	status, reply := r.post("/api/package/pushResult", g.results(0, "1 true", `2 false, "reason": "switched off"`))
	equal(t, "answer", fmt.Sprint(status, " ", strings.TrimSpace(reply)), `200 {"stored":2}`)
	status, reply = r.post("/api/package/pushResult", `{"results": [{"deliveryId": "r-0", "success": true}]}`)
	equal(t, "an unknown id", status == http.StatusBadRequest && strings.Contains(reply, "results[0].deliveryId"), true)
	r.happen("live", ofUsers(1, 2)...)
	r.dealtWith("live", 5)
	equal(t, "after the results", r.routed(), "1:delivered 2:failed 1:skipped 2:pending")
}

func TestARouteKilledWithinABatchReachesEveryoneOnce(t *testing.T) {
	t.Parallel()
	const kills, people, batch = 4, 100, 10
	g := newGateway(t)
	path, cfg := writeConfig(t, g.channel(batch))
	var users []int
	var everyone []string
	for user := 1; user <= people; user++ {
		users, everyone = append(users, user), append(everyone, fmt.Sprint(user))
	}
	for life := range kills {
		// The gateway takes the third batch of each life, and never answers it.
		turns, reached, killed := make(chan struct{}, 2), make(chan struct{}, 1), make(chan struct{})
		g.reacts(func(posted) reaction {
			select {
			case turns <- struct{}{}:
			default:
				reached <- struct{}{}
				<-killed
			}
			return reaction{}
		})
		c, kill := startChild(t, childCommand(t, path))
		if life == 0 {
			c.routeTo("live", "sms", `, "limit": {"daily": 100, "oncePer": "1d", "excess": "drop"}`)
			c.happen("live", ofUsers(users...)...)
		}
		select {
		case <-reached:
		case <-c.ctx.Done():
			t.Fatalf("the route did not go on in life %d", life)
		}
		kill()
		close(killed)
		checkStore(t, cfg)
	}
	g.always(reaction{})
	c, _ := startChild(t, childCommand(t, path))
	c.poll("all are delivered", func() bool {
		return len(must(c.RouteDeliveries(c.ctx, model.RouteDeliveryFilter{Page: fullDeliveries, Outcome: "delivered"}))(t).Items) == people
	})
	equal(t, "contacts", g.contacts(), strings.Join(everyone, " "))
	equal(t, "posts", g.postCount(), people/batch+kills)
}

var fullDeliveries = model.Page{Limit: model.MaxPageSize}

// The run loop must take a failure that is Unknown and not Passing for unknown on any channel, since it cannot go again as it was.
func TestABatchWithoutAnAnswerIsNotRepeatedToSomebodyWhoHasLeft(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	r := start(t, g.channel(10))
	g.reacts(func(posted) reaction {
		_, _ = r.Unsubscribe(r.ctx, model.UnsubscribeRequest{Value: "2"})
		return reaction{status: http.StatusInternalServerError, deaf: true}
	})
	r.routeTo("live", "sms", "")
	r.happen("live", ofUsers(1, 2)...)
	r.poll("the batch is given up", func() bool {
		r.clock.Advance(time.Minute)
		return len(must(r.DeadLetters(r.ctx, model.DeadLetterFilter{}))(t).Items) == 2
	})
	equal(t, "posts", g.postCount(), 1)
	equal(t, "deliveries", r.routed(), "1:unknown 2:unknown")
	g.always(reaction{})
	equal(t, "replayed unasked", must(r.ReplayDeadLetters(r.ctx, model.DeadLetterChoice{All: true}))(t).Moved, 0)
	must(r.ReplayDeadLetters(r.ctx, model.DeadLetterChoice{All: true, Unknown: true}))(t)
	r.dealtWith("live", 4)
	equal(t, "contacts", g.contacts(), "1")
}

func TestADiscardedLetterDoesNotGoWithTheRestOfItsBatch(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	r := start(t, g.channel(10))
	g.always(reaction{status: http.StatusInternalServerError, deaf: true})
	r.routeTo("live", "sms", "")
	r.happen("live", ofUsers(1, 2)...)
	var letters []model.DeadLetter
	until := func(what string, wanted func() bool) {
		r.poll(what, func() bool {
			r.clock.Advance(time.Minute)
			letters = must(r.DeadLetters(r.ctx, model.DeadLetterFilter{}))(t).Items
			return wanted()
		})
	}
	until("the retries have run out", func() bool { return len(letters) == 2 })
	g.always(reaction{})
	must(r.DiscardDeadLetters(r.ctx, model.DeadLetterChoice{IDs: []model.DeadLetterID{letters[0].ID}}))(t)
	must(r.ReplayDeadLetters(r.ctx, model.DeadLetterChoice{All: true}))(t)
	until("the other is unknown", func() bool { return len(letters) == 1 && letters[0].Unknown })
	must(r.ReplayDeadLetters(r.ctx, model.DeadLetterChoice{All: true, Unknown: true}))(t)
	until("it has gone alone", func() bool { return g.contacts() != "" })
	equal(t, "contacts", g.contacts(), "1")
}

func TestAnEventWaitsForTheFailedOneOfItsKey(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	r := start(t, g.channel(10))
	var mu sync.Mutex
	var offered []string
	g.reacts(func(batch posted) reaction {
		mu.Lock()
		defer mu.Unlock()
		first := len(offered) == 0
		for _, row := range batch.Rows {
			offered = append(offered, row["user_id"])
		}
		if first {
			return reaction{failed: map[string]bool{"1": true}}
		}
		return reaction{}
	})
	r.routeTo("live", "sms", `, "key": "cart"`)
	r.happen("live", `{"user_id":"1","cart":"c"}`, `{"user_id":"2","cart":"c"}`)
	r.poll("both are taken", func() bool {
		r.clock.Advance(time.Second)
		return g.contacts() == "1 2"
	})
	mu.Lock()
	defer mu.Unlock()
	equal(t, "offered", offered, []string{"1", "1", "2"})
}

func TestAPersonIsTheSameInEverySpellingOfAnEvent(t *testing.T) {
	t.Parallel()
	hook := newEventHook(t)
	r := start(t, hook.section())
	for _, value := range []string{"5", "13800000006", "u7@example.com"} {
		must(r.Unsubscribe(r.ctx, model.UnsubscribeRequest{Value: value}))(t)
	}
	must(r.AddRoute(r.ctx, model.Route{RouteSpec: model.RouteSpec{Name: "once", Input: "web", Condition: "true", Output: "hook", Limit: &model.RouteLimit{OncePer: "1h"}}}))(t)
	r.sendEvents(`{"n":1,"user_id":5.0}`, `{"n":2,"user_id":"5.0"}`, `{"n":3,"user_id":6,"mobile":13800000006.0}`, `{"n":4,"user_id":7,"mobile":"13800000009,13800000006"}`,
		`{"n":5,"user_id":8,"email":"u7@example.com;z@example.com"}`, `{"n":6,"user_id":11}`, `{"n":7,"user_id":"011"}`, `{"n":8,"user_id":11.0}`, `{"n":9,"user_id":11.5}`)
	r.routeWhen("once", func(s *model.RouteStats) bool { return s.Out.Total+s.Dropped.Total == 9 })
	equal(t, "sent", hook.got(), []string{"6", "9"})
}

func TestARouteIsNotDeletedBeforeItHasSeenWhatWasAccepted(t *testing.T) {
	t.Parallel()
	hook := newEventHook(t)
	r := start(t, hook.section()+"timeout = '3s'")
	hook.stalls.Store(true)
	r.hookRoute("slow", "web", "true")
	r.hookRoute("other", "web", "false")
	r.sendEvents(`{"n":1}`)
	r.poll("a batch is under way", func() bool { return hook.stalled.Load() > 0 })
	r.sendEvents(`{"n":2}`)
	hook.stalls.Store(false)
	refusedWith(t, second(r.DeleteRoute(r.ctx, model.DeleteRoute{RouteRef: model.RouteRef{Name: "slow"}})), model.CodeConflict, "", "2 events wait")
}

func TestAMailThatAKillLeavesUnknownIsNotSentAgain(t *testing.T) {
	t.Parallel()
	reached, killed := make(chan struct{}), make(chan struct{})
	hang := sync.OnceFunc(func() {
		close(reached)
		<-killed
	})
	smtp := testenv.SMTP(t, config.TLSNone, func(step testenv.SMTPStep, address string) error {
		if step == testenv.StepData && address == "b@example.com" {
			hang()
		}
		return nil
	})
	path, _ := writeConfig(t, fmt.Sprintf("[channels.mail]\nkind = 'smtp'\naddr = %q\ntls = 'none'\nuser = 'crowdpick'\npassword = %q\nbatch = 1\n"+
		"from = 'shop@example.com'\nsubject = 'Hello {{.name}}'\nbody = 'Welcome'", smtp.Addr, smtp.Password))
	c, kill := startChild(t, childCommand(t, path))
	c.routeTo("live", "mail", "")
	event := func(name string) string {
		return fmt.Sprintf(`{"name": %q, "user": {"email": "%[1]s@example.com"}}`, name)
	}
	c.happen("live", event("a"), event("b"), event("c"))
	select {
	case <-reached:
	case <-c.ctx.Done():
		t.Fatal("no mail came")
	}
	kill()
	close(killed)
	c, _ = startChild(t, childCommand(t, path))
	c.happen("live", event("d"))
	count := func() map[string]int {
		mailed := map[string]int{}
		for _, mail := range smtp.Mails() {
			mailed[mail.To[0][:1]]++
		}
		return mailed
	}
	c.poll("the last is mailed", func() bool { return count()["d"] > 0 && count()["b"] > 0 })
	equal(t, "mails", count(), map[string]int{"a": 1, "b": 1, "d": 1})
	contains(t, string(smtp.Mails()[0].Text), "Subject: Hello a", "List-Unsubscribe:")
	equal(t, "replayed unasked", must(c.ReplayDeadLetters(c.ctx, model.DeadLetterChoice{All: true}))(t), model.DeadLettersMoved{Left: 3})
	must(c.ReplayDeadLetters(c.ctx, model.DeadLetterChoice{All: true, Unknown: true}))(t)
	c.poll("the replay is mailed", func() bool { return count()["c"] > 0 })
	equal(t, "mails after the replay", count(), map[string]int{"a": 1, "b": 2, "c": 1, "d": 1})
}

func TestEventsUpdateProfiles(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.routeTo("seen", model.OutputProfile, `, "mapping": {"user_id": "user.id", "city": "city", "visits": "visits"}`)
	r.happen("seen", `{"user": {"id": 9007199254740993}, "city": "Paris", "visits": 1}`, `{"user": {"id": 9007199254740993}, "visits": 2}`,
		`{"user": {"id": 5}, "visits": "many"}`, `{"city": "Rome"}`)
	equal(t, "dead", r.dealtWith("seen", 4).Failed.Total, 2)
	profile := must(r.server.profiles.Detail(model.ProfileRef{UserID: "9007199254740993"}, false))(t)
	equal(t, "tags", string(must(json.Marshal(profile.Tags))(t)), `{"city":"Paris","visits":2}`)
}

func TestAKeyThatComesAsAFloatUpdatesTheSameProfile(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.routeTo("seen", model.OutputProfile, "")
	r.routeTo("devices", model.OutputProfile, `, "key": "did"`)
	r.happen("seen", `{"userId": 7, "a": 1}`, `{"userId": 7.0, "b": 2}`, `{"user_id": 7.0, "c": 3}`)
	r.happen("devices", `{"userId": 7.0, "did": "phone-a", "d": 4}`)
	r.dealtWith("seen", 3)
	r.dealtWith("devices", 1)
	profile := must(r.server.profiles.Detail(model.ProfileRef{UserID: "7"}, false))(t)
	equal(t, "tags", string(must(json.Marshal(profile.Tags))(t)), `{"a":1,"b":2,"c":3,"d":4}`)
}

func TestRoutesThatCannotWorkAreRefused(t *testing.T) {
	t.Parallel()
	r, _ := guarded(t, 10)
	r.savePolicy(`"types": {"promo": {"minAway": "1d"}}`)
	for more, want := range map[string]string{
		`"output": "smss"`:                            "output:",
		`"output": "@message"`:                        "no [messages] section",
		`"output": "@profile", "mapping": {"a": "a"}`: "names no user",
		`"type": ""`:                                  "policy care has rules per type",
		`"mapping": {"a": "a"}`:                       "knows people by user_id",
		`"mapping": {"user_id": "a"}`:                 "for minAway",
		`"mapping": {"user_id": "a"}, "key": "b"`:     "key:",
		`"kinds": {"a": "fax"}`:                       "kinds.a:",
		`"limit": {"rate": -1}`:                       "limit.rate:",
		`"limit": {"daily": -1}`:                      "limit.daily:",
		`"limit": {"oncePer": "soon"}`:                "limit.oncePer:",
		`"limit": {"excess": "queue"}`:                "limit.excess:",
	} {
		_, err := r.AddRoute(r.ctx, parse[model.Route](t, `{"name": "x", "input": "x", "condition": "true", "output": "sms", "type": "promo", `+more+`}`))
		contains(t, fmt.Sprint(cmp.Or(err, io.EOF)), want)
	}
}
