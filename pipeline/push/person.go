package push

import (
	"context"
	"math"

	"crowdpick/internal/model"
	"crowdpick/pipeline/ledger"
	"crowdpick/pipeline/rows"
)

// EachPerson hands use the rows of a push from its own copy, which outlasts its package.
func (p *Pushes) EachPerson(ctx context.Context, push model.Push, use func(rows.Row) error) error {
	return p.withChosen(ctx, model.DeliveryFilter{PushID: push.PushID}, func(c chosen) error {
		return c.people.Each(c.who, func(_ uint32, row rows.Row) error { return use(row) })
	})
}

// Deliveries says what a push has done for some of its rows, which are in order and counted from 0.
func (p *Pushes) Deliveries(push model.Push, places []uint32) (deliveries []model.Delivery, err error) {
	err = p.withFolder(push, func(f *folder) error {
		traces, err := f.Traces(places)
		for i, trace := range traces {
			deliveries = append(deliveries, delivery(push, places[i], trace))
		}
		return err
	})
	return deliveries, err
}

// EachOutcome hands use every row of a push, once, with its outcome.
func (p *Pushes) EachOutcome(ctx context.Context, id model.PushID, use func(rows.Row, model.Outcome) error) error {
	return p.withChosen(ctx, model.DeliveryFilter{PushID: id}, func(c chosen) error {
		return c.each(0, math.MaxInt, func(_ uint32, row rows.Row, trace ledger.Trace) error { return use(row, trace.Outcome) })
	})
}
