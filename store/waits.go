package store

import (
	"time"

	"crowdpick/internal/model"
)

// LongestWait gives how long a queue's oldest package has waited. Priorities hide that one, so it reads them all.
func (s *Store) LongestWait(queue model.QueueName) (time.Duration, error) {
	return view(s, func(t *txn) (longest time.Duration, _ error) {
		for key := range t.ascending(bucketWaiting, nameKey(queue)) {
			pkg, err := t.packageAt(serial(lastNumber(key)))
			if err != nil {
				return 0, err
			}
			longest = max(longest, t.now.Sub(pkg.QueuedAt))
		}
		return longest, nil
	})
}
