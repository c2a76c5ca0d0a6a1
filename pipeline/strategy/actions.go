package strategy

import (
	"cmp"
	"encoding/json"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/strictjson"
)

const (
	maxRetries   = 1000
	longestWait  = 30 * 24 * time.Hour
	longestPause = 24 * time.Hour
)

// Effect is what an action asks of the failed work, beyond its name.
type Effect struct {
	// Waits holds the wait before each automatic retry.
	Waits []time.Duration
	// Pause is for how long the queue or channel starts nothing.
	Pause time.Duration
}

// action is the params of one model.Action.
type action interface {
	// check refuses bad params.
	check() error
	// effect fills in what is left out from the config's retries.
	effect(configured retry) Effect
}

var registry = map[model.Action]func() action{
	model.ActionRetry:     func() action { return &retry{} },
	model.ActionPause:     func() action { return &pause{} },
	model.ActionCancel:    func() action { return &plain{} },
	model.ActionInterrupt: func() action { return &plain{} },
	model.ActionIgnore:    func() action { return &plain{} },
}

// parseAction also gives the params in their one spelling.
func parseAction(name model.Action, params json.RawMessage) (action, json.RawMessage, error) {
	if err := model.OneOf("action", "action", name, model.Actions); err != nil {
		return nil, nil, err
	}
	parsed := registry[name]()
	if len(params) > 0 {
		if err := strictjson.Decode("params", params, parsed); err != nil {
			return nil, nil, err
		}
	}
	if err := parsed.check(); err != nil {
		return nil, nil, err
	}
	params, err := json.Marshal(parsed)
	return parsed, params, err
}

// span is a length of time as it was written.
type span string

func (s span) length() time.Duration {
	length, _ := time.ParseDuration(string(s))
	return length
}

func (s span) check(field string, longest time.Duration) error {
	if length := s.length(); length < time.Millisecond || length > longest {
		return model.Invalid(field, `%s is not a length of time from 1ms to %.0fh; write it like "90s" or "2h"`, model.Quote(s), longest.Hours())
	}
	return nil
}

func checkLimit(limit *int) error {
	if limit != nil && (*limit < 0 || *limit > maxRetries) {
		return model.Invalid("params.limit", "%d is out of range; use 0 to %d", *limit, maxRetries)
	}
	return nil
}

// growth is how the waits of retries follow each other.
type growth string

const (
	fixed growth = "fixed"
	// Under exponential, retry n waits backoff × (2ⁿ − 1).
	exponential growth = "exponential"
)

type retry struct {
	Limit   *int   `json:"limit,omitempty"`
	Backoff span   `json:"backoff,omitempty"`
	Growth  growth `json:"growth,omitempty"`
}

func configuredRetry(cfg *config.Config, bizType model.BizType) retry {
	switch bizType {
	case model.BizRoute:
		return retry{&cfg.Routes.RetryMax, span(cfg.Routes.RetryBase.String()), exponential}
	case model.BizPush:
		return retry{&cfg.Push.RetryMax, span(cfg.Push.RetryEvery.String()), fixed}
	}
	return retry{&cfg.Pick.RetryMax, span(cfg.Pick.RetryBase.String()), exponential}
}

// ConfiguredWaits gives the waits of a retry that has no params.
func ConfiguredWaits(cfg *config.Config, bizType model.BizType) []time.Duration {
	return retry{}.effect(configuredRetry(cfg, bizType)).Waits
}

func (r retry) check() error {
	return cmp.Or(checkLimit(r.Limit), cmp.Or(r.Backoff, "1s").check("params.backoff", longestWait),
		model.OneOf("params.growth", "growth", cmp.Or(r.Growth, fixed), []growth{fixed, exponential}))
}

func (r retry) effect(configured retry) Effect {
	backoff, grows := cmp.Or(r.Backoff, configured.Backoff).length(), cmp.Or(r.Growth, configured.Growth) == exponential
	waits := make([]time.Duration, *cmp.Or(r.Limit, configured.Limit))
	for i := range waits {
		if waits[i] = min(backoff, longestWait); grows && i > 0 {
			waits[i] = min(2*waits[i-1]+waits[0], longestWait)
		}
	}
	return Effect{Waits: waits}
}

type pause struct {
	Duration span `json:"duration"`
	// Limit bounds the retries that follow the pauses.
	Limit *int `json:"limit,omitempty"`
}

func (p pause) check() error {
	if p.Duration == "" {
		return model.Invalid("params.duration", `is missing; say for how long to pause, like {"duration": "10m"}`)
	}
	return cmp.Or(p.Duration.check("params.duration", longestPause), checkLimit(p.Limit))
}

func (p pause) effect(configured retry) Effect {
	return Effect{Waits: retry{p.Limit, p.Duration, fixed}.effect(configured).Waits, Pause: p.Duration.length()}
}

// plain is an action without params.
type plain struct{}

func (plain) check() error        { return nil }
func (plain) effect(retry) Effect { return Effect{} }
