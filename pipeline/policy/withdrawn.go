package policy

import (
	"context"
	"sync"

	"crowdpick/pipeline/rows"
)

// Withdrawn gives a channel.Batch's way to ask who of some admitted rows has unsubscribed since, or nil if that does
// not matter. The rows are read again only when the unsubscribes have changed.
func (g *Gate) Withdrawn(who *Set, read Rows) func(context.Context, int) (string, error) {
	if g.IgnoresUnsubscribes() {
		return nil
	}
	var mu sync.Mutex
	var version uint64
	var reasons []string
	return func(ctx context.Context, index int) (string, error) {
		mu.Lock()
		defer mu.Unlock()
		screen, err := g.policies.Unsubscribes.Screen(ctx, g.request.Columns, g.request.KeyField)
		if err != nil || screen.StopsNobody() {
			return "", err
		}
		if reasons == nil || screen.Version != version {
			var now []string
			if err := read(who, func(_ uint32, row rows.Row) error {
				now = append(now, screen.Reason(row, g.typing.kindOf(row)))
				return nil
			}); err != nil {
				return "", err
			}
			version, reasons = screen.Version, now
		}
		return reasons[index], nil
	}
}
