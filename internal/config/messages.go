package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"crowdpick/internal/model"
)

// Messages is the [messages] section: the hourly run.
type Messages struct {
	// Source has the people, with their Address and the other Fields that a message needs.
	Source  model.QuotaCode `toml:"source"`
	Address string          `toml:"address"`
	Fields  []string        `toml:"fields"`
	// DataFields are the keys of a message's data that get a column of their own.
	DataFields []string          `toml:"data_fields"`
	Channel    model.ChannelName `toml:"channel"`
	Policy     model.PolicyName  `toml:"policy"`

	Every  Duration                           `toml:"every"`
	Expire Lifetime                           `toml:"expire"`
	Keep   model.Keep                         `toml:"keep"`
	Types  map[model.MessageType]TypeSettings `toml:"types"`

	Table  *MessageTable `toml:"table"`
	Logins *Followed     `toml:"logins"`
}

// TypeSettings is a [messages.types.NAME] section.
type TypeSettings struct {
	Expire Lifetime `toml:"expire"`
	AddUp  bool     `toml:"add_up"`
	// Sum names the numbers in data that are added together.
	Sum []string `toml:"sum"`
}

// Followed is a source whose new rows each run reads. Its key is the person.
type Followed struct {
	Source model.QuotaCode `toml:"source"`
	TS     string          `toml:"ts"`
	// Cursor is the column that grows with each new row. It defaults to a numbered primary key, or else to TS.
	Cursor string `toml:"cursor"`
}

// MessageTable is the [messages.table] section.
type MessageTable struct {
	Followed
	Type string `toml:"type"`
	Data string `toml:"data"`
}

// Lifetime is a Duration that may also be written in days, like "7d".
type Lifetime Duration

// UnmarshalText implements encoding.TextUnmarshaler.
func (l *Lifetime) UnmarshalText(text []byte) error {
	if length, ok := model.ParseLength(string(text)); ok {
		l.Duration = length
		return nil
	}
	// A bare number is left to the checker, as for any Duration.
	if (*Duration)(l).UnmarshalText(text) != nil {
		return fmt.Errorf("%q is not a length of time above zero; write it like \"12h\" or \"7d\"", text)
	}
	return nil
}

// TypeOf gives a type's settings, or the defaults for one that has none.
func (m *Messages) TypeOf(name model.MessageType) TypeSettings {
	settings := m.Types[name.Folded()]
	settings.Expire = cmp.Or(settings.Expire, m.Expire)
	return settings
}

// The columns of a run's package beside the configured ones and those that a policy reads.
const (
	ColumnType    = "message_type"
	ColumnCount   = "message_count"
	ColumnData    = "message_data"
	ColumnVersion = "message_version"
)

// OwnColumns lists the columns that end a run's package. Without a login table, the source may supply the last two.
func (m *Messages) OwnColumns() []string {
	names := []string{ColumnType, model.DefaultMessageTimeColumn, ColumnCount, ColumnData, ColumnVersion}
	for _, name := range []string{model.DefaultLastLoginColumn, model.DefaultBestHourColumn} {
		if m.Logins != nil || !slices.Contains(m.Fields, name) {
			names = append(names, name)
		}
	}
	return names
}

// Columns names all the columns of a run's package, given the source's key.
func (m *Messages) Columns(key string) []string {
	return slices.Concat(slices.Compact([]string{key, m.Address}), m.Fields, m.DataFields, m.OwnColumns())
}

func (c *Config) settleMessages(check *checker) {
	m := c.Messages
	if m == nil {
		return
	}
	m.Address, m.Keep = cmp.Or(m.Address, "email"), cmp.Or(m.Keep, "7d")
	m.Every.Duration, m.Expire.Duration = cmp.Or(m.Every.Duration, time.Hour), cmp.Or(m.Expire.Duration, 7*24*time.Hour)
	if every := m.Every.Duration; every < time.Minute || time.Hour%every != 0 {
		check.fail("messages.every", `must divide an hour and be at least a minute, like "1h" or "15m"`)
	}
	check.duration("messages.expire", Duration(m.Expire))
	check.add(m.Keep.Check("messages.keep"))
	check.add(model.OneOf("messages.channel", "channel", m.Channel, c.ChannelNames()))
	if c.localSource(check, "messages.source", m.Source) {
		m.checkColumns(check, c.Sources[m.Source])
	}
	for _, name := range slices.Sorted(maps.Keys(m.Types)) {
		key, settings := "messages.types."+string(name), m.Types[name]
		if check.duration(key+".expire", Duration(settings.Expire)); len(settings.Sum) > 0 && !settings.AddUp {
			check.fail(key+".sum", "is only for a type that adds up; set add_up = true")
		}
		delete(m.Types, name)
		if _, twice := m.Types[name.Folded()]; twice {
			check.fail(key, "is there twice, in two spellings; keep one")
		}
		m.Types[name.Folded()] = settings
	}
	if m.Table != nil {
		m.Table.Type = cmp.Or(m.Table.Type, "type")
		c.settleFollowed(check, "messages.table", &m.Table.Followed)
	}
	if m.Logins != nil {
		c.settleFollowed(check, "messages.logins", m.Logins)
	}
}

func (m *Messages) checkColumns(check *checker, source Source) {
	if kind := source.Fields[m.Address].Kind; kind != model.KindEmail && kind != model.KindPhone {
		check.fail("messages.address", `%s is no email or phone of %s; name one, or set sources.%[2]s.fields.%[3]s = { kind = "email" }`, model.Quote(m.Address), m.Source, m.Address)
	}
	names := m.Columns(source.Key)
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			check.fail("messages", "two columns of a run's package would be named %s; take it out of fields or data_fields", model.Quote(name))
		}
	}
}

func (c *Config) settleFollowed(check *checker, key string, table *Followed) {
	c.localSource(check, key+".source", table.Source)
	table.TS = cmp.Or(table.TS, "ts")
}

func (c *Config) localSource(check *checker, key string, name model.QuotaCode) bool {
	err := model.OneOf(key, "source", name, c.SourceNames())
	if check.add(err); c.Sources[name].Flow != "" {
		check.fail(key, "%s is on the cluster; name a source that has a database", name)
	}
	return err == nil
}
