package store

import (
	"time"

	"crowdpick/internal/model"
)

// LongestWait gives how long a queue's oldest package has waited. Priorities hide that one, so it walks the whole index.
func (s *Store) LongestWait(queue model.QueueName) (time.Duration, error) {
	return view(s, func(t *txn) (longest time.Duration, _ error) {
		for _, joined := range t.ascending(bucketWaiting, nameKey(queue)) {
			longest = max(longest, t.now.Sub(lastTime(joined)))
		}
		return longest, nil
	})
}
