package store

import (
	"errors"
	"fmt"

	"crowdpick/internal/model"
)

// Check verifies that the indexes, timers and counters are exactly those that the packages, schedules and pushes call for.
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
		for _, data := range t.ascending(bucketSchedules, nil) {
			record, err := decode[scheduleRecord](data)
			if err != nil {
				return struct{}{}, err
			}
			problems = append(problems, t.checkSchedule(record))
			for _, wanted := range scheduleEntries(record) {
				entries[wanted] = true
			}
		}
		pushes, err := t.pushesIn(bucketPushes, nil)
		if err != nil {
			return struct{}{}, err
		}
		for _, push := range pushes {
			if !push.Counts.Balanced() {
				problems = append(problems, fmt.Errorf("the counts of push %d do not add up: %s", push.PushID, push.Counts))
			}
			for _, wanted := range pushEntries(&push) {
				entries[wanted] = true
			}
			counts[string(pushCounter(push.PushStatus))]++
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

func (t *txn) checkSchedule(record *scheduleRecord) error {
	if idle := record.Next.IsZero(); idle && record.WaitsFor != "" || !idle && (record.Paused || !record.Next.After(record.Done)) {
		return fmt.Errorf("schedule %s has the next time %v, which does not fit its state", record.ScheduleID, record.Next)
	}
	rule, err := t.rule(record.RuleID, 0)
	if err != nil {
		return err
	}
	return rule.CheckSchedulable()
}

func (t *txn) checkIndexes(wanted map[entry]bool) error {
	var problems []error
	tick := func(index bucket, prefix []byte) {
		for key, value := range t.ascending(index, prefix) {
			stored := entry{index, string(key), string(value)}
			if !wanted[stored] {
				problems = append(problems, fmt.Errorf("%s holds %q, which no record calls for", index, key))
			}
			delete(wanted, stored)
		}
	}
	for _, index := range indexBuckets {
		tick(index, nil)
	}
	for _, kind := range []TimerKind{TimerRetry, TimerTimeout, TimerCut, TimerFollow, timerPush, TimerSchedule, timerHeldRun} {
		tick(bucketTimers, nameKey(kind))
	}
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
			problems = append(problems, fmt.Errorf("counter %q is %d, but %d records count towards it", key, stored, count))
		}
	}
	return errors.Join(problems...)
}
