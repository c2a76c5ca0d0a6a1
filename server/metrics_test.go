package server

import (
	"testing"
	"time"

	"crowdpick/internal/model"
)

func TestMetricsFollowTheWork(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	g.always(reaction{failed: map[string]bool{"2": false}})
	r := start(t, onSQLite(t, madeUpPeople), g.channel(2), "[channels.down]\nkind = 'webhook'\nurl = '"+g.url+"'")
	rule := r.addRule(everyone)
	pkg := r.picked(r.generate(rule, "picked"))
	r.pushAt(r.push(pkg.PackageCode, ""), model.PushFailed, 1)
	g.always(reaction{status: 400, deaf: true})
	refused := must(r.SetCrowd(r.ctx, model.SetCrowd{PackageCode: pkg.PackageCode, Channel: "down"}))(t)
	r.pushAt(refused.PushID, model.PushFailed, 1)
	r.failed(r.generate(r.addRule(ruleWhere(`{"fileurl": {"mobile": "/absent.csv"}}`)), "failed"), 1)

	must(r.PauseQueue(r.ctx, "people"))(t)
	r.generate(rule, "oldest")
	r.clock.Advance(7 * time.Second)
	must(r.Generate(r.ctx, model.Generate{RuleID: rule.RuleID, PackageName: "urgent", Priority: new(model.Priority(9))}))(t)
	r.send("mistyped", "GET", "/metrics", nil)

	contains(t, r.get(model.RoleViewer, "/metrics"),
		`crowdpick_queue_waiting{queue="people"} 2`, `crowdpick_queue_oldest_wait_seconds{queue="people"} 7`,
		`crowdpick_packages{pull_status="4"} 1`, `crowdpick_pushes{push_status="3"} 2`,
		`crowdpick_pick_attempts_total{queue="people",result="succeeded"} 1`, `crowdpick_pick_attempts_total{queue="people",result="failed"} 1`,
		`crowdpick_rows_read_total{queue="people"} 5`, `crowdpick_rows_written_total{queue="people"} 4`,
		`crowdpick_push_sent_total{channel="sms"} 4`,
		`crowdpick_push_people_total{channel="sms",outcome="delivered"} 3`, `crowdpick_push_people_total{channel="sms",outcome="rejected"} 1`,
		`crowdpick_failures_total{code="files.missing",work="pick"} 1`, `crowdpick_failures_total{code="webhook.refused",work="push"} 1`,
		`crowdpick_api_refusals_total{code="unauthorized"} 1`, `crowdpick_health{check="store"} 1`)
}
