package server

import (
	"net/http"

	"crowdpick/internal/model"
	eventroute "crowdpick/pipeline/route"
)

func (s *Server) openEvents() (err error) {
	s.events, err = eventroute.New(eventroute.Parts{
		Config: s.config, Store: s.store, Strategies: s.strategies, Outputs: s.outputs, Clock: s.clock, Log: s.log, Metrics: s.metrics,
		Starting: s.starting, Sending: s.sending,
	})
	return err
}

func (s *Server) ingest(w http.ResponseWriter, r *http.Request, _ model.Caller) error {
	var request model.IngestRequest
	if err := readQuery(r, &request); err != nil {
		return err
	}
	ingested, err := s.events.Ingest(r.Context(), request.Input, r.Body)
	if err == nil {
		writeJSON(w, http.StatusOK, ingested)
	}
	return err
}
