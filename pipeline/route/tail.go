package route

import (
	"cmp"
	"context"
	"slices"

	"crowdpick/internal/model"
)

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
