package strategy

import (
	"cmp"
	"context"
	"slices"

	"crowdpick/internal/model"
	"crowdpick/pipeline/strategy/like"
	"crowdpick/pipeline/unknown"
)

const maxReplayChanges = 100

// Replay runs the kept failures through the table as it is, and as it would be with a draft, which
// takes the place of the strategy whose id it has. It saves nothing.
func (s *Strategies) Replay(ctx context.Context, _ model.Caller, draft model.Strategy) (model.Replay, error) {
	replay, before := model.Replay{Changes: []model.ReplayChange{}}, s.table.Load()
	old := before.byID[draft.StrategyID]
	if draft.StrategyID == 0 {
		draft.StrategyID = before.lastID + 1
	} else if _, err := s.store.Strategy(draft.StrategyID, 0); err != nil {
		return replay, err
	}
	e, err := compile(draft)
	if err != nil {
		return replay, err
	}
	past, err := s.store.PastFailures()
	if err != nil {
		return replay, err
	}
	after, groups := before.with(e), map[replayKey]int{}
	replay.StrategyID, replay.Warnings = e.StrategyID, s.warnings(after, e)
	for _, failure := range past {
		if ctx.Err() != nil {
			return replay, ctx.Err()
		} else if !e.reaches(failure.Scope) && (old == nil || !old.reaches(failure.Scope)) {
			continue
		}
		replay.Failures++
		if text := like.NewText(failure.Reason); !e.pattern.Match(text) && (old == nil || !old.pattern.Match(text)) {
			continue
		}
		q := Question{Scope: failure.Scope, Reason: failure.Reason, Key: failure.GrayKey, Own: failure.Own}
		change := model.ReplayChange{DecidedFailure: failure.DecidedFailure, Before: before.Decide(q)}
		// The keys of a push's people are not kept, so the draft is taken to hold for some of them.
		change.After, change.Partly = after.decideWith(e, q, failure.People > 0 && q.Key == "")
		if change.Before.SameAs(change.After) {
			continue
		}
		key := replayKey{failure.Scope, failure.Reason, change.Before.StrategyID, change.After.StrategyID}
		if _, known := groups[key]; !known {
			groups[key], replay.Changes = len(replay.Changes), append(replay.Changes, change)
		}
		replay.Changed++
		replay.Changes[groups[key]].Count++
	}
	slices.SortStableFunc(replay.Changes, func(a, b model.ReplayChange) int { return cmp.Compare(b.Count, a.Count) })
	replay.Changes = replay.Changes[:min(len(replay.Changes), maxReplayChanges)]
	for i := range replay.Changes {
		replay.Changes[i].Reason = unknown.Key(replay.Changes[i].Reason)
	}
	return replay, nil
}

type replayKey struct {
	scope         model.Scope
	reason        string
	before, after model.StrategyID
}

// decideWith is Decide, but if anyKey it takes the key to be inside the draft's rollout.
func (t *Table) decideWith(draft *entry, q Question, anyKey bool) (_ model.Decision, partly bool) {
	contenders := t.contenders(q.Scope, q.Reason)
	if at := slices.Index(contenders, draft); anyKey && at >= 0 && winner(contenders[:at], q) == nil {
		return draft.decision(), draft.inside != nil
	}
	return winner(contenders, q).decision(), false
}
