package model

import "time"

// RouteDeliveryPrefix begins the deliveryId of an event. A push's begins with a digit.
const RouteDeliveryPrefix = "r-"

// AuditRouteDeliveriesRevealed records that somebody saw whom routes have sent to.
const AuditRouteDeliveriesRevealed AuditAction = "route.deliveriesRevealed"

// Why a route's limit drops an event.
const (
	DroppedByRate  = "rate"
	DroppedByDaily = "daily total"
	DroppedByOnce  = "once per person"
)

// Addressee is the person whom an event is about. Any part may be empty.
type Addressee struct {
	Key   string `json:"key,omitempty"`
	Phone string `json:"phone,omitempty"`
	Email string `json:"email,omitempty"`
}

// Masked hides what the person could be reached by.
func (a Addressee) Masked() Addressee {
	return Addressee{MaskText(a.Key), KindPhone.Mask(a.Phone), KindEmail.Mask(a.Email)}
}

// RouteDelivery is what a route did with one event.
type RouteDelivery struct {
	DeliveryID DeliveryID `json:"deliveryId"`
	RouteID    RouteID    `json:"routeId"`
	Route      string     `json:"route"`
	Output     OutputName `json:"output"`
	Addressee
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason,omitempty"`
	// Tries counts how often it was put in a batch, and At is when its outcome last changed.
	Tries int       `json:"tries"`
	At    time.Time `json:"at"`
}

// RouteDeliveryFilter chooses deliveries. Empty fields match all. Revealing needs an operator and is audited.
type RouteDeliveryFilter struct {
	Page
	RouteID RouteID `query:"routeId"`
	// Outcome is one, or several with commas between.
	Outcome string `query:"outcome"`
	// Value is a whole key, phone, email or deliveryId.
	Value  string `query:"value"`
	Reveal bool   `query:"reveal"`
}

// RouteResults counts the late results that were stored.
type RouteResults struct {
	Stored int `json:"stored"`
}
