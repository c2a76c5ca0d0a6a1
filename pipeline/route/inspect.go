package route

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"crowdpick/internal/model"
	"crowdpick/pipeline/route/formula"
	"crowdpick/store"
)

// revealing refuses a caller who may not see personal data, and audits one who does.
func (r *Routes) revealing(caller model.Caller, reveal bool, target, what string) error {
	if err := caller.MayReveal(reveal); err != nil || !reveal {
		return err
	}
	return r.Store.Audit(caller.Name, model.AuditEntry{Action: model.AuditEventsRevealed, Target: target, Remark: what})
}

// Tail gives the latest events of a route, or of all, newest first.
func (r *Routes) Tail(_ context.Context, caller model.Caller, request model.TailRequest) (list model.List[model.TailEntry], _ error) {
	versions, target := r.table.Load().routes, "routes"
	if ref := (model.RouteRef{RouteID: request.RouteID, Name: request.Name}); ref != (model.RouteRef{}) {
		v, err := r.table.Load().find(ref)
		if err != nil {
			return list, err
		}
		versions, target = []*version{v}, "route "+v.Name
	}
	if err := caller.MayReveal(request.Reveal); err != nil {
		return list, err
	}
	list.Items = []model.TailEntry{}
	for _, v := range versions {
		v.runner.stats.mu.Lock()
		list.Items = append(list.Items, v.runner.stats.tail...)
		v.runner.stats.mu.Unlock()
	}
	list.Items = slices.DeleteFunc(list.Items, func(entry model.TailEntry) bool { return entry.Seq <= request.After })
	slices.SortFunc(list.Items, func(a, b model.TailEntry) int { return cmp.Compare(b.Seq, a.Seq) })
	list.Items = list.Items[:min(len(list.Items), model.RecentEvents)]
	mask := r.masker(request.Reveal)
	for i, entry := range list.Items {
		list.Items[i].Event, list.Items[i].Reason = mask.event(entry.Event), mask.reason(entry.Reason)
	}
	return list, r.revealing(caller, request.Reveal && len(list.Items) > 0, target, "the tail")
}

// Test shows what would go where. It sends and counts nothing, and asks no policy or limit.
func (r *Routes) Test(ctx context.Context, caller model.Caller, request model.RouteTest) (list model.List[model.TestedEvent], _ error) {
	drafts, name, err := r.drafts(request)
	if err != nil {
		return list, err
	}
	versions := slices.Clone(drafts)
	for _, v := range r.table.Load().byInput[name] {
		if len(drafts) == 0 || v.RouteID != drafts[0].RouteID && v.Name != drafts[0].Name {
			versions = append(versions, v)
		}
	}
	// Whoever pastes an event has seen it.
	pasted := len(request.Event) > 0 && string(request.Event) != "null"
	events, mask := []store.KeptEvent{{At: r.Store.Now(), Raw: unwrap(request.Event)}}, masker(nil)
	if !pasted {
		if events, err = r.recent(name); err != nil {
			return list, err
		} else if err := r.revealing(caller, request.Reveal, "input "+string(name), "recent events"); err != nil {
			return list, err
		}
		mask = r.masker(request.Reveal, drafts...)
	}
	for _, event := range slices.Backward(events) {
		tested := try(versions, event, r.Config.Get().Server.Timezone.Location, mask, pasted)
		if len(drafts) > 0 && len(tested.Routes) > 0 {
			tested.Routes[0].Draft = true
		}
		if list.Items = append(list.Items, tested); ctx.Err() != nil {
			break
		}
	}
	return list, ctx.Err()
}

// unwrap also takes an event that was sent as the text of its JSON.
func unwrap(event json.RawMessage) []byte {
	var text string
	if json.Unmarshal(event, &text) == nil {
		return []byte(text)
	}
	return event
}

// drafts gives the request's draft, if it has one, and the input to test on.
func (r *Routes) drafts(request model.RouteTest) ([]*version, model.InputName, error) {
	if request.Route == nil {
		if len(r.table.Load().byInput[request.Input]) == 0 {
			return nil, "", model.Invalid("route", "is missing; give a draft, or the input of saved routes")
		}
		return nil, request.Input, nil
	}
	draft := *request.Route
	draft.Name, draft.Input = cmp.Or(draft.Name, "draft"), cmp.Or(request.Input, draft.Input)
	compiled, err := compile(draft.RouteSpec)
	if err == nil && draft.Output != "" {
		err = r.Outputs.Check(draft.RouteSpec)
	}
	return []*version{{Route: draft, compiled: compiled}}, draft.Input, err
}

func (r *Routes) recent(name model.InputName) (events []store.KeptEvent, _ error) {
	if in := r.table.Load().inputs[name]; in != nil {
		in.mu.Lock()
		defer in.mu.Unlock()
		events = slices.Clone(in.recent)
	}
	if len(events) == 0 {
		return nil, model.Invalid("event", "is missing, and input %s has had none since the server started; paste one", model.Quote(name))
	}
	return events, nil
}

func try(versions []*version, event store.KeptEvent, zone *time.Location, mask masker, whole bool) model.TestedEvent {
	show := func(text []byte) string {
		if whole {
			return mask.event(string(text))
		}
		return mask.event(cutShort(text))
	}
	tested, from := model.TestedEvent{Event: show(event.Raw), Routes: []model.TestedRoute{}}, &arrival{raw: event.Raw, at: event.At}
	if from.fields, tested.Problem = decode(new(formula.Decoder), event.Raw); tested.Problem != "" {
		return tested
	}
	var scope formula.Scope
	scope.Set(from.fields, event.At.In(zone))
	for _, v := range versions {
		result, formulas := model.TestedRoute{Route: v.Name, Output: v.Output}, []*formula.Formula{v.condition}
		if it := v.match(&scope, from); it != nil {
			if result.Matched, result.Problem = !it.kept.Unjudged, mask.reason(it.problem); it.problem == "" {
				result.Sends = show(it.Body)
			}
			for _, field := range v.mapping {
				formulas = append(formulas, field.value)
			}
		}
		result.Missing = missing(from.fields, formulas)
		tested.Routes = append(tested.Routes, result)
	}
	return tested
}

func missing(fields map[string]any, formulas []*formula.Formula) (names []string) {
	for _, f := range formulas {
		for _, path := range f.Paths() {
			if formula.At(fields, path) == nil {
				names = append(names, strings.Join(path, "."))
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// chooser tells the dead letters of a route, which may be deleted, and of an input. An empty one matches all.
func (r *Routes) chooser(ref model.RouteRef, input model.InputName) func(store.Letter) bool {
	if v, err := r.table.Load().find(ref); err == nil {
		ref = model.RouteRef{RouteID: v.RouteID}
	}
	return func(letter store.Letter) bool {
		return cmp.Or(ref.RouteID, letter.RouteID) == letter.RouteID && cmp.Or(ref.Name, letter.Route) == letter.Route && cmp.Or(input, letter.Input) == letter.Input
	}
}

// DeadLetters lists dead letters, newest first.
func (r *Routes) DeadLetters(_ context.Context, caller model.Caller, filter model.DeadLetterFilter) (list model.List[model.DeadLetter], _ error) {
	if err := r.revealing(caller, filter.Reveal, "routes", "dead letters"); err != nil {
		return list, err
	}
	chosen, mask := r.chooser(model.RouteRef{RouteID: filter.RouteID, Name: filter.Name}, filter.Input), r.masker(filter.Reveal)
	if filter.ID != 0 {
		filter.Page = model.Page{Limit: 1, Cursor: fmt.Sprint(filter.ID + 1)}
	}
	list, err := r.Store.Letters(filter.Page, func(letter store.Letter) *model.DeadLetter {
		if filter.ID == 0 && !chosen(letter) {
			return nil
		} else if letter.Event = cutShort(letter.Kept.Raw); letter.ID == filter.ID {
			letter.Event = string(letter.Kept.Raw)
		}
		return &letter.DeadLetter
	})
	for i, letter := range list.Items {
		list.Items[i].Event, list.Items[i].Reason = mask.event(letter.Event), mask.reason(letter.Reason)
	}
	if filter.ID != 0 && err == nil {
		if list.Next = ""; len(list.Items) == 0 || list.Items[0].ID != filter.ID {
			return list, model.Errorf(model.CodeNotFound, "there is no dead letter %d; it may have been replayed or discarded", filter.ID)
		}
	}
	return list, err
}

// Replay puts dead letters at the end of their routes' lines, under their old ids.
func (r *Routes) Replay(_ context.Context, caller model.Caller, choice model.DeadLetterChoice) (model.DeadLettersMoved, error) {
	r.editing.Lock() // No route is deleted meanwhile.
	defer r.editing.Unlock()
	runners := map[model.RouteID]*runner{}
	for _, v := range r.table.Load().routes {
		runners[v.RouteID] = v.runner
		defer nudge(v.runner.bell)
	}
	return r.move(caller, choice, model.EventLettersReplayed, func(letter store.Letter) bool {
		return runners[letter.RouteID] != nil && (choice.Unknown || !letter.Unknown)
	})
}

// Discard removes dead letters.
func (r *Routes) Discard(_ context.Context, caller model.Caller, choice model.DeadLetterChoice) (model.DeadLettersMoved, error) {
	r.editing.Lock() // No replay comes between the two steps.
	defer r.editing.Unlock()
	var events []EventID
	result, err := r.move(caller, choice, model.EventLettersDiscarded, func(letter store.Letter) bool {
		if len(letter.Kept.ID) == len(EventID{}) {
			events = append(events, EventID(letter.Kept.ID))
		}
		return true
	})
	return result, cmp.Or(err, r.Outputs.Withdraw(events))
}

func (r *Routes) move(caller model.Caller, choice model.DeadLetterChoice, event model.Event, movable func(store.Letter) bool) (result model.DeadLettersMoved, err error) {
	if len(choice.IDs) == 0 && choice.RouteRef == (model.RouteRef{}) && choice.Input == "" && !choice.All {
		return result, model.Invalid("ids", "is missing; give ids, a route or an input, or ask for all")
	}
	chosen, names := r.chooser(choice.RouteRef, choice.Input), map[string]int{}
	slices.Sort(choice.IDs)
	result.Moved, err = r.Store.MoveLetters(event == model.EventLettersReplayed, func(letter store.Letter) bool {
		if _, named := slices.BinarySearch(choice.IDs, letter.ID); !chosen(letter) || len(choice.IDs) > 0 && !named {
			return false
		} else if !movable(letter) {
			result.Left++
			return false
		}
		names[cmp.Or(letter.Route, string(letter.Input))]++
		return true
	})
	for name, count := range names {
		err = cmp.Or(err, r.Store.AnnounceRoute(caller.Name, name, event, fmt.Sprint(count, " dead letters")))
	}
	return result, err
}
