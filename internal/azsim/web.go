package azsim

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

const (
	sessionCookie = "azkaban.browser.session.id"
	maxBody       = 10 << 20
	loginPage     = `<!DOCTYPE html><html><head><title>Azkaban (simulated)</title></head><body><form id="login-form"></form></body></html>`
)

// object is a JSON reply.
type object map[string]any

func failure(format string, args ...any) object { return object{"error": fmt.Sprintf(format, args...)} }

// answer is a reply of JSON or of text. Azkaban's status is 200 unless one is given.
type answer struct {
	status int
	json   object
	text   string
	cookie string
	fault  submitFault
}

// exception is what an uncaught servlet exception looks like.
func exception(why string) answer {
	return answer{status: http.StatusInternalServerError, text: "<html><body><h2>HTTP ERROR 500</h2><pre>" + why + "</pre></body></html>"}
}

// required lists each call's parameters. Those in numeric must be numbers.
var (
	required = map[string][]string{
		"executeFlow": {"project", "flow"}, "getRunning": {"project", "flow"},
		"fetchexecflow": {"execid"}, "flowInfo": {"execid"}, "cancelFlow": {"execid"},
		"fetchExecJobLogs":    {"execid", "jobId", "offset", "length"},
		"fetchFlowExecutions": {"project", "flow", "start", "length"},
		"fetchprojectflows":   {"project"}, "create": {"name", "description"},
	}
	numeric = map[string]bool{"execid": true, "offset": true, "length": true, "start": true}
)

func number(r *http.Request, name string) int {
	n, _ := strconv.Atoi(r.FormValue(name))
	return n
}

func isUpload(r *http.Request) bool {
	return r.Method == http.MethodPost && strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/")
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	err := r.ParseForm()
	if isUpload(r) {
		err = r.ParseMultipartForm(maxBody)
	}
	reply := exception("Form too large or malformed")
	if err == nil {
		s.locked(func() { reply = s.admit(r) })
	}
	if reply.fault.hold != nil {
		select {
		case <-reply.fault.hold:
		case <-r.Context().Done():
		}
	}
	if reply.fault.loseRequest || reply.fault.loseReply {
		panic(http.ErrAbortHandler)
	}
	if reply.cookie != "" {
		http.SetCookie(w, &http.Cookie{Name: sessionCookie, Value: reply.cookie, Path: "/"})
	}
	if reply.json != nil {
		w.Header().Set("Content-Type", "application/json")
		text, _ := json.MarshalIndent(reply.json, "", "  ")
		reply.text = string(text)
	}
	w.WriteHeader(cmp.Or(reply.status, http.StatusOK))
	_, _ = io.WriteString(w, reply.text)
}

// admit turns away a request without a live session, before any handler runs.
func (s *Server) admit(r *http.Request) answer {
	post, session := r.Method == http.MethodPost, r.FormValue("session.id")
	if cookie, err := r.Cookie(sessionCookie); err == nil {
		session = cookie.Value
	}
	switch {
	case post && strings.Contains(r.URL.RawQuery, "password="):
		return answer{text: "Login error. Must pass username and password in request body"}
	case post && r.FormValue("action") == "login":
		return s.login(r)
	case s.sessions[session]:
		return s.route(r)
	case isUpload(r):
		return answer{text: "Login error. Need username and password"}
	case !post && r.Form.Has("ajax"):
		return answer{json: failure("session")}
	case post && r.Header.Get("X-Requested-With") == "XMLHttpRequest":
		return answer{text: `{"status":"error","message":"Invalid Session. Need to re-login","action":"login"}`}
	}
	return answer{text: loginPage}
}

func (s *Server) login(r *http.Request) answer {
	s.calls["login"]++
	if !r.Form.Has("username") || !r.Form.Has("password") {
		return answer{json: failure("Incorrect Login.")}
	}
	if r.FormValue("username") != s.options.User || r.FormValue("password") != s.options.Password {
		return answer{json: failure("Incorrect Login. Username/Password not found.")}
	}
	session := rand.Text()
	s.sessions[session] = true
	return answer{json: object{"status": "success", "session.id": session}, cookie: session}
}

func (s *Server) route(r *http.Request) answer {
	call := cmp.Or(r.FormValue("ajax"), r.FormValue("action"))
	s.calls[call]++
	for _, name := range required[call] {
		if _, err := strconv.Atoi(r.FormValue(name)); !r.Form.Has(name) || numeric[name] && err != nil {
			return exception("Missing or malformed parameter " + name)
		}
	}
	switch r.URL.Path + " " + call {
	case "/executor executeFlow":
		reply := answer{fault: s.faults.next}
		s.faults.next = submitFault{}
		if !reply.fault.loseRequest {
			reply.json = s.executeFlow(r)
		}
		return reply
	case "/executor getRunning":
		return answer{json: s.getRunning(r)}
	case "/executor fetchexecflow", "/executor flowInfo", "/executor cancelFlow", "/executor fetchExecJobLogs":
		return answer{json: s.aboutRun(call, r)}
	case "/manager fetchFlowExecutions", "/manager fetchprojectflows":
		return answer{json: s.aboutProject(call, r)}
	case "/manager create":
		return answer{json: s.create(r.FormValue("name"), r.FormValue("description"))}
	case "/manager upload":
		return s.upload(r)
	}
	return answer{status: http.StatusNotFound, text: "The simulator does not have this call."}
}
