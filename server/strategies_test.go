package server

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"crowdpick/internal/model"
)

const (
	ofTickets = `"line": "trains", "bizType": "ticket", `
	ofPicks   = `"line": "crowdpick", "bizType": "pick", `
	ofPushes  = `"line": "crowdpick", "bizType": "push", `
)

// strategy saves the strategy with these fields.
func (c caller) strategy(fields string) model.Strategy {
	c.t.Helper()
	status, reply := c.post("/api/strategy/add", "{"+fields+"}")
	if status != http.StatusOK {
		c.t.Fatalf("add %s: %d %s", fields, status, reply)
	}
	return parse[model.Strategy](c.t, reply)
}

func (c caller) decided(channel, reason, key string) model.Decision {
	c.t.Helper()
	scope := model.Scope{Line: "trains", BizType: "ticket", Channel: channel}
	return must(c.Decide(c.ctx, model.DecideRequest{Scope: scope, Reason: reason, Key: model.CallerKey(key)}))(c.t)
}

func TestAnotherSystemAsksForDecisions(t *testing.T) {
	t.Parallel()
	r := start(t)
	ask := func(fields string) string {
		status, reply := r.send(secretOf(model.RoleExecutor), http.MethodPost, "/api/strategy/decide", strings.NewReader("{"+ofTickets+fields+"}"))
		return fmt.Sprint(status, " ", strings.TrimSpace(reply))
	}
	r.strategy(ofTickets + `"pattern": "%timeout%", "action": "retry", "params": {"limit": 2, "backoff": "5s"}`)
	r.strategy(ofTickets + `"channel": "app", "pattern": "%timeout%", "action": "cancel", "gray": {"divisor": 4}`)
	const retried = `200 {"matched":true,"action":"retry","params":{"limit":2,"backoff":"5s"},"strategyId":14}`
	equal(t, "the named channel", ask(`"channel": "app", "reason": "Read TIMEOUT", "key": 8`), `200 {"matched":true,"action":"cancel","params":{},"strategyId":15}`)
	equal(t, "outside the rollout", ask(`"channel": "app", "reason": "Read TIMEOUT", "key": "9"`), retried)
	equal(t, "another channel", ask(`"channel": "web", "reason": "timeout", "key": 8`), retried)
	equal(t, "past 4 KiB", ask(`"reason": "`+strings.Repeat("x", 4096)+`timeout"`), `200 {"matched":false}`)
	contains(t, ask(`"reason": ""`), "400 ", `"field":"reason"`)

	ask(`"reason": "only a question", "dryRun": true`)
	equal(t, "unknown reasons", len(must(r.UnknownReasons(r.ctx, model.UnknownFilter{}))(t).Items), 1)
	r.strategy(ofTickets + `"pattern": "%", "sequence": 1, "action": "ignore"`)
	equal(t, "a higher sequence", r.decided("app", "timeout", "8").Action, model.ActionIgnore)
}

func TestStrategiesAreVersionedAndOutlastARestart(t *testing.T) {
	t.Parallel()
	r := start(t)
	first := r.strategy(ofTickets + `"pattern": "late", "action": "retry"`)
	ref := model.StrategyRef{StrategyID: first.StrategyID}
	first.Action = model.ActionCancel
	equal(t, "version", must(r.UpdateStrategy(r.ctx, first))(t).Version, 2)
	equal(t, "after an update", r.decided("", "late", "").Action, model.ActionCancel)
	_, err := r.UpdateStrategy(r.ctx, first)
	refusedWith(t, err, model.CodeConflict, "", "version 2")
	must(r.RollbackStrategy(r.ctx, ref))(t)
	equal(t, "after a rollback", r.decided("", "late", "").Action, model.ActionRetry)

	must(r.DeleteStrategy(r.ctx, ref))(t)
	must(r.DeleteStrategy(r.ctx, model.StrategyRef{StrategyID: 1}))(t)
	r.restartAt("2030-03-01T17:01:00+08:00")
	equal(t, "after a deletion", r.decided("", "late", "").Matched, false)
	_, err = r.Strategy(r.ctx, model.StrategyRef{StrategyID: 1})
	refusedWith(t, err, model.CodeNotFound, "", "was deleted")
	equal(t, "the next id", r.strategy(ofTickets+`"pattern": "early", "action": "retry"`).StrategyID, ref.StrategyID+1)
	must(r.RollbackStrategy(r.ctx, model.StrategyRef{StrategyID: ref.StrategyID, Version: 2}))(t)
	equal(t, "brought back", r.decided("", "late", "").Action, model.ActionCancel)
	equal(t, "versions", len(must(r.StrategyVersions(r.ctx, model.StrategyVersions{StrategyID: ref.StrategyID}))(t).Items), 5)
	contains(t, r.get(model.RoleOperator, "/api/audit/list?action=strategy"), "strategy.added", "strategy.updated", "strategy.deleted")
}

func TestSavingRefusesADuplicateAndWarnsOfConflicts(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.strategy(ofTickets + `"pattern": "%timeout%", "sequence": 5, "action": "retry"`)
	status, reply := r.post("/api/strategy/add", "{"+ofTickets+`"channel": "ALL", "pattern": "%%TIMEOUT%", "sequence": 5, "action": "cancel"}`)
	equal(t, reply, status, http.StatusConflict)
	for fields, want := range map[string]string{
		ofTickets + `"pattern": "read timeout%"`:                              "it can never win: strategy 14",
		ofTickets + `"pattern": "%time%", "sequence": 6`:                      `strategy 14 ("%timeout%") can never win`,
		ofTickets + `"pattern": "bank%", "sequence": 5`:                       `ties with strategy 14 ("%timeout%") on a reason such as "bank timeout"`,
		ofTickets + `"pattern": "bank%", "sequence": 5, "channel": "app"`:     "",
		ofTickets + `"pattern": "%", "sequence": 6, "gray": {"percent": 10}`:  "",
		ofTickets + `"pattern": "%timeout%", "sequence": 1, "enabled": false`: "",
		ofPushes + `"pattern": "x", "channel": "smss"`:                        "it can never win",
	} {
		saved := r.strategy(fields + `, "action": "ignore"`)
		if equal(t, fields, len(saved.Warnings), min(len(want), 1)); want != "" {
			contains(t, saved.Warnings[0].Message, want)
		}
		must(r.DeleteStrategy(r.ctx, model.StrategyRef{StrategyID: saved.StrategyID}))(t)
	}
}

func TestABatchIsOneTransactionAndADiffShowsIt(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.strategy(ofTickets + `"channel": "app", "pattern": "a", "action": "retry"`)
	r.strategy(ofTickets + `"channel": "app", "pattern": "b", "action": "pause", "params": {"duration": "1m"}`)
	r.strategy(ofTickets + `"channel": "web", "pattern": "b", "action": "ignore"`)
	r.strategy(ofTickets + `"channel": "web", "pattern": "c", "action": "ignore"`)
	app := model.Scope{Line: "trains", Channel: "app"}
	diff := func() (rows []string) {
		id := func(s *model.Strategy) model.StrategyID {
			if s == nil {
				return 0
			}
			return s.StrategyID
		}
		for _, row := range must(r.DiffStrategies(r.ctx, app.Against(model.Scope{Channel: "web"})))(t).Rows {
			rows = append(rows, fmt.Sprint(id(row.Left), id(row.Right), row.Same))
		}
		return rows
	}
	batch := model.StrategyBatch{From: &app, CopyTo: []model.Scope{{Channel: "web"}}, DryRun: true}
	plan := must(r.BatchStrategies(r.ctx, batch))(t).Changes
	equal(t, "the plan", []model.Event{plan[0].Event, plan[1].Event}, []model.Event{model.EventAdded, model.EventUpdated})
	equal(t, "after a dry run", diff(), []string{"14 0 false", "15 16 false", "0 17 false"})
	batch.DryRun = false
	must(r.BatchStrategies(r.ctx, batch))(t)
	copied := []string{"14 18 true", "15 16 true", "0 17 false"}
	equal(t, "after the copy", diff(), copied)

	// The first can take these params, and the second cannot.
	_, err := r.BatchStrategies(r.ctx, model.StrategyBatch{From: &app, Set: &model.StrategyPatch{Params: json.RawMessage(`{"backoff": "1s"}`)}})
	refusedWith(t, err, model.CodeInvalid, "params", "strategy 15")
	r.restartAt("2030-03-01T17:01:00+08:00")
	equal(t, "after a refused batch", diff(), copied)
}

func TestReplayShowsWhatADraftWouldChangeAndSavesNothing(t *testing.T) {
	t.Parallel()
	r := start(t)
	saved := r.strategy(ofTickets + `"pattern": "%timeout%", "action": "retry"`)
	for key, reason := range []string{"bank timeout", "bank timeout", "bank timeout", "seat timeout", "bank refused 13812345678", "sold out"} {
		r.decided("app", reason, fmt.Sprint(key))
	}
	replayed := func(draft model.Strategy) (lines []string) {
		replay := must(r.ReplayStrategy(r.ctx, draft))(t)
		for _, change := range replay.Changes {
			lines = append(lines, fmt.Sprintf("%d × %s: %s → %s", change.Count, change.Reason, change.Before.Action, change.After.Action))
		}
		return append(lines, fmt.Sprint(replay.Changed, " of ", replay.Failures))
	}
	draft := parse[model.Strategy](t, "{"+ofTickets+`"pattern": "bank%", "sequence": 1, "action": "cancel", "gray": {"divisor": 2}}`)
	equal(t, "a new one", replayed(draft), []string{"2 × bank timeout: retry → cancel", "1 × bank refused <*>:  → cancel", "3 of 6"})
	saved.Pattern = "bank timeout"
	equal(t, "a narrower pattern", replayed(saved), []string{"1 × seat timeout: retry → ", "1 of 6"})
	equal(t, "in force", r.decided("app", "seat timeout", "").StrategyID, saved.StrategyID)
}
