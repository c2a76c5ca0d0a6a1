// Package unknown groups the failures that no strategy matched, by their reason with what varies or is personal masked.
package unknown

import (
	"context"
	"sync"
	"time"

	"crowdpick/internal/model"
	"crowdpick/pipeline/timers"
	"crowdpick/store"
)

const (
	// batchSize bounds how long one step keeps the store from others.
	batchSize = 200
	// listBatches bounds how long a list waits for the failures before it.
	listBatches = 50
)

// Reasons is the unknown reasons of one server. It is safe for concurrent use.
type Reasons struct {
	store    *store.Store
	grouping sync.Mutex
}

// New makes a Reasons.
func New(records *store.Store) *Reasons { return &Reasons{store: records} }

// Follow groups failures as they come, until ctx ends.
func (r *Reasons) Follow(ctx context.Context, waker timers.Waker) {
	waker.Loop(ctx, "unknown reasons", func() (time.Time, error) {
		_, err := r.groupBatch()
		return time.Time{}, err
	})
}

func (r *Reasons) groupBatch() (full bool, _ error) {
	r.grouping.Lock()
	defer r.grouping.Unlock()
	failures, err := r.store.Ungrouped(batchSize)
	if len(failures) == 0 {
		return false, err
	}
	for i := range failures {
		key := Key(failures[i].Reason)
		failures[i].ReasonKey, failures[i].Pattern = key, Pattern(key)
	}
	return len(failures) == batchSize, r.store.GroupUnknown(failures)
}

// List lists the groups, with the failures that came before the request counted in.
func (r *Reasons) List(_ context.Context, _ model.Caller, filter model.UnknownFilter) (model.List[model.UnknownReason], error) {
	for range listBatches {
		// A store that cannot be written can still be read, and Follow reports the fault.
		if full, err := r.groupBatch(); err != nil || !full {
			break
		}
	}
	return r.store.UnknownReasons(filter)
}

// Dismiss forgets a group.
func (r *Reasons) Dismiss(_ context.Context, caller model.Caller, ref model.UnknownRef) (model.UnknownReason, error) {
	return r.store.DismissUnknown(caller.Name, ref.UnknownID)
}
