package broker_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"crowdpick/internal/config"
	"crowdpick/internal/testenv"
	"crowdpick/pipeline/broker"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// reader is a running Consume whose handler the test answers for.
type reader struct {
	bodies   chan string
	verdicts chan error
	stop     func()
}

func read(t *testing.T, url, queue string) *reader {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	r := &reader{bodies: make(chan string), verdicts: make(chan error), stop: func() { cancel(); running.Wait() }}
	t.Cleanup(r.stop)
	running.Go(func() {
		broker.Consume(ctx, config.Broker{URL: config.Secret(url)}, queue, slog.New(slog.DiscardHandler), func(ctx context.Context, body []byte) error {
			select {
			case r.bodies <- string(body):
				return <-r.verdicts
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	})
	return r
}

func (r *reader) expect(t *testing.T, want string, verdict error) {
	t.Helper()
	select {
	case got := <-r.bodies:
		if r.verdicts <- verdict; got != want {
			t.Fatalf("got %.20s, want %.20s", got, want)
		}
	case <-time.After(time.Minute):
		t.Fatalf("%.20s did not come", want)
	}
}

func TestConsume(t *testing.T) {
	server := testenv.RabbitMQ(t)
	admin, url := server.Channel(t), server.URLVia(server.Addr)
	publish := func(t *testing.T, queue, body string, arguments amqp.Table) {
		_, err := admin.QueueDeclare(queue, true, false, false, false, arguments)
		must(t, err)
		must(t, admin.PublishWithContext(t.Context(), "", queue, false, false, amqp.Publishing{Body: []byte(body)}))
	}

	t.Run("acknowledges only what was handled", func(t *testing.T) {
		own := amqp.Table{"x-max-length": 100}
		publish(t, "results", "first", own)
		r, began := read(t, url, "results"), time.Now()
		r.expect(t, "first", errors.New("disk full"))
		r.expect(t, "first", nil)
		if waited := time.Since(began); waited < 100*time.Millisecond {
			t.Errorf("it came again after %s", waited)
		}
		publish(t, "results", "second", own)
		r.expect(t, "second", errors.New("disk full"))
		r.stop()
		read(t, url, "results").expect(t, "second", nil)
	})

	t.Run("reconnects", func(t *testing.T) {
		proxy, long := testenv.NewProxy(t, server.Addr), strings.Repeat("x", 10_000)
		proxy.CutAfter(5000)
		publish(t, "cut", long, nil)
		r := read(t, server.URLVia(proxy.Addr), "cut")
		<-proxy.Faulted()
		proxy.Heal()
		r.expect(t, long, nil)
		proxy.StallAfter(0)
		r.stop() // Must return though the server is silent.
	})

	t.Run("declares a missing queue durable", func(t *testing.T) {
		r := read(t, url, "new")
		sender := server.Channel(t)
		returns := sender.NotifyReturn(make(chan amqp.Return, 1))
		must(t, sender.Confirm(false))
		for routed := false; !routed; {
			confirm, err := sender.PublishWithDeferredConfirm("", "new", true, false, amqp.Publishing{Body: []byte("hello")})
			must(t, err)
			confirm.Wait()
			if routed = len(returns) == 0; !routed {
				<-returns
			}
		}
		r.expect(t, "hello", nil)
		publish(t, "new", "again", nil)
		r.expect(t, "again", nil)
	})
}
