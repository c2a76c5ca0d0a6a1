package broker

import (
	"context"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

const gatherFor = 2 * time.Millisecond

// ConsumeBatches hands handle what has arrived of a queue, up to size messages or until they have maxBytes, until
// ctx ends or something fails. It declares the queue if it is missing. A batch is acknowledged once handle has
// returned nil; any other comes again. Several queues may be read over one connection. The error is never nil.
func (r *Rabbit) ConsumeBatches(ctx context.Context, queue string, size, maxBytes int, handle func([]amqp.Delivery) error) error {
	channel, deliveries, err := r.subscribe(queue, size)
	if err != nil {
		return err
	}
	defer channel.Close()
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case first, open := <-deliveries:
			if !open {
				return r.Failure(errQueueLost)
			}
			batch := gather(first, deliveries, size, maxBytes)
			if err := handle(batch); err != nil {
				return err
			} else if err := batch[len(batch)-1].Ack(true); err != nil {
				return r.Failure(err)
			}
		}
	}
	return context.Cause(ctx)
}

func gather(first amqp.Delivery, more <-chan amqp.Delivery, size, maxBytes int) []amqp.Delivery {
	batch := []amqp.Delivery{first}
	// The library hands messages over one by one, so the next is seldom there at once.
	linger, cancel := context.WithTimeout(context.Background(), gatherFor)
	defer cancel()
	for maxBytes -= len(first.Body); len(batch) < size && maxBytes > 0; {
		select {
		case next, open := <-more:
			if !open {
				return batch
			}
			batch, maxBytes = append(batch, next), maxBytes-len(next.Body)
		case <-linger.Done():
			return batch
		}
	}
	return batch
}
