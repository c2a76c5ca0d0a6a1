package demo

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"crowdpick/internal/model"
)

const (
	eventInput   model.InputName = "shop"
	eventsEvery                  = 500 * time.Millisecond
	eventsAtOnce                 = 6
	// The shoppers are few enough to come back, and there is a last round so that a demo left running fills no disk.
	shoppers, eventRounds = 400, 7200
)

var demoRoutes = []model.RouteSpec{
	{
		Name: "cart reminder", Input: eventInput, Output: model.OutputName(smsChannel), Key: "user_id", Type: "promo",
		Condition: "event == 'cart_left' && cart.total >= 100",
		Mapping:   map[string]string{"user_id": "user.id", "mobile": "user.mobile", "total": "cart.total"},
		Limit:     &model.RouteLimit{Rate: 5, Daily: 2000, OncePer: "10m", Excess: model.ExcessDrop},
	},
	{
		Name: "last seen", Input: eventInput, Output: model.OutputProfile, Condition: "event in ['viewed', 'paid']",
		Mapping: map[string]string{"userId": "user.id", "last_event": "event"},
	},
	{
		Name: "new review", Input: eventInput, Output: model.OutputMessage, Type: "ugc", Condition: "event == 'reviewed'",
		Mapping: map[string]string{"userId": "review.seller", "sender": "user.name"},
	},
}

// shopEvents writes one round of events, of several shapes. The second has a line that is no event.
func shopEvents(round int) *bytes.Buffer {
	var lines bytes.Buffer
	for n := round * eventsAtOnce; n < (round+1)*eventsAtOnce; n++ {
		// They are the last of the people, whom the demo's policy leaves alone for the most part.
		shopper := peopleCount - n*n/7%shoppers
		user := fmt.Sprintf(`"user":{"id":%d,"name":"member%[1]d","mobile":%q}`, shopper, mobileOf(shopper))
		switch {
		case n%23 == 0:
			fmt.Fprintf(&lines, `{"event":"reviewed",%s,"review":{"seller":%d,"stars":%d}}`+"\n", user, notified+1+n%40, 1+n%5)
		case n%4 == 1:
			fmt.Fprintf(&lines, `{"event":"cart_left",%s,"cart":{"total":%d,"items":%d}}`+"\n", user, 20+n*37%300, 1+n%3)
		case n%7 == 0:
			fmt.Fprintf(&lines, `{"event":"paid",%s,"order":{"id":%d}}`+"\n", user, 9_007_199_254_740_993+int64(n))
		default:
			fmt.Fprintf(&lines, `{"event":"viewed",%s,"page":"/item/%d"}`+"\n", user, n%90)
		}
	}
	if round == 1 {
		lines.WriteString(`{"event":"viewed","user":` + "\n")
	}
	return &lines
}

// showRoutes adds routes, unless an earlier run has, and feeds them a shop's events until ctx ends.
func (d *Demo) showRoutes(ctx context.Context) error {
	for _, spec := range demoRoutes {
		if _, err := d.api.AddRoute(ctx, model.Route{RouteSpec: spec}); err != nil && model.CodeOf(err) != model.CodeConflict {
			return err
		}
	}
	for round := range eventRounds {
		if _, err := d.api.Ingest(ctx, eventInput, shopEvents(round)); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(eventsEvery):
		}
	}
	return nil
}
