package server

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"crowdpick/internal/ftpd"
	"crowdpick/internal/model"
)

// onCrowd starts a server on people 0 to 63, among whom 50 phones go round.
func onCrowd(t *testing.T, sections ...string) *rig {
	t.Helper()
	statements, _ := crowd(6, 50)
	return start(t, append([]string{onSQLite(t, statements)}, sections...)...)
}

// span queues the people from one id to another, by a rule with any further keys.
func (c caller) span(name string, from, to int, keys ...string) model.PackageCode {
	c.t.Helper()
	if !strings.Contains(fmt.Sprint(keys), "selectFields") {
		keys = append(keys, `"selectFields": ["user_id", "mobile"]`)
	}
	return c.generate(c.addRule(ruleWhere(fmt.Sprintf(`{"Between": {"user_id": [%d, %d]}}`, from, to), keys...)), name)
}

// operate posts to a route of the package manager, and gives the codes in its answer.
func (c caller) operate(route, body string, values ...any) (codes []model.PackageCode) {
	c.t.Helper()
	status, reply := c.post("/api/packageManager/"+route, fmt.Sprintf(body, values...))
	if status != 200 {
		c.t.Fatalf("%s: %d %s", route, status, reply)
	}
	for _, pkg := range parse[model.List[model.Package]](c.t, reply).Items {
		codes = append(codes, pkg.PackageCode)
	}
	return codes
}

func (c caller) refuses(want int, words, route, body string, values ...any) {
	c.t.Helper()
	status, reply := c.post("/api/packageManager/"+route, fmt.Sprintf(body, values...))
	equal(c.t, reply, status, want)
	contains(c.t, reply, words)
}

// holds waits for a package, which must have these ids in its first column.
func (c caller) holds(code model.PackageCode, ids string) model.Package {
	c.t.Helper()
	pkg := c.until(code, func(pkg model.Package) bool { return pkg.PullStatus.Ready() })
	equal(c.t, "people of "+pkg.PackageName, strings.Join(c.firstColumn(pkg), " "), ids)
	return pkg
}

func (c caller) firstColumn(pkg model.Package) (ids []string) {
	c.t.Helper()
	for line := range strings.Lines(c.file(pkg)) {
		id, _, _ := strings.Cut(strings.TrimSpace(line), ",")
		ids = append(ids, id)
	}
	if pkg.HasHead {
		ids = ids[1:]
	}
	equal(c.t, "people, written and balance", fmt.Sprint(pkg.PeopleNumber, pkg.Counts.Written, pkg.Counts.Balanced()), fmt.Sprint(len(ids), len(ids), true))
	return ids
}

// keepsOnly ends a test in which no file may be left but those of these packages.
func (r *rig) keepsOnly(root string, codes ...model.PackageCode) {
	r.t.Helper()
	r.poll("the spools are gone", func() bool { return len(must(os.ReadDir(r.config.Server.WorkDir()))(r.t)) == 0 })
	var want []string
	for _, code := range codes {
		want = append(want, "drops/"+string(code)+".csv", "packages/"+string(code)+".csv")
	}
	equal(r.t, "files", slices.Sorted(slices.Values(r.leftovers(root))), slices.Sorted(slices.Values(want)))
}

// uploadGate is an FTP server at which chosen uploads wait.
type uploadGate struct {
	root, section string
	mu            sync.Mutex
	waits         map[string]func() error
}

func newUploadGate(t *testing.T) *uploadGate {
	g := &uploadGate{waits: map[string]func() error{}}
	g.root, g.section = embeddedFTP(t, ftpd.Options{RefuseUpload: func(path string) error {
		if wait := g.take(path); wait != nil {
			return wait()
		}
		return nil
	}})
	return g
}

func (g *uploadGate) take(path string) func() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	for part, wait := range g.waits {
		if strings.Contains(path, part) {
			delete(g.waits, part)
			return wait
		}
	}
	return nil
}

// hold stops the next upload with part in its path. reached waits for it; it goes on, or is refused, by release.
func (g *uploadGate) hold(t *testing.T, part string) (reached func(), release func(error)) {
	arrived, verdict := make(chan struct{}), make(chan error, 2)
	t.Cleanup(func() { verdict <- os.ErrClosed })
	g.mu.Lock()
	defer g.mu.Unlock()
	g.waits[part] = func() error { close(arrived); return <-verdict }
	ctx := newCaller(t, "").ctx
	return func() {
		select {
		case <-arrived:
		case <-ctx.Done():
			t.Fatalf("no upload of %s", part)
		}
	}, func(err error) { verdict <- err }
}

func TestOperationsRecordLineageNamesAndCounts(t *testing.T) {
	t.Parallel()
	root, ftp := embeddedFTP(t, ftpd.Options{})
	r := onCrowd(t, ftp)
	a, b := r.span("a", 1, 5), r.span("b", 53, 56, `"selectFields": ["mobile", "user_id", "city"], "hasHead": false`)
	before := r.file(r.picked(a))
	r.picked(b)

	merged := r.holds(r.operate("mergePackage", `{"packageCodes": [%q, %q], "packageName": "m", "fields": ["MOBILE"], "operator": "ann"}`, a, b)[0], "1 2 3 4 5 56")
	contains(t, r.file(merged), "user_id,mobile,city\n1,13000000001,\n", "56,13000000006,\n")
	equal(t, "the merge", fmt.Sprintln(merged.Origin, merged.Parents, merged.Operator, merged.Counts), fmt.Sprintln("merge", []model.PackageCode{a, b}, "ann {9 6 map[duplicate:3] 0 0}"))
	equal(t, "its side file", readFile(t, r.config.Server.DataDir, "drops", filepath.Base(merged.FTPPath)),
		"key,reason,value\n53,duplicate,13000000003\n54,duplicate,13000000004\n55,duplicate,13000000005\n")
	byKey := r.holds(r.operate("mergePackage", `{"packageCodes": [%q, %q], "packageName": "by key"}`, a, b)[0], "1 2 3 4 5 53 54 55 56")

	rest := r.holds(r.operate("excludePackage", `{"packageCode": %q, "without": [%q], "packageName": "rest", "fields": ["mobile"]}`, a, b)[0], "1 2")
	equal(t, "the rest", fmt.Sprint(rest.Parents, rest.Counts.Dropped), fmt.Sprintf("[%s] map[excluded:3]", a))

	copies := r.operate("distinctPackage", `{"packageCodes": [%q, %q], "fields": ["mobile"]}`, b, a)
	equal(t, "name", r.holds(copies[0], "13000000003 13000000004 13000000005 13000000006").PackageName, "b-distinct")
	r.holds(copies[1], "1 2")

	halves := r.operate("cutPackage", `{"packageCode": %q, "by": "parts", "parts": 2}`, a)
	equal(t, "name", r.holds(halves[0], "1 2 3").PackageName, "a-1")
	equal(t, "part", r.holds(halves[1], "4 5").Part, "2")
	again := r.operate("cutPackage", `{"packageCode": %q, "by": "size", "size": 9}`, a)
	equal(t, "a taken name", r.holds(again[0], "1 2 3 4 5").PackageName, "a-1 (2)")

	overlap := must(r.Overlap(r.ctx, model.OverlapRequest{PackageCodes: []model.PackageCode{a, b}, Fields: []string{"mobile"}}))(t)
	equal(t, "overlap", []int64{overlap.Union, overlap.Intersection, overlap.Items[0].Only, overlap.Items[1].Only}, []int64{6, 3, 2, 1})
	equal(t, "made from b", len(must(r.Packages(r.ctx, model.PackageFilter{Parent: b}))(t).Items), 3)
	equal(t, "the input afterwards", r.file(r.picked(a)), before)
	r.keepsOnly(root, slices.Concat([]model.PackageCode{a, b, merged.PackageCode, byKey.PackageCode, rest.PackageCode}, copies, halves, again)...)
}

func TestPartsOfALongNameKeepTheirEndings(t *testing.T) {
	t.Parallel()
	r := onCrowd(t)
	whole := r.picked(r.span(strings.Repeat("长", model.MaxNameLength), 1, 2)).PackageCode
	contains(t, r.picked(r.operate("cutPackage", `{"packageCode": %q, "by": "size", "size": 1}`, whole)[1]).PackageName, "-2")
}

func TestImpossibleOperationsQueueNothing(t *testing.T) {
	t.Parallel()
	r := onCrowd(t, "[sources.plain]\ndatabase = 'crm'\ntable = 'people'\nkey = 'user_id'")
	a, b, hashed := r.span("a", 1, 5), r.span("b", 1, 5), r.span("hashed", 1, 5, `"selectFields": ["user_id", "md5(mobile)"]`)
	plain := r.generate(r.addRule(strings.Replace(everyone, `"people"`, `"plain"`, 1)), "plain")
	for _, code := range []model.PackageCode{a, b, hashed, plain} {
		r.picked(code)
	}
	must(r.PauseQueue(r.ctx, "people"))(t)
	waiting := r.span("waiting", 1, 5)
	const merge = `{"packageCodes": [%q, %q], "packageName": %q, "fields": ["mobile"]}`
	r.refuses(400, "would not match", "mergePackage", merge, a, plain, "m")
	r.refuses(400, "hashed with md5", "mergePackage", merge, a, hashed, "m")
	r.refuses(400, "twice", "mergePackage", merge, a, a, "m")
	r.refuses(400, "packageName", "mergePackage", merge, a, b, " ")
	r.refuses(409, "is taken", "mergePackage", merge, a, b, "a")
	r.refuses(409, "status 1", "mergePackage", merge, a, waiting, "m")
	r.refuses(404, "no package", "mergePackage", merge, a, "P9", "m")
	r.refuses(400, "would not match", "overlap", `{"packageCodes": [%q, %q], "fields": ["mobile"]}`, a, plain)
	r.refuses(400, "without", "excludePackage", `{"packageCode": %q, "packageName": "x"}`, a)
	r.refuses(400, "priority", "cutPackage", `{"packageCode": %q, "by": "parts", "parts": 2, "priority": 10}`, a)
	equal(t, "packages", len(must(r.Packages(r.ctx, model.PackageFilter{}))(t).Items), 5)
}
