package health_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/testenv"
	"crowdpick/pipeline/health"
)

func TestDoctorTriesEveryChannelAndSendsNothing(t *testing.T) {
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the webhook was called") }))
	defer hook.Close()
	mail := testenv.SMTP(t, config.TLSNone, nil)
	broken := testenv.NewProxy(t, mail.Addr)
	broken.CutAfter(0)
	cfg, err := config.Parse(strings.NewReplacer("HOOK", hook.URL, "MAIL", mail.Keys(), "BROKEN", broken.Addr).Replace(`
		[channels.sms]
		kind = "webhook"
		url = "HOOK/hunter2"
		[channels.news]
		MAIL
		from = "a@example.com"
		subject = "{{.name"
		body = "b"
		[brokers.mq]
		kind = "rabbitmq"
		url = "amqp://u:hunter2@BROKEN/"
		[push]
		results_broker = "mq"`), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]model.CheckState{"channel sms": model.CheckOK, "channel news": model.CheckFailed, "results broker mq": model.CheckFailed}
	for _, check := range health.Doctor(t.Context(), cfg) {
		if state, ours := want[check.Name]; ours && (check.State != state || strings.Contains(check.Message, "hunter2")) {
			t.Errorf("got %+v, want %s and no secret", check, state)
		}
		delete(want, check.Name)
	}
	if len(want) > 0 {
		t.Errorf("not tried: %v", want)
	}
}
