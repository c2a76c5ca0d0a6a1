package server

import (
	"cmp"
	"context"
	"net/http"

	"crowdpick/internal/model"
)

func (s *Server) healthz(w http.ResponseWriter, _ *http.Request, _ model.Caller) error {
	if err := cmp.Or(s.store.Health(), s.profiles.Health()); err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, map[string]model.CheckState{"status": model.CheckOK})
	return nil
}

func (s *Server) session(_ context.Context, caller model.Caller, _ struct{}) (model.Session, error) {
	return model.Session{Caller: caller, Now: s.store.Now(), Timezone: s.config.Get().Server.Timezone.Location.String(), Language: s.config.Get().Language}, nil
}

func (s *Server) overview(context.Context, model.Caller, struct{}) (model.Overview, error) {
	overview, err := s.store.Overview()
	if err != nil {
		return overview, err
	}
	overview.Health = append(s.monitor.Checks(), s.hourly.Checks()...)
	overview.Health = append(overview.Health, s.audiences.Checks()...)
	overview.Outlook, err = s.schedules.Outlook()
	return overview, err
}

func (s *Server) auditLog(_ context.Context, _ model.Caller, filter model.AuditFilter) (model.List[model.AuditEntry], error) {
	return s.store.AuditLog(filter)
}
