package server

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"

	"crowdpick/internal/model"
	"crowdpick/internal/params"
	"crowdpick/internal/strictjson"
)

const maxBodyBytes = 8 << 20

// endpoint is a route that takes one value and gives one.
type endpoint[Request, Reply any] func(ctx context.Context, caller model.Caller, request Request) (Reply, error)

// serve reads the request from the query of a GET or the body of a POST, and answers in JSON.
func serve[Request, Reply any](do endpoint[Request, Reply]) handler {
	return byHand[Request, Reply](func(w http.ResponseWriter, r *http.Request, caller model.Caller) error {
		var request Request
		if err := readRequest(w, r, &request); err != nil {
			return err
		}
		return answer(w, r, caller, do, request)
	})
}

func answer[Request, Reply any](w http.ResponseWriter, r *http.Request, caller model.Caller, do endpoint[Request, Reply], request Request) error {
	reply, err := do(r.Context(), caller, request)
	if err == nil {
		writeJSON(w, http.StatusOK, reply)
	}
	return err
}

// readQuery refuses the pairs that URL.Query would leave out.
func readQuery(r *http.Request, request any) error {
	values, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return model.Errorf(model.CodeInvalid, "the query cannot be read: %v; percent-encode its values", err)
	}
	return params.Decode(values, request)
}

func readRequest(w http.ResponseWriter, r *http.Request, request any) error {
	if r.Method == http.MethodGet {
		return readQuery(r, request)
	} else if r.URL.RawQuery != "" {
		return model.Errorf(model.CodeInvalid, "a POST takes no query parameters; put them in its JSON body")
	}
	body, err := readBody(w, r)
	if err != nil {
		return err
	}
	return strictjson.Decode("", body, request)
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	tooLarge := model.Errorf(model.CodeTooLarge, "the body is over the limit of %d MiB; send less at once", maxBodyBytes>>20)
	if r.ContentLength > maxBodyBytes {
		return nil, tooLarge
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, tooLarge
	} else if err != nil {
		return nil, model.Errorf(model.CodeInvalid, "the body did not arrive whole: %v", err)
	}
	return body, nil
}

func beginJSON(w http.ResponseWriter) http.ResponseWriter {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	return w
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	beginJSON(w).WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It fails only if the caller has left.
}

// refuse answers with the one error shape. A fault of an outside system is a 503.
func (s *Server) refuse(w http.ResponseWriter, r *http.Request, err error) {
	refusal, known := errors.AsType[*model.Error](err)
	if _, outside := errors.AsType[*model.Failure](err); outside {
		refusal = model.Errorf(model.CodeUnavailable, "%v", err)
	} else if !known && r.Context().Err() != nil {
		refusal = model.Errorf(model.CodeUnavailable, "the request was broken off, as the server is stopping; send it again")
	} else if !known {
		s.log.Error("a request failed", "path", r.URL.Path, "cause", err)
		refusal = model.Errorf(model.CodeInternal, "%v", err)
	}
	s.refusals.Add(1, string(refusal.Code))
	if refusal.Code == model.CodeUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	writeJSON(w, refusal.Code.HTTPStatus(), model.ErrorBody{Error: refusal})
}
