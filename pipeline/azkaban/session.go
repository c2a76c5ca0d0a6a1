package azkaban

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"crowdpick/internal/model"
)

// sessionAfter gives a session other than the dead one. Callers who found the same one dead share one login.
func (c *Client) sessionAfter(ctx context.Context, dead string) (session string, err error) {
	if c.turn.Take(ctx) != nil {
		return "", model.Passing(CodeDown, fmt.Errorf("waiting for a login: %w", ctx.Err()))
	}
	defer c.turn.Release()
	if c.session == "" || c.session == dead {
		c.session, err = c.login(ctx)
	}
	return c.session, err
}

func (c *Client) login(ctx context.Context) (string, error) {
	var result struct {
		Session string `json:"session.id"`
	}
	var said verdict
	got, err := c.post(ctx, "/", form(url.Values{"action": {"login"}, "username": {c.cfg.User}, "password": {string(c.cfg.Password)}}), "")
	if err == nil {
		said, err = got.decode(&result)
	}
	// A login without an answer leaves no doubt about the request that waited for it.
	if lost, ok := errors.AsType[unanswered](err); ok {
		return "", model.Passing(CodeDown, lost.error)
	}
	if err != nil {
		return "", err
	}
	if said.Error != "" || result.Session == "" {
		why := c.quote(said.why(), result.Session)
		return "", model.Passing(CodeLogin, fmt.Errorf("the login as %s was refused (%s); check azkaban.user and azkaban.password", model.Quote(c.cfg.User), why))
	}
	return result.Session, nil
}

// sessionIsDead knows Azkaban's ways of saying so: two JSON bodies, a line of text, the login page, and a redirect to OAuth.
func (r reply) sessionIsDead() bool {
	if r.status != http.StatusOK {
		return r.status >= http.StatusMultipleChoices && r.status < http.StatusBadRequest
	}
	var said verdict
	if json.Unmarshal(r.body, &said) == nil {
		return said.Error == "session" || said.Status == "error" && said.Action == "login"
	}
	text := bytes.ToLower(bytes.TrimSpace(r.body))
	return bytes.HasPrefix(text, []byte("login error")) || bytes.HasPrefix(text, []byte("<")) && bytes.Contains(text, []byte("login"))
}

// Ping checks that Azkaban answers and takes our login.
func (c *Client) Ping(ctx context.Context) error {
	// Any answer within a session will do. Logging in each time would fill Azkaban's table of sessions.
	_, err := c.call(ctx, executorPath, form(about("fetchexecflow", 0)), nil)
	return err
}
