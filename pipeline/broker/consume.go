package broker

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"
	amqp "github.com/rabbitmq/amqp091-go"

	"crowdpick/internal/clock"
	"crowdpick/internal/config"
)

const (
	prefetch   = 32
	setupLimit = 30 * time.Second
	firstWait  = 200 * time.Millisecond
	lastWait   = 15 * time.Second
)

// Consume hands the messages of a RabbitMQ queue to handle, one at a time, until ctx ends. It declares the queue
// if it is missing, and reconnects by itself. A message is acknowledged once handle has returned nil; after an
// error it comes again, following a wait that grows while errors last.
func Consume(ctx context.Context, settings config.Broker, queue string, log *slog.Logger, handle func(ctx context.Context, body []byte) error) {
	c := consumer{settings: settings, queue: queue, log: log.With("queue", queue), handle: handle, waits: backoff.NewExponentialBackOff()}
	c.waits.InitialInterval, c.waits.MaxInterval = firstWait, lastWait
	c.waits.Reset()
	for ctx.Err() == nil {
		c.pause(ctx, "cannot read the queue", c.session(ctx))
	}
}

type consumer struct {
	settings config.Broker
	queue    string
	log      *slog.Logger
	handle   func(ctx context.Context, body []byte) error
	waits    *backoff.ExponentialBackOff
}

// session reads over one connection, until that or ctx ends.
func (c *consumer) session(ctx context.Context) error {
	setup, cancel := context.WithTimeoutCause(ctx, setupLimit, fmt.Errorf("no answer in %s", setupLimit))
	defer cancel()
	rabbit, err := DialRabbit(setup, c.settings)
	if err != nil {
		return err
	}
	defer rabbit.Close()
	stop := context.AfterFunc(setup, rabbit.Abort)
	_, deliveries, err := rabbit.subscribe(c.queue, prefetch)
	if stop(); err != nil {
		return err
	}
	// The last acknowledgement gets a moment to leave.
	defer context.AfterFunc(ctx, func() { time.AfterFunc(closeLimit, rabbit.Abort) })()
	c.waits.Reset()
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case delivery, open := <-deliveries:
			if !open {
				return rabbit.Failure(errQueueLost)
			}
			if err := c.settle(ctx, delivery); err != nil {
				return rabbit.Failure(err)
			}
		}
	}
	return ctx.Err()
}

func (c *consumer) settle(ctx context.Context, delivery amqp.Delivery) error {
	if err := c.handle(ctx, delivery.Body); err != nil {
		c.pause(ctx, "a message goes back to the queue", err)
		return delivery.Nack(false, true)
	}
	c.waits.Reset()
	return delivery.Ack(false)
}

func (c *consumer) pause(ctx context.Context, why string, err error) {
	if ctx.Err() != nil {
		return
	}
	wait := c.waits.NextBackOff()
	c.log.Warn(why, "error", err, "wait", wait.Round(time.Millisecond))
	clock.Pause(ctx, wait)
}
