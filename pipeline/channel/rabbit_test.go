package channel_test

import (
	"fmt"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"

	"crowdpick/internal/testenv"
	"crowdpick/pipeline/channel"
)

func TestRabbitMQ(t *testing.T) {
	server := testenv.RabbitMQ(t)
	via := func(t *testing.T, url, keys string) channel.Sender {
		return open(t, "kind = 'rabbitmq'\n%s\n[brokers.b]\nkind = 'rabbitmq'\nurl = %q", keys, url)
	}
	direct := server.URLVia(server.Addr)

	t.Run("declares the queue and sends a message a person", func(t *testing.T) {
		sender, admin := via(t, direct, "queue = 'people'"), server.Channel(t)
		must(t, sender.Ping(t.Context()))
		same(t, send(t, sender, unreadable(crowd(5))), "untaken channel.read")
		same(t, send(t, sender, crowd(300)), "taken")
		queue, err := admin.QueueDeclare("people", true, false, false, false, nil) // Refused unless it is durable.
		must(t, err)
		same(t, queue.Messages, 300)
		for i := range 300 {
			got, _, err := admin.Get("people", true)
			must(t, err)
			same(t, string(got.Body), fmt.Sprintf(`{"pushId":7,"deliveryId":"d%d","id":"%[1]d","email":"p%[1]d@example.com","name":"名"}`, i))
			same(t, fmt.Sprintln(got.MessageId, got.Headers["deliveryId"], got.Headers["key"], got.DeliveryMode), fmt.Sprintf("d%d d%[1]d %[1]d 2\n", i))
		}
	})

	t.Run("fails those whom a full queue refuses", func(t *testing.T) {
		_, err := server.Channel(t).QueueDeclare("small", true, false, false, false, amqp.Table{"x-max-length": 2, "x-overflow": "reject-publish"})
		must(t, err)
		same(t, send(t, via(t, direct, "queue = 'small'\nlate_results = true"), crowd(4)), "later 2:failed 3:failed")
	})

	t.Run("fails those whom no queue takes", func(t *testing.T) {
		sender, admin := via(t, direct, "exchange = 'out'\nrouting_key = 'sms'"), server.Channel(t)
		says(t, sender.Ping(t.Context()), "no exchange 'out'")
		same(t, send(t, sender, crowd(2)), "untaken rabbitmq.refused")
		must(t, admin.ExchangeDeclare("out", amqp.ExchangeTopic, false, false, false, false, nil))
		same(t, send(t, sender, crowd(2)), "taken 0:failed 1:failed")
		_, err := admin.QueueDeclare("bound", true, false, false, false, nil)
		must(t, err)
		must(t, admin.QueueBind("bound", "sms", "out", false, nil))
		same(t, send(t, sender, crowd(2)), "taken")
	})

	t.Run("is refused", func(t *testing.T) {
		same(t, send(t, via(t, "amqp://crowdpick:hunter2@"+server.Addr+"/", "queue = 'q'"), crowd(1)), "untaken rabbitmq.login")
		must(t, server.Channel(t).ExchangeDeclare("inner", amqp.ExchangeTopic, false, false, true, false, nil))
		same(t, send(t, via(t, direct, "exchange = 'inner'"), crowd(500)), "untaken rabbitmq.refused")
	})

	t.Run("outlasts a broken network", func(t *testing.T) {
		proxy := testenv.NewProxy(t, server.Addr)
		hasty := via(t, server.URLVia(proxy.Addr), "exchange = 'amq.direct'\ntimeout = '1s'")
		proxy.StallAfter(0)
		same(t, send(t, hasty, crowd(1)), "untaken rabbitmq.timeout")
		// The greeting is shorter than this, and the returned messages are longer.
		const midBatch = 4000
		proxy.StallAfter(midBatch)
		same(t, send(t, hasty, crowd(200)), "unknown rabbitmq.timeout")
		proxy.CutAfter(midBatch)
		same(t, send(t, hasty, crowd(200)), "unknown rabbitmq.lost")

		proxy.Heal()
		sender := via(t, server.URLVia(proxy.Addr), "queue = 'again'")
		for range 20 {
			same(t, send(t, sender, crowd(1)), "taken")
		}
		// The kept connection has carried more than this, and a new one will not.
		proxy.CutAfter(1500)
		same(t, send(t, sender, crowd(1)), "taken")
		<-proxy.Faulted()
	})
}
