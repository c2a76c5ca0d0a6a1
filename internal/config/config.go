// Package config reads and checks config.toml.
package config

import (
	"maps"
	"path/filepath"
	"slices"
	"time"

	"crowdpick/internal/model"
)

// Config is a checked config.toml: defaults filled in, secrets read and paths absolute.
type Config struct {
	Language     model.Language                `toml:"language"`
	Server       Server                        `toml:"server"`
	Tokens       []Token                       `toml:"tokens"`
	FTP          *FTP                          `toml:"ftp"`
	Databases    map[DatabaseName]Database     `toml:"databases"`
	Pick         Pick                          `toml:"pick"`
	Sources      map[model.QuotaCode]Source    `toml:"sources"`
	Excludes     map[model.ExcludeName]Exclude `toml:"excludes"`
	Azkaban      *Azkaban                      `toml:"azkaban"`
	Executor     Executor                      `toml:"executor"`
	Files        Files                         `toml:"files"`
	Channels     map[model.ChannelName]Channel `toml:"channels"`
	Brokers      map[BrokerName]Broker         `toml:"brokers"`
	Senders      map[model.SenderName]Sender   `toml:"senders"`
	Loads        map[model.LoadName]LoadSpec   `toml:"loads"`
	Push         Push                          `toml:"push"`
	Messages     *Messages                     `toml:"messages"`
	Profiles     Profiles                      `toml:"profiles"`
	Routes       Routes                        `toml:"routes"`
	Retention    model.Retention               `toml:"retention"`
	Unsubscribes map[string]UnsubscribeTable   `toml:"unsubscribes"`
}

// Server is the [server] section.
type Server struct {
	Listen    string `toml:"listen"`
	PublicURL string `toml:"public_url"`
	// CallbackListen is a second address, which serves only what executors call.
	CallbackListen string `toml:"callback_listen"`
	DataDir        string `toml:"data_dir"`
	Timezone       Zone   `toml:"timezone"`
	// Drain is how long a stop waits for the work under way.
	Drain   Duration `toml:"drain"`
	TLSCert string   `toml:"tls_cert"`
	TLSKey  string   `toml:"tls_key"`
	// CAFile holds the PEM certificates by which clients that read this config know the server.
	CAFile    string    `toml:"ca_file"`
	LogFormat LogFormat `toml:"log_format"`
	LogLevel  LogLevel  `toml:"log_level"`
}

// AdminTokenPath is where a server with no [[tokens]] keeps the one it made.
func (s Server) AdminTokenPath() string { return filepath.Join(s.DataDir, "admin.token") }

// WorkDir holds what running jobs spool and spill. Nothing in it outlasts the server.
func (s Server) WorkDir() string { return filepath.Join(s.DataDir, "work") }

// Token is one [[tokens]] entry.
type Token struct {
	Name   string     `toml:"name"`
	Role   model.Role `toml:"role"`
	Secret Secret     `toml:"secret"`
}

// TLSMode says whether and how FTP is encrypted.
type TLSMode string

// The TLS modes.
const (
	TLSNone     TLSMode = "none"
	TLSExplicit TLSMode = "explicit"
	TLSImplicit TLSMode = "implicit"
)

// FTP is the [ftp] section.
type FTP struct {
	Addr     string  `toml:"addr"`
	User     string  `toml:"user"`
	Password Secret  `toml:"password"`
	Dir      string  `toml:"dir"`
	TLS      TLSMode `toml:"tls"`
	// CAFile holds PEM certificates to trust in place of the machine's.
	CAFile string `toml:"ca_file"`
	// Timeout is how long the server may stay silent.
	Timeout Duration `toml:"timeout"`
}

// DatabaseName is the name of a [databases.NAME] section.
type DatabaseName string

// Driver is a kind of database.
type Driver string

// The drivers.
const (
	DriverMySQL  Driver = "mysql"
	DriverSQLite Driver = "sqlite"
)

// Database is a [databases.NAME] section.
type Database struct {
	Driver Driver `toml:"driver"`
	// DSN is a go-sql-driver/mysql DSN, or the path of a SQLite file.
	DSN Secret `toml:"dsn"`
	// Timezone is how the database's DATETIME values are meant.
	Timezone Zone `toml:"timezone"`
}

// Pick is the [pick] section.
type Pick struct {
	QuotaCodes     []model.QuotaCode `toml:"quota_codes"`
	Timeout        Duration          `toml:"timeout"`
	RetryBase      Duration          `toml:"retry_base"`
	RetryMax       int               `toml:"retry_max"`
	DedupMemoryMiB int               `toml:"dedup_memory_mib"`
	PhonePrefix    string            `toml:"phone_prefix"`
	// PriorityAging is how long a wait counts as much as one step of priority.
	PriorityAging Duration `toml:"priority_aging"`
	// OperationSlots is how many operations on packages run at once.
	OperationSlots int      `toml:"operation_slots"`
	PreviewTimeout Duration `toml:"preview_timeout"`
	// Readers is how many connections one pick reads key ranges on, of about RangeRows rows each.
	Readers   int `toml:"readers"`
	RangeRows int `toml:"range_rows"`
	// ReconnectFor is how long a pick tries to go on after it has lost its connection.
	ReconnectFor Duration `toml:"reconnect_for"`
}

// Source is a [sources.NAME] section.
type Source struct {
	Database DatabaseName `toml:"database"`
	Table    string       `toml:"table"`
	Key      string       `toml:"key"`
	// KeyColumn is the table's own name for Key. Sources with the same Key are about the same people.
	KeyColumn string           `toml:"key_column"`
	Slots     int              `toml:"slots"`
	Fields    map[string]Field `toml:"fields"`
	// Channel is where its packages are pushed unless another is named.
	Channel model.ChannelName `toml:"channel"`
	// Flow is set for a source on the cluster, whose Columns must be declared with their Spark types.
	Flow    model.FlowName    `toml:"flow"`
	Columns map[string]string `toml:"columns"`
}

// Files is the [files] section.
type Files struct {
	// Encoding is that of the lists that people hand in, unless they have a byte order mark.
	Encoding string `toml:"encoding"`
}

const defaultPackageDir = "/packages"

// PackageDir is the folder of package files, on the FTP server or under the data folder.
func (c *Config) PackageDir() string {
	if c.FTP == nil {
		return defaultPackageDir
	}
	return c.FTP.Dir
}

// SourceNames lists the sources in order.
func (c *Config) SourceNames() []model.QuotaCode { return slices.Sorted(maps.Keys(c.Sources)) }

func defaults() *Config {
	return &Config{
		Server:    Server{Listen: "127.0.0.1:8640", DataDir: "data", Timezone: Zone{time.Local}, Drain: Duration{30 * time.Second}, LogFormat: LogText, LogLevel: "info"},
		Push:      defaultPush,
		Retention: model.Retention{Packages: model.KeepForever, Files: model.KeepForever, Details: model.KeepForever, History: model.KeepForever},
		Pick: Pick{
			Timeout:        Duration{2 * time.Hour},
			RetryBase:      Duration{time.Minute},
			OperationSlots: 2,
			Readers:        2,
			RangeRows:      50_000,
			ReconnectFor:   Duration{2 * time.Minute},
			RetryMax:       3,
			DedupMemoryMiB: 256,
			PhonePrefix:    "+86",
			PriorityAging:  Duration{10 * time.Minute},
			PreviewTimeout: Duration{30 * time.Second},
		},
	}
}
