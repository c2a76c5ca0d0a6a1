package store

import (
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"crowdpick/internal/model"
)

type bucket string

// The layout of the store's own file. Numbers and times are 8 bytes, big-endian; a name within a key ends in
// a zero byte. A package's serial is the number in its code.
const (
	bucketMeta         bucket = "meta"         // setting → text
	bucketRules        bucket = "rules"        // rule id → the latest Rule
	bucketRuleVersions bucket = "ruleVersions" // rule id, version → Rule
	bucketPackages     bucket = "packages"     // serial → Package, with its attempts and history
	bucketSpecs        bucket = "specs"        // serial → the RuleSpec of a package that has values of its own
	bucketBatches      bucket = "batches"      // request id → batchRecord
	bucketSchedules    bucket = "schedules"    // schedule number → scheduleRecord
	bucketPushes       bucket = "pushes"       // push id → Push, without its people
	bucketSetAside     bucket = "setAside"     // id → SetAside; only the latest are kept
	bucketRemoved      bucket = "removed"      // what retention has removed → a time; see removed.go
	bucketFailures     bucket = "failures"     // serial → PastFailure; only the latest are kept
	bucketPaused       bucket = "paused"       // queue → who paused it
	bucketTimers       bucket = "timers"       // kind, due, package code, attempt, any execution, schedule or push → Timer
	bucketChanges      bucket = "changes"      // id → Change; only the latest are kept
	bucketAudit        bucket = "audit"        // serial → AuditEntry
	bucketThroughput   bucket = "throughput"   // minute → Throughput; only the last hour is kept

	bucketPolicies         bucket = "policies"         // name → Policy
	bucketAudiences        bucket = "audiences"        // name → Audience, without its people
	bucketRoutes           bucket = "routes"           // route id → Route
	bucketStrategies       bucket = "strategies"       // strategy id → the latest Strategy, also if it is deleted
	bucketStrategyVersions bucket = "strategyVersions" // strategy id, version → Strategy
	bucketRuns             bucket = "runs"             // run id → MessageRun
	bucketPauses           bucket = "pauses"           // bizType, queue or channel → when a strategy's pause ends
	bucketLoads            bucket = "loads"            // name → LoadRecord, with its latest run
	bucketLoadRuns         bucket = "loadRuns"         // name, run → an earlier LoadRun; only the latest are kept

	// These follow from the packages; see indexEntries and counterKeys.
	bucketNames      bucket = "names"      // package name → serial
	bucketSearch     bucket = "search"     // serial → the lower-case text that a search looks in
	bucketByRule     bucket = "byRule"     // rule id, serial
	bucketBySchedule bucket = "bySchedule" // schedule number, serial
	bucketPlaces     bucket = "places"     // column, rank, serial; see packageRanks
	bucketByTag      bucket = "byTag"      // tag, serial
	bucketByParent   bucket = "byParent"   // a parent's or ancestor's serial, serial
	bucketReaders    bucket = "readers"    // an input's serial, serial of an operation's package that is not settled
	bucketDeduping   bucket = "deduping"   // when it was picked, serial of a package at status 5
	bucketByStatus   bucket = "byStatus"   // pullStatus, serial
	bucketWaiting    bucket = "waiting"    // queue, rank, serial → when it joined
	bucketRunning    bucket = "running"    // queue, slot, serial → markSubmitting or nothing
	bucketChecking   bucket = "checking"   // serial of a package whose executor has delivered its file
	bucketRetrying   bucket = "retrying"   // queue, due, serial
	bucketStuck      bucket = "stuck"      // serial of a package that failed for good
	bucketCounters   bucket = "counters"   // counter → number

	bucketAlertLines  bucket = "alertLines"  // line → AlertLine
	bucketAlertGroups bucket = "alertGroups" // digest of line, kind and group → alertGroup
	bucketAlerts      bucket = "alerts"      // alert id → Alert; only the latest are kept
	bucketOverdue     bucket = "overdue"     // schedule number → the due time of the last owed run that raised an alert
	bucketUngrouped   bucket = "ungrouped"   // serial → DecidedFailure that nothing matched, until it has its key
	bucketUnknown     bucket = "unknown"     // id → UnknownReason

	// These follow from the alerts and the unknown reasons; see outboxEntries and unknownEntries.
	bucketOutbox       bucket = "outbox"       // recipient, due, alert id → recipient
	bucketUnknownKeys  bucket = "unknownKeys"  // digest of scope and key → id
	bucketUnknownSeen  bucket = "unknownSeen"  // when it was last seen, id of a group that is no overflow
	bucketUnsubscribes bucket = "unsubscribes" // id → unsubscribeRecord
	bucketUnsubscribed bucket = "unsubscribed" // the shared spelling of its value, id

	// This follows from the schedules; see scheduleEntries.
	bucketScheduled bucket = "scheduled" // rule id, schedule number

	// These follow from the pushes; see pushEntries.
	bucketPushSearch   bucket = "pushSearch"   // push id → the lower-case text that a search looks in
	bucketPushesOf     bucket = "pushesOf"     // its package's serial, push id
	bucketPushesBelow  bucket = "pushesBelow"  // the serial of a package that its own came from, push id
	bucketPushByRule   bucket = "pushByRule"   // rule id, push id
	bucketPushByStatus bucket = "pushByStatus" // pushStatus, push id
	bucketPushPlaces   bucket = "pushPlaces"   // column, rank, push id; see pushRanks
	bucketPushFaults   bucket = "pushFaults"   // id of a push that has failed or is held
)

var (
	indexBuckets = []bucket{
		bucketOutbox, bucketUnknownKeys, bucketUnknownSeen,
		bucketUnsubscribed,
		bucketNames, bucketSearch, bucketByRule, bucketByTag, bucketByParent, bucketReaders, bucketByStatus,
		bucketWaiting, bucketRunning, bucketChecking, bucketDeduping, bucketRetrying, bucketStuck, bucketScheduled,
		bucketPushSearch, bucketPushesOf, bucketPushesBelow, bucketPushByRule, bucketPushByStatus, bucketPushFaults,
		bucketBySchedule, bucketPlaces, bucketPushPlaces,
	}
	allBuckets = append([]bucket{
		bucketMeta, bucketRules, bucketRuleVersions, bucketPackages, bucketSpecs, bucketBatches, bucketSchedules, bucketPushes,
		bucketSetAside, bucketRemoved, bucketFailures, bucketPaused, bucketTimers, bucketChanges, bucketAudit, bucketThroughput,
		bucketPolicies, bucketAudiences, bucketRoutes, bucketStrategies, bucketStrategyVersions, bucketRuns, bucketPauses,
		bucketLoads, bucketLoadRuns, bucketCounters, bucketUnsubscribes,
		bucketAlertLines, bucketAlertGroups, bucketAlerts, bucketOverdue, bucketUngrouped, bucketUnknown,
	}, indexBuckets...)
)

const (
	metaFormat    = "format"
	metaProfiles  = "profiles"      // set once the profiles have files
	metaDatabases = "databases"     // the Databases that the folder has
	metaAging     = "priorityAging" // what the ranks in bucketWaiting were computed with
	metaHourly    = "hourly"        // Hourly
	metaLinkKey   = "linkKey"       // seals the links in mails, which must work for as long as the folder lives
)

// markSubmitting marks a slot whose attempt Azkaban has not accepted yet.
const markSubmitting = "submitting"

// serial numbers packages from 1.
type serial uint64

func numberKey[N ~int | ~int64 | ~uint64](n N) []byte {
	return binary.BigEndian.AppendUint64(nil, uint64(n))
}

func timeKey(at time.Time) []byte { return numberKey(at.UnixMilli()) }

func nameKey[S ~string](name S) []byte { return append([]byte(name), 0) }

// lastNumber reads the number that a key or value ends with.
func lastNumber(key []byte) uint64 { return binary.BigEndian.Uint64(key[len(key)-8:]) }

// lastTime reads the time that a key or value ends with.
func lastTime(key []byte) time.Time { return time.UnixMilli(int64(lastNumber(key))) }

// waitingKey ranks a package as if it had arrived one aging period earlier per step of priority.
// That one fixed order is "priority, then arrival" and also lets every wait win in the end.
func waitingKey(pkg *model.Package, aging time.Duration) []byte {
	rank := pkg.QueuedAt.Add(-time.Duration(pkg.Priority) * aging)
	return slices.Concat(nameKey(pkg.Queue), timeKey(rank), numberKey(serialOf(pkg.PackageCode)))
}

func timerKey(timer Timer) []byte {
	key := slices.Concat(nameKey(timer.Kind), timeKey(timer.Due), nameKey(timer.PackageCode), numberKey(timer.Attempt))
	if timer.Push != nil {
		return slices.Concat(key, numberKey(timer.Push.PushID))
	}
	if timer.Paused != nil {
		return slices.Concat(key, pauseKey(*timer.Paused))
	}
	if timer.Load != "" {
		return slices.Concat(key, []byte(timer.Load))
	}
	if timer.ScheduleID != "" {
		return slices.Concat(key, []byte(timer.ScheduleID))
	}
	if execution := timer.Execution; execution != nil {
		return slices.Concat(key, nameKey(execution.Token), numberKey(execution.ExecID))
	}
	return key
}

func statusCounter(status model.PullStatus) []byte {
	return slices.Concat(nameKey("status"), numberKey(status))
}

func waitingCounter(queue model.QueueName) []byte {
	return slices.Concat(nameKey("waiting"), []byte(queue))
}

type entry struct {
	bucket     bucket
	key, value string
}

// indexEntries lists every index entry and timer that a package in its present state must have.
func indexEntries(pkg *model.Package, aging time.Duration) []entry {
	if pkg == nil {
		return nil
	}
	id := numberKey(serialOf(pkg.PackageCode))
	entries := packageRanks(pkg).entries(bucketPlaces, id)
	add := func(in bucket, key []byte, value string) { entries = append(entries, entry{in, string(key), value}) }
	addTimer := func(kind TimerKind, due time.Time) {
		entries = append(entries, Timer{Kind: kind, Due: due.UTC(), PackageCode: pkg.PackageCode, Attempt: pkg.Attempt}.entry())
	}
	add(bucketNames, []byte(pkg.PackageName), string(id))
	add(bucketSearch, id, searchText(pkg.PackageName, string(pkg.PackageCode), pkg.RuleName, pkg.Operator, searchText(pkg.Tags...)))
	add(bucketByRule, slices.Concat(numberKey(pkg.RuleID), id), "")
	add(bucketByStatus, slices.Concat(numberKey(pkg.PullStatus), id), "")
	if pkg.ScheduleID != "" {
		add(bucketBySchedule, slices.Concat(scheduleKey(pkg.ScheduleID), id), "")
	}
	for _, tag := range pkg.Tags {
		add(bucketByTag, slices.Concat(nameKey(model.TagKey(tag)), id), "")
	}
	for _, parent := range pkg.Lineage() {
		add(bucketByParent, slices.Concat(numberKey(serialOf(parent)), id), "")
	}
	if pkg.Operation != nil && !pkg.Settled() {
		for _, input := range pkg.Operation.Reads() {
			add(bucketReaders, slices.Concat(numberKey(serialOf(input)), id), "")
		}
	}
	switch attempt := pkg.OpenAttempt(); {
	case attempt != nil && attempt.Reported():
		add(bucketChecking, id, "")
		addTimer(TimerTimeout, attempt.Deadline)
	case attempt != nil:
		mark := map[model.PullStatus]string{model.PullQueueing: markSubmitting}[pkg.PullStatus]
		add(bucketRunning, slices.Concat(nameKey(pkg.Queue), numberKey(attempt.Slot), id), mark)
		addTimer(TimerTimeout, attempt.Deadline)
	case pkg.PullStatus == model.PullQueueing:
		add(bucketWaiting, waitingKey(pkg, aging), string(timeKey(pkg.QueuedAt)))
	case pkg.PullStatus == model.PullDistincting:
		add(bucketDeduping, slices.Concat(timeKey(lastAttempt(pkg).EndedAt), id), "")
	case pkg.PullStatus.Ready() && pkg.PendingCut != nil:
		addTimer(TimerCut, pkg.ReadyAt)
	case pkg.PullStatus.Ready() && len(pkg.PendingPushes) > 0:
		addTimer(TimerFollow, pkg.ReadyAt)
	case !pkg.NextRetryAt.IsZero():
		add(bucketRetrying, slices.Concat(nameKey(pkg.Queue), timeKey(pkg.NextRetryAt), id), "")
		addTimer(TimerRetry, pkg.NextRetryAt)
	case pkg.Faulty():
		add(bucketStuck, id, "")
	}
	return entries
}

// counterKeys lists the counters that a package in its present state adds one to.
func counterKeys(pkg *model.Package) [][]byte {
	switch {
	case pkg == nil:
		return nil
	case pkg.PullStatus == model.PullQueueing && pkg.OpenAttempt() == nil:
		return [][]byte{statusCounter(pkg.PullStatus), waitingCounter(pkg.Queue)}
	}
	return [][]byte{statusCounter(pkg.PullStatus)}
}

func searchText(parts ...string) string { return strings.ToLower(strings.Join(parts, "\x00")) }
