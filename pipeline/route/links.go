package route

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/twmb/franz-go/pkg/kadm"

	"crowdpick/internal/config"
	"crowdpick/pipeline/broker"
)

// prefetch is how many messages a queue hands over before any is acknowledged.
const prefetch = 200

// links holds the connections that the inputs of one broker share.
type links struct {
	mu   sync.Mutex
	open []*link
}

// link is RabbitMQ's one connection, or the client that asks Kafka about groups and offsets.
type link struct {
	settings config.Broker
	users    int

	dialling sync.Mutex
	rabbit   atomic.Pointer[broker.Rabbit]
	kafka    *kadm.Client
}

func (l *links) take(settings config.Broker) *link {
	l.mu.Lock()
	defer l.mu.Unlock()
	at := slices.IndexFunc(l.open, func(open *link) bool { return reflect.DeepEqual(open.settings, settings) })
	if at < 0 {
		at, l.open = len(l.open), append(l.open, &link{settings: settings})
	}
	l.open[at].users++
	return l.open[at]
}

// give closes a link after its last user.
func (l *links) give(used *link) {
	l.mu.Lock()
	used.users--
	last := used.users == 0
	l.open = slices.DeleteFunc(l.open, func(open *link) bool { return open.users == 0 })
	l.mu.Unlock()
	if rabbit := used.rabbit.Load(); last && rabbit != nil {
		rabbit.Close()
	} else if last && used.kafka != nil {
		used.kafka.Close()
	}
}

// abort ends the calls that wait on a silent RabbitMQ, which take no context.
func (l *links) abort() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, open := range l.open {
		if rabbit := open.rabbit.Load(); rabbit != nil {
			rabbit.Abort()
		}
	}
}

func (l *link) admin() (*kadm.Client, error) {
	l.dialling.Lock()
	defer l.dialling.Unlock()
	if l.kafka == nil {
		client, err := broker.NewKafka(l.settings)
		if err != nil {
			return nil, err
		}
		l.kafka = kadm.NewClient(client)
	}
	return l.kafka, nil
}

func (l *link) connection(ctx context.Context) (*broker.Rabbit, error) {
	l.dialling.Lock()
	defer l.dialling.Unlock()
	if rabbit := l.rabbit.Load(); rabbit != nil && !rabbit.Lost() {
		return rabbit, nil
	}
	ctx, cancel := context.WithTimeout(ctx, askLimit)
	defer cancel()
	rabbit, err := broker.DialRabbit(ctx, l.settings)
	l.rabbit.Store(rabbit)
	return rabbit, err
}

func (in *input) readQueue(ctx context.Context, from source, shared *link) error {
	rabbit, err := shared.connection(ctx)
	if err != nil {
		return err
	}
	return rabbit.ConsumeBatches(ctx, from.subject, prefetch, batchBytes, func(messages []amqp.Delivery) error {
		events, now := make([]arrival, len(messages)), in.routes.Store.Now()
		for i, m := range messages {
			events[i] = arrival{raw: m.Body, at: now, offset: noOffset, messageID: m.MessageId, redelivered: m.Redelivered}
		}
		return in.handle(ctx, from, events)
	})
}

func (in *input) queueBacklog(ctx context.Context, from source, shared *link) (int64, error) {
	rabbit, err := shared.connection(ctx)
	if err != nil {
		return 0, err
	}
	count, err := rabbit.Backlog(from.subject)
	return int64(count) + in.inHand.Load(), err
}
