package schedule

import (
	"testing"
	"time"

	"crowdpick/internal/model"
)

// All times are UTC. New York skips 02:00 to 03:00 on 10 March 2030, and repeats 01:00 to 02:00 on 3 November.
func TestWhenAFollowingPushIsDue(t *testing.T) {
	for name, c := range map[string]struct{ runTime, run, pushTime, want string }{
		"at once":                       {"09:00", "2030-01-10 14:00", "", "2030-01-10 14:00"},
		"at the run's time":             {"09:00", "2030-01-10 14:00", "09:00", "2030-01-10 14:00"},
		"later that day":                {"09:00", "2030-01-10 14:00", "18:00", "2030-01-10 23:00"},
		"the next day":                  {"09:00", "2030-01-10 14:00", "08:00", "2030-01-11 13:00"},
		"skipped":                       {"01:45", "2030-03-10 06:45", "02:30", "2030-03-10 07:00"},
		"skipped, the next day":         {"20:00", "2030-03-10 01:00", "02:30", "2030-03-10 07:00"},
		"skipped, and so is the run":    {"02:00", "2030-03-10 07:00", "02:30", "2030-03-10 07:00"},
		"skipped before the run":        {"03:00", "2030-03-10 07:00", "02:30", "2030-03-11 06:30"},
		"repeated":                      {"00:30", "2030-11-03 04:30", "01:30", "2030-11-03 05:30"},
		"run by hand within the repeat": {"00:30", "2030-11-03 06:10", "01:30", "2030-11-03 06:10"},
	} {
		times := timesOf(t, spec{Time: c.runTime, Timezone: "America/New_York"})
		run, _ := time.Parse(utcLayout, c.run)
		pending := times.pendingPushes([]model.FollowingPush{{Time: c.pushTime}}, nil, run.In(times.zone))
		if got := pending[0].Due.UTC().Format(utcLayout); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
