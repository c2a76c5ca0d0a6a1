package server

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/testenv"
)

func TestTenThousandFailuresMakeOneGroupAndOneAlert(t *testing.T) {
	t.Parallel()
	p := newPager(t)
	r := start(t, p.sender("hook"))
	must(r.SetAlerts(r.ctx, model.SetAlerts{Line: "trains", Recipients: model.ParseRecipients("hook")}))(t)
	random, surnames := rand.New(rand.NewPCG(1, 2)), []rune("王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗")
	given, foreign := strings.Fields("三 四 伟 芳 娜 敏 静 强 磊 秀英 建国 志强 晓明 子涵 欣怡 浩然"), []string{"John Smith", "Mary", "Ngozi Adeyemi", "ZHANG/SAN"}
	reasons := make([]string, 10_000)
	for i := range reasons {
		name := string(surnames[random.IntN(len(surnames))]) + given[random.IntN(len(given))]
		if i%10 == 0 {
			name = foreign[random.IntN(len(foreign))]
		}
		date := time.Unix(1.7e9+random.Int64N(1e8), 0).UTC().Format([]string{time.DateOnly, time.DateTime, "2006年1月2日"}[i%3])
		reasons[i] = fmt.Sprintf("订单E%d出票失败：乘客%s（手机1%d）在%s的行程冲突，错误码4017", random.Int64N(1<<(4+i%50)), name, 3e9+random.Int64N(6e9), date)
	}
	groups := r.unmatched(reasons...)
	const key = "订单<*>出票失败：乘客<*>（手机<*>）在<*>的行程冲突，错误码4017"
	equal(t, "groups", len(groups), 1)
	equal(t, "the group", []any{groups[0].Key, groups[0].Count, groups[0].CallerKey}, []any{key, int64(10_000), "138****5678"})
	equal(t, "alerts", len(r.told(1)), 1)
	taken, _ := p.got()
	equal(t, "alerts that arrived", len(taken), 1)
	contains(t, taken[0].Text, key)
}

func TestADailyLimitOfThreeSendsExactlyThree(t *testing.T) {
	t.Parallel()
	p := newPager(t)
	r := start(t, p.sender("hook"))
	r.tell("trains", "hook", "0s", 3)
	r.unmatched(slices.Repeat([]string{"no seat"}, 10)...)
	equal(t, "alerts", len(r.told(3)), 3)

	r.restartAt("2030-03-01T23:59:59+08:00")
	r.unmatched("no seat", "no train")
	contains(t, r.told(4)[0].Text, "no train")
	taken, _ := p.got()
	equal(t, "arrived on the first day", len(taken), 4)

	r.setClock("2030-03-02T00:00:00+08:00")
	r.unmatched("no seat")
	r.told(5)
	taken, _ = p.got()
	equal(t, "suppressed before the next day's first", taken[4].Suppressed, 8)
}

func TestTheIntervalHoldsAcrossARestart(t *testing.T) {
	t.Parallel()
	r := start(t, newPager(t).sender("hook"))
	r.tell("trains", "hook", "10m", 10)
	r.unmatched("no seat")
	r.told(1)
	r.restartAt("2030-03-01T17:09:59+08:00")
	r.unmatched("no seat")
	equal(t, "within the interval", len(r.told(1)), 1)
	r.clock.Advance(time.Second)
	r.unmatched("no seat")
	equal(t, "suppressed", r.told(2)[0].Suppressed, 1)
}

func TestADeadRecipientHoldsUpNobodyAndIsTriedAgain(t *testing.T) {
	t.Parallel()
	silence := make(chan struct{})
	silent := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-silence }))
	t.Cleanup(silent.Close)
	t.Cleanup(func() { close(silence) })
	broken, sound := newPager(t), newPager(t)
	broken.answers(http.StatusBadGateway)
	r := start(t, broken.sender("broken"), sound.sender("sound"), (&pager{url: silent.URL}).sender("silent"), "timeout = '1h'")
	r.tell("trains", "silent, broken, sound", "0s", 10)
	r.unmatched("no seat", "no train")
	tried := func(attempts int) []model.Alert {
		return r.alertsWhen(func(alerts []model.Alert) bool {
			return !slices.ContainsFunc(alerts, func(alert model.Alert) bool {
				return alert.Sends[1].Attempts < attempts || alert.Sends[2].State != model.SendDone
			})
		})
	}
	equal(t, "first wait", tried(1)[0].Sends[1].NextAt.Sub(r.clock.Now()), 30*time.Second)
	r.clock.Advance(30 * time.Second)
	send := tried(2)[0].Sends[1]
	equal(t, "second wait", send.NextAt.Sub(r.clock.Now()), time.Minute)
	contains(t, send.Error, "502")
	equal(t, "a secret in the list", strings.Contains(r.get(model.RoleViewer, "/api/strategy/alert/list"), "secret-path"), false)

	broken.answers(http.StatusOK)
	r.restartAt("2030-03-01T17:02:00+08:00")
	equal(t, "after a restart", tried(3)[0].Sends[1].State, model.SendDone)
	taken, keys := broken.got()
	others, _ := sound.got()
	equal(t, "arrivals and keys", []int{len(taken), len(others), len(slices.Compact(slices.Sorted(slices.Values(keys))))}, []int{2, 2, 2})
}

func TestMailIsTestedAndAReloadBringsItsSender(t *testing.T) {
	t.Parallel()
	post := testenv.SMTP(t, config.TLSExplicit, func(step testenv.SMTPStep, address string) error {
		if step == testenv.StepRcpt && address == "gone@example.com" {
			return testenv.Reply(550, "no such user")
		}
		return nil
	})
	r := startFromFile(t)
	request := model.SetAlerts{Line: "trains", Recipients: model.ParseRecipients("mail:ops@example.com, mail:gone@example.com")}
	_, err := r.SetAlerts(r.ctx, request)
	refusedWith(t, err, model.CodeInvalid, "recipients", "[senders.NAME]")
	r.reload("[senders.mail]", post.Keys(), "from = 'crowdpick@example.com'")
	must(r.SetAlerts(r.ctx, request))(t)

	sends := must(r.TestAlerts(r.ctx, "trains"))(t).Sends
	equal(t, "test", []any{sends[0].To, sends[0].State, sends[1].State}, []any{"o****@example.com", model.SendDone, model.SendFailed})
	r.unmatched("no seat for ann@example.com")
	equal(t, "a refused address", r.told(2)[0].Sends[1].State, model.SendFailed)
	contains(t, string(post.Mails()[1].Text), "Subject: [crowdpick] An unknown reason in trains / ticket", "no seat for <*>")
	for _, path := range []string{"strategy/alert/lines", "strategy/alert/list", "strategy/alert/senders", "audit/list", "overview"} {
		if reply := r.get(model.RoleViewer, "/api/"+path); strings.Contains(reply, "ops@") || strings.Contains(reply, post.Password) {
			t.Errorf("%s shows %s", path, reply)
		}
	}
	for field, body := range map[string]string{
		"recipients": `"recipients":[{"sender":"mail","to":"a@b.c\r\nBcc: d@e.f"}]`, "minInterval": `"minInterval":"10"`, "dailyLimit": `"dailyLimit":0`,
	} {
		status, reply := r.post("/api/strategy/alert/set", `{"line":"trains",`+body+`}`)
		equal(t, body, status, http.StatusBadRequest)
		contains(t, reply, `"field":"`+field+`"`)
	}
}

func TestGroupsAreCappedAndALineWithoutSettingsIsShown(t *testing.T) {
	t.Parallel()
	r := start(t)
	var reasons []string
	for code := range model.MaxUnknownGroups + 5 {
		reasons = append(reasons, fmt.Sprint("error ", code))
	}
	newest := r.unmatched(reasons...)[0]
	equal(t, "overflow", []any{newest.UnknownID, newest.Overflow, newest.Count}, []any{model.UnknownID(1001), true, int64(5)})
	line := must(r.AlertLines(r.ctx))(t).Items[1]
	equal(t, "line", []any{line.Line, line.State(), line.Untold}, []any{model.Line("trains"), "no settings", int64(1005)})

	must(r.DismissUnknown(r.ctx, 7))(t)
	equal(t, "in a dismissed one's room", r.unmatched("no seat")[0].Key, "no seat")
	r.clock.Advance(24 * time.Hour)
	equal(t, "in a quiet one's room", r.unmatched("error 0", "no train")[0].Key, "no train")
	_, err := r.DismissUnknown(r.ctx, 2)
	refusedWith(t, err, model.CodeNotFound, "")
}
