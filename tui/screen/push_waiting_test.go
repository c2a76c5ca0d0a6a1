package screen

import (
	"slices"
	"testing"
	"time"
)

func TestTheAxisLosesNoPush(t *testing.T) {
	now := time.Date(2026, 3, 1, 14, 0, 0, 0, time.UTC)
	for want, hours := range map[string][]time.Duration{
		"──◷─2───◷": {2, 4, 4, 8},
		"◷───────◷": {-1, 8},
		"────────+": slices.Repeat([]time.Duration{8}, 10),
		"◷────────": {0},
	} {
		var times []time.Time
		for _, n := range hours {
			times = append(times, now.Add(n*time.Hour))
		}
		if got := axis(times, now, times[len(times)-1], 9); got != want {
			t.Errorf("%d hours ahead: got %s, want %s", hours, got, want)
		}
	}
}
