package config

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"crowdpick/internal/model"
)

// Profiles is the [profiles] section.
type Profiles struct {
	// FeedKeep is how long the change feed keeps an entry.
	FeedKeep Duration `toml:"feed_keep"`
	// SourceKey is the key of the sources whose people have these userIds.
	SourceKey string `toml:"source_key"`
	Slots     int    `toml:"slots"`
}

// Keep is FeedKeep, or its default.
func (p Profiles) Keep() time.Duration { return cmp.Or(p.FeedKeep.Duration, 7*24*time.Hour) }

func (c *Config) settleProfiles(check *checker) {
	check.duration("profiles.feed_keep", c.Profiles.FeedKeep)
	check.within("profiles.slots", cmp.Or(c.Profiles.Slots, 1), 1, maxSlots)
	if key := c.Profiles.SourceKey; key != "" {
		check.add(model.OneOf("profiles.source_key", "key", key, c.sourceKeys()))
	}
}

func (c *Config) sourceKeys() (keys []string) {
	for _, source := range c.Sources {
		keys = append(keys, source.Key)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// IsProfiles reports whether a source is the profiles. A configured source of that name hides them.
func (c *Config) IsProfiles(name model.QuotaCode) bool {
	_, configured := c.Sources[name]
	return name == model.ProfileSource && !configured
}

// SourceOf gives a configured source, or the profiles as one.
func (c *Config) SourceOf(name model.QuotaCode) (Source, bool) {
	if c.IsProfiles(name) {
		return Source{Table: string(name), Key: model.ProfileKey, Slots: cmp.Or(c.Profiles.Slots, 1)}, true
	}
	source, known := c.Sources[name]
	return source, known
}

// PeopleKey gives the key that a source shares with the others about the same people.
func (c *Config) PeopleKey(name model.QuotaCode) string {
	if !c.IsProfiles(name) {
		return c.Sources[name].Key
	}
	keys := c.sourceKeys()
	at := slices.IndexFunc(keys, func(key string) bool { return strings.EqualFold(strings.ReplaceAll(key, "_", ""), model.ProfileKey) })
	if at < 0 && len(keys) != 1 {
		return cmp.Or(c.Profiles.SourceKey, model.ProfileKey)
	}
	return cmp.Or(c.Profiles.SourceKey, keys[max(at, 0)])
}
