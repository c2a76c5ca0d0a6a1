package schedule

import (
	"slices"
	"testing"
	"time"

	"crowdpick/internal/model"
)

type spec = model.ScheduleSpec

const utcLayout = "2006-01-02 15:04"

func timesOf(t *testing.T, written spec) timetable {
	t.Helper()
	times, err := newTimetable(written)
	if err != nil {
		t.Fatal(err)
	}
	return times
}

// All times are UTC, and the changes of the clocks are those that zdump lists.
func TestDueTimes(t *testing.T) {
	const newYork = "America/New_York"
	for name, c := range map[string]struct {
		spec  spec
		after string
		want  []string
	}{
		"skipped":           {spec{Time: "02:30", Timezone: newYork}, "2030-03-09 00:00", []string{"2030-03-09 07:30", "2030-03-10 07:00", "2030-03-11 06:30"}},
		"skipped, by cron":  {spec{Cron: "30 2 * * *", Timezone: newYork}, "2030-03-09 00:00", []string{"2030-03-09 07:30", "2030-03-10 07:00", "2030-03-11 06:30"}},
		"repeated":          {spec{Time: "01:30", Timezone: newYork}, "2030-11-02 00:00", []string{"2030-11-02 05:30", "2030-11-03 05:30", "2030-11-04 06:30"}},
		"repeated, by cron": {spec{Cron: "30 1 * * *", Timezone: newYork}, "2030-11-02 00:00", []string{"2030-11-02 05:30", "2030-11-03 05:30", "2030-11-04 06:30"}},
		"within the repeat": {spec{Time: "01:30", Timezone: newYork}, "2030-11-03 06:10", []string{"2030-11-04 06:30"}},
		"repeated, in east": {spec{Time: "02:30", Timezone: "Europe/Berlin"}, "2030-10-26 12:00", []string{"2030-10-27 00:30", "2030-10-28 01:30"}},
		"a skipped day":     {spec{Time: "09:00", Timezone: "Pacific/Apia"}, "2011-12-29 00:00", []string{"2011-12-29 19:00", "2011-12-30 10:00", "2011-12-30 19:00"}},
		"the 31st":          {spec{Time: "09:00", DayOfMonth: 31}, "2032-01-01 00:00", []string{"2032-01-31 09:00", "2032-02-29 09:00", "2032-03-31 09:00", "2032-04-30 09:00"}},
		"the 29th":          {spec{Time: "00:00", DayOfMonth: 29}, "2031-01-29 00:00", []string{"2031-02-28 00:00", "2031-03-29 00:00"}},
		"29 February":       {spec{Cron: "0 9 29 2 *"}, "2030-01-01 00:00", []string{"2032-02-29 09:00", "2036-02-29 09:00"}},
		"Sunday":            {spec{Time: "07:00", Weekday: 7, Timezone: "Asia/Shanghai"}, "2030-03-01 00:00", []string{"2030-03-02 23:00", "2030-03-09 23:00"}},
		"first and last date": {
			spec{Time: "00:00", Timezone: "Asia/Shanghai", FirstDate: "2032-02-28", LastDate: "2032-03-01"},
			"2020-01-01 00:00", []string{"2032-02-27 16:00", "2032-02-28 16:00", "2032-02-29 16:00", "0001-01-01 00:00"},
		},
	} {
		times := timesOf(t, c.spec)
		at, _ := time.Parse(utcLayout, c.after)
		var got []string
		for range c.want {
			at = times.Next(at)
			got = append(got, at.UTC().Format(utcLayout))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// The watcher looks at the zone's clock every quarter of an hour, and runs when that has passed a due time for the first time.
func TestAYearOfDueTimesIsWhatAClockWatcherSees(t *testing.T) {
	const step = 15 * time.Minute
	lines := map[string]func(wall time.Time) bool{
		"*/15 * * * *": func(time.Time) bool { return true },
		"15 0-2 * * *": func(wall time.Time) bool { return wall.Minute() == 15 && wall.Hour() <= 2 },
		"45 1,23 * * 0": func(wall time.Time) bool {
			return wall.Minute() == 45 && wall.Hour()%22 == 1 && wall.Weekday() == time.Sunday
		},
	}
	for _, zone := range []string{"America/New_York", "Europe/Berlin", "Australia/Lord_Howe", "America/Santiago", "America/Havana", "Africa/Casablanca"} {
		for line, matches := range lines {
			times := timesOf(t, spec{Cron: line, Timezone: zone})
			read := func(at time.Time) time.Time {
				wall, _ := time.Parse(utcLayout, at.In(times.zone).Format(utcLayout))
				return wall
			}
			start := time.Date(2040, 1, 5, 0, 0, 0, 0, time.UTC)
			reached, next := read(start), times.Next(start)
			for at := start; at.Before(start.AddDate(1, 0, 0)); at = at.Add(step) {
				runs := false
				for wall := read(at); reached.Before(wall); {
					reached = reached.Add(step)
					runs = runs || matches(reached)
				}
				if runs != next.Equal(at) {
					t.Fatalf("%s in %s: at %v the watcher says %t, and the next time is %v", line, zone, at, runs, next)
				}
				if runs {
					next = times.Next(at)
				}
			}
		}
	}
}
