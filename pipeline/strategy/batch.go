package strategy

import (
	"cmp"
	"context"
	"slices"

	"crowdpick/internal/model"
)

// Batch changes many strategies in one transaction.
func (s *Strategies) Batch(_ context.Context, caller model.Caller, batch model.StrategyBatch) (model.StrategyChanges, error) {
	verbs := slices.DeleteFunc([]bool{batch.Put != nil, batch.Set != nil, len(batch.CopyTo) > 0, batch.Delete}, func(given bool) bool { return !given })
	switch selects := batch.From != nil || batch.StrategyIDs != nil; {
	case len(verbs) != 1:
		return model.StrategyChanges{}, model.Errorf(model.CodeInvalid, "a batch needs exactly one of put, set, copyTo and delete")
	case selects == (batch.Put != nil) || batch.From != nil && batch.StrategyIDs != nil:
		return model.StrategyChanges{}, model.Errorf(model.CodeInvalid, "set, copyTo and delete need either from or strategyIds, and put takes neither")
	case batch.Prune && batch.Put == nil:
		return model.StrategyChanges{}, model.Invalid("prune", "goes only with put; remove it")
	}
	return s.change(caller.Name, batch.DryRun, func(d *edit) error {
		if batch.Put != nil {
			return d.put(batch.Put, batch.Prune)
		}
		chosen, err := d.choose(batch)
		switch {
		case err != nil:
			return err
		case len(batch.CopyTo) > 0:
			return d.copyTo(chosen, batch.CopyTo)
		case batch.Delete:
			return d.replaceAll(chosen, markDeleted)
		}
		return d.replaceAll(chosen, func(next *model.Strategy) { next.StrategySpec = batch.Set.Apply(next.StrategySpec) })
	})
}

func (d *edit) choose(batch model.StrategyBatch) (chosen []*entry, _ error) {
	if batch.From != nil && batch.From.Line == "" {
		return nil, model.Invalid("from.line", "is missing; name the line whose strategies are meant")
	} else if batch.From != nil {
		chosen = d.before.chosen(*batch.From)
	}
	for _, id := range batch.StrategyIDs {
		e, err := d.current(d.before, id)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, e)
	}
	if len(chosen) == 0 {
		return nil, model.Errorf(model.CodeNotFound, "no strategy is chosen; \"crowdpick strategy list\" shows the lines and channels")
	}
	return chosen, nil
}

func (d *edit) replaceAll(chosen []*entry, change func(*model.Strategy)) error {
	for _, e := range chosen {
		if err := d.replace(model.StrategyRef{StrategyID: e.StrategyID}, change); err != nil {
			return within(err, "strategy %d", e.StrategyID)
		}
	}
	return nil
}

func (d *edit) copyTo(chosen []*entry, targets []model.Scope) error {
	if len(chosen)*len(targets) > maxStrategies {
		return model.Errorf(model.CodeTooLarge, "that makes %d copies, and the limit is %d strategies; copy fewer", len(chosen)*len(targets), maxStrategies)
	}
	// Of two that tie the older wins, so the copies are made in the same order.
	slices.SortFunc(chosen, func(a, b *entry) int { return cmp.Compare(a.StrategyID, b.StrategyID) })
	var copies []model.StrategySpec
	for _, to := range targets {
		for _, e := range chosen {
			spec := e.StrategySpec
			spec.Scope = model.Scope{Line: cmp.Or(to.Line, e.Line), BizType: cmp.Or(to.BizType, e.BizType), Channel: cmp.Or(to.Channel, e.Channel)}
			copies = append(copies, spec)
		}
	}
	return d.put(copies, false)
}

// put saves each spec over its counterpart, or else as a new strategy. prune deletes the others of their lines.
func (d *edit) put(specs []model.StrategySpec, prune bool) error {
	if len(specs) > maxStrategies {
		return model.Invalid("put", "has %d strategies, and the limit is %d; give fewer", len(specs), maxStrategies)
	}
	drafts, lines := make([]*entry, len(specs)), map[model.Line]bool{}
	for i, spec := range specs {
		var err error
		if drafts[i], err = compile(model.Strategy{StrategySpec: spec}); err != nil {
			return within(err, "number %d, %s", i+1, model.Quote(spec.Pattern))
		}
		lines[drafts[i].Line] = true
	}
	counterparts, others := pair(drafts, d.before.chosen(model.Scope{}), func(e *entry) identity { return e.identity })
	for i, draft := range drafts {
		var old *model.Strategy
		if counterparts[i] != nil {
			old = &counterparts[i].Strategy
		}
		if err := d.save(old, draft.Strategy); err != nil {
			return err
		}
	}
	return d.replaceAll(slices.DeleteFunc(others, func(e *entry) bool { return !prune || !lines[e.Line] }), markDeleted)
}

// pair gives each of left a counterpart from right, or nil: one of the same identity, or else of the
// same subject that is gradual if it is. rest is those of right that are left over.
func pair(left, right []*entry, identityOf func(*entry) identity) (counterparts, rest []*entry) {
	loosely := func(e *entry) identity {
		if e.Gray != nil {
			return identity{subject: identityOf(e).subject, gray: "any"}
		}
		return identity{subject: identityOf(e).subject}
	}
	counterparts, rest = make([]*entry, len(left)), slices.Clone(right)
	for _, keyOf := range []func(*entry) identity{identityOf, loosely} {
		free := map[identity][]int{}
		for at, e := range rest {
			free[keyOf(e)] = append(free[keyOf(e)], at)
		}
		for i, e := range left {
			if places := free[keyOf(e)]; counterparts[i] == nil && len(places) > 0 {
				counterparts[i], rest[places[0]], free[keyOf(e)] = rest[places[0]], nil, places[1:]
			}
		}
		rest = slices.DeleteFunc(rest, func(e *entry) bool { return e == nil })
	}
	return counterparts, rest
}

// Diff sets the strategies of two lines, bizTypes or channels side by side.
func (s *Strategies) Diff(_ context.Context, _ model.Caller, request model.DiffRequest) (model.StrategyDiff, error) {
	diff := model.StrategyDiff{Left: request.Scope, Rows: []model.DiffRow{}, Right: model.Scope{
		Line: cmp.Or(request.OtherLine, request.Line), BizType: cmp.Or(request.OtherBizType, request.BizType), Channel: cmp.Or(request.OtherChannel, request.Channel),
	}}
	switch {
	case request.Line == "":
		return diff, model.Invalid("line", "is missing; name the line to compare")
	case diff.Left == diff.Right:
		return diff, model.Invalid("otherLine", "both sides are the same; give another line, bizType or channel")
	case request.BizType == "" && diff.Right.BizType != "":
		return diff, model.Invalid("bizType", "is missing; name the one to compare with %s", model.Quote(diff.Right.BizType))
	case request.Channel == "" && diff.Right.Channel != "":
		diff.Left.Channel = model.AllChannels
	}
	table := s.table.Load()
	left := table.chosen(diff.Left)
	counterparts, rest := pair(left, table.chosen(diff.Right), func(e *entry) identity {
		// What the request names is no difference.
		id := e.identity
		id.Scope = model.Scope{Line: request.Line, BizType: cmp.Or(request.BizType, e.BizType), Channel: cmp.Or(diff.Left.Channel, e.Channel)}
		return id
	})
	for i, e := range left {
		row := model.DiffRow{Left: &e.Strategy}
		if other := counterparts[i]; other != nil {
			row.Right, row.Same = &other.Strategy, sameEffect(e, other)
		}
		diff.Rows = append(diff.Rows, row)
	}
	for _, e := range rest {
		diff.Rows = append(diff.Rows, model.DiffRow{Right: &e.Strategy})
	}
	return diff, nil
}
