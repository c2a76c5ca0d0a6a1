package server

import (
	"net/http"

	"crowdpick/internal/model"
	"crowdpick/pipeline/intake"
)

func (s *Server) intakeRoutes() []route {
	files := intake.New(s.picker)
	return []route{
		{post, "/api/packageManager/uploadPackage", operator, uploadPackage(files)},
		{post, "/api/packageManager/saveByUpload", operator, serve(files.Save)},
		{post, "/api/packageManager/receive", anyone, s.handingIn(serve(files.Receive))},
		{post, "/api/ruleManager/outGenerate", anyone, s.handingIn(serve(s.rules.OutGenerate))},
	}
}

// handingIn admits executors as well as operators, which no one role of a route can say.
func (s *Server) handingIn(handle handler) handler {
	return func(w http.ResponseWriter, r *http.Request, _ model.Caller) error {
		caller, err := s.tokens.admit(r, operator)
		if err != nil && caller.Role != model.RoleExecutor || model.CodeOf(err) == model.CodeUnauthorized {
			return err
		}
		return handle(w, r, caller)
	}
}
