package clustertest

import (
	"context"
	"database/sql"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"crowdpick/internal/azsim"
	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/ruletest"
	"crowdpick/internal/testenv"
	"crowdpick/pipeline/executor"
)

var (
	worlds     = flag.Uint64("worlds", 2, "how many seeds run on SQLite")
	sparkRules = flag.Int("spark-rules", 30, "how many random rules run on Spark")
	sparkSeed  = flag.Uint64("spark-seed", 1, "the seed of the tables and rules that run on Spark")
)

const (
	rulesPerWorld = 100
	// mostDraws ends the search for a rule whose file depends on some form.
	mostDraws  = 5000
	mostFaults = 5
)

func TestRandomRulesOnSQLite(t *testing.T) {
	t.Parallel()
	for seed := range *worlds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			world, path := ruletest.NewWorld(seed), filepath.Join(t.TempDir(), "cluster.db")
			db, err := sql.Open("sqlite", path+"?_pragma=synchronous(0)")
			must(t, err)
			must(t, world.Load(db, db))
			must(t, db.Close())
			newBatch(t, world, model.EngineSQLite, fmt.Sprintf("sqlite = %q", path)).run(t, seed, rulesPerWorld)
		})
	}
}

func TestRandomRulesOnSpark(t *testing.T) {
	t.Parallel()
	world := ruletest.NewWorld(*sparkSeed)
	newBatch(t, world, model.EngineSpark, sparkKey(t, sparkTables(t, world))).run(t, *sparkSeed, *sparkRules)
}

// sparkTables gives the Scala that makes a view of each table.
func sparkTables(t *testing.T, world *ruletest.World) string {
	dir, setup := t.TempDir(), &strings.Builder{}
	for _, table := range world.Tables() {
		var lines []byte
		for _, values := range table.Rows {
			record := map[string]string{}
			for i, value := range values {
				if value.Valid {
					record[fmt.Sprint("c", i)] = value.String
				}
			}
			line, err := json.Marshal(record)
			must(t, err)
			lines = append(append(lines, line...), '\n')
		}
		path := filepath.Join(dir, string(table.Name))
		must(t, os.WriteFile(path, lines, 0o600))
		var schema, casts []string
		for i, column := range table.Columns {
			schema = append(schema, fmt.Sprintf("c%d string", i))
			casts = append(casts, fmt.Sprintf("CAST(c%d AS %s) AS `%s`", i, ruletest.SparkType(column), column.Name))
		}
		fmt.Fprintf(setup, "spark.read.schema(%q).json(%q).selectExpr(%q.split(';').toList: _*).createOrReplaceTempView(%q)\n",
			strings.Join(schema, ", "), path, strings.Join(casts, ";"), table.Name)
	}
	return "{\nspark.conf.set(\"spark.sql.session.timeZone\", \"UTC\")\n" + setup.String() + "}\n"
}

// batch holds a server to a world's answers. All its jobs run in one executor, and so in one Spark session.
type batch struct {
	*rig
	world *ruletest.World
	// earlier pairs the world's code of each earlier package with the server's.
	earlier []string
	mu      sync.Mutex
	lastSQL string
}

func newBatch(t *testing.T, world *ruletest.World, engine model.Engine, engineKey string) *batch {
	ftp := testenv.FTP(t, config.TLSNone)
	must(t, world.WriteFiles(ftp.Root))
	cfg, err := config.Parse(executorConfig(ftp, engineKey), t.TempDir())
	must(t, err)
	b, shared := &batch{world: world}, executor.New(cfg, io.Discard)
	t.Cleanup(func() { must(t, shared.Close()) })
	b.rig = cluster{ftp: ftp, engine: engine, sources: world.ClusterSources(flow), command: "crowdpick execute", run: func(ctx context.Context, job azsim.Job) error {
		payload, err := executor.ReadPayload(job.PropFile)
		if err != nil {
			return err
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		b.lastSQL = payload.SQL
		return shared.Execute(ctx, payload)
	}}.start(t)
	for known, rule := range world.PackageRules() {
		code, err := b.generate(t.Context(), rule)
		must(t, err)
		_, err = b.records(t.Context(), code)
		must(t, err)
		b.earlier = append(b.earlier, string(known), string(code))
	}
	return b
}

// run tries rules until every form has decided a file, and then more, up to count.
func (b *batch) run(t *testing.T, seed uint64, count int) {
	untried := slices.DeleteFunc(slices.Clone(ruletest.Forms), func(form ruletest.Form) bool { return form == ruletest.FormAlways && seed%2 == 0 })
	var ran, refused, faults int
	for number := 0; len(untried) > 0 || ran < count; number++ {
		want := b.world.NewClusterCase()
		decides := func(form ruletest.Form) bool { return slices.Contains(want.Decisive, form) }
		if len(untried) > 0 && !slices.ContainsFunc(untried, decides) {
			if number > mostDraws {
				t.Fatalf("no file depends on %v", untried)
			}
			continue
		}
		written, err := json.Marshal(want.Rule)
		must(t, err)
		code, err := b.generate(t.Context(), parseRule(t, string(written), b.earlier...))
		if model.CodeOf(err) == model.CodeInvalid && slices.Contains(want.Forms, ruletest.FormEncrypted) && strings.Contains(err.Error(), "decrypt") {
			refused++
			continue
		}
		var got [][]string
		if err == nil {
			got, err = b.records(t.Context(), code)
		}
		if err != nil || !reflect.DeepEqual(got, want.Rows) {
			b.mu.Lock()
			t.Errorf("seed %d, rule %d: %s\n%s\nerror %v\n got %q\nwant %q", seed, number, written, b.lastSQL, err, got, want.Rows)
			b.mu.Unlock()
			if faults++; faults == mostFaults {
				return
			}
		}
		untried, ran = slices.DeleteFunc(untried, decides), ran+1
	}
	if refused > ran {
		t.Errorf("more rules were refused (%d) than run (%d)", refused, ran)
	}
	t.Logf("%d rules ran, and %d were refused for an encrypted field", ran, refused)
}
