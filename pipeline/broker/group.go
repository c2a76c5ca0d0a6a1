package broker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

const (
	codeKafkaRead model.FailureCode = "kafka.read"

	// commitLimit also bounds the commit of the last batch before a stop.
	commitLimit = 5 * time.Second
	// A client waits for a lost cluster without a word, so after quietLimit without a message it is asked.
	quietLimit = 30 * time.Second
)

// Group is a Kafka consumer group, whose members share the partitions of a topic.
type Group struct {
	Name, Topic string
	// Batch is the most messages that a handler gets at once.
	Batch int
}

// Message is one record of a topic.
type Message struct {
	Partition  int32
	Offset     int64
	Key, Value []byte
	At         time.Time
}

// ConsumeGroup hands batches to handle, one at a time and in each partition's order, until ctx ends or something
// fails. A new group begins at the oldest message.
//
// A batch is committed only after handle has returned nil, which must mean that it has the batch durably; any other
// batch comes again. No partition moves to another member while handle runs, unless that takes over a minute.
// The error is handle's, the context's or a *model.Failure, and is never nil.
func ConsumeGroup(ctx context.Context, settings config.Broker, group Group, handle func(context.Context, []Message) error, more ...kgo.Opt) error {
	client, err := NewKafka(settings, append([]kgo.Opt{
		kgo.ConsumerGroup(group.Name), kgo.ConsumeTopics(group.Topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.DisableAutoCommit(), kgo.BlockRebalanceOnPoll(),
	}, more...)...)
	if err != nil {
		return err
	}
	m := member{client, settings, group}
	defer m.leave()
	for err = m.findTopic(ctx); err == nil && ctx.Err() == nil; {
		err = m.turn(ctx, handle)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

type member struct {
	client   *kgo.Client
	settings config.Broker
	group    Group
}

// leave frees the partitions at once, but does not wait long for a silent cluster.
func (m member) leave() {
	ctx, cancel := context.WithTimeout(context.Background(), closeLimit)
	defer cancel()
	m.client.AllowRebalance()
	if m.client.LeaveGroupContext(ctx) != nil {
		go m.client.Close()
		return
	}
	m.client.Close()
}

func (m member) findTopic(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, setupLimit)
	defer cancel()
	return FindTopic(ctx, m.client, m.settings, m.group.Topic)
}

// turn polls, handles and commits one batch.
func (m member) turn(ctx context.Context, handle func(context.Context, []Message) error) error {
	defer m.client.AllowRebalance()
	polling, cancel := context.WithTimeout(ctx, quietLimit)
	defer cancel()
	fetched := m.client.PollRecords(polling, m.group.Batch)
	records := fetched.Records()
	if len(records) == 0 && polling.Err() != nil {
		return m.findTopic(ctx)
	}
	for _, fault := range fetched.Errors() {
		if err := m.failure(fault.Err); err != nil {
			return err
		}
	}
	if len(records) == 0 {
		return nil
	}
	batch := make([]Message, len(records))
	for i, r := range records {
		batch[i] = Message{Partition: r.Partition, Offset: r.Offset, Key: r.Key, Value: r.Value, At: r.Timestamp}
	}
	if err := handle(ctx, batch); err != nil {
		return err
	}
	committing, cancel := context.WithTimeout(context.WithoutCancel(ctx), commitLimit)
	defer cancel()
	return m.failure(m.client.CommitRecords(committing, records...))
}

// failure is nil for what the client mends by joining the group again.
func (m member) failure(err error) error {
	if err == nil || errors.Is(err, kerr.RebalanceInProgress) || errors.Is(err, kerr.IllegalGeneration) || errors.Is(err, kerr.UnknownMemberID) {
		return nil
	}
	denied := errors.Is(err, kerr.GroupAuthorizationFailed) || errors.Is(err, kerr.TopicAuthorizationFailed)
	return &model.Failure{Code: codeKafkaRead, Passing: !denied, Cause: fmt.Errorf("group %s on %s: %w; check the broker's log, and that its user may read the topic in this group",
		model.Quote(m.group.Name), Address(m.settings), err)}
}
