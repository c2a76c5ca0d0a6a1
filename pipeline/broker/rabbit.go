package broker

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

const (
	codeRabbitConnect model.FailureCode = "rabbitmq.connect"
	codeRabbitLogin   model.FailureCode = "rabbitmq.login"
	codeRabbitTLS     model.FailureCode = "rabbitmq.tls"
	codeRabbitRefused model.FailureCode = "rabbitmq.refused"
	codeRabbitLost    model.FailureCode = "rabbitmq.lost"

	// closeLimit is how long a server has to answer a goodbye.
	closeLimit = time.Second
)

var errQueueLost = errors.New("the connection was lost, or the queue deleted")

// Rabbit is a connection to RabbitMQ. The library's calls take no context: Abort is what ends them.
type Rabbit struct {
	conn    *amqp.Connection
	socket  net.Conn
	address string
}

// DialRabbit connects and logs in, for as long as ctx lasts. Its errors are *model.Failure.
func DialRabbit(ctx context.Context, settings config.Broker) (*Rabbit, error) {
	r := &Rabbit{address: Address(settings)}
	uri, err := amqp.ParseURI(string(settings.URL))
	if err != nil { // It may quote the password.
		return nil, model.Lasting(codeRabbitConnect, errors.New(`the broker's url is malformed; write it like "amqp://USER:PASSWORD@HOST:5672/"`))
	}
	options := amqp.Config{Properties: amqp.NewConnectionProperties(), Dial: func(string, string) (net.Conn, error) { return r.socket, nil }}
	options.Properties.SetClientConnectionName(clientName)
	if settings.CAFile != "" {
		if options.TLSClientConfig, err = config.Trusting(settings.CAFile); err != nil {
			return nil, model.Lasting(codeRabbitTLS, err)
		}
	}
	if r.socket, err = new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(uri.Host, strconv.Itoa(uri.Port))); err != nil {
		return nil, r.dialFailure(err)
	}
	stop := context.AfterFunc(ctx, r.Abort)
	r.conn, err = amqp.DialConfig(string(settings.URL), options)
	if !stop() {
		err = context.Cause(ctx)
	}
	if err != nil {
		r.Abort()
		return nil, r.dialFailure(err)
	}
	return r, nil
}

func (r *Rabbit) dialFailure(err error) *model.Failure {
	switch {
	case replyCode(err) == amqp.AccessRefused, replyCode(err) == amqp.NotAllowed:
		return model.Lasting(codeRabbitLogin, fmt.Errorf("%s: %w; check the user, password and virtual host in the broker's url", r.address, err))
	case errors.As(err, new(*tls.CertificateVerificationError)), errors.As(err, new(tls.RecordHeaderError)):
		return model.Lasting(codeRabbitTLS, fmt.Errorf("%s: %w; check the broker's url and ca_file", r.address, err))
	}
	return model.Passing(codeRabbitConnect, fmt.Errorf("%s: %w; check the broker's url, and that it is running", r.address, err))
}

func replyCode(err error) int {
	if reply, ok := errors.AsType[*amqp.Error](err); ok {
		return reply.Code
	}
	return 0
}

// Failure classifies the error of a call on the connection.
func (r *Rabbit) Failure(err error) *model.Failure {
	switch replyCode(err) {
	case amqp.AccessRefused, amqp.NotFound, amqp.PreconditionFailed, amqp.ResourceLocked:
		return model.Lasting(codeRabbitRefused, fmt.Errorf("%s: %w; check the name, and the rights of the broker's user", r.address, err))
	}
	return model.Passing(codeRabbitLost, fmt.Errorf("%s: %w; check the network and the broker's log", r.address, err))
}

// Queue opens a channel, and declares a durable queue if it is missing. One that exists keeps its own arguments.
func (r *Rabbit) Queue(name string) (*amqp.Channel, error) {
	channel, err := r.open(func(channel *amqp.Channel) error {
		_, err := channel.QueueDeclarePassive(name, true, false, false, false, nil)
		return err
	})
	if replyCode(err) != amqp.NotFound {
		return channel, err
	}
	return r.open(func(channel *amqp.Channel) error {
		_, err := channel.QueueDeclare(name, true, false, false, false, nil)
		return err
	})
}

// subscribe opens a channel over which a queue hands up to prefetch messages that are not yet acknowledged.
func (r *Rabbit) subscribe(queue string, prefetch int) (_ *amqp.Channel, deliveries <-chan amqp.Delivery, _ error) {
	channel, err := r.Queue(queue)
	if err != nil {
		return nil, nil, err
	}
	if err = channel.Qos(prefetch, 0, false); err == nil {
		deliveries, err = channel.Consume(queue, "", false, false, false, false, nil)
	}
	if err != nil {
		return nil, nil, r.Failure(err) // The channel has ended, as after any refusal.
	}
	return channel, deliveries, nil
}

// Lost reports whether the connection has ended.
func (r *Rabbit) Lost() bool { return r.conn.IsClosed() }

// Backlog counts the messages of a queue that no consumer has been given.
func (r *Rabbit) Backlog(name string) (count int, _ error) {
	channel, err := r.open(func(channel *amqp.Channel) error {
		queue, err := channel.QueueDeclarePassive(name, true, false, false, false, nil)
		count = queue.Messages
		return err
	})
	if err != nil {
		return 0, err
	}
	return count, channel.Close()
}

// Exchange opens a channel, and checks that an exchange exists.
func (r *Rabbit) Exchange(name string) (*amqp.Channel, error) {
	return r.open(func(channel *amqp.Channel) error {
		return channel.ExchangeDeclarePassive(name, amqp.ExchangeDirect, true, false, false, false, nil)
	})
}

// open need not close the channel after a refusal: the server does.
func (r *Rabbit) open(prepare func(*amqp.Channel) error) (*amqp.Channel, error) {
	channel, err := r.conn.Channel()
	if err == nil {
		err = prepare(channel)
	}
	if err != nil {
		return nil, r.Failure(err)
	}
	return channel, nil
}

// Abort drops the connection, and so fails every call that waits on it.
func (r *Rabbit) Abort() { _ = r.socket.Close() }

// Close ends the connection in good order, if the server answers soon.
func (r *Rabbit) Close() {
	defer time.AfterFunc(closeLimit, r.Abort).Stop()
	_ = r.conn.Close()
}
