package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"sync/atomic"
)

// Live is the config in force, which a reload replaces. It is safe for concurrent use.
type Live struct{ current atomic.Pointer[Config] }

// NewLive starts with a config.
func NewLive(config *Config) *Live {
	live := &Live{}
	live.Set(config)
	return live
}

// Get gives the config in force. It never changes, so work that must see one config keeps it.
func (l *Live) Get() *Config { return l.current.Load() }

// Set puts a config in force.
func (l *Live) Set(config *Config) { l.current.Store(config) }

// Reload gives c with those parts of a file that may change while serving, and names the file's
// other changed keys, which need a restart.
func (c *Config) Reload(path string) (next *Config, restart []string, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read the config: %w", err)
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, nil, err
	}
	whole, err := Parse(string(text), dir)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	// The parts are checked once more, unsettled, since they must fit the rest as it is running.
	parts, err := decode(text)
	if err != nil {
		return nil, nil, err
	}
	next, check := new(*c), &checker{dir: dir}
	next.takeReloadable(parts)
	next.settleReloadable(check)
	if err := errors.Join(check.problems...); err != nil {
		return nil, nil, fmt.Errorf("%s holds together only after a restart: %w", path, err)
	}
	whole.takeReloadable(next)
	return next, changedKeys("", reflect.ValueOf(*next), reflect.ValueOf(*whole)), nil
}

// takeReloadable lists what a reload changes. Whatever reads one of these must get it from a Live.
func (c *Config) takeReloadable(from *Config) {
	c.Tokens, c.Server.Drain, c.Server.CAFile = from.Tokens, from.Server.Drain, from.Server.CAFile
	c.Language, c.Unsubscribes = from.Language, from.Unsubscribes
	if c.Server.TLSCert != "" && from.Server.TLSCert != "" {
		c.Server.TLSCert, c.Server.TLSKey = from.Server.TLSCert, from.Server.TLSKey
	}
	c.Databases, c.Sources, c.Excludes, c.Pick.QuotaCodes = from.Databases, from.Sources, from.Excludes, from.Pick.QuotaCodes
	c.Channels, c.Brokers, c.Loads = from.Channels, from.Brokers, from.Loads
	c.Routes = from.Routes
	c.Senders = from.Senders
	c.Profiles = from.Profiles
	c.Messages = from.Messages
}

// changedKeys names where two sections differ.
func changedKeys(key string, was, is reflect.Value) (keys []string) {
	if zone, ok := reflect.TypeAssert[Zone](was); ok {
		other, _ := reflect.TypeAssert[Zone](is)
		was, is = reflect.ValueOf(zone.Location.String()), reflect.ValueOf(other.Location.String())
	}
	if was.Kind() == reflect.Pointer && !was.IsNil() && !is.IsNil() {
		was, is = was.Elem(), is.Elem()
	}
	if was.Kind() != reflect.Struct || was.Type().Field(0).Tag.Get("toml") == "" {
		if reflect.DeepEqual(was.Interface(), is.Interface()) {
			return nil
		}
		return []string{key[1:]}
	}
	for field := range was.Type().Fields() {
		if name := field.Tag.Get("toml"); name != "" {
			keys = append(keys, changedKeys(key+"."+name, was.FieldByIndex(field.Index), is.FieldByIndex(field.Index))...)
		}
	}
	return keys
}
