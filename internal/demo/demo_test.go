package demo

import (
	"bytes"
	"database/sql"
	"encoding/csv"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"crowdpick/internal/client"
	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/testenv"
)

// reachableSQL answers the first sample rule without crowdpick, on either engine.
const reachableSQL = `WITH
plain AS (SELECT user_id, last_login, opted_out, LOWER(email) AS address,
	REPLACE(REPLACE(REPLACE(mobile, '+86', ''), ' ', ''), '-', '') AS phone FROM user_info),
banned AS (SELECT phone, address FROM plain JOIN blacklist USING (user_id))
SELECT user_id FROM (
	SELECT user_id, ROW_NUMBER() OVER (
		PARTITION BY phone
		ORDER BY last_login IS NULL, last_login DESC, user_id) AS place
	FROM plain WHERE phone IS NOT NULL AND opted_out = 0
		AND phone NOT IN (SELECT phone FROM banned WHERE phone IS NOT NULL)
		AND COALESCE(address, '') NOT IN (SELECT address FROM banned WHERE address IS NOT NULL)) AS ranked WHERE place = 1`

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func start(t *testing.T, options Options) *Demo {
	t.Helper()
	d := must(Start(t.Context(), options))(t)
	t.Cleanup(func() { stop(t, d) })
	return d
}

func stop(t *testing.T, d *Demo) {
	t.Helper()
	if err := d.Close(); err != nil {
		t.Error(err)
	}
}

func pick(t *testing.T, d *Demo, turn int) model.Package {
	t.Helper()
	pkg := must(d.generate(t.Context(), turn))(t)
	if pkg = must(d.api.Wait(t.Context(), pkg.PackageCode, func(model.Package) {}))(t); !pkg.PullStatus.Ready() {
		t.Fatalf("%s ended at status %d: %s", pkg.PackageName, pkg.PullStatus, pkg.Remark)
	}
	return pkg
}

func column(t *testing.T, db *sql.DB, query string) (values []string) {
	t.Helper()
	rows := must(db.Query(query))(t)
	defer rows.Close()
	for rows.Next() {
		var value string
		if err := rows.Scan(&value); err != nil {
			t.Fatal(err)
		}
		values = append(values, value)
	}
	if err := rows.Err(); err != nil {
		t.Fatal(err)
	}
	return slices.Sorted(slices.Values(values))
}

func requireReachable(t *testing.T, file []byte, db *sql.DB) {
	t.Helper()
	var got []string
	for _, record := range must(csv.NewReader(bytes.NewReader(file)).ReadAll())(t)[1:] {
		got = append(got, record[0])
	}
	slices.Sort(got)
	if want := column(t, db, reachableSQL); len(want) < peopleCount/2 || !slices.Equal(got, want) {
		t.Errorf("the package's %d people are not the query's %d", len(got), len(want))
	}
}

func TestEmbeddedDemoPicksEverySampleAndLeavesNothing(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	d := start(t, Options{Headless: true})
	db := must(sql.Open("sqlite", d.folder.path(databaseFile)))(t)
	defer db.Close()

	first := pick(t, d, 0)
	requireReachable(t, must(os.ReadFile(filepath.Join(d.folder.path(ftpFolder), first.FTPPath)))(t), db)
	if dropped := first.Counts.Dropped; dropped[model.DropExcluded] == 0 || dropped[model.DropSharedContact] == 0 {
		t.Errorf("the blacklist shows nothing: %v", dropped)
	}
	for turn := 1; turn < len(d.rules); turn++ {
		if pkg := pick(t, d, turn); pkg.PeopleNumber == 0 || pkg.Counts.TotalDropped() == 0 {
			t.Errorf("%s shows nothing: %+v", pkg.RuleName, pkg.Counts)
		}
	}

	stop(t, d)
	if left := must(os.ReadDir(temp))(t); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestDemoCarriesOnInItsFolder(t *testing.T) {
	options := Options{Dir: filepath.Join(t.TempDir(), "试 用 #1?"), Headless: true}
	before := start(t, options)
	first := pick(t, before, 0)

	if _, err := Start(t.Context(), options); err == nil {
		t.Fatal("a second demo started in a folder that is in use")
	}
	// The commands find a demo this way, and the refused one must not have spoilt it.
	api := client.New(must(config.OwnServer(before.ConfigPath()))(t).URL(), must(config.ClientToken(before.ConfigPath()))(t))
	must(api.Package(t.Context(), first.PackageCode))(t)
	stop(t, before)

	after := start(t, options)
	// A console that stayed open has only its old address and token.
	must(api.Package(t.Context(), first.PackageCode))(t)
	api.Close()
	if second := pick(t, after, 0); second.SHA256 != first.SHA256 || second.PackageCode == first.PackageCode {
		t.Errorf("the same data gave %+v, then %+v", first.PackageFile, second.PackageFile)
	}
	if err := after.api.Download(t.Context(), first, &bytes.Buffer{}); err != nil {
		t.Error(err)
	}
	if rules := must(after.api.Rules(t.Context(), model.RuleFilter{}))(t).Items; len(rules) != len(after.rules) {
		t.Errorf("%d rules for %d samples", len(rules), len(after.rules))
	}
}

func TestDemoTakesAnotherPortIfItsOwnIsInUse(t *testing.T) {
	holder := must(net.Listen("tcp", anyPort))(t)
	defer holder.Close()
	f := must(claim(t.TempDir()))(t)
	if err := f.saveConfig(fmt.Sprintf("[server]\nlisten = %q\n", holder.Addr())); err != nil {
		t.Fatal(err)
	}
	if got := f.address(); got != anyPort {
		t.Errorf("it would listen on %s", got)
	}
}

func TestDemoLeavesOtherFilesAlone(t *testing.T) {
	stamped := folder{id: "abc"}.stamped("[pick]\n")
	for name, files := range map[string]map[string]string{
		"a config":                     {configFile: "[pick]\n"},
		"its own config, edited":       {configFile: stamped + "retry_max = 1\n"},
		"a database":                   {databaseFile: "mine"},
		"a database beside its config": {configFile: stamped, databaseFile: otherSQLiteFile(t)},
		"a data folder":                {dataFolder: ""},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			for file, text := range files {
				if err := os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			if _, err := Start(t.Context(), Options{Dir: dir}); err == nil || !strings.Contains(err.Error(), "left alone") {
				t.Errorf("got %v", err)
			}
			for file, text := range files {
				if string(must(os.ReadFile(filepath.Join(dir, file)))(t)) != text {
					t.Errorf("%s was changed", file)
				}
			}
		})
	}
}

func otherSQLiteFile(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "other.db")
	db := must(sql.Open("sqlite", path))(t)
	defer db.Close()
	must(db.Exec("CREATE TABLE notes (text TEXT)"))(t)
	return string(must(os.ReadFile(path))(t))
}

func TestDemoKeepsToItsOwnPartOfRealServers(t *testing.T) {
	schema, ftp := testenv.MySQL(t), testenv.FTP(t, config.TLSNone)
	schema.Exec(t, "CREATE TABLE user_info SELECT 'somebody''s own' AS name")
	shared := filepath.Join(ftp.Root, "shared")
	if err := os.MkdirAll(filepath.Join(shared, "theirs"), 0o700); err != nil {
		t.Fatal(err)
	}
	options := Options{
		Headless: true,
		MySQL:    must(ParseMySQL(schema.DSN))(t),
		FTP:      must(config.ParseFTP("ftp://anonymous:" + string(ftp.Config.Password) + "@" + ftp.Config.Addr + "/shared"))(t),
	}
	requireLeft := func(demos int) {
		t.Helper()
		schemas, folders := column(t, schema.DB, "SHOW DATABASES LIKE 'crowdpick%'"), must(os.ReadDir(shared))(t)
		if len(schemas) != demos || len(folders) != demos+1 {
			t.Errorf("want %d of the demo's left, got the schemas %v and the folders %v", demos, schemas, folders)
		}
	}

	d := start(t, options)
	db := must(sql.Open("mysql", strings.TrimSuffix(schema.DSN, schema.Name)+"crowdpick_demo_"+d.folder.id))(t)
	defer db.Close()
	requireReachable(t, must(os.ReadFile(filepath.Join(ftp.Root, pick(t, d, 0).FTPPath)))(t), db)
	for turn := 1; turn < len(d.rules); turn++ {
		pick(t, d, turn)
	}
	for _, file := range []string{configFile, logFile} {
		if bytes.Contains(must(os.ReadFile(d.folder.path(file)))(t), []byte(ftp.Config.Password)) {
			t.Errorf("%s holds the FTP password", file)
		}
	}
	stop(t, d)
	requireLeft(0)

	options.Dir = t.TempDir()
	for range 2 {
		d = start(t, options)
		pick(t, d, 0)
		stop(t, d)
		requireLeft(1)
	}
	schema.Exec(t, "DROP DATABASE crowdpick_demo_"+d.folder.id)
	if got := column(t, schema.DB, "SELECT name FROM user_info"); !slices.Equal(got, []string{"somebody's own"}) {
		t.Errorf("the table in the DSN's schema now holds %d rows", len(got))
	}
}
