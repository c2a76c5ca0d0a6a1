package server

import (
	"net/http"
	"strings"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"crowdpick/internal/model"
	"crowdpick/internal/testenv"
)

func TestLateResultsMayRepeatAndComeInAnyOrder(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	r := start(t, g.channel(50), "[push]\nrejected_percent = 50")
	g.always(reaction{status: http.StatusAccepted})
	id := r.push(r.numbered("five", 1, 5), "")
	equal(t, "awaiting", r.pushAt(id, model.PushSucceeded, 1).Counts.Awaiting, 5)
	message := g.results(id, "1 true", `2 false, "retryable": false`)
	r.report(message)
	equal(t, "after a repeat", r.report(message).PushStatus, model.PushSucceeded)
	equal(t, "a failure after a success", r.report(g.results(id, "1 false")).Counts.Failed, 0)
	equal(t, "after a late failure", r.report(g.results(id, "3 false")).PushStatus, model.PushFailed)

	r.clock.Advance(time.Minute)
	r.pushAt(id, model.PushSucceeded, 2)
	mixed := strings.Replace(g.results(id, "3 true", "4 true"), "[", `[{"deliveryId": "nobody", "success": true},`, 1)
	status, reply := r.send(secretOf(model.RoleExecutor), http.MethodPost, "/api/package/pushResult", strings.NewReader(mixed))
	equal(t, "status", status, http.StatusBadRequest)
	contains(t, reply, "results[0].deliveryId", "the other 2 are stored")

	r.restartAt("2030-03-02T17:01:00+08:00")
	equal(t, "counts", r.ended(id).Counts, model.PushCounts{Total: 5, Delivered: 3, Rejected: 1, Unknown: 1})
	equal(t, "unknown", r.having(id, model.OutcomeUnknown), "5")
	equal(t, "handed over", g.contacts(), "1 2 3 3 4 5")
	equal(t, "a result after the end", r.report(g.results(id, "5 true")).Counts.Delivered, 4)
}

func TestAnUnreadableResultMessageDoesNotBlockTheQueue(t *testing.T) {
	t.Parallel()
	const queue = "dwPlatform:push:resultQueue"
	rabbit, g := testenv.RabbitMQ(t), newGateway(t)
	mq := rabbit.Channel(t)
	must(mq.QueueDeclare(queue, true, false, false, false, nil))(t)
	r := start(t, g.channel(50), rabbit.TOML("mq"), "[push]\nresults_broker = 'mq'")
	g.always(reaction{status: http.StatusAccepted})
	id := r.push(r.numbered("two", 1, 2), "")
	r.pushAt(id, model.PushSucceeded, 1)
	for _, message := range []string{"<xml>13800001111</xml>", g.results(id, "1 true"), `{"pushId": 99, "results": []}`, g.results(id, "2 true", "1 true")} {
		check(t, mq.Publish("", queue, false, false, amqp.Publishing{Body: []byte(message)}))
	}
	equal(t, "delivered", r.ended(id).Counts.Delivered, 2)
	aside := must(r.SetAside(r.ctx, model.Page{}))(t).Items
	if len(aside) != 2 {
		t.Fatalf("set aside: %+v", aside)
	}
	contains(t, aside[0].Problem, "no push 99")
	wantNoPersonalValue(t, "the message", aside[1].Body+aside[1].Problem)
	equal(t, "dismissed", must(r.Dismiss(r.ctx, aside[0].ID))(t).Messages, 2)
}

func TestAPersonsOwnResultOutweighsTheAnswerToTheirBatch(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	r := start(t, g.channel(50), "[push]\nrejected_percent = 50")
	g.always(reaction{status: http.StatusBadGateway})
	id := r.push(r.numbered("three", 1, 3), "")
	r.pushAt(id, model.PushFailed, 1)
	r.report(g.results(id, "1 false", `2 false, "retryable": false`))
	g.always(reaction{})
	r.restartAt("2030-03-01T17:01:00+08:00")
	equal(t, "counts", r.ended(id).Counts, model.PushCounts{Total: 3, Delivered: 2, Rejected: 1})
	equal(t, "handed over", g.contacts(), "1 1 2 3")
}

func TestAFailureThatMayBeARepeatIsNotRetriedUnasked(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	r := start(t, g.channel(50))
	g.always(reaction{status: http.StatusAccepted})
	id := r.push(r.numbered("one", 1, 1), "")
	inBatch := func(number string) string {
		return g.results(id, `1 false, "batchId": "1-`+must(r.Push(r.ctx, id))(t).Nonce+"-b"+number+`-5c1e09af"`)
	}
	r.pushAt(id, model.PushSucceeded, 1)
	for i, number := range []string{"1", "2"} {
		equal(t, "stuck after a failure in batch "+number, r.report(inBatch(number)).Stuck(), false)
		r.clock.Advance(time.Minute)
		r.pushAt(id, model.PushSucceeded, i+2)
		equal(t, "after its repeat", r.report(inBatch(number)).PushStatus, model.PushSucceeded)
	}
	unnamed := r.report(g.results(id, "1 false"))
	equal(t, "stuck after a failure that names no batch", unnamed.Stuck(), true)
	contains(t, unnamed.Remark, "only by hand")
	equal(t, "after the success", r.report(g.results(id, "1 true")).PushStatus, model.PushEnded)
}
