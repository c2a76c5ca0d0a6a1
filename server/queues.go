package server

import (
	"context"

	"crowdpick/internal/model"
)

func (s *Server) listQueues(_ context.Context, _ model.Caller, filter model.QueueFilter) (model.List[model.Queue], error) {
	return s.queues.List(filter)
}

func (s *Server) setPaused(paused bool) endpoint[model.QueueRef, model.Queue] {
	return func(_ context.Context, caller model.Caller, ref model.QueueRef) (model.Queue, error) {
		return s.queues.SetPaused(caller.Name, ref.Queue, paused)
	}
}
