// Package policy decides who may be contacted, when, how fast and with what. A sender opens a Gate, and has each
// batch admitted as it leaves. The contact history is an index, in memory, of what the senders keep on disk.
package policy

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/turns"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/unsubscribe"
	"crowdpick/store"
)

// Parts is what policies need.
type Parts struct {
	Config       *config.Live
	Store        *store.Store
	Files        files.Store
	Unsubscribes *unsubscribe.Unsubscribes
}

// Policies is the saved policies, and what all senders share under them. It is safe for concurrent use.
type Policies struct {
	Parts
	normalizer dedup.Normalizer
	archives   []Archive
	// generation counts the changes of saved.
	generation atomic.Uint64
	// trying admits one dry run at a time, since each may build a history of its own.
	trying turns.Limit

	mu        sync.RWMutex
	saved     map[model.PolicyName]*rules
	histories map[viewKey]*history
	books     []*Book
	named     map[string]*Book
	plans     map[*Book]*plan
	// answered is closed when the next batch that is under way has its answer.
	answered chan struct{}
	// underWay counts those batches.
	underWay int
}

// New reads the saved policies. The history is read when it is first needed.
func New(parts Parts) (*Policies, error) {
	p := &Policies{
		Parts: parts, normalizer: dedup.Normalizer{PhonePrefix: parts.Config.Get().Pick.PhonePrefix}, trying: make(turns.Limit, 1), answered: make(chan struct{}),
		saved: map[model.PolicyName]*rules{}, histories: map[viewKey]*history{}, named: map[string]*Book{}, plans: map[*Book]*plan{},
	}
	stored, err := p.Store.Policies()
	if err != nil {
		return nil, err
	}
	for _, policy := range stored {
		if p.saved[policy.Name], err = p.compile(policy); err != nil {
			return nil, fmt.Errorf("the saved policy %s cannot be followed here: %w", policy.Name, err)
		}
	}
	p.arrange()
	return p, nil
}

// Close gives back the history's memory.
func (p *Policies) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	clear(p.saved)
	p.arrange()
}

func (p *Policies) compile(policy model.Policy) (*rules, error) {
	policy.Channels, policy.Pace = nil, nil
	return compile(policy, p.Store.Now().Location())
}

func (p *Policies) names() []model.PolicyName { return slices.Sorted(maps.Keys(p.saved)) }

// Save adds or replaces a policy. No batch leaves under the old one once it has returned.
func (p *Policies) Save(_ context.Context, caller model.Caller, policy model.Policy) (model.Policy, error) {
	r, err := p.compile(policy)
	if err = cmp.Or(err, checkTypes(policy)); err != nil {
		return policy, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if r.Policy, err = p.Store.SavePolicy(caller.Name, r.Policy); err != nil {
		return policy, err
	}
	p.saved[r.Name] = r
	p.arrange()
	policy = r.Policy
	policy.Channels = p.channelsOf(r.Name)
	return policy, nil
}

// Delete removes a policy that nothing uses.
func (p *Policies) Delete(_ context.Context, caller model.Caller, ref model.PolicyRef) (model.Policy, error) {
	r, err := p.find(ref.Name)
	if err != nil {
		return model.Policy{}, err
	}
	if channels := p.channelsOf(r.Name); len(channels) > 0 {
		return r.Policy, model.Errorf(model.CodeConflict, "policy %s stands before the channel %s; take it out of channels.%[2]s.policy first", r.Name, channels[0])
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.Store.DeletePolicy(caller.Name, r.Name); err != nil {
		return r.Policy, err
	}
	delete(p.saved, r.Name)
	p.arrange()
	return r.Policy, nil
}

func (p *Policies) find(name model.PolicyName) (*rules, error) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	if name == "" {
		return nil, model.Invalid("name", `is missing; "crowdpick policy list" shows the names`)
	} else if p.saved[name] == nil {
		return nil, model.Errorf(model.CodeNotFound, "%s", model.Unknown("policy", name, p.names()))
	}
	return p.saved[name], nil
}

func (p *Policies) channelsOf(name model.PolicyName) []model.ChannelName {
	cfg := p.Config.Get()
	return slices.DeleteFunc(cfg.ChannelNames(), func(channel model.ChannelName) bool { return cfg.Channels[channel].Policy != name })
}

// Detail reads one policy, with its pace.
func (p *Policies) Detail(ctx context.Context, _ model.Caller, ref model.PolicyRef) (model.Policy, error) {
	r, err := p.find(ref.Name)
	if err != nil {
		return model.Policy{}, err
	}
	policy := r.Policy
	// A policy whose pace cannot be told must still be seen, and its pushes say what is wrong.
	if policy.Channels = p.channelsOf(r.Name); p.loadMeters(ctx, r) == nil {
		policy.Pace = p.pace(r)
	}
	return policy, nil
}

// List lists the policies by name.
func (p *Policies) List(ctx context.Context, caller model.Caller, _ struct{}) (model.List[model.Policy], error) {
	p.mu.RLock()
	names := p.names()
	p.mu.RUnlock()
	list := model.List[model.Policy]{Items: []model.Policy{}}
	for _, name := range names {
		if policy, err := p.Detail(ctx, caller, model.PolicyRef{Name: name}); err == nil { // Else it has just been deleted.
			list.Items = append(list.Items, policy)
		}
	}
	return list, nil
}
