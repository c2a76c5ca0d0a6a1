package server

import (
	"context"
	"io"
	"net/http"

	"crowdpick/internal/model"
)

func (s *Server) backup(w http.ResponseWriter, r *http.Request, caller model.Caller) error {
	if err := readRequest(w, r, &struct{}{}); err != nil {
		return err
	}
	return s.sendAs(w, "crowdpick-backup.tar.gz", "application/gzip", func(begin func() io.Writer) error {
		return s.keeper.Backup(r.Context(), func() (io.Writer, error) {
			if err := s.store.Audit(caller.Name, model.AuditEntry{Action: model.AuditBackedUp, Target: "data"}); err != nil {
				return nil, err
			}
			return begin(), nil
		})
	})
}

func (s *Server) checkData(ctx context.Context, _ model.Caller, _ struct{}) (model.DataReport, error) {
	return s.keeper.Check(ctx)
}

func (s *Server) tryRetention(ctx context.Context, _ model.Caller, given model.Retention) (model.RetentionReport, error) {
	return s.keeper.DryRun(ctx, given)
}
