package server

import (
	_ "embed"
	"errors"
	"html/template"
	"net/http"
	"strings"

	"crowdpick/internal/model"
	"crowdpick/pipeline/unsubscribe"
)

// uploadUnsubscribes takes the file as the body, and its options from the query.
func (s *Server) uploadUnsubscribes(w http.ResponseWriter, r *http.Request, caller model.Caller) error {
	var options model.UnsubscribeUpload
	if err := readQuery(r, &options); err != nil {
		return err
	}
	if strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
		return model.Errorf(model.CodeInvalid, "the body is a form; send the file itself, as curl --data-binary @list.csv does")
	}
	if r.ContentLength > model.MaxUnsubscribeListBytes {
		return errListTooLarge
	}
	list, err := s.unsubscribes.Upload(r.Context(), caller, options, http.MaxBytesReader(w, r.Body, model.MaxUnsubscribeListBytes))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return errListTooLarge
	} else if err == nil {
		writeJSON(w, http.StatusOK, list)
	}
	return err
}

var errListTooLarge = model.Errorf(model.CodeTooLarge, "the list is over the limit of %d MiB; split it, or keep it in a table", model.MaxUnsubscribeListBytes>>20)

//go:embed unsubscribe.html
var linkPageText string

var linkPageTemplate = template.Must(template.New("").Parse(linkPageText))

// linkPage is what the person who follows a link sees.
type linkPage struct {
	Chinese bool
	// Who is masked, since a mail may be forwarded.
	Who                        string
	Type                       model.MessageType
	Test, Done, Broken, Failed bool
}

// linkQuery describes unsubscribe.LinkParameter. It is not decoded strictly, since mail programs add parameters of their own.
type linkQuery struct {
	Signed string `query:"t"`
}

// confirmUnsubscribe changes nothing, as mail scanners open every link.
func (s *Server) confirmUnsubscribe(w http.ResponseWriter, r *http.Request, _ model.Caller) error {
	link, err := s.unsubscribes.Open(r.URL.Query().Get(unsubscribe.LinkParameter))
	s.showLink(w, link, linkPage{Broken: err != nil})
	return nil
}

// followUnsubscribe answers the page's buttons, and a mail program's one click, which gets no redirect (RFC 8058).
func (s *Server) followUnsubscribe(w http.ResponseWriter, r *http.Request, _ model.Caller) error {
	link, err := s.unsubscribes.Open(r.URL.Query().Get(unsubscribe.LinkParameter))
	if err != nil {
		s.showLink(w, link, linkPage{Broken: true})
		return nil //nolint:nilerr // The page says so.
	}
	if r.Body = http.MaxBytesReader(w, r.Body, maxFormValueBytes); r.PostFormValue("scope") == "all" {
		link.Type = ""
	}
	if err = s.unsubscribes.Follow(link); err != nil {
		s.log.Error("an unsubscribe was not recorded", "cause", err)
	}
	s.showLink(w, link, linkPage{Done: err == nil, Failed: err != nil})
	return nil
}

func (s *Server) showLink(w http.ResponseWriter, link unsubscribe.Link, page linkPage) {
	page.Chinese, page.Who, page.Type, page.Test = s.config.Get().Language == model.Chinese, model.MaskPerson(link.Value), link.Type, link.Value == ""
	header := w.Header()
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'")
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "no-referrer")
	if page.Broken {
		w.WriteHeader(http.StatusNotFound)
	} else if page.Failed {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	_ = linkPageTemplate.Execute(w, page) // It fails only if the person has left.
}
