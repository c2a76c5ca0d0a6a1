package query

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"crowdpick/internal/model"
)

const dateTimeLayout = "2006-01-02 15:04:05.999999"

var (
	relativePattern = regexp.MustCompile(`^(now|today)(?:([-+])(\d{1,7})([smhdw]))?$`)
	dayLayouts      = []string{"2006-1-2", "2006/1/2"}
	instantLayouts  = []string{time.RFC3339, "2006-1-2 15:04:05", "2006-1-2T15:04:05", "2006-1-2 15:04", "2006-1-2T15:04", "2006/1/2 15:04:05", "2006/1/2 15:04"}
	unitSeconds     = map[string]int64{"s": 1, "m": 60, "h": 3600}
	unitDays        = map[string]int{"d": 1, "w": 7}
)

// moment reads a date, a date with a time, or a relative one. All are in the server's zone
// unless they name another.
func (p *planner) moment(c clause, text string) (span, error) {
	at, wholeDay, ok := parseMoment(text, p.Now)
	if !ok || at.Year() < 1 || at.Year() > 9999 {
		return span{}, c.refuse("is not a date; write it like 2026-12-31, 2026-12-31 18:00:00, today-30d or now-2h")
	}
	if c.column.Type == model.TypeDate {
		return span{from: Value{Text: at.Format(time.DateOnly)}}, nil
	}
	value := func(at time.Time) Value {
		local := at.In(c.table.Zone)
		if local.Year() > 9999 {
			return Value{Text: "9999-12-31 23:59:59.999999", Instant: at}
		}
		return Value{Text: local.Format(dateTimeLayout), Instant: at}
	}
	if !wholeDay {
		return span{from: value(at)}, nil
	}
	return span{from: value(startOfDay(at, 0)), until: new(value(startOfDay(at, 1)))}, nil
}

// parseMoment gives an instant in now's zone, which for a whole day is its noon.
func parseMoment(text string, now time.Time) (at time.Time, wholeDay, ok bool) {
	if parts := relativePattern.FindStringSubmatch(strings.ToLower(strings.ReplaceAll(text, " ", ""))); parts != nil {
		amount, _ := strconv.Atoi(parts[2] + parts[3])
		days, seconds := amount*unitDays[parts[4]], int64(amount)*unitSeconds[parts[4]]
		switch {
		case parts[1] == "now":
			at = now.AddDate(0, 0, days)
		case unitSeconds[parts[4]] == 0:
			return noon(now, days, now.Location()), true, true
		default:
			at = startOfDay(now, 0)
		}
		return time.Unix(at.Unix()+seconds, 0).In(now.Location()), false, true
	}
	for _, layout := range dayLayouts {
		if day, err := time.Parse(layout, text); err == nil {
			return noon(day, 0, now.Location()), true, true
		}
	}
	for _, layout := range instantLayouts {
		if at, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return at.In(now.Location()), false, true
		}
	}
	return at, false, false
}

func noon(day time.Time, daysLater int, zone *time.Location) time.Time {
	return time.Date(day.Year(), day.Month(), day.Day()+daysLater, 12, 0, 0, 0, zone)
}

// startOfDay allows for the zones in which summer time skips midnight.
func startOfDay(day time.Time, daysLater int) time.Time {
	middle := noon(day, daysLater, day.Location())
	start := time.Date(middle.Year(), middle.Month(), middle.Day(), 0, 0, 0, 0, day.Location())
	if start.Day() != middle.Day() {
		start, _ = middle.ZoneBounds()
	}
	return start
}

func timeOfDay(c clause, text string) (string, error) {
	for _, layout := range []string{time.TimeOnly, "15:04"} {
		if at, err := time.Parse(layout, text); err == nil {
			return at.Format("15:04:05.999999"), nil
		}
	}
	return "", c.refuse("is not a time of day; write it like 18:30 or 18:30:00")
}

// ReadMoment reads a date, with or without a time of day, as conditions do. A relative one is none.
func ReadMoment(text string, zone *time.Location) (time.Time, bool) {
	if text == "" || text[0] < '0' || text[0] > '9' {
		return time.Time{}, false
	}
	at, wholeDay, ok := parseMoment(text, time.Time{}.In(zone))
	if wholeDay {
		at = startOfDay(at, 0)
	}
	return at, ok
}
