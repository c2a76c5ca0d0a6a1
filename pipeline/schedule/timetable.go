package schedule

import (
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"crowdpick/internal/model"
)

const (
	clockLayout   = "15:04"
	day           = 24 * time.Hour
	maxCronLength = 400
	lastYear      = 9999 // JSON has no later times.
)

// timetable holds the due times of a spec. It finds them on the wall clock, which it writes as UTC,
// and only then in the zone: given a zone, the cron library loses a skipped time and runs a repeated one twice.
type timetable struct {
	wall cron.Schedule
	zone *time.Location
	// from and until bound the wall clock; until itself is outside.
	from, until time.Time
	words       string
}

// newTimetable reads the times of a spec whose zone is filled in.
func newTimetable(spec model.ScheduleSpec) (times timetable, err error) {
	if times.zone, err = loadZone(spec.Timezone); err != nil {
		return times, err
	}
	if spec.Cron != "" {
		times.wall, err = parseCron(spec.Cron)
		times.words = "by the cron line " + spec.Cron
	} else {
		times.wall, times.words, err = parseCalendar(spec)
	}
	if err != nil {
		return times, err
	}
	if times.zone == time.Local {
		times.words += " (server time)"
	} else {
		times.words += " (" + spec.Timezone + ")"
	}
	times.until = time.Date(lastYear+1, time.January, 1, 0, 0, 0, 0, time.UTC)
	if spec.FirstDate != "" {
		if times.from, err = parseDate("firstDate", spec.FirstDate); err != nil {
			return times, err
		}
		times.words += ", from " + spec.FirstDate
	}
	if spec.LastDate != "" {
		last, err := parseDate("lastDate", spec.LastDate)
		if err != nil {
			return times, err
		}
		if last.Before(times.from) {
			return times, model.Invalid("lastDate", "%s is before the firstDate %s; correct one of them", spec.LastDate, spec.FirstDate)
		}
		times.until, times.words = last.Add(day), times.words+", until "+spec.LastDate
	}
	return times, nil
}

func loadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, model.Invalid("timezone", "%s is not a time zone; write a name like \"Asia/Shanghai\" or \"UTC\"", model.Quote(name))
	}
	return zone, nil
}

func parseDate(field, text string) (time.Time, error) {
	date, err := time.Parse(time.DateOnly, text)
	if err != nil {
		return date, model.Invalid(field, "%s is not a date; write one like \"2026-12-31\"", model.Quote(text))
	}
	return date, nil
}

// Words says when it runs.
func (t timetable) Words() string { return t.words }

// Next gives the first due time after the given one, or zero.
func (t timetable) Next(after time.Time) time.Time {
	wall := t.wallOf(after)
	if wall.Before(t.from) {
		wall = t.from.Add(-time.Second)
	}
	for {
		if wall = t.wall.Next(wall); wall.IsZero() || !wall.Before(t.until) {
			return time.Time{}
		}
		if due := t.instantOf(wall); due.After(after) {
			return due
		}
	}
}

// following gives the first moment, from a run on, at which it is a time of day.
func (t timetable) following(run, clock time.Time) time.Time {
	wall := t.wallOf(run)
	// A run whose time was skipped counts from that time, or its push could slip to the next day.
	if meant := t.wall.Next(t.wallOf(run.Add(-time.Second))); t.instantOf(meant).Equal(run) {
		wall = meant
	}
	if due := t.instantOf(everyDayAt(clock).Next(wall.Add(-time.Nanosecond))); due.After(run) {
		return due
	}
	return run
}

func (t timetable) offsetAt(at time.Time) time.Duration {
	_, seconds := at.In(t.zone).Zone()
	return time.Duration(seconds) * time.Second
}

func (t timetable) wallOf(at time.Time) time.Time { return at.UTC().Add(t.offsetAt(at)) }

// instantOf gives the moment at which the zone's clocks first show wall, or jump over it.
// time.Date promises neither.
func (t timetable) instantOf(wall time.Time) time.Time {
	byOldOffset, byNewOffset := wall.Add(-t.offsetAt(wall.Add(-day))), wall.Add(-t.offsetAt(wall.Add(day)))
	for _, at := range []time.Time{byOldOffset, byNewOffset} {
		if t.wallOf(at).Equal(wall) {
			return at.In(t.zone)
		}
	}
	gapEnd, _ := byOldOffset.In(t.zone).ZoneBounds()
	return gapEnd
}

func parseCron(line string) (cron.Schedule, error) {
	const form = `write minute, hour, day, month and weekday (Sunday is 0), like "30 9 * * 1-5"`
	switch {
	case len(line) > maxCronLength:
		return nil, model.Invalid("cron", "is longer than %d letters; use ranges and steps", maxCronLength)
	case strings.Contains(line, "TZ="):
		return nil, model.Invalid("cron", "names a time zone; give that as the timezone")
	}
	parsed, err := cron.ParseStandard(line)
	if err != nil {
		return nil, model.Invalid("cron", "%s cannot be read: %s; %s", model.Quote(line), model.Quote(err.Error()), form)
	}
	fixed, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return nil, model.Invalid("cron", "%s names no fixed times; %s", model.Quote(line), form)
	}
	// The library looks five years ahead, which from here takes in a 29 February.
	if fixed.Minute == 0 || fixed.Next(time.Unix(0, 0).UTC()).IsZero() {
		return nil, model.Invalid("cron", "%s never fires, as no date has that time, day and month; %s", model.Quote(line), form)
	}
	return fixed, nil
}

// calendar is a time of day on the days that pass a test.
type calendar struct {
	timeOfDay time.Duration
	runsOn    func(date time.Time) bool
}

func everyDayAt(clock time.Time) calendar {
	return calendar{timeOfDay: clock.Sub(clock.Truncate(day)), runsOn: func(time.Time) bool { return true }}
}

// Next implements cron.Schedule, on the wall clock.
func (c calendar) Next(after time.Time) time.Time {
	at := after.Truncate(day).Add(c.timeOfDay)
	for !at.After(after) || !c.runsOn(at) {
		at = at.Add(day)
	}
	return at
}

func parseClock(text string) (time.Time, error) {
	clock, err := time.Parse(clockLayout, text)
	if text == "" {
		return clock, model.Invalid("time", "is missing; give a time of day like \"09:30\", or a cron line")
	} else if err != nil {
		return clock, model.Invalid("time", "%s is not a time of day; write one from \"00:00\" to \"23:59\", like \"09:30\"", model.Quote(text))
	}
	return clock, nil
}

func parseCalendar(spec model.ScheduleSpec) (_ calendar, words string, _ error) {
	const shortestMonth, longestMonth = 28, 31
	clock, err := parseClock(spec.Time)
	times := everyDayAt(clock)
	switch words = "every day"; {
	case err != nil:
	case spec.Weekday < 0 || spec.Weekday > 7:
		err = model.Invalid("weekday", "%d is out of range; use 1 (Monday) to 7 (Sunday)", spec.Weekday)
	case spec.DayOfMonth < 0 || spec.DayOfMonth > longestMonth:
		err = model.Invalid("dayOfMonth", "%d is out of range; use 1 to 31, which is always the last day", spec.DayOfMonth)
	case spec.Weekday != 0:
		weekday := time.Weekday(spec.Weekday % 7)
		words, times.runsOn = "every "+weekday.String(), func(date time.Time) bool { return date.Weekday() == weekday }
	case spec.DayOfMonth != 0:
		times.runsOn = func(date time.Time) bool {
			return date.Day() == spec.DayOfMonth || date.Day() < spec.DayOfMonth && date.Add(day).Day() == 1
		}
		if words = fmt.Sprintf("on day %d of every month", spec.DayOfMonth); spec.DayOfMonth == longestMonth {
			words = "on the last day of every month"
		} else if spec.DayOfMonth > shortestMonth {
			words += ", or the last of a shorter one,"
		}
	}
	return times, words + " at " + clock.Format(clockLayout), err
}
