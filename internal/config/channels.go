package config

import (
	"cmp"
	"maps"
	"math"
	"net/mail"
	"path"
	"reflect"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"crowdpick/internal/model"
)

// Channel is a [channels.NAME] section. A key's kinds tag names the kinds of channel that take it.
type Channel struct {
	Kind model.ChannelKind `toml:"kind"`
	// Batch is 0 for an ftp channel that writes one file a push.
	Batch int `toml:"batch"`
	// Rate is in people a second, over all its pushes. 0 is no limit.
	Rate float64 `toml:"rate"`
	// Fields maps the names that the receiver gets to a package's columns.
	Fields map[string]string `toml:"fields"`
	// Policy stands before all its pushes.
	Policy model.PolicyName `toml:"policy"`
	// UnsubscribeLink gives each person their link. It is on by default for smtp only.
	UnsubscribeLink *bool `toml:"unsubscribe_link"`
	// Timeout is how long the receiver may take to answer.
	Timeout Duration `toml:"timeout"`
	// LateResults makes those who are handed over wait for a result. A webhook says so by answering 202.
	LateResults bool `toml:"late_results" kinds:"ftp kafka rabbitmq smtp"`

	URL     Secret            `toml:"url" kinds:"webhook"`
	Secret  Secret            `toml:"secret" kinds:"webhook"`
	Headers map[string]Secret `toml:"headers" kinds:"webhook"`

	// Dir is on the server of Addr or, without one, on that of [ftp].
	Dir      string  `toml:"dir" kinds:"ftp"`
	Addr     string  `toml:"addr" kinds:"ftp smtp"`
	User     string  `toml:"user" kinds:"ftp smtp"`
	Password Secret  `toml:"password" kinds:"ftp smtp"`
	TLS      TLSMode `toml:"tls" kinds:"ftp smtp"`
	CAFile   string  `toml:"ca_file" kinds:"webhook ftp smtp"`

	Broker     BrokerName `toml:"broker" kinds:"kafka rabbitmq"`
	Topic      string     `toml:"topic" kinds:"kafka"`
	Queue      string     `toml:"queue" kinds:"rabbitmq"`
	Exchange   string     `toml:"exchange" kinds:"rabbitmq"`
	RoutingKey string     `toml:"routing_key" kinds:"rabbitmq"`

	From string `toml:"from" kinds:"smtp"`
	// To names the field with the address. It defaults to the first that is an email.
	To          string `toml:"to" kinds:"smtp"`
	Subject     string `toml:"subject" kinds:"smtp"`
	Body        Secret `toml:"body" kinds:"smtp"`
	HTMLBody    Secret `toml:"html_body" kinds:"smtp"`
	Connections int    `toml:"connections" kinds:"smtp"`
}

// reservedHeaders are set for each batch.
var reservedHeaders = []string{"content-length", "idempotency-key", "transfer-encoding", "x-crowdpick-signature"}

const (
	maxBatch       = 100_000
	maxConnections = 64
)

// An smtp batch is small, as a crash leaves all of one unknown.
var defaultBatches = map[model.ChannelKind]int{model.ChannelWebhook: 500, model.ChannelKafka: 1000, model.ChannelRabbitMQ: 1000, model.ChannelSMTP: 20}

// ChannelNames lists the channels in order.
func (c *Config) ChannelNames() []model.ChannelName { return slices.Sorted(maps.Keys(c.Channels)) }

// OwnFTP gives the server of an ftp channel that has its own, or nil.
func (c Channel) OwnFTP() *FTP {
	if c.Addr == "" {
		return nil
	}
	return &FTP{Addr: c.Addr, User: cmp.Or(c.User, "anonymous"), Password: c.Password, Dir: c.Dir, TLS: c.TLS, CAFile: c.CAFile, Timeout: c.Timeout}
}

// keysOfKind refuses the keys of a section that its kind does not take.
func keysOfKind[Section Channel | Broker | Sender](check *checker, key string, section Section, kind model.ChannelKind) {
	for field, value := range reflect.ValueOf(section).Fields() {
		if kinds := strings.Fields(field.Tag.Get("kinds")); len(kinds) > 0 && !value.IsZero() && !slices.Contains(kinds, string(kind)) {
			check.fail(key+"."+field.Tag.Get("toml"), "is for the kind %s, not %s; remove it", strings.Join(kinds, " or "), kind)
		}
	}
}

func (c *Config) settleChannels(check *checker) {
	for _, name := range c.ChannelNames() {
		channel, key := c.Channels[name], "channels."+string(name)
		_, badName := model.CleanName(key, string(name))
		if err := cmp.Or(badName, model.OneOf(key+".kind", "kind", channel.Kind, model.ChannelKinds)); err != nil {
			check.add(err)
			continue
		}
		keysOfKind(check, key, channel, channel.Kind)
		if channel.Kind == model.ChannelFTP && channel.Addr == "" && c.FTP != nil {
			channel.Timeout = cmp.Or(channel.Timeout, c.FTP.Timeout)
		}
		channel.settleCommon(check, key)
		c.settleTarget(check, key, &channel)
		c.Channels[name] = channel
	}
	for _, name := range c.SourceNames() {
		if channel := c.Sources[name].Channel; channel != "" {
			check.add(model.OneOf("sources."+string(name)+".channel", "channel", channel, c.ChannelNames()))
		}
	}
}

func (c *Channel) settleCommon(check *checker, key string) {
	if c.Batch = cmp.Or(c.Batch, defaultBatches[c.Kind]); c.Kind == model.ChannelFTP {
		check.within(key+".batch", c.Batch, 0, math.MaxInt32)
	} else {
		check.within(key+".batch", c.Batch, 1, maxBatch)
	}
	if c.Rate != 0 && !(c.Rate >= 0.001 && c.Rate <= math.MaxInt32) {
		check.fail(key+".rate", "%v is not a rate; give the people a second, from 0.001, or 0 for no limit", c.Rate)
	}
	check.duration(key+".timeout", c.Timeout)
	c.Timeout.Duration, c.CAFile = cmp.Or(c.Timeout.Duration, 30*time.Second), absolute(check.dir, c.CAFile)
	for name, column := range c.Fields {
		if name == model.DeliveryIDField || name == "" || column == "" {
			check.fail(key+".fields", "%s = %s cannot be mapped; write NAME = \"COLUMN\", with a name other than %s", model.Quote(name), model.Quote(column), model.DeliveryIDField)
		}
	}
	check.secret(key+".password", &c.Password)
	if c.Addr != "" || c.Kind == model.ChannelSMTP {
		check.address(key+".addr", c.Addr)
		// A password is not sent to a mail server in the clear unless that is asked for.
		if c.TLS == "" && c.Kind == model.ChannelSMTP && c.User != "" {
			c.TLS = TLSExplicit
		}
		c.TLS = cmp.Or(c.TLS, TLSNone)
		check.add(model.OneOf(key+".tls", "mode", c.TLS, []TLSMode{TLSNone, TLSExplicit, TLSImplicit}))
	}
}

func (c *Config) settleTarget(check *checker, key string, channel *Channel) {
	switch channel.Kind {
	case model.ChannelWebhook:
		if check.secret(key+".url", &channel.URL) && !hasScheme(channel.URL, "http", "https") {
			check.fail(key+".url", `is not an address on the web; write it like "https://HOST/PATH"`)
		}
		check.secret(key+".secret", &channel.Secret)
		channel.settleHeaders(check, key)
	case model.ChannelFTP:
		if channel.Addr == "" && channel.User+string(channel.Password)+string(channel.TLS)+channel.CAFile != "" {
			check.fail(key+".addr", "is missing; give it, or remove user, password, tls and ca_file to use the server of [ftp]")
		}
		if channel.Dir = path.Clean(channel.Dir); !path.IsAbs(channel.Dir) {
			check.fail(key+".dir", `must be an absolute folder on the FTP server, like "/outbox"`)
		}
	case model.ChannelKafka:
		channel.Broker = c.broker(check, key+".broker", channel.Broker, channel.Kind)
		check.required(key+".topic", channel.Topic, "the topic to write to")
	case model.ChannelRabbitMQ:
		channel.Broker = c.broker(check, key+".broker", channel.Broker, channel.Kind)
		if (channel.Queue == "") == (channel.Exchange == "") || channel.Queue != "" && channel.RoutingKey != "" {
			check.fail(key, "needs either a queue, or an exchange with its routing_key; give one of them")
		}
	case model.ChannelSMTP:
		if _, err := mail.ParseAddress(channel.From); err != nil {
			check.fail(key+".from", `%s is not a sender; write it like "Shop <news@example.com>"`, model.Quote(channel.From))
		}
		check.required(key+".subject", channel.Subject, `a template like "Hello {{.name}}"`)
		if check.secret(key+".body", &channel.Body) && check.secret(key+".html_body", &channel.HTMLBody) {
			check.required(key+".body", string(channel.Body+channel.HTMLBody), `a template, or "file:PATH"`)
		}
		if channel.Password != "" {
			check.required(key+".user", channel.User, "the name to log in with")
		}
		channel.Connections = cmp.Or(channel.Connections, 4)
		check.within(key+".connections", channel.Connections, 1, maxConnections)
	}
}

func (c *Channel) settleHeaders(check *checker, key string) {
	for _, name := range slices.Sorted(maps.Keys(c.Headers)) {
		value := c.Headers[name]
		check.secret(key+".headers."+name, &value)
		c.Headers[name] = value
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			check.fail(key+".headers", "%s is not a header's name; use letters, digits and dashes", model.Quote(name))
		case slices.Contains(reservedHeaders, strings.ToLower(name)):
			check.fail(key+".headers."+name, "is set for each batch; remove it")
		case !httpguts.ValidHeaderFieldValue(string(value)):
			check.fail(key+".headers."+name, "holds a line break or another control character; remove that")
		}
	}
}

// RowsASecond is the most that one batch may hold under the channel's rate.
func (c Channel) RowsASecond() int {
	if c.Rate == 0 {
		return math.MaxInt
	}
	return max(int(c.Rate), 1)
}
