package config

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"crowdpick/internal/model"
)

// Load reads and checks a config file.
func Load(path string) (*Config, error) {
	config, dir, err := read(path)
	if err != nil {
		return nil, err
	}
	if err := config.settle(dir); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}

// Parse is Load for text. Relative paths start at dir.
func Parse(text, dir string) (*Config, error) {
	config, err := decode([]byte(text))
	if err != nil {
		return nil, err
	}
	return config, config.settle(dir)
}

func read(path string) (config *Config, dir string, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, "", fmt.Errorf("cannot read the config: %w; name it with --config", err)
	}
	if dir, err = filepath.Abs(filepath.Dir(path)); err != nil {
		return nil, "", err
	}
	if config, err = decode(text); err != nil {
		return nil, "", fmt.Errorf("%s: %w", path, err)
	}
	return config, dir, nil
}

func decode(text []byte) (*Config, error) {
	config := defaults()
	err := toml.NewDecoder(transform.NewReader(bytes.NewReader(text), unicode.BOMOverride(transform.Nop))).DisallowUnknownFields().Decode(config)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		problems := make([]error, len(unknown.Errors))
		for i, one := range unknown.Errors {
			line, _ := one.Position()
			problems[i] = fmt.Errorf("line %d: %s", line, unknownKey(one.Key()))
		}
		return nil, errors.Join(problems...)
	}
	// The library's longer message quotes the lines around, which may hold secrets.
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := malformed.Position()
		return nil, fmt.Errorf("line %d: %s", line, strings.TrimPrefix(malformed.Error(), "toml: "))
	}
	return config, err
}

// unknownKey follows a key through Config to the part that is not there, to suggest the nearest.
func unknownKey(key toml.Key) string {
	section := reflect.TypeFor[Config]()
	for i, part := range key {
		for section.Kind() == reflect.Pointer || section.Kind() == reflect.Slice {
			section = section.Elem()
		}
		if section.Kind() == reflect.Map {
			section = section.Elem()
			continue
		}
		if section.Kind() != reflect.Struct {
			break
		}
		var known []string
		var next reflect.Type
		for field := range section.Fields() {
			known = append(known, field.Tag.Get("toml"))
			if field.Tag.Get("toml") == part {
				next = field.Type
			}
		}
		if next == nil {
			return strings.Join(key[:i+1], ".") + ": " + model.Unknown("key", part, known)
		}
		section = next
	}
	return "unknown key " + strings.Join(key, ".")
}
