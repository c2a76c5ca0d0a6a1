package channel

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"

	"crowdpick/internal/model"
)

const (
	// An answer may have answerBytes, and answerBytesEach more for each person, up to maxAnswerBytes.
	answerBytes     = 1 << 20
	answerBytesEach = 2 << 10
	maxAnswerBytes  = 64 << 20
	// drainBytes of a refusal are read, so that its connection can be kept.
	drainBytes = 64 << 10
)

// judge reads an answer. The body of a refusal is never shown, since it may repeat the rows.
func (w *webhook) judge(ctx context.Context, response *http.Response, people int) (Receipt, error) {
	if response.StatusCode/100 != 2 {
		_, _ = io.CopyN(io.Discard, response.Body, drainBytes)
		return Receipt{}, w.refusal(response)
	}
	limit := min(answerBytes+people*answerBytesEach, maxAnswerBytes)
	answer, err := io.ReadAll(io.LimitReader(response.Body, int64(limit)+1))
	if err != nil {
		return Receipt{}, w.lost(ctx, err)
	}
	var problems []Problem
	if len(answer) > limit {
		err = fmt.Errorf("it is over %d bytes", limit)
	} else {
		problems, err = readFailed(answer, people)
	}
	if err != nil {
		return Receipt{}, model.Lasting(codeWebhookAnswer, fmt.Errorf(`cannot tell whom %s took from its answer: %w; it must be like {"failed":[{"index":0,"reason":"…"}]}`, w.Target(), err))
	}
	return Receipt{Later: response.StatusCode == http.StatusAccepted, Problems: problems}, nil
}

func (w *webhook) refusal(response *http.Response) error {
	status := response.StatusCode
	answered := func(remedy string) error {
		return fmt.Errorf("%s answered %d %s; %s", w.Target(), status, http.StatusText(status), remedy)
	}
	wait, told := retryAfter(response.Header)
	switch {
	case status == http.StatusTooManyRequests, status == http.StatusServiceUnavailable && told:
		return &Untaken{Failure: model.Passing(codeWebhookBusy, answered("if it lasts, lower the channel's rate")), Throttled: true, RetryAfter: wait}
	case status/100 == 4:
		refused := &model.Failure{Code: codeWebhookRefused, Passing: status == http.StatusRequestTimeout, Cause: answered("check the channel's url, secret, headers and batch")}
		return &Untaken{Failure: refused, OfContent: status == http.StatusBadRequest || status == http.StatusUnprocessableEntity}
	case status/100 == 3:
		moved := model.Lasting(codeWebhookRedirect, answered("redirects are not followed, so give the channel the final url"))
		// 302 and 303 are also how a server answers a POST that it has acted on.
		if status == http.StatusFound || status == http.StatusSeeOther {
			return moved
		}
		return untaken(moved)
	}
	return model.Passing(codeWebhookError, answered("check the receiver's log"))
}

// retryAfter measures a date against the answer's own, so that the two clocks need not agree.
func retryAfter(header http.Header) (wait time.Duration, told bool) {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 64); err == nil {
		return time.Duration(min(seconds, math.MaxInt32)) * time.Second, true
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0, false
	}
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(until.Sub(now), 0), true
}

type failedEntry struct {
	Index     *int   `json:"index"`
	Reason    string `json:"reason"`
	Retryable *bool  `json:"retryable"`
}

// readFailed gives those whom a 2xx answer lists as failed, each once and in order.
func readFailed(answer []byte, people int) ([]Problem, error) {
	answer = bytes.TrimSpace(bytes.TrimPrefix(answer, []byte("\ufeff")))
	isObject := bytes.HasPrefix(answer, []byte("{"))
	if !json.Valid(answer) {
		cutOff := isObject && errors.Is(json.NewDecoder(bytes.NewReader(answer)).Decode(new(json.RawMessage)), io.ErrUnexpectedEOF)
		if cutOff || bytes.Contains(answer, []byte(`"failed"`)) || isObject && bytes.Contains(answer, []byte("failed")) {
			return nil, errors.New("it is not whole JSON")
		}
		return nil, nil
	} else if !isObject {
		return nil, nil
	}
	var read struct {
		Failed []failedEntry `json:"failed"`
	}
	if json.Unmarshal(answer, &read) != nil {
		return nil, errors.New(`its "failed" is not a list of such entries`)
	}
	var problems []Problem
	for _, entry := range read.Failed {
		if entry.Index == nil || *entry.Index < 0 || *entry.Index >= people {
			return nil, fmt.Errorf(`an entry of its "failed" has no index from 0 to %d`, people-1)
		}
		problem := Problem{Index: *entry.Index, Outcome: model.OutcomeFailed, Reason: discreet(cmp.Or(entry.Reason, "no reason given"))}
		if entry.Retryable != nil && !*entry.Retryable {
			problem.Outcome = model.OutcomeRejected
		}
		problems = append(problems, problem)
	}
	// Of two entries for one person, "rejected" comes before "failed" and is kept.
	slices.SortStableFunc(problems, func(a, b Problem) int { return cmp.Or(a.Index-b.Index, cmp.Compare(b.Outcome, a.Outcome)) })
	return slices.CompactFunc(problems, func(a, b Problem) bool { return a.Index == b.Index }), nil
}
