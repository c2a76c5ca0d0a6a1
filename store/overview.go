package store

import (
	"bytes"
	"errors"
	"time"

	"crowdpick/internal/model"
)

const (
	throughputMinutes = 60
	overviewItems     = 50
)

// Overview reads the counts, throughput, stuck packages and latest changes. Health is left to the caller.
func (s *Store) Overview() (model.Overview, error) {
	return view(s, func(t *txn) (model.Overview, error) {
		overview := model.Overview{Packages: map[model.PullStatus]int64{}, Pushes: map[model.PushStatus]int64{}, SetAside: t.countSetAside()}
		for status := model.PushNone; status <= model.PushEnded; status++ {
			overview.Pushes[status] = t.counter(pushCounter(status))
		}
		for status := model.PullQueueing; status <= model.PullDistinctFinish; status++ {
			overview.Packages[status] = t.counter(statusCounter(status))
		}
		for ago := throughputMinutes - 1; ago >= 0; ago-- {
			minute, err := t.throughput(t.minutesAgo(ago))
			if err != nil {
				return overview, err
			}
			overview.Throughput = append(overview.Throughput, minute)
		}
		page := model.Page{Limit: overviewItems}
		stuck, stuckErr := listPage(t, bucketStuck, nil, page, func(id uint64, _ []byte) (*model.Package, error) { return t.packageAt(serial(id)) })
		recent, recentErr := listPage(t, bucketChanges, nil, page, decodeEntry[model.Change])
		pushes, pushesErr := listPage(t, bucketPushFaults, nil, page, func(id uint64, _ []byte) (*model.Push, error) {
			if push, err := t.push(model.PushID(id)); err != nil || push.Stuck() {
				return push, err
			}
			return nil, nil
		})
		overview.Attention, overview.Recent, overview.StuckPushes = stuck.Items, recent.Items, pushes.Items
		return overview, errors.Join(stuckErr, recentErr, pushesErr)
	})
}

func (t *txn) minutesAgo(minutes int) time.Time {
	return t.now.Truncate(time.Minute).Add(-time.Duration(minutes) * time.Minute)
}

func (t *txn) throughput(minute time.Time) (model.Throughput, error) {
	return stored(t, bucketThroughput, timeKey(minute), model.Throughput{Minute: minute})
}

// tally adds finished work to the current minute, and forgets the minutes that are no longer shown.
func (t *txn) tally(work model.Throughput) {
	sum, err := t.throughput(t.minutesAgo(0))
	t.fault = errors.Join(t.fault, err)
	sum.Packages += work.Packages
	sum.People += work.People
	sum.Failures += work.Failures
	t.put(bucketThroughput, timeKey(sum.Minute), encode(sum))
	if oldest, _ := t.first(bucketThroughput, nil); bytes.Compare(oldest, timeKey(t.minutesAgo(throughputMinutes))) < 0 {
		t.remove(bucketThroughput, oldest)
	}
}
