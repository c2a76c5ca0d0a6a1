package schedule

import (
	"testing"
	"time"

	"crowdpick/internal/model"
)

// Due times rise, keep to their dates, and are the same from wherever one looks, also where clocks jump.
func FuzzTimetable(f *testing.F) {
	f.Add("30 2 * * *", "", 0, 0, "", uint32(1774600000))
	f.Add("*/7 1-3 29 2 0", "", 0, 0, "2040-01-01", uint32(0))
	f.Add("@daily", "", 0, 0, "", uint32(1325100000))
	f.Add("", "02:30", 7, 0, "2026-12-31", uint32(1792800000))
	f.Add("", "23:59", 0, 31, "", uint32(1800000000))
	f.Fuzz(func(t *testing.T, line, clock string, weekday, dayOfMonth int, lastDate string, from uint32) {
		for _, zone := range []string{"UTC", "Europe/Berlin", "Australia/Lord_Howe", "Pacific/Apia"} {
			times, err := newTimetable(model.ScheduleSpec{Cron: line, Time: clock, Weekday: weekday, DayOfMonth: dayOfMonth, LastDate: lastDate, Timezone: zone})
			if err != nil {
				if model.CodeOf(err) != model.CodeInvalid {
					t.Fatalf("%v is no refusal", err)
				}
				return
			}
			after := time.Unix(int64(from), 0)
			for range 4 {
				due := times.Next(after)
				if due.IsZero() {
					break
				}
				if !due.After(after) || !times.Next(due.Add(-time.Second)).Equal(due) || zone == "UTC" && lastDate != "" && due.Format(time.DateOnly) > lastDate {
					t.Fatalf("in %s, %v follows %v", zone, due, after)
				}
				after = due
			}
		}
	})
}
