package store

import (
	"fmt"
	"slices"
	"time"

	"crowdpick/internal/model"
)

// Routes reads all routes, oldest first.
func (s *Store) Routes() ([]model.Route, error) { return viewEvery[model.Route](s, bucketRoutes) }

func (t *txn) route(id model.RouteID) (model.Route, error) {
	data := t.get(bucketRoutes, numberKey(id))
	if data == nil {
		return model.Route{}, model.Errorf(model.CodeNotFound, "there is no route %d", id)
	}
	return found(decode[model.Route](data))
}

func (t *txn) putRoute(route model.Route, event model.Event, remark string) model.Route {
	route.UpdatedAt, route.UpdatedBy, route.Stats = t.now, t.by, nil
	t.put(bucketRoutes, numberKey(route.RouteID), encode(route))
	t.announceRoute(route.Name, event, remark)
	return route
}

func (t *txn) announceRoute(name string, event model.Event, remark string) {
	t.announce("route "+name, model.Change{Kind: model.ChangeRoute, Event: event, Name: name, Remark: remark})
}

// SaveRoute adds a route, or replaces the spec of that of its id. Its Version, if set, must then be the latest.
func (s *Store) SaveRoute(by string, draft model.Route) (model.Route, error) {
	return update(s, by, func(t *txn) (route model.Route, err error) {
		switch all := every[model.Route](t, bucketRoutes); {
		case slices.ContainsFunc(all, func(other model.Route) bool { return other.Name == draft.Name && other.RouteID != draft.RouteID }):
			return route, &model.Error{Code: model.CodeConflict, Field: "name", Message: fmt.Sprintf("a route is named %s already; choose another name, or update that one", model.Quote(draft.Name))}
		case draft.RouteID == 0 && len(all) >= model.MaxRoutes:
			return route, model.Errorf(model.CodeConflict, "there are %d routes, which is the limit; delete one first", len(all))
		case draft.RouteID == 0:
			route = model.Route{RouteID: model.RouteID(t.nextNumber(bucketRoutes)), Version: 1, RouteSpec: draft.RouteSpec, Paused: draft.Paused, CreatedAt: t.now, InputSince: t.now}
			return t.putRoute(route, model.EventAdded, ""), nil
		}
		if route, err = t.route(draft.RouteID); err != nil {
			return route, err
		} else if draft.Version != 0 && draft.Version != route.Version {
			return route, model.Errorf(model.CodeConflict, "route %s is at version %d, and this changes version %d; read it again, or leave the version out to replace it", route.Name, route.Version, draft.Version)
		} else if route.Input != draft.Input {
			route.InputSince = t.now
		}
		route.RouteSpec, route.Version = draft.RouteSpec, route.Version+1
		return t.putRoute(route, model.EventUpdated, fmt.Sprint("version ", route.Version)), nil
	})
}

// Pause is the state of a route that is paused, or the zero value.
type Pause struct {
	On     bool
	Reason string
	Until  time.Time
}

// PauseRoute pauses or resumes a route.
func (s *Store) PauseRoute(by string, id model.RouteID, pause Pause) (model.Route, error) {
	return update(s, by, func(t *txn) (model.Route, error) {
		route, err := t.route(id)
		if err != nil || route.Paused == pause.On && route.PausedUntil.Equal(pause.Until) {
			return route, err
		}
		route.Paused, route.PauseReason, route.PausedUntil = pause.On, pause.Reason, pause.Until
		return t.putRoute(route, pauseEvent(pause.On), pause.Reason), nil
	})
}

// DeleteRoute removes a route.
func (s *Store) DeleteRoute(by string, id model.RouteID, remark string) error {
	return s.write(by, func(t *txn) error {
		route, err := t.route(id)
		if err == nil {
			t.remove(bucketRoutes, numberKey(id))
			t.announceRoute(route.Name, model.EventDeleted, remark)
		}
		return err
	})
}

// AnnounceRoute tells the feed and the audit log of a change to a route's events.
func (s *Store) AnnounceRoute(by, name string, event model.Event, remark string) error {
	return s.write(by, func(t *txn) error {
		t.announceRoute(name, event, remark)
		return nil
	})
}

// holdRoutes leaves alone those that an operator had paused.
func (t *txn) holdRoutes(reason string) (held int) {
	for _, route := range every[model.Route](t, bucketRoutes) {
		if !route.Paused || route.PauseReason != "" {
			route.Paused, route.PauseReason, route.PausedUntil = true, reason, time.Time{}
			t.putRoute(route, model.EventHeld, reason)
			held++
		}
	}
	return held
}
