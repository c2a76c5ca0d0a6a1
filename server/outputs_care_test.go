package server

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/testenv"
)

func TestAnUnsubscribeWithinARoutesBatchStopsItsLaterMails(t *testing.T) {
	t.Parallel()
	var running atomic.Pointer[rig]
	box := testenv.SMTP(t, config.TLSNone, func(step testenv.SMTPStep, address string) (err error) {
		if value := map[string]string{"a@ex.com": "2", "c@ex.com": "d@ex.com"}[address]; step == testenv.StepData && value != "" {
			_, err = running.Load().Unsubscribe(t.Context(), model.UnsubscribeRequest{Value: value, Type: "promo"})
		}
		return err
	})
	r := start(t, "[channels.mail]\n"+box.Keys()+"from = 'shop@example.com'\nsubject = 'Hello'\nbody = 'Hello'\nconnections = 1\nbatch = 10")
	running.Store(r)
	r.routeTo("live", "mail", `, "type": "promo", "limit": {"daily": 4, "excess": "drop"}`)
	r.happen("live", `{"uid":1,"email":"a@ex.com"}`, `{"uid":2,"email":"b@ex.com"}`, `{"uid":3,"email":"c@ex.com"}`, `{"uid":4,"email":"d@ex.com"}`)
	equal(t, "dropped", r.dealtWith("live", 4).DroppedBy, map[string]int64{"unsubscribed": 2})
	r.happen("live", `{"uid":5,"email":"e@ex.com"}`)
	r.dealtWith("live", 5)
	equal(t, "deliveries, with the places given back", r.routed(), "1:delivered 2:skipped 3:delivered 4:skipped 5:delivered")
	equal(t, "mails", len(box.Mails()), 3)
}

func TestACapSkipsNobodyForABatchThatThenFails(t *testing.T) {
	t.Parallel()
	for _, senders := range []string{"push route", "route push", "route route", "route late"} {
		t.Run(senders, func(t *testing.T) {
			t.Parallel()
			r, g := guarded(t, 10)
			r.savePolicy(`"caps": [{"max": 1, "per": "7d"}]`)
			// The first batch is held, and then rejects 2 and reaches 3.
			var posts atomic.Int64
			free := make(chan struct{})
			g.reacts(func(posted) reaction {
				if posts.Add(1) > 1 {
					return reaction{}
				}
				select {
				case <-free:
				case <-t.Context().Done():
				}
				return reaction{failed: map[string]bool{"2": false}}
			})
			send := func(kind, name string, from int) (ended func()) {
				if kind == "push" {
					id := r.pushAs(r.numbered(name, from, 3), model.Messaging{})
					return func() { r.ended(id) }
				}
				r.routeTo(name, "sms", "")
				r.happen(name, ofUsers(1, 2, 3)[from-1:]...)
				return func() { r.dealtWith(name, int64(4-from)) }
			}
			first, second, _ := strings.Cut(senders, " ")
			firstEnded := send(first, "first", 2)
			r.poll("the first batch is under way", func() bool { return posts.Load() == 1 })
			secondEnded := send(second, "second", 1)
			r.poll("the second sender has judged its people", func() bool { return posts.Load() == 2 })
			if second == "late" {
				r.clock.Advance(2 * time.Second)
				r.eventsWait("second", 2)
			}
			close(free)
			if second == "late" {
				firstEnded()
				r.clock.Advance(time.Second)
			}
			secondEnded()
			equal(t, "contacts", g.contacts(), "1 2 3")
		})
	}
}

func TestDeliveriesExpireButNotWhileAReplayNeedsThem(t *testing.T) {
	t.Parallel()
	const day = 24 * time.Hour
	g := newGateway(t)
	r := start(t, g.channel(10), "[retention]\ndetails = '2d'")
	r.strategy(ofRoutes + `"pattern": "%", "action": "cancel"`)
	r.routeTo("live", "sms", "")
	r.happen("live", ofUsers(1)...)
	r.dealtWith("live", 1)
	g.always(reaction{status: http.StatusInternalServerError}) // It has reached its person all the same.
	r.happen("live", ofUsers(2)...)
	r.dealtWith("live", 2)
	g.always(reaction{})
	r.clock.Advance(day)
	r.happen("live", ofUsers(3)...)
	r.dealtWith("live", 3)
	r.clock.Advance(day + time.Hour)
	r.poll("the oldest has expired", func() bool { return !strings.HasPrefix(r.routed(), "1:") })
	equal(t, "deliveries", r.routed(), "2:unknown 3:delivered")
	equal(t, "replayed", must(r.ReplayDeadLetters(r.ctx, model.DeadLetterChoice{All: true}))(t).Moved, 1)
	r.dealtWith("live", 4)
	equal(t, "posts", g.postCount(), 4)
	equal(t, "contacts", g.contacts(), "1 2 3")
	r.clock.Advance(3 * day)
	r.poll("all have expired", func() bool { return r.routed() == "" })
}

func TestEventsBecomeAFileOnFTP(t *testing.T) {
	t.Parallel()
	ftp := testenv.FTP(t, config.TLSNone)
	r := start(t, ftp.TOML(), "[channels.drop]\nkind = 'ftp'\ndir = '/out'\nlate_results = true")
	r.routeTo("live", "drop", "")
	r.happen("live", `{"uid":9007199254740993,"note":"a,b"}`, `{"uid":2,"cart":{"n":1}}`)
	r.dealtWith("live", 2)
	sent := must(r.RouteDeliveries(r.ctx, model.RouteDeliveryFilter{}))(t).Items
	files := must(filepath.Glob(filepath.Join(ftp.Root, "out", "*.csv")))(t)
	equal(t, "files", len(files), 1)
	equal(t, "the file", string(must(os.ReadFile(files[0]))(t)),
		"deliveryId,cart,note,uid\n"+string(sent[1].DeliveryID)+`,,"a,b",9007199254740993`+"\n"+string(sent[0].DeliveryID)+`,"{""n"":1}",,2`+"\n")
}

// rabbitGetsEventsByteForByte is part of the test of RabbitMQ as an input, since a broker is slow to start.
func rabbitGetsEventsByteForByte(t *testing.T, rabbit *testenv.RabbitServer) {
	channel := rabbit.Channel(t)
	must(channel.QueueDeclare("out", true, false, false, false, nil))(t)
	r := start(t, rabbit.TOML("bus"), "[channels.queue]\nkind = 'rabbitmq'\nbroker = 'bus'\nqueue = 'out'")
	r.routeTo("live", "queue", "")
	events := []string{`{ "big": 9007199254740993.0 }`, `{"text":"<é>"}`}
	r.happen("live", events...)
	equal(t, "out", r.dealtWith("live", 2).Out.Total, 2)
	var bodies []string
	ids := map[string]bool{}
	for {
		message, found, err := channel.Get("out", true)
		if check(t, err); !found {
			break
		}
		contains(t, message.MessageId, model.RouteDeliveryPrefix)
		equal(t, "the header", message.Headers[model.DeliveryIDField], any(message.MessageId))
		bodies, ids[message.MessageId] = append(bodies, string(message.Body)), true
	}
	equal(t, "messages", bodies, events)
	equal(t, "deliveryIds", len(ids), 2)
}

func TestALateEventDoesNotTakeTheTurnOfOneThatWaits(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ channel, route string }{"route": {route: `, "limit": {"rate": 0.01}`}, "channel": {channel: "rate = 0.01"}} {
		t.Run("the rate of the "+name, func(t *testing.T) {
			t.Parallel()
			g := newGateway(t)
			r := start(t, g.channel(1), c.channel)
			r.routeTo("live", "sms", c.route)
			r.happen("live", ofUsers(1, 2)...)
			r.eventsWait("live", 1)
			r.clock.Advance(99 * time.Second)
			r.happen("live", ofUsers(3)...)
			r.eventsWait("live", 2)
			r.clock.Advance(time.Second)
			r.dealtWith("live", 2)
			equal(t, "contacts", g.contacts(), "1 2")
		})
	}
}
