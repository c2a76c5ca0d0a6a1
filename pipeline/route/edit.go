package route

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"crowdpick/internal/clock"
	"crowdpick/internal/model"
	"crowdpick/store"
)

// A change that would strand events waits settleLimit for them to leave, and looks every settleStep.
const settleLimit, settleStep = time.Second, 20 * time.Millisecond

var topicName = regexp.MustCompile(`^[\w.-]{1,249}$`)

func (t *table) find(ref model.RouteRef) (*version, error) {
	if ref == (model.RouteRef{}) {
		return nil, model.Invalid("routeId", "is missing; give a route's id, or its name")
	}
	names := make([]string, len(t.routes))
	for i, v := range t.routes {
		if names[i] = v.Name; v.RouteID == ref.RouteID || ref.RouteID == 0 && v.Name == ref.Name {
			return v, nil
		}
	}
	if ref.RouteID != 0 {
		return nil, model.Errorf(model.CodeNotFound, "there is no route %d; \"crowdpick route list\" shows them", ref.RouteID)
	}
	return nil, model.Errorf(model.CodeNotFound, "%s", model.Unknown("route", ref.Name, names))
}

// check cleans and compiles a draft.
func (r *Routes) check(spec *model.RouteSpec) (_ *compiled, err error) {
	if spec.Name, err = model.CleanName("name", spec.Name); err != nil {
		return nil, err
	} else if spec.Input, err = r.cleanInput(spec.Input); err != nil {
		return nil, err
	}
	compiled, err := compile(*spec)
	if err != nil {
		return nil, err
	}
	return compiled, r.Outputs.Check(*spec)
}

func (r *Routes) cleanInput(name model.InputName) (model.InputName, error) {
	if strings.TrimSpace(string(name)) == "" {
		return "", model.Invalid("input", "is missing; give BROKER/TOPIC, BROKER/QUEUE, or any other name for events sent over HTTP")
	}
	clean, err := model.CleanName("input", string(name))
	name = model.InputName(clean)
	switch from := r.sourceOf(name, nil); {
	case err != nil:
		return "", err
	case from.problem != "":
		return "", model.Invalid("input", "%s", from.problem)
	case from.kind == model.InputKafka && !topicName.MatchString(from.subject):
		return "", model.Invalid("input", "%s is no name of a topic; use letters, digits, dots, dashes and underscores", model.Quote(from.subject))
	case from.kind == model.InputRabbitMQ && from.subject == "":
		return "", model.Invalid("input", "names no queue; write it as BROKER/QUEUE")
	}
	return name, nil
}

// Add saves a new route, which has the events that arrive from then on.
func (r *Routes) Add(ctx context.Context, caller model.Caller, draft model.Route) (model.Route, error) {
	draft.RouteID = 0
	return r.save(ctx, caller, draft)
}

// Update replaces the route of the draft's id, or else of its name.
func (r *Routes) Update(ctx context.Context, caller model.Caller, draft model.Route) (model.Route, error) {
	before, err := r.table.Load().find(model.RouteRef{RouteID: draft.RouteID, Name: draft.Name})
	if err != nil {
		return model.Route{}, err
	}
	if draft.RouteID = before.RouteID; draft.Input != before.Input {
		if left := r.awaitStranded(ctx, before, r.Store.Now(), false); left > 0 {
			return model.Route{}, model.Errorf(model.CodeConflict, "input %s still has %d events that this route has not seen; wait until they are handled", before.Input, left)
		}
	}
	return r.save(ctx, caller, draft)
}

func (r *Routes) save(ctx context.Context, caller model.Caller, draft model.Route) (model.Route, error) {
	compiled, err := r.check(&draft.RouteSpec)
	if err == nil {
		err = r.refuseShared(ctx, draft)
	}
	if err != nil {
		return model.Route{}, err
	}
	r.editing.Lock()
	defer r.editing.Unlock()
	saved, err := r.Store.SaveRoute(caller.Name, draft)
	if err != nil {
		return model.Route{}, err
	}
	return r.put(saved, compiled).shown()
}

// stranded counts the events that a route would never see: those of its inbox, if any there came by the time
// asked or it is their last route, and, with own, those that wait for it.
func (r *Routes) stranded(v *version, asked time.Time, own bool) (inbox, waiting int64) {
	oldest, _ := r.Store.Inbox(v.Input, 1)
	if usage, err := r.Store.InputUsage(v.Input); err == nil && len(oldest) > 0 && (r.isLast(v) || !oldest[0].At.After(asked)) {
		inbox = usage.Inbox.Events
	}
	if backlog, err := r.Store.Backlog(v.RouteID); err == nil && own {
		waiting = backlog.Waiting.Events
	}
	return inbox, waiting
}

func (r *Routes) isLast(v *version) bool { return len(r.table.Load().byInput[v.Input]) == 1 }

func (r *Routes) awaitStranded(ctx context.Context, v *version, asked time.Time, own bool) int64 {
	ctx, cancel := context.WithTimeout(ctx, settleLimit)
	defer cancel()
	for {
		if inbox, waiting := r.stranded(v, asked, own); inbox+waiting == 0 || ctx.Err() != nil {
			return inbox + waiting
		}
		clock.Pause(ctx, settleStep)
	}
}

// Delete removes a route. Its dead letters stay.
func (r *Routes) Delete(ctx context.Context, caller model.Caller, request model.DeleteRoute) (model.Route, error) {
	asked := r.Store.Now()
	v, err := r.table.Load().find(request.RouteRef)
	if err != nil {
		return model.Route{}, err
	} else if !request.Discard {
		r.awaitStranded(ctx, v, asked, true)
	}
	r.editing.Lock()
	defer r.editing.Unlock()
	if v, err = r.table.Load().find(model.RouteRef{RouteID: v.RouteID}); err != nil {
		return model.Route{}, err
	} else if err := v.runner.delete(caller, v, asked, request.Discard); err != nil {
		return model.Route{}, err
	}
	r.setTable(slices.DeleteFunc(slices.Clone(r.table.Load().routes), func(other *version) bool { return other == v }))
	v.end()
	return v.Route, nil
}

func (r *runner) delete(caller model.Caller, v *version, asked time.Time, discard bool) (err error) {
	r.keeping.Lock()
	defer r.keeping.Unlock()
	inbox, waiting := r.stranded(v, asked, true)
	remark := ""
	if inbox+waiting > 0 && !discard {
		return model.Errorf(model.CodeConflict, "%d events wait for route %s; let them go out first, or delete it with discard to drop them", inbox+waiting, v.Name)
	} else if inbox+waiting > 0 {
		remark = fmt.Sprintf("%d waiting events were discarded", inbox+waiting)
	}
	if inbox > 0 && r.isLast(v) {
		err = r.Store.ClearInbox(v.Input, math.MaxUint64)
	}
	if err == nil {
		err = r.Store.ForgetEvents(r.id)
	}
	if err == nil {
		err = r.Store.DeleteRoute(caller.Name, r.id, remark)
	}
	r.gone = err == nil
	return err
}

// Pause keeps a route's events waiting on disk, while the input goes on for its other routes.
func (r *Routes) Pause(_ context.Context, caller model.Caller, ref model.RouteRef) (model.Route, error) {
	return r.setPause(caller.Name, ref, store.Pause{On: true}, nil)
}

// Resume sends what has waited, in order, and goes on.
func (r *Routes) Resume(_ context.Context, caller model.Caller, ref model.RouteRef) (model.Route, error) {
	return r.setPause(caller.Name, ref, store.Pause{}, nil)
}

// pauseFrom begins or ends a strategy's pause, unless an operator has changed the route since v.
func (r *Routes) pauseFrom(v *version, pause store.Pause) error {
	_, err := r.setPause(model.BySystem, model.RouteRef{RouteID: v.RouteID}, pause, v)
	if model.CodeOf(err) == model.CodeNotFound {
		return nil
	}
	return err
}

func (r *Routes) setPause(by string, ref model.RouteRef, pause store.Pause, only *version) (model.Route, error) {
	r.editing.Lock()
	defer r.editing.Unlock()
	v, err := r.table.Load().find(ref)
	if err != nil || cmp.Or(only, v) != v {
		return model.Route{}, err
	}
	saved, err := r.Store.PauseRoute(by, v.RouteID, pause)
	if err != nil {
		return model.Route{}, err
	}
	return r.put(saved, v.compiled).shown()
}

// Detail reads one route.
func (r *Routes) Detail(_ context.Context, _ model.Caller, ref model.RouteRef) (model.Route, error) {
	v, err := r.table.Load().find(ref)
	if err != nil {
		return model.Route{}, err
	}
	return v.shown()
}

// List lists routes, newest first.
func (r *Routes) List(_ context.Context, _ model.Caller, filter model.RouteFilter) (model.List[model.Route], error) {
	list := model.List[model.Route]{Items: []model.Route{}}
	size, err := filter.Size()
	if err != nil {
		return list, err
	}
	before, err := filter.Number(math.MaxInt)
	if err != nil {
		return list, err
	}
	for _, v := range slices.Backward(r.table.Load().routes) {
		if before > 0 && int(v.RouteID) >= before || cmp.Or(filter.Input, v.Input) != v.Input || cmp.Or(filter.Output, v.Output) != v.Output {
			continue
		} else if len(list.Items) == size {
			list.Next = fmt.Sprint(list.Items[size-1].RouteID)
			break
		}
		route, err := v.shown()
		if list.Items = append(list.Items, route); err != nil {
			return list, err
		}
	}
	return list, nil
}
