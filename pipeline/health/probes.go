package health

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/azkaban"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/lists"
	"crowdpick/pipeline/query"
	"crowdpick/pipeline/source"
)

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
				err = warning(fmt.Sprintf("it may do more than read (%s); give crowdpick one that has only SELECT", model.Shorten(strings.Join(more, "; "), 120)))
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

// azkabanProbes tries the login and, if thorough, each project's flow.
func azkabanProbes(cfg *config.Config, client *azkaban.Client, thorough bool) (probes []probe) {
	if client == nil {
		return nil
	}
	probes = append(probes, probe{"azkaban", func(ctx context.Context) (string, error) { return cfg.Azkaban.URL + " answers", client.Ping(ctx) }})
	for _, name := range cfg.FlowNames() {
		for _, project := range cfg.Azkaban.Flows[name].Projects {
			if thorough {
				probes = append(probes, probe{fmt.Sprintf("flow %s in %s", name, project), func(ctx context.Context) (string, error) {
					return "installed", client.CheckFlow(ctx, project, name)
				}})
			}
		}
	}
	return probes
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
			if table.Cluster {
				return fmt.Sprintf("table %s on the cluster, key %s, columns as declared: %d", table.Name, table.Key.Name, len(table.Columns)), nil
			}
			key := table.Key.Name
			if table.Key.Stored != "" {
				key += " (" + table.Key.Stored + ")"
			}
			return fmt.Sprintf("table %s, key %s, columns: %d", table.Name, key, len(table.Columns)), nil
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

func filesPlace(cfg *config.Config) string {
	if cfg.FTP == nil {
		return "the data folder"
	}
	return cfg.PackageDir()
}
