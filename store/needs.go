package store

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"crowdpick/internal/model"
)

// GuardRuns is how many earlier runs of its rule a run's size is held to.
const GuardRuns = 10

// CodePattern finds a package's code in a rule, be it an element's or within the path of a list, and in a file's name.
var CodePattern = regexp.MustCompile(`P\d{6,}-[a-z2-7]{6}`)

// window is how many days back something looks, and what does.
type window struct {
	days int
	user string
}

// anyAge is a window's days if it has no end.
const anyAge = math.MaxInt

func (w window) covers(at, now time.Time) bool {
	return w.days == anyAge || w.days > 0 && !at.Before(now.AddDate(0, 0, -w.days))
}

func widen[K comparable](windows map[K]window, key K, days int, user string) {
	if days > windows[key].days {
		windows[key] = window{days, user}
	}
}

// needs is what rules, schedules and unfinished work will still read. It only grows, so that it
// can follow the feed in place of being gathered anew in every transaction.
type needs struct {
	// packages says for each what needs it.
	packages map[serial]string
	tags     map[string]window
	onlyNew  map[model.RuleID]window
	// counted has how far policies look back, by their identity.
	counted map[string]window
	// versions holds the rule versions that have been read.
	versions map[[2]int64]bool
	// seen is the last change that it accounts for.
	seen uint64
}

func (t *txn) gatherNeeds() (*needs, error) {
	n := &needs{
		packages: map[serial]string{}, tags: map[string]window{}, onlyNew: map[model.RuleID]window{}, versions: map[[2]int64]bool{},
		counted: map[string]window{}, seen: t.bucket(bucketChanges).Sequence(),
	}
	n.addPolicies(t)
	for key := range t.ascending(bucketRules, nil) {
		if err := n.addRule(t, model.RuleID(lastNumber(key)), 0); err != nil {
			return nil, err
		}
	}
	for _, data := range t.ascending(bucketSchedules, nil) {
		if err := n.addSchedule(t, data); err != nil {
			return nil, err
		}
	}
	var unfinished []serial
	for _, status := range []model.PullStatus{model.PullQueueing, model.PullPulling, model.PullFail, model.PullDistincting} {
		for key := range t.ascending(bucketByStatus, numberKey(status)) {
			unfinished = append(unfinished, serial(lastNumber(key)))
		}
	}
	for _, kind := range []TimerKind{TimerCut, TimerFollow} {
		for key := range t.ascending(bucketTimers, nameKey(kind)) {
			unfinished = append(unfinished, serialOf(model.PackageCode(CodePattern.Find(key))))
		}
	}
	for _, id := range unfinished {
		if err := n.addPackage(t, t.get(bucketPackages, numberKey(id))); err != nil {
			return nil, err
		}
	}
	pushes, err := t.unfinishedPushes()
	for i := 0; i < len(pushes) && err == nil; i++ {
		err = n.addPush(t, &pushes[i])
	}
	return n, err
}

// catchUp adds the needs of all that has changed since.
func (n *needs) catchUp(t *txn) error {
	last := t.bucket(bucketChanges).Sequence()
	for id := n.seen + 1; id <= last; id++ {
		data := t.get(bucketChanges, numberKey(id))
		if data == nil {
			return model.Errorf(model.CodeConflict, "too much has changed while retention looked; try again")
		}
		change, err := decode[model.Change](data)
		if err == nil {
			err = n.addChange(t, change)
		}
		// What has been deleted since needs nothing.
		if err != nil && model.CodeOf(err) != model.CodeNotFound {
			return err
		}
	}
	n.seen = last
	return nil
}

func (n *needs) addChange(t *txn, change *model.Change) error {
	switch change.Kind {
	case model.ChangeRule:
		return n.addRule(t, change.RuleID, 0)
	case model.ChangePolicy:
		n.addPolicies(t)
	case model.ChangeSchedule:
		return n.addSchedule(t, t.get(bucketSchedules, scheduleKey(change.ScheduleID)))
	case model.ChangePackage:
		return n.addPackage(t, t.get(bucketPackages, numberKey(serialOf(change.PackageCode))))
	case model.ChangePush:
		push, err := t.push(change.PushID)
		if err != nil || push.Over() {
			return err
		}
		return n.addPush(t, push)
	}
	return nil
}

func (n *needs) addNamedIn(text []byte, user string) {
	for _, code := range CodePattern.FindAll(text, -1) {
		n.packages[serialOf(model.PackageCode(code))] = user + " names it"
	}
}

func (n *needs) addTagDedup(condition *model.TagExclusion, user string) {
	if condition == nil {
		return
	}
	days := condition.WithinDays
	if days == 0 {
		days = anyAge
	}
	for _, tag := range condition.Tags {
		widen(n.tags, model.TagKey(tag), days, user)
	}
}

func (n *needs) addRule(t *txn, id model.RuleID, version int) error {
	if n.versions[[2]int64{int64(id), int64(version)}] {
		return nil
	}
	rule, err := t.rule(id, version)
	if err != nil {
		return err
	}
	n.versions[[2]int64{int64(id), int64(rule.Version)}] = true
	user := "rule " + model.Quote(rule.RuleName)
	n.addNamedIn(encode(rule.RuleSpec), user)
	n.addTagDedup(rule.TagExcludeCondition, user)
	return nil
}

func (n *needs) addSchedule(t *txn, data []byte) error {
	if data == nil {
		return nil
	}
	record, err := decode[scheduleRecord](data)
	if err != nil {
		return err
	}
	user := "schedule " + string(record.ScheduleID)
	for _, push := range record.Pushes {
		widen(n.onlyNew, record.RuleID, push.OnlyNewDays, user)
	}
	return n.addRuns(t, record.RuleID, math.MaxUint64, user)
}

// addPackage counts a failed package as unfinished, since it can be retried.
func (n *needs) addPackage(t *txn, data []byte) error {
	if data == nil {
		return nil
	}
	pkg, err := decode[model.Package](data)
	if err != nil {
		return err
	}
	user := "the unfinished package " + model.Quote(pkg.PackageName)
	for _, push := range pkg.PendingPushes {
		widen(n.onlyNew, pkg.RuleID, push.OnlyNewDays, user)
	}
	if len(pkg.PendingPushes) > 0 && pkg.PullStatus != model.PullFail {
		if err := n.addGuarded(t, append(pkg.Lineage(), pkg.PackageCode), user); err != nil {
			return err
		}
	}
	if pkg.PullStatus.Ready() {
		return nil
	}
	n.addTagDedup(pkg.TagExclusion, user)
	n.addNamedIn(t.get(bucketSpecs, numberKey(serialOf(pkg.PackageCode))), user)
	if pkg.Operation != nil {
		for _, input := range pkg.Operation.Reads() {
			n.packages[serialOf(input)] = user + " is made of it"
		}
	} else if pkg.RuleID != 0 {
		return n.addRule(t, pkg.RuleID, pkg.RuleVersion)
	}
	return nil
}

func (n *needs) addPush(t *txn, push *model.Push) (err error) {
	widen(n.onlyNew, push.RuleID, push.OnlyNewDays, pushName(push))
	if push.PushStatus == model.PushScheduled {
		err = n.addGuarded(t, append(slices.Clone(push.Lineage), push.PackageCode), pushName(push))
	}
	n.packages[serialOf(push.PackageCode)] = pushName(push) + " has not ended"
	return err
}

// addGuarded keeps what the guards will read before a push of the last of a line.
func (n *needs) addGuarded(t *txn, line []model.PackageCode, user string) error {
	for _, code := range line {
		pkg, err := t.packageIfKept(code)
		if err == nil && pkg != nil && pkg.IsRun() {
			err = n.addRuns(t, pkg.RuleID, uint64(serialOf(code)), user)
		}
		if err != nil {
			return err
		}
		n.packages[serialOf(code)] = "the guards of " + user + " read it"
	}
	return nil
}

func (n *needs) addRuns(t *txn, rule model.RuleID, before uint64, user string) error {
	runs, err := t.earlierRuns(rule, before, GuardRuns)
	for _, run := range runs {
		n.packages[serialOf(run.PackageCode)] = "the guards of " + user + " read it"
	}
	return err
}

// ofPackage says what needs a package's file, or "".
func (n *needs) ofPackage(pkg *model.Package, now time.Time) string {
	if !pkg.Settled() || pkg.PullStatus.Ready() && (pkg.PendingCut != nil || len(pkg.PendingPushes) > 0) {
		return "it is unfinished"
	}
	for _, tag := range pkg.Tags {
		if looking := n.tags[model.TagKey(tag)]; pkg.PullStatus.Ready() && looking.covers(pkg.ReadyAt, now) {
			return "the tag dedup of " + looking.user + " reads it"
		}
	}
	return n.packages[serialOf(pkg.PackageCode)]
}

// ofPush says what needs to know whom an ended push has reached, or "".
func (n *needs) ofPush(push *model.Push, now time.Time) string {
	if looking := n.onlyNew[push.RuleID]; !push.StartedAt.IsZero() && looking.covers(push.EndedAt, now) {
		return "it is within the onlyNewDays of " + looking.user
	}
	return n.countsPush(push, now)
}

// addPolicies keeps the pushes that a policy counts.
func (n *needs) addPolicies(t *txn) {
	const day = 24 * time.Hour
	for policy := range each[model.Policy](t, bucketPolicies, nil) {
		if back := policy.LookBack(); back > 0 { // One day more covers a change of the clocks.
			widen(n.counted, strings.ToLower(policy.Identity), int(back/day)+1, "policy "+string(policy.Name))
		}
	}
}

// countsPush names a policy that looks back on an ended push, or gives "".
func (n *needs) countsPush(push *model.Push, now time.Time) string {
	for _, column := range push.Columns {
		if looking := n.counted[strings.ToLower(column.Name)]; !push.StartedAt.IsZero() && looking.covers(push.EndedAt, now) {
			return "it is in the contact history of " + looking.user
		}
	}
	return ""
}
