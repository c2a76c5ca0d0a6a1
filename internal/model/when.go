package model

import (
	"strings"
	"time"
)

const maxDaysAhead = 9999

var (
	// The full-width colon is what a Chinese keyboard types.
	whenSpelling = strings.NewReplacer("/", "-", "：", ":", "明天", "tomorrow ", "今天", "today ")
	clockLayouts = []string{"15:04", "15:04:05", "3:04pm", "3pm", "3:04 pm", "3 pm"}
)

// ParseWhen reads a time as operators type it: RFC 3339, "2026-12-31 18:00", "18:00" (today),
// "tomorrow 9:00", "+2h" or "now". All but the first are meant in the zone of now.
func ParseWhen(field, text string, now time.Time) (time.Time, error) {
	if at, err := time.Parse(time.RFC3339, strings.TrimSpace(text)); err == nil {
		return at.In(now.Location()), nil
	}
	typed := strings.Join(strings.Fields(whenSpelling.Replace(strings.ToLower(text))), " ")
	if typed == "now" {
		return now, nil
	}
	if at, ok := fromNow(strings.ReplaceAll(typed, " ", ""), now); ok {
		return at, nil
	}
	day, clock := now, typed
	if at := strings.IndexAny(typed, " "); at >= 0 || strings.Count(typed, "t") == 1 {
		first, rest, spaced := strings.Cut(typed, " ")
		if !spaced {
			first, rest, _ = strings.Cut(typed, "t")
		}
		if date, err := time.Parse("2006-1-2", first); err == nil {
			day, clock = date, rest
		} else if ahead, named := map[string]int{"today": 0, "tomorrow": 1}[first]; named {
			day, clock = now.AddDate(0, 0, ahead), rest
		}
	}
	for _, layout := range clockLayouts {
		if at, err := time.Parse(layout, clock); err == nil {
			return time.Date(day.Year(), day.Month(), day.Day(), at.Hour(), at.Minute(), at.Second(), 0, now.Location()), nil
		}
	}
	return time.Time{}, Invalid(field, `%s is not a time; write it like "18:00", "tomorrow 9:00", "+2h" or "2026-12-31 18:00"`, Quote(text))
}

func fromNow(typed string, now time.Time) (time.Time, bool) {
	length, ahead := strings.CutPrefix(typed, "+")
	days, rest, err := cutDays(length)
	// Days are the calendar's, so that "+1d" keeps the time of day when the clocks change.
	if days > 0 {
		now = now.AddDate(0, 0, days)
	}
	return now.Add(rest), ahead && err == nil && days <= maxDaysAhead && !strings.ContainsAny(length, "+-")
}
