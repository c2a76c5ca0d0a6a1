package server

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/model"
)

func TestAPickThatFailsForGoodAlertsUnlessItIsIgnored(t *testing.T) {
	t.Parallel()
	c := startCluster(t, newPager(t).sender("hook"))
	c.tell(model.OwnLine, "hook", "0s", 10)
	must(c.AddStrategy(c.ctx, model.Strategy{StrategySpec: model.StrategySpec{
		Scope: model.Scope{Line: model.OwnLine, BizType: model.BizPick}, Pattern: "harmless%", Action: model.ActionIgnore,
	}}))(t)
	for _, remark := range []string{"harmless", "no row for passenger John Smith, 13812345678", "please retry"} {
		c.callBack(c.running(c.rule, remark[:2]).failure(remark), http.StatusOK)
	}
	alerts := c.told(2)
	equal(t, "kinds", []any{len(alerts), alerts[1].Kind, alerts[0].Kind}, []any{2, model.AlertPickFailed, model.AlertUnknownReason})
	contains(t, alerts[1].Text, `"no" (P000002-`)
	if all := c.get(model.RoleViewer, "/api/strategy/alert/list"); strings.Contains(all, "Smith") || strings.Contains(all, "5678") {
		t.Errorf("personal data in %s", all)
	}
}

func TestAPushThatFailsForGoodOrIsHeldAlerts(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	g.always(reaction{status: http.StatusBadRequest, deaf: true})
	r := start(t, onSQLite(t, madeUpPeople), newPager(t).sender("hook"), g.channel(50))
	r.tell(model.OwnLine, "hook", "0s", 10)
	for i, action := range []model.Action{model.ActionIgnore, model.ActionInterrupt} {
		must(r.AddStrategy(r.ctx, model.Strategy{StrategySpec: model.StrategySpec{
			Scope: model.Scope{Line: model.OwnLine, BizType: model.BizPush}, Pattern: "webhook.%", Sequence: i, Action: action,
		}}))(t)
		r.pushWhen(r.push(r.numbered(string(action), 1, 3), ""), func(push model.Push) bool { return push.Ignored || push.Hold != "" })
	}
	held := r.told(1)
	equal(t, "after an ignored and a held push", []any{len(held), held[0].Kind}, []any{1, model.AlertPushHeld})
	contains(t, held[0].Text, "Push 2 ", "push.interrupted")

	g.always(reaction{failed: map[string]bool{"1": true}})
	must(r.AddStrategy(r.ctx, model.Strategy{StrategySpec: model.StrategySpec{
		Scope: model.Scope{Line: model.OwnLine, BizType: model.BizPush}, Pattern: "no answer%", Action: model.ActionInterrupt,
	}}))(t)
	r.push(r.numbered("third", 1, 3), "")
	equal(t, "kind", r.told(2)[0].Kind, model.AlertPushFailed)
}

func TestAnOverdueRunAlertsOnce(t *testing.T) {
	t.Parallel()
	r := start(t, onSQLite(t, madeUpPeople), newPager(t).sender("hook"))
	must(r.PauseQueue(r.ctx, "people"))(t)
	id := must(r.AddSchedule(r.ctx, model.ScheduleSpec{RuleID: r.ruleRun(model.PushDaily).RuleID, Time: "17:01"}))(t).ScheduleID
	r.clock.Advance(time.Minute)
	r.scheduleWhen(id, func(schedule model.Schedule) bool { return len(schedule.Runs) == 1 })
	r.tell(model.OwnLine, "hook", "0s", 10)
	r.setClock("2030-03-02T17:01:00+08:00")
	r.scheduleWhen(id, func(schedule model.Schedule) bool { return schedule.Waiting != "" })
	r.clock.Advance(6 * time.Minute)
	contains(t, r.told(1)[0].Text, "due at 2030-03-02 17:01:00 waits for package P000001")
	check(t, r.server.store.RaiseOverdue())
	equal(t, "alerts", len(r.told(1)), 1)
}
