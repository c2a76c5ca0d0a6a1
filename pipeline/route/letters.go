package route

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"crowdpick/internal/model"
	"crowdpick/store"
)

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
