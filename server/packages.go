package server

import (
	"cmp"
	"context"
	"io"
	"maps"
	"mime"
	"net/http"
	"slices"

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

var contentTypes = map[model.FileFormat]string{
	model.FormatCSV:  "text/csv; charset=utf-8",
	model.FormatXLSX: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}

func (s *Server) download(w http.ResponseWriter, r *http.Request, caller model.Caller) error {
	var request model.DownloadRequest
	if err := readRequest(w, r, &request); err != nil {
		return err
	}
	code, format, write := request.PackageCode, cmp.Or(request.Format, model.FormatCSV), s.writeCSV
	if format == model.FormatXLSX {
		write = s.packs.Workbook
	}
	return s.sendFile(w, string(code), format, func(begin func() io.Writer) error { return write(r.Context(), caller, code, begin) })
}

// sendFile answers with what write writes once it has called begin.
func (s *Server) sendFile(w http.ResponseWriter, name string, format model.FileFormat, write func(begin func() io.Writer) error) error {
	if err := model.OneOf("format", "format", format, slices.Sorted(maps.Keys(contentTypes))); err != nil {
		return err
	}
	return s.sendAs(w, name+"."+string(format), contentTypes[format], write)
}

func (s *Server) sendAs(w http.ResponseWriter, name, contentType string, write func(begin func() io.Writer) error) error {
	begun := false
	err := write(func() io.Writer {
		begun = true
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
		return w
	})
	if err != nil && begun {
		// The status is sent, so only a broken connection can tell the caller that the copy is not whole.
		s.log.Warn("a download broke off", "file", name, "cause", err)
		panic(http.ErrAbortHandler)
	}
	return err
}

func (s *Server) writeCSV(ctx context.Context, caller model.Caller, code model.PackageCode, begin func() io.Writer) error {
	content, err := s.packs.Download(ctx, caller, code)
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(begin(), content)
	return err
}
