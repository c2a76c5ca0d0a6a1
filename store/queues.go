package store

import (
	"bytes"
	"math"
	"sync"
	"time"

	"crowdpick/internal/model"
)

// everything is a limit that is never reached.
const everything = math.MaxInt

// Claim starts the first waiting package of a queue in its lowest free slot, to end within
// timeout. It gives nil if the queue is paused, empty or has no free slot. If onCluster gives an
// execution, the package only holds the slot, until Accept or Withdraw.
func (s *Store) Claim(queue model.QueueName, slots int, timeout time.Duration, onCluster func(pkg model.Package, slot int) *model.Execution) (*model.Package, error) {
	// Most calls find nothing to do, and a look costs no sync to disk.
	startable, err := view(s, func(t *txn) (bool, error) {
		id, _ := t.nextStart(queue, slots)
		return id != 0, nil
	})
	if err != nil || !startable {
		return nil, err
	}
	return update(s, model.BySystem, func(t *txn) (*model.Package, error) {
		id, slot := t.nextStart(queue, slots)
		if id == 0 {
			return nil, nil
		}
		waiting, err := t.packageAt(id)
		if err != nil {
			return nil, err
		}
		started, err := t.changePackage(waiting, func(pkg *model.Package) error {
			attempt := model.Attempt{Attempt: pkg.Attempt, Slot: slot, StartedAt: t.now, Deadline: t.now.Add(timeout)}
			if onCluster != nil {
				attempt.Execution = onCluster(*pkg, slot)
			}
			if pkg.Attempts = append(pkg.Attempts, attempt); attempt.Execution != nil {
				return nil
			}
			return t.begin(pkg)
		})
		return &started, err
	})
}

func (t *txn) nextStart(queue model.QueueName, slots int) (id serial, slot int) {
	first, _ := t.first(bucketWaiting, nameKey(queue))
	if first == nil || t.get(bucketPaused, nameKey(queue)) != nil || !t.pausedUntil(queue.Scope()).IsZero() {
		return 0, 0
	}
	slot = 1
	for key, mark := range t.ascending(bucketRunning, nameKey(queue)) {
		// Submits go one at a time, so that none passes one that is turned away.
		if string(mark) == markSubmitting {
			return 0, 0
		}
		if lastNumber(key[:len(key)-8]) == uint64(slot) {
			slot++
		}
	}
	if slot > slots {
		return 0, 0
	}
	return serial(lastNumber(first)), slot
}

// UnderWay lists the packages that have an open attempt, in all queues, and the one whose turn it is for tag dedup.
// It is asked after every commit, so a record is decoded only when it has changed; callers must not alter what they get.
func (s *Store) UnderWay() ([]model.Package, error) {
	s.underWay.Lock()
	defer s.underWay.Unlock()
	return view(s, func(t *txn) (open []model.Package, _ error) {
		current := make(map[serial]decodedPackage, len(s.underWay.last))
		for _, index := range []bucket{bucketRunning, bucketChecking, bucketDeduping} {
			for key := range t.ascending(index, nil) {
				id := serial(lastNumber(key))
				known, stored := s.underWay.last[id], t.get(bucketPackages, numberKey(id))
				if known.pkg == nil || known.stored != string(stored) {
					pkg, err := decode[model.Package](stored)
					if err != nil {
						return nil, err
					}
					known = decodedPackage{string(stored), pkg}
				}
				if current[id], open = known, append(open, *known.pkg); index == bucketDeduping {
					break
				}
			}
		}
		s.underWay.last = current
		return open, nil
	})
}

type underWay struct {
	sync.Mutex
	last map[serial]decodedPackage
}

type decodedPackage struct {
	stored string
	pkg    *model.Package
}

// SetPaused pauses or resumes a queue. Asking for what is already so changes nothing.
func (s *Store) SetPaused(by string, queue model.QueueName, paused bool) error {
	return s.write(by, func(t *txn) error {
		change := model.Change{Kind: model.ChangeQueue, Name: string(queue), Queue: queue}
		// An operator's word takes the place of a strategy's.
		switch timed := t.endPause(queue.Scope()); {
		case !timed && paused == (t.get(bucketPaused, nameKey(queue)) != nil):
			return nil
		case paused:
			change.Event = model.EventPaused
			t.put(bucketPaused, nameKey(queue), []byte(by))
		default:
			change.Event = model.EventResumed
			t.remove(bucketPaused, nameKey(queue))
		}
		t.announce(string(queue), change)
		return nil
	})
}

// QueuesWithWaiting names the queues in which a package waits.
func (s *Store) QueuesWithWaiting() ([]model.QueueName, error) {
	return view(s, func(t *txn) (names []model.QueueName, _ error) {
		prefix := waitingCounter("")
		for key, value := range t.ascending(bucketCounters, prefix) {
			if lastNumber(value) > 0 {
				names = append(names, model.QueueName(key[len(prefix):]))
			}
		}
		return names, nil
	})
}

// Queue reads a queue with at most limit waiting and limit retrying packages. Slots is left to the caller.
func (s *Store) Queue(name model.QueueName, limit int) (model.Queue, error) {
	return view(s, func(t *txn) (queue model.Queue, err error) {
		queue.Queue, queue.Paused = name, t.get(bucketPaused, nameKey(name)) != nil
		if until := t.pausedUntil(name.Scope()); !queue.Paused && !until.IsZero() {
			queue.Paused, queue.PausedUntil = true, until
		}
		queue.WaitingTotal = int(t.counter(waitingCounter(name)))
		if queue.Running, err = t.queueEntries(bucketRunning, name, everything); err != nil {
			return queue, err
		}
		if queue.Waiting, err = t.queueEntries(bucketWaiting, name, limit); err != nil {
			return queue, err
		}
		queue.Retrying, err = t.queueEntries(bucketRetrying, name, limit)
		return queue, err
	})
}

func (t *txn) queueEntries(index bucket, queue model.QueueName, limit int) ([]model.QueueEntry, error) {
	packages, err := t.packagesIn(index, nameKey(queue), limit)
	entries := make([]model.QueueEntry, len(packages))
	for i, pkg := range packages {
		entry := model.QueueEntry{
			PackageCode: pkg.PackageCode, PackageName: pkg.PackageName, Operator: pkg.Operator, Attempt: pkg.Attempt,
			Priority: pkg.Priority, EffectivePriority: pkg.Priority,
			NextRetryAt: pkg.NextRetryAt, Retries: pkg.Retries, RetryLimit: pkg.RetryLimit, Remark: pkg.Remark,
		}
		switch attempt := pkg.OpenAttempt(); {
		case attempt != nil:
			entry.Since, entry.Slot = attempt.StartedAt, attempt.Slot
		case pkg.PullStatus == model.PullQueueing:
			entry.Since = pkg.QueuedAt
			entry.EffectivePriority += model.Priority(max(t.now.Sub(pkg.QueuedAt), 0) / t.aging)
		default:
			entry.Since = lastAttempt(&pkg).EndedAt
		}
		entries[i] = entry
	}
	return entries, err
}

// packagesIn loads the first packages of an index whose keys end in a serial.
func (t *txn) packagesIn(index bucket, prefix []byte, limit int) ([]model.Package, error) {
	var packages []model.Package
	for key := range t.ascending(index, prefix) {
		if len(packages) == limit {
			break
		}
		pkg, err := t.packageAt(serial(lastNumber(key)))
		if err != nil {
			return nil, err
		}
		packages = append(packages, *pkg)
	}
	return packages, nil
}

// setPlaces tells the queued ones among packages how many are ahead. It walks each queue from both ends,
// since a list shows the newest, which stand at the back.
func (t *txn) setPlaces(packages []model.Package) {
	queued := map[model.QueueName]map[serial]*model.Package{}
	for i, pkg := range packages {
		if pkg.PullStatus == model.PullQueueing && pkg.OpenAttempt() == nil {
			if queued[pkg.Queue] == nil {
				queued[pkg.Queue] = map[serial]*model.Package{}
			}
			queued[pkg.Queue][serialOf(pkg.PackageCode)] = &packages[i]
		}
	}
	for queue, wanted := range queued {
		place := func(key []byte, ahead int) {
			if id := serial(lastNumber(key)); wanted[id] != nil {
				wanted[id].Ahead = new(ahead)
				delete(wanted, id)
			}
		}
		front, back := t.bucket(bucketWaiting).Cursor(), t.bucket(bucketWaiting).Cursor()
		first, _ := front.Seek(nameKey(queue))
		step := back.Prev
		if past, _ := back.Seek(append([]byte(queue), 1)); past == nil {
			step = back.Last
		}
		last, _ := step()
		for low, high := 0, int(t.counter(waitingCounter(queue)))-1; low <= high && len(wanted) > 0 && first != nil && last != nil; low, high = low+1, high-1 {
			place(first, low)
			place(last, high)
			first, _ = front.Next()
			last, _ = back.Prev()
		}
	}
}

// rerankQueues orders the waiting packages anew if pick.priority_aging has changed.
func (t *txn) rerankQueues() error {
	aging := []byte(t.aging.String())
	if bytes.Equal(t.get(bucketMeta, []byte(metaAging)), aging) {
		return nil
	}
	waiting, err := t.packagesIn(bucketWaiting, nil, everything)
	t.removeAll(bucketWaiting, t.ascending(bucketWaiting, nil))
	for _, pkg := range waiting {
		t.put(bucketWaiting, waitingKey(&pkg, t.aging), timeKey(pkg.QueuedAt))
	}
	t.put(bucketMeta, []byte(metaAging), aging)
	return err
}

// LongestWait gives how long a queue's oldest package has waited. Priorities hide that one, so it walks the whole index.
func (s *Store) LongestWait(queue model.QueueName) (time.Duration, error) {
	return view(s, func(t *txn) (longest time.Duration, _ error) {
		for _, joined := range t.ascending(bucketWaiting, nameKey(queue)) {
			longest = max(longest, t.now.Sub(lastTime(joined)))
		}
		return longest, nil
	})
}
