//go:build !failpoints

package failpoint

import "crowdpick/internal/clock"

// At does nothing.
func At(Point) {}

// Clock is the machine's.
func Clock() clock.Clock { return clock.System{} }
