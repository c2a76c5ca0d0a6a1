package server

import (
	"context"

	"crowdpick/internal/model"
)

func (s *Server) listSources(ctx context.Context, _ model.Caller, _ model.Page) (model.List[model.Source], error) {
	return s.loaded.Load().catalog.Sources(ctx), nil
}

func (s *Server) source(ctx context.Context, _ model.Caller, ref model.SourceRef) (model.Source, error) {
	return s.loaded.Load().catalog.Source(ctx, ref.QuotaCode)
}

func (s *Server) listExclusions(context.Context, model.Caller, model.Page) (model.List[model.ExclusionList], error) {
	return s.rules.ExclusionLists(), nil
}
