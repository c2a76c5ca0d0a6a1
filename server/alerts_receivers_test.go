package server

import (
	"encoding/json"
	"fmt"
	"io"
	"mime/quotedprintable"
	"net/http"
	"net/http/httptest"
	"net/mail"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/testenv"
)

// onCall is somebody who is told of alerts by email and by SMS.
type onCall struct {
	post  *testenv.SMTPServer
	url   string
	texts chan map[string]string
	read  int
}

const onCallRecipients = "mail:ops@example.com, text:+86 139-0000-0001"

func newOnCall(t *testing.T) *onCall {
	o := &onCall{post: testenv.SMTP(t, config.TLSExplicit, nil), texts: make(chan map[string]string, 10)}
	gateway := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var text map[string]string
		if err := json.NewDecoder(r.Body).Decode(&text); err != nil {
			t.Error(err)
		}
		o.texts <- text
	}))
	t.Cleanup(gateway.Close)
	o.url = gateway.URL
	return o
}

func (o *onCall) senders() string {
	return fmt.Sprintf("[senders.mail]\n%sfrom = 'crowdpick@example.com'\n[senders.text]\nkind = 'sms'\nurl = %q", o.post.Keys(), o.url)
}

// news gives the alert that has arrived since it was last asked, which must be one, and the same both ways.
func (o *onCall) news(t *testing.T) string {
	t.Helper()
	mails := o.post.Mails()[o.read:]
	if o.read++; len(mails) != 1 || len(o.texts) != 1 {
		t.Fatalf("%d mails and %d texts have arrived, want one of each", len(mails), len(o.texts))
	}
	text, message := <-o.texts, must(mail.ReadMessage(strings.NewReader(string(mails[0].Text))))(t)
	body := strings.ReplaceAll(string(must(io.ReadAll(quotedprintable.NewReader(message.Body)))(t)), "\r\n", "\n")
	equal(t, "addresses", []string{mails[0].From, strings.Join(mails[0].To, ","), text["to"]}, []string{"crowdpick@example.com", "ops@example.com", "+8613900000001"})
	equal(t, "the mail beside the text", message.Header.Get("Subject")+"\n"+strings.TrimSpace(body), text["text"])
	return text["text"]
}

func TestAnUnknownReasonIsMailedAndTextedWithoutItsPerson(t *testing.T) {
	t.Parallel()
	o := newOnCall(t)
	r := start(t, o.senders())
	r.tell("trains", onCallRecipients, "0s", 10)
	r.unmatched("no seat for ann@example.com")
	r.told(1)
	told := o.news(t)
	contains(t, told, "[crowdpick] An unknown reason in trains / ticket\n", "no seat for <*>")
	equal(t, "the person in "+told, strings.Contains(told, "ann@") || strings.Contains(told, "13812345678"), false)
}

func TestAFailedStageIsMailedAndTextedOnceHoweverOftenItIsTried(t *testing.T) {
	t.Parallel()
	o := newOnCall(t)
	p := openPostOffice(t, followingBoth, o.senders())
	p.tell(model.OwnLine, onCallRecipients, "0s", 10)
	p.exec(`ALTER TABLE logins RENAME TO gone`)
	rests := func(state model.Hourly) bool { return state.Open != nil && state.Open.RetryAt.After(p.clock.Now()) }
	p.clock.Advance(time.Hour)
	p.hourlyWhen(rests)
	p.clock.Advance(5 * time.Minute)
	p.hourlyWhen(rests)
	p.told(1)
	contains(t, o.news(t), `[crowdpick] The hourly run failed at its stage "logins"`, "Run 1 failed with", "See: crowdpick hourly show 1")

	p.clock.Advance(55 * time.Minute)
	p.told(2)
	contains(t, o.news(t), "waits for run 1")
}
