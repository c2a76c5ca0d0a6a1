package config

import (
	"fmt"
	"strings"
	"testing"
)

const pushExample = `
[ftp]
addr = "127.0.0.1:21"
timeout = "5m"
[brokers.mq]
kind = "rabbitmq"
url = "amqp://u:hunter2@127.0.0.1:5672/"
[brokers.bus]
kind = "kafka"
addrs = ["127.0.0.1:9092"]
sasl = "scram-sha-256"
user = "writer"
password = "hunter2-kafka"
[channels.sms]
kind = "webhook"
url = "https://127.0.0.1/send?token=hunter2"
secret = "hunter2-hmac"
headers = { Authorization = "env:SMS_TOKEN" }
fields = { phone = "mobile" }
rate = 0.5
[channels.drop]
kind = "ftp"
dir = "/out/"
[channels.stream]
kind = "kafka"
topic = "people"
[channels.app]
kind = "rabbitmq"
queue = "app"
late_results = true
[channels.news]
kind = "smtp"
addr = "127.0.0.1:587"
user = "mailer"
password = "hunter2-smtp"
from = "Shop <news@example.com>"
subject = "Hello"
body = "Dear"
[push]
results_broker = "mq"
retry_every = "2m"
`

func TestChannelKeysAndTheirDefaults(t *testing.T) {
	t.Setenv("SMS_TOKEN", "Bearer hunter2")
	c, err := Parse(pushExample, "/etc/crowdpick")
	if err != nil {
		t.Fatal(err)
	}
	sms, drop, stream, app, news := c.Channels["sms"], c.Channels["drop"], c.Channels["stream"], c.Channels["app"], c.Channels["news"]
	same(t, "500 0 1000 1000 20", sms.Batch, drop.Batch, stream.Batch, app.Batch, news.Batch)
	same(t, "30s 0.5 Bearer hunter2 map[phone:mobile]", sms.Timeout, sms.Rate, string(sms.Headers["Authorization"]), sms.Fields)
	same(t, "/out 5m0s <nil>", drop.Dir, drop.Timeout, drop.OwnFTP())
	same(t, "bus mq true explicit 4", stream.Broker, app.Broker, app.LateResults, news.TLS, news.Connections)
	same(t, "{2m0s 3 24h0m0s 5 1m0s 1h0m0s 2 30 mq dwPlatform:push:resultQueue}", c.Push)
	if printed := fmt.Sprintf("%+v", c); strings.Contains(printed, "hunter2") {
		t.Errorf("a printed config shows a secret: %s", printed)
	}
}

func TestChannelRefusals(t *testing.T) {
	t.Setenv("SMS_TOKEN", "Bearer hunter2")
	for _, c := range []struct{ old, edited, says string }{
		{`"webhook"`, `"webhok"`, `channels.sms.kind: unknown kind "webhok"; did you mean "webhook"?`},
		{`https://`, `ftp://`, `channels.sms.url: is not an address`},
		{`rate = 0.5`, `rate = -1`, `channels.sms.rate: -1 is not a rate`},
		{`rate = 0.5`, `rate = nan`, `channels.sms.rate: NaN is not a rate`},
		{`rate = 0.5`, `batch = 100001`, `channels.sms.batch: 100001 is out of range`},
		{`rate = 0.5`, `timeout = 30`, `channels.sms.timeout: is a bare number`},
		{`rate = 0.5`, `topic = "t"`, `channels.sms.topic: is for the kind kafka, not webhook`},
		{`phone =`, `deliveryId =`, `channels.sms.fields: "deliveryId" = "mobile" cannot be mapped`},
		{`Authorization`, `"Api Key"`, `"Api Key" is not a header's name`},
		{`Authorization`, `idempotency-key`, `is set for each batch`},
		{`env:SMS_TOKEN`, `hunter2\nX: y`, `headers.Authorization: holds a line break`},
		{`"/out/"`, `"out"`, `channels.drop.dir: must be an absolute folder`},
		{`"/out/"`, "'/out'\nuser = 'u'", `channels.drop.addr: is missing`},
		{`topic = "people"`, ``, `channels.stream.topic: is missing`},
		{`topic = "people"`, `broker = "mq"`, `channels.stream.broker: unknown kafka broker "mq"`},
		{`late_results = true`, `exchange = "x"`, `channels.app: needs either a queue, or an exchange`},
		{`Shop <news@example.com>`, `Shop`, `channels.news.from: "Shop" is not a sender`},
		{`body = "Dear"`, ``, `channels.news.body: is missing`},
		{`user = "mailer"`, ``, `channels.news.user: is missing`},
		{`amqp://`, `http://`, `brokers.mq.url: is not a broker's address`},
		{`127.0.0.1:9092`, `9092`, `brokers.bus.addrs: "9092" is not an address`},
		{`scram-sha-256`, `gssapi`, `brokers.bus.sasl: unknown mechanism`},
		{`user = "writer"`, ``, `brokers.bus.user: is missing`},
		{`sasl = "scram-sha-256"`, `ca_file = "ca.pem"`, `brokers.bus.ca_file: is used only with TLS`},
		{`results_broker = "mq"`, `results_broker = "bus"`, `push.results_broker: unknown rabbitmq broker "bus"`},
		{`results_broker = "mq"`, `results_queue = "q"`, `push.results_queue: is read only with push.results_broker`},
		{`retry_every = "2m"`, `rejected_percent = 101`, `push.rejected_percent: 101 is out of range`},
		{`retry_every = "2m"`, `size_factor = 0.5`, `push.size_factor: 0.5 would hold every push`},
	} {
		text := strings.Replace(pushExample, c.old, c.edited, 1)
		if _, err := Parse(text, t.TempDir()); err == nil || !strings.Contains(err.Error(), c.says) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("with %s: got %v, want %s and no secret", c.edited, err, c.says)
		}
	}
}
