// Package route takes events from inputs and hands each to the outputs of the routes that it matches.
package route

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"crowdpick/internal/model"
)

// Outputs is where routes end. It is safe for concurrent use: the events of one route may be in several calls
// at once, but never those of one Key.
type Outputs interface {
	// Check refuses a route whose output, limit, key or kinds cannot work, naming the field.
	Check(spec model.RouteSpec) error
	// Traits is asked before each batch, so it must be quick.
	Traits(route model.Route) Traits
	// Deliver applies the route's limit and hands events over in order. It gives one Verdict for each, and
	// FateOut only for what the output has durably. It may block, which slows the input. Once hurry is closed
	// (the route has changed, or the server is stopping) it waits for no rate or turn, and gives FateWaiting for
	// what it has not begun. ctx ends only when a send under way must be given up. Events that waited for a
	// time after chosen are not among these.
	Deliver(ctx context.Context, hurry <-chan struct{}, route model.Route, chosen time.Time, events []Event) []Verdict
	// Withdraw keeps some events from going again with the others of a batch that had no answer.
	Withdraw(events []EventID) error
	// Forget lets go of what is kept for a deleted route.
	Forget(route model.RouteID)
}

// Traits is what the run loop must know of a route's output.
type Traits struct {
	// Plain is true if nothing in our store decides what is sent, so that servers may share the input.
	Plain bool
	// Repeatable is false if the receiver cannot tell a repeat. Then events whose outcome a crash or a failure
	// has left unknown go to the dead letters, and are not delivered again.
	Repeatable bool
}

// EventID is one event on one route. It is the same in every retry, redelivery and replay, and on every server.
type EventID [16]byte

func (id EventID) String() string { return hex.EncodeToString(id[:]) }

// Event is what a route sends. Routes share its parts, so nothing in it may be changed.
type Event struct {
	ID EventID
	// Key is what order holds by: the value of the route's key, or else the broker's key. It may be empty.
	Key string
	// At is when the input got the event.
	At time.Time
	// Body is a JSON object: what the mapping gives, or else the event as it came.
	Body []byte
	// Fields is Body decoded. A number is an int, or a json.Number if it is no integer of 64 bits.
	Fields map[string]any
}

// Text gives a field, named with dots if it is nested: text as it is, "" if it is missing or null, and all else as JSON.
func (e Event) Text(field string) string { return TextOf(lookUp(e.Fields, field)) }

func lookUp(fields map[string]any, path string) any {
	if value, found := fields[path]; found {
		return value
	}
	head, rest, _ := strings.Cut(path, ".")
	if inner, nested := fields[head].(map[string]any); nested {
		return lookUp(inner, rest)
	}
	return nil
}

// TextOf writes a decoded value as Event.Text does.
func TextOf(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	case int:
		return strconv.Itoa(value)
	}
	encoded, _ := json.Marshal(value) // It was decoded from JSON.
	return string(encoded)
}

// Verdict is what an output did with an event.
type Verdict struct {
	Fate model.EventFate
	// Reason, of FateDropped, is one of a few words to count by, such as "unsubscribed". Of FateWaiting it says
	// for what. Of FateFailed it is the text that strategies match, which begins with a code.
	Reason string
	// Until is when a waiting event is offered again; zero is at once. Meanwhile it is on disk and the input goes
	// on, so wait within Deliver for what takes only seconds.
	Until time.Time
	// Passing is true of a failure that may go away by itself, and Unknown of one after which the receiver may have the event.
	Passing, Unknown bool
}
