package model

import (
	"testing"
	"time"
)

func TestTimesAreReadAsOperatorsTypeThem(t *testing.T) {
	now := time.Date(2030, 2, 28, 17, 0, 0, 0, time.FixedZone("", 8*3600))
	for typed, want := range map[string]string{
		"18:00": "02-28 18:00", " 6 PM": "02-28 18:00", "18：30": "02-28 18:30", "Tomorrow 9:00": "03-01 09:00", "明天9:00": "03-01 09:00",
		"+2h": "02-28 19:00", "+1d 30m": "03-01 17:30", "2030/3/5 8:05": "03-05 08:05", "2030-03-05T08:05": "03-05 08:05",
		"2030-03-05T00:05:00Z": "03-05 08:05", "tomorrow": "", "25:00": "", "2h": "", "2030-02-30 9:00": "", "": "",
	} {
		got := ""
		if at, err := ParseWhen("at", typed, now); err == nil {
			got = at.Format("01-02 15:04")
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", typed, got, want)
		}
	}
}
