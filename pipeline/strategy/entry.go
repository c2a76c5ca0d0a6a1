package strategy

import (
	"cmp"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"crowdpick/internal/model"
	"crowdpick/pipeline/strategy/like"
)

const (
	maxPatternLetters = 1000
	maxRemarkLetters  = 500
)

// entry is a strategy made ready to decide. It never changes.
type entry struct {
	model.Strategy
	pattern like.Pattern
	action  action
	// inside is nil if it applies to every key.
	inside   rollout
	identity identity
}

// identity is what no two strategies may share.
type identity struct {
	subject
	sequence int
	gray     string
}

// subject is the failures that a strategy is about.
type subject struct {
	model.Scope
	pattern string
}

// compile checks a strategy, and spells it in the one way in which it is stored.
func compile(s model.Strategy) (_ *entry, err error) {
	if s.Scope, err = cleanScope(s.Scope); err != nil {
		return nil, err
	}
	switch {
	case s.Pattern == "":
		return nil, model.Invalid("pattern", `is missing; give one like "%%timeout%%", or "%%" for every reason`)
	case utf8.RuneCountInString(s.Pattern) > maxPatternLetters:
		return nil, model.Invalid("pattern", "is longer than %d letters; put %% for what does not matter", maxPatternLetters)
	case utf8.RuneCountInString(s.Remark) > maxRemarkLetters:
		return nil, model.Invalid("remark", "is longer than %d letters; shorten it", maxRemarkLetters)
	}
	s.Enabled, s.Warnings = new(s.On()), nil
	e := &entry{Strategy: s, pattern: like.Parse(s.Pattern)}
	if e.action, e.Params, err = parseAction(s.Action, s.Params); err != nil {
		return nil, err
	}
	if e.inside, err = parseGray(s.Gray); err != nil {
		return nil, err
	}
	gray, err := json.Marshal(s.Gray)
	e.identity = identity{subject{s.Scope, e.pattern.String()}, s.Sequence, string(gray)}
	return e, err
}

func cleanScope(scope model.Scope) (model.Scope, error) {
	line, lineErr := model.CleanName("line", string(scope.Line))
	bizType, bizErr := model.CleanName("bizType", string(scope.BizType))
	channel, channelErr := model.CleanName("channel", cmp.Or(strings.TrimSpace(scope.Channel), model.AllChannels))
	if strings.EqualFold(channel, model.AllChannels) {
		channel = ""
	}
	scope = model.Scope{Line: model.Line(line), BizType: model.BizType(bizType), Channel: channel}
	if scope.Line == model.OwnLine && bizErr == nil {
		bizErr = model.OneOf("bizType", "bizType", scope.BizType, model.OwnBizTypes)
	}
	return scope, cmp.Or(lineErr, bizErr, channelErr)
}

// reaches reports whether it is about the failures of a scope, even if it is off.
func (e *entry) reaches(scope model.Scope) bool {
	return e.Line == scope.Line && e.BizType == scope.BizType && (e.Channel == "" || e.Channel == scope.Channel)
}

func (e *entry) appliesIn(scope model.Scope) bool { return e.On() && e.reaches(scope) }

// byRank puts the winner first.
func byRank(a, b *entry) int {
	return cmp.Or(byStanding(a, b), cmp.Compare(a.StrategyID, b.StrategyID))
}

// byStanding is 0 for two that tie.
func byStanding(a, b *entry) int {
	return cmp.Or(cmp.Compare(b.Sequence, a.Sequence), cmp.Compare(min(len(b.Channel), 1), min(len(a.Channel), 1)))
}

// sameEffect reports whether two strategies of one subject differ in nothing but their remark.
func sameEffect(a, b *entry) bool {
	return a.Sequence == b.Sequence && a.identity.gray == b.identity.gray && a.On() == b.On() && a.decision().SameAs(b.decision())
}

// decision is that of no match for nil.
func (e *entry) decision() model.Decision {
	if e == nil {
		return model.Decision{}
	}
	return model.Decision{Matched: true, Action: e.Action, Params: e.Params, StrategyID: e.StrategyID}
}
