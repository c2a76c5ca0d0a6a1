package store

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"crowdpick/internal/model"
)

func (r *rig) sortedNames(filter model.PackageFilter) (names []string) {
	for more := true; more; more = filter.Cursor != "" {
		page := must(r.Packages(filter))(r.t)
		for _, pkg := range page.Items {
			names = append(names, pkg.PackageName)
		}
		filter.Cursor = page.Next
	}
	return names
}

func TestSortedPagesAgreeWithSortingTheWholeList(t *testing.T) {
	r, random := newRig(t), rand.New(rand.NewPCG(7, 7))
	for i := range 40 {
		name := []string{"a", "B", "ab", "北"}[random.IntN(4)] + fmt.Sprint(i)
		if code := r.generate(name, model.Priority(1+random.IntN(9))); random.IntN(3) == 0 {
			must(r.Cancel(operator, code))(t)
		}
	}
	tie := func(_, _ model.Package) int { return 0 }
	orders := map[model.Sort]func(a, b model.Package) int{
		"name": func(a, b model.Package) int {
			return cmp.Compare(strings.ToLower(a.PackageName), strings.ToLower(b.PackageName))
		},
		"status":   func(a, b model.Package) int { return cmp.Compare(a.PullStatus, b.PullStatus) },
		"priority": func(a, b model.Package) int { return cmp.Compare(a.Priority, b.Priority) },
		"people":   tie, "operator": tie, "created": tie,
	}
	for _, filter := range []model.PackageFilter{{}, {Search: "b"}, {PullStatus: model.PullFail}, {RuleID: r.rule.RuleID}} {
		oldestFirst := must(r.Packages(filter))(t).Items
		slices.Reverse(oldestFirst)
		for _, column := range model.PackageSorts {
			var want []string
			for _, pkg := range slices.SortedStableFunc(slices.Values(oldestFirst), orders[column]) {
				want = append(want, pkg.PackageName)
			}
			filter.Limit, filter.Sort = 1+random.IntN(7), column
			equal(t, string(filter.Sort), r.sortedNames(filter), want)
			slices.Reverse(want)
			filter.Sort = "-" + column
			equal(t, string(filter.Sort), r.sortedNames(filter), want)
		}
	}
}

func TestASortedCursorOutlivesItsRowAndReadsOnlyItsPage(t *testing.T) {
	r := newRig(t)
	codes := map[string]model.PackageCode{}
	for _, name := range []string{"d", "b", "z", "c", "e"} {
		codes[name] = r.generate(name, 5)
	}
	filter := model.PackageFilter{Sort: "name", Page: model.Page{Limit: 2}}
	next := must(r.Packages(filter))(t).Next
	must(r.Cancel(operator, codes["c"]))(t)
	must(r.DeletePackage(operator, codes["c"]))(t)
	r.generate("a", 5)
	equal(t, "the rest", r.sortedNames(model.PackageFilter{Sort: "name", Page: model.Page{Cursor: next}}), []string{"d", "e", "z"})

	loaded := 0
	must(view(r.Store, func(t *txn) (model.List[uint64], error) {
		count := func(id uint64, _ []byte) (*uint64, error) { loaded++; return &id, nil }
		return listing[uint64]{bucketSearch, nil, filter.Page, filter.Sort, model.PackageSorts, count}.fromPlaces(t, bucketPlaces)
	}))(t)
	equal(t, "records read for a page of two", loaded, 3)

	for want, filter := range map[string]model.PackageFilter{
		"use one of name, status": {Sort: "size"},
		"with the same sort":      {Sort: "-name", Page: model.Page{Cursor: next}},
		"is not a cursor":         {Page: model.Page{Cursor: next}},
	} {
		if _, err := r.Packages(filter); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gave %v", filter, err)
		}
	}
}

func TestRulesAreSortedAcrossPages(t *testing.T) {
	r := newRig(t)
	for _, name := range []string{"Zeta", "alpha", "Mid"} {
		must(r.AddRule(operator, named(name), nil))(t)
	}
	for sort, want := range map[model.Sort]string{"name": "alpha first Mid Zeta ", "-name": "Zeta Mid first alpha ", "created": "first Zeta alpha Mid "} {
		got, filter := "", model.RuleFilter{Sort: sort, Page: model.Page{Limit: 3}}
		for more := true; more; more = filter.Cursor != "" {
			page := must(r.Rules(filter))(t)
			for _, rule := range page.Items {
				got += rule.RuleName + " "
			}
			filter.Cursor = page.Next
		}
		equal(t, string(sort), got, want)
	}
}
