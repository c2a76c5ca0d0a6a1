package store

import (
	"errors"
	"fmt"

	bolt "go.etcd.io/bbolt"

	"crowdpick/internal/model"
)

// Check verifies that the indexes, timers and counters are exactly those that the records call for.
func (s *Store) Check() error {
	return errors.Join(
		s.in(fileName, (*bolt.DB).View, (*txn).check), s.in(messagesFile, (*bolt.DB).View, (*txn).checkMessages),
		s.inEvents((*bolt.DB).View, eventTxn.checkUsage), s.in(sendsFile, (*bolt.DB).View, (*txn).checkSends),
	)
}

func (t *txn) check() error {
	entries, counts := map[entry]bool{}, map[string]int64{}
	want := func(some ...entry) {
		for _, wanted := range some {
			entries[wanted] = true
		}
	}
	timers, err := t.hourlyTimers()
	problems := []error{err, t.checkRecords(), t.checkAudiences()}
	for _, timer := range timers {
		want(timer.entry())
	}
	for pkg := range each[model.Package](t, bucketPackages, nil) {
		problems = append(problems, t.checkPackage(pkg))
		want(indexEntries(pkg, t.aging)...)
		for _, counter := range counterKeys(pkg) {
			counts[string(counter)]++
		}
	}
	for record := range each[scheduleRecord](t, bucketSchedules, nil) {
		problems = append(problems, t.checkSchedule(record))
		want(scheduleEntries(record)...)
	}
	for push := range each[model.Push](t, bucketPushes, nil) {
		if !push.Counts.Balanced() {
			problems = append(problems, fmt.Errorf("the counts of push %d do not add up: %s", push.PushID, push.Counts))
		}
		want(pushEntries(push)...)
		counts[string(pushCounter(push.PushStatus))]++
	}
	for load := range each[LoadRecord](t, bucketLoads, nil) {
		if !load.Run.Counts.Balanced() {
			problems = append(problems, fmt.Errorf("the counts of load %s do not add up: %+v", load.Name, load.Run.Counts))
		}
		want(loadEntries(load)...)
	}
	for alert := range each[model.Alert](t, bucketAlerts, nil) {
		want(outboxEntries(alert)...)
	}
	for group := range each[model.UnknownReason](t, bucketUnknown, nil) {
		want(unknownEntries(group)...)
	}
	for record := range each[unsubscribeRecord](t, bucketUnsubscribes, nil) {
		want(entry{bucketUnsubscribed, string(record.indexKey()), ""})
	}
	want(t.pauseEntries()...)
	if t.fault != nil {
		return t.fault // A walk was cut short, so every entry after it would seem wrong.
	}
	return errors.Join(append(problems, t.checkIndexes(entries), t.checkCounters(counts))...)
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
		readable[model.AlertLine](t, bucketAlertLines), readable[alertGroup](t, bucketAlertGroups), readable[model.DecidedFailure](t, bucketUngrouped),
		readable[model.MessageRun](t, bucketRuns), readable[model.LoadRun](t, bucketLoadRuns),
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
		for pkg := range each[model.Package](t, bucketPackages, nil) {
			owners.Packages[pkg.PackageCode] = pkg.FileRemovedAt.IsZero()
		}
		for push := range each[model.Push](t, bucketPushes, nil) {
			owners.Pushes[push.PushID] = push.DetailsRemovedAt.IsZero()
		}
		for timer := range each[Timer](t, bucketTimers, nil) {
			switch timer.Kind {
			case TimerCleanup:
				owners.Packages[timer.PackageCode] = true
			case TimerForget:
				owners.Pushes[timer.Push.PushID] = true
			}
		}
		return owners, nil
	})
}
