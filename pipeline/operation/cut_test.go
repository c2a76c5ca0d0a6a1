package operation

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"crowdpick/internal/model"
)

func (w *world) cut(whole model.Package, cut model.Cut) []*result {
	w.t.Helper()
	return w.run(model.Operation{Kind: model.OriginCut, Cut: &cut}, 1, whole)
}

func joined(parts []*result) (rows [][]string) {
	for _, part := range parts {
		rows = append(rows, part.kept...)
	}
	return rows
}

func sorted(rows [][]string) [][]string {
	return slices.SortedFunc(slices.Values(rows), slices.Compare)
}

func TestPartsAddUpToTheWhole(t *testing.T) {
	t.Parallel()
	for seed := range uint64(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random, w := rand.New(rand.NewPCG(seed, 7)), newWorld(t, "")
			people := []int{0, 1, random.IntN(12), random.IntN(100), random.IntN(1000)}[seed%5]
			whole := w.addRandom(random, []string{"mobile", "city"}, people, 200)
			var rows [][]string
			cities := map[string][][]string{}
			for _, p := range w.people[0] {
				city := cmp.Or(p.written["city"], "(empty)")
				rows, cities[city] = append(rows, p.under(whole.Columns)), append(cities[city], p.under(whole.Columns))
			}

			size := 1 + random.IntN(30)
			parts := w.cut(whole, model.Cut{By: model.CutBySize, Size: int64(size)})
			equal(t, "by size", joined(parts), rows)
			equal(t, "parts by size", len(parts), max(1, (people+size-1)/size))
			for i, part := range parts {
				equal(t, "size", len(part.kept), min(size, people-i*size))
			}

			count := 1 + random.IntN(15)
			parts = w.cut(whole, model.Cut{By: model.CutByParts, Parts: count})
			equal(t, "by parts", joined(parts), rows)
			equal(t, "parts", len(parts), count)
			for i, part := range parts {
				equal(t, "even size", len(part.kept), (people+count-1-i)/count)
			}

			parts = w.cut(whole, model.Cut{By: model.CutByField, Field: "City"})
			equal(t, "parts by field", len(parts), max(1, len(cities)))
			for _, part := range parts {
				equal(t, "part "+part.Part, part.kept, cities[part.Part])
			}

			first := 1 + random.IntN(8999)
			parts = w.cut(whole, model.Cut{By: model.CutByPercent, Field: "mobile", Percents: []float64{float64(first) / 100, 10, float64(9000-first) / 100}})
			equal(t, "by percent", sorted(joined(parts)), sorted(rows))
			groups := map[string]int{}
			for _, p := range w.people[0] {
				row := p.under(whole.Columns)
				group := slices.IndexFunc(parts, func(part *result) bool {
					return slices.ContainsFunc(part.kept, func(kept []string) bool { return slices.Equal(kept, row) })
				})
				if earlier, seen := groups[p.meant["mobile"]]; seen {
					equal(t, "the group of a phone in another spelling", group, earlier)
				}
				groups[p.meant["mobile"]] = group
			}
		})
	}
}

// The buckets are the first 16 digits of `printf spring:PHONE | sha256sum`, modulo 10,000.
func TestPercentGroupsFollowTheDocumentedHash(t *testing.T) {
	w := newWorld(t, "")
	for phone, bucket := range map[string]float64{
		"13800000001": 225, "+86 138 0000 0002": 2009, "138-0000-0003": 6850, "008613800000004": 2997, "13800000006": 173, "13800000007": 7901,
	} {
		whole := w.add([]string{"id", "mobile"}, true, column("mobile", phone))
		percents := []float64{bucket / 100, 0.01, (9999 - bucket) / 100}
		equal(t, phone, len(w.cut(whole, model.Cut{By: model.CutByPercent, Percents: percents, Salt: "spring"})[1].kept), 1)
		equal(t, "under another salt", len(w.cut(whole, model.Cut{By: model.CutByPercent, Percents: percents, Salt: "fall"})[1].kept), 0)
		whole.RuleCode = "spring"
		equal(t, "salted by the rule", len(w.cut(whole, model.Cut{By: model.CutByPercent, Percents: percents})[1].kept), 1)
	}
}

func TestImpossibleCutsAreRefused(t *testing.T) {
	w := newWorld(t, "")
	var ids []string
	for id := range 1001 {
		ids = append(ids, fmt.Sprint(id))
	}
	whole := w.add([]string{"id", "mobile"}, true, column("id", ids...))
	for words, cut := range map[string]model.Cut{
		`"half"`:         {By: "half"},
		"1 or more":      {By: model.CutBySize, Size: -1},
		"1001 parts":     {By: model.CutBySize, Size: 1},
		"from 1 to 1000": {By: model.CutByParts, Parts: 1001},
		"has no meaning": {By: model.CutByParts, Parts: 2, Size: 3},
		"add up to 90":   {By: model.CutByPercent, Percents: []float64{50, 40}},
		"add up to 0":    {By: model.CutByPercent},
		"-10 is not":     {By: model.CutByPercent, Percents: []float64{110, -10}},
		"two decimals":   {By: model.CutByPercent, Percents: []float64{33.333, 66.667}},
		"is personal":    {By: model.CutByField, Field: "mobile"},
		"over 1000":      {By: model.CutByField, Field: "id"},
		`column "town"`:  {By: model.CutByField, Field: "town"},
	} {
		_, err := w.Plan(t.Context(), &model.Operation{Kind: model.OriginCut, Cut: &cut}, w.packages)
		refused(t, err, words)
	}
	equal(t, "parts of the largest size", len(w.cut(whole, model.Cut{By: model.CutBySize, Size: math.MaxInt64})), 1)
}

func TestPercentCutNeedsAColumnThatIdentifiesThePerson(t *testing.T) {
	w := newWorld(t, "")
	for want, names := range map[string][]string{"mobile": {"card", "email", "mobile"}, "email": {"age", "email"}, "id": {"id"}, "": {"age", "job"}} {
		cut := model.Cut{By: model.CutByPercent, Percents: []float64{50, 50}}
		_, err := w.Plan(t.Context(), &model.Operation{Kind: model.OriginCut, Cut: &cut}, []model.Package{w.add(names, true, nil)})
		if equal(t, "field", cut.Field, want); want == "" {
			refused(t, err, "field: is missing")
		}
	}
}
