package server

import (
	"context"
	"reflect"

	"crowdpick/internal/config"
	"crowdpick/pipeline/broker"
)

// consumeResults reads results from the broker until ctx ends, and connects anew if a reload changes the broker.
func (s *Server) consumeResults(ctx context.Context) {
	settings := s.config.Get().Push
	current := func() config.Broker {
		s.reloading.Lock()
		defer s.reloading.Unlock()
		return s.config.Get().Brokers[settings.ResultsBroker]
	}
	for ctx.Err() == nil {
		consuming, stop := context.WithCancel(ctx)
		replaced, from := s.loaded.Load().replaced, current()
		s.work.Go(func() {
			defer stop()
			for ctx.Err() == nil && reflect.DeepEqual(from, current()) {
				select {
				case <-replaced:
					replaced = s.loaded.Load().replaced
				case <-ctx.Done():
				}
			}
		})
		broker.Consume(consuming, from, settings.ResultsQueue, s.log, s.pushes.ResultMessage)
	}
}
