package server

import (
	"context"
	"io"
	"mime"
	"net/http"

	"crowdpick/internal/model"
)

func (s *Server) listPackages(_ context.Context, _ model.Caller, filter model.PackageFilter) (model.List[model.Package], error) {
	return s.packs.List(filter)
}

func (s *Server) pack(_ context.Context, _ model.Caller, ref model.PackageRef) (model.Package, error) {
	return s.packs.Package(ref.PackageCode)
}

func (s *Server) setPriority(_ context.Context, caller model.Caller, request model.SetPriority) (model.Package, error) {
	return s.packs.SetPriority(caller, request)
}

// onPackage serves a step that needs nothing but the package's code.
func onPackage(step func(by string, code model.PackageCode) (model.Package, error)) endpoint[model.PackageRef, model.Package] {
	return func(_ context.Context, caller model.Caller, ref model.PackageRef) (model.Package, error) {
		return step(caller.Name, ref.PackageCode)
	}
}

func (s *Server) download(w http.ResponseWriter, r *http.Request, caller model.Caller) error {
	var ref model.PackageRef
	if err := readRequest(w, r, &ref); err != nil {
		return err
	}
	content, err := s.packs.Download(r.Context(), caller, ref.PackageCode)
	if err != nil {
		return err
	}
	defer content.Close()
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": string(ref.PackageCode) + ".csv"}))
	if _, err := io.Copy(w, content); err != nil {
		// The status is sent, so only a broken connection can tell the caller that the copy is not whole.
		s.log.Warn("a download broke off", "package", ref.PackageCode, "cause", err)
		panic(http.ErrAbortHandler)
	}
	return nil
}
