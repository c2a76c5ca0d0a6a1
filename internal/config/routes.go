package config

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"crowdpick/internal/model"
)

// Routes is the [routes] section.
type Routes struct {
	Workers int `toml:"workers"`
	// Remember is for how long an event's id stops a repeat, while it is among the latest RememberMax.
	Remember    Lifetime `toml:"remember"`
	RememberMax int      `toml:"remember_max"`
	RetryBase   Duration `toml:"retry_base"`
	RetryMax    int      `toml:"retry_max"`
	// DiskMiB bounds each of an input's inbox, its dead letters and a route's waiting events.
	DiskMiB         int      `toml:"disk_mib"`
	KeepDeadLetters Lifetime `toml:"keep_dead_letters"`
	// LagAlert is the lag, in events, that raises an alert.
	LagAlert int `toml:"lag_alert"`
	// SessionTimeout is how long Kafka waits for a server that has died.
	SessionTimeout Duration                  `toml:"session_timeout"`
	Inputs         map[model.InputName]Input `toml:"inputs"`
}

// Input is a [routes.inputs.NAME] section, which an input needs only to differ from the defaults.
type Input struct {
	Workers int    `toml:"workers"`
	Group   string `toml:"group"`
	// FromOldest makes a new group begin at the topic's oldest record, and not at when its first route was added.
	FromOldest bool `toml:"from_oldest"`
}

// InputOf gives an input's settings, with the defaults filled in.
func (r Routes) InputOf(name model.InputName) Input {
	input := r.Inputs[name]
	_, topic, _ := name.Split()
	input.Workers, input.Group = cmp.Or(input.Workers, r.Workers), cmp.Or(input.Group, "crowdpick."+topic)
	return input
}

func (c *Config) settleRoutes(check *checker) {
	const day, maxWorkers = 24 * time.Hour, 64
	r := &c.Routes
	for _, n := range []struct {
		key         string
		value       *int
		usual, most int
	}{
		{"workers", &r.Workers, 2, maxWorkers}, {"remember_max", &r.RememberMax, 1_000_000, 100_000_000}, {"retry_max", &r.RetryMax, 5, 20},
		{"disk_mib", &r.DiskMiB, 1024, 1 << 20}, {"lag_alert", &r.LagAlert, 100_000, 1 << 30},
	} {
		*n.value = cmp.Or(*n.value, n.usual)
		check.within("routes."+n.key, *n.value, 1, n.most)
	}
	for _, d := range []struct {
		key          string
		value        *time.Duration
		usual, least time.Duration
	}{
		{"remember", &r.Remember.Duration, day, time.Second}, {"keep_dead_letters", &r.KeepDeadLetters.Duration, 30 * day, time.Hour},
		{"retry_base", &r.RetryBase.Duration, time.Second, time.Millisecond}, {"session_timeout", &r.SessionTimeout.Duration, 10 * time.Second, time.Second},
	} {
		if *d.value = cmp.Or(*d.value, d.usual); *d.value < d.least {
			check.fail("routes."+d.key, "must be a length of time of at least %s, with its unit", d.least)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Inputs)) {
		key, input := "routes.inputs."+string(name), r.Inputs[name]
		check.within(key+".workers", cmp.Or(input.Workers, 1), 1, maxWorkers)
		broker, _, brokered := name.Split()
		if brokered {
			check.add(model.OneOf(key, "broker", BrokerName(broker), slices.Sorted(maps.Keys(c.Brokers))))
		}
		if (input.Group != "" || input.FromOldest) && (!brokered || c.Brokers[BrokerName(broker)].Kind != model.ChannelKafka) {
			check.fail(key, "is no Kafka topic, so it takes neither group nor from_oldest; remove them")
		}
	}
}
