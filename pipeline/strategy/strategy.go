// Package strategy decides what a failure leads to, by a table that operators manage. It is the only place that does.
package strategy

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/store"
)

const maxKeyBytes = 1000

// Strategies is the operations on strategies, and their only writer. It is safe for concurrent use.
type Strategies struct {
	config *config.Live
	store  *store.Store
	table  atomic.Pointer[Table]
	// editing is held from reading the table to putting the changed one in its place.
	editing sync.Mutex
}

// New reads the table. A store that never had a strategy gets the Defaults.
func New(cfg *config.Live, from *store.Store) (*Strategies, error) {
	saved, err := from.SeedStrategies(Defaults())
	if err != nil {
		return nil, err
	}
	table, err := NewTable(saved)
	s := &Strategies{config: cfg, store: from}
	s.table.Store(table)
	return s, err
}

// Ruling is a decision about a failure of our own work.
type Ruling struct {
	model.Decision
	Effect
	// Record is what the store keeps of it.
	Record store.PastFailure
}

// Case is one reason, matched once and then ruled on for any number of keys. It is not safe for concurrent use.
type Case struct {
	question   Question
	contenders []*entry
	configured retry
	rulings    map[*entry]*Ruling
}

// Open matches the reason of a question.
func (s *Strategies) Open(q Question) *Case {
	q.Reason = model.CutReason(q.Reason)
	return &Case{q, s.table.Load().contenders(q.Scope, q.Reason), configuredRetry(s.config.Get(), q.BizType), map[*entry]*Ruling{}}
}

// NeedsKey reports whether the ruling may differ from key to key.
func (c *Case) NeedsKey() bool { return len(c.contenders) > 0 && c.contenders[0].inside != nil }

// Rule gives the same Ruling to all the keys that one strategy wins.
func (c *Case) Rule(key string) *Ruling {
	q := c.question
	q.Key = key
	won := winner(c.contenders, q)
	if c.rulings[won] == nil {
		ruling := &Ruling{Decision: won.decision(), Record: recordOf(c.question, won.decision())}
		if won != nil {
			ruling.Effect = won.action.effect(c.configured)
		}
		c.rulings[won] = ruling
	}
	return c.rulings[won]
}

// Rule decides about one failure.
func (s *Strategies) Rule(q Question) *Ruling { return s.Open(q).Rule(q.Key) }

func recordOf(q Question, decision model.Decision) store.PastFailure {
	return store.PastFailure{
		DecidedFailure: model.DecidedFailure{Scope: q.Scope, Reason: q.Reason, StrategyID: decision.StrategyID, Action: decision.Action}, GrayKey: q.Key, Own: q.Own,
	}
}

// Decide answers another system, which carries the action out itself.
func (s *Strategies) Decide(_ context.Context, caller model.Caller, request model.DecideRequest) (model.Decision, error) {
	scope, err := cleanScope(request.Scope)
	switch {
	case err != nil:
		return model.Decision{}, err
	case request.Reason == "":
		return model.Decision{}, model.Invalid("reason", "is missing; give the failure's text")
	case len(request.Key) > maxKeyBytes:
		return model.Decision{}, model.Invalid("key", "is over %d bytes; give an id, such as the order's or the user's", maxKeyBytes)
	}
	q := Question{Scope: scope, Reason: request.Reason, Key: string(request.Key), Own: scope.Line == model.OwnLine && ownReason.MatchString(request.Reason)}
	decision := s.table.Load().Decide(q)
	if request.DryRun {
		return decision, nil
	}
	record := recordOf(q, decision)
	record.Key = q.Key
	return decision, s.store.RecordFailures(caller.Name, record)
}

// chosen lists the strategies in a scope, whose empty fields match all, by line, bizType and rank.
func (t *Table) chosen(scope model.Scope) (entries []*entry) {
	for _, e := range t.byID {
		if cmp.Or(scope.Line, e.Line) == e.Line && cmp.Or(scope.BizType, e.BizType) == e.BizType && (scope.Channel == "" || scope.Channel == e.ChannelName()) {
			entries = append(entries, e)
		}
	}
	slices.SortFunc(entries, func(a, b *entry) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.BizType, b.BizType), byRank(a, b))
	})
	return entries
}

// List lists strategies, newest first or by rank.
func (s *Strategies) List(_ context.Context, _ model.Caller, filter model.StrategyFilter) (model.List[model.Strategy], error) {
	list := model.List[model.Strategy]{Items: []model.Strategy{}}
	size, err := filter.Size()
	cursor, badCursor := filter.Number(math.MaxInt32)
	if err = cmp.Or(err, badCursor, model.OneOf("sort", "order", cmp.Or(filter.Sort, model.SortRank), []model.Sort{model.SortRank})); err != nil {
		return list, err
	}
	search, ranked := strings.ToLower(filter.Search), filter.Sort == model.SortRank
	entries := slices.DeleteFunc(s.table.Load().chosen(filter.Scope), func(e *entry) bool {
		return !ranked && cursor > 0 && int(e.StrategyID) >= cursor ||
			search != "" && !strings.Contains(strings.ToLower(fmt.Sprintf("%s\x00%s\x00%s\x00%s", e.Path(), e.Pattern, e.Action, e.Remark)), search)
	})
	if ranked {
		entries = entries[min(cursor, len(entries)):]
	} else {
		slices.SortFunc(entries, func(a, b *entry) int { return cmp.Compare(b.StrategyID, a.StrategyID) })
	}
	for _, e := range entries[:min(size, len(entries))] {
		list.Items = append(list.Items, e.Strategy)
	}
	if len(entries) > size && ranked {
		list.Next = strconv.Itoa(cursor + size)
	} else if len(entries) > size {
		list.Next = fmt.Sprint(entries[size-1].StrategyID)
	}
	return list, nil
}

// Detail reads one version of a strategy, or the one in force with its conflicts.
func (s *Strategies) Detail(_ context.Context, _ model.Caller, ref model.StrategyRef) (model.Strategy, error) {
	if ref.Version != 0 {
		return s.store.Strategy(ref.StrategyID, ref.Version)
	}
	table := s.table.Load()
	e, err := s.current(table, ref.StrategyID)
	if err != nil {
		return model.Strategy{}, err
	}
	strategy := e.Strategy
	strategy.Warnings = s.warnings(table, e)
	return strategy, nil
}

// Versions lists a strategy's versions, newest first. Those of a deleted one are kept.
func (s *Strategies) Versions(_ context.Context, _ model.Caller, request model.StrategyVersions) (model.List[model.Strategy], error) {
	return s.store.StrategyVersions(request.StrategyID, request.Page)
}

func (s *Strategies) current(table *Table, id model.StrategyID) (*entry, error) {
	if e := table.byID[id]; e != nil {
		return e, nil
	}
	last, err := s.store.Strategy(id, 0)
	return nil, cmp.Or[error](err, model.Errorf(model.CodeNotFound, "strategy %d was deleted by %s; a rollback to version %d brings it back", id, last.UpdatedBy, last.Version-1))
}
