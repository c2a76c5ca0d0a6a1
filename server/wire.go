package server

import (
	"context"

	"crowdpick/pipeline/alert"
	"crowdpick/pipeline/audience"
	"crowdpick/pipeline/azkaban"
	"crowdpick/pipeline/files"
	"crowdpick/pipeline/health"
	"crowdpick/pipeline/hourly"
	"crowdpick/pipeline/intake"
	"crowdpick/pipeline/load"
	"crowdpick/pipeline/operation"
	"crowdpick/pipeline/output"
	"crowdpick/pipeline/packs"
	"crowdpick/pipeline/person"
	"crowdpick/pipeline/pick"
	"crowdpick/pipeline/policy"
	"crowdpick/pipeline/push"
	"crowdpick/pipeline/queue"
	"crowdpick/pipeline/rules"
	"crowdpick/pipeline/schedule"
	"crowdpick/pipeline/strategy"
	"crowdpick/pipeline/unknown"
	"crowdpick/pipeline/unsubscribe"
	"crowdpick/pipeline/upkeep"
)

// wire makes the parts, each after those that it uses. Nothing runs until start.
func (s *Server) wire(ctx context.Context) (err error) {
	cfg := s.config.Get()
	if s.files, err = files.New(cfg); err != nil {
		return err
	}
	if err := s.openProfiles(cfg); err != nil {
		return err
	}
	first, err := s.load(cfg)
	if err != nil {
		return err
	}
	s.loaded.Store(first)
	var cluster *azkaban.Client
	if cfg.Azkaban != nil {
		cluster = azkaban.New(*cfg.Azkaban)
	}
	s.monitor = health.NewMonitor(s.store, s.files, cluster, s.clock)
	s.monitor.Watch(cfg, first.catalog)
	if s.strategies, err = strategy.New(s.config, s.store); err != nil {
		return err
	}
	s.picker, err = pick.New(ctx, pick.Parts{
		Config: s.config, Store: s.store, Selector: s.selector, Operations: operation.New(cfg, s.files), Files: s.files, Azkaban: cluster, CallbackURL: s.callbackURL,
		Clock: s.clock, Log: s.log, Metrics: s.metrics, Failed: s.monitor.Doubt, Strategies: s.strategies,
	})
	if err != nil {
		return err
	}
	s.rules = rules.New(s.config, s.store, s.selector, s.files)
	s.packs = packs.New(s.store, s.files, s.picker)
	s.unsubscribes, err = unsubscribe.New(unsubscribe.Parts{Config: s.config, Store: s.store, Selector: s.selector, Clock: s.clock, PublicURL: s.publicURL})
	if err != nil {
		return err
	}
	if s.policies, err = policy.New(policy.Parts{Config: s.config, Store: s.store, Files: s.files, Unsubscribes: s.unsubscribes}); err != nil {
		return err
	}
	s.pushes, err = push.New(push.Parts{
		Config: s.config, Store: s.store, Files: s.files, Selector: s.selector, Operations: s.picker.Operations, Picker: s.picker, Packs: s.packs, Clock: s.clock, Log: s.log,
		Metrics: s.metrics, Sending: s.sending, Strategies: s.strategies, Unsubscribes: s.unsubscribes, Policies: s.policies,
	})
	if err != nil {
		return err
	}
	s.schedules = schedule.New(s.store, s.rules, s.pushes.CheckFollowing)
	s.keeper = &upkeep.Keeper{Config: s.config, Snapshots: s.store, Live: s.store, Files: s.files, Clock: s.clock}
	s.audiences, err = audience.New(audience.Parts{Config: s.config, Store: s.store, Files: s.files, Profiles: s.profiles, Log: s.log, Remove: s.keeper.Remove, Mask: s.rules.MaskCondition})
	if err != nil {
		return err
	}
	s.alerts, s.unknown = alert.New(s.config, s.store, s.metrics), unknown.New(s.store)
	s.hourly = hourly.New(s.pushes)
	if s.outputs, err = output.New(s.pushes, s.profiles, s.hourly); err != nil {
		return err
	}
	s.people = person.New(s.picker, s.pushes, s.outputs)
	if err := s.openEvents(); err != nil {
		return err
	}
	s.intake = intake.New(s.picker)
	s.queues = queue.New(s.config, s.store, s.picker)
	s.loads, err = load.New(load.Parts{
		Config: s.config, Store: s.store, Files: s.files, Profiles: s.profiles, Selector: s.selector, Strategies: s.strategies,
		Clock: s.clock, Log: s.log, Metrics: s.metrics, Lend: s.pushes.Lend, Warn: s.monitor.Warn,
	})
	return err
}
