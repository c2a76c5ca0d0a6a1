package store

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"crowdpick/internal/model"
)

// pushEntries lists every index entry and the timer that a push in its present state must have.
func pushEntries(push *model.Push) []entry {
	if push == nil {
		return nil
	}
	id := numberKey(push.PushID)
	entries := pushRanks(push).entries(bucketPushPlaces, id)
	add := func(in bucket, prefix []byte, value string) {
		entries = append(entries, entry{in, string(slices.Concat(prefix, id)), value})
	}
	add(bucketPushSearch, nil, searchText(push.PackageName, string(push.PackageCode), string(push.Channel), push.Operator))
	add(bucketPushesOf, numberKey(serialOf(push.PackageCode)), "")
	add(bucketPushByRule, numberKey(push.RuleID), "")
	add(bucketPushByStatus, numberKey(push.PushStatus), "")
	for _, ancestor := range push.Lineage {
		add(bucketPushesBelow, numberKey(serialOf(ancestor)), "")
	}
	if push.Faulty() {
		add(bucketPushFaults, nil, "")
	}
	if due, sends := nextWork(push); !due.IsZero() {
		work := &PushWork{PushID: push.PushID, Channel: push.Channel, RuleID: push.RuleID, OnlyNew: push.OnlyNewDays > 0, Sends: sends}
		timer := Timer{Kind: timerPush, Due: due.UTC(), Push: work}
		entries = append(entries, timer.entry())
	}
	return entries
}

// nextWork says when something is next to be done for a push, if ever, and whether that is sending.
func nextWork(push *model.Push) (due time.Time, sends bool) {
	free := !push.Paused && push.Hold == ""
	switch push.PushStatus {
	case model.PushScheduled:
		if free {
			return push.DelayedPushTime, true
		}
	case model.PushPushing:
		if free && push.WaitsUntil.IsZero() {
			return push.StartedAt, true
		} else if free {
			return push.WaitsUntil, true
		}
	case model.PushSucceeded, model.PushFailed:
		if due = push.ResultsDueAt; free && !push.NextRetryAt.IsZero() && (due.IsZero() || push.NextRetryAt.Before(due)) {
			due = push.NextRetryAt
		}
	case model.PushEnded:
		if push.Counts.Pending > 0 || push.Closing {
			due = push.EndedAt
		}
	}
	return due, false
}

func pushCounter(status model.PushStatus) []byte {
	return slices.Concat(nameKey("push"), numberKey(status))
}

func (t *txn) push(id model.PushID) (*model.Push, error) {
	if id == 0 {
		return nil, model.Invalid("pushId", "is missing; \"crowdpick push list\" shows the ids")
	}
	data := t.get(bucketPushes, numberKey(id))
	if data == nil {
		if at := t.marked(pushMark(id)); !at.IsZero() {
			return nil, model.Errorf(model.CodeNotFound, "push %d was %s; only a backup still has it", id, model.RemovedOn(at))
		}
		return nil, model.Errorf(model.CodeNotFound, "there is no push %d; \"crowdpick push list\" shows the ids", id)
	}
	return decode[model.Push](data)
}

// pushesIn reads the pushes of an index, oldest first.
func (t *txn) pushesIn(index bucket, prefix []byte) (pushes []model.Push, _ error) {
	for key := range t.ascending(index, prefix) {
		push, err := t.push(model.PushID(lastNumber(key)))
		if err != nil {
			return nil, err
		}
		pushes = append(pushes, *push)
	}
	return pushes, nil
}

// unfinishedPushes lists those that may still send.
func (t *txn) unfinishedPushes() (all []model.Push, _ error) {
	for _, status := range []model.PushStatus{model.PushScheduled, model.PushPushing, model.PushSucceeded, model.PushFailed} {
		pushes, err := t.pushesIn(bucketPushByStatus, numberKey(status))
		if err != nil {
			return nil, err
		}
		all = append(all, pushes...)
	}
	return all, nil
}

// replacePush swaps a push's record, index entries, timer and count, and brings its package up to date.
func (t *txn) replacePush(before, after *model.Push) error {
	t.replaceEntries(pushEntries(before), pushEntries(after))
	told := 0
	if before != nil {
		told = len(before.History)
		t.count(pushCounter(before.PushStatus), -1)
	}
	t.count(pushCounter(after.PushStatus), 1)
	t.put(bucketPushes, numberKey(after.PushID), encode(*after))
	t.alertOnPush(before, after)
	pkg, err := t.packageIfKept(after.PackageCode)
	if err != nil || pkg == nil || told == len(after.History) {
		return err
	}
	pushes, err := t.pushesIn(bucketPushesOf, numberKey(serialOf(pkg.PackageCode)))
	if err != nil {
		return err
	}
	_, err = t.changePackage(pkg, func(pkg *model.Package) error {
		was := pkg.PushStatus
		if pkg.PushStatus, pkg.Pushes = sumUp(pushes); pkg.PushStatus != was {
			last := after.History[len(after.History)-1]
			t.remember(pkg, last.Event, joinRemarks(pushName(after), last.Remark))
		}
		return nil
	})
	return err
}

// sumUp gives a package's status, and that per channel, from its pushes, oldest first.
func sumUp(pushes []model.Push) (status model.PushStatus, channels []model.ChannelStatus) {
	for _, push := range pushes {
		if push.PushStatus == model.PushNone {
			continue
		}
		if status != model.PushFailed {
			status = push.PushStatus
		}
		own := model.ChannelStatus{Channel: push.Channel, PushID: push.PushID, PushStatus: push.PushStatus, DelayedPushTime: push.DelayedPushTime, Held: push.Hold != "", Paused: push.Paused}
		if at := slices.IndexFunc(channels, func(other model.ChannelStatus) bool { return other.Channel == push.Channel }); at < 0 {
			channels = append(channels, own)
		} else if channels[at].PushStatus != model.PushFailed {
			channels[at] = own
		}
	}
	return status, channels
}

// Push reads one push.
func (s *Store) Push(id model.PushID) (model.Push, error) {
	return view(s, func(t *txn) (model.Push, error) { return found(t.push(id)) })
}

// Pushes lists pushes.
func (s *Store) Pushes(filter model.PushFilter) (model.List[model.Push], error) {
	if filter.PushStatus < 0 || filter.PushStatus > model.PushEnded {
		return model.List[model.Push]{}, model.Invalid("pushStatus", "%d is not a status; use 1 to 5", filter.PushStatus)
	}
	index, prefix := bucketPushSearch, []byte(nil)
	switch {
	case filter.PackageCode != "":
		index, prefix = bucketPushesOf, numberKey(serialOf(filter.PackageCode))
	case filter.Faults:
		index = bucketPushFaults
	case filter.RuleID != 0:
		index, prefix = bucketPushByRule, numberKey(filter.RuleID)
	case filter.PushStatus != 0:
		index, prefix = bucketPushByStatus, numberKey(filter.PushStatus)
	}
	search, channel := []byte(searchText(filter.Search)), []byte(searchText(string(filter.Channel)))
	return view(s, func(t *txn) (model.List[model.Push], error) {
		return listing[model.Push]{index, prefix, filter.Page, filter.Sort, model.PushSorts, func(id uint64, _ []byte) (*model.Push, error) {
			if text := t.get(bucketPushSearch, numberKey(id)); !bytes.Contains(text, search) || !bytes.Contains(text, channel) {
				return nil, nil
			}
			push, err := t.push(model.PushID(id))
			if err != nil || !allows(filter.PackageCode, push.PackageCode) || !allows(filter.RuleID, push.RuleID) || !allows(filter.ScheduleID, push.ScheduleID) ||
				!allows(filter.Channel, push.Channel) || !allows(filter.PushStatus, push.PushStatus) || filter.Faults && !push.Faulty() {
				return nil, err
			} else if filter.Policy != "" && !slices.Contains(push.Policies, filter.Policy) {
				return nil, nil
			}
			return push, nil
		}}.fromPlaces(t, bucketPushPlaces)
	})
}

// PushesAt lists all the pushes at a status, oldest first.
func (s *Store) PushesAt(status model.PushStatus) ([]model.Push, error) {
	return view(s, func(t *txn) ([]model.Push, error) { return t.pushesIn(bucketPushByStatus, numberKey(status)) })
}

// PushesOfRule lists a rule's pushes to a channel that may have sent anything since a time.
func (s *Store) PushesOfRule(rule model.RuleID, channel model.ChannelName, since time.Time) ([]model.Push, error) {
	return view(s, func(t *txn) ([]model.Push, error) {
		if err := t.checkReachKept(rule, channel, since); err != nil {
			return nil, err
		}
		pushes, err := t.pushesIn(bucketPushByRule, numberKey(rule))
		return slices.DeleteFunc(pushes, func(push model.Push) bool {
			return push.Channel != channel || push.StartedAt.IsZero() || push.PushStatus == model.PushEnded && push.EndedAt.Before(since)
		}), err
	})
}

// KinPushes lists the pushes to a channel, newest first, of the packages that share a line with one.
func (s *Store) KinPushes(pkg model.Package, channel model.ChannelName) ([]model.Push, error) {
	return view(s, func(t *txn) ([]model.Push, error) {
		return t.kinPushes(append(pkg.Lineage(), pkg.PackageCode), channel)
	})
}

func (t *txn) kinPushes(line []model.PackageCode, channel model.ChannelName) (kin []model.Push, _ error) {
	for _, code := range line {
		for _, index := range []bucket{bucketPushesOf, bucketPushesBelow} {
			pushes, err := t.pushesIn(index, numberKey(serialOf(code)))
			if err != nil {
				return nil, err
			}
			kin = append(kin, pushes...)
		}
	}
	kin = slices.DeleteFunc(kin, func(push model.Push) bool { return push.Channel != channel || push.PushStatus == model.PushNone })
	slices.SortFunc(kin, func(a, b model.Push) int { return cmp.Compare(b.PushID, a.PushID) })
	return slices.CompactFunc(kin, func(a, b model.Push) bool { return a.PushID == b.PushID }), nil
}

// DuePushes lists the work on pushes that is due, earliest first, and says when more will be.
func (s *Store) DuePushes() (due []PushWork, next time.Time, err error) {
	due, err = view(s, func(t *txn) (due []PushWork, _ error) {
		for timer := range each[Timer](t, bucketTimers, nameKey(timerPush)) {
			if timer.Due.After(t.now) {
				next = timer.Due
				break
			}
			due = append(due, *timer.Push)
		}
		return due, nil
	})
	return due, next, err
}

// EarlierRuns gives, newest first, up to limit ready packages that a package's rule picked, as written, before it.
func (s *Store) EarlierRuns(pkg model.Package, limit int) ([]model.Package, error) {
	return view(s, func(t *txn) ([]model.Package, error) {
		return t.earlierRuns(pkg.RuleID, uint64(serialOf(pkg.PackageCode)), limit)
	})
}

func (t *txn) earlierRuns(rule model.RuleID, before uint64, limit int) (runs []model.Package, _ error) {
	for id := range t.descending(bucketByRule, numberKey(rule), before) {
		if t.isAt(serial(id), model.PullQueueing) {
			continue
		}
		earlier, err := t.packageAt(serial(id))
		if err != nil {
			return nil, err
		}
		if earlier.IsRun() && earlier.PullStatus.Ready() {
			runs = append(runs, *earlier)
		}
		if len(runs) == limit {
			break
		}
	}
	return runs, nil
}
