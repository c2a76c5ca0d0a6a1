package server

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
	"crowdpick/internal/testenv"
	"crowdpick/pipeline/load"
)

func (r *rig) untilLoad(name model.LoadName, wanted func(model.LoadRun) bool) (run model.LoadRun) {
	r.t.Helper()
	r.poll("load "+string(name)+" is as wanted", func() bool {
		run = must(r.Load(r.ctx, name))(r.t).Latest()
		return wanted(run)
	})
	return run
}

func hasEnded(run model.LoadRun) bool { return !run.EndedAt.IsZero() }

func (r *rig) runLoad(name model.LoadName, options model.LoadOptions) model.LoadRun {
	r.t.Helper()
	must(r.RunLoad(r.ctx, model.RunLoad{Name: name, LoadOptions: options}))(r.t)
	return r.untilLoad(name, hasEnded)
}

// loadsAs runs a load, and holds it to its counts.
func (r *rig) loadsAs(name model.LoadName, counts string) model.LoadRun {
	r.t.Helper()
	run := r.runLoad(name, model.LoadOptions{})
	if got := display.LoadCounts(run); run.Status != model.LoadSucceeded || got != counts {
		r.t.Fatalf("%s is %s (%s) with %s, want %s; %+v", name, run.Status, run.Remark, got, counts, run.Faults)
	}
	return run
}

func (r *rig) loadedTags(userID string, reveal bool) string {
	r.t.Helper()
	return string(must(json.Marshal(must(r.server.profiles.Detail(model.ProfileRef{UserID: userID}, reveal))(r.t).Tags))(r.t))
}

func (r *rig) updateProfiles(lines string) {
	r.t.Helper()
	equal(r.t, "rejected", must(r.server.profiles.ApplyLines("test", strings.NewReader(lines)))(r.t).Rejected, 0)
}

// onEachDatabase gives the config of a database with the tables people and orders, and the means to change it.
func onEachDatabase(t *testing.T, statements []string, test func(t *testing.T, sections string, exec func(string))) {
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		sections := onSQLite(t, statements)
		db := must(sql.Open("sqlite", regexp.MustCompile(`dsn = "(.*)"`).FindStringSubmatch(sections)[1]+"?_pragma=busy_timeout(9000)"))(t)
		defer db.Close()
		test(t, sections, func(statement string) { must(db.Exec(statement))(t) })
	})
	t.Run("mariadb", func(t *testing.T) {
		t.Parallel()
		schema := testenv.MySQL(t)
		for _, statement := range statements {
			schema.Exec(t, statement)
		}
		test(t, sources(config.DriverMySQL, schema.DSN), func(statement string) { schema.Exec(t, statement) })
	})
}

func TestAFullLoadClearsOnlyItsTagsOfThoseWhoHaveGone(t *testing.T) {
	t.Parallel()
	onEachDatabase(t, madeUpPeople, func(t *testing.T, sections string, exec func(string)) {
		r := start(t, sections, newPager(t).sender("pager"), "[loads.all]\nfrom.source = 'people'\nfields = { town = 'city', reach = 'mobile' }")
		r.tell(model.OwnLine, "pager", "1h", 10)
		r.loadsAs("all", "read 5, none dropped")
		equal(t, "masked", r.loadedTags("2", false), `{"reach":"138****2222","town":"Paris"}`)
		r.updateProfiles(`{"userId":"2","tags":{"vip":true}}` + "\n" + `{"userId":"77","tags":{"vip":true}}`)
		before, _ := r.server.profiles.Last()
		r.loadsAs("all", "read 5, none dropped")
		after, _ := r.server.profiles.Last()
		equal(t, "the feed after a load of the same", after, before)

		exec("DELETE FROM people WHERE user_id = 2")
		exec("UPDATE people SET city = NULL WHERE user_id = 1")
		r.loadsAs("all", "read 4, none dropped; 1 no longer found and cleared")
		equal(t, "tags", r.loadedTags("1", true)+r.loadedTags("2", true)+r.loadedTags("77", true), `{"reach":"13800001111"}{"vip":true}{"vip":true}`)

		exec("DELETE FROM people WHERE user_id > 1")
		contains(t, r.runLoad("all", model.LoadOptions{}).Remark, "load.shrunk: 3 of the 4 people")
		equal(t, "kept", r.loadedTags("4", true), `{"town":"Oslo"}`)
		contains(t, r.get(model.RoleViewer, "/api/strategy/alert/list"), "Load all failed")
		r.poll("the Overview warns", func() bool { return strings.Contains(r.get(model.RoleViewer, "/api/overview"), "all has failed") })
		equal(t, "forced", r.runLoad("all", model.LoadOptions{Force: true}).Cleared, 3)
		contains(t, r.get(model.RoleViewer, "/api/audit/list"), "load.queued")
	})
}

func TestAWatermarkLosesNoRow(t *testing.T) {
	t.Parallel()
	statements := []string{
		`CREATE TABLE people (user_id INTEGER PRIMARY KEY, mobile VARCHAR(30), email VARCHAR(60), n INTEGER, at DATETIME)`,
		`INSERT INTO people (user_id, n, at) VALUES (1, 1, '2030-01-01 00:00:00'), (5, 1, '2030-02-01 12:00:00'), (6, -1, '2030-02-01 12:00:00')`,
	}
	onEachDatabase(t, statements, func(t *testing.T, sections string, exec func(string)) {
		r := start(t, sections, `[loads.new]
			from.source = 'people'
			updated_at = 'at'
			time = '18:00'
			where = '{"field":"n","operator":"geq","value":0}'`)
		r.loadsAs("new", "read 2, none dropped")
		equal(t, "tags", r.loadedTags("5", true), `{"at":"2030-02-01T12:00:00+08:00","n":1}`)
		// A tie with a lower key, a late commit, a row without a time, and one from the future.
		exec(`INSERT INTO people (user_id, n, at) VALUES (2, 2, '2030-02-01 12:00:00'), (3, 3, '2030-02-01 11:59:30'), (4, 4, NULL), (9, 9, '2099-01-01 00:00:00')`)
		check(t, r.server.Close())
		r.serve(t)
		r.loadsAs("new", "read 5, none dropped")
		equal(t, "watermark", must(r.Load(r.ctx, "new"))(t).Watermark, "2030-03-01T17:00:00+08:00")

		exec(`UPDATE people SET n = 7, at = '2030-03-01 17:30:00' WHERE user_id = 1`)
		r.clock.Advance(49 * time.Hour)
		scheduled := r.untilLoad("new", func(run model.LoadRun) bool { return run.Run == 3 && hasEnded(run) })
		equal(t, "read by the one run for three missed times", scheduled.Counts.Read, 3)
		contains(t, r.loadedTags("1", true), `"n":7`)
		equal(t, "next", must(r.Load(r.ctx, "new"))(t).NextRun.UTC().Format(time.DateTime), "2030-03-04 10:00:00")
		equal(t, "read with all", r.runLoad("new", model.LoadOptions{All: true}).Counts.Read, 6)
	})
}

func TestALoadKeepsTheInstantOfATimestamp(t *testing.T) {
	t.Parallel()
	schema := testenv.MySQL(t)
	schema.Exec(t, `CREATE TABLE people (user_id INTEGER PRIMARY KEY, mobile VARCHAR(30), email VARCHAR(60), at TIMESTAMP NULL)`)
	schema.Exec(t, `INSERT INTO people (user_id, at) VALUES (1, FROM_UNIXTIME(1800000000)), (2, FROM_UNIXTIME(1800003600))`)
	r := start(t, sources(config.DriverMySQL, schema.DSN+"?time_zone=%27-03%3A00%27"), "[loads.new]\nfrom.source = 'people'\nupdated_at = 'at'")
	r.loadsAs("new", "read 2, none dropped")
	equal(t, "tags", r.loadedTags("1", true), `{"at":"2027-01-15T16:00:00+08:00"}`)
	equal(t, "watermark", must(r.Load(r.ctx, "new"))(t).Watermark, "2027-01-15T17:00:00+08:00")
	r.loadsAs("new", "read 1, none dropped")
}

func faultLines(run model.LoadRun) (lines string) {
	for _, fault := range run.Faults {
		lines += fmt.Sprint(fault.Line, " ")
	}
	return lines
}

func TestLoadsOfFilesKeepTheGoodLines(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write := func(name, text string) { check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)) }
	r := start(t, strings.ReplaceAll(`
		[loads.csv]
		from.file = 'DIR/a.csv'
		types = { age = 'number', likes = 'list' }
		[loads.lines]
		mode = 'partial'
		from.file = 'DIR/a.jsonl'
		[loads.flat]
		from.file = 'DIR/b.jsonl'
		to.file = 'DIR/out/{run}.csv'
		fields = { who = 'user.id', what = 'event' }`, "DIR", dir))
	contains(t, r.runLoad("csv", model.LoadOptions{}).Remark, "load.file: there is no file")

	write("a.csv", "\ufeffUser ID;age;likes\r\n1;30;tea,go\r\n2;31;\r\n3;32;x\r\n4;33;y\r\n")
	r.loadsAs("csv", "read 4, none dropped")
	write("a.csv", "User ID;age;likes\n1;30;tea,go\n2;old;\n3;32\n4;34;y\n")
	run := r.loadsAs("csv", "read 4 − refused 1 − unreadable lines 1 = 2")
	equal(t, "bad lines", faultLines(run), "3 4 ")
	contains(t, run.Remark, "1 people were not found, and keep their tags")
	equal(t, "tags", r.loadedTags("1", true)+r.loadedTags("2", true)+r.loadedTags("3", true), `{"age":30,"likes":["tea","go"]}{"age":31}{"age":32,"likes":["x"]}`)

	write("a.jsonl", "\ufeff"+`{"userId":1,"tags":{"age":null,"vip":true}}`+"\r\n\n13800001111\n"+`{"userId":"2","tags":{"age":"x"}}`+"\n"+
		strings.Repeat("x", 2<<20)+"\n"+`{"userId":"2","age":5}`+"\n"+`{"userId":"8","did":"d8"}`)
	equal(t, "bad lines", faultLines(r.loadsAs("lines", "read 6 − refused 1 − unreadable lines 3 = 2")), "3 4 5 6 ")
	equal(t, "tags", r.loadedTags("1", true), `{"likes":["tea","go"],"vip":true}`)

	write("b.jsonl", `{"user":{"id":9007199254740993},"event":"a,\"b\""}`+"\n"+`{"event":null,"user":{"id":"x"}}`)
	r.loadsAs("flat", "read 2, none dropped")
	equal(t, "file", readFile(t, dir, "out", "1.csv"), "what,who\n\"a,\"\"b\"\"\",9007199254740993\n,x\n")
}

func TestAPackageIsLoadedToFTPAndBack(t *testing.T) {
	t.Parallel()
	r := start(t, onSQLite(t, madeUpPeople))
	pkg := r.picked(r.generate(r.addRule(everyone), "all"))
	check(t, r.server.Close())
	r.config.Loads = must(config.Parse(fmt.Sprintf("[loads.out]\nfrom.package = %q\nto.file = 'ftp:/out/a.csv'\n[loads.in]\nfrom.file = 'ftp:/out/a.csv'", pkg.PackageCode), t.TempDir()))(t).Loads
	r.serve(t)
	r.loadsAs("out", "read 4, none dropped")
	equal(t, "file", readFile(t, r.config.Server.DataDir, "files", "out", "a.csv"), everyoneFile)
	r.loadsAs("in", "read 4, none dropped")
	equal(t, "tags", r.loadedTags("2", false), `{"mobile":"138****2222"}`)
}

// loadReceiver is a webhook that takes each batch, but does not answer the one with the number stall.
type loadReceiver struct {
	url     string
	stall   atomic.Int64
	stalled chan struct{}
	mu      sync.Mutex
	bodies  []string
}

func newLoadReceiver(t *testing.T, stall int64) *loadReceiver {
	receiver := &loadReceiver{stalled: make(chan struct{}, 1)}
	receiver.stall.Store(stall)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		if len(body) == 0 {
			return
		}
		receiver.mu.Lock()
		receiver.bodies = append(receiver.bodies, string(body))
		receiver.mu.Unlock()
		if receiver.stall.Add(-1) == 0 {
			receiver.stalled <- struct{}{}
			<-request.Context().Done()
		}
	}))
	t.Cleanup(server.Close)
	receiver.url = server.URL
	return receiver
}

func (l *loadReceiver) channel() string {
	return fmt.Sprintf("[channels.sync]\nkind = 'webhook'\nurl = %q\nbatch = 2\n", l.url)
}

// values gives one field of each batch, like "1,2 3".
func (l *loadReceiver) values(field string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	var batches []string
	for _, body := range l.bodies {
		var values []string
		for _, found := range regexp.MustCompile(`"`+field+`":"?(\w+)`).FindAllStringSubmatch(body, -1) {
			values = append(values, found[1])
		}
		batches = append(batches, strings.Join(values, ","))
	}
	return strings.Join(batches, " ")
}

func TestALoadGoesOnFromItsCheckpoint(t *testing.T) {
	t.Parallel()
	const rows = "user_id\n1\n2\n3\n4\n5\n"
	for name, c := range map[string]struct{ from, later, want string }{
		"a table":             {"source = 'people'", rows, "1,2 3,4 3,4 5"},
		"a file":              {"file = 'FILE'", rows, "1,2 3,4 3,4 5"},
		"a file that changed": {"file = 'FILE'", "user_id\n9\n1\n2\n3\n4\n", "1,2 3,4 9,1 2,3 4"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			receiver, file := newLoadReceiver(t, 2), filepath.Join(t.TempDir(), "a.csv")
			check(t, os.WriteFile(file, []byte(rows), 0o600))
			r := start(t, onSQLite(t, madeUpPeople), receiver.channel(), "[loads.out]\nto.channel = 'sync'\nfrom."+strings.Replace(c.from, "FILE", file, 1))
			must(r.RunLoad(r.ctx, model.RunLoad{Name: "out"}))(t)
			<-receiver.stalled
			check(t, r.server.Close())
			check(t, os.WriteFile(file, []byte(c.later), 0o600))
			r.serve(t)
			run := r.untilLoad("out", hasEnded)
			equal(t, "batches", receiver.values("user_id"), c.want)
			equal(t, "run", fmt.Sprint(run.Status, " ", run.Attempt, " ", display.LoadCounts(run)), "succeeded 2 read 5, none dropped")
			equal(t, "a repeat is the same, ids and all", receiver.bodies[1] == receiver.bodies[2], c.later == rows)
		})
	}
}

func TestLoadsFromAndToKafka(t *testing.T) {
	t.Parallel()
	kafka := testenv.Kafka(t, "tags")
	kafka.Produce(t, "tags", `{"userId":"a","tags":{"n":1}}`, "not JSON")
	r := start(t, onSQLite(t, madeUpPeople), kafka.TOML("bus"), `
		[channels.bus]
		kind = 'kafka'
		topic = 'tags'
		[loads.in]
		from.topic = 'tags'
		fields = { n = 'tags.n', city = 'city' }
		[loads.out]
		from.source = 'people'
		to.channel = 'bus'
		fields = { userId = 'user_id', city = 'city' }`)
	r.loadsAs("out", "read 5, none dropped")
	run := r.untilLoad("in", func(run model.LoadRun) bool { return run.Counts.Read == 7 })
	equal(t, "counts", display.LoadCounts(run), "read 7 − unreadable lines 1 = 6")
	equal(t, "tags", r.loadedTags("a", true)+r.loadedTags("2", true), `{"n":1}{"city":"Paris"}`)
	must(r.CancelLoad(r.ctx, "in"))(t)
	status, reply := r.post("/api/load/cancel", `{"name":"in"}`)
	equal(t, reply, status, http.StatusConflict)
}

func TestALoadIsRetriedAfterAPassingFailure(t *testing.T) {
	t.Parallel()
	var down atomic.Bool
	down.Store(true)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}))
	defer receiver.Close()
	r := start(t, onSQLite(t, madeUpPeople), fmt.Sprintf("[channels.sync]\nkind = 'webhook'\nurl = %q\n[loads.out]\nfrom.source = 'people'\nto.channel = 'sync'", receiver.URL))
	failed := r.runLoad("out", model.LoadOptions{})
	equal(t, "the wait after "+failed.Remark, failed.NextRetryAt.Sub(failed.EndedAt), time.Minute)
	down.Store(false)
	r.clock.Advance(time.Minute)
	equal(t, "attempt", r.untilLoad("out", func(run model.LoadRun) bool { return run.Status == model.LoadSucceeded }).Attempt, 2)

	down.Store(true)
	status, reply := r.post("/api/strategy/add", `{"line":"crowdpick","bizType":"load","pattern":"%","action":"cancel"}`)
	equal(t, reply, status, http.StatusOK)
	equal(t, "retried against the strategy", r.runLoad("out", model.LoadOptions{}).Open(), false)
}

func TestLoadsThatCannotWorkAreRefused(t *testing.T) {
	t.Parallel()
	for keys, want := range map[string]string{
		"":                 "needs one of source, file",
		"from.feed = true": "say where the feed goes",
		"from.source = 'people'\nmode = 'partial'":                     "has neither where nor updated_at",
		"from.source = 'people'\nupdated_at = 'at'\nto.file = 'a.csv'": "put {run} in its name",
		"from.source = 'people'\nto.channel = 'sms'":                   "is set up to contact people",
		"from.source = 'people'\ncron = '61 * * * *'":                  "loads.x.cron",
		"from.file = 'a.jsonl'":                                        "which tags a full load clears",
		"from.file = 'a.csv'\nmode = 'partial'\nmissing = 'clear'":     "are for a full load",
		"from.file = 'a.csv'\ntypes = { age = 'int' }":                 "loads.x.types.age",
		"from.source = 'people'\nwhere = 'age > 18'":                   "is not JSON",
	} {
		text := configText(sources(config.DriverSQLite, "none.db"), "channel = 'sms'\n[channels.sms]\nkind = 'webhook'\nurl = 'http://127.0.0.1:1'\n[loads.x]", keys)
		cfg, err := config.Parse(text, t.TempDir())
		if err == nil {
			err = load.Check(cfg)
		}
		contains(t, fmt.Sprint(err), want)
	}
}
