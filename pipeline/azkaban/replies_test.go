package azkaban

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

const (
	password = "pass+word &=1"
	accepted = `{"project":"p","flow":"f","message":"Execution queued successfully with exec id 7","execid":7}`
)

func clientOf(url, secret string) *Client {
	return New(config.Azkaban{URL: url, User: "ops", Password: config.Secret(secret), Timeout: config.Duration{Duration: time.Minute}})
}

// scripted logs anyone in, as sid-1, sid-2 and so on, and leaves the rest to handle.
func scripted(t *testing.T, handle http.HandlerFunc) (*Client, *atomic.Int32) {
	var logins atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost || r.URL.RawQuery != "" || len(r.Cookies()) > 0 {
			t.Errorf("%s %s with cookies %v; want a POST with no query and no cookie", r.Method, r.URL, r.Cookies())
		}
		if r.FormValue("action") != "login" {
			handle(w, r)
			return
		}
		session := fmt.Sprint("sid-", logins.Add(1))
		http.SetCookie(w, &http.Cookie{Name: "azkaban.browser.session.id", Value: session})
		fmt.Fprintf(w, `{"status":"success","session.id":%q}`, session)
	}))
	t.Cleanup(server.Close)
	return clientOf(server.URL, password), &logins
}

func saying(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/oauth")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// kind sums an error up as its callers see it.
func kind(err error) string {
	failure, isFailure := errors.AsType[*model.Failure](err)
	switch {
	case err == nil:
		return "nil"
	case errors.Is(err, ErrUnsure) && !isFailure:
		return "unsure"
	case !isFailure:
		return "other"
	case failure.Passing:
		return "passing " + string(failure.Code)
	}
	return "lasting " + string(failure.Code)
}

func expect(t *testing.T, what string, err error, want string, parts ...string) {
	t.Helper()
	if kind(err) != want {
		t.Fatalf("%s: got %s (%v), want %s", what, kind(err), err, want)
	}
	text := fmt.Sprint(err)
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s: %q lacks %q", what, text, part)
		}
	}
	if strings.Contains(text, password) || strings.Contains(text, "sid-") {
		t.Errorf("%s: %q holds a secret", what, text)
	}
}

func TestEveryReplyToASubmit(t *testing.T) {
	const busy, refused, down = "passing azkaban.busy", "lasting azkaban.refused", "passing azkaban.down"
	for _, c := range []struct {
		status           int
		body, want, says string
		id               model.ExecID
	}{
		{body: accepted, want: "nil", id: 7},
		{body: `{"execid":3,"message":"Flow f is already running with exec id 1,2. Will execute concurrently. \nExecution submitted successfully with exec id 3"}`, want: "nil", id: 3},
		{body: `{"error":"Error submitting flow f. Dispatch failed","execid":9}`, want: "nil", id: 9},
		{body: `{"error":"Error submitting flow f. Flow f is already running. Skipping execution.","execid":-1}`, want: busy, says: "already running"},
		{body: `{"error":"Error submitting flow f. Flow f has more than 30 concurrent runs. Skipping","execid":-1}`, want: busy, says: "30 concurrent"},
		{body: `{"message":"Flow f for project p is locked.","execid":-1}`, want: busy, says: "locked"},
		{body: `{"message":"Failed to submit f for project p. Azkaban has overrun its webserver queue capacity","execid":-1}`, want: busy, says: "capacity"},
		{body: `{"execid":-1}`, want: busy},
		{body: `{"project":"p","error":"Project 'p' doesn't exist."}`, want: refused, says: "EXECUTE"},
		{body: `{"error":"Flow 'f' cannot be found in project azkaban.project.Project@1f"}`, want: refused, says: "azkaban install"},
		{body: `{"error":"Error parsing flow options: bad"}`, want: refused, says: "options: bad"},
		{body: `{"error":"Error submitting flow f. Table doesn't exist"}`, want: "unsure"},
		{body: `{"error":"Error submitting flow f. For sid-1 and ` + password + `","execid":-1}`, want: "unsure", says: "For *** and ***"},
		{body: `{}`, want: "unsure"},
		{body: ``, want: "unsure"},
		{body: accepted[:40], want: "unsure"},
		{body: `<html>Down for maintenance</html>`, want: "unsure"},
		{body: accepted + strings.Repeat(" ", maxReply), want: "unsure", says: "16 MiB"},
		{status: 500, body: `<html>at LoginAbstractAzkabanServlet: sid-1</html>`, want: "unsure", says: "HTTP 500"},
		{status: 504, want: "unsure", says: "HTTP 504"},
		{status: 404, body: "not here", want: down, says: "azkaban.url"},
	} {
		var sent atomic.Int32
		client, _ := scripted(t, func(w http.ResponseWriter, r *http.Request) {
			sent.Add(1)
			saying(cmp.Or(c.status, 200), c.body)(w, r)
		})
		id, err := client.Submit(t.Context(), "p", "f", nil)
		what := fmt.Sprintf("%d %.90s", c.status, c.body)
		expect(t, what, err, c.want, c.says)
		if id != c.id || sent.Load() != 1 {
			t.Errorf("%s: id %d after %d requests, want %d after one", what, id, sent.Load(), c.id)
		}
	}
}

func TestPasswordThatIsAWordOfTheReply(t *testing.T) {
	client, _ := scripted(t, saying(200, `{"error":"Project 'p' doesn't exist."}`))
	client.cfg.Password = "exist"
	_, err := client.Submit(t.Context(), "p", "f", nil)
	expect(t, "submit", err, "lasting azkaban.refused")
}

func TestEveryFormOfADeadSession(t *testing.T) {
	for name, dead := range map[string]http.HandlerFunc{
		"ajax":     saying(200, `{ "error" : "session" }`),
		"xhr":      saying(200, `{"status":"error","message":"Invalid Session. Need to re-login","action":"login"}`),
		"page":     saying(200, "\n<!DOCTYPE html>\n<html><form id=\"login-form\"></form></html>"),
		"upload":   saying(200, "Login error. Need username and password"),
		"redirect": saying(302, ""),
	} {
		var sent atomic.Int32
		client, logins := scripted(t, func(w http.ResponseWriter, r *http.Request) {
			if sent.Add(1); r.FormValue("session.id") == "sid-1" {
				dead(w, r)
			} else {
				saying(200, accepted)(w, r)
			}
		})
		if id, err := client.Submit(t.Context(), "p", "f", nil); id != 7 || err != nil || logins.Load() != 2 || sent.Load() != 2 {
			t.Errorf("%s: id %d, %v, after %d logins and %d requests", name, id, err, logins.Load(), sent.Load())
		}

		client, logins = scripted(t, dead)
		_, err := client.Submit(t.Context(), "p", "f", nil)
		expect(t, name+" every time", err, "passing azkaban.login")
		if logins.Load() != 2 {
			t.Errorf("%s every time: %d logins, want 2", name, logins.Load())
		}
	}
}

func TestFailedLoginLeavesNoDoubtAboutASubmit(t *testing.T) {
	for want, handlers := range map[string][]http.HandlerFunc{
		"passing azkaban.login": {
			saying(200, `{"error":"Incorrect Login. Username/Password not found."}`),
			saying(200, `{"error":"Potential DDoS found, the number of sessions for this user and IP reached allowed limit (5)."}`),
			saying(200, `{"error":"no such password: `+password+`"}`),
			saying(200, `{"status":"success"}`),
		},
		"passing azkaban.down": {saying(502, "Bad gateway"), saying(302, ""), func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }},
	} {
		for i, handler := range handlers {
			server := httptest.NewServer(handler)
			_, err := clientOf(server.URL, password).Submit(t.Context(), "p", "f", nil)
			expect(t, fmt.Sprint("reply ", i), err, want)
			server.Close()
		}
	}
}

func TestOnlyFourStatusesAreFinal(t *testing.T) {
	for want, words := range map[bool]string{
		true:  "SUCCEEDED FAILED KILLED EXECUTION_STOPPED",
		false: "READY DISPATCHING PREPARING QUEUED RUNNING PAUSED KILLING FAILED_FINISHING",
	} {
		for word := range strings.FieldsSeq(words) {
			client, _ := scripted(t, saying(200, `{"execid":4,"status":"`+word+`","nodes":[]}`))
			if status, err := client.Status(t.Context(), 4); err != nil || string(status) != word || status.Final() != want {
				t.Errorf("%s: got %s, final %t, %v", word, status, status.Final(), err)
			}
		}
	}
}

func TestMissingRightsAndUploadFaults(t *testing.T) {
	client, _ := scripted(t, saying(200, `{"error":"User 'ops' doesn't have EXECUTE permissions on p"}`))
	expect(t, "cancel", client.Cancel(t.Context(), 4), "lasting azkaban.refused", "EXECUTE")
	client, _ = scripted(t, saying(200, `{"error":"Permission denied. Need READ access."}`))
	_, err := client.Find(t.Context(), "p", "f", "k", "v", time.Now())
	expect(t, "find", err, "lasting azkaban.refused", "READ")
	for _, status := range []int{400, 403, 410, 500} {
		client, _ = scripted(t, func(w http.ResponseWriter, r *http.Request) {
			if r.FormValue("ajax") == "upload" {
				saying(status, `{"error":"Installation Failed."}`)(w, r)
			} else {
				saying(200, `{"status":"error","message":"Project already exists."}`)(w, r)
			}
		})
		expect(t, "install", client.Install(t.Context(), "p", "f", "run"), "lasting azkaban.refused", "Installation Failed.")
	}
}

func TestLogTailChoosesTheTellingJob(t *testing.T) {
	for want, nodes := range map[string]string{
		"b": `{"id":"a","status":"SUCCEEDED","startTime":9},{"id":"b","status":"FAILED","startTime":2}`,
		"c": `{"id":"a","status":"SUCCEEDED","startTime":1},{"id":"c","status":"KILLED","startTime":2},{"id":"d","status":"CANCELLED","startTime":3}`,
		"":  `{"id":"a","status":"READY","startTime":-1}`,
	} {
		client, _ := scripted(t, func(w http.ResponseWriter, r *http.Request) {
			switch r.FormValue("offset") {
			case "":
				fmt.Fprintf(w, `{"status":"KILLED","nodes":[%s]}`, nodes)
			case "0":
				fmt.Fprintf(w, `{"data":%q,"offset":0,"length":1}`, r.FormValue("jobId"))
			default:
				fmt.Fprint(w, `{"data":"","offset":1,"length":0}`)
			}
		})
		if got, err := client.LogTail(t.Context(), 4, 100); got != want || err != nil {
			t.Errorf("got the log of %q, %v; want that of %q", got, err, want)
		}
	}
}
