package model

import (
	"fmt"
	"strings"
	"time"
)

// DeliveryID identifies one person within one push, for good.
type DeliveryID string

// BatchID identifies people who are sent together. It is also a webhook's Idempotency-Key.
type BatchID string

// Outcome is what a push has done for one person.
type Outcome string

// The outcomes.
const (
	OutcomeDelivered Outcome = "delivered"
	// OutcomeFailed may be retried, and OutcomeRejected was refused for good.
	OutcomeFailed   Outcome = "failed"
	OutcomeRejected Outcome = "rejected"
	// OutcomeSkipped was never sent, on purpose.
	OutcomeSkipped Outcome = "skipped"
	// OutcomeUnknown may have been reached, and is never sent again unasked.
	OutcomeUnknown Outcome = "unknown"
	// OutcomePending is still to be sent, or waits for its result.
	OutcomePending Outcome = "pending"
)

// Outcomes lists every Outcome.
var Outcomes = []Outcome{OutcomeDelivered, OutcomeFailed, OutcomeRejected, OutcomeSkipped, OutcomeUnknown, OutcomePending}

// PushCounts counts a push's people by Outcome. Those add up to Total.
type PushCounts struct {
	Total     int64 `json:"total"`
	Delivered int64 `json:"delivered"`
	Failed    int64 `json:"failed"`
	Rejected  int64 `json:"rejected"`
	Skipped   int64 `json:"skipped"`
	Unknown   int64 `json:"unknown"`
	Pending   int64 `json:"pending"`
	// Awaiting counts those of the Pending who have been handed over.
	Awaiting int64 `json:"awaiting"`
}

// Of gives the count of one outcome.
func (c PushCounts) Of(outcome Outcome) int64 {
	return map[Outcome]int64{
		OutcomeDelivered: c.Delivered, OutcomeFailed: c.Failed, OutcomeRejected: c.Rejected,
		OutcomeSkipped: c.Skipped, OutcomeUnknown: c.Unknown, OutcomePending: c.Pending,
	}[outcome]
}

// Balanced reports whether everyone is accounted for.
func (c PushCounts) Balanced() bool {
	return c.Total == c.Delivered+c.Failed+c.Rejected+c.Skipped+c.Unknown+c.Pending
}

// String lists the outcomes that anybody has.
func (c PushCounts) String() string {
	parts := []string{fmt.Sprintf("%d of %d delivered", c.Delivered, c.Total)}
	for _, outcome := range Outcomes[1:] {
		if count := c.Of(outcome); count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, outcome))
		}
	}
	return strings.Join(parts, ", ")
}

// ReasonCount is how many people have one outcome for one reason.
type ReasonCount struct {
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason"`
	People  int64   `json:"people"`
}

// Delivery is one person of a push.
type Delivery struct {
	DeliveryID DeliveryID `json:"deliveryId"`
	Outcome    Outcome    `json:"outcome"`
	Reason     string     `json:"reason,omitempty"`
	// Tries counts how often they were put in a batch, and At is when their outcome last changed.
	Tries int       `json:"tries"`
	At    time.Time `json:"at,omitzero"`
	// Row holds their values under the list's Columns.
	Row []string `json:"row"`
}

// DeliveryFilter chooses people of a push. Empty fields match everyone.
type DeliveryFilter struct {
	PushID PushID `json:"pushId" query:"pushId"`
	// Outcome is one, or several with commas between.
	Outcome string `json:"outcome,omitempty" query:"outcome"`
	// Reason is one of the push's Reasons.
	Reason string `json:"reason,omitempty" query:"reason"`
	// Value is a whole key, phone, email or deliveryId.
	Value string `json:"value,omitempty" query:"value"`
}

// DetailsRequest asks for a page of a push's people, in the package's order. Revealing needs an operator and is audited.
type DetailsRequest struct {
	DeliveryFilter
	Page
	Reveal bool `query:"reveal"`
}

// Details is one page of a push's people.
type Details struct {
	List[Delivery]
	Columns []Column `json:"columns"`
	// Matching counts those on all pages.
	Matching int64 `json:"matching"`
	Revealed bool  `json:"revealed"`
}

// ExportRequest asks for a file of a push's people with their outcomes. Format defaults to CSV.
type ExportRequest struct {
	DeliveryFilter
	Format FileFormat `query:"format"`
}

// RepackRequest asks for a package of some of a push's people.
type RepackRequest struct {
	DeliveryFilter
	PackageName string `json:"packageName"`
	Operator    string `json:"operator,omitempty"`
}

// PushResults is what a channel's receiver reports later.
type PushResults struct {
	PushID PushID `json:"pushId"`
	// BatchID, here or in a result, lets a failure be told from the repeat of an earlier try's.
	BatchID BatchID      `json:"batchId,omitempty"`
	Results []PushResult `json:"results"`
}

// PushResult is the result for one person. A failure is retryable unless it says otherwise.
type PushResult struct {
	DeliveryID DeliveryID `json:"deliveryId"`
	BatchID    BatchID    `json:"batchId,omitempty"`
	Success    *bool      `json:"success"`
	Reason     string     `json:"reason,omitempty"`
	Retryable  *bool      `json:"retryable,omitempty"`
}

// SetAsideID numbers the messages that were set aside.
type SetAsideID int64

// SetAside is a message from the result queue that could not be used.
type SetAside struct {
	ID      SetAsideID `json:"id"`
	At      time.Time  `json:"at"`
	Problem string     `json:"problem"`
	// Body is masked.
	Body string `json:"body"`
}

// DismissRequest removes the messages that were set aside, up to and including one.
type DismissRequest struct {
	UpTo SetAsideID `json:"upTo"`
}

// Dismissed says how many a DismissRequest removed.
type Dismissed struct {
	Messages int `json:"messages"`
}
