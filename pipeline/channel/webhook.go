package channel

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

// SignatureHeader holds "sha256=" and, in hex, the HMAC-SHA256 of a webhook's body under the channel's secret.
const SignatureHeader = "X-Crowdpick-Signature"

const (
	codeWebhookConnect  model.FailureCode = "webhook.connect"
	codeWebhookTLS      model.FailureCode = "webhook.tls"
	codeWebhookLost     model.FailureCode = "webhook.lost"
	codeWebhookBusy     model.FailureCode = "webhook.busy"
	codeWebhookRefused  model.FailureCode = "webhook.refused"
	codeWebhookRedirect model.FailureCode = "webhook.redirect"
	codeWebhookError    model.FailureCode = "webhook.error"
	codeWebhookAnswer   model.FailureCode = "webhook.answer"

	idleWebhookConnections = 16
)

var defaultPorts = map[string]string{"http": "80", "https": "443", "socks5": "1080", "socks5h": "1080"}

type webhook struct {
	settings  config.Channel
	url       *url.URL
	header    http.Header
	tls       *tls.Config
	transport *http.Transport
}

func newWebhook(settings config.Channel) (*webhook, error) {
	address, err := url.Parse(string(settings.URL))
	if err != nil {
		return nil, errors.New(`url is not an address on the web; write it like "https://HOST/PATH"`)
	}
	trust, err := config.Trusting(settings.CAFile)
	if err != nil {
		return nil, err
	}
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"crowdpick"}}
	for name, value := range settings.Headers {
		header.Set(name, string(value))
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig, transport.MaxIdleConnsPerHost = trust.Clone(), idleWebhookConnections
	return &webhook{settings: settings, url: address, header: header, tls: trust, transport: transport}, nil
}

func (w *webhook) Accepts(fields []model.Column) error {
	return refuseNames(fields, model.DeliveryIDField)
}

func (w *webhook) Repeatable() bool { return true }

// Target leaves out the path too, since some services put their token there.
func (w *webhook) Target() string { return w.url.Scheme + "://" + w.url.Host }

func (w *webhook) Close() { w.transport.CloseIdleConnections() }

func (w *webhook) Send(ctx context.Context, batch Batch) (Receipt, error) {
	body := newPayload()
	defer body.release()
	if err := body.encode(batch); err != nil {
		return Receipt{}, untaken(err)
	}
	ctx, cancel := within(ctx, w.settings.Timeout.Duration)
	defer cancel()
	response, repeated, err := w.post(ctx, batch.ID, body)
	if err != nil {
		return Receipt{}, err
	}
	defer response.Body.Close()
	receipt, err := w.judge(ctx, response, body.people)
	if refusal, ok := errors.AsType[*Untaken](err); ok && repeated {
		return Receipt{}, refusal.Failure
	}
	return receipt, err
}

// post goes straight to the transport, which follows no redirect and keeps the URL out of its errors.
func (w *webhook) post(ctx context.Context, id model.BatchID, body *payload) (_ *http.Response, repeated bool, _ error) {
	// net/http repeats a request that has an Idempotency-Key when a kept connection breaks. What befalls
	// the repeat says nothing of the first try, so the connections that the request was given are counted.
	var tries atomic.Int32
	request := (&http.Request{
		Method: http.MethodPost, URL: w.url, Host: w.header.Get("Host"), Header: w.header.Clone(),
		ContentLength: int64(len(body.text)), GetBody: body.open,
	}).WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { tries.Add(1) }}))
	request.Body, _ = body.open()
	request.Header.Set("Idempotency-Key", string(id))
	if user := w.url.User; user != nil && request.Header.Get("Authorization") == "" {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	if w.settings.Secret != "" {
		signer := hmac.New(sha256.New, []byte(w.settings.Secret))
		signer.Write(body.text)
		request.Header.Set(SignatureHeader, "sha256="+hex.EncodeToString(signer.Sum(nil)))
	}
	response, err := w.transport.RoundTrip(request)
	if err != nil && tries.Load() == 0 {
		return nil, false, untaken(w.unreachable(ctx, err))
	} else if err != nil {
		return nil, false, w.lost(ctx, err)
	}
	return response, tries.Load() > 1, nil
}

// Ping only connects: to the proxy, if the environment names one.
func (w *webhook) Ping(ctx context.Context) error {
	ctx, cancel := within(ctx, w.settings.Timeout.Duration)
	defer cancel()
	proxy, err := w.transport.Proxy(&http.Request{URL: w.url})
	if err != nil {
		return w.unreachable(ctx, err)
	}
	first, dial := cmp.Or(proxy, w.url), new(net.Dialer).DialContext
	if first.Scheme == "https" {
		dial = (&tls.Dialer{Config: w.tls}).DialContext
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(first.Hostname(), cmp.Or(first.Port(), defaultPorts[first.Scheme])))
	if err != nil {
		return w.unreachable(ctx, err)
	}
	_ = conn.Close()
	return nil
}

func (w *webhook) unreachable(ctx context.Context, err error) *model.Failure {
	if failure := interrupted(ctx, model.ChannelWebhook, w.Target()); failure != nil {
		return failure
	}
	if errors.As(err, new(*tls.CertificateVerificationError)) || errors.As(err, new(tls.RecordHeaderError)) {
		return model.Lasting(codeWebhookTLS, fmt.Errorf("%s: %w; check the channel's url and ca_file", w.Target(), err))
	}
	return model.Passing(codeWebhookConnect, fmt.Errorf("%s: %w; check the channel's url, and that the receiver is running", w.Target(), err))
}

func (w *webhook) lost(ctx context.Context, err error) *model.Failure {
	if failure := interrupted(ctx, model.ChannelWebhook, w.Target()); failure != nil {
		return failure
	}
	// Other errors quote what the receiver sent, which may be the request itself.
	cause := "the connection ended without a whole answer in HTTP"
	if network, ok := errors.AsType[*net.OpError](err); ok {
		cause = network.Error()
	}
	return model.Passing(codeWebhookLost, fmt.Errorf("%s: %s; check the network and the receiver's log", w.Target(), cause))
}
