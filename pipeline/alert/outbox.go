package alert

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"crowdpick/internal/clock"
	"crowdpick/internal/model"
	"crowdpick/pipeline/channel"
	"crowdpick/pipeline/timers"
	"crowdpick/store"
)

const (
	firstWait   = 30 * time.Second
	longestWait = time.Hour
	// maxAttempts lasts about a day.
	maxAttempts = 30
	// overdueEvery also lets a server that has just started take up its schedules before they are judged.
	overdueEvery = time.Minute
)

// Dispatch sends what is due until ctx ends. Each recipient has a lane of its own, so a dead one holds up no other.
func (a *Alerts) Dispatch(ctx context.Context, waker timers.Waker) {
	var busy sync.Map
	waker.Dispatch(ctx, "alerts", func(spawn timers.Spawn) (time.Time, error) {
		due, next, err := a.store.DueSends()
		for _, send := range due {
			if _, taken := busy.LoadOrStore(send.Recipient, true); taken {
				continue
			}
			spawn(func() {
				a.attemptAndRecord(ctx, waker, send)
				busy.Delete(send.Recipient)
			})
		}
		return next, err
	})
}

// attemptAndRecord keeps its lane until the outcome is on disk: else a full disk would send one alert without end.
func (a *Alerts) attemptAndRecord(ctx context.Context, waker timers.Waker, due store.DueSend) {
	var tried *model.AlertSend
	for {
		var err error
		if tried == nil {
			tried, err = a.attempt(ctx, due)
		}
		if tried != nil {
			err = a.store.SettleSend(due.AlertID, *tried)
		}
		if err == nil {
			return
		}
		waker.Log.Error("an alert cannot be read or recorded, which will be tried again", "alert", due.AlertID, "cause", err)
		if clock.Sleep(ctx, waker.Clock, waker.Clock.Now().Add(firstWait)) != nil {
			return
		}
	}
}

// attempt gives the send as one more try has left it, or nil if there is nothing to record.
func (a *Alerts) attempt(ctx context.Context, due store.DueSend) (*model.AlertSend, error) {
	alert, err := a.store.Alert(due.AlertID)
	// The lane's last attempt may have ended since the outbox was read.
	at := slices.IndexFunc(alert.Sends, func(send model.AlertSend) bool {
		return send.Recipient == due.Recipient && send.State == model.SendWaiting && !send.NextAt.After(a.store.Now())
	})
	if at < 0 {
		return nil, err
	}
	send := model.AlertSend{Recipient: due.Recipient, State: model.SendDone, Attempts: alert.Sends[at].Attempts + 1}
	switch refusal := a.send(ctx, alert, due.Recipient); {
	case refusal == nil:
	case ctx.Err() != nil:
		return nil, nil
	case errors.Is(refusal, channel.ErrRejected) || send.Attempts >= maxAttempts:
		send.State, send.Error = model.SendFailed, refusal.Error()
	default:
		send.State, send.Error = model.SendWaiting, refusal.Error()
		send.NextAt = a.store.Now().Add(min(firstWait<<min(send.Attempts-1, 10), longestWait))
	}
	a.attempts.Add(1, string(send.Sender), string(send.State))
	return &send, nil
}

// WatchSchedules raises the alerts of overdue schedules until ctx ends.
func (a *Alerts) WatchSchedules(ctx context.Context, waker timers.Waker) {
	last := waker.Clock.Now()
	waker.Loop(ctx, "overdue schedules", func() (_ time.Time, err error) {
		if now := waker.Clock.Now(); now.Sub(last).Abs() >= overdueEvery {
			last, err = now, a.store.RaiseOverdue()
		}
		return last.Add(overdueEvery), err
	})
}
