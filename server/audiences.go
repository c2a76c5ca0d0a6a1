package server

import (
	"io"
	"net/http"
	"strconv"
	"sync"

	"crowdpick/internal/model"
)

// answers spares each lookup its buffer.
var answers = sync.Pool{New: func() any { return new([]byte) }}

func (s *Server) lookup(w http.ResponseWriter, r *http.Request, _ model.Caller) (err error) {
	var ref model.ProfileRef
	if err := readRequest(w, r, &ref); err != nil {
		return err
	}
	answer := answers.Get().(*[]byte)
	defer answers.Put(answer)
	if *answer, err = s.audiences.Lookup((*answer)[:0], ref); err != nil {
		return err
	}
	w.Header().Set("Content-Length", strconv.Itoa(len(*answer)))
	_, _ = beginJSON(w).Write(*answer) // It fails only if the caller has left.
	return nil
}

func (s *Server) lookupMany(w http.ResponseWriter, r *http.Request, _ model.Caller) error {
	var request model.LookupRequest
	if err := readRequest(w, r, &request); err != nil {
		return err
	}
	return s.audiences.LookupMany(request, func() io.Writer { return beginJSON(w) })
}
