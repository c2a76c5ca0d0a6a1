package channel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/broker"
)

const codeKafkaLost model.FailureCode = "kafka.lost"

// kafkaRefusals are the errors which mean that a record was not written. After any other it may have been.
var kafkaRefusals = []error{
	kerr.MessageTooLarge, kerr.RecordListTooLarge, kerr.InvalidRecord, kerr.InvalidTimestamp, kerr.InvalidTopicException,
	kerr.TopicAuthorizationFailed, kerr.ClusterAuthorizationFailed, kerr.UnknownTopicOrPartition, kerr.UnknownTopicID,
}

type kafka struct {
	settings config.Channel
	broker   config.Broker
	clients  pool[*kgo.Client]
	joints   joints
}

func openKafka(settings config.Channel, cluster config.Broker) (Sender, error) {
	_, err := config.Trusting(cluster.CAFile)
	return &kafka{settings: settings, broker: cluster}, err
}

func (k *kafka) Accepts(fields []model.Column) error { return acceptsMessages(fields) }

func (k *kafka) Repeatable() bool { return true }

func (k *kafka) Target() string {
	return "topic " + k.settings.Topic + " on " + broker.Address(k.broker)
}

func (k *kafka) Close() { k.clients.close() }

func (k *kafka) Ping(ctx context.Context) error {
	return k.with(ctx, func(context.Context, *kgo.Client) error { return nil })
}

func (k *kafka) Send(ctx context.Context, batch Batch) (Receipt, error) {
	messages, err := messagesOf(batch)
	if err != nil {
		return Receipt{}, untaken(err)
	}
	// Routes send many small batches at once. Those that come while the topic is being found go together.
	problems, err := k.joints.send(ctx, messages, batch.Events != nil, k.settings.Batch, func(gather func() []message) (problems []Problem, err error) {
		err = k.with(ctx, func(ctx context.Context, client *kgo.Client) (err error) {
			problems, err = k.produce(ctx, client, gather())
			return err
		})
		return problems, err
	})
	if err != nil {
		return Receipt{}, err
	}
	return Receipt{Later: k.settings.LateResults, Problems: problems}, nil
}

// with lends a client that has just found the topic. A client waits without end for the outcome of a record
// under way, so at the timeout it is closed. That also keeps what it still holds from leaving later.
func (k *kafka) with(ctx context.Context, use func(context.Context, *kgo.Client) error) (err error) {
	ctx, cancel := within(ctx, k.settings.Timeout.Duration)
	defer cancel()
	client, found := k.clients.take()
	if !found {
		if client, err = broker.NewKafka(k.broker, kgo.RequiredAcks(kgo.AllISRAcks()), kgo.ProducerLinger(0)); err != nil {
			return untaken(err)
		}
	}
	stop := context.AfterFunc(ctx, client.Close)
	if err = broker.FindTopic(ctx, client, k.broker, k.settings.Topic); err != nil {
		err = untaken(cmp.Or(interrupted(ctx, model.ChannelKafka, k.Target()), asFailure(err)))
	} else {
		err = use(ctx, client)
	}
	if open := stop(); open && err == nil {
		k.clients.keep(client)
	} else if open {
		client.Close()
	}
	return err
}

func (k *kafka) produce(ctx context.Context, client *kgo.Client, messages []message) (problems []Problem, err error) {
	results := make([]error, len(messages))
	var waiting sync.WaitGroup
	waiting.Add(len(messages))
	for i, message := range messages {
		record := &kgo.Record{
			Topic: k.settings.Topic, Key: message.key, Value: message.body,
			Headers: []kgo.RecordHeader{{Key: model.DeliveryIDField, Value: message.deliveryID}},
		}
		client.Produce(ctx, record, func(_ *kgo.Record, err error) {
			results[i] = err
			waiting.Done()
		})
	}
	waiting.Wait()
	for i, result := range results {
		if result == nil {
			continue
		}
		at := slices.IndexFunc(kafkaRefusals, func(refusal error) bool { return errors.Is(result, refusal) })
		if at < 0 {
			lost := model.Passing(codeKafkaLost, fmt.Errorf("%s: %w; check the network and the broker's log", k.Target(), result))
			return nil, cmp.Or(interrupted(ctx, model.ChannelKafka, k.Target()), lost)
		}
		problems = append(problems, Problem{Index: i, Outcome: model.OutcomeFailed, Reason: kafkaRefusals[at].Error()})
	}
	return problems, nil
}
