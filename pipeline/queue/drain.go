package queue

import "context"

// StartNoMore leaves the waiting packages for the next start. No slot is taken once it has returned.
func (q *Queues) StartNoMore() {
	q.filling.Lock()
	defer q.filling.Unlock()
	q.draining = true
}

// AwaitIdle returns once no attempt is open, or ctx ends.
func (q *Queues) AwaitIdle(ctx context.Context) {
	for ctx.Err() == nil {
		changed := q.store.Changed()
		if open, err := q.store.UnderWay(); err == nil && len(open) == 0 {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}
