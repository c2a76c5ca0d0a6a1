package server

import (
	"cmp"
	"net/http"

	"crowdpick/internal/model"
	"crowdpick/internal/strictjson"
)

const callbackPath = "/api/package/callback"

// serveLoosely is serve for what other systems report, in which a field of their own is no fault.
func serveLoosely[Request, Reply any](do endpoint[Request, Reply]) handler {
	h := byHand[Request, Reply](func(w http.ResponseWriter, r *http.Request, caller model.Caller) error {
		body, err := readBody(w, r)
		if err != nil {
			return err
		}
		var request Request
		if err := strictjson.DecodeLoosely(body, &request); err != nil {
			return err
		}
		return answer(w, r, caller, do, request)
	})
	h.loose = true
	return h
}

// callbackURL is where executors report: server.public_url, or else the address that serves them.
func (s *Server) callbackURL() string {
	return s.publicURL() + callbackPath
}

func (s *Server) publicURL() string { return cmp.Or(s.config.Get().Server.PublicURL, s.CallbackURL()) }

// CallbackURL is where the routes of executors are served.
func (s *Server) CallbackURL() string {
	return s.config.Get().Server.URLOf(s.addresses[len(s.addresses)-1].String())
}
