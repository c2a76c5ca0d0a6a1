package server

import "crowdpick/pipeline/load"

func (s *Server) openLoads() (err error) {
	s.loads, err = load.New(load.Parts{
		Config: s.config, Store: s.store, Files: s.files, Profiles: s.profiles, Selector: s.selector, Strategies: s.strategies,
		Clock: s.clock, Log: s.log, Metrics: s.metrics, Warn: s.monitor.Warn,
	})
	return err
}
