package push

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/channel"
)

// outlets is the channels in force. It is safe for concurrent use.
type outlets struct {
	mu    sync.Mutex
	named map[model.ChannelName]*Outlet
	paces map[model.ChannelName]*pace
}

// open replaces the channels by those of a config, without connecting. If one fails, nothing changes.
func (t *outlets) open(cfg *config.Config) error {
	opened := map[model.ChannelName]*Outlet{}
	for _, name := range cfg.ChannelNames() {
		sender, err := channel.Open(cfg, name)
		if err != nil {
			returnAll(opened)
			return fmt.Errorf("channel %s: %w", name, err)
		}
		opened[name] = &Outlet{Sender: sender, Settings: cfg.Channels[name]}
		opened[name].users.Store(1)
	}
	returnAll(t.swap(opened))
	return nil
}

func (t *outlets) swap(opened map[model.ChannelName]*Outlet) (replaced map[model.ChannelName]*Outlet) {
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

func returnAll(named map[model.ChannelName]*Outlet) {
	for _, outlet := range named {
		outlet.Return()
	}
}

// OpenChannels puts a config's channels in force. If one cannot be opened, nothing changes.
func (p *Pushes) OpenChannels(cfg *config.Config) error { return p.outlets.open(cfg) }

// Lend gives a channel, which stays open until it is returned.
func (p *Pushes) Lend(name model.ChannelName) (*Outlet, error) { return p.outlets.take(name) }

func (t *outlets) take(name model.ChannelName) (*Outlet, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	outlet := t.named[name]
	if outlet == nil {
		return nil, model.Lasting("channel.gone", fmt.Errorf("the channel %s is no longer in the config; put it back, or end the push", name))
	}
	outlet.users.Add(1)
	return outlet, nil
}

// Channels lists the channels by name.
func (p *Pushes) Channels(context.Context, model.Caller, struct{}) (model.List[model.Channel], error) {
	list := model.List[model.Channel]{Items: []model.Channel{}}
	for _, name := range p.Config.Get().ChannelNames() {
		if outlet, err := p.Lend(name); err == nil {
			list.Items = append(list.Items, p.describe(name, outlet))
			outlet.Return()
		}
	}
	return list, nil
}

func (p *Pushes) describe(name model.ChannelName, outlet *Outlet) model.Channel {
	described := model.Channel{
		Name: name, Kind: outlet.Settings.Kind, Target: outlet.Target(), Batch: outlet.Settings.Batch, Rate: outlet.Settings.Rate, Policy: outlet.Settings.Policy,
		Fields: []model.MappedField{}, DefaultFor: []model.QuotaCode{},
	}
	described.PausedUntil, _ = p.Store.ChannelPausedUntil(name) // Only a closed store refuses this.
	for _, field := range slices.Sorted(maps.Keys(outlet.Settings.Fields)) {
		described.Fields = append(described.Fields, model.MappedField{Name: field, Column: outlet.Settings.Fields[field]})
	}
	cfg := p.Config.Get()
	for _, source := range cfg.SourceNames() {
		if cfg.Sources[source].Channel == name {
			described.DefaultFor = append(described.DefaultFor, source)
		}
	}
	return described
}

// ResumeChannel ends a strategy's pause of a channel early.
func (p *Pushes) ResumeChannel(ctx context.Context, caller model.Caller, ref model.ChannelRef) (model.Channel, error) {
	if ref.Channel == "" {
		return model.Channel{}, model.Invalid("channel", "is missing; \"crowdpick channel list\" shows the names")
	}
	channels, err := p.Channels(ctx, caller, struct{}{})
	if err != nil {
		return model.Channel{}, err
	}
	var names []model.ChannelName
	for _, channel := range channels.Items {
		if names = append(names, channel.Name); channel.Name == ref.Channel {
			channel.PausedUntil = time.Time{}
			return channel, p.Store.ResumeChannel(caller.Name, ref.Channel)
		}
	}
	return model.Channel{}, model.Errorf(model.CodeNotFound, "%s", model.Unknown("channel", ref.Channel, names))
}
