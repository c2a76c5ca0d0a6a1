package route

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"crowdpick/internal/model"
	"crowdpick/pipeline/route/formula"
	"crowdpick/store"
)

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
