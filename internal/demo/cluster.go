package demo

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"crowdpick/internal/azsim"
	"crowdpick/internal/config"
	"crowdpick/pipeline/azkaban"
)

const (
	azkabanUser = "demo"
	eventsTable = `CREATE TABLE IF NOT EXISTS app_events (
		event_id INTEGER PRIMARY KEY, user_id INTEGER NOT NULL, event VARCHAR(20) NOT NULL,
		product VARCHAR(40), platform VARCHAR(12) NOT NULL, happened_at DATETIME NOT NULL)`
)

// cluster is the simulated Azkaban, as the config names it.
type cluster struct {
	url      string
	password config.Secret
	command  string
	stop     func() error
}

// simulateCluster starts an Azkaban simulator whose jobs run this program, with SQLite in Spark's place.
// Each run has its own, so that a demo which is refused the folder does not disturb the one that has it.
func (d *Demo) simulateCluster(ctx context.Context, s settings) (cluster, error) {
	if err := d.fillSQLite(ctx, clusterFile, seedEvents); err != nil {
		return cluster{}, err
	}
	program, err := os.Executable()
	if err != nil {
		return cluster{}, fmt.Errorf("cannot find this program, which the simulated cluster runs: %w", err)
	}
	dir, err := os.MkdirTemp(d.folder.dir, "azkaban-")
	if err != nil {
		return cluster{}, err
	}
	d.onClose(func() error { return os.RemoveAll(dir) })
	text, err := s.executorText()
	if err != nil {
		return cluster{}, err
	}
	executorConfig := filepath.Join(dir, "executor.toml")
	if err := os.WriteFile(executorConfig, []byte(text), 0o600); err != nil {
		return cluster{}, err
	}
	password := rand.Text()
	simulator, err := azsim.Start(azsim.Options{User: azkabanUser, Password: password, Dir: dir, Env: []string{"TMPDIR=" + dir}})
	if err != nil {
		return cluster{}, err
	}
	stop := sync.OnceValue(simulator.Close)
	d.onClose(stop)
	return cluster{simulator.URL(), config.Secret(password), oneWord(program) + " execute --config " + oneWord(executorConfig), stop}, nil
}

// oneWord quotes a path for Azkaban, which splits a command at spaces and knows no backslash.
func oneWord(path string) string { return `"` + strings.ReplaceAll(path, `"`, `"'"'"`) + `"` }

// install does what "crowdpick azkaban install" does.
func install(ctx context.Context, cfg config.Azkaban) error {
	api := azkaban.New(cfg)
	for name, flow := range cfg.Flows {
		for _, project := range flow.Projects {
			if err := api.Install(ctx, project, name, flow.Command); err != nil {
				return fmt.Errorf("cannot install the flow on the simulated Azkaban: %w", err)
			}
		}
	}
	return nil
}

// seedEvents fills the cluster's table in one transaction, unless an earlier run has.
func seedEvents(ctx context.Context, db *sql.DB) error {
	if _, err := db.ExecContext(ctx, eventsTable); err != nil {
		return fmt.Errorf("cannot make the demo's tables: %w", err)
	}
	return fillOnce(ctx, db, "SELECT EXISTS (SELECT 1 FROM app_events)", func(tx *sql.Tx) error {
		return insert(ctx, tx, "app_events", appEvents(time.Now()))
	})
}
