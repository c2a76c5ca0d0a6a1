package push

import (
	"fmt"
	"sync"
	"sync/atomic"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/channel"
)

// outlet is a channel as one config had it.
type outlet struct {
	channel.Sender
	settings config.Channel
	// pace is shared by all the channel's pushes, and outlasts a reload.
	pace *pace
	// users counts those who have taken it and, until it is replaced, the table.
	users atomic.Int64
}

// release ends one use. The last closes the sender.
func (o *outlet) release() {
	if o != nil && o.users.Add(-1) == 0 {
		o.Close()
	}
}

// outlets is the channels in force. It is safe for concurrent use.
type outlets struct {
	mu    sync.Mutex
	named map[model.ChannelName]*outlet
	paces map[model.ChannelName]*pace
}

// open replaces the channels by those of a config, without connecting. If one fails, nothing changes.
func (t *outlets) open(cfg *config.Config) error {
	opened := map[model.ChannelName]*outlet{}
	for _, name := range cfg.ChannelNames() {
		sender, err := channel.Open(cfg, name)
		if err != nil {
			releaseAll(opened)
			return fmt.Errorf("channel %s: %w", name, err)
		}
		opened[name] = &outlet{Sender: sender, settings: cfg.Channels[name]}
		opened[name].users.Store(1)
	}
	releaseAll(t.swap(opened))
	return nil
}

func (t *outlets) swap(opened map[model.ChannelName]*outlet) (replaced map[model.ChannelName]*outlet) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for name, outlet := range opened {
		if t.paces[name] == nil {
			t.paces[name] = &pace{}
		}
		outlet.pace = t.paces[name]
	}
	replaced, t.named = t.named, opened
	return replaced
}

func releaseAll(named map[model.ChannelName]*outlet) {
	for _, outlet := range named {
		outlet.release()
	}
}

// take gives a channel, which stays open until it is released.
func (t *outlets) take(name model.ChannelName) (*outlet, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	outlet := t.named[name]
	if outlet == nil {
		return nil, model.Lasting("channel.gone", fmt.Errorf("the channel %s is no longer in the config; put it back, or end the push", name))
	}
	outlet.users.Add(1)
	return outlet, nil
}

// OpenChannels puts a config's channels in force. If one cannot be opened, nothing changes.
func (p *Pushes) OpenChannels(cfg *config.Config) error { return p.outlets.open(cfg) }

// followReload takes up, between batches, what a reload has changed. A run keeps its channel if that
// is gone or has become one that would treat the rest of the people differently.
func (r *run) followReload() {
	cfg := r.Config.Get()
	if cfg == r.config {
		return
	}
	r.config, r.gate, r.folder.checked = cfg, nil, checked{attempt: r.push.Attempt, config: cfg}
	newer, err := r.outlets.take(r.push.Channel)
	if was := r.outlet; err == nil && newer.settings.Kind == was.settings.Kind && newer.Repeatable() == was.Repeatable() &&
		(newer.settings.Batch == 0) == (was.settings.Batch == 0) && newer.Accepts(r.fields) == nil {
		r.outlet, newer = newer, was
	}
	newer.release()
}
