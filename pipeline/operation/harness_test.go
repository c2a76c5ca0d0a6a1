package operation

import (
	"bytes"
	"crypto/sha256"
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/rows"
)

var kinds = map[string]model.FieldKind{"mobile": model.KindPhone, "email": model.KindEmail, "card": model.KindSecret}

// person is a row by lower-case column name: as it is written, and as its maker meant it.
type person struct{ written, meant map[string]string }

// identity is "" for a person whose fields are all blank.
func (p person) identity(fields []string) (identity string) {
	for _, field := range fields {
		if value := p.meant[field]; value != "" {
			identity += field + "=" + value + "\x00"
		}
	}
	return identity
}

func (p person) under(columns []model.Column) (row []string) {
	for _, column := range columns {
		row = append(row, p.written[strings.ToLower(column.Name)])
	}
	return row
}

// madeUp spells one of so many values in each column, so that the tests never have to normalise.
func madeUp(random *rand.Rand, names []string, values int) person {
	p := person{map[string]string{}, map[string]string{}}
	for _, name := range names {
		name = strings.ToLower(name)
		spellings, blanks := []string{"%d"}, []string{""}
		switch name {
		case "mobile":
			spellings, blanks = []string{"138%08d", "+86 138%08d", "0086-138-%08d", " (138) %08d"}, []string{"", " ", "-"}
		case "email":
			spellings, blanks = []string{"p%d@example.com", " P%d@Example.COM "}, []string{"", " "}
		case "city":
			p.written[name] = []string{"", "北京", "Oslo", "oslo", "a,\"b\"\r\nc"}[random.IntN(5)]
			p.meant[name] = p.written[name]
			continue
		}
		if value := random.IntN(values); random.IntN(10) == 0 {
			p.written[name] = blanks[random.IntN(len(blanks))]
		} else {
			p.written[name], p.meant[name] = fmt.Sprintf(spellings[random.IntN(len(spellings))], value), fmt.Sprint(value)
		}
	}
	return p
}

type world struct {
	*Engine
	t        *testing.T
	packages []model.Package
	people   [][]person
	// spilled is true once a file has been seen in a job's folder.
	spilled bool
}

func newWorld(t *testing.T, settings string) *world {
	cfg, err := config.Parse("[pick]\n"+settings, t.TempDir())
	check(t, err)
	stored, err := files.New(cfg)
	check(t, err)
	w := &world{Engine: New(cfg, stored), t: t}
	t.Cleanup(func() {
		for _, pkg := range w.packages {
			content, err := os.ReadFile(cfg.Server.DataDir + "/files" + pkg.FTPPath)
			check(t, err)
			equal(t, "an input afterwards", fmt.Sprintf("%x", sha256.Sum256(content)), pkg.SHA256)
		}
	})
	return w
}

func (w *world) add(names []string, hasHead bool, people []person) model.Package {
	name := fmt.Sprint("p", len(w.packages))
	pkg := model.Package{PackageCode: model.PackageCode(name), PackageName: name, PullStatus: model.PullSuccess}
	pkg.FTPPath, pkg.HasHead, pkg.PeopleNumber = "/"+name, hasHead, int64(len(people))
	for _, name := range names {
		pkg.Columns = append(pkg.Columns, model.Column{Name: name, Kind: kinds[strings.ToLower(name)]})
	}
	var content bytes.Buffer
	out := csv.NewWriter(&content)
	if hasHead {
		check(w.t, out.Write(names))
	}
	for _, p := range people {
		check(w.t, out.Write(p.under(pkg.Columns)))
	}
	out.Flush()
	pkg.SHA256 = fmt.Sprintf("%x", sha256.Sum256(content.Bytes()))
	check(w.t, w.files.Upload(w.t.Context(), pkg.FTPPath, &content))
	w.packages, w.people = append(w.packages, pkg), append(w.people, people)
	return pkg
}

// addRandom has the needed columns and some others, in any order and case.
func (w *world) addRandom(random *rand.Rand, needed []string, size, values int) model.Package {
	var names []string
	for _, name := range []string{"id", "mobile", "email", "city"} {
		if slices.Contains(needed, name) || random.IntN(2) == 0 {
			names = append(names, []string{name, strings.ToUpper(name)}[random.IntN(2)])
		}
	}
	random.Shuffle(len(names), reflect.Swapper(names))
	people := make([]person, size)
	for i := range people {
		people[i] = madeUp(random, names, values)
	}
	return w.add(names, random.IntN(2) == 0, people)
}

// result is one output, and the sink that fills it.
type result struct {
	Output
	kept    [][]string
	dropped []string
	counts  model.Counts
}

func (r *result) Keep(row rows.Row) error {
	r.kept = append(r.kept, row.Strings())
	return nil
}

func (r *result) KeepLine(line []byte) error {
	row, err := rows.NewReader(bytes.NewReader(line)).Read()
	if err != nil {
		return err
	}
	return r.Keep(row)
}

func (r *result) Drop(key []byte, reason model.DropReason, value []byte) error {
	r.dropped = append(r.dropped, fmt.Sprintf("%s,%s,%s", key, reason, value))
	return nil
}

func (*result) Watch(model.Counts, []byte) {}

// run has the first so many packages as inputs, and holds the counts to what the sinks were given.
func (w *world) run(operation model.Operation, inputs int, read ...model.Package) (results []*result) {
	w.t.Helper()
	operation.Inputs = make([]model.PackageCode, inputs)
	outputs, err := w.Plan(w.t.Context(), &operation, read)
	check(w.t, err)
	var sinks []Sink
	for i, output := range outputs {
		results = append(results, &result{Output: output})
		sinks = append(sinks, results[i])
	}
	dir := w.t.TempDir()
	filled := func() bool { entries, _ := os.ReadDir(dir); return len(entries) > 0 }
	counts, err := w.Run(w.t.Context(), operation, read, dir, sinks, func(int64) { w.spilled = w.spilled || filled() })
	check(w.t, err)
	equal(w.t, "files are left", filled(), false)
	for i, r := range results {
		r.counts = counts[i]
		equal(w.t, "read, written and dropped", []int64{r.counts.Read, r.counts.Written, r.counts.TotalDropped()},
			[]int64{int64(len(r.kept) + len(r.dropped)), int64(len(r.kept)), int64(len(r.dropped))})
	}
	return results
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %.400q, want %.400q", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func refused(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want a refusal with %q", err, words)
	}
}
