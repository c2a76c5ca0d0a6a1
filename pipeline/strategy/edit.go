package strategy

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"crowdpick/internal/model"
)

const (
	maxStrategies = 50_000
	// maxExprs bounds those of one line that have an expression, as a decision may have to run each.
	maxExprs = 100
	// maxWarned of the strategies in one batch are searched for conflicts.
	maxWarned = 100
)

// edit gathers changes to a table, which are saved together or not at all.
type edit struct {
	*Strategies
	before    *Table
	changed   []*entry
	touched   map[model.StrategyID]bool
	lastID    model.StrategyID
	unchanged int
}

// within says which of many strategies a refusal is about.
func within(err error, format string, args ...any) error {
	if refusal, ok := errors.AsType[*model.Error](err); ok {
		return &model.Error{Code: refusal.Code, Field: refusal.Field, Message: fmt.Sprintf(format, args...) + ": " + refusal.Message}
	}
	return err
}

// save makes next the version after old, or with no old a new strategy.
func (d *edit) save(old *model.Strategy, next model.Strategy) error {
	if old == nil {
		d.lastID++
		old = &model.Strategy{StrategyID: d.lastID}
	}
	if d.touched[old.StrategyID] {
		return model.Errorf(model.CodeInvalid, "strategy %d would be changed twice; name it once", old.StrategyID)
	}
	next.StrategyID, next.Version, d.touched[old.StrategyID] = old.StrategyID, old.Version+1, true
	e, err := compile(next)
	if err != nil {
		return err
	}
	if was := d.before.byID[e.StrategyID]; was != nil && !e.Deleted && was.Scope == e.Scope && was.Pattern == e.Pattern && was.Remark == e.Remark && sameEffect(was, e) {
		d.unchanged++
	} else {
		d.changed = append(d.changed, e)
	}
	return nil
}

// replace changes a strategy in force. If ref has a version, that must be the latest.
func (d *edit) replace(ref model.StrategyRef, change func(*model.Strategy)) error {
	old, err := d.current(d.before, ref.StrategyID)
	if err != nil {
		return err
	} else if ref.Version != 0 && ref.Version != old.Version {
		return model.Errorf(model.CodeConflict, "this edit is of version %d, but %s has since saved version %d; read the strategy again and redo the change on it",
			ref.Version, old.UpdatedBy, old.Version)
	}
	next := old.Strategy
	change(&next)
	return d.save(&old.Strategy, next)
}

func markDeleted(s *model.Strategy) { s.Deleted = true }

// check refuses a table with a duplicate, or past its limits.
func (d *edit) check(after *Table) error {
	if len(after.byID) > maxStrategies {
		return model.Errorf(model.CodeTooLarge, "there would be %d strategies, and the limit is %d; delete some, or join them with %%", len(after.byID), maxStrategies)
	}
	changed, exprs := map[identity]*entry{}, map[model.Line]int{}
	for _, e := range d.changed {
		if !e.Deleted {
			changed[e.identity] = e
		}
	}
	for _, other := range after.byID {
		if e := changed[other.identity]; e != nil && e != other {
			twin := fmt.Sprintf("strategy %d has", other.StrategyID)
			if other.StrategyID > d.before.lastID {
				twin = "another that is given has"
			}
			return &model.Error{Code: model.CodeConflict, Field: "pattern", Message: fmt.Sprintf(
				"%s in %s is a duplicate: %s the same pattern, sequence and gray; change that one instead", model.Quote(e.Pattern), e.Path(), twin)}
		}
		if other.Gray == nil || other.Gray.Expr == "" {
			continue
		}
		if exprs[other.Line]++; exprs[other.Line] > maxExprs {
			return model.Invalid("gray.expr", "the line %s would have over %d expressions, which is the limit; use a pattern, keys or a percentage", model.Quote(other.Line), maxExprs)
		}
	}
	return nil
}

// change runs one edit and, unless it is a dry run, commits it and puts its table in force.
func (s *Strategies) change(by string, dryRun bool, gather func(*edit) error) (model.StrategyChanges, error) {
	s.editing.Lock()
	defer s.editing.Unlock()
	before, now := s.table.Load(), s.store.Now()
	d := &edit{Strategies: s, before: before, lastID: before.lastID, touched: map[model.StrategyID]bool{}}
	result := model.StrategyChanges{DryRun: dryRun, Changes: []model.StrategyChange{}}
	if err := gather(d); err != nil {
		return result, err
	}
	for _, e := range d.changed {
		e.UpdatedAt, e.UpdatedBy = now, by
		change := model.StrategyChange{Event: model.EventAdded, Strategy: e.Strategy}
		if old := before.byID[e.StrategyID]; e.Deleted {
			change.Event = model.EventDeleted
		} else if old != nil {
			change.Event, change.Before = model.EventUpdated, &old.StrategySpec
		}
		result.Changes = append(result.Changes, change)
	}
	after := before.with(d.changed...)
	if err := d.check(after); err != nil {
		return result, err
	}
	if !dryRun && len(d.changed) > 0 {
		if err := s.store.SaveStrategies(by, result.Changes); err != nil {
			return result, err
		}
		s.table.Store(after)
	}
	for i, e := range d.changed[:min(len(d.changed), maxWarned)] {
		result.Changes[i].Strategy.Warnings = s.warnings(after, e)
	}
	result.Unchanged = d.unchanged
	return result, nil
}

// changeOne is change for one strategy, which it gives back even if it stays as it was.
func (s *Strategies) changeOne(ctx context.Context, caller model.Caller, id model.StrategyID, gather func(*edit) error) (model.Strategy, error) {
	result, err := s.change(caller.Name, false, gather)
	if err != nil {
		return model.Strategy{}, err
	} else if len(result.Changes) == 0 {
		return s.Detail(ctx, caller, model.StrategyRef{StrategyID: id})
	}
	return result.Changes[0].Strategy, nil
}

// Add saves a new strategy.
func (s *Strategies) Add(ctx context.Context, caller model.Caller, draft model.Strategy) (model.Strategy, error) {
	return s.changeOne(ctx, caller, 0, func(d *edit) error { return d.save(nil, model.Strategy{StrategySpec: draft.StrategySpec}) })
}

// Update saves a new version.
func (s *Strategies) Update(ctx context.Context, caller model.Caller, draft model.Strategy) (model.Strategy, error) {
	return s.changeOne(ctx, caller, draft.StrategyID, func(d *edit) error {
		return d.replace(model.StrategyRef{StrategyID: draft.StrategyID, Version: draft.Version}, func(next *model.Strategy) { next.StrategySpec = draft.StrategySpec })
	})
}

// Delete takes a strategy out of the table, and keeps its versions.
func (s *Strategies) Delete(ctx context.Context, caller model.Caller, ref model.StrategyRef) (model.Strategy, error) {
	return s.changeOne(ctx, caller, ref.StrategyID, func(d *edit) error { return d.replace(ref, markDeleted) })
}

// Rollback saves an earlier version as the next one. Without a version it takes the one before the latest.
func (s *Strategies) Rollback(ctx context.Context, caller model.Caller, ref model.StrategyRef) (model.Strategy, error) {
	return s.changeOne(ctx, caller, ref.StrategyID, func(d *edit) error {
		latest, err := s.store.Strategy(ref.StrategyID, 0)
		if err != nil {
			return err
		} else if ref.Version == 0 && latest.Version == 1 {
			return model.Errorf(model.CodeConflict, "strategy %d has only one version; delete or disable it instead", ref.StrategyID)
		}
		earlier, err := s.store.Strategy(ref.StrategyID, cmp.Or(ref.Version, latest.Version-1))
		if err != nil {
			return err
		} else if earlier.Deleted {
			return model.Invalid("version", "%d is the strategy's deletion; name another, or delete it", earlier.Version)
		}
		return d.save(&latest, model.Strategy{StrategySpec: earlier.StrategySpec})
	})
}
