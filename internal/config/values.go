package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Zones must resolve on a machine that has no zone files.
)

// Duration is a length of time written like "90s" or "2h".
type Duration struct{ time.Duration }

// bareNumber marks a Duration without a unit for the checker, since the decoder would not say where it stands.
const bareNumber time.Duration = -1

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	if _, err := strconv.ParseFloat(string(text), 64); err == nil {
		d.Duration = bareNumber
		return nil
	}
	if d.Duration, err = time.ParseDuration(string(text)); err != nil || d.Duration <= 0 {
		return fmt.Errorf("%q is not a length of time above zero; write it like \"90s\" or \"2h\"", text)
	}
	return nil
}

// Zone is a time zone written by its IANA name.
type Zone struct{ Location *time.Location }

// UnmarshalText implements encoding.TextUnmarshaler.
func (z *Zone) UnmarshalText(text []byte) (err error) {
	if len(text) == 0 {
		return nil
	}
	if z.Location, err = time.LoadLocation(string(text)); err != nil {
		return fmt.Errorf("%q is not a time zone; write a name like \"Asia/Shanghai\" or \"UTC\"", text)
	}
	return nil
}

// Secret is text that must not be shown. Printing one gives a placeholder; convert it to a string to use it.
type Secret string

func (Secret) String() string { return "(secret)" }

// resolve replaces "env:NAME" or "file:PATH" by what it points to.
func (s *Secret) resolve(dir string) error {
	if name, ok := strings.CutPrefix(string(*s), "env:"); ok {
		value, set := os.LookupEnv(name)
		if !set {
			return fmt.Errorf("the environment variable %s is not set; export it and, if a server runs, start that again", name)
		}
		*s = Secret(value)
	} else if path, ok := strings.CutPrefix(string(*s), "file:"); ok {
		value, err := os.ReadFile(absolute(dir, path))
		if err != nil {
			return fmt.Errorf("cannot read the secret: %w", err)
		}
		*s = Secret(strings.TrimRight(string(value), "\r\n"))
	}
	return nil
}

func absolute(dir, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
