// Package channel hands batches of people to outside systems. It keeps no record: what is sent
// when, and again, is decided by the push, route or load that calls it.
package channel

import (
	"context"
	"time"

	"crowdpick/internal/model"
	"crowdpick/pipeline/rows"
)

// Sender is one configured channel. It connects when it must, and is safe for concurrent use.
type Sender interface {
	// Accepts refuses, as the request's field "channel", fields that lack what the channel needs.
	Accepts(fields []model.Column) error
	// Send hands over a batch. An error is about all of it: an *Untaken if certainly nobody was
	// reached, and otherwise the outcome is unknown. Either way it holds a *model.Failure.
	Send(ctx context.Context, batch Batch) (Receipt, error)
	// Repeatable is false if the receiver cannot tell a repeat, so that a batch whose outcome is
	// unknown must not be sent again.
	Repeatable() bool
	// Ping checks that the receiver can be reached, and sends nothing.
	Ping(ctx context.Context) error
	// Target says where it delivers, without any secret.
	Target() string
	Close()
}

// Batch is people who are sent together. The same ID always has the same people, in the same order.
type Batch struct {
	// PushID is 0 in a test, and in a route's batch, which has Events.
	PushID model.PushID
	// Load is set, in the place of PushID, on the rows of a load.
	Load   model.LoadName
	Events *Events
	ID     model.BatchID
	// Fields describes each row, under the receiver's names. KeyAt is the place of the key among them, or -1.
	Fields []model.Column
	KeyAt  int
	// IsJSON is true if each value is JSON already, or nil to leave it out. An ftp channel takes no such rows.
	IsJSON bool
	// HasHead is true if a file of the batch begins with a header.
	HasHead bool
	Size    int
	Choices Choices
	// Link gives the URL by which a key, phone or email unsubscribes from a row's type, which is "" if the row has none.
	Link func(value string, kind model.MessageType) string
	// Withdrawn, if it is set, says why the person at an index is no longer to be contacted, or gives "". A channel that
	// sends one by one asks before each, from any goroutine but never while People runs.
	Withdrawn func(ctx context.Context, index int) (reason string, _ error)
	// People hands use each person's deliveryId and row, which are valid only during the call. It may be called again.
	People func(use func(deliveryID []byte, row rows.Row) error) error
}

// Receipt is the receiver's answer to a batch: it has taken all but those with a Problem.
type Receipt struct {
	// Later is true if those taken get their results later.
	Later    bool
	Problems []Problem
}

// Problem is one person whom the receiver has not taken.
type Problem struct {
	// Index is their place in the batch, from 0.
	Index int
	// Outcome is failed, rejected or unknown, or skipped for one who was Withdrawn.
	Outcome model.Outcome
	Reason  string
}

// Untaken is the error of a batch that certainly reached nobody.
type Untaken struct {
	*model.Failure
	// Throttled is true if the receiver only asks for patience: for RetryAfter, if it says how long.
	Throttled  bool
	RetryAfter time.Duration
	// OfContent is true if the receiver objects to what the batch holds, and may well take the next.
	OfContent bool
}

func (u *Untaken) Unwrap() error { return u.Failure }
