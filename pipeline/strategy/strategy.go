// Package strategy decides what a failure leads to. It is the only place that does.
package strategy

import (
	"errors"
	"regexp"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

var (
	asksForRetry = regexp.MustCompile(`(?i)重试|retry`)
	forbidsRetry = regexp.MustCompile(`(?i)(不(可以?|能|要|再|必|用|需要?|允许|支持|建议)?|勿|无需|无法|禁止)重试|` +
		`((\b|_)(not|dont|cant|cannot|never|non?|no need to|un)|n['’]t)[\s_-]*retry`)
)

// Strategy holds the settings of automatic retries.
type Strategy struct{ waits []time.Duration }

// New makes the strategy under which retry n waits retry_base × (2ⁿ − 1).
func New(settings config.Pick) Strategy {
	const longest = 30 * 24 * time.Hour
	var s Strategy
	for wait := time.Duration(0); len(s.waits) < settings.RetryMax; {
		wait = min(2*wait+settings.RetryBase.Duration, longest)
		s.waits = append(s.waits, wait)
	}
	return s
}

// RetryAfter gives the wait before each automatic retry of a pick that failed with cause, or nil
// if it stays failed. Our own failures say whether they are passing; their text is not read, since
// it may hold a column called "retry". Any other cause is an executor's remark, and is read.
func (s Strategy) RetryAfter(cause error) []time.Duration {
	again := asksForRetry.MatchString(cause.Error()) && !forbidsRetry.MatchString(cause.Error())
	if ours, ok := errors.AsType[*model.Failure](cause); ok {
		again = ours.Passing
	}
	if !again {
		return nil
	}
	return s.waits
}
