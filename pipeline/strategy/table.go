package strategy

import (
	"maps"
	"slices"

	"crowdpick/internal/model"
	"crowdpick/pipeline/strategy/like"
)

// maxUnindexed changes are kept beside the indexes, so that each need not build them anew.
const maxUnindexed = 64

// Question is a failure to decide about.
type Question struct {
	model.Scope
	Reason string
	// Key is what gradual rollouts go by.
	Key string
	// Own is true if crowdpick worded the reason, and not an executor or a receiver.
	Own bool
}

// Table is the strategies at one moment. It never changes, and is safe for concurrent use.
type Table struct {
	byID map[model.StrategyID]*entry
	// shelves may still hold entries that byID no longer has, and lack those of recent.
	shelves map[model.Scope]*shelf
	recent  []*entry
	lastID  model.StrategyID
}

// shelf is the enabled strategies of one scope, by rank.
type shelf struct {
	entries []*entry
	index   *like.Index
}

// NewTable compiles strategies that have their ids.
func NewTable(strategies []model.Strategy) (*Table, error) {
	entries := make([]*entry, len(strategies))
	for i, s := range strategies {
		var err error
		if entries[i], err = compile(s); err != nil {
			return nil, within(err, "strategy %d", s.StrategyID)
		}
	}
	return (&Table{byID: map[model.StrategyID]*entry{}}).with(entries...), nil
}

// with gives the table after some strategies are added, replaced or deleted.
func (t *Table) with(changed ...*entry) *Table {
	next := &Table{byID: maps.Clone(t.byID), shelves: t.shelves, recent: slices.Concat(t.recent, changed), lastID: t.lastID}
	for _, e := range changed {
		if next.byID[e.StrategyID], next.lastID = e, max(next.lastID, e.StrategyID); e.Deleted {
			delete(next.byID, e.StrategyID)
		}
	}
	if len(next.recent) > maxUnindexed {
		next.shelve()
	}
	return next
}

func (t *Table) shelve() {
	t.shelves, t.recent = map[model.Scope]*shelf{}, nil
	for _, e := range slices.SortedFunc(maps.Values(t.byID), byRank) {
		if !e.On() {
			continue
		} else if t.shelves[e.Scope] == nil {
			t.shelves[e.Scope] = &shelf{}
		}
		t.shelves[e.Scope].entries = append(t.shelves[e.Scope].entries, e)
	}
	for _, s := range t.shelves {
		patterns := make([]like.Pattern, len(s.entries))
		for i, e := range s.entries {
			patterns[i] = e.pattern
		}
		s.index = like.NewIndex(patterns)
	}
}

// contenders lists by rank the strategies that match a reason and may win for some key.
func (t *Table) contenders(scope model.Scope, reason string) (found []*entry) {
	text := like.NewText(reason)
	consider := func(e *entry) (final bool) {
		matches := e.pattern.Match(text) && t.byID[e.StrategyID] == e
		if matches {
			found = append(found, e)
		}
		return matches && e.inside == nil
	}
	for _, channel := range slices.Compact([]string{scope.Channel, ""}) {
		s := t.shelves[model.Scope{Line: scope.Line, BizType: scope.BizType, Channel: channel}]
		if s == nil {
			continue
		}
		for at := range s.index.Candidates(text) {
			if consider(s.entries[at]) {
				break
			}
		}
	}
	for _, e := range t.recent {
		if e.appliesIn(scope) {
			consider(e)
		}
	}
	slices.SortFunc(found, byRank)
	return found
}

func winner(contenders []*entry, q Question) *entry {
	for _, e := range contenders {
		if e.inside == nil || e.inside(q) {
			return e
		}
	}
	return nil
}

// Decide gives the decision of the best strategy that matches, and whose rollout holds the key.
func (t *Table) Decide(q Question) model.Decision {
	q.Reason = model.CutReason(q.Reason)
	return winner(t.contenders(q.Scope, q.Reason), q).decision()
}
