package display

import (
	"math"
	"testing"
	"time"

	"crowdpick/internal/model"
)

func TestValuesReadAsDocumented(t *testing.T) {
	now := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	pulling := func(progress model.Progress) string {
		return Pull(model.Package{PullStatus: model.PullPulling, Progress: &progress}, now)
	}
	for _, c := range []struct{ got, want string }{
		{Text("北京 👩‍👩‍👧 \"a\\b\" \uFFFD"), "北京 👩‍👩‍👧 \"a\\b\" \uFFFD"},
		{Text("a\x1b[2J\r\n\tb\x7f"), `a\x1b[2J\r\n\tb\x7f`},
		{Text("\u009b\u202egpj\u2066\u2028\xff\uFFFD"), `\u009b\u202egpj\u2066\u2028\xff` + "\uFFFD"},
		{Count(0), "0"},
		{Count(999), "999"},
		{Count(3195000), "3,195,000"},
		{Count(-123456), "-123,456"},
		{Rate(12), "12"},
		{Rate(812345), "812k"},
		{Rate(999999), "1.0M"},
		{Bytes(1023), "1023 B"},
		{Bytes(1536), "1.5 KiB"},
		{Bytes(300 << 20), "300 MiB"},
		{Age(-time.Second), "0s"},
		{Age(239 * time.Second), "3m"},
		{Age(time.Hour), "1h"},
		{Age(49 * time.Hour), "2d"},
		{Ahead(-time.Second), "0s"},
		{Ahead(40 * time.Second), "40s"},
		{Ahead(239 * time.Second), "4m"},
		{Ahead(90 * time.Minute), "1h 30m"},
		{Ahead(2*time.Hour - time.Second), "2h"},
		{Ahead(24*time.Hour - time.Second), "1d"},
		{Ahead(51*time.Hour - time.Minute), "2d 3h"},
		{Countdown(160100 * time.Millisecond), "2:41"},
		{Countdown(3761 * time.Second), "1:02:41"},
		{Countdown(-time.Hour), "0:00"},
		{Bar(0.99, 4), "███░"},
		{Bar(7, 2), "██"},
		{Bar(math.NaN(), 2), "░░"},
		{Pull(model.Package{PullStatus: model.PullQueueing, Ahead: new(2)}, now), "○ 1 queued, 2 ahead"},
		{Pull(model.Package{PullStatus: model.PullQueueing, Ahead: new(0)}, now), "○ 1 queued, next"},
		{pulling(model.Progress{Stage: model.StageReading, Fraction: 0.715, EstimatedEnd: now.Add(4 * time.Second)}), "◐ 2 pulling ███████░░░ 71% 4s"},
		{pulling(model.Progress{Stage: model.StageReading, Counts: model.Counts{Read: 1200}}), "◐ 2 pulling 1,200 rows"},
		{pulling(model.Progress{Stage: model.StageQuerying}), "◐ 2 pulling (querying)"},
		{pulling(model.Progress{Stage: model.StageUploading, Fraction: 0.5}), "◐ 2 pulling ██░░░ upload 50%"},
		{Pull(model.Package{PullStatus: model.PullFail, Retries: 2, RetryLimit: 3, NextRetryAt: now.Add(161 * time.Second)}, now), "✗ 4 failed, retry 2/3 in 2:41"},
		{Pull(model.Package{PullStatus: model.PullFail, FailureKind: model.FailureCancelled}, now), "✗ 4 failed, cancelled"},
		{Funnel(model.Counts{Read: 1010, Written: 1000, Dropped: map[model.DropReason]int64{model.DropNoRow: 3, model.DropDuplicate: 7}}), "read 1,010 − duplicates 7 − no row 3 = 1,000"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
