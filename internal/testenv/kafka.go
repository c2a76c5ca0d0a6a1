package testenv

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"crowdpick/internal/config"
)

const (
	kafkaPartitions = 3
	kafkaReadLimit  = 30 * time.Second
)

// KafkaServer is kfake: one broker in this process that speaks Kafka's protocol on a loopback port.
type KafkaServer struct {
	Addr string
	// Cluster lets a test answer requests in the broker's place.
	Cluster *kfake.Cluster
}

// Kafka runs a broker with one topic for the length of the test.
func Kafka(t testing.TB, topic string, options ...kfake.Opt) *KafkaServer {
	t.Helper()
	cluster, err := kfake.NewCluster(append(options, kfake.NumBrokers(1), kfake.SeedTopics(kafkaPartitions, topic))...)
	requireStarted(t, err)
	t.Cleanup(cluster.Close)
	return &KafkaServer{Addr: cluster.ListenAddrs()[0], Cluster: cluster}
}

// TOML is the [brokers.NAME] section of a config.toml that uses the broker.
func (s *KafkaServer) TOML(name config.BrokerName) string {
	return fmt.Sprintf("[brokers.%s]\nkind = \"kafka\"\naddrs = [%q]\n", name, s.Addr)
}

// Records reads a topic from its start, until it has at least count.
func (s *KafkaServer) Records(t testing.TB, topic string, count int) (records []*kgo.Record) {
	t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(s.Addr), kgo.ConsumeTopics(topic))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(t.Context(), kafkaReadLimit)
	defer cancel()
	for len(records) < count {
		fetched := client.PollFetches(ctx)
		if err := fetched.Err(); err != nil {
			t.Fatalf("after %d of %d records: %v", len(records), count, err)
		}
		records = append(records, fetched.Records()...)
	}
	return records
}

// Produce writes messages to a topic's partitions in turn.
func (s *KafkaServer) Produce(t testing.TB, topic string, values ...string) {
	t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(s.Addr), kgo.RecordPartitioner(kgo.RoundRobinPartitioner()))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	var records []*kgo.Record
	for _, value := range values {
		records = append(records, &kgo.Record{Topic: topic, Value: []byte(value)})
	}
	if err := client.ProduceSync(t.Context(), records...).FirstErr(); err != nil {
		t.Fatal(err)
	}
}
