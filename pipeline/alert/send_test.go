package alert

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

const token = "token-of-the-robot"

// exchange sends an alert to a stand-in that gives one answer.
func exchange(t *testing.T, kind model.SenderKind, text string, status int, answer string) (request *http.Request, body object, _ error) {
	t.Helper()
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request = r
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
			t.Error(err)
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, answer)
	}))
	sender := config.Sender{Kind: kind, URL: config.Secret(service.URL + "/send?access_token=" + token), Secret: "SECkey", Timeout: config.Duration{Duration: time.Minute}}
	alert := model.Alert{Notice: model.Notice{Title: "T", Text: text}}
	err := deliver(t.Context(), sender, model.Recipient{To: "13800000000"}, alert, time.Unix(1767225600, 0))
	service.Close()
	return request, body, err
}

// The signatures were computed with openssl and with Python's hmac.
func TestEachServiceGetsItsOwnBody(t *testing.T) {
	for kind, c := range map[model.SenderKind]struct{ answer, body string }{
		model.SenderSMS:      {"", `{"to":"13800000000","text":"[crowdpick] T\n<*> & <at>"}`},
		model.SenderDingTalk: {`{"errcode":0,"errmsg":"ok"}`, `{"msgtype":"text","text":{"content":"[crowdpick] T\n<*> & <at>"}}`},
		model.SenderWeCom:    {`{"errcode":0,"errmsg":"ok"}`, `{"msgtype":"text","text":{"content":"[crowdpick] T\n<*> & ‹at>"}}`},
		model.SenderSlack:    {"ok", `{"text":"[crowdpick] T\n&lt;*&gt; &amp; &lt;at&gt;","mrkdwn":false}`},
		model.SenderFeishu: {
			`{"code":0,"msg":"success"}`,
			`{"timestamp":"1767225600","sign":"WtHojHcUfoeG080Ck/PaVnosqPpcNcHEADfCznm9tlU=","msg_type":"text","content":{"text":"[crowdpick] T\n<*> & ‹at>"}}`,
		},
	} {
		request, body, err := exchange(t, kind, "<*> & <at>", http.StatusOK, c.answer)
		var want object
		if bad := json.Unmarshal([]byte(c.body), &want); bad != nil || err != nil || !reflect.DeepEqual(body, want) {
			t.Errorf("%s: got %v, %v, %v", kind, body, err, bad)
		}
		query := request.URL.Query()
		if signed := query.Get("timestamp") == "1767225600000" && query.Get("sign") == "lMCNjuXad1JajbI0Q0yqsM/sY+9FxvWEX+fYsJbiPJ0="; signed != (kind == model.SenderDingTalk) || query.Get("access_token") != token {
			t.Errorf("%s: the query is %v", kind, query)
		}
	}
}

func TestWeComGetsNoMoreThanItTakes(t *testing.T) {
	_, body, _ := exchange(t, model.SenderWeCom, strings.Repeat("长", 1000), http.StatusOK, "")
	if got, want := body["text"].(object)["content"], "[crowdpick] T\n"+strings.Repeat("长", 678); got != want {
		t.Errorf("got %q", got)
	}
}

func TestRefusalsAreReadAlsoInsideA200(t *testing.T) {
	for _, c := range []struct {
		kind         model.SenderKind
		status       int
		answer, want string
	}{
		{model.SenderDingTalk, 200, `{"errcode":310000,"errmsg":"sign not match"}`, "dingtalk.refused: 310000 sign not match"},
		{model.SenderWeCom, 200, `{"errcode":93000,"errmsg":"invalid webhook url ` + token + `"}`, "wecom.refused: 93000 invalid webhook url (secret)"},
		{model.SenderFeishu, 200, `{"code":19024,"msg":"Key Words Not Found"}`, "feishu.refused: 19024 Key Words"},
		{model.SenderFeishu, 400, `{"code":9499,"msg":"Bad Request"}`, "feishu.refused: 9499"},
		{model.SenderFeishu, 200, `{"StatusCode":0,"StatusMessage":"success"}`, ""},
		{model.SenderDingTalk, 200, "<html>Log in</html>", "dingtalk.answer:"},
		{model.SenderSlack, 400, "invalid_payload", "slack.refused: invalid_payload"},
		{model.SenderSlack, 200, "<html>", "slack.answer:"},
		{model.SenderWebhook, 500, token, "webhook.error:"},
	} {
		_, _, err := exchange(t, c.kind, "", c.status, c.answer)
		if (err == nil) != (c.want == "") || err != nil && (!strings.HasPrefix(err.Error(), c.want) || strings.Contains(err.Error(), token)) {
			t.Errorf("%s answering %s: got %v, want %q", c.kind, c.answer, err, c.want)
		}
	}
}

func FuzzOnlyAServicesOwnWordIsSuccess(f *testing.F) {
	f.Add(`{"errcode":0}`)
	f.Add(`{"errcode":"0","errmsg":"` + token + `"}`)
	f.Add(`{"errcode":1,"errmsg":"` + token + `"}`)
	f.Fuzz(func(t *testing.T, answer string) {
		err := judge(config.Sender{Kind: model.SenderDingTalk, URL: "https://host/?t=" + token}, []byte(answer), nil)
		if err == nil && (!json.Valid([]byte(answer)) || !strings.Contains(answer, "0")) || err != nil && strings.Contains(err.Error(), token) {
			t.Errorf("%q gives %v", answer, err)
		}
	})
}
