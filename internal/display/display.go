// Package display turns values into the short text that the console and the commands both show.
package display

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"crowdpick/internal/lang"
)

// Text makes stored text safe for one line of a terminal. Whatever could steer the terminal or
// reorder the line (control characters, bidi overrides, invalid UTF-8) is written as an escape.
func Text(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, steers) {
		return s
	}
	var safe strings.Builder
	for len(s) > 0 {
		letter, size := utf8.DecodeRuneInString(s)
		if steers(letter) || letter == utf8.RuneError && size == 1 {
			safe.WriteString(strings.Trim(strconv.QuoteToASCII(s[:size]), `"`))
		} else {
			safe.WriteString(s[:size])
		}
		s = s[size:]
	}
	return safe.String()
}

// JSON makes encoded JSON safe for a terminal, and keeps its value and layout.
func JSON(encoded string) string {
	var safe strings.Builder
	for _, letter := range encoded {
		if letter > ' ' && steers(letter) {
			fmt.Fprintf(&safe, `\u%04x`, letter)
		} else {
			safe.WriteRune(letter)
		}
	}
	return safe.String()
}

func steers(letter rune) bool {
	return unicode.In(letter, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Count writes 3195000 as 3,195,000.
func Count(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for at := len(digits) - 3; at > 0 && digits[at-1] != '-'; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// Rate writes 812345 as 812k.
func Rate(perSecond float64) string {
	number, unit := scale(perSecond, 1000, "", "k", "M", "G")
	return number + unit
}

// Bytes writes 1536 as 1.5 KiB.
func Bytes(n int64) string {
	number, unit := scale(float64(n), 1024, "B", "KiB", "MiB", "GiB", "TiB")
	return number + " " + unit
}

func scale(value, step float64, units ...string) (number, unit string) {
	at, decimals := 0, 0
	for ; math.Round(value) >= step && at < len(units)-1; at++ {
		value /= step
	}
	if at > 0 && value < 9.95 {
		decimals = 1
	}
	return strconv.FormatFloat(value, 'f', decimals, 64), units[at]
}

// Age writes a duration in its largest whole unit: 9s, 3m, 1h, 2d.
func Age(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d >= day:
		return lang.F("%dd", d/day)
	case d >= time.Hour:
		return lang.F("%dh", d/time.Hour)
	case d >= time.Minute:
		return lang.F("%dm", d/time.Minute)
	}
	return lang.F("%ds", max(d, 0)/time.Second)
}

// Exact writes a duration in all its units: 1m2.5s.
func Exact(d time.Duration) string {
	return strings.NewReplacer("ms", lang.T("ms"), "h", lang.T("h"), "m", lang.T("m"), "s", lang.T("s")).Replace(d.String())
}

// Ahead writes a wait, rounded to two units: 40s, 4m, 1h 30m, 2d 3h. So one of two hours, just begun, is 2h.
func Ahead(wait time.Duration) string {
	large, small := time.Hour, time.Minute
	switch {
	case wait < time.Minute:
		return Age(wait)
	case wait >= 24*time.Hour:
		large, small = 24*time.Hour, time.Hour
	}
	if wait = wait.Round(small); wait < large || wait%large == 0 {
		return Age(wait)
	}
	return Age(wait) + " " + Age(wait%large)
}

// Countdown writes the time left as 2:41 or 1:02:41. It rounds up, so 0:00 means due.
func Countdown(left time.Duration) string {
	seconds := int64(math.Ceil(max(left, 0).Seconds()))
	if seconds >= 3600 {
		return fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	}
	return fmt.Sprintf("%d:%02d", seconds/60, seconds%60)
}

// Bar draws a fraction from 0 to 1 in width cells. It is full only at 1.
func Bar(fraction float64, width int) string {
	width = max(width, 0)
	full := 0
	if fraction > 0 {
		full = int(min(fraction, 1) * float64(width))
	}
	return strings.Repeat("█", full) + strings.Repeat("░", width-full)
}
