package channel

import (
	"fmt"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

// Open makes the Sender of a configured channel. It does not connect.
func Open(cfg *config.Config, name model.ChannelName) (Sender, error) {
	if err := model.OneOf("channel", "channel", name, cfg.ChannelNames()); err != nil {
		return nil, err
	}
	sender, err := openKind(cfg, name)
	if err != nil {
		return nil, fmt.Errorf("channels.%s: %w", name, err)
	}
	return withLinks(sender, cfg.Channels[name]), nil
}

func openKind(cfg *config.Config, name model.ChannelName) (Sender, error) {
	switch settings := cfg.Channels[name]; settings.Kind {
	case model.ChannelWebhook:
		return newWebhook(settings)
	case model.ChannelFTP:
		return openFolder(cfg, name)
	case model.ChannelKafka:
		return openKafka(settings, cfg.Brokers[settings.Broker])
	case model.ChannelRabbitMQ:
		return openRabbit(settings, cfg.Brokers[settings.Broker])
	case model.ChannelSMTP:
		return openMailer(settings)
	default:
		return nil, model.OneOf("kind", "kind", settings.Kind, model.ChannelKinds)
	}
}
