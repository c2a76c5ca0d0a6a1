// Package azkaban is a client of Azkaban's AJAX API. Nearly every failure there
// is an HTTP 200, so a reply is judged by its body.
package azkaban

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/turns"
)

// The codes of this package's failures.
const (
	// CodeDown is for no reply, or one that is not Azkaban's.
	CodeDown  model.FailureCode = "azkaban.down"
	CodeLogin model.FailureCode = "azkaban.login"
	// CodeBusy is for a full queue, a locked flow or too many runs.
	CodeBusy    model.FailureCode = "azkaban.busy"
	CodeRefused model.FailureCode = "azkaban.refused"
)

const (
	executorPath = "/executor"
	managerPath  = "/manager"
	// maxForm is Azkaban's limit on a request. A reply can hold what a request held.
	maxForm  = 10 << 20
	maxReply = 16 << 20
	// maxQuote is how many characters of Azkaban's words go into an error.
	maxQuote = 300
)

// Client calls one Azkaban server. It is safe for concurrent use, and logs in when it must.
type Client struct {
	cfg  config.Azkaban
	http *http.Client
	// turn guards session. It is a channel so that waiting for another's login can be cancelled.
	turn    turns.Limit
	session string
}

// New makes a client, without calling the server.
func New(cfg config.Azkaban) *Client {
	return &Client{cfg: cfg, turn: make(turns.Limit, 1), http: &http.Client{
		// On a kept connection that has gone stale, a submit that never arrived looks like one whose reply was lost.
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
		Timeout:   cfg.Timeout.Duration,
		// There is no cookie jar either: a stale cookie would beat a good session.id.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// encoder makes a request's body around a session's id.
type encoder func(session string) (contentType string, body io.Reader)

func form(values url.Values) encoder {
	return func(session string) (string, io.Reader) {
		text := values.Encode()
		if session != "" {
			text += "&session.id=" + url.QueryEscape(session)
		}
		return "application/x-www-form-urlencoded", strings.NewReader(text)
	}
}

// reply is what the server sent.
type reply struct {
	status int
	body   []byte
}

// verdict is the part that any JSON reply may have.
type verdict struct {
	Error   string `json:"error"`
	Status  string `json:"status"`
	Message string `json:"message"`
	Action  string `json:"action"`
	// whole is the error or message as it came. It is judged and never shown, since a password may be a word in it.
	whole string
}

func (v verdict) mentions(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(v.whole, word) })
}

func (v verdict) why() string { return cmp.Or(v.Error, v.Message, "it gave no reason") }

// unanswered marks the failure of a request that Azkaban may have acted on.
type unanswered struct{ error }

func (u unanswered) Unwrap() error { return u.error }

// call sends a request within a session, and decodes its reply into result.
// A dead session is refused before any handler runs, so sending again repeats nothing.
func (c *Client) call(ctx context.Context, path string, encode encoder, result any) (verdict, error) {
	session := ""
	for range 2 {
		var err error
		if session, err = c.sessionAfter(ctx, session); err != nil {
			return verdict{}, err
		}
		got, err := c.post(ctx, path, encode, session)
		if err != nil {
			return verdict{}, err
		}
		if !got.sessionIsDead() {
			said, err := got.decode(result)
			said.whole = cmp.Or(said.Error, said.Message)
			said.Error, said.Message = c.quote(said.Error, session), c.quote(said.Message, session)
			return said, err
		}
	}
	return verdict{}, model.Passing(CodeLogin, errors.New("the session was refused straight after a login; if azkaban.url is a proxy, it must keep to one Azkaban server and not redirect"))
}

func (c *Client) post(ctx context.Context, path string, encode encoder, session string) (reply, error) {
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	got, err := c.exchange(ctx, path, encode, session)
	if err == nil {
		return got, nil
	}
	err = fmt.Errorf("no reply from Azkaban: %w", err)
	if connected.Load() {
		err = unanswered{err}
	}
	return reply{}, model.Passing(CodeDown, err)
}

// exchange always posts, because Azkaban logs query strings.
func (c *Client) exchange(ctx context.Context, path string, encode encoder, session string) (reply, error) {
	contentType, body := encode(session)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimRight(c.cfg.URL, "/")+path, body)
	if err != nil {
		return reply{}, err
	}
	request.Header.Set("Content-Type", contentType)
	request.Header.Set("X-Requested-With", "XMLHttpRequest")
	response, err := c.http.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxReply+1))
	if len(data) > maxReply {
		err = fmt.Errorf("it sent more than %d MiB", maxReply>>20)
	}
	return reply{response.StatusCode, data}, err
}

// decode never quotes a body that is not JSON: an error page may echo the request.
func (r reply) decode(result any) (verdict, error) {
	var said verdict
	err := json.Unmarshal(r.body, &said)
	if err == nil && result != nil {
		err = json.Unmarshal(r.body, result)
	}
	if err == nil && (r.status == http.StatusOK || said.Error != "") {
		return said, nil
	}
	err = fmt.Errorf("the reply (HTTP %d) is not one of Azkaban's; check azkaban.url and Azkaban's own log", r.status)
	if r.status < http.StatusMultipleChoices || r.status >= http.StatusInternalServerError {
		err = unanswered{err}
	}
	return verdict{}, model.Passing(CodeDown, err)
}

// quote makes Azkaban's words fit for an error: one short line without secrets.
func (c *Client) quote(text, session string) string {
	for _, secret := range []string{session, string(c.cfg.Password)} {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return model.Shorten(strings.Join(strings.Fields(text), " "), maxQuote)
}

func refused(format string, args ...any) error {
	return model.Lasting(CodeRefused, fmt.Errorf(format, args...))
}
