package selection_test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/ruletest"
	"crowdpick/internal/testenv"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/lists"
	"crowdpick/pipeline/rows"
	"crowdpick/pipeline/selection"
	"crowdpick/pipeline/source"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// database is an empty database of one engine.
type database struct {
	*sql.DB
	driver, dsn string
}

func newMySQL(t *testing.T) database {
	schema := testenv.MySQL(t)
	return database{schema.DB, "mysql", schema.DSN}
}

func newSQLite(t *testing.T) database {
	path := filepath.Join(t.TempDir(), "people.db")
	db, err := sql.Open("sqlite", path+"?_pragma=synchronous(0)")
	must(t, err)
	t.Cleanup(func() { db.Close() })
	return database{db, "sqlite", path}
}

func onEachEngine(t *testing.T, test func(t *testing.T, open func(*testing.T) database)) {
	t.Run("mysql", func(t *testing.T) { test(t, newMySQL) })
	t.Run("sqlite", func(t *testing.T) { test(t, newSQLite) })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rig runs rules on a config.
type rig struct {
	*testing.T
	config   *config.Config
	selector *selection.Selector
}

func newRig(t *testing.T, text string) rig {
	t.Helper()
	return newRigWith(t, text, func(code model.PackageCode) (model.Package, error) {
		return model.Package{}, model.Errorf(model.CodeNotFound, "no package %s", code)
	})
}

func newRigWith(t *testing.T, text string, packages func(model.PackageCode) (model.Package, error)) rig {
	t.Helper()
	cfg, err := config.Parse(text, t.TempDir())
	must(t, err)
	cfg.Pick.RangeRows = 2 // So that even small tables are read in ranges.
	catalog, err := source.NewCatalog(cfg)
	must(t, err)
	must(t, os.MkdirAll(cfg.Server.DataDir, 0o700))
	stored, err := files.New(cfg)
	must(t, err)
	return rig{t, cfg, selection.NewSelector(cfg, catalog, lists.New(cfg, stored, packages))}
}

// ftpRoot is the folder that stands in for the FTP server.
func (r rig) ftpRoot() string { return filepath.Join(r.config.Server.DataDir, "files") }

// people runs statements that make a table "people" with the key "id", and adds more to its config.
func (db database) people(t *testing.T, more string, statements ...string) rig {
	t.Helper()
	conn, err := db.Conn(t.Context())
	must(t, err)
	defer conn.Close()
	for _, statement := range statements {
		_, err := conn.ExecContext(t.Context(), statement)
		must(t, err)
	}
	return newRig(t, fmt.Sprintf("[server]\ntimezone = 'Asia/Shanghai'\n[databases.main]\ndriver = %q\ndsn = %q\n[sources.people]\ndatabase = 'main'\nkey = 'id'\n%s", db.driver, db.dsn, more))
}

type result struct {
	rows       [][]string
	dropped    map[model.DropReason][]string
	counts     model.Counts
	sql, words string
}

func (r *result) Keep(row rows.Row) error {
	r.rows = append(r.rows, row.Strings())
	return nil
}

func (r *result) Drop(key []byte, reason model.DropReason, _ []byte) error {
	r.dropped[reason] = append(r.dropped[reason], string(key))
	return nil
}

func (*result) Watch(model.Counts, []byte) {}

func (r rig) try(rule model.RuleSpec) (*result, error) {
	got := &result{rows: [][]string{}, dropped: map[model.DropReason][]string{}}
	selected, err := r.selector.Open(r.Context(), rule, ruletest.Now)
	if err != nil {
		return got, err
	}
	defer selected.Close()
	got.sql, got.words = selected.SQL(), selected.Plan.Words
	got.counts, err = selected.Run(r.Context(), r.config.Server.DataDir, got)
	return got, err
}

func (r rig) tryPreview(rule model.RuleSpec) (model.Preview, error) {
	selected, err := r.selector.Open(r.Context(), rule, ruletest.Now)
	if err != nil {
		return model.Preview{}, err
	}
	defer selected.Close()
	return selected.Preview(r.Context(), r.config.Server.DataDir)
}

// rule reads the keys of a rule on people, written without the braces.
func (r rig) rule(keys string) (rule model.RuleSpec) {
	r.Helper()
	must(r.T, json.Unmarshal([]byte(`{"quotaCode":"people",`+keys+`}`), &rule))
	return rule
}

func (r rig) run(keys string) *result {
	r.Helper()
	got, err := r.try(r.rule(keys))
	must(r.T, err)
	return got
}

func where(conditionMap string) string {
	return `"ruleCondition":[{"conditionMap":` + conditionMap + `}]`
}

const everyone = `"ruleCondition":[{"all":true}]`

// wantIDs checks the first column of what a rule writes.
func (r rig) wantIDs(keys string, want ...string) {
	r.Helper()
	got := r.run(keys)
	var ids []string
	for _, row := range got.rows {
		ids = append(ids, row[0])
	}
	if !reflect.DeepEqual(ids, want) {
		r.Errorf("%s\nselects %q, want %q\n%s", model.Shorten(keys, 300), ids, want, got.sql)
	}
}

// wantRefusal checks that a rule is refused as invalid, with all the given words.
func (r rig) wantRefusal(keys string, words ...string) {
	r.Helper()
	_, err := r.try(r.rule(keys))
	if model.CodeOf(err) != model.CodeInvalid || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(err.Error(), word) }) {
		r.Errorf("%s\ngives %v, want a refusal with %q", model.Shorten(keys, 300), err, words)
	}
}

func (r rig) wantRows(keys string, want ...[]string) {
	r.Helper()
	if got := r.run(keys); !reflect.DeepEqual(got.rows, want) {
		r.Errorf("%s\nwrites %q, want %q\n%s", keys, got.rows, want, got.sql)
	}
}
