package display

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
)

var pushSigns = map[model.PushStatus]string{
	model.PushNone:      "·",
	model.PushPushing:   "◐",
	model.PushSucceeded: "✓",
	model.PushFailed:    "✗",
	model.PushScheduled: "◷",
	model.PushEnded:     "✓",
}

// PushStatus writes a pushStatus as sign, number and word: "◐ 1 pushing".
func PushStatus(status model.PushStatus) string {
	return strings.TrimSpace(pushSigns[status] + " " + numbered(status))
}

// PushState is a push's PushStatus with what matters at that status: "✗ 3 failed, retry 2/3 in 0:41".
func PushState(push model.Push, now time.Time) string {
	status := PushStatus(push.PushStatus)
	switch counts := PushCounts(push); {
	case push.PushStatus == model.PushNone:
		return lang.F("%s, cancelled", status)
	case push.PushStatus == model.PushEnded:
		return status
	case push.Hold != "" || push.Paused:
		return status + blocked(push.Hold != "", push.Paused)
	case push.PushStatus == model.PushScheduled && !push.DelayedPushTime.IsZero():
		return status + ", " + Due(push.DelayedPushTime, now)
	case push.PushStatus == model.PushPushing && push.Progress != nil && push.Progress.Waiting != "":
		return status + " (" + Text(push.Progress.Waiting) + ")"
	case push.PushStatus == model.PushPushing && counts.Total > 0:
		sent := counts.Total - counts.Pending + counts.Awaiting
		return fmt.Sprintf("%s %s %d%%", status, Bar(float64(sent)/float64(counts.Total), barWidth), 100*sent/counts.Total)
	case push.PushStatus == model.PushSucceeded && counts.Awaiting > 0:
		return lang.F("%s, awaits %s", status, Count(counts.Awaiting))
	case push.PushStatus == model.PushFailed && !push.NextRetryAt.IsZero():
		return lang.F("%s, retry %d/%d in %s", status, push.Retries, push.RetryLimit, Countdown(push.NextRetryAt.Sub(now)))
	}
	return status
}

// ChannelState says how far a package is on one channel: "sms ◷ 4 scheduled, 18:00".
func ChannelState(state model.ChannelStatus, now time.Time) string {
	text := Text(string(state.Channel)) + " " + PushStatus(state.PushStatus) + blocked(state.Held, state.Paused)
	if state.PushStatus == model.PushScheduled && !state.Held && !state.Paused && !state.DelayedPushTime.IsZero() {
		text += ", " + Due(state.DelayedPushTime, now)
	}
	return text
}

func blocked(held, paused bool) (text string) {
	if held {
		text += lang.T(", held")
	}
	if paused {
		text += lang.T(", paused")
	}
	return text
}

// Due writes a time in the zone of now: "18:00" on that day, "tomorrow 09:00", else "2026-12-31 18:00".
func Due(at, now time.Time) string {
	switch at = at.In(now.Location()); at.Format(time.DateOnly) {
	case now.Format(time.DateOnly):
		return at.Format("15:04")
	case now.AddDate(0, 0, 1).Format(time.DateOnly):
		return at.Format(lang.T("tomorrow 15:04"))
	}
	return at.Format("2006-01-02 15:04")
}

// PushCounts gives the live counts of a push that is being sent, and else the stored ones.
func PushCounts(push model.Push) model.PushCounts {
	if push.Progress != nil && push.Progress.Counts.Total > 0 {
		return push.Progress.Counts
	}
	return push.Counts
}

// PushFunnel shows how a push's counts add up: "1,010 people − failed 7 − skipped 3 = delivered 1,000".
func PushFunnel(counts model.PushCounts) string {
	text := lang.F("%s people", Count(counts.Total))
	if counts.Total == 1 {
		text = lang.T("1 person")
	}
	if counts.Total == 0 {
		return text
	}
	if counts.Delivered == counts.Total {
		return lang.F("%s, all delivered", text)
	}
	for _, outcome := range model.Outcomes {
		if count := counts.Of(outcome); count > 0 && outcome != model.OutcomeDelivered {
			text += fmt.Sprintf(" − %s %s", lang.T(string(outcome)), Count(count))
		}
	}
	if counts.Awaiting > 0 {
		text += lang.F(" (%s handed over)", Count(counts.Awaiting))
	}
	return lang.F("%s = delivered %s", text, Count(counts.Delivered))
}

// FollowingPush says what a schedule does with each run: "part 1 to sms at 10:00, only people new in 30 days".
func FollowingPush(push model.FollowingPush) string {
	text := lang.F("to %s", cmp.Or(string(push.Channel), lang.T("the source's channel")))
	if push.Part != "" {
		text = lang.F("part %s %s", push.Part, text)
	}
	if push.Time != "" {
		text += lang.F(" at %s", push.Time)
	}
	if push.OnlyNewDays > 0 {
		text += ", " + OnlyNew(push.OnlyNewDays)
	}
	if words := Messaging(push.Messaging); words != "" {
		text += ", " + words
	}
	return Text(text)
}

// OnlyNew words an onlyNewDays.
func OnlyNew(days int) string {
	if days == 1 {
		return lang.T("only people new in 1 day")
	}
	return lang.F("only people new in %d days", days)
}
