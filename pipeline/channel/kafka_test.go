package channel_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"crowdpick/internal/testenv"
)

const kafkaKeys = "kind = 'kafka'\ntopic = 'people'\n"

func TestKafkaWritesARecordAPerson(t *testing.T) {
	server := testenv.Kafka(t, "people")
	var acks atomic.Int32
	server.Cluster.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		acks.Store(int32(request.(*kmsg.ProduceRequest).Acks))
		return nil, nil, false
	})
	sender := open(t, kafkaKeys+"late_results = true\n%s", server.TOML("b"))
	must(t, sender.Ping(t.Context()))
	same(t, send(t, sender, unreadable(crowd(5))), "untaken channel.read")
	same(t, send(t, sender, crowd(300)), "later")
	same(t, acks.Load(), -1)
	seen := map[string]bool{}
	for _, record := range server.Records(t, "people", 300) {
		key := string(record.Key)
		seen[key] = true
		same(t, string(record.Value), fmt.Sprintf(`{"pushId":7,"deliveryId":"d%s","id":"%[1]s","email":"p%[1]s@example.com","name":"名"}`, key))
		same(t, record.Headers[0].Key+"="+string(record.Headers[0].Value), "deliveryId=d"+key)
	}
	same(t, len(seen), 300)
}

func TestKafkaFailsOnlyTheRecordThatIsTooLarge(t *testing.T) {
	server := testenv.Kafka(t, "people")
	batch := batchOf([]string{"1", "", strings.Repeat("x", 2<<20)}, []string{"2", "", "small"})
	batch.KeyAt = -1
	same(t, send(t, open(t, kafkaKeys+"%s", server.TOML("b")), batch), "taken 0:failed")
	same(t, string(server.Records(t, "people", 1)[0].Key), "d1")
}

func TestKafkaWithoutTheTopic(t *testing.T) {
	sender := open(t, kafkaKeys+"%s", testenv.Kafka(t, "other", kfake.AllowAutoTopicCreation()).TOML("b"))
	says(t, sender.Ping(t.Context()), "create it")
	same(t, send(t, sender, crowd(1)), "untaken kafka.topic")
}

func TestKafkaThatFallsSilent(t *testing.T) {
	server := testenv.Kafka(t, "people")
	sender := open(t, kafkaKeys+"timeout = '1s'\n%s", server.TOML("b"))
	var silentAt atomic.Int32
	server.Cluster.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		server.Cluster.KeepControl()
		return nil, nil, int32(request.Key()) == silentAt.Load()
	})
	silentAt.Store(int32(kmsg.ApiVersions))
	same(t, send(t, sender, crowd(3)), "untaken kafka.timeout")
	silentAt.Store(int32(kmsg.Produce))
	same(t, send(t, sender, crowd(3)), "unknown kafka.timeout")
	silentAt.Store(-1)
	same(t, send(t, sender, crowd(3)), "taken")
}

func TestKafkaLogsIn(t *testing.T) {
	for _, mechanism := range []string{"plain", "scram-sha-256", "scram-sha-512"} {
		server := testenv.Kafka(t, "people", kfake.EnableSASL(), kfake.Superuser(strings.ToUpper(mechanism), "u", "right"))
		const keys = kafkaKeys + "timeout = '%s'\n%ssasl = %q\nuser = 'u'\npassword = %q"
		same(t, send(t, open(t, keys, "30s", server.TOML("b"), mechanism, "right"), crowd(1)), "taken")
		if got := send(t, open(t, keys, "300ms", server.TOML("b"), mechanism, "hunter2"), crowd(1)); !strings.HasPrefix(got, "untaken kafka.") {
			t.Errorf("%s with a wrong password: %s", mechanism, got)
		}
	}
}
