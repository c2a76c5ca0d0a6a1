package server

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"crowdpick/internal/model"
)

// answers spares each lookup its buffer.
var answers = sync.Pool{New: func() any { return new([]byte) }}

// plainRef reads the usual query, of one id that needs no decoding, without reflection.
func plainRef(query string) (model.ProfileRef, bool) {
	switch name, id, _ := strings.Cut(query, "="); {
	case strings.ContainsAny(id, "&;%+"):
	case name == model.ProfileKey:
		return model.ProfileRef{UserID: id}, true
	case name == model.ProfileDevice:
		return model.ProfileRef{DID: id}, true
	}
	return model.ProfileRef{}, false
}

func (s *Server) lookup(w http.ResponseWriter, r *http.Request, _ model.Caller) (err error) {
	ref, plain := plainRef(r.URL.RawQuery)
	if !plain {
		if err := readRequest(w, r, &ref); err != nil {
			return err
		}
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
