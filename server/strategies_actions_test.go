package server

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"crowdpick/internal/client"
	"crowdpick/internal/ftpd"
	"crowdpick/internal/model"
)

// startRefusingUploads starts a rig whose first so many uploads fail, and whose own line alerts.
func startRefusingUploads(t *testing.T, failures int32) *rig {
	t.Helper()
	var tries atomic.Int32
	_, ftp := embeddedFTP(t, ftpd.Options{RefuseUpload: func(string) error {
		if tries.Add(1) > failures {
			return nil
		}
		return errors.New("busy")
	}})
	r := start(t, onSQLite(t, madeUpPeople), ftp, newPager(t).sender("hook"))
	r.tell(model.OwnLine, "hook", "0s", 10)
	return r
}

func TestWhatEachActionDoesToAPick(t *testing.T) {
	t.Parallel()
	for action, want := range map[string]string{
		`"retry", "params": {"limit": 1, "backoff": "7s"}`: "error, attempt 2, faulty true, 1 alerts",
		`"cancel"`:    "cancelled, attempt 1, faulty false, 1 alerts",
		`"interrupt"`: "error, attempt 1, faulty true, 1 alerts",
		`"ignore"`:    "error, attempt 1, faulty false, 0 alerts",
	} {
		t.Run(action, func(t *testing.T) {
			t.Parallel()
			r := startRefusingUploads(t, 100)
			saved := r.strategy(ofPicks + `"channel": "people", "pattern": "ftp.%busy%", "action": ` + action)
			pkg := r.failed(r.generate(r.addRule(everyone), "p"), 1)
			if saved.Action == model.ActionRetry {
				r.clock.Advance(7 * time.Second)
				pkg = r.failed(pkg.PackageCode, 2)
			}
			equal(t, "nextRetryAt", pkg.NextRetryAt, time.Time{})
			equal(t, "outcome", fmt.Sprintf("%s, attempt %d, faulty %t, %d alerts", pkg.FailureKind, pkg.Attempt, pkg.Faulty(), len(r.told(0))), want)
			equal(t, "who decided", []model.StrategyID{pkg.Attempts[0].StrategyID, pkg.History[len(pkg.History)-1].StrategyID}, []model.StrategyID{14, 14})
		})
	}
}

func TestAPausedQueueStartsNothingEvenAfterARestart(t *testing.T) {
	t.Parallel()
	r := startRefusingUploads(t, 1)
	r.strategy(ofPicks + `"pattern": "ftp.%", "action": "pause", "params": {"duration": "10m"}`)
	rule := r.addRule(everyone)
	first := r.failed(r.generate(rule, "first"), 1).PackageCode
	second := r.generate(rule, "second")
	r.restartAt("2030-03-01T17:09:59+08:00")
	queue := must(r.Queues(r.ctx, model.QueueFilter{Queue: "people"}))(t).Items[0]
	equal(t, "queue", []any{queue.Paused, queue.PausedUntil.Sub(r.clock.Now()), queue.WaitingTotal}, []any{true, time.Second, 1})
	r.clock.Advance(time.Second)
	equal(t, "attempts", []int{r.picked(first).Attempt, r.picked(second).Attempt}, []int{2, 1})
	equal(t, "started", r.picked(second).Attempts[0].StartedAt.Equal(r.clock.Now()), true)
}

// startPushing pushes six people under one strategy.
func startPushing(t *testing.T, g *gateway, batch int, fields string) (*rig, model.PushID) {
	t.Helper()
	r := start(t, onSQLite(t, madeUpPeople), newPager(t).sender("hook"), "[push]\nrejected_percent = 50", g.channel(batch))
	r.tell(model.OwnLine, "hook", "0s", 10)
	r.strategy(ofPushes + `"channel": "sms", ` + fields)
	return r, r.push(r.numbered("six", 1, 6), "")
}

// refusingThird answers the first batch that begins with person 3 with a status.
func refusingThird(t *testing.T, status int) *gateway {
	g := newGateway(t)
	var refused atomic.Bool
	g.reacts(func(batch posted) reaction {
		if batch.Rows[0]["user_id"] == "3" && !refused.Swap(true) {
			return reaction{status: status, deaf: status < http.StatusInternalServerError}
		}
		return reaction{}
	})
	return g
}

func namesStrategy(t *testing.T, push model.Push, id model.StrategyID) {
	t.Helper()
	if !slices.ContainsFunc(push.History, func(entry model.PushEntry) bool { return slices.Contains(entry.StrategyIDs, id) }) {
		t.Errorf("strategy %d is not named in %+v", id, push.History)
	}
}

const all6 = "1 2 3 4 5 6"

func TestAFailedBatchPausesItsChannel(t *testing.T) {
	t.Parallel()
	g := refusingThird(t, http.StatusForbidden)
	r, id := startPushing(t, g, 2, `"pattern": "webhook.refused:%", "action": "pause", "params": {"duration": "10m"}`)
	r.poll("the channel is paused", func() bool { return !must(r.Channels(r.ctx))(t).Items[0].PausedUntil.IsZero() })
	r.restartAt("2030-03-01T17:09:00+08:00")
	other := r.push(r.numbered("other", 7, 7), "")
	r.poll("both pushes wait", func() bool {
		return !slices.ContainsFunc([]model.PushID{id, other}, func(id model.PushID) bool {
			return !strings.Contains(r.get(model.RoleViewer, fmt.Sprint("/api/push/detail?pushId=", id)), "has paused the channel")
		})
	})
	equal(t, "reached while paused", g.contacts(), "1 2")

	must(r.ResumeChannel(r.ctx, "sms"))(t)
	r.ended(other)
	due := r.pushAt(id, model.PushFailed, 1).NextRetryAt
	equal(t, "reached before the retry", g.contacts(), "1 2 5 6 7")
	r.clock.Advance(due.Sub(r.clock.Now()))
	namesStrategy(t, r.ended(id), 14)
	equal(t, "reached", g.contacts(), all6+" 7")
}

func TestAChannelsPauseEndsByItself(t *testing.T) {
	t.Parallel()
	g := refusingThird(t, http.StatusForbidden)
	r, id := startPushing(t, g, 2, `"pattern": "webhook.%", "action": "pause", "params": {"duration": "10m"}`)
	r.poll("the channel is paused", func() bool { return !must(r.Channels(r.ctx))(t).Items[0].PausedUntil.IsZero() })
	r.clock.Advance(10 * time.Minute)
	r.ended(id)
	equal(t, "reached", g.contacts(), all6)
}

func TestAnInterruptedPushWaitsAndThenRepeatsItsBatchUnderTheSameKey(t *testing.T) {
	t.Parallel()
	g := refusingThird(t, http.StatusInternalServerError)
	r, id := startPushing(t, g, 2, `"pattern": "webhook.error:%", "action": "interrupt"`)
	contains(t, r.held(id).Hold, "push.interrupted: by strategy 14")
	equal(t, "posts while held", g.postCount(), 2)
	r.act(client.PushRelease, id)
	equal(t, "delivered", r.ended(id).Counts.Delivered, 6)
	equal(t, "reached", g.contacts(), all6)
}

func TestACancelledBatchEndsItsPushAndAccountsForEveryone(t *testing.T) {
	t.Parallel()
	for status, outcome := range map[int]model.Outcome{http.StatusForbidden: model.OutcomeFailed, http.StatusInternalServerError: model.OutcomeUnknown} {
		r, id := startPushing(t, refusingThird(t, status), 2, `"pattern": "webhook.%", "action": "cancel"`)
		namesStrategy(t, r.ended(id), 14)
		equal(t, "people", []string{r.having(id, model.OutcomeDelivered), r.having(id, outcome), r.having(id, model.OutcomeSkipped)}, []string{"1 2", "3 4", "5 6"})
		contains(t, r.told(1)[0].Text, "was ended by a strategy")
	}
}

func TestAnIgnoredBatchStaysFailedUntilAnOperatorRetriesIt(t *testing.T) {
	t.Parallel()
	g := refusingThird(t, http.StatusForbidden)
	r, id := startPushing(t, g, 2, `"pattern": "webhook.%", "action": "ignore"`)
	push := r.pushAt(id, model.PushFailed, 1)
	equal(t, "push", []any{push.Faulty(), push.NextRetryAt, len(r.told(0)), g.contacts()}, []any{false, time.Time{}, 0, "1 2 5 6"})
	r.act(client.PushRetry, id)
	r.ended(id)
	equal(t, "reached", g.contacts(), all6)
}

func TestOnePersonsFailureNeverStopsAPush(t *testing.T) {
	t.Parallel()
	for action, want := range map[string]string{
		`"retry", "params": {"backoff": "7s"}`:  "failed, retry in 7s, 0 alerts",
		`"pause", "params": {"duration": "9s"}`: "failed, retry in 9s, 0 alerts",
		`"cancel"`:                              "rejected, retry in 0s, 0 alerts",
		`"interrupt"`:                           "failed, retry in 0s, 1 alerts",
		`"ignore"`:                              "failed, retry in 0s, 0 alerts",
	} {
		t.Run(action, func(t *testing.T) {
			t.Parallel()
			listing := newGateway(t)
			listing.always(reaction{failed: map[string]bool{"3": true}})
			// A receiver that takes one person at a time refuses that person with a status.
			for batch, g := range map[int]*gateway{2: listing, 1: refusingThird(t, http.StatusBadRequest)} {
				r, id := startPushing(t, g, batch, `"pattern": "%", "action": `+action)
				push := r.pushWhen(id, func(push model.Push) bool { return push.PushStatus == model.PushFailed || push.Over() })
				got := fmt.Sprintf("%s, retry in %s, %d alerts", push.Reasons[0].Outcome, max(push.NextRetryAt.Sub(r.clock.Now()), 0), len(r.told(0)))
				equal(t, "outcome", []string{got, push.Hold, g.contacts()}, []string{want, "", "1 2 4 5 6"})
				namesStrategy(t, push, 14)
			}
		})
	}
}

func TestARefusedRepeatOfABatchInDoubtKeepsItsKey(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	var tries atomic.Int32
	g.reacts(func(batch posted) reaction {
		if batch.Rows[0]["user_id"] != "6" {
			return reaction{}
		}
		return reaction{status: []int{http.StatusBadGateway, http.StatusBadRequest, http.StatusOK}[tries.Add(1)-1]}
	})
	r, id := startPushing(t, g, 1, `"pattern": "%", "action": "retry"`)
	for attempt := 1; attempt <= 2; attempt++ {
		r.pushAt(id, model.PushFailed, attempt)
		r.clock.Advance(time.Minute)
	}
	r.ended(id)
	equal(t, "reached", g.contacts(), all6)
}

func TestEachPersonGetsTheRetriesOfTheirOwnStrategy(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	var sent [7]atomic.Int32
	g.reacts(func(batch posted) reaction {
		for _, row := range batch.Rows {
			sent[row["user_id"][0]-'0'].Add(1)
		}
		return reaction{failed: map[string]bool{"2": true, "3": true, "4": false}}
	})
	r, id := startPushing(t, g, 6, `"pattern": "no answer%", "action": "retry", "params": {"limit": 2, "backoff": "25s"}, "gray": {"keys": ["2", "4"]}`)
	var waits []time.Duration
	for attempt := 1; ; attempt++ {
		due := r.pushAt(id, model.PushFailed, attempt).NextRetryAt
		if due.IsZero() {
			break
		}
		waits = append(waits, due.Sub(r.clock.Now())/time.Second)
		r.restartAt(due.Format(time.RFC3339))
	}
	equal(t, "seconds between attempts", waits, []time.Duration{25, 25, 10, 60, 60})
	equal(t, "sendings of the first four", []int32{sent[1].Load(), sent[2].Load(), sent[3].Load(), sent[4].Load()}, []int32{1, 3, 4, 1})
	equal(t, "alerts", len(r.told(1)), 1)
}
