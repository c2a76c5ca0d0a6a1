package route

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"crowdpick/internal/model"
	"crowdpick/pipeline/route/formula"
	"crowdpick/store"
)

// The codes that open the reasons of our own dead letters.
const (
	codeUnreadable = "event.unreadable: "
	codeTooLarge   = "event.size: "
	codeCondition  = "route.condition: "
	codeMapping    = "route.mapping: "
	codeUnknown    = "route.unknown: "
	codeDeleted    = "route.deleted: "

	// maxKeyBytes is how much of a key is kept.
	maxKeyBytes = 4096
)

// compiled is the expressions of a route.
type compiled struct {
	condition, eventID *formula.Formula
	mapping            []mapped
	key                string
}

type mapped struct {
	name  string
	value *formula.Formula
}

func compile(spec model.RouteSpec) (_ *compiled, err error) {
	c := &compiled{key: spec.Key}
	if c.condition, err = formula.CompileCondition("condition", spec.Condition); err != nil {
		return nil, err
	}
	if spec.EventID != "" {
		if c.eventID, err = formula.Compile("eventId", spec.EventID); err != nil {
			return nil, err
		}
	}
	if max(len(spec.Mapping), len(spec.Kinds)) > model.MaxRouteFields {
		return nil, model.Invalid("mapping", "it or kinds has over %d fields; give fewer, or pass objects on whole", model.MaxRouteFields)
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Mapping)) {
		if _, err := model.CleanName("mapping", name); err != nil {
			return nil, err
		}
		value, err := formula.Compile("mapping."+name, spec.Mapping[name])
		if err != nil {
			return nil, err
		}
		c.mapping = append(c.mapping, mapped{name, value})
	}
	return c, nil
}

// version is a route between two changes.
type version struct {
	model.Route
	*compiled
	runner *runner
	// inForce ends with the next change, or when the server stops.
	inForce context.Context
	end     context.CancelFunc
}

// newVersion follows before, which is nil for a route that is new to this process.
func (r *Routes) newVersion(route model.Route, compiled *compiled, before *version) *version {
	v := &version{Route: route, compiled: compiled}
	v.inForce, v.end = context.WithCancel(r.Starting)
	if before == nil {
		v.runner = newRunner(r, route.RouteID)
	} else {
		v.runner = before.runner
		defer before.end()
	}
	v.runner.current.Store(v)
	return v
}

// item is an event on its way through one route.
type item struct {
	Event
	kept store.KeptEvent
	// from is set until the route has taken the event. Then repeatKey is too, if the event has an id.
	from      *arrival
	repeatKey EventID
	// problem is why the event cannot be sent.
	problem string
}

func digest(parts ...[]byte) EventID {
	joined := make([]byte, 0, 256)
	for _, part := range parts {
		joined = append(binary.AppendUvarint(joined, uint64(len(part))), part...)
	}
	return xxh3.Hash128(joined).Bytes()
}

// match gives nil unless the condition holds or fails. The event must be in the scope.
func (v *version) match(scope *formula.Scope, from *arrival) *item {
	holds, err := scope.Holds(v.condition)
	if !holds && err == nil {
		return nil
	}
	it := &item{from: from, kept: store.KeptEvent{Key: from.key[:min(len(from.key), maxKeyBytes)], At: from.at, Raw: from.raw}}
	identity, named := from.identity(v.Input)
	if v.eventID != nil {
		id, fault := scope.Value(v.eventID)
		text, tooLong := formula.Encode(id, maxKeyBytes)
		if fault = cmp.Or(fault, tooLong); fault != nil {
			err = cmp.Or(err, fmt.Errorf("eventId %w", fault))
		} else if id != nil && id != "" {
			identity, named = digest(text), true
		}
	}
	// Servers that share a group know a route by its name. Here, its id outlasts a new name.
	if it.ID = digest(identity[:], []byte(v.Name)); named {
		it.repeatKey = digest(identity[:], binary.AppendVarint(nil, int64(v.RouteID)))
	}
	if it.kept.ID = it.ID[:]; err != nil {
		it.problem, it.kept.Unjudged = codeCondition+err.Error(), true
		return it
	}
	v.shape(scope, from.fields, it)
	return it
}

// shape fills in what is sent of an event, which must be in the scope.
func (c *compiled) shape(scope *formula.Scope, fields map[string]any, it *item) {
	it.At, it.Body, it.Fields = it.kept.At, it.kept.Raw, fields
	if len(c.mapping) > 0 {
		var err error
		if it.Body, it.Fields, err = c.apply(scope); err != nil {
			it.problem = codeMapping + err.Error()
			return
		}
	}
	if c.key != "" {
		it.Key = it.Text(c.key)
	}
	if it.Key == "" {
		it.Key = string(it.kept.Key)
	}
}

func (c *compiled) apply(scope *formula.Scope) (body []byte, fields map[string]any, err error) {
	fields, plain := make(map[string]any, len(c.mapping)), true
	for _, field := range c.mapping {
		if fields[field.name], err = scope.Value(field.value); err != nil {
			return nil, nil, fmt.Errorf("%s %w", field.name, err)
		}
		switch value := fields[field.name].(type) {
		case nil, bool, int:
		case string:
			if len(value) > model.MaxEventBytes {
				return nil, nil, fmt.Errorf("%s gives over 1 MiB", field.name)
			}
		default:
			plain = false
		}
	}
	if body, err = formula.Encode(fields, model.MaxEventBytes); err != nil || plain {
		return body, fields, err
	}
	// Times and computed numbers become what a receiver would read.
	fields, problem := decode(new(formula.Decoder), body)
	if problem != "" {
		return nil, nil, fmt.Errorf("gives an %s", problem)
	}
	return body, fields, nil
}

// decode gives an event's fields, or the reason of its dead letter.
func decode(decoder *formula.Decoder, raw []byte) (fields map[string]any, problem string) {
	if len(raw) > model.MaxEventBytes {
		return nil, fmt.Sprintf("%sit has %d bytes, and the limit is 1 MiB; send less, or a link to it", codeTooLarge, len(raw))
	}
	value, err := decoder.Decode(raw)
	fields, isObject := value.(map[string]any)
	if err != nil {
		return nil, codeUnreadable + "it " + err.Error()
	} else if !isObject {
		return nil, codeUnreadable + "it is JSON, but no object; send one {…} for each event"
	}
	return fields, ""
}
