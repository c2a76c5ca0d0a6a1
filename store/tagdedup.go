package store

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	bolt "go.etcd.io/bbolt"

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
		for key := range t.ascending(bucketByTag, nameKey(model.TagKey(tag))) {
			tagged[serial(lastNumber(key))] = true
		}
	}
	for _, own := range slices.Concat(pkg.Parents, pkg.Ancestors) {
		delete(tagged, serialOf(own))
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

// CheckRivals gives ErrNewRival if a package has a rival that is not among those checked.
func (s *Store) CheckRivals(pkg model.Package, checked []model.PackageCode) error {
	return s.in(fileName, (*bolt.DB).View, func(t *txn) error { return t.checkRivals(&pkg, checked) })
}

func (t *txn) checkRivals(pkg *model.Package, checked []model.PackageCode) error {
	rivals, err := t.rivals(pkg)
	if slices.ContainsFunc(rivals, func(rival model.Package) bool { return !slices.Contains(checked, rival.PackageCode) }) {
		return ErrNewRival
	}
	return err
}

// Ancestors lists the stored or pushed packages that some parents came from, however far back.
func (s *Store) Ancestors(parents []model.PackageCode) ([]model.PackageCode, error) {
	return view(s, func(t *txn) ([]model.PackageCode, error) { return t.ancestors(parents) })
}

func (t *txn) ancestors(parents []model.PackageCode) (codes []model.PackageCode, err error) {
	for _, code := range parents {
		if parent, err := t.packageByCode(code); err == nil {
			codes = slices.Concat(codes, parent.Parents, parent.Ancestors)
		} else if model.CodeOf(err) != model.CodeNotFound {
			return nil, err
		}
	}
	slices.Sort(codes)
	return slices.DeleteFunc(slices.Compact(codes), func(code model.PackageCode) bool {
		id := numberKey(serialOf(code))
		// A deleted one still ties its line to the pushes of its people.
		own, _ := t.first(bucketPushesOf, id)
		below, _ := t.first(bucketPushesBelow, id)
		return t.get(bucketPackages, id) == nil && own == nil && below == nil
	}), nil
}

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
		if err := t.checkRivals(pkg, checked); err != nil {
			return err
		}
		// The timer names the picked file, which must go even if the package is deleted first. With
		// attempt 0, that deletion's timer cannot take its place.
		cleanup := cleanupOf(pkg, nil, t.now)
		cleanup.Attempt, pkg.PackageFile = 0, *outcome.File
		t.setTimer(cleanup)
		unmatched, err := t.unmatchedTags(pkg)
		if err != nil {
			return err
		}
		unmatched = joinRemarks(unmatched, t.removedRivals(pkg.TagExclusion))
		pkg.Remark = joinRemarks(pkg.Remark, unmatched)
		return t.move(pkg, model.EventDeduplicated, joinRemarks(fmt.Sprintf("tagged packages compared: %d", len(checked)), unmatched))
	})
}

// unmatchedTags words the tags of a tag dedup that no rival has, since a mistyped one protects nobody.
func (t *txn) unmatchedTags(pkg *model.Package) (string, error) {
	rivals, err := t.rivals(pkg)
	var unmatched []string
	for _, tag := range pkg.TagExclusion.Tags {
		if !slices.ContainsFunc(rivals, func(rival model.Package) bool { return model.HasTag(rival.Tags, tag) }) {
			unmatched = append(unmatched, model.Quote(tag))
		}
	}
	if len(unmatched) == 0 {
		return "", err
	}
	words := "tag dedup found no package tagged " + strings.Join(unmatched, " or ")
	if days := pkg.TagExclusion.WithinDays; days == 1 {
		words += " within a day"
	} else if days > 1 {
		words += fmt.Sprintf(" within %d days", days)
	}
	return words, err
}
