package display

import (
	"testing"
	"time"

	"crowdpick/internal/model"
)

func TestPushesReadAsDocumented(t *testing.T) {
	now := time.Date(2026, 1, 2, 3, 4, 5, 0, time.FixedZone("", 8*3600))
	dueIn := func(wait time.Duration) string {
		return PushState(model.Push{PushStatus: model.PushScheduled, DelayedPushTime: now.Add(wait).UTC()}, now)
	}
	sending := func(progress model.PushProgress) string {
		return PushState(model.Push{PushStatus: model.PushPushing, Progress: &progress}, now)
	}
	retrying := model.Push{PushStatus: model.PushFailed, Retries: 2, RetryLimit: 3, NextRetryAt: now.Add(41 * time.Second)}
	blocked := retrying
	blocked.Hold, blocked.Paused = "late", true
	for _, c := range []struct{ got, want string }{
		{dueIn(time.Hour), "◷ 4 scheduled, 04:04"},
		{dueIn(21 * time.Hour), "◷ 4 scheduled, tomorrow 00:04"},
		{dueIn(48 * time.Hour), "◷ 4 scheduled, 2026-01-04 03:04"},
		{sending(model.PushProgress{Counts: model.PushCounts{Total: 100, Delivered: 20, Pending: 80, Awaiting: 9}}), "◐ 1 pushing ██░░░░░░░░ 29%"},
		{sending(model.PushProgress{Waiting: "a\x1b"}), `◐ 1 pushing (a\x1b)`},
		{sending(model.PushProgress{}), "◐ 1 pushing"},
		{PushState(retrying, now), "✗ 3 failed, retry 2/3 in 0:41"},
		{PushState(blocked, now), "✗ 3 failed, held, paused"},
		{PushState(model.Push{Paused: true}, now), "· 0 not pushed, cancelled"},
		{ChannelState(model.ChannelStatus{Channel: "sms", PushStatus: model.PushScheduled, DelayedPushTime: now, Held: true}, now), "sms ◷ 4 scheduled, held"},
		{PushFunnel(model.PushCounts{Total: 1010, Delivered: 1000, Failed: 7, Skipped: 3}), "1,010 people − failed 7 − skipped 3 = delivered 1,000"},
		{PushFunnel(model.PushCounts{Total: 5, Pending: 5, Awaiting: 2}), "5 people − pending 5 (2 handed over) = delivered 0"},
		{PushFunnel(model.PushCounts{Total: 5, Delivered: 5}), "5 people, all delivered"},
		{FollowingPush(model.FollowingPush{}), "to the source's channel"},
		{FollowingPush(model.FollowingPush{Channel: "sms", Part: "1", Time: "10:00", OnlyNewDays: 30}), "part 1 to sms at 10:00, only people new in 30 days"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
