package channel

import (
	"cmp"
	"context"
	"errors"

	amqp "github.com/rabbitmq/amqp091-go"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/broker"
)

// keyHeader holds what Kafka has as a record's key. A consistent-hash exchange can route by it.
const keyHeader = "key"

type rabbit struct {
	settings config.Channel
	broker   config.Broker
	conns    pool[*broker.Rabbit]
}

func openRabbit(settings config.Channel, server config.Broker) (Sender, error) {
	_, err := config.Trusting(server.CAFile)
	return &rabbit{settings: settings, broker: server}, err
}

func (r *rabbit) Accepts(fields []model.Column) error { return acceptsMessages(fields) }

func (r *rabbit) Repeatable() bool { return true }

func (r *rabbit) Target() string {
	if r.settings.Queue != "" {
		return "queue " + r.settings.Queue + " on " + broker.Address(r.broker)
	}
	return "exchange " + r.settings.Exchange + " on " + broker.Address(r.broker)
}

func (r *rabbit) Close() { r.conns.close() }

// Ping declares no queue.
func (r *rabbit) Ping(ctx context.Context) error {
	ctx, cancel := within(ctx, r.settings.Timeout.Duration)
	defer cancel()
	conn, err := broker.DialRabbit(ctx, r.broker)
	if err != nil {
		return r.failure(ctx, err)
	}
	defer conn.Close()
	if r.settings.Exchange != "" {
		if _, err := r.prepare(ctx, conn); err != nil {
			return r.failure(ctx, err)
		}
	}
	return nil
}

func (r *rabbit) Send(ctx context.Context, batch Batch) (Receipt, error) {
	messages, err := messagesOf(batch)
	if err != nil {
		return Receipt{}, untaken(err)
	}
	ctx, cancel := within(ctx, r.settings.Timeout.Duration)
	defer cancel()
	conn, channel, err := r.connect(ctx)
	if err != nil {
		return Receipt{}, untaken(r.failure(ctx, err))
	}
	stop := context.AfterFunc(ctx, conn.Abort)
	problems, err := r.publish(channel, messages)
	sound := err == nil && channel.Close() == nil
	if stop() && sound {
		r.conns.keep(conn)
	} else {
		conn.Abort()
	}
	if reply, ok := errors.AsType[*amqp.Error](err); ok && reply.Code == amqp.AccessRefused {
		return Receipt{}, untaken(conn.Failure(err)) // The right to write is checked at the first message.
	} else if err != nil {
		return Receipt{}, r.failure(ctx, conn.Failure(err))
	}
	return Receipt{Later: r.settings.LateResults, Problems: problems}, nil
}

func (r *rabbit) failure(ctx context.Context, err error) *model.Failure {
	return cmp.Or(interrupted(ctx, model.ChannelRabbitMQ, r.Target()), asFailure(err))
}

// connect opens a channel for one batch, which also shows whether a kept connection still works.
func (r *rabbit) connect(ctx context.Context) (conn *broker.Rabbit, channel *amqp.Channel, err error) {
	for kept := true; kept && ctx.Err() == nil; {
		if conn, kept = r.conns.take(); !kept {
			if conn, err = broker.DialRabbit(ctx, r.broker); err != nil {
				return nil, nil, err
			}
		}
		if channel, err = r.prepare(ctx, conn); err == nil {
			return conn, channel, nil
		}
		conn.Abort()
	}
	return nil, nil, cmp.Or(err, ctx.Err())
}

func (r *rabbit) prepare(ctx context.Context, conn *broker.Rabbit) (channel *amqp.Channel, err error) {
	defer context.AfterFunc(ctx, conn.Abort)()
	if r.settings.Queue != "" {
		channel, err = conn.Queue(r.settings.Queue)
	} else {
		channel, err = conn.Exchange(r.settings.Exchange)
	}
	if err != nil {
		return nil, err
	}
	if err := channel.Confirm(false); err != nil {
		return nil, conn.Failure(err)
	}
	return channel, nil
}

func (r *rabbit) publish(channel *amqp.Channel, messages []message) (problems []Problem, err error) {
	// There is room for all, since the library drops what a listener is slow to take.
	returns := channel.NotifyReturn(make(chan amqp.Return, len(messages)))
	closes := channel.NotifyClose(make(chan *amqp.Error, 1))
	confirms := make([]*amqp.DeferredConfirmation, len(messages))
	for i, message := range messages {
		confirms[i], err = channel.PublishWithDeferredConfirm(r.settings.Exchange, cmp.Or(r.settings.Queue, r.settings.RoutingKey), true, false, amqp.Publishing{
			ContentType: "application/json", DeliveryMode: amqp.Persistent, MessageId: string(message.deliveryID), Body: message.body,
			Headers: amqp.Table{model.DeliveryIDField: string(message.deliveryID), keyHeader: string(message.key)},
		})
		if err != nil {
			return nil, whyClosed(channel, closes, err)
		}
	}
	for _, confirm := range confirms {
		// A channel that closes makes all that are unconfirmed look refused.
		if !confirm.Wait() && channel.IsClosed() {
			return nil, whyClosed(channel, closes, amqp.ErrClosed)
		}
	}
	// A message is returned before it is confirmed.
	returned := make(map[string]string, len(returns))
	for range len(returns) {
		message := <-returns
		returned[message.MessageId] = message.ReplyText
	}
	for i, message := range messages {
		if reply, found := returned[string(message.deliveryID)]; found {
			problems = append(problems, Problem{Index: i, Outcome: model.OutcomeFailed, Reason: "no queue took the message: " + reply})
		} else if !confirms[i].Acked() {
			problems = append(problems, Problem{Index: i, Outcome: model.OutcomeFailed, Reason: "the broker refused the message; its queue may be full"})
		}
	}
	return problems, nil
}

// whyClosed prefers the server's reason to the error of the call that met it.
func whyClosed(channel *amqp.Channel, closes <-chan *amqp.Error, err error) error {
	if channel.IsClosed() {
		if reason := <-closes; reason != nil {
			return reason
		}
	}
	return err
}
