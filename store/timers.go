package store

import (
	"time"

	"crowdpick/internal/model"
)

// TimerKind says what is to be done when a Timer is due.
type TimerKind string

// The kinds of timer. A retry, timeout or cut timer lasts as long as its package is in the state that set it.
const (
	TimerRetry   TimerKind = "retry"
	TimerTimeout TimerKind = "timeout"
	// TimerCut cuts a package that has become ready, as its rule asks.
	TimerCut TimerKind = "cut"
	// TimerFollow makes the pushes that the schedule of a ready package asks for.
	TimerFollow TimerKind = "follow"
	// timerPush is the next work on a push.
	timerPush TimerKind = "push"
	// TimerSchedule is the next due time of a schedule.
	TimerSchedule TimerKind = "schedule"
	// TimerResume ends a strategy's pause of a queue or channel.
	TimerResume TimerKind = "resume"
	// TimerLoad is the next run or retry of a load.
	TimerLoad TimerKind = "load"
	// TimerCleanup removes the files of a failed attempt or a deleted package. It lasts until ClearTimer.
	TimerCleanup TimerKind = "cleanup"
	// TimerForget removes the folder of a push whose details are past their time. It lasts until ClearTimer.
	TimerForget TimerKind = "forget"
)

// Timer is durable work that is due at a time.
type Timer struct {
	Kind        TimerKind         `json:"kind"`
	Due         time.Time         `json:"due"`
	PackageCode model.PackageCode `json:"packageCode"`
	Attempt     int               `json:"attempt"`
	ScheduleID  model.ScheduleID  `json:"scheduleId,omitempty"`
	Push        *PushWork         `json:"push,omitempty"`
	Paused      *model.Scope      `json:"paused,omitempty"`
	Load        model.LoadName    `json:"load,omitempty"`
	// FTPPath is the file of a deleted package.
	FTPPath string `json:"ftpPath,omitempty"`
	// Execution is that of an attempt on the cluster, which began at StartedAt. Stop is true if it may still run.
	Execution *model.Execution `json:"execution,omitempty"`
	StartedAt time.Time        `json:"startedAt,omitzero"`
	Stop      bool             `json:"stop,omitempty"`
}

// PushWork is what a dispatcher must know of a push that is due.
type PushWork struct {
	PushID  model.PushID      `json:"pushId"`
	Channel model.ChannelName `json:"channel"`
	RuleID  model.RuleID      `json:"ruleId"`
	OnlyNew bool              `json:"onlyNew"`
	// Sends is false if only its records are to change.
	Sends bool `json:"sends"`
}

// cleanupOf is the timer that tidies up after an attempt or, with nil, a whole package.
func cleanupOf(pkg *model.Package, attempt *model.Attempt, due time.Time) Timer {
	timer := Timer{Kind: TimerCleanup, Due: due.UTC(), PackageCode: pkg.PackageCode, Attempt: pkg.Attempt, FTPPath: pkg.FTPPath}
	if attempt != nil && attempt.Execution != nil {
		timer.Attempt, timer.Execution, timer.StartedAt = attempt.Attempt, attempt.Execution, attempt.StartedAt
		// A failure that names no attempt may have been an earlier one's.
		report := attempt.Execution.Report
		timer.Stop = report == nil || !report.Succeeded() && report.Attempt == 0 && attempt.Attempt > 1
	}
	return timer
}

func (timer Timer) entry() entry {
	return entry{bucketTimers, string(timerKey(timer)), string(encode(timer))}
}

func (t *txn) setTimer(timer Timer) { t.put(bucketTimers, timerKey(timer), encode(timer)) }

// NextTimer gives the earliest timer of a kind, due or not, or nil.
func (s *Store) NextTimer(kind TimerKind) (*Timer, error) {
	return view(s, func(t *txn) (*Timer, error) {
		key, value := t.first(bucketTimers, nameKey(kind))
		if key == nil {
			return nil, nil
		}
		return decode[Timer](value)
	})
}

// ClearTimer removes a timer whose work is done.
func (s *Store) ClearTimer(timer Timer) error {
	return s.write(model.BySystem, func(t *txn) error {
		t.remove(bucketTimers, timerKey(timer))
		return nil
	})
}

// PostponeTimer makes a timer that lasts until ClearTimer due after a wait from now.
func (s *Store) PostponeTimer(timer Timer, wait time.Duration) error {
	return s.write(model.BySystem, func(t *txn) error {
		t.remove(bucketTimers, timerKey(timer))
		timer.Due = t.now.Add(wait).UTC()
		t.setTimer(timer)
		return nil
	})
}
