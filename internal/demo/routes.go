package demo

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"crowdpick/internal/clock"
	"crowdpick/internal/model"
)

const (
	eventInput   model.InputName = "shop"
	eventsEvery                  = 500 * time.Millisecond
	eventsAtOnce                 = 6
	// The shoppers are few enough to come back, and there is a last round so that a demo left running fills no disk.
	shoppers, eventRounds = 4000, 7200
)

var cartReminder = model.RouteSpec{
	Name: "cart reminder", Input: eventInput, Output: model.OutputName(smsChannel), Key: "user_id", Type: "promo",
	Condition: "event == 'cart_left' && cart.total >= 100",
	Mapping:   map[string]string{"user_id": "user.id", "mobile": "user.mobile", "total": "cart.total"},
	Limit:     &model.RouteLimit{Rate: 5, Daily: 2000, OncePer: "10m", Excess: model.ExcessDrop},
}

// quietRoutes send nothing at once.
var quietRoutes = []model.RouteSpec{
	{
		Name: "carts to profiles", Input: eventInput, Output: model.OutputProfile, Condition: "event in ['cart_left', 'paid']",
		Mapping: map[string]string{"userId": "user.id", "last_event": "event", "in_cart": "event == 'cart_left'"},
	},
	{
		Name: "new review", Input: eventInput, Output: model.OutputMessage, Type: "ugc", Condition: "event == 'reviewed'",
		Mapping: map[string]string{"userId": "review.seller", "sender": "user.name"},
	},
}

// shopEvents writes one round of events, of several shapes.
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
	return &lines
}

// keepRoute leaves the route that an earlier run has.
func (d *Demo) keepRoute(ctx context.Context, spec model.RouteSpec) error {
	if _, err := d.api.AddRoute(ctx, model.Route{RouteSpec: spec}); model.CodeOf(err) != model.CodeConflict {
		return err
	}
	return nil
}

// openShop starts the shop's events, which change the profiles.
func (d *Demo) openShop(ctx context.Context) error {
	for _, spec := range quietRoutes {
		if err := d.keepRoute(ctx, spec); err != nil {
			return err
		}
	}
	d.background(d.feedEvents)
	return nil
}

func (d *Demo) feedEvents(ctx context.Context) {
	// The shoppers of an earlier run have had their reminder.
	first := rand.IntN(eventRounds)
	for round := range eventRounds {
		events := shopEvents(first + round)
		if round == 1 {
			events.WriteString(`{"event":"viewed","user":` + "\n") // For the dead letters.
		}
		_, err := d.api.Ingest(ctx, eventInput, events)
		if d.leftOut(ctx, "its events", err) {
			return
		}
		clock.Pause(ctx, eventsEvery) // Once ctx has ended, the next round fails.
	}
}

func (d *Demo) addReminder(ctx context.Context) error { return d.keepRoute(ctx, cartReminder) }

func (d *Demo) awaitReminder(ctx context.Context) error {
	return until(ctx, func() (bool, error) {
		route, err := d.api.Route(ctx, model.RouteRef{Name: cartReminder.Name})
		return route.Stats != nil && route.Stats.Out.Total > 0, err
	})
}
