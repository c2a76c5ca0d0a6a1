package broker_test

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/testenv"
	"crowdpick/pipeline/broker"
)

var (
	readers = broker.Group{Name: "readers", Topic: "events", Batch: 10}
	quickly = []kgo.Opt{kgo.HeartbeatInterval(100 * time.Millisecond), kgo.FetchMaxWait(50 * time.Millisecond)}
)

func produceNumbers(t *testing.T, kafka *testenv.KafkaServer, from, to int) {
	var values []string
	for n := from; n < to; n++ {
		values = append(values, strconv.Itoa(n))
	}
	kafka.Produce(t, "events", values...)
}

func TestGroupCommitsOnlyWhatWasHandled(t *testing.T) {
	t.Parallel()
	kafka := testenv.Kafka(t, "events")
	settings, full, seen := config.Broker{Kind: model.ChannelKafka, Addrs: []string{kafka.Addr}}, errors.New("disk full"), map[string]int{}
	produceNumbers(t, kafka, 0, 50)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	failing := true
	handle := func(_ context.Context, batch []broker.Message) error {
		if failing && len(seen) > 0 {
			return full
		}
		for _, message := range batch {
			seen[string(message.Value)]++
		}
		if len(seen) == 50 {
			stop()
		}
		return nil
	}
	if err := broker.ConsumeGroup(ctx, settings, readers, handle, quickly...); !errors.Is(err, full) {
		t.Fatal(err)
	}
	failing = false
	if err := broker.ConsumeGroup(ctx, settings, readers, handle, quickly...); !errors.Is(err, context.Canceled) {
		t.Fatalf("after %d messages: %v", len(seen), err)
	}
	for value, times := range seen {
		if times != 1 {
			t.Errorf("%s was handled %d times", value, times)
		}
	}
	err := broker.ConsumeGroup(t.Context(), settings, broker.Group{Name: "g", Topic: "typo"}, handle)
	if failure, ok := errors.AsType[*model.Failure](err); !ok || failure.Code != "kafka.topic" {
		t.Errorf("a missing topic gave %v", err)
	}
}

func TestGroupLosesAndRepeatsNothingInARebalance(t *testing.T) {
	t.Parallel()
	kafka := testenv.Kafka(t, "events")
	settings := config.Broker{Kind: model.ChannelKafka, Addrs: []string{kafka.Addr}}
	type handled struct {
		by    int
		value string
	}
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	var members sync.WaitGroup
	defer members.Wait()
	defer stop()
	all := make(chan handled, 1<<20)
	join := func(ctx context.Context, id int) {
		members.Go(func() {
			_ = broker.ConsumeGroup(ctx, settings, readers, func(_ context.Context, batch []broker.Message) error {
				for _, message := range batch {
					all <- handled{id, string(message.Value)}
				}
				return nil
			}, quickly...)
		})
	}
	seen, by := map[string]bool{}, map[int]bool{}
	round := func() {
		want := len(seen) + 60
		for produceNumbers(t, kafka, len(seen), want); len(seen) < want; {
			select {
			case next := <-all:
				if seen[next.value] {
					t.Fatalf("%s came twice", next.value)
				}
				seen[next.value], by[next.by] = true, true
			case <-ctx.Done():
				t.Fatalf("only %d of %d came", len(seen), want)
			}
		}
	}
	first, leave := context.WithCancel(ctx)
	defer leave()
	join(first, 1)
	round()
	for join(ctx, 2); !by[2]; {
		round()
	}
	leave()
	round()
	round()
}
