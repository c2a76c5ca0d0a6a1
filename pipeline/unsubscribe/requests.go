package unsubscribe

import (
	"context"
	"maps"
	"slices"
	"strings"

	"crowdpick/internal/model"
)

// Add unsubscribes a person. No batch that is formed after it has returned holds them.
func (u *Unsubscribes) Add(_ context.Context, caller model.Caller, request model.UnsubscribeRequest) (entry model.Unsubscribe, _ error) {
	wanted, err := understand(request.Value, request.Type, "")
	if err != nil {
		return entry, err
	}
	var kinds []string
	for _, kind := range wanted.kinds {
		if entry, err = u.add(caller.Name, model.Unsubscribe{Value: wanted.value, Type: kind, Origin: model.ViaRequest}); err != nil {
			return entry, err
		}
		kinds = append(kinds, string(kind))
	}
	entry.Type = model.MessageType(strings.Join(kinds, ","))
	return entry, nil
}

func (u *Unsubscribes) add(by string, entry model.Unsubscribe) (model.Unsubscribe, error) {
	u.storing.RLock()
	defer u.storing.RUnlock()
	speller := u.speller()
	entry, err := u.Store.Unsubscribe(by, speller.person(entry.Value), entry)
	if err != nil {
		return model.Unsubscribe{}, err
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.own != nil {
		u.own.add(speller, []byte(entry.Value), entry.Type)
	}
	u.version.Add(1)
	return entry.Masked(), nil
}

// Undo takes back what a request or link said, and gives what still holds for the value.
func (u *Unsubscribes) Undo(ctx context.Context, caller model.Caller, request model.UnsubscribeRequest) (model.Standing, error) {
	wanted, err := understand(request.Value, request.Type, "")
	if err != nil {
		return model.Standing{}, err
	}
	// A table that cannot be read refuses the request before it has changed anything.
	standing, err := u.standing(ctx, wanted.value)
	if err != nil {
		return standing, err
	}
	// A link keeps its message's type as one, whatever that looks like.
	request.Type = model.UnsubscribedFrom(request.Type)
	kinds, total := slices.Concat(wanted.kinds, []model.MessageType{request.Type}), 0
	for _, kind := range slices.Compact(slices.Clone(kinds)) {
		removed, err := u.remove(caller.Name, model.UnsubscribeRequest{Value: wanted.value, Type: kind})
		if total += removed; err != nil {
			return standing, err
		}
	}
	if total == 0 {
		return standing, nothingToUndo(request, standing)
	}
	standing.Unsubscribes = slices.DeleteFunc(standing.Unsubscribes, func(entry model.Unsubscribe) bool { return entry.Name == "" && slices.Contains(kinds, entry.Type) })
	return standing, nil
}

func (u *Unsubscribes) remove(by string, request model.UnsubscribeRequest) (int, error) {
	u.storing.Lock()
	defer u.storing.Unlock()
	removed, err := u.Store.Resubscribe(by, u.speller().person(request.Value), request.Type)
	if removed > 0 {
		// Another value may share a spelling, so the set is read anew.
		u.mu.Lock()
		defer u.mu.Unlock()
		u.own = nil
	}
	return removed, err
}

func nothingToUndo(request model.UnsubscribeRequest, standing model.Standing) error {
	if len(standing.Unsubscribes) == 0 {
		return model.Errorf(model.CodeNotFound, "%s is not unsubscribed; check the value", standing.Value)
	}
	var holding []string
	for _, entry := range standing.Unsubscribes {
		holding = append(holding, "from "+entry.Scope()+" by "+entry.Where())
	}
	return model.Errorf(model.CodeConflict, "no request or link unsubscribed %s from %s; they are unsubscribed %s. Name that type, or change the list or table",
		standing.Value, model.Unsubscribe{Type: request.Type}.Scope(), strings.Join(holding, ", and "))
}

// List lists those that came one by one, masked unless they are revealed, which is audited.
func (u *Unsubscribes) List(_ context.Context, caller model.Caller, filter model.UnsubscribeFilter) (list model.List[model.Unsubscribe], err error) {
	if err := caller.MayReveal(filter.Reveal); err != nil {
		return list, err
	}
	if list, err = u.Store.Unsubscribes(filter); err != nil {
		return list, err
	}
	if filter.Reveal {
		return list, u.Store.Audit(caller.Name, model.AuditEntry{Action: model.AuditUnsubscribeRevealed, Target: "unsubscribes"})
	}
	for i, entry := range list.Items {
		list.Items[i] = entry.Masked()
	}
	return list, nil
}

// LookUp says what a value is unsubscribed from, and audits the question.
func (u *Unsubscribes) LookUp(ctx context.Context, caller model.Caller, request model.UnsubscribeLookup) (model.Standing, error) {
	value, err := cleanValue(request.Value)
	if err != nil {
		return model.Standing{}, err
	}
	standing, err := u.standing(ctx, value)
	if err != nil {
		return standing, err
	}
	return standing, u.Store.Audit(caller.Name, model.AuditEntry{Action: model.AuditUnsubscribeLookedUp, Target: standing.Value})
}

func (u *Unsubscribes) standing(ctx context.Context, value string) (model.Standing, error) {
	entries, err := u.Of(ctx, value)
	return model.Standing{Value: model.MaskPerson(value), Unsubscribes: entries}, err
}

// Of gives, masked, every unsubscribe that holds for any of a person's keys, phones and emails.
func (u *Unsubscribes) Of(ctx context.Context, values ...string) ([]model.Unsubscribe, error) {
	screen, err := u.current(ctx)
	if err != nil {
		return nil, err
	}
	entries, speller, asked := []model.Unsubscribe{}, u.speller(), map[string]bool{}
	for _, value := range values {
		if strings.TrimSpace(value) == "" || asked[speller.person(value)] {
			continue
		}
		asked[speller.person(value)] = true
		own, err := u.Store.UnsubscribesOf(speller.person(value))
		if err != nil {
			return nil, err
		}
		entries = append(append(entries, own...), listed(screen.sets, speller, value)...)
	}
	for i, entry := range entries {
		entries[i] = entry.Masked()
	}
	return entries, nil
}

func listed(sets []*set, speller *speller, value string) (entries []model.Unsubscribe) {
	spellings := speller.spellings([]byte(value))
	for _, held := range sets {
		for _, kind := range slices.Sorted(maps.Keys(held.kinds)) {
			if held.Name != "" && slices.ContainsFunc(spellings, func(spelling []byte) bool { return held.has(speller, spelling, kind) }) {
				entries = append(entries, model.Unsubscribe{Value: value, Type: kind, Origin: held.Origin, Name: held.Name})
			}
		}
	}
	return entries
}
