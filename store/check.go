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
		return struct{}{}, errors.Join(append(problems, t.alertEntries(entries), t.hourlyEntries(entries), t.checkLoads(entries), t.checkRecords(), t.wantUnsubscribed(entries), t.checkIndexes(entries), t.checkCounters(counts))...)
	})
	return errors.Join(err, s.checkMessages(), s.checkEvents(), s.checkSends())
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
	for _, timer := range t.pauseEntries() {
		wanted[timer] = true
	}
	for _, index := range indexBuckets {
		tick(index, nil)
	}
	for _, kind := range []TimerKind{TimerResume, TimerRetry, TimerTimeout, TimerCut, TimerFollow, timerPush, TimerSchedule, TimerLoad, timerHeldRun, TimerHour, TimerRerun} {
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

// checkRecords reads the records that no index follows from, and holds each sequence to the ids that it has given.
func (t *txn) checkRecords() error {
	problems := []error{
		readable[model.Rule](t, bucketRules), readable[model.Rule](t, bucketRuleVersions), readable[model.RuleSpec](t, bucketSpecs),
		readable[batchRecord](t, bucketBatches), readable[model.SetAside](t, bucketSetAside), readable[Timer](t, bucketTimers),
		readable[model.Strategy](t, bucketStrategies), readable[model.Strategy](t, bucketStrategyVersions), readable[PastFailure](t, bucketFailures),
		readable[model.Change](t, bucketChanges), readable[model.AuditEntry](t, bucketAudit),
		readable[model.Policy](t, bucketPolicies), readable[model.Route](t, bucketRoutes),
		t.checkAudiences(),
	}
	for _, name := range []bucket{bucketRules, bucketPackages, bucketSchedules, bucketPushes, bucketSetAside, bucketChanges, bucketAudit, bucketRuns} {
		if last, _ := t.bucket(name).Cursor().Last(); last != nil && lastNumber(last) > t.bucket(name).Sequence() {
			problems = append(problems, fmt.Errorf("%s would give out the id %d a second time", name, lastNumber(last)))
		}
	}
	return errors.Join(problems...)
}

func readable[R record](t *txn, in bucket) error {
	for key, data := range t.ascending(in, nil) {
		if _, err := decode[R](data); err != nil {
			return fmt.Errorf("%s, at %q: %w", in, key, err)
		}
	}
	return nil
}

// Owners tells which packages and pushes may have files.
type Owners struct {
	Packages map[model.PackageCode]bool
	Pushes   map[model.PushID]bool
}

// Owners counts in those whose files are about to be made or removed.
func (s *Store) Owners() (Owners, error) {
	return view(s, func(t *txn) (Owners, error) {
		owners := Owners{map[model.PackageCode]bool{}, map[model.PushID]bool{}}
		for _, data := range t.ascending(bucketPackages, nil) {
			pkg, err := decode[model.Package](data)
			if err != nil {
				return owners, err
			}
			owners.Packages[pkg.PackageCode] = pkg.FileRemovedAt.IsZero()
		}
		for _, data := range t.ascending(bucketPushes, nil) {
			push, err := decode[model.Push](data)
			if err != nil {
				return owners, err
			}
			owners.Pushes[push.PushID] = push.DetailsRemovedAt.IsZero()
		}
		for _, data := range t.ascending(bucketTimers, nil) {
			switch timer, err := decode[Timer](data); {
			case err != nil:
				return owners, err
			case timer.Kind == TimerCleanup:
				owners.Packages[timer.PackageCode] = true
			case timer.Kind == TimerForget:
				owners.Pushes[timer.Push.PushID] = true
			}
		}
		return owners, nil
	})
}
