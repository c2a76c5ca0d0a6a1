package model

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// leadingDays stops at five digits, which a time.Duration can hold.
var leadingDays = regexp.MustCompile(`^(\d{1,5})d(.*)$`)

// cutDays splits off the days, which time.ParseDuration does not know, and reads the rest.
func cutDays(text string) (days int, rest time.Duration, err error) {
	if parts := leadingDays.FindStringSubmatch(text); parts != nil {
		days, _ = strconv.Atoi(parts[1])
		text = "0s" + parts[2]
	}
	rest, err = time.ParseDuration(text)
	return days, rest, err
}

// ParseLength reads a length of time such as "90m", "14d" or "1d12h". A day is 24 hours.
// Callers refuse in their own words, since each has its own bounds.
func ParseLength(text string) (length time.Duration, ok bool) {
	days, rest, err := cutDays(text)
	length = time.Duration(days)*24*time.Hour + rest
	return length, err == nil && length > 0
}

// Period is a length of time, such as "14d", "36h" or "1d12h".
type Period string

// Length gives the period's length, which is 0 if it is empty.
func (p Period) Length(field string) (time.Duration, error) {
	text := strings.ToLower(strings.TrimSpace(string(p)))
	if text == "" {
		return 0, nil
	}
	if length, ok := ParseLength(text); ok && length >= time.Second && length <= 3660*24*time.Hour {
		return length, nil
	}
	return 0, Invalid(field, `%s is not a period of a second to ten years; write it like "14d", "36h" or "90m"`, Quote(string(p)))
}
