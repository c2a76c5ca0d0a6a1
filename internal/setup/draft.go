package setup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/go-sql-driver/mysql"
	"github.com/pelletier/go-toml/v2"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/health"
	"crowdpick/pipeline/source"
)

const database config.DatabaseName = "main"

const heading = `# Written by "crowdpick init". docs/config.md has every key, such as those of the channels that pushes need.
# Sources with the same key are about the same people; key_column is the table's own name for it.
# A secret may also be written as "env:NAME" or "file:PATH".

`

// Draft is a config that is not written yet.
type Draft struct {
	Path   string
	Driver config.Driver
	DSN    string
	FTP    *config.FTP
	Tables []Table
}

// The sections have only what init sets, so that all else keeps its default.
type (
	sections struct {
		Server    serverSection                           `toml:"server"`
		FTP       *ftpSection                             `toml:"ftp,omitempty"`
		Databases map[config.DatabaseName]databaseSection `toml:"databases"`
		Sources   map[string]sourceSection                `toml:"sources,omitempty"`
		Profiles  *profilesSection                        `toml:"profiles,omitempty"`
	}
	profilesSection struct {
		SourceKey string `toml:"source_key" comment:"The key of the sources whose people the profiles are."`
	}
	serverSection struct {
		Listen  string `toml:"listen"`
		DataDir string `toml:"data_dir"`
	}
	ftpSection struct {
		Addr     string         `toml:"addr"`
		User     string         `toml:"user"`
		Password string         `toml:"password"`
		Dir      string         `toml:"dir,omitempty"`
		TLS      config.TLSMode `toml:"tls"`
	}
	databaseSection struct {
		Driver config.Driver `toml:"driver"`
		DSN    string        `toml:"dsn"`
	}
	sourceSection struct {
		Database  config.DatabaseName     `toml:"database"`
		Table     string                  `toml:"table"`
		Key       string                  `toml:"key"`
		KeyColumn string                  `toml:"key_column,omitempty"`
		Fields    map[string]fieldSection `toml:"fields,inline,omitempty"`
	}
	fieldSection struct {
		Kind model.FieldKind `toml:"kind"`
	}
)

var oddLetters = regexp.MustCompile(`[^\p{L}\p{N}_-]`)

func sourceName(table string, taken map[string]sourceSection) string {
	name := oddLetters.ReplaceAllString(table, "_")
	for taken[name].Key != "" || name == string(model.OperationsQueue) || name == string(model.ProfileSource) {
		name += "_table"
	}
	return name
}

func (d *Draft) render() (string, *config.Config, error) {
	file := sections{
		Server: serverSection{"127.0.0.1:8640", "data"}, Sources: map[string]sourceSection{},
		Databases: map[config.DatabaseName]databaseSection{database: {d.Driver, d.DSN}},
	}
	if d.FTP != nil {
		file.FTP = &ftpSection{d.FTP.Addr, d.FTP.User, string(d.FTP.Password), d.FTP.Dir, d.FTP.TLS}
	}
	for _, table := range d.Tables {
		if table.Key == "" {
			continue
		}
		section := sourceSection{Database: database, Table: table.Name, Key: table.KeyName, Fields: map[string]fieldSection{}}
		if table.Key != table.KeyName {
			section.KeyColumn = table.Key
		}
		for name, kind := range table.Kinds {
			if name == table.Key {
				name = table.KeyName
			}
			section.Fields[name] = fieldSection{kind}
		}
		file.Sources[sourceName(table.Name, file.Sources)] = section
	}
	if groups := ByKey(d.Tables); len(groups) > 1 {
		file.Profiles = &profilesSection{groups[0][0].KeyName}
	}
	text, err := toml.Marshal(file)
	if err != nil {
		return "", nil, err
	}
	dir, err := filepath.Abs(filepath.Dir(d.Path))
	if err != nil {
		return "", nil, err
	}
	cfg, err := config.Parse(string(text), dir)
	return heading + string(text), cfg, err
}

// Look reads the database, and fills in the Tables.
func (d *Draft) Look(ctx context.Context) error {
	_, cfg, err := d.render()
	if err != nil {
		return err
	}
	if login, err := mysql.ParseDSN(string(cfg.Databases[database].DSN)); d.Driver == config.DriverMySQL && err == nil && login.DBName == "" {
		return errors.New("no schema is named; give the one that holds your tables, as in USER:PASSWORD@tcp(HOST:PORT)/SCHEMA")
	}
	catalog, err := source.NewCatalog(cfg)
	if err != nil {
		return err
	}
	surveyed, err := catalog.Survey(ctx, database)
	if d.Tables = Propose(surveyed); err == nil && len(surveyed) == 0 {
		return errors.New("the database has no table that this account may see; check the schema's name and the account's grants")
	}
	return err
}

// TryFTP writes, reads and removes a file on the FTP server.
func (d *Draft) TryFTP(ctx context.Context) error {
	_, cfg, err := d.render()
	if err != nil {
		return err
	}
	return health.TryFiles(ctx, cfg)
}

// Write saves the config for its owner alone, since it may hold passwords.
func (d *Draft) Write() error {
	text, _, err := d.render()
	if err != nil {
		return err
	}
	part, err := os.CreateTemp(filepath.Dir(d.Path), ".config-*")
	if err != nil {
		return fmt.Errorf("cannot write the config: %w; name another place with --config", err)
	}
	defer os.Remove(part.Name())
	_, err = part.WriteString(text)
	if err = errors.Join(err, part.Close()); err != nil {
		return err
	}
	return os.Rename(part.Name(), d.Path)
}
