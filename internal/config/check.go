package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"net"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/htmlindex"

	"crowdpick/internal/model"
)

const (
	maxSlots          = 256
	maxReaders        = 16
	maxRetries        = 20
	maxDedupMemoryMiB = 1 << 20
	maxPriorityAging  = 365 * 24 * time.Hour
	defaultFTPTimeout = 30 * time.Second
)

// checker gathers every problem of a config, so that one run shows them all.
type checker struct {
	dir      string
	problems []error
}

func (c *checker) fail(key, format string, args ...any) {
	c.problems = append(c.problems, model.Invalid(key, format, args...))
}

func (c *checker) add(err error) { c.problems = append(c.problems, err) }

func (c *checker) within(key string, value, least, most int) {
	if value < least || value > most {
		c.fail(key, "%d is out of range; use %d to %d", value, least, most)
	}
}

func (c *checker) duration(key string, value Duration) {
	if value.Duration == bareNumber {
		c.fail(key, `is a bare number; write a length of time above zero, like "90s" or "2h"`)
	}
}

func (c *checker) required(key, value, what string) {
	if value == "" {
		c.fail(key, "is missing; give %s", what)
	}
}

func (c *checker) address(key, value string) {
	if _, _, err := net.SplitHostPort(value); err != nil {
		c.fail(key, "%s is not an address; write it as \"HOST:PORT\"", model.Quote(value))
	}
}

func (c *checker) url(key string, value *string) {
	if parsed, err := url.Parse(*value); err != nil || parsed.Host == "" || parsed.User != nil || parsed.Scheme != "http" && parsed.Scheme != "https" {
		c.fail(key, `is not an address on the web; write it like "http://HOST:PORT", without a password`)
	}
	*value = strings.TrimRight(*value, "/")
}

// secret resolves a secret and reports whether it could.
func (c *checker) secret(key string, secret *Secret) bool {
	err := secret.resolve(c.dir)
	if err != nil {
		c.fail(key, "%v", err)
	}
	return err == nil
}

// settle fills in the defaults that depend on other keys, and checks the whole.
func (c *Config) settle(dir string) error {
	check := &checker{dir: dir}
	c.Server.settle(check)
	if c.FTP != nil {
		c.FTP.settle(check)
	}
	c.settleCluster(check)
	c.settleReloadable(check)
	if _, err := htmlindex.Get(cmp.Or(c.Files.Encoding, "utf-8")); err != nil {
		check.fail("files.encoding", "%s is not a known encoding; write a name like \"gbk\" or \"windows-1252\"", model.Quote(c.Files.Encoding))
	}
	return errors.Join(check.problems...)
}

// settleReloadable settles what a reload changes, and what depends on it. It writes to nothing
// that the next config shares with the running one.
func (c *Config) settleReloadable(check *checker) {
	c.Language = cmp.Or(c.Language, model.English)
	if err := c.Language.Check(); err != nil {
		check.fail("language", "%v", err)
	}
	c.Server.settleServing(check)
	c.settleTokens(check)
	c.settleDatabases(check)
	c.settlePick(check)
	c.settleSources(check)
	c.settleExcludes(check)
	c.settleUnsubscribes(check)
	c.settleBrokers(check)
	c.settleChannels(check)
	c.settleLoads(check)
	c.settleSenders(check)
	c.settlePush(check)
	c.settleRoutes(check)
	c.settleMessages(check)
	check.problems = append(check.problems, c.Retention.Check("retention.")...)
}

func (s *Server) settle(check *checker) {
	check.address("server.listen", s.Listen)
	if s.CallbackListen != "" {
		check.address("server.callback_listen", s.CallbackListen)
	}
	if s.PublicURL != "" {
		check.url("server.public_url", &s.PublicURL)
	}
	check.required("server.data_dir", s.DataDir, "a folder")
	s.DataDir = absolute(check.dir, s.DataDir)
}

func (c *Config) settleTokens(check *checker) {
	for i := range c.Tokens {
		token, key := &c.Tokens[i], fmt.Sprintf("tokens[%d]", i)
		check.required(key+".name", token.Name, "the name that the audit log shows")
		if token.Name == model.BySystem {
			check.fail(key+".name", "%q stands for crowdpick itself; choose another name", token.Name)
		}
		check.add(model.OneOf(key+".role", "role", token.Role, model.Roles))
		if !check.secret(key+".secret", &token.Secret) {
			continue
		}
		check.required(key+".secret", string(token.Secret), "the text that callers send as their token")
		if slices.ContainsFunc(c.Tokens[:i], func(other Token) bool { return other.Secret == token.Secret }) {
			check.fail(key+".secret", "is also an earlier token's; give each token its own")
		}
	}
}

func (f *FTP) settle(check *checker) {
	check.address("ftp.addr", f.Addr)
	check.secret("ftp.password", &f.Password)
	f.User = cmp.Or(f.User, "anonymous")
	f.TLS = cmp.Or(f.TLS, TLSNone)
	check.add(model.OneOf("ftp.tls", "mode", f.TLS, []TLSMode{TLSNone, TLSExplicit, TLSImplicit}))
	f.Dir = path.Clean(cmp.Or(f.Dir, defaultPackageDir))
	if !path.IsAbs(f.Dir) {
		check.fail("ftp.dir", "%s must be absolute on the FTP server; begin it with /", model.Quote(f.Dir))
	}
	f.CAFile = absolute(check.dir, f.CAFile)
	check.duration("ftp.timeout", f.Timeout)
	f.Timeout.Duration = cmp.Or(f.Timeout.Duration, defaultFTPTimeout)
}

func (c *Config) settleDatabases(check *checker) {
	for _, name := range slices.Sorted(maps.Keys(c.Databases)) {
		database, key := c.Databases[name], "databases."+string(name)
		database.Driver = cmp.Or(database.Driver, DriverMySQL)
		check.add(model.OneOf(key+".driver", "driver", database.Driver, []Driver{DriverMySQL, DriverSQLite}))
		if check.secret(key+".dsn", &database.DSN) {
			check.required(key+".dsn", string(database.DSN), "\"USER:PASSWORD@tcp(HOST:PORT)/SCHEMA\", or a SQLite file's path")
		}
		if database.Driver == DriverSQLite {
			file, _, _ := strings.Cut(string(database.DSN), "?")
			database.DSN = Secret(absolute(check.dir, file))
		}
		database.Timezone.Location = cmp.Or(database.Timezone.Location, c.Server.Timezone.Location)
		c.Databases[name] = database
	}
}

func (c *Config) settlePick(check *checker) {
	check.duration("pick.timeout", c.Pick.Timeout)
	check.duration("pick.retry_base", c.Pick.RetryBase)
	check.duration("pick.priority_aging", c.Pick.PriorityAging)
	check.duration("pick.preview_timeout", c.Pick.PreviewTimeout)
	check.within("pick.operation_slots", c.Pick.OperationSlots, 1, maxSlots)
	if _, isFlow := c.FlowOf(model.OperationsQueue); isFlow || c.Sources[model.QuotaCode(model.OperationsQueue)].Key != "" {
		check.fail("sources", "%q names the queue of operations on packages; give the source or flow another name", model.OperationsQueue)
	}
	check.duration("pick.reconnect_for", c.Pick.ReconnectFor)
	check.within("pick.readers", c.Pick.Readers, 1, maxReaders)
	check.within("pick.range_rows", c.Pick.RangeRows, 1, math.MaxInt32)
	check.within("pick.retry_max", c.Pick.RetryMax, 0, maxRetries)
	check.within("pick.dedup_memory_mib", c.Pick.DedupMemoryMiB, 1, maxDedupMemoryMiB)
	if c.Pick.PriorityAging.Duration > maxPriorityAging {
		check.fail("pick.priority_aging", "is over a year; shorten it")
	}
	digits, plus := strings.CutPrefix(c.Pick.PhonePrefix, "+")
	if c.Pick.PhonePrefix != "" && (!plus || digits == "" || strings.Trim(digits, "0123456789") != "") {
		check.fail("pick.phone_prefix", "%s is not a country's prefix; write it like \"+86\"", model.Quote(c.Pick.PhonePrefix))
	}
	if c.Pick.QuotaCodes == nil {
		c.Pick.QuotaCodes = slices.DeleteFunc(c.SourceNames(), func(name model.QuotaCode) bool { return c.Sources[name].Flow != "" })
	}
	for _, name := range c.Pick.QuotaCodes {
		check.add(model.OneOf("pick.quota_codes", "source", name, c.SourceNames()))
		if _, isFlow := c.FlowOf(model.QueueName(name)); isFlow {
			check.fail("azkaban.flows."+string(name), "has the name of a source that is picked here, and both would be one queue; rename one")
		}
	}
}

func (c *Config) settleSources(check *checker) {
	for _, name := range c.SourceNames() {
		source, key := c.Sources[name], "sources."+string(name)
		if slices.Contains(c.Pick.QuotaCodes, name) {
			source.Flow = ""
			check.add(model.OneOf(key+".database", "database", source.Database, slices.Sorted(maps.Keys(c.Databases))))
		} else {
			c.settleClusterSource(check, name, source)
		}
		check.required(key+".key", source.Key, "the column that identifies the person")
		source.Table = cmp.Or(source.Table, string(name))
		source.Slots = cmp.Or(source.Slots, 1)
		check.within(key+".slots", source.Slots, 1, maxSlots)
		for _, column := range slices.Sorted(maps.Keys(source.Fields)) {
			field := source.Fields[column]
			field.settle(check, key+".fields."+column)
			source.Fields[column] = field
		}
		c.Sources[name] = source
	}
	c.settleProfiles(check)
}
