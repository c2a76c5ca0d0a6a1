package executor

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

const (
	callTimeout    = time.Minute
	firstWait      = 200 * time.Millisecond
	longestWait    = 15 * time.Second
	maxReplyBytes  = 64 << 10
	maxRemarkRunes = 600
)

// newCallbackClient follows no redirect, which would turn the POST into a GET.
func newCallbackClient(caFile string) (_ *http.Client, err error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if transport.TLSClientConfig, err = config.Trusting(caFile); err != nil {
		return nil, fmt.Errorf("executor.ca_file: %w", err)
	}
	transport.DisableKeepAlives = true
	return &http.Client{
		Transport: transport, Timeout: callTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
}

// refusal is an answer to a callback that asking again would not change.
type refusal struct {
	status int
	reason string
}

func (r *refusal) Error() string {
	if r.status == http.StatusUnauthorized || r.status == http.StatusForbidden {
		return "the server refused the callback: " + r.reason + "; check executor.token"
	}
	return "the server refused the callback: " + r.reason
}

// unwanted reports whether the package or the attempt is gone, so that nobody will read its files.
func (r *refusal) unwanted() bool {
	return r.status == http.StatusNotFound || r.status == http.StatusConflict
}

// callBack sends a report until it is answered or patience runs out.
func (e *Executor) callBack(ctx context.Context, payload model.Payload, report model.Callback) error {
	report.PackageCode, report.Attempt = payload.PackageCode, payload.Attempt
	waits := backoff.NewExponentialBackOff()
	waits.InitialInterval, waits.MaxInterval = firstWait, longestWait
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, e.post(ctx, payload.CallbackURL, report) },
		backoff.WithBackOff(waits), backoff.WithMaxElapsedTime(e.config.Executor.Patience.Duration),
		backoff.WithNotify(func(err error, wait time.Duration) {
			e.logf("calling back again in %s: %v", wait.Round(100*time.Millisecond), err)
		}))
	return err
}

func (e *Executor) post(ctx context.Context, url string, report model.Callback) error {
	body, err := json.Marshal(report)
	if err != nil {
		return backoff.Permanent(err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return backoff.Permanent(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+string(e.config.Executor.Token))
	response, err := e.http.Do(request)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return fmt.Errorf("%w; check executor.ca_file, and that the certificate has the name in server.public_url", err)
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	status, reason := response.StatusCode, response.Status
	if status == http.StatusOK {
		return nil
	}
	var reply model.ErrorBody
	if json.NewDecoder(io.LimitReader(response.Body, maxReplyBytes)).Decode(&reply) == nil && reply.Error != nil {
		reason += ": " + reply.Error.Message
	}
	if status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout {
		return errors.New(reason)
	}
	return backoff.Permanent(&refusal{status, reason})
}

// retryWords make the server try again, wherever they stand in a remark: in a column's name, too.
var retryWords = regexp.MustCompile(`(?i)(re)(try)|(重)(试)`)

// remarkOf words a failure in one short line that asks for a retry only if the failure is passing.
func remarkOf(cause error) string {
	text := model.MaskText(strings.Join(strings.Fields(cause.Error()), " "))
	text = model.Shorten(retryWords.ReplaceAllString(text, "$1$3-$2$4"), maxRemarkRunes)
	if model.IsPassing(cause) {
		text += "; retry"
	}
	return text
}
