package model

import (
	"encoding/json"
	"strings"
	"time"
)

// The limits of routes and events.
const (
	MaxEventBytes      = 1 << 20
	MaxRoutes          = 500
	MaxRouteExpression = 8 << 10
	MaxRouteFields     = 200
	// MaxIngestBytes bounds one request of events.
	MaxIngestBytes = 32 << 20
	// RecentEvents is how many of an input's latest events are kept for tests, and of a route's for its tail.
	RecentEvents = 50
)

// RouteID identifies a route, and is never used again. 0 is none.
type RouteID int64

// InputName is "BROKER/TOPIC" or "BROKER/QUEUE" for a broker of the config. A name without a slash is an HTTP input.
type InputName string

// Split gives the broker and its topic or queue. For an HTTP input, brokered is false.
func (n InputName) Split() (broker, subject string, brokered bool) {
	return strings.Cut(string(n), "/")
}

// InputKind says where an input's events come from.
type InputKind string

// The kinds of input.
const (
	InputHTTP     InputKind = "http"
	InputKafka    InputKind = "kafka"
	InputRabbitMQ InputKind = "rabbitmq"
)

// OutputName is a channel's name, OutputProfile or OutputMessage.
type OutputName string

// The outputs that are no channels.
const (
	OutputProfile OutputName = "@profile"
	OutputMessage OutputName = "@message"
)

// Channel gives the channel that the output is, if it is one.
func (n OutputName) Channel() (ChannelName, bool) {
	return ChannelName(n), n != OutputProfile && n != OutputMessage
}

// BizRoute is the kind of work of routes, whose channel in a strategy is the output.
const BizRoute BizType = "route"

// Scope is that of the failures of routes to the output.
func (n OutputName) Scope() Scope { return Scope{OwnLine, BizRoute, string(n)} }

// ChangeRoute is about a route or its dead letters. The Change's Name is the route's.
const ChangeRoute ChangeKind = "route"

// The events, alerts and audited actions of routes.
const (
	EventLettersReplayed  Event = "replayed"
	EventLettersDiscarded Event = "discarded"

	AlertRouteFailed  AlertKind = "routeFailed"
	AlertRouteStalled AlertKind = "routeStalled"

	AuditEventsRevealed AuditAction = "route.revealed"
)

// RouteSpec is what an operator writes of a route.
type RouteSpec struct {
	Name      string    `json:"name"`
	Input     InputName `json:"input"`
	Condition string    `json:"condition"`
	// Mapping gives each field of what goes out by an expression. Without it the event goes on as it came.
	Mapping map[string]string `json:"mapping,omitempty"`
	Output  OutputName        `json:"output"`
	Limit   *RouteLimit       `json:"limit,omitempty"`
	// Key is the field of what goes out that identifies the person, with dots for one that is nested.
	Key string `json:"key,omitempty"`
	// Kinds says which fields of what goes out are phones, emails or secrets. They are named like Key.
	Kinds map[string]FieldKind `json:"kinds,omitempty"`
	// Type is that of the message, for a policy's rules per type and for those who have unsubscribed from one.
	Type MessageType `json:"type,omitempty"`
	// EventID is an expression that gives the id by which a repeat is known, in place of the event's own.
	EventID string `json:"eventId,omitempty"`
}

// Excess is what happens to events beyond a route's limit.
type Excess string

// The fates of the excess. The default is to wait.
const (
	ExcessWait Excess = "wait"
	ExcessDrop Excess = "drop"
)

// RouteLimit bounds what a route sends. A zero is no bound.
type RouteLimit struct {
	// Rate is in events a second.
	Rate  float64 `json:"rate,omitempty"`
	Daily int64   `json:"daily,omitempty"`
	// OncePer is the period in which a person gets one event, like "24h" or "7d".
	OncePer string `json:"oncePer,omitempty"`
	Excess  Excess `json:"excess,omitempty"`
}

// Route is a saved route.
type Route struct {
	RouteID RouteID `json:"routeId"`
	// Version, if it is sent with an update, must be the latest.
	Version int `json:"version"`
	RouteSpec
	// Paused keeps the route's events waiting on disk until it is resumed.
	Paused bool `json:"paused"`
	// PauseReason is set if a strategy or a restore paused it. PausedUntil is set if that ends by itself.
	PauseReason string    `json:"pauseReason,omitempty"`
	PausedUntil time.Time `json:"pausedUntil,omitzero"`
	CreatedAt   time.Time `json:"createdAt,omitzero"`
	// InputSince is when it began to read its input.
	InputSince time.Time `json:"inputSince,omitzero"`
	UpdatedAt  time.Time `json:"updatedAt,omitzero"`
	UpdatedBy  string    `json:"updatedBy,omitempty"`
	// Stats is set in answers. It is not stored.
	Stats *RouteStats `json:"stats,omitempty"`
}

// RouteRef names a route by its id or its name.
type RouteRef struct {
	RouteID RouteID `json:"routeId,omitempty" query:"routeId"`
	Name    string  `json:"name,omitempty" query:"name"`
}

// DeleteRoute asks to delete a route. That is refused while events wait for it, unless Discard is set.
type DeleteRoute struct {
	RouteRef
	Discard bool `json:"discard,omitempty"`
}

// RouteFilter narrows the list of routes.
type RouteFilter struct {
	Page
	Input  InputName  `query:"input"`
	Output OutputName `query:"output"`
}

// Flow counts events since the server started, and gives their rate over the last seconds.
type Flow struct {
	Total     int64   `json:"total"`
	PerSecond float64 `json:"perSecond"`
}

// RouteStats is how a route is doing.
type RouteStats struct {
	In      Flow `json:"in"`
	Matched Flow `json:"matched"`
	Out     Flow `json:"out"`
	Dropped Flow `json:"dropped"`
	// DroppedBy splits Dropped by reason.
	DroppedBy map[string]int64 `json:"droppedBy,omitempty"`
	// Failed counts the events that went to the dead letters.
	Failed Flow `json:"failed"`
	// Waiting and DeadLetters are how many are on disk now.
	Waiting     int64 `json:"waiting"`
	DeadLetters int64 `json:"deadLetters"`
	// Problem says why the route is not sending, such as a failure that is being retried.
	Problem string `json:"problem,omitempty"`
}

// RouteInput is how an input is doing.
type RouteInput struct {
	Input InputName `json:"input"`
	Kind  InputKind `json:"kind"`
	// Group is the Kafka consumer group.
	Group   string `json:"group,omitempty"`
	Workers int    `json:"workers"`
	Routes  int    `json:"routes"`
	In      Flow   `json:"in"`
	// Unmatched counts the events that no route wanted, and Bad those that could not be read.
	Unmatched Flow `json:"unmatched"`
	Bad       Flow `json:"bad"`
	// Lag is how many events are yet to be handled: a group's lag, a queue's backlog or the HTTP inbox. It is -1 if unknown.
	Lag int64 `json:"lag"`
	// Pressure is the share of the last seconds, from 0 to 1, that the input spent waiting for its outputs.
	Pressure float64 `json:"pressure"`
	Problem  string  `json:"problem,omitempty"`
}

// Ingested answers a request of events, once they are stored.
type Ingested struct {
	Accepted int64 `json:"accepted"`
	// DeadLetters counts the other lines, which are not JSON objects or are too long.
	DeadLetters int64 `json:"deadLetters"`
}

// IngestRequest names the HTTP input that events are for.
type IngestRequest struct {
	Input InputName `query:"input"`
}

// EventFate is what became of an event on one route.
type EventFate string

// The fates.
const (
	FateOut     EventFate = "out"
	FateDropped EventFate = "dropped"
	FateWaiting EventFate = "waiting"
	FateFailed  EventFate = "failed"
)

// TailRequest asks for a route's latest events after a Seq, or for those of all routes. Revealing needs an operator and is audited.
type TailRequest struct {
	RouteID RouteID `query:"routeId"`
	Name    string  `query:"name"`
	After   int64   `query:"after"`
	Reveal  bool    `query:"reveal"`
}

// TailEntry is an event that a route matched.
type TailEntry struct {
	Seq    int64      `json:"seq"`
	At     time.Time  `json:"at"`
	Route  string     `json:"route"`
	Output OutputName `json:"output"`
	Fate   EventFate  `json:"fate"`
	Reason string     `json:"reason,omitempty"`
	// Event is what went out, as text, since it may be cut short.
	Event string `json:"event"`
}

// RouteTest runs a draft, if there is one, and the input's other routes on an event. Without one, it takes the input's latest.
type RouteTest struct {
	// Route replaces the saved route of its id or name.
	Route *Route `json:"route,omitempty"`
	// Input defaults to the draft's.
	Input  InputName       `json:"input,omitempty"`
	Event  json.RawMessage `json:"event,omitempty"`
	Reveal bool            `json:"reveal,omitempty"`
}

// TestedEvent says where one event would go. Nothing is sent.
type TestedEvent struct {
	Event string `json:"event"`
	// Problem says why the event cannot be read.
	Problem string `json:"problem,omitempty"`
	// Routes has the draft first.
	Routes []TestedRoute `json:"routes"`
}

// TestedRoute is what one route makes of an event.
type TestedRoute struct {
	Route   string     `json:"route"`
	Draft   bool       `json:"draft,omitempty"`
	Matched bool       `json:"matched"`
	Output  OutputName `json:"output"`
	// Sends is the JSON that the output would be given.
	Sends string `json:"sends,omitempty"`
	// Missing lists the fields that the route reads and the event lacks.
	Missing []string `json:"missing,omitempty"`
	Problem string   `json:"problem,omitempty"`
}

// DeadLetterID identifies a dead letter.
type DeadLetterID int64

// DeadLetter is an event that could not be read or delivered.
type DeadLetter struct {
	ID    DeadLetterID `json:"id"`
	At    time.Time    `json:"at"`
	Input InputName    `json:"input"`
	// RouteID is 0 for an event that could not be read.
	RouteID RouteID `json:"routeId,omitempty"`
	Route   string  `json:"route,omitempty"`
	Reason  string  `json:"reason"`
	// Unknown is true if the output may have taken it.
	Unknown bool `json:"unknown,omitempty"`
	// Event is cut short in a list. Bytes is its size as it came.
	Event string `json:"event"`
	Bytes int64  `json:"bytes"`
}

// DeadLetterFilter narrows the list of dead letters. With an ID, the event is given whole. Revealing needs an operator and is audited.
type DeadLetterFilter struct {
	Page
	ID      DeadLetterID `query:"id"`
	RouteID RouteID      `query:"routeId"`
	Name    string       `query:"name"`
	Input   InputName    `query:"input"`
	Reveal  bool         `query:"reveal"`
}

// DeadLetterChoice names dead letters to replay or discard: by id, by route, by input or all.
type DeadLetterChoice struct {
	IDs []DeadLetterID `json:"ids,omitempty"`
	RouteRef
	Input InputName `json:"input,omitempty"`
	All   bool      `json:"all,omitempty"`
	// Unknown also replays those that the output may have taken, so that a person may be contacted twice.
	Unknown bool `json:"unknown,omitempty"`
}

// DeadLettersMoved counts the dead letters that were replayed or discarded.
type DeadLettersMoved struct {
	Moved int64 `json:"moved"`
	// Left cannot be replayed: they are unreadable, their route is gone, or their outcome is unknown.
	Left int64 `json:"left"`
}
