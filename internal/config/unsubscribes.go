package config

import (
	"cmp"
	"maps"
	"slices"

	"crowdpick/internal/model"
)

// UnsubscribeTable is an [unsubscribes.NAME] section: a source whose rows are unsubscribes.
type UnsubscribeTable struct {
	Source model.QuotaCode `toml:"source"`
	// Value and Type name columns. Without a Type, each row is about all messages.
	Value string `toml:"value"`
	Type  string `toml:"type"`
}

// UnsubscribeNames lists the tables of unsubscribes in order.
func (c *Config) UnsubscribeNames() []string { return slices.Sorted(maps.Keys(c.Unsubscribes)) }

func (c *Config) settleUnsubscribes(check *checker) {
	for _, name := range c.UnsubscribeNames() {
		table, key := c.Unsubscribes[name], "unsubscribes."+name
		check.add(model.OneOf(key+".source", "source", table.Source, c.SourceNames()))
		if c.Sources[table.Source].Flow != "" {
			check.fail(key+".source", "%s is on the cluster, which cannot be asked while sending; name a source with a database", table.Source)
		}
		table.Value = cmp.Or(table.Value, c.Sources[table.Source].Key)
		c.Unsubscribes[name] = table
	}
}

// Links reports whether the channel's people get their unsubscribe links.
func (c Channel) Links() bool {
	if c.UnsubscribeLink == nil {
		return c.Kind == model.ChannelSMTP
	}
	return *c.UnsubscribeLink
}
