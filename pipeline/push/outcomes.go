package push

import (
	"context"
	"math"

	"crowdpick/internal/model"
	"crowdpick/pipeline/ledger"
	"crowdpick/pipeline/rows"
)

// EachOutcome hands use every row of a push, once, with its outcome.
func (p *Pushes) EachOutcome(ctx context.Context, id model.PushID, use func(rows.Row, model.Outcome) error) error {
	return p.withChosen(ctx, model.DeliveryFilter{PushID: id}, func(c chosen) error {
		return c.each(0, math.MaxInt, func(_ uint32, row rows.Row, trace ledger.Trace) error { return use(row, trace.Outcome) })
	})
}
