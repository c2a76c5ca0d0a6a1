package server

import (
	"bytes"
	"fmt"
	"io"
	"net/mail"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/testenv"
	"crowdpick/pipeline/ledger"
)

func TestMailTakesItsTextAndSenderFromThePolicy(t *testing.T) {
	t.Parallel()
	box := testenv.SMTP(t, config.TLSNone, nil)
	r := start(t, "[channels.sms]\n"+box.Keys()+"from = 'shop@example.com'\nsubject = 'Hello'\nbody = 'Dear {{.name}}'\nconnections = 1")
	r.savePolicy(`"templates": {"news": {"subject": "{{.messageType}} for {{.name}}", "body": "News, {{.name}}"}, "plain": {}, "sale": {"body": "{{.price}}"}},
		"contents": [{"template": "news"}, {"provider": "163.com", "template": "plain"}, {"type": "sale", "template": "sale"}],
		"senders": [{"provider": "163.com", "from": "News <two@example.com>"}]`)
	code := r.table("user_id,email,name", "1,a@qq.com,Ann", "2,b@163.com,Bo")
	_, err := r.SetCrowd(r.ctx, model.SetCrowd{PackageCode: code, Channel: "sms", Messaging: model.Messaging{Policy: "care", Type: "sale"}})
	refusedWith(t, err, model.CodeInvalid, "policy", "price")
	r.ended(r.pushAs(code, model.Messaging{Policy: "care", Type: "ugc"}))
	r.ended(r.pushAs(r.table("user_id,email,name,messageSender", "3,c@qq.com,Cy,forged@example.com"), model.Messaging{}))
	var got []string
	for _, taken := range box.Mails() {
		message := must(mail.ReadMessage(bytes.NewReader(taken.Text)))(t)
		body, _, _ := strings.Cut(string(must(io.ReadAll(message.Body))(t)), "\r\n")
		got = append(got, fmt.Sprintf("%s %s: %s / %s", taken.From, must(mail.ParseAddress(message.Header.Get("From")))(t).Address, message.Header.Get("Subject"), strings.TrimSpace(body)))
	}
	equal(t, "mails", got, []string{
		"shop@example.com shop@example.com: ugc for Ann / News, Ann", "two@example.com two@example.com: Hello / Dear Bo", "shop@example.com shop@example.com: Hello / Dear Cy",
	})
}

func TestAnUnsubscribeStopsTheNextBatchOfAnyPush(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	r := start(t, g.channel(2))
	g.reacts(func(batch posted) reaction {
		if batch.Rows[0]["user_id"] == "1" {
			if _, err := r.Unsubscribe(r.ctx, model.UnsubscribeRequest{Value: "13000000003"}); err != nil {
				t.Error(err)
			}
		}
		return reaction{}
	})
	push := r.ended(r.push(r.numbered("five", 1, 5), ""))
	equal(t, "contacts", g.contacts(), "1 2 4 5")
	equal(t, "funnel", push.Funnel.Stopped(model.StageUnsubscribed), 1)
}

func TestNothingIsSentWhileTheUnsubscribesCannotBeRead(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	r := start(t, g.channel(2), "[databases.gone]\ndriver = 'sqlite'\ndsn = 'missing.db'\n[sources.optout]\ndatabase = 'gone'\nkey = 'mobile'\n[unsubscribes.optout]\nsource = 'optout'\nvalue = 'mobile'")
	contains(t, r.pushAt(r.push(r.numbered("two", 1, 2), ""), model.PushFailed, 1).Remark, "unsubscribe.read")
	equal(t, "posts", g.postCount(), 0)
}

func TestNothingIsSentWhileTheHistoryIsIncomplete(t *testing.T) {
	t.Parallel()
	r, g := guarded(t, 2)
	r.savePolicy(`"quietPeriod": "1d"`)
	first := r.ended(r.push(r.numbered("a", 1, 2), "")).PushID
	check(t, r.server.Close())
	check(t, os.Remove(filepath.Join(ledger.Dir(r.config.Server.DataDir, first), "journal")))
	r.serve(t)
	contains(t, r.pushAt(r.push(r.numbered("b", 1, 2), ""), model.PushFailed, 1).Remark, "policy.history", fmt.Sprint("push ", first))
	equal(t, "contacts", g.contacts(), "1 2")
}

func TestRetentionKeepsWhatAPolicyLooksBackOn(t *testing.T) {
	t.Parallel()
	r, _ := guarded(t, 2)
	r.savePolicy(`"caps": [{"max": 1, "per": "10d"}]`)
	r.ended(r.push(r.numbered("a", 1, 1), ""))
	retention := model.Retention{Details: "1d"}
	r.clock.Advance(9 * fullDay)
	r.expire(retention)
	r.restart(t)
	equal(t, "after retention", r.stages(r.ended(r.push(r.numbered("b", 1, 1), "")).PushID), "cap")
	r.clock.Advance(2*fullDay + time.Hour)
	equal(t, "verdicts", r.fates(retention), map[string]string{
		fmt.Sprint(model.RemoveDetails, " a"): "removed", fmt.Sprint(model.RemoveDetails, " b"): "it is in the contact history of policy care",
	})
}

func TestASchedulesPushTakesAPolicyAndAType(t *testing.T) {
	t.Parallel()
	d := startDailyRuns(t, "")
	d.savePolicy(`"caps": [{"max": 1, "per": "7d", "type": "ugc"}]`)
	schedule := must(d.Schedule(d.ctx, d.schedule))(t)
	must(d.DeleteSchedule(d.ctx, d.schedule))(t)
	spec := model.ScheduleSpec{RuleID: schedule.RuleID, Time: "18:00", Pushes: []model.FollowingPush{{Messaging: model.Messaging{Policy: "care"}}}}
	refusedWith(t, second(d.AddSchedule(d.ctx, spec)), model.CodeInvalid, "pushes[0].type", "rules per type")
	spec.Pushes[0].Type = "ugc"
	must(d.AddSchedule(d.ctx, spec))(t)
	d.ended(d.run(1, 2))
	equal(t, "the second run", d.stages(d.ended(d.run(2, 3)).PushID), "cap delivered")
	refusedWith(t, second(d.DeletePolicy(d.ctx, "care")), model.CodeConflict, "", "schedule")
}
