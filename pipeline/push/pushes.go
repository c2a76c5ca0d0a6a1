// Package push delivers packages to channels: on time, once, and with an outcome for every person.
// The store has each push's status, and its ledger the people; a push's folder keeps the two in step.
package push

import (
	"context"
	"log/slog"
	"sync"

	"crowdpick/internal/clock"
	"crowdpick/internal/config"
	"crowdpick/internal/metrics"
	"crowdpick/internal/model"
	"crowdpick/internal/turns"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/operation"
	"crowdpick/pipeline/packs"
	"crowdpick/pipeline/pick"
	"crowdpick/pipeline/policy"
	"crowdpick/pipeline/rows"
	"crowdpick/pipeline/selection"
	"crowdpick/pipeline/strategy"
	"crowdpick/pipeline/unsubscribe"
	"crowdpick/store"
)

// maxComparing bounds the memory of exclusion lists and overlaps, since pushes hold no queue's slot.
const maxComparing = 2

// Parts is what pushing needs.
type Parts struct {
	Config       *config.Live
	Store        *store.Store
	Files        files.Store
	Selector     func() *selection.Selector
	Operations   *operation.Engine
	Picker       *pick.Picker
	Packs        *packs.Packs
	Strategies   *strategy.Strategies
	Clock        clock.Clock
	Log          *slog.Logger
	Metrics      *metrics.Registry
	Unsubscribes *unsubscribe.Unsubscribes
	Policies     *policy.Policies
	// Sending ends when the batches under way are to be broken off. They outlast the context of Dispatch.
	Sending context.Context
}

// Pushes is the operations on pushes, and the work that sends them. It is safe for concurrent use.
type Pushes struct {
	Parts
	// RouteResults takes the late results that are of routes' events.
	RouteResults func([]model.PushResult) (model.RouteResults, error)
	// Outdated says why a row of an hourly run's push is no longer to be repeated, or gives "". It is set before anything is sent.
	Outdated func(model.Push, rows.Row) (string, error)

	normalizer dedup.Normalizer
	outlets    outlets
	counters   counters
	crew       crew
	// comparing has a turn for each use of a dedup budget.
	comparing turns.Limit

	mu      sync.Mutex
	folders map[model.PushID]*folder
	// uses counts the openings of folders, to tell which was the longest ago.
	uses int64
}

// New opens the channels, without connecting.
func New(parts Parts) (*Pushes, error) {
	p := &Pushes{
		Parts: parts, counters: newCounters(parts.Metrics), normalizer: dedup.Normalizer{PhonePrefix: parts.Config.Get().Pick.PhonePrefix},
		outlets: outlets{paces: map[model.ChannelName]*pace{}}, comparing: make(turns.Limit, maxComparing), folders: map[model.PushID]*folder{},
		crew: crew{running: map[model.PushID]store.PushWork{}, ranks: map[model.PushID]int{}, changed: make(chan struct{})},
	}
	p.Policies.AddArchive(p.past)
	return p, p.OpenChannels(p.Config.Get())
}

// Close lets go of the channels and ledgers, once nothing uses them.
func (p *Pushes) Close() {
	returnAll(p.outlets.swap(nil))
	for _, folder := range p.folders {
		if folder.Ledger != nil {
			folder.Close()
		}
	}
}

// List lists pushes, newest first.
func (p *Pushes) List(_ context.Context, _ model.Caller, filter model.PushFilter) (model.List[model.Push], error) {
	list, err := p.Store.Pushes(filter)
	for i, push := range list.Items {
		list.Items[i] = p.live(push)
	}
	return list, err
}

// Detail reads one push.
func (p *Pushes) Detail(_ context.Context, _ model.Caller, ref model.PushRef) (model.Push, error) {
	push, err := p.Store.Push(ref.PushID)
	return p.live(push), err
}

// Reschedule gives a scheduled push another time.
func (p *Pushes) Reschedule(_ context.Context, caller model.Caller, request model.Reschedule) (model.Push, error) {
	at, err := p.parseTime(request.DelayedPushTime)
	if err != nil {
		return model.Push{}, err
	}
	return p.Store.ReschedulePush(caller.Name, request.PushID, at)
}

// Cancel calls off a scheduled push.
func (p *Pushes) Cancel(_ context.Context, caller model.Caller, ref model.PushRef) (model.Push, error) {
	return p.Store.CancelPush(caller.Name, ref.PushID)
}

// Pause stops a push once the batch that is under way has its answer.
func (p *Pushes) Pause(_ context.Context, caller model.Caller, ref model.PushRef) (model.Push, error) {
	push, err := p.Store.PausePush(caller.Name, ref.PushID, true)
	return p.live(push), err
}

// Resume lets a paused push go on.
func (p *Pushes) Resume(_ context.Context, caller model.Caller, ref model.PushRef) (model.Push, error) {
	return p.Store.PausePush(caller.Name, ref.PushID, false)
}

// Retry sends to a push's failed people now.
func (p *Pushes) Retry(_ context.Context, caller model.Caller, ref model.PushRef) (model.Push, error) {
	if err := p.checkRetry(ref.PushID); err != nil {
		return model.Push{}, err
	}
	return p.Store.RetryPush(caller.Name, ref.PushID)
}

// End gives up what a push has not done.
func (p *Pushes) End(_ context.Context, caller model.Caller, ref model.PushRef) (model.Push, error) {
	push, err := p.Store.EndPush(caller.Name, ref.PushID)
	if err != nil {
		return push, err
	}
	return p.closeOut(push)
}

// Release lets a held push go, if it now can.
func (p *Pushes) Release(_ context.Context, caller model.Caller, ref model.PushRef) (model.Push, error) {
	push, err := p.Store.Push(ref.PushID)
	if err == nil && push.Hold != "" && len(push.Fields) == 0 {
		err = p.mapFields(&push)
	}
	if err != nil {
		return push, err
	}
	return p.Store.ReleasePush(caller.Name, ref.PushID, push.Fields)
}
