package server

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/model"
)

// The rig's clock begins at 17:00 on 2030-03-01 in the server's zone.

func (c caller) savePolicy(rules string) {
	c.t.Helper()
	must(c.SavePolicy(c.ctx, parse[model.Policy](c.t, `{"name": "care", "identity": "user_id", `+rules+`}`)))(c.t)
}

// table makes a package that keeps all of a person's rows.
func (c caller) table(lines ...string) model.PackageCode {
	c.t.Helper()
	upload := c.waitingUpload(strings.Join(lines, "\n") + "\n")
	save := model.SaveUpload{UploadID: upload.UploadID, PackageName: string(upload.UploadID), DistinctFields: strings.Split(lines[0], ",")}
	for _, name := range save.DistinctFields {
		save.Columns = append(save.Columns, model.Column{Name: name, Kind: map[string]model.FieldKind{"email": model.KindEmail, "mobile": model.KindPhone}[name]})
	}
	return must(c.SaveUpload(c.ctx, save))(c.t).PackageCode
}

func (c caller) pushAs(code model.PackageCode, messaging model.Messaging) model.PushID {
	c.t.Helper()
	return must(c.SetCrowd(c.ctx, model.SetCrowd{PackageCode: code, Channel: "sms", Again: true, Messaging: messaging}))(c.t).PushID
}

func (c caller) waiting(id model.PushID, delivered int64) model.Push {
	c.t.Helper()
	var push model.Push
	c.poll("the push waits", func() bool {
		push = must(c.Push(c.ctx, id))(c.t)
		return push.Over() || !push.WaitsUntil.IsZero() && push.Counts.Delivered == delivered
	})
	return push
}

// stages gives, row by row, the stage that stopped each or else the outcome.
func (c caller) stages(id model.PushID) string {
	c.t.Helper()
	var stages []string
	for _, person := range must(c.Details(c.ctx, model.DetailsRequest{DeliveryFilter: model.DeliveryFilter{PushID: id}}))(c.t).Items {
		fate := string(person.Outcome)
		if person.Outcome == model.OutcomeSkipped {
			fate = string(model.StageOf(person.Reason))
		}
		stages = append(stages, fate)
	}
	return strings.Join(stages, " ")
}

func (r *rig) restart(t *testing.T) {
	t.Helper()
	check(t, r.server.Close())
	r.serve(t)
}

func guarded(t *testing.T, batch int) (*rig, *gateway) {
	g := newGateway(t)
	return start(t, g.channel(batch)+"\npolicy = 'care'"), g
}

func TestEachStageStopsItsPeopleInOrder(t *testing.T) {
	t.Parallel()
	r, g := guarded(t, 2)
	var got []string
	g.reacts(func(batch posted) reaction {
		for _, row := range batch.Rows {
			got = append(got, strings.Join([]string{row["user_id"], row["messageType"], row["messageTemplate"], row["messageTask"], row["messageSender"]}, "/"))
		}
		return reaction{}
	})
	r.savePolicy(`"remark": "before"`)
	r.ended(r.pushAs(r.table("user_id,email", "6,f@139.com", "15,o@139.com"), model.Messaging{}))
	r.clock.Advance(48 * time.Hour)
	r.ended(r.pushAs(r.table("user_id,email", "3,c@x.com"), model.Messaging{}))
	r.savePolicy(`"providers": {"netease": ["163.com", "126.com"]}, "quietPeriod": "1d", "skipRead": true, "bestHour": true,
		"types": {"chat": {"rank": 0}, "ugc": {"rank": 1, "minAway": "1d"}}, "caps": [{"max": 1, "per": "30d", "domain": "139.com"}],
		"templates": {"a": {}, "b": {}, "c": {}},
		"contents": [{"type": "chat", "template": "a"}, {"type": "ugc", "template": "b"}, {"provider": "netease", "template": "c", "task": "163"}],
		"windows": [{"provider": "qq.com", "from": "9:00", "to": "17:00"}],
		"senders": [{"from": "all@example.com"}, {"provider": "126.com", "from": "two@example.com"}]`)
	must(r.Unsubscribe(r.ctx, model.UnsubscribeRequest{Value: "B@X.com", Type: "ugc"}))(t)
	const header = "user_id,email,kind,message_time,last_login,best_hour"
	code := r.table(header,
		"1,,chat,,,",
		"2,b@x.com,ugc,,,",
		"3,c@x.com,chat,,,",
		"4,d@x.com,chat,2030-03-01 10:59:59,2030-03-01 10:00:00,",
		"5,e@x.com,ugc,2030-03-03 16:00:00,2030-03-02 17:00:01,",
		"6,f@139.com,chat,,,",
		"7,g@x.com,ugc,,,",
		"7,g@x.com,CHAT,,,17",
		"8,h@x.com,chat,,,18",
		"9,i@x.com,news,,,",
		"10,j@qq.com,chat,,,",
		"11,k@126.com,ugc,2030-03-02 18:00:00,2030-03-02 17:00:00,",
		"2,b@x.com,chat,,,",
		"12,l@x.com,chat,soon,,",
		"15,moved@163.com,chat,,,",
	)
	messaging := model.Messaging{TypeColumn: "kind", NoWait: true}
	tried := must(r.DryRun(r.ctx, model.DryRunRequest{PackageCode: code, Channel: "sms", Messaging: messaging}))(t)
	posts := g.postCount()
	equal(t, "posts before the push", posts, 2)
	got = nil
	push := r.ended(r.pushAs(code, messaging))
	equal(t, "stages", r.stages(push.PushID), "malformed unsubscribed quietPeriod alreadyRead notAway cap rank delivered bestHour template window delivered delivered malformed delivered")
	equal(t, "received, by rank", got, []string{"7/chat/a//all@example.com", "2/chat/a//all@example.com", "15/chat/c/163/all@example.com", "11/ugc/c/163/two@example.com"})
	equal(t, "the dry run's funnel", tried.Funnel, *push.Funnel)
	equal(t, "passed", push.Funnel.Passed, 4)
	equal(t, "the policy's pushes", len(must(r.Pushes(r.ctx, model.PushFilter{Policy: "care"}))(t).Items), 3)
	contains(t, r.get(model.RoleOperator, "/api/person/explain?value=f@139.com"), "cap: at most 1 in 30d at 139.com (policy care)")
}

func TestPeopleWaitForTheirWindowHourAndSpeedAcrossARestart(t *testing.T) {
	t.Parallel()
	r, g := guarded(t, 10)
	r.savePolicy(`"bestHour": true, "windows": [{"provider": "qq.com", "from": "22:00", "to": "2:00"}], "speeds": [{"provider": "163.com", "max": 2, "per": "1h"}]`)
	id := r.pushAs(r.table("user_id,email,best_hour", "1,a@163.com,", "2,b@163.com,", "3,c@163.com,", "4,d@qq.com,12", "5,e@x.com,", "6,f@x.com,20", "7,g@qq.com,1"), model.Messaging{})
	for _, step := range []struct{ contacts, waitsFor, until string }{
		{"1 2 5", "the speed limit of 163.com", "18:00"},
		{"1 2 3 5", "their best hour", "20:00"},
		{"1 2 3 5 6", "the window of qq.com", "22:00"},
		{"1 2 3 4 5 6", "their best hour", "01:00"},
	} {
		delivered := int64(len(strings.Fields(step.contacts)))
		r.waiting(id, delivered)
		r.restart(t)
		push := r.waiting(id, delivered)
		equal(t, "contacts", g.contacts(), step.contacts)
		equal(t, "waits", push.WaitsFor+" "+push.WaitsUntil.Format("15:04"), step.waitsFor+" "+step.until)
		if delivered == 3 {
			var paces []string
			for _, pace := range must(r.Policy(r.ctx, "care"))(t).Pace {
				paces = append(paces, fmt.Sprintf("%s %d/%d %d %t", pace.Provider, pace.Sent, pace.Max, pace.Waiting, pace.OpensAt.IsZero()))
			}
			equal(t, "pace", paces, []string{" 3/0 4 true", "163.com 2/2 1 true", "qq.com 0/0 2 false"})
		}
		r.clock.Advance(push.WaitsUntil.Sub(r.clock.Now()))
	}
	equal(t, "delivered", r.ended(id).Counts.Delivered, 7)
}

func TestWaitingPushesHoldNoSenderAndAreJudgedAsTheyLeave(t *testing.T) {
	t.Parallel()
	r, g := guarded(t, 10)
	r.savePolicy(`"quietPeriod": "1d", "windows": [{"provider": "qq.com", "from": "9:00", "to": "10:00"}]`)
	code := r.table("user_id,email", "1,a@qq.com", "2,b@qq.com")
	var ids []model.PushID
	for range 17 {
		ids = append(ids, r.pushAs(code, model.Messaging{}))
	}
	r.ended(r.pushAs(r.table("user_id,email", "3,c@x.com"), model.Messaging{}))
	for _, id := range ids {
		r.waiting(id, 0)
	}
	must(r.Unsubscribe(r.ctx, model.UnsubscribeRequest{Value: "b@qq.com"}))(t)
	r.savePolicy(`"quietPeriod": "1d"`)
	for _, id := range ids {
		equal(t, "unsubscribed", r.ended(id).Funnel.Stopped(model.StageUnsubscribed), 1)
	}
	equal(t, "contacts", g.contacts(), "1 3")
}

func TestAFailedSendGivesItsPlaceBackAndARetryIsJudgedAgain(t *testing.T) {
	t.Parallel()
	r, g := guarded(t, 10)
	r.savePolicy(`"caps": [{"max": 1, "per": "7d"}]`)
	g.always(reaction{failed: map[string]bool{"1": true, "2": true}})
	first := r.pushAs(r.table("user_id,mobile", "1,13000000001", "2,13000000002", "3,13000000003"), model.Messaging{})
	r.pushAt(first, model.PushFailed, 1)
	g.always(reaction{})
	second := r.ended(r.pushAs(r.table("user_id,mobile", "2,13000000002", "3,13000000003"), model.Messaging{})).PushID
	equal(t, "second", r.stages(second), "delivered cap")
	r.restart(t)
	r.act("retry", first)
	equal(t, "first", r.stages(r.ended(first).PushID), "delivered cap delivered")
	r.clock.Advance(7*24*time.Hour - time.Second)
	equal(t, "within the cap", r.stages(r.ended(r.pushAs(r.numbered("a", 1, 1), model.Messaging{})).PushID), "cap")
	r.clock.Advance(time.Second)
	equal(t, "past it", r.stages(r.ended(r.pushAs(r.numbered("b", 1, 1), model.Messaging{})).PushID), "delivered")
}

func TestABatchThatMayHaveArrivedKeepsItsPlacesAndGoesAgainWhole(t *testing.T) {
	t.Parallel()
	r, g := guarded(t, 10)
	r.savePolicy(`"caps": [{"max": 1, "per": "7d"}]`)
	g.always(reaction{status: http.StatusGatewayTimeout})
	first := r.pushAs(r.numbered("a", 1, 2), model.Messaging{})
	r.pushAt(first, model.PushFailed, 1)
	g.always(reaction{})
	equal(t, "second", r.stages(r.ended(r.pushAs(r.numbered("b", 2, 3), model.Messaging{})).PushID), "cap delivered")
	r.act("retry", first)
	equal(t, "first", r.stages(r.ended(first).PushID), "delivered delivered")
	equal(t, "contacts", g.contacts(), "1 2 3")
}

func TestTheHigherRankTakesTheCapAcrossPushes(t *testing.T) {
	t.Parallel()
	r, g := guarded(t, 5)
	r.savePolicy(`"types": {"chat": {"rank": 0}, "ugc": {"rank": 1}}, "caps": [{"max": 1, "per": "1d"}]`)
	var ids []model.PushID
	for _, kind := range []model.MessageType{"other", "ugc", "chat"} {
		code := r.numbered(string(kind), 1, map[model.MessageType]int{"chat": 40, "ugc": 50, "other": 55}[kind])
		ids = append(ids, must(r.SetCrowd(r.ctx, model.SetCrowd{PackageCode: code, Channel: "sms", DelayedPushTime: "+1h", Messaging: model.Messaging{Type: kind}}))(t).PushID)
	}
	r.clock.Advance(time.Hour)
	for i, delivered := range []int64{5, 10, 40} {
		equal(t, "delivered", r.ended(ids[i]).Counts.Delivered, delivered)
	}
	equal(t, "people reached", len(strings.Fields(g.contacts())), 55)
}

func TestAPushAddsAPolicyAndHistoryComesFromEveryChannel(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	r := start(t, g.channel(10)+"\npolicy = 'care'", strings.Replace(g.channel(10), "sms", "free", 1))
	free := func(code model.PackageCode, policy model.PolicyName) model.PushID {
		return r.ended(must(r.SetCrowd(r.ctx, model.SetCrowd{PackageCode: code, Channel: "free", Again: true, Messaging: model.Messaging{Policy: policy}}))(t).PushID).PushID
	}
	r.savePolicy(`"quietPeriod": "1d"`)
	must(r.SavePolicy(r.ctx, parse[model.Policy](t, `{"name": "notice", "identity": "mobile", "ignoreUnsubscribes": true, "caps": [{"max": 1, "per": "1d"}]}`)))(t)
	must(r.Unsubscribe(r.ctx, model.UnsubscribeRequest{Value: "+86 130-0000-0002"}))(t)
	equal(t, "without a policy", r.stages(free(r.numbered("a", 1, 2), "")), "delivered unsubscribed")
	both := r.ended(r.pushAs(r.table("user_id,mobile", "1,13000000009", "2,13000000002", "3,+8613000000001", "4,13000000004"), model.Messaging{Policy: "notice"}))
	equal(t, "with both", r.stages(both.PushID), "quietPeriod unsubscribed cap delivered")
	equal(t, "policies", both.Policies, []model.PolicyName{"care", "notice"})
	equal(t, "a notice", r.stages(free(r.numbered("b", 2, 2), "notice")), "delivered")
	free(r.numbered("c", 5, 5), "")
	equal(t, "after the history was read", r.stages(r.ended(r.pushAs(r.numbered("d", 5, 5), model.Messaging{})).PushID), "quietPeriod")
}

func TestADraftShowsWhomItGainsAndLoses(t *testing.T) {
	t.Parallel()
	r, g := guarded(t, 10)
	r.savePolicy(`"quietPeriod": "1d"`)
	r.ended(r.pushAs(r.table("user_id,email", "1,anna@x.com"), model.Messaging{}))
	r.clock.Advance(72 * time.Hour)
	r.ended(r.pushAs(r.table("user_id,email", "2,bert@qq.com"), model.Messaging{}))
	draft := parse[model.PolicySpec](t, `{"name": "care", "identity": "user_id", "caps": [{"max": 1, "per": "7d", "domain": "x.com"}], "windows": [{"provider": "qq.com", "from": "9:00", "to": "10:00"}]}`)
	code := r.table("user_id,email", "1,anna@x.com", "2,bert@qq.com", "3,carl@x.com", "3,carl2@x.com")
	tried := must(r.DryRun(r.ctx, model.DryRunRequest{PackageCode: code, Draft: &draft}))(t)
	equal(t, "passed, now, waiting, gained, lost", []int64{tried.Funnel.Passed, tried.Present.Passed, tried.Waiting, tried.Gained.People, tried.Lost.People}, []int64{2, 2, 1, 1, 1})
	equal(t, "gained", tried.Gained.Examples, []model.StoppedPerson{{Row: []string{"2", model.KindEmail.Mask("bert@qq.com")}, Reason: "quietPeriod: contacted within 1d (policy care)"}})
	equal(t, "lost", tried.Lost.Examples[0].Row[0], "1")
	equal(t, "contacts", g.contacts(), "1 2")
	equal(t, "version", must(r.Policy(r.ctx, "care"))(t).Version, 1)
}

func TestWhatAPolicyCannotJudgeIsRefused(t *testing.T) {
	t.Parallel()
	r, _ := guarded(t, 10)
	code := r.table("mobile,name", "13000000001,a")
	refused := func(path, body string, status int, parts ...string) {
		t.Helper()
		got, reply := r.post(path, body)
		equal(t, "status of "+body, got, status)
		contains(t, reply, parts...)
	}
	setCrowd := func(code model.PackageCode, more string, parts ...string) {
		t.Helper()
		refused("/api/packageManager/setCrowd", fmt.Sprintf(`{"packageCode": %q, "channel": "sms"%s}`, code, more), http.StatusBadRequest, parts...)
	}
	setCrowd(code, "", "care", "save that policy")
	r.savePolicy(`"types": {"ugc": {"minAway": "1d"}}`)
	setCrowd(code, `, "type": "chat"`, "user_id", "select that too")
	code = r.numbered("a", 1, 1)
	setCrowd(code, "", "rules per type")
	setCrowd(code, `, "type": "ugc"`, "last_login")
	setCrowd(code, `, "typeColumn": "kind"`, "there is no column")
	setCrowd(code, `, "type": "chat", "policy": "car"`, "unknown policy", "care")
	refused("/api/policy/save", `{"name": "care", "identity": "user_id", "version": 7}`, http.StatusConflict, "version 1")
	refused("/api/policy/save", `{"name": "x", "identity": "user_id", "contents": [{"template": "gone"}]}`, http.StatusBadRequest, "contents[0].template")
	refused("/api/policy/delete", `{"name": "care"}`, http.StatusConflict, "channels.sms.policy")

	must(r.SavePolicy(r.ctx, parse[model.Policy](t, `{"name": "more", "identity": "user_id"}`)))(t)
	id := must(r.SetCrowd(r.ctx, model.SetCrowd{PackageCode: code, Channel: "sms", DelayedPushTime: "+1h", Messaging: model.Messaging{Policy: "more", Type: "chat"}}))(t).PushID
	refused("/api/policy/delete", `{"name": "more"}`, http.StatusConflict, fmt.Sprint("push ", id))
	r.act("cancel", id)
	must(r.DeletePolicy(r.ctx, "more"))(t)
	equal(t, "left", len(must(r.Policies(r.ctx))(t).Items), 1)
}
