package store

import (
	"fmt"
	"maps"
	"slices"

	"crowdpick/internal/model"
)

// Rivals lists the finished packages whose people a package at status 5 must give up.
func (s *Store) Rivals(pkg model.Package) ([]model.Package, error) {
	return view(s, func(t *txn) ([]model.Package, error) { return t.rivals(&pkg) })
}

func (t *txn) rivals(pkg *model.Package) (rivals []model.Package, err error) {
	condition, tagged := pkg.TagExclusion, map[serial]bool{}
	since := t.now.AddDate(0, 0, -condition.WithinDays)
	for _, tag := range condition.Tags {
		for key := range t.ascending(bucketByTag, nameKey(tag)) {
			tagged[serial(lastNumber(key))] = true
		}
	}
	for ancestors := slices.Clone(pkg.Parents); len(ancestors) > 0; ancestors = ancestors[1:] {
		if parent, err := t.packageByCode(ancestors[0]); err == nil {
			delete(tagged, serialOf(parent.PackageCode))
			ancestors = append(ancestors, parent.Parents...)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(tagged)) {
		other, err := t.packageAt(id)
		if err != nil {
			return nil, err
		}
		if other.PullStatus.Ready() && (condition.WithinDays == 0 || !other.ReadyAt.Before(since)) {
			rivals = append(rivals, *other)
		}
	}
	return rivals, nil
}

// ErrNewRival says that a package finished or was tagged during a tag dedup, which must begin again.
var ErrNewRival = model.Errorf(model.CodeConflict, "another package with the tag has finished meanwhile")

// CompleteTagDedup takes a package to status 6 or, without a file, to 4. checked is the rivals that were read.
func (s *Store) CompleteTagDedup(outcome Outcome, checked []model.PackageCode) (model.Package, error) {
	return s.updatePackage(model.BySystem, outcome.PackageCode, func(t *txn, pkg *model.Package) error {
		if pkg.PullStatus != model.PullDistincting || pkg.Attempt != outcome.Attempt {
			return superseded(pkg, outcome.Attempt)
		}
		if outcome.File == nil {
			t.tally(model.Throughput{Failures: 1})
			return t.fail(pkg, model.EventFailed, outcome.Failure)
		}
		rivals, err := t.rivals(pkg)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(rivals, func(rival model.Package) bool { return !slices.Contains(checked, rival.PackageCode) }) {
			return ErrNewRival
		}
		pkg.PackageFile = *outcome.File
		t.setTimer(cleanupOf(pkg, nil, t.now))
		return t.move(pkg, model.EventDeduplicated, fmt.Sprintf("against %d packages", len(checked)))
	})
}
