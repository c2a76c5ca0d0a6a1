package operation

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"crowdpick/internal/model"
)

// sift is plain set arithmetic: the people who are not in taken, to which it adds them if asked.
func sift(people []person, fields []string, taken map[string]bool, add bool) (kept []person) {
	for _, p := range people {
		if identity := p.identity(fields); identity == "" || !taken[identity] {
			kept, taken[identity] = append(kept, p), add
		}
	}
	return kept
}

func (r *result) holds(t *testing.T, what string, want []person, read int, fields []string) {
	t.Helper()
	var rows [][]string
	var blank int64
	for _, p := range want {
		if rows = append(rows, p.under(r.Columns)); p.identity(fields) == "" {
			blank++
		}
	}
	equal(t, what, r.kept, rows)
	equal(t, what+": read and kept empty", []int64{r.counts.Read, r.counts.KeptEmpty}, []int64{int64(read), blank})
}

func (w *world) holdToArithmetic(fields []string) {
	t, all := w.t, slices.Concat(w.people...)

	merged := w.run(model.Operation{Kind: model.OriginMerge, Fields: fields}, len(w.packages), w.packages...)[0]
	var names []string
	for _, pkg := range w.packages {
		for _, column := range pkg.Columns {
			if !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, column.Name) }) {
				names = append(names, column.Name)
			}
		}
	}
	equal(t, "the merge's columns", model.PackageFile{Columns: merged.Columns}.ColumnNames(), names)
	merged.holds(t, "merge", sift(all, fields, map[string]bool{}, true), len(all), fields)

	copies, earlier := w.run(model.Operation{Kind: model.OriginDistinct, Fields: fields}, len(w.packages), w.packages...), map[string]bool{}
	for i, people := range w.people {
		equal(t, "a copy's columns", copies[i].Columns, w.packages[i].Columns)
		copies[i].holds(t, "distinct", sift(people, fields, earlier, true), len(people), fields)
	}

	others := map[string]bool{}
	sift(all[len(w.people[0]):], fields, others, true)
	rest := w.run(model.Operation{Kind: model.OriginExclude, Fields: fields}, 1, w.packages...)[0]
	rest.holds(t, "exclude", sift(w.people[0], fields, others, false), len(w.people[0]), fields)

	overlap, err := w.Overlap(t.Context(), w.packages, fields, t.TempDir())
	check(t, err)
	equal(t, "overlap", overlap, w.overlap(fields))
}

func (w *world) overlap(fields []string) model.Overlap {
	want, holders := model.Overlap{Fields: fields}, map[string][]int{}
	for i, pkg := range w.packages {
		want.Items = append(want.Items, model.OverlapCount{PackageCode: pkg.PackageCode, PackageName: pkg.PackageName})
		for _, p := range w.people[i] {
			if identity := p.identity(fields); identity != "" && !slices.Contains(holders[identity], i) {
				holders[identity] = append(holders[identity], i)
				want.Items[i].People++
			}
		}
	}
	for _, in := range holders {
		if want.Union++; len(in) == 1 {
			want.Items[in[0]].Only++
		} else if len(in) == len(w.packages) {
			want.Intersection++
		}
	}
	return want
}

func TestOperationsEqualSetArithmetic(t *testing.T) {
	t.Parallel()
	for seed := range uint64(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random, w := rand.New(rand.NewPCG(seed, 5)), newWorld(t, "")
			fields := [][]string{{"id"}, {"mobile"}, {"email"}, {"mobile", "email"}, {"city", "id"}}[seed%5]
			values := []int{3, 30, 1000}[random.IntN(3)]
			for range 2 + random.IntN(4) {
				w.addRandom(random, fields, []int{0, 1, 20, 60, 512, 700}[random.IntN(6)], values)
			}
			w.holdToArithmetic(fields)
		})
	}
}

func TestOperationsStayExactPastTheMemoryBudget(t *testing.T) {
	t.Parallel()
	random, w, fields := rand.New(rand.NewPCG(1, 5)), newWorld(t, "dedup_memory_mib = 1"), []string{"mobile"}
	for range 3 {
		w.addRandom(random, fields, 45_000, 150_000)
	}
	w.holdToArithmetic(fields)
	equal(t, "spilled", w.spilled, true)
}

func column(name string, values ...string) (people []person) {
	for _, value := range values {
		people = append(people, person{written: map[string]string{name: value}})
	}
	return people
}

func TestMergeHasAKeyOnlyIfEveryInputHasThatColumn(t *testing.T) {
	w := newWorld(t, "")
	keyed := w.add([]string{"id", "mobile"}, true, nil)
	keyed.KeyField = "id"
	for key, names := range map[string][]string{"id": {"mobile", "ID"}, "": {"mobile"}} {
		merged := w.run(model.Operation{Kind: model.OriginMerge, Fields: []string{"mobile"}}, 2, keyed, w.add(names, true, nil))
		equal(t, "key", merged[0].KeyField, key)
	}
}

func TestSideFileKeepsNoSecret(t *testing.T) {
	w := newWorld(t, "")
	cards := w.add([]string{"card"}, true, column("card", "110101199003071234", "110101199003071234"))
	dropped := w.run(model.Operation{Kind: model.OriginDistinct}, 1, cards)[0].dropped
	if len(dropped) != 1 || strings.Contains(dropped[0], "19900307") {
		t.Errorf("got %q", dropped)
	}
}

func TestFieldsThatCannotBeComparedAreRefused(t *testing.T) {
	pkg := func(columns ...model.Column) model.Package {
		return model.Package{PackageName: "p", PackageFile: model.PackageFile{Columns: append(columns, model.Column{Name: "id"})}}
	}
	phones := pkg(model.Column{Name: "m", Kind: model.KindPhone})
	for words, c := range map[string]struct {
		other  model.Package
		fields []string
	}{
		"has no key":            {phones, nil},
		`column "m"`:            {pkg(), []string{"m"}},
		"and plain in":          {pkg(model.Column{Name: "M"}), []string{"m"}},
		"phone hashed with md5": {pkg(model.Column{Name: "m", Kind: model.KindPhone, Hash: model.HashMD5}), []string{"m"}},
		"and email in":          {pkg(model.Column{Name: "m", Kind: model.KindEmail}), []string{"id"}},
	} {
		_, err := new(Engine).Plan(t.Context(), &model.Operation{Kind: model.OriginMerge, Fields: c.fields}, []model.Package{phones, c.other})
		refused(t, err, words)
	}
}

func TestAlteredInputOrCancelIsNoSuccess(t *testing.T) {
	w := newWorld(t, "")
	whole := w.add([]string{"id"}, true, column("id", "1", "2"))
	altered := whole
	altered.SHA256 = strings.Repeat("0", 64)
	_, err := w.Overlap(t.Context(), []model.Package{whole, altered}, nil, t.TempDir())
	refused(t, err, "file.changed")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = w.Overlap(ctx, []model.Package{whole, whole}, nil, t.TempDir())
	equal(t, "cancelled", errors.Is(err, context.Canceled), true)
}
