// Package broker connects to the Kafka clusters and RabbitMQ servers of the config.
package broker

import (
	"net/url"
	"strings"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

const clientName = "crowdpick"

// Address says where a broker is, without any secret.
func Address(settings config.Broker) string {
	if settings.Kind == model.ChannelKafka {
		return strings.Join(settings.Addrs, ",")
	}
	parsed, err := url.Parse(string(settings.URL))
	if err != nil {
		return "the broker"
	}
	return parsed.Scheme + "://" + parsed.Host + parsed.EscapedPath()
}
