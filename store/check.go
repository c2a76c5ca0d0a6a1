package store

import (
	"errors"
	"fmt"

	"crowdpick/internal/model"
)

// Check verifies that the indexes, timers and counters are exactly those that the packages call for.
func (s *Store) Check() error {
	_, err := view(s, func(t *txn) (struct{}, error) {
		entries, counts := map[entry]bool{}, map[string]int64{}
		var problems []error
		for key := range t.ascending(bucketPackages, nil) {
			pkg, err := t.packageAt(serial(lastNumber(key)))
			if err != nil {
				return struct{}{}, err
			}
			problems = append(problems, t.checkPackage(pkg))
			for _, wanted := range indexEntries(pkg, t.aging) {
				entries[wanted] = true
			}
			for _, counter := range counterKeys(pkg) {
				counts[string(counter)]++
			}
		}
		return struct{}{}, errors.Join(append(problems, t.checkIndexes(entries), t.checkCounters(counts))...)
	})
	return err
}

func (t *txn) checkPackage(pkg *model.Package) error {
	if !pkg.Counts.Balanced() || pkg.Counts.Written != pkg.PeopleNumber {
		return fmt.Errorf("the counts of %s do not add up: %+v", pkg.PackageCode, pkg.Counts)
	}
	if pkg.RuleID == 0 {
		return nil
	}
	_, err := t.rule(pkg.RuleID, pkg.RuleVersion)
	return err
}

func (t *txn) checkIndexes(wanted map[entry]bool) error {
	var problems []error
	tick := func(index bucket, prefix []byte) {
		for key, value := range t.ascending(index, prefix) {
			stored := entry{index, string(key), string(value)}
			if !wanted[stored] {
				problems = append(problems, fmt.Errorf("%s holds %q, which no package calls for", index, key))
			}
			delete(wanted, stored)
		}
	}
	for _, index := range indexBuckets {
		tick(index, nil)
	}
	tick(bucketTimers, nameKey(TimerRetry))
	tick(bucketTimers, nameKey(TimerTimeout))
	tick(bucketTimers, nameKey(TimerCut))
	for missing := range wanted {
		problems = append(problems, fmt.Errorf("%s lacks %q", missing.bucket, missing.key))
	}
	return errors.Join(problems...)
}

func (t *txn) checkCounters(wanted map[string]int64) error {
	for key := range t.ascending(bucketCounters, nil) {
		wanted[string(key)] += 0
	}
	var problems []error
	for key, count := range wanted {
		if stored := t.counter([]byte(key)); stored != count {
			problems = append(problems, fmt.Errorf("counter %q is %d, but %d packages count towards it", key, stored, count))
		}
	}
	return errors.Join(problems...)
}
