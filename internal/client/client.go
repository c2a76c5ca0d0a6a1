// Package client calls crowdpick's HTTP API. The console and the commands use nothing else.
// A refusal comes back as a *model.Error.
package client

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"crowdpick/internal/model"
	"crowdpick/internal/params"
)

// Client talks to one server with one token. It is safe for concurrent use.
type Client struct {
	server string
	token  string
	http   *http.Client
}

// New makes a client for a server given as a URL or as host:port.
func New(server, token string) *Client { return NewTrusting(server, token, nil) }

// NewTrusting is New with TLS settings in place of the machine's.
func NewTrusting(server, token string, trust *tls.Config) *Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig, transport.MaxIdleConnsPerHost = trust, transport.MaxIdleConns
	if !strings.Contains(server, "://") {
		server = "http://" + server
	}
	return &Client{server: strings.TrimRight(server, "/"), token: token, http: &http.Client{Transport: transport}}
}

// Close lets go of the connections that are kept for later calls.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Server is the URL that the client calls.
func (c *Client) Server() string { return c.server }

func get[Reply any](ctx context.Context, c *Client, path string, query any) (Reply, error) {
	return decode[Reply](c.open(ctx, path, query, nil))
}

func post[Reply any](ctx context.Context, c *Client, path string, body any) (Reply, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		var none Reply
		return none, err
	}
	header := http.Header{"Content-Type": {"application/json"}}
	return decode[Reply](c.send(ctx, http.MethodPost, path, header, bytes.NewReader(encoded)))
}

// open starts a GET. The caller closes the body.
func (c *Client) open(ctx context.Context, path string, query any, header http.Header) (io.ReadCloser, error) {
	if encoded := params.Encode(query).Encode(); encoded != "" {
		path += "?" + encoded
	}
	return c.send(ctx, http.MethodGet, path, header, nil)
}

// copyTo writes the reply of a GET to w, and fails unless all of it arrived.
func (c *Client) copyTo(ctx context.Context, w io.Writer, path string, query any) error {
	body, err := c.open(ctx, path, query, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	if _, err := io.Copy(w, body); errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the download broke off, so the copy is not whole (the server's log has the cause): %w", err)
	} else if err != nil {
		return fmt.Errorf("the copy is not whole: %w", err)
	}
	return nil
}

func (c *Client) send(ctx context.Context, method, path string, header http.Header, body io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.server+path, body)
	if err != nil {
		return nil, fmt.Errorf("the server's address is not a URL: %w", err)
	}
	if header != nil {
		request.Header = header
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.unreachable(ctx, method, err)
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	refusal, err := decode[model.ErrorBody](response.Body, nil)
	if err != nil || refusal.Error == nil {
		return nil, model.Errorf(model.CodeUnavailable, "%s answered %s, and not as crowdpick does; check the address, and whether it needs https://", c.server, response.Status)
	}
	return nil, refusal.Error
}

func (c *Client) unreachable(ctx context.Context, method string, err error) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return model.Errorf(model.CodeUnavailable, "the certificate of %s is not trusted (%v); call it by a name that the certificate has, and give its CA with --ca-file or CROWDPICK_CA_FILE", c.server, untrusted.Err)
	}
	if failed, ok := errors.AsType[*net.OpError](err); method == http.MethodPost && (ok && (failed.Op == "read" || failed.Op == "write") || errors.Is(err, io.EOF)) {
		return model.Errorf(model.CodeUnavailable, "the connection to %s broke (%v), and the request may have been carried out; look before you repeat it", c.server, err)
	}
	return model.Errorf(model.CodeUnavailable, "cannot reach %s (%v); start it with \"crowdpick serve\", or name another with --server", c.server, err)
}

func decode[Reply any](body io.ReadCloser, err error) (Reply, error) {
	var reply Reply
	if err != nil {
		return reply, err
	}
	defer body.Close()
	if err := json.NewDecoder(body).Decode(&reply); err != nil {
		return reply, model.Errorf(model.CodeUnavailable, "the server's answer cannot be read: %v", err)
	}
	return reply, nil
}
