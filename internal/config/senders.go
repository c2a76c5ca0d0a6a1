package config

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"crowdpick/internal/model"
)

const defaultSenderTimeout = 10 * time.Second

// Sender is a [senders.NAME] section: a way out for alerts.
type Sender struct {
	Kind    model.SenderKind `toml:"kind"`
	Timeout Duration         `toml:"timeout"`
	CAFile  string           `toml:"ca_file"`

	URL     Secret            `toml:"url" kinds:"sms webhook dingtalk wecom feishu slack"`
	Secret  Secret            `toml:"secret" kinds:"sms webhook dingtalk feishu"`
	Headers map[string]Secret `toml:"headers" kinds:"sms webhook"`

	Addr     string  `toml:"addr" kinds:"smtp"`
	User     string  `toml:"user" kinds:"smtp"`
	Password Secret  `toml:"password" kinds:"smtp"`
	TLS      TLSMode `toml:"tls" kinds:"smtp"`
	From     string  `toml:"from" kinds:"smtp"`
}

// SenderNames lists the senders in order.
func (c *Config) SenderNames() []model.SenderName { return slices.Sorted(maps.Keys(c.Senders)) }

// Channel gives the smtp or webhook channel that reaches the same place. Its mails take the fields to, subject and text.
func (s Sender) Channel() Channel {
	if s.Kind != model.SenderSMTP {
		return Channel{Kind: model.ChannelWebhook, Timeout: s.Timeout, CAFile: s.CAFile, URL: s.URL, Secret: s.Secret, Headers: s.Headers}
	}
	return Channel{
		Kind: model.ChannelSMTP, Timeout: s.Timeout, CAFile: s.CAFile, Addr: s.Addr, User: s.User, Password: s.Password, TLS: s.TLS,
		From: s.From, To: "to", Subject: "{{.subject}}", Body: "{{.text}}", Connections: 1,
	}
}

func (c *Config) settleSenders(check *checker) {
	for _, name := range c.SenderNames() {
		sender, key := c.Senders[name], "senders."+string(name)
		if err := cmp.Or(name.Check(key), model.OneOf(key+".kind", "kind", sender.Kind, model.SenderKinds)); err != nil {
			check.add(err)
			continue
		}
		keysOfKind(check, key, sender, model.ChannelKind(sender.Kind))
		sender.Timeout.Duration = cmp.Or(sender.Timeout.Duration, defaultSenderTimeout)
		way := sender.Channel()
		way.settleCommon(check, key)
		c.settleTarget(check, key, &way)
		sender.CAFile, sender.URL, sender.Secret, sender.Password, sender.TLS = way.CAFile, way.URL, way.Secret, way.Password, way.TLS
		c.Senders[name] = sender
	}
}
