package channel_test

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/channel"
	"crowdpick/pipeline/rows"
)

var fields = []model.Column{{Name: "id"}, {Name: "email", Kind: model.KindEmail}, {Name: "name"}}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

// configure reads a config that begins with the keys of the channel "out".
func configure(t *testing.T, keys string, args ...any) *config.Config {
	t.Helper()
	cfg, err := config.Parse("[channels.out]\n"+fmt.Sprintf(keys, args...), t.TempDir())
	must(t, err)
	return cfg
}

func openIn(t *testing.T, cfg *config.Config) channel.Sender {
	t.Helper()
	sender, err := channel.Open(cfg, "out")
	must(t, err)
	t.Cleanup(sender.Close)
	return sender
}

func open(t *testing.T, keys string, args ...any) channel.Sender {
	t.Helper()
	return openIn(t, configure(t, keys, args...))
}

// batchOf hands people over in buffers that the next one overwrites. Their deliveryIds are d0, d1 and so on.
func batchOf(people ...[]string) channel.Batch {
	return channel.Batch{PushID: 7, ID: "7-b1", Fields: fields, HasHead: true, Size: len(people), People: func(use func([]byte, rows.Row) error) error {
		var id []byte
		row := make(rows.Row, len(fields))
		for i, person := range people {
			id = fmt.Appendf(id[:0], "d%d", i)
			for at, value := range person {
				row[at] = append(row[at][:0], value...)
			}
			if err := use(id, row); err != nil {
				return err
			}
		}
		return nil
	}}
}

func crowd(size int) channel.Batch {
	people := make([][]string, size)
	for i := range people {
		people[i] = []string{fmt.Sprint(i), fmt.Sprintf("p%d@example.com", i), "名"}
	}
	return batchOf(people...)
}

// unreadable is a batch whose file fails after its people.
func unreadable(batch channel.Batch) channel.Batch {
	people := batch.People
	batch.People = func(use func([]byte, rows.Row) error) error { return errors.Join(people(use), errors.New("bad disk")) }
	return batch
}

// send sums up what came of a batch, as in "taken 1:failed", "later" or "untaken webhook.refused".
func send(t *testing.T, sender channel.Sender, batch channel.Batch) string {
	t.Helper()
	return summary(sender.Send(t.Context(), batch))
}

func summary(receipt channel.Receipt, err error) string {
	if err == nil {
		words := []string{map[bool]string{false: "taken", true: "later"}[receipt.Later]}
		for _, problem := range receipt.Problems {
			words = append(words, fmt.Sprintf("%d:%s", problem.Index, problem.Outcome))
		}
		return strings.Join(words, " ")
	}
	failure, coded := errors.AsType[*model.Failure](err)
	refusal, certain := errors.AsType[*channel.Untaken](err)
	switch {
	case !coded || strings.Contains(err.Error(), "hunter2") || strings.Contains(err.Error(), "p0@"):
		return "an error that has no code, or tells too much: " + err.Error()
	case !certain:
		return "unknown " + string(failure.Code)
	case refusal.Throttled:
		return "throttled " + refusal.RetryAfter.String()
	}
	return "untaken " + string(failure.Code)
}

// deadAddr is a loopback port that the test has opened and closed again.
func deadAddr(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	return listener.Addr().String()
}

func says(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestEveryKindWithItsReceiverDown(t *testing.T) {
	for kind, keys := range map[string]string{
		"webhook":  `url = "http://u:hunter2@%s/hunter2?token=hunter2"`,
		"ftp":      "addr = %q\ndir = '/out'\npassword = 'hunter2'",
		"kafka":    "topic = 't'\n[brokers.b]\nkind = 'kafka'\naddrs = [%q]\nuser = 'u'\npassword = 'hunter2'",
		"rabbitmq": "queue = 'q'\n[brokers.b]\nkind = 'rabbitmq'\nurl = 'amqp://u:hunter2@%s/'",
		"smtp":     "addr = %q\nfrom = 'a@example.com'\nsubject = 's'\nbody = 'b'\nuser = 'u'\npassword = 'hunter2'",
	} {
		t.Run(kind, func(t *testing.T) {
			addr := deadAddr(t)
			sender := open(t, "kind = %q\n"+keys, kind, addr)
			same(t, send(t, sender, crowd(2)), "untaken "+kind+".connect")
			says(t, sender.Ping(t.Context()), kind+".connect")
			same(t, sender.Repeatable(), kind != "smtp")
			if target := sender.Target(); !strings.Contains(target, addr) || strings.Contains(target, "hunter2") {
				t.Errorf("the target is %s", target)
			}
			must(t, sender.Accepts(fields))
			same(t, sender.Accepts(append(fields[:3:3], model.Column{Name: "deliveryId"})) == nil, kind == "ftp")
			same(t, sender.Accepts(append(fields[:3:3], model.Column{Name: "pushId"})) != nil, kind == "kafka" || kind == "rabbitmq")
		})
	}
}
