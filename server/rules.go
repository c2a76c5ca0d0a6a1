package server

import (
	"context"

	"crowdpick/internal/model"
)

func (s *Server) listRules(_ context.Context, caller model.Caller, filter model.RuleFilter) (model.List[model.Rule], error) {
	return s.rules.List(caller, filter)
}

func (s *Server) rule(_ context.Context, caller model.Caller, ref model.RuleVersionRef) (model.Rule, error) {
	return s.rules.Rule(caller, ref)
}

func (s *Server) ruleVersions(_ context.Context, caller model.Caller, page model.RulePage) (model.List[model.Rule], error) {
	return s.rules.Versions(caller, page)
}

func (s *Server) deleteRule(_ context.Context, caller model.Caller, ref model.RuleRef) (model.Rule, error) {
	return s.store.DeleteRule(caller.Name, ref.RuleID)
}

func (s *Server) generate(_ context.Context, caller model.Caller, request model.Generate) (model.Package, error) {
	return s.rules.Generate(caller, request)
}
