package model

import (
	"strings"
	"testing"
	"time"
)

// A time is in the server's zone, is the same when written out and read again, and with + is never past.
func FuzzParseWhen(f *testing.F) {
	for _, seed := range []string{"18:00", "tomorrow 9:00", "明天9：30", "+2h", "+1d12h", "2026/12/31 6pm", "2026-12-31T18:00:00+08:00", "now", "+", "t"} {
		f.Add(seed)
	}
	now := time.Date(2026, 3, 28, 12, 0, 0, 0, time.FixedZone("", 8*3600))
	f.Fuzz(func(t *testing.T, text string) {
		at, err := ParseWhen("at", text, now)
		if err != nil {
			if CodeOf(err) != CodeInvalid {
				t.Fatalf("%v is no refusal", err)
			}
			return
		}
		if at.Location() != now.Location() || strings.HasPrefix(text, "+") && at.Before(now) {
			t.Fatal("got", at)
		}
		again, err := ParseWhen("at", at.Format(time.DateTime), now)
		if at.Year() >= 0 && at.Year() <= 9999 && (err != nil || !again.Equal(at.Truncate(time.Second))) {
			t.Fatalf("%v came back as %v, %v", at, again, err)
		}
	})
}

// A phone or an email that stands as a word is never shown whole, whatever surrounds it.
func FuzzMask(f *testing.F) {
	for _, seed := range [][2]string{{"call", "now"}, {"2026-12-31", "12"}, {"a@", "@b"}, {"mobile = '", "'"}, {"1", "2026-1-1"}, {"\xff(", ")"}} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, before, after string) {
		for _, value := range []string{"13857294061", "138-5729-4061", "jane.doe@example.com"} {
			text := before + " " + value + " " + after
			for _, got := range []string{MaskText(text), MaskCode(text, func(string) FieldKind { return KindPlain })} {
				if strings.Contains(got, value) && !strings.Contains(before+after, value) {
					t.Fatalf("%q is shown as %q", text, got)
				}
			}
		}
		for _, kind := range PersonalKinds {
			if got := kind.Mask(before); before != "" && !IsMasked(got) {
				t.Fatalf("the %s %q is shown as %q", kind, before, got)
			}
		}
	})
}
