package config

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"crowdpick/internal/model"
)

// BrokerName is the name of a [brokers.NAME] section.
type BrokerName string

// Broker is a [brokers.NAME] section: a Kafka cluster or a RabbitMQ server.
type Broker struct {
	Kind model.ChannelKind `toml:"kind"`
	// URL is RabbitMQ's, as "amqp://USER:PASSWORD@HOST:PORT/VHOST".
	URL      Secret        `toml:"url" kinds:"rabbitmq"`
	Addrs    []string      `toml:"addrs" kinds:"kafka"`
	TLS      bool          `toml:"tls" kinds:"kafka"`
	SASL     SASLMechanism `toml:"sasl" kinds:"kafka"`
	User     string        `toml:"user" kinds:"kafka"`
	Password Secret        `toml:"password" kinds:"kafka"`
	CAFile   string        `toml:"ca_file"`
}

// SASLMechanism is a way to log in to Kafka.
type SASLMechanism string

// The mechanisms.
const (
	SASLPlain    SASLMechanism = "plain"
	SASLScram256 SASLMechanism = "scram-sha-256"
	SASLScram512 SASLMechanism = "scram-sha-512"
)

func (c *Config) settleBrokers(check *checker) {
	for _, name := range slices.Sorted(maps.Keys(c.Brokers)) {
		broker, key := c.Brokers[name], "brokers."+string(name)
		if err := model.OneOf(key+".kind", "kind", broker.Kind, []model.ChannelKind{model.ChannelKafka, model.ChannelRabbitMQ}); err != nil {
			check.add(err)
			continue
		}
		keysOfKind(check, key, broker, broker.Kind)
		check.secret(key+".password", &broker.Password)
		broker.CAFile = absolute(check.dir, broker.CAFile)
		if broker.Kind == model.ChannelKafka {
			check.required(key+".addrs", strings.Join(broker.Addrs, ""), `a list like ["HOST:9092"]`)
			check.add(model.OneOf(key+".sasl", "mechanism", cmp.Or(broker.SASL, SASLPlain), []SASLMechanism{SASLPlain, SASLScram256, SASLScram512}))
			if broker.SASL != "" || broker.Password != "" {
				check.required(key+".user", broker.User, "the name to log in with")
			}
			if broker.CAFile != "" && !broker.TLS {
				check.fail(key+".ca_file", "is used only with TLS; add tls = true")
			}
		} else if check.secret(key+".url", &broker.URL) && !hasScheme(broker.URL, "amqp", "amqps") {
			check.fail(key+".url", `is not a broker's address; write it like "amqp://USER:PASSWORD@HOST:5672/"`)
		}
		for _, address := range broker.Addrs {
			check.address(key+".addrs", address)
		}
		c.Brokers[name] = broker
	}
}

func hasScheme(address Secret, schemes ...string) bool {
	parsed, err := url.Parse(string(address))
	return err == nil && parsed.Host != "" && slices.Contains(schemes, parsed.Scheme)
}

// broker finds a broker of a kind. With no name, the only one of that kind is meant.
func (c *Config) broker(check *checker, key string, name BrokerName, kind model.ChannelKind) BrokerName {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(c.Brokers)), func(name BrokerName) bool { return c.Brokers[name].Kind != kind })
	switch {
	case len(names) == 0:
		check.fail(key, "there is no %s broker; add [brokers.NAME] with kind = %q", kind, kind)
	case name == "" && len(names) == 1:
		return names[0]
	default:
		check.add(model.OneOf(key, string(kind)+" broker", name, names))
	}
	return name
}
