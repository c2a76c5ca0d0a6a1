package health

import (
	"context"

	"crowdpick/internal/config"
	"crowdpick/pipeline/broker"
	"crowdpick/pipeline/channel"
)

// channelProbes tries each channel and the results' broker over connections of its own, and sends nothing.
func channelProbes(cfg *config.Config) (probes []probe) {
	for _, name := range cfg.ChannelNames() {
		probes = append(probes, probe{"channel " + string(name), func(ctx context.Context) (string, error) {
			sender, err := channel.Open(cfg, name)
			if err != nil {
				return "", err
			}
			defer sender.Close()
			return sender.Target() + " is reachable", sender.Ping(ctx)
		}})
	}
	if name := cfg.Push.ResultsBroker; name != "" {
		probes = append(probes, probe{"results broker " + string(name), func(ctx context.Context) (string, error) {
			rabbit, err := broker.DialRabbit(ctx, cfg.Brokers[name])
			if err != nil {
				return "", err
			}
			rabbit.Close()
			return broker.Address(cfg.Brokers[name]) + " is reachable", nil
		}})
	}
	return probes
}
