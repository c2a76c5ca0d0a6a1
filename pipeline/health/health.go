// Package health tries the systems that crowdpick depends on: once for doctor, and over and over for the Overview.
package health

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/lists"
	"crowdpick/pipeline/query"
	"crowdpick/pipeline/source"
)

const probeTimeout = 20 * time.Second

// probe tries one thing, and says what it found.
type probe struct {
	name string
	try  func(context.Context) (string, error)
}

// warning is the error of a probe that found something working but unwise.
type warning string

func (w warning) Error() string { return string(w) }

func runAll(ctx context.Context, now func() time.Time, probes []probe) []model.Check {
	ctx, cancel := context.WithTimeoutCause(ctx, probeTimeout, fmt.Errorf("no answer in %s", probeTimeout))
	defer cancel()
	checks := make([]model.Check, len(probes))
	var running sync.WaitGroup
	for i, probe := range probes {
		running.Go(func() {
			found, err := probe.try(ctx)
			checks[i] = verdict(probe.name, now(), found, err)
		})
	}
	running.Wait()
	return checks
}

func verdict(name string, at time.Time, found string, err error) model.Check {
	if err == nil {
		return model.Check{Name: name, State: model.CheckOK, Message: found, At: at}
	}
	if _, mild := errors.AsType[warning](err); mild {
		return model.Check{Name: name, State: model.CheckWarning, Message: err.Error(), At: at}
	}
	return model.Check{Name: name, State: model.CheckFailed, Message: err.Error(), At: at}
}

func databaseProbes(cfg *config.Config, catalog *source.Catalog) (probes []probe) {
	for _, name := range slices.Sorted(maps.Keys(cfg.Databases)) {
		probes = append(probes, probe{"database " + string(name), func(ctx context.Context) (string, error) {
			session := catalog.NewSession()
			defer session.Close()
			return string(cfg.Databases[name].Driver) + " answers", session.Ping(ctx, name)
		}})
	}
	return probes
}

// accountProbes warns of accounts that could write, since an sql rule runs under them.
func accountProbes(cfg *config.Config, catalog *source.Catalog) (probes []probe) {
	for _, name := range slices.Sorted(maps.Keys(cfg.Databases)) {
		if cfg.Databases[name].Driver != config.DriverMySQL {
			continue
		}
		probes = append(probes, probe{"account on " + string(name), func(ctx context.Context) (string, error) {
			session := catalog.NewSession()
			defer session.Close()
			more, err := session.Privileges(ctx, name)
			if len(more) > 0 {
				err = warning(fmt.Sprintf("it may do more than read (%s); give crowdpick one that has only SELECT", model.Shorten(strings.Join(more, ", "), 60)))
			}
			return "it can only read", err
		}})
	}
	return probes
}

// exclusionProbes reads each standing list that is a file, and finds the field of each that is a source.
func exclusionProbes(cfg *config.Config, catalog *source.Catalog) (probes []probe) {
	for _, name := range cfg.ExcludeNames() {
		list := cfg.Excludes[name]
		probes = append(probes, probe{"exclusion " + string(name), func(ctx context.Context) (string, error) {
			if list.Source == "" {
				return readList(ctx, cfg, list)
			}
			session := catalog.NewSession()
			defer session.Close()
			table, err := session.Table(ctx, "source", list.Source)
			if err == nil {
				_, err = table.Column("field", list.Field)
			}
			return fmt.Sprintf("%s of source %s", list.Field, list.Source), err
		}})
	}
	return probes
}

func readList(ctx context.Context, cfg *config.Config, list config.Exclude) (string, error) {
	stored, err := files.New(cfg)
	if err != nil {
		return "", err
	}
	path, onFTP := list.FTPPath()
	values := 0
	err = lists.New(cfg, stored, nil).Each(ctx, query.List{Path: path, Local: !onFTP, Field: list.Field, Kind: cfg.FieldKind(list.Field)}, os.TempDir(), func([]byte) error {
		values++
		return nil
	})
	if err == nil && values == 0 {
		err = warning(path + " is empty, and so excludes nobody")
	}
	return fmt.Sprintf("%d values of %s in %s", values, list.Field, path), err
}

func sourceProbes(cfg *config.Config, catalog *source.Catalog) (probes []probe) {
	for _, name := range cfg.SourceNames() {
		probes = append(probes, probe{"source " + string(name), func(ctx context.Context) (string, error) {
			session := catalog.NewSession()
			defer session.Close()
			table, err := session.Table(ctx, "source", name)
			if err != nil {
				return "", err
			}
			return fmt.Sprintf("table %s, %d columns, key %s", table.Name, len(table.Columns), table.Key.Name), nil
		}})
	}
	if len(probes) == 0 {
		probes = append(probes, probe{"sources", func(context.Context) (string, error) {
			return "", warning("there is none, so no rule can be saved; add [databases.NAME] and [sources.NAME] to the config")
		}})
	}
	return probes
}

func filesName(cfg *config.Config) string {
	if cfg.FTP == nil {
		return "local files"
	}
	return "ftp " + cfg.FTP.Addr
}

// Doctor tries everything that a config names, writing and removing a file on the FTP server.
// It does not open the store, so it can run beside the server.
func Doctor(ctx context.Context, cfg *config.Config) []model.Check {
	catalog, err := source.NewCatalog(cfg)
	if err != nil {
		return []model.Check{verdict("config", time.Now(), "", err)}
	}
	probes := []probe{
		{"data folder", func(context.Context) (string, error) {
			return cfg.Server.DataDir + " can be written", probeFolder(cfg.Server.DataDir)
		}},
		{filesName(cfg), func(ctx context.Context) (string, error) {
			stored, err := files.New(cfg)
			if err != nil {
				return "", err
			}
			return "wrote, read and removed a file in " + cfg.PackageDir(), files.Probe(ctx, stored, cfg.PackageDir())
		}},
	}
	return runAll(ctx, time.Now, slices.Concat(probes, databaseProbes(cfg, catalog), accountProbes(cfg, catalog), sourceProbes(cfg, catalog), exclusionProbes(cfg, catalog)))
}

func probeFolder(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	made, err := os.MkdirTemp(dir, "doctor-*")
	if err != nil {
		return err
	}
	return os.Remove(made)
}
