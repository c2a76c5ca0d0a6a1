package server

import (
	"context"
	"net/http"

	"crowdpick/internal/model"
	"crowdpick/internal/params"
	eventroute "crowdpick/pipeline/route"
)

func (s *Server) openEvents() (err error) {
	s.events, err = eventroute.New(eventroute.Parts{
		Config: s.config, Store: s.store, Strategies: s.strategies, Outputs: s.outputs, Clock: s.clock, Log: s.log, Metrics: s.metrics,
		Starting: s.starting, Sending: s.sending,
	})
	return err
}

func (s *Server) ingest(w http.ResponseWriter, r *http.Request, caller model.Caller) error {
	var request model.IngestRequest
	if err := params.Decode(r.URL.Query(), &request); err != nil {
		return err
	}
	return answer(w, r, caller, func(ctx context.Context, _ model.Caller, request model.IngestRequest) (model.Ingested, error) {
		return s.events.Ingest(ctx, request.Input, r.Body)
	}, request)
}
