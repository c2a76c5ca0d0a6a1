package store

import (
	"fmt"
	"testing"

	"crowdpick/internal/model"
)

func TestPagesHoldEachMatchOnceNewestFirst(t *testing.T) {
	r := newRig(t)
	for _, name := range []string{"Sale1", "b2", "sale3", "b4", "SALE5", "b6"} {
		if code := r.generate(name, 5); name[0] == 'b' {
			must(r.Cancel(operator, code))(t)
		}
	}
	for want, filter := range map[string]model.PackageFilter{
		"[b6 SALE5][b4 sale3][b2 Sale1]": {},
		"[SALE5 sale3][Sale1]":           {Search: "sALe"},
		"[b6 b4][b2]":                    {PullStatus: model.PullFail, RuleID: r.rule.RuleID},
		"[sale3]":                        {PackageName: "sale3", PullStatus: model.PullQueueing},
		"[]":                             {Faults: true},
	} {
		got := ""
		for filter.Limit = 2; got == "" || filter.Cursor != ""; {
			page := must(r.Packages(filter))(t)
			var names []string
			for _, pkg := range page.Items {
				names = append(names, pkg.PackageName)
			}
			got, filter.Cursor = got+fmt.Sprint(names), page.Next
		}
		equal(t, "pages", got, want)
	}
}

func TestFeedResumesOrResets(t *testing.T) {
	r := newRig(t)
	changed := r.Changed()
	r.generate("a", 5)
	select {
	case <-changed:
	default:
		t.Error("a commit woke nobody")
	}
	after := func(id uint64) (seen []string) {
		for _, change := range must(r.ChangesAfter(id, 2))(t) {
			seen = append(seen, fmt.Sprint(change.ID, " ", change.Kind))
		}
		return seen
	}
	equal(t, "from the start", after(0), []string{"1 rule", "2 package"})
	equal(t, "from the end", after(2), nil)
	equal(t, "from another store's id", after(3), []string{"2 reset"})

	check(t, r.write(model.BySystem, func(tx *txn) error {
		for range keptChanges {
			tx.announce("", model.Change{Kind: model.ChangeQueue})
		}
		return nil
	}))
	equal(t, "from the oldest that is kept", after(2), []string{"3 queue", "4 queue"})
	equal(t, "from before that", after(1), []string{fmt.Sprint(keptChanges+2, " reset")})
}
