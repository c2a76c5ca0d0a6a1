package store

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"crowdpick/internal/model"
)

// newCode adds random letters to the serial, so that two data folders that share an FTP folder do
// not overwrite each other's files, and a mistyped code is not another package's.
func newCode(id serial) model.PackageCode {
	return model.PackageCode(fmt.Sprintf("P%06d-%s", id, strings.ToLower(rand.Text()[:6])))
}

func (t *txn) nextCode() model.PackageCode { return newCode(serial(t.nextNumber(bucketPackages))) }

func (t *txn) checkName(name string) error {
	taken := t.get(bucketNames, []byte(name))
	if taken == nil {
		return nil
	}
	holder, err := t.packageAt(serial(lastNumber(taken)))
	if err != nil {
		return err
	}
	refusal := model.Errorf(model.CodeConflict, "the name %s is taken by package %s; choose another", model.Quote(name), holder.PackageCode)
	refusal.Field = "packageName"
	return refusal
}

// insert stores a new package that has its code.
func (t *txn) insert(pkg model.Package, event model.Event) (model.Package, error) {
	if err := t.checkName(pkg.PackageName); err != nil {
		return pkg, err
	}
	pkg.Attempt, pkg.Attempts, pkg.CreatedAt, pkg.QueuedAt = 1, []model.Attempt{}, t.now, t.now
	if pkg.Tags = append([]string{}, pkg.Tags...); pkg.Counts.Dropped == nil {
		pkg.Counts.Dropped = map[model.DropReason]int64{}
	}
	if err := t.move(&pkg, event, ""); err != nil {
		return pkg, err
	}
	t.replacePackage(nil, &pkg)
	return pkg, nil
}

// serialOf gives 0, which no package has, for text that is not a code.
func serialOf(code model.PackageCode) serial {
	digits, _, _ := strings.Cut(strings.TrimPrefix(string(code), "P"), "-")
	id, _ := strconv.ParseUint(digits, 10, 63)
	return serial(id)
}

func lastAttempt(pkg *model.Package) *model.Attempt { return &pkg.Attempts[len(pkg.Attempts)-1] }

func (t *txn) packageAt(id serial) (*model.Package, error) {
	return decode[model.Package](t.get(bucketPackages, numberKey(id)))
}

// packageIfKept gives nil for no code, and for a package that has been deleted.
func (t *txn) packageIfKept(code model.PackageCode) (*model.Package, error) {
	if t.get(bucketPackages, numberKey(serialOf(code))) == nil {
		return nil, nil
	}
	return t.packageAt(serialOf(code))
}

func (t *txn) packageByCode(code model.PackageCode) (*model.Package, error) {
	if code == "" {
		return nil, model.Invalid("packageCode", "is missing; \"crowdpick package list\" shows the codes")
	}
	if id := serialOf(code); t.get(bucketPackages, numberKey(id)) != nil {
		if pkg, err := t.packageAt(id); err != nil || pkg.PackageCode == code {
			return pkg, err
		}
	}
	if at := t.marked(packageMark(code)); !at.IsZero() {
		return nil, model.Errorf(model.CodeNotFound, "package %s was %s; only a backup still has it", code, model.RemovedOn(at))
	}
	return nil, model.Errorf(model.CodeNotFound, "there is no package %s; \"crowdpick package list\" shows the codes", model.Quote(code))
}

// replacePackage swaps a package's record, index entries, timers and counts. Either side may be nil.
func (t *txn) replacePackage(before, after *model.Package) {
	t.replaceEntries(indexEntries(before, t.aging), indexEntries(after, t.aging))
	for _, key := range counterKeys(before) {
		t.count(key, -1)
	}
	for _, key := range counterKeys(after) {
		t.count(key, 1)
	}
	if after == nil {
		t.remove(bucketPackages, numberKey(serialOf(before.PackageCode)))
		t.remove(bucketSpecs, numberKey(serialOf(before.PackageCode)))
		return
	}
	t.put(bucketPackages, numberKey(serialOf(after.PackageCode)), encode(*after))
	t.alertOnPick(before, after)
}

// changePackage lets change alter a copy of a package, and stores that.
func (t *txn) changePackage(before *model.Package, change func(*model.Package) error) (model.Package, error) {
	after := *before
	after.Attempts = slices.Clone(before.Attempts)
	if err := change(&after); err != nil {
		return *before, err
	}
	t.replacePackage(before, &after)
	return after, nil
}

// updatePackage is one step that changes one package.
func (s *Store) updatePackage(by string, code model.PackageCode, change func(*txn, *model.Package) error) (model.Package, error) {
	return update(s, by, func(t *txn) (model.Package, error) {
		before, err := t.packageByCode(code)
		if err != nil {
			return model.Package{}, err
		}
		return t.changePackage(before, func(pkg *model.Package) error { return change(t, pkg) })
	})
}

// move takes a package through the state table, and is the only place that sets a pullStatus.
func (t *txn) move(pkg *model.Package, event model.Event, remark string) error {
	next, ok := model.PullMachine.Next(pkg.PullStatus, event)
	if !ok {
		return wrongStatus(pkg, "be "+string(event))
	}
	if pkg.PullStatus = next; next.Ready() {
		pkg.ReadyAt = t.now
	}
	t.note(pkg, event, remark)
	return nil
}

func wrongStatus(pkg *model.Package, what string) *model.Error {
	return model.Errorf(model.CodeConflict, "package %s is at status %d (%s), where it cannot %s",
		model.Quote(pkg.PackageName), pkg.PullStatus, pkg.PullStatus, what)
}

// remember adds an event to a package's history.
func (t *txn) remember(pkg *model.Package, event model.Event, remark string) {
	pkg.UpdatedAt = t.now
	pkg.History = append(pkg.History, model.HistoryEntry{
		At: t.now, Event: event, PullStatus: pkg.PullStatus, PushStatus: pkg.PushStatus, Attempt: pkg.Attempt, By: t.by, Remark: remark,
	})
}

// note adds an event to a package's history and to the feed.
func (t *txn) note(pkg *model.Package, event model.Event, remark string) {
	t.remember(pkg, event, remark)
	t.announce(string(pkg.PackageCode), model.Change{
		Kind: model.ChangePackage, Event: event, Name: pkg.PackageName, PackageCode: pkg.PackageCode,
		RuleID: pkg.RuleID, Queue: pkg.Queue, PullStatus: pkg.PullStatus, Remark: remark,
	})
}

// Package reads one package.
func (s *Store) Package(code model.PackageCode) (model.Package, error) {
	return view(s, func(t *txn) (model.Package, error) {
		pkg, err := found(t.packageByCode(code))
		one := []model.Package{pkg}
		t.setPlaces(one)
		return one[0], err
	})
}

// Packages lists packages.
func (s *Store) Packages(filter model.PackageFilter) (model.List[model.Package], error) {
	if filter.PullStatus < 0 || filter.PullStatus > model.PullDistinctFinish {
		return model.List[model.Package]{}, model.Invalid("pullStatus", "%d is not a status; use 1 to 6", filter.PullStatus)
	}
	index, prefix := bucketSearch, []byte(nil)
	switch {
	case filter.Parent != "":
		index, prefix = bucketByParent, numberKey(serialOf(filter.Parent))
	case filter.Tag != "":
		index, prefix = bucketByTag, nameKey(model.TagKey(filter.Tag))
	case filter.ScheduleID != "":
		index, prefix = bucketBySchedule, scheduleKey(filter.ScheduleID)
	case filter.RuleID != 0:
		index, prefix = bucketByRule, numberKey(filter.RuleID)
	case filter.PullStatus != 0:
		index, prefix = bucketByStatus, numberKey(filter.PullStatus)
	}
	// Matching on the search text first spares decoding the packages that cannot match.
	needles := []string{searchText(filter.Search), searchText(filter.PackageName), searchText(filter.Operator)}
	return view(s, func(t *txn) (model.List[model.Package], error) {
		var suspects map[serial]bool
		if filter.Faults {
			var err error
			if suspects, err = t.suspects(); err != nil {
				return model.List[model.Package]{}, err
			}
		}
		list, err := listing[model.Package]{index, prefix, filter.Page, filter.Sort, model.PackageSorts, func(id uint64, _ []byte) (*model.Package, error) {
			if filter.Faults && !suspects[serial(id)] {
				return nil, nil
			}
			text := t.get(bucketSearch, numberKey(id))
			if slices.ContainsFunc(needles, func(needle string) bool { return !bytes.Contains(text, []byte(needle)) }) {
				return nil, nil
			} else if filter.PullStatus != 0 && !t.isAt(serial(id), filter.PullStatus) {
				return nil, nil
			}
			pkg, err := t.packageAt(serial(id))
			if err != nil || !matches(filter, pkg) {
				return nil, err
			}
			return pkg, nil
		}}.fromPlaces(t, bucketPlaces)
		t.setPlaces(list.Items)
		return list, err
	})
}

// isAt asks the index, which spares decoding a long queue.
func (t *txn) isAt(id serial, status model.PullStatus) bool {
	key, _ := t.first(bucketByStatus, slices.Concat(numberKey(status), numberKey(id)))
	return key != nil
}

// suspects gives the packages whose pick has failed, and those with a push that is Faulty. Only the latter are ready.
func (t *txn) suspects() (map[serial]bool, error) {
	suspects := map[serial]bool{}
	for key := range t.ascending(bucketByStatus, numberKey(model.PullFail)) {
		suspects[serial(lastNumber(key))] = true
	}
	pushes, err := t.pushesIn(bucketPushFaults, nil)
	for _, push := range pushes {
		suspects[serialOf(push.PackageCode)] = true
	}
	return suspects, err
}

func matches(filter model.PackageFilter, pkg *model.Package) bool {
	return allows(filter.PullStatus, pkg.PullStatus) && allows(filter.PackageName, pkg.PackageName) && allows(filter.Operator, pkg.Operator) &&
		allows(filter.RuleID, pkg.RuleID) && allows(filter.ScheduleID, pkg.ScheduleID) &&
		(filter.Tag == "" || model.HasTag(pkg.Tags, filter.Tag)) && (filter.Parent == "" || slices.Contains(pkg.Parents, filter.Parent)) &&
		(!filter.Faults || pkg.Faulty() || pkg.PullStatus.Ready()) && (!filter.Runs || pkg.IsRun())
}

// DeletePackage removes a package that is ready or has failed, and sets a timer to remove its files.
func (s *Store) DeletePackage(by string, code model.PackageCode) (model.Package, error) {
	return update(s, by, func(t *txn) (model.Package, error) {
		pkg, err := found(t.packageByCode(code))
		if err != nil {
			return pkg, err
		}
		if !pkg.PullStatus.Ready() && pkg.PullStatus != model.PullFail {
			return pkg, wrongStatus(&pkg, "be deleted; cancel it first")
		}
		if key, _ := t.first(bucketReaders, numberKey(serialOf(code))); key != nil {
			reader, err := t.packageAt(serial(lastNumber(key)))
			if err != nil {
				return pkg, err
			}
			return pkg, model.Errorf(model.CodeConflict, "package %s is still needed to make %s; wait for that, or cancel it", model.Quote(pkg.PackageName), model.Quote(reader.PackageName))
		}
		if err := t.checkUnpushed(&pkg); err != nil {
			return pkg, err
		}
		if err := t.handDownTags(&pkg); err != nil {
			return pkg, err
		}
		t.replacePackage(&pkg, nil)
		t.setTimer(cleanupOf(&pkg, nil, t.now))
		t.note(&pkg, model.EventDeleted, "")
		return pkg, nil
	})
}
