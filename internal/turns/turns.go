// Package turns bounds how many callers do a costly thing at once.
package turns

import "context"

// Limit has as many turns as its capacity. Unlike a mutex, it lets a caller give up, and tells it why.
type Limit chan struct{}

// Take waits for a turn, which the caller must Release. If ctx ends first, it gives the cause.
func (l Limit) Take(ctx context.Context) error {
	select {
	case l <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Release ends a turn.
func (l Limit) Release() { <-l }
