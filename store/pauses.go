package store

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"crowdpick/internal/model"
)

// pauseKey names a queue, by the scope of its picks, or a channel, by that of its pushes.
func pauseKey(scope model.Scope) []byte {
	return slices.Concat(nameKey(scope.BizType), nameKey(scope.Channel))
}

// pausedUntil gives the end of a strategy's pause, or zero.
func (t *txn) pausedUntil(scope model.Scope) time.Time {
	return t.timeAt(bucketPauses, pauseKey(scope))
}

func resumeTimer(scope model.Scope, due time.Time) Timer {
	return Timer{Kind: TimerResume, Due: due.UTC(), Paused: &scope}
}

// pauseFor stops the queue or channel of a failure for a time, unless it is stopped for longer.
func (t *txn) pauseFor(failure PastFailure, length time.Duration) {
	was, until := t.pausedUntil(failure.Scope), t.now.Add(length).Truncate(time.Millisecond)
	if !until.After(was) {
		return
	}
	t.endPause(failure.Scope)
	t.put(bucketPauses, pauseKey(failure.Scope), timeKey(until))
	t.setTimer(resumeTimer(failure.Scope, until))
	t.announcePause(failure.Scope, model.EventPaused, fmt.Sprintf("until %s, by strategy %d", until.Format(time.DateTime), failure.StrategyID))
}

// endPause reports whether there was a strategy's pause to end.
func (t *txn) endPause(scope model.Scope) bool {
	until := t.pausedUntil(scope)
	if !until.IsZero() {
		t.remove(bucketPauses, pauseKey(scope))
		t.remove(bucketTimers, timerKey(resumeTimer(scope, until)))
	}
	return !until.IsZero()
}

func pauseEvent(paused bool) model.Event {
	if paused {
		return model.EventPaused
	}
	return model.EventResumed
}

func (t *txn) announcePause(scope model.Scope, event model.Event, remark string) {
	change := model.Change{Kind: model.ChangeQueue, Event: event, Name: scope.Channel, Queue: model.QueueName(scope.Channel), Remark: remark}
	if scope.BizType == model.BizPush {
		change.Kind, change.Queue, change.Channel = model.ChangeChannel, "", model.ChannelName(scope.Channel)
	}
	t.announce(scope.Channel, change)
}

// ResumeDue ends the pause of a TimerResume, unless it has been made longer meanwhile.
func (s *Store) ResumeDue(timer Timer) error {
	return s.write(model.BySystem, func(t *txn) error {
		t.remove(bucketTimers, timerKey(timer))
		if !t.pausedUntil(*timer.Paused).After(timer.Due) && t.endPause(*timer.Paused) {
			t.announcePause(*timer.Paused, model.EventResumed, "a strategy's pause is over")
		}
		return nil
	})
}

// ResumeChannel ends a strategy's pause of a channel early.
func (s *Store) ResumeChannel(by string, channel model.ChannelName) error {
	return s.write(by, func(t *txn) error {
		if scope := channel.Scope(); t.endPause(scope) {
			t.announcePause(scope, model.EventResumed, "")
		}
		return nil
	})
}

// ChannelPausedUntil gives the end of a strategy's pause of a channel, or zero.
func (s *Store) ChannelPausedUntil(channel model.ChannelName) (time.Time, error) {
	return view(s, func(t *txn) (time.Time, error) { return t.pausedUntil(channel.Scope()), nil })
}

// pauseEntries lists the timers that the pauses must have.
func (t *txn) pauseEntries() (entries []entry) {
	for key := range t.ascending(bucketPauses, nil) {
		names := bytes.Split(key, []byte{0})
		scope := model.Scope{Line: model.OwnLine, BizType: model.BizType(names[0]), Channel: string(names[1])}
		timer := resumeTimer(scope, t.pausedUntil(scope))
		entries = append(entries, timer.entry())
	}
	return entries
}
