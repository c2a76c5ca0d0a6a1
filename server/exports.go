package server

import (
	"cmp"
	"fmt"
	"io"
	"net/http"

	"crowdpick/internal/model"
)

func (s *Server) exportDetails(w http.ResponseWriter, r *http.Request, caller model.Caller) error {
	var request model.ExportRequest
	if err := readRequest(w, r, &request); err != nil {
		return err
	}
	return s.sendFile(w, fmt.Sprint("push-", request.PushID), cmp.Or(request.Format, model.FormatCSV), func(begin func() io.Writer) error {
		return s.pushes.Export(r.Context(), caller, request, begin)
	})
}

func (s *Server) exportDropped(w http.ResponseWriter, r *http.Request, caller model.Caller) error {
	var request model.DroppedExport
	if err := readRequest(w, r, &request); err != nil {
		return err
	}
	return s.sendFile(w, fmt.Sprint("run-", request.RunID), cmp.Or(request.Format, model.FormatCSV), func(begin func() io.Writer) error {
		return s.hourly.Export(r.Context(), caller, request, begin)
	})
}
