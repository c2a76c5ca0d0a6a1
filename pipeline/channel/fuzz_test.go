package channel

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/mail"
	"slices"
	"strings"
	"testing"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

// Those whom an answer fails are in the batch, each once, and none whom it lists passes for delivered.
func FuzzWebhookAnswer(f *testing.F) {
	for _, seed := range []string{"", "OK", `{"failed":[{"index":3,"reason":"busy"},{"index":3,"retryable":false},{"index":0}]}`, `{"failed":[{"index":5}]}`, `{"failed":[{"ind`, `{"failed":2}`} {
		f.Add([]byte(seed))
	}
	const people = 5
	f.Fuzz(func(t *testing.T, answer []byte) {
		problems, err := readFailed(answer, people)
		if err != nil {
			return
		}
		last := -1
		for _, problem := range problems {
			if problem.Index <= last || problem.Index >= people {
				t.Fatalf("got %+v", problems)
			}
			last = problem.Index
		}
		var plain map[string][]map[string]any
		_ = json.Unmarshal(answer, &plain) // What does not fit is left out.
		for _, entry := range plain["failed"] {
			if !slices.ContainsFunc(problems, func(problem Problem) bool { return entry["index"] == nil || entry["index"] == float64(problem.Index) }) {
				t.Fatalf("%v is not among %+v", entry, problems)
			}
		}
		if len(problems) > 0 {
			if got, err := readFailed(answer[:bytes.LastIndexByte(answer, '}')], people); err == nil {
				t.Fatalf("cut off, it gave %+v", got)
			}
		}
	})
}

func FuzzRetryAfter(f *testing.F) {
	f.Add("18446744073709551615", "")
	f.Add("Wed, 21 Oct 2015 07:28:00 GMT", "Wed, 21 Oct 2015 07:29:00 GMT")
	f.Fuzz(func(t *testing.T, value, date string) {
		if wait, told := retryAfter(http.Header{"Retry-After": {value}, "Date": {date}}); wait < 0 || !told && wait != 0 {
			t.Fatal(wait, told)
		}
	})
}

// A template that is accepted gives a mail with our headers alone, whatever a person's fields hold.
func FuzzMailTemplate(f *testing.F) {
	for _, source := range []string{"Dear {{.name}}", `{{if .name}}<a href="{{index . "name"}}">{{else}}{{$.email}}{{end}}`, "{{slice .name 0 3}}", `{{define "a"}}{{.name}}{{end}}{{template "a" .}}`, "{{.typo}}", "{{"} {
		f.Add(source, "x>\r\nBcc: b@example.com\r\n\r\n=?utf-8?q?=0A?=")
	}
	fields := []model.Column{{Name: "name"}, {Name: "email", Kind: model.KindEmail}, {Name: model.UnsubscribeURLField}}
	ours := []string{"Content-Transfer-Encoding", "Content-Type", "Date", "From", "Message-Id", "Mime-Version", "Subject", "To"}
	f.Fuzz(func(t *testing.T, source, value string) {
		if strings.Contains(source, "range") {
			return // It may count without end.
		}
		c, err := newComposer(config.Channel{Kind: model.ChannelSMTP, UnsubscribeLink: new(false), From: "news@example.com", Subject: source, Body: "text", HTMLBody: config.Secret(source)})
		if err != nil || c.accepts(fields) != nil {
			return
		}
		text, err := c.compose(addressee{address: "a@example.com", values: map[string]string{model.DeliveryIDField: "d0", "email": "a@example.com", "name": value, model.UnsubscribeURLField: value}})
		if err != nil {
			return // That is one person's failure.
		}
		message, err := mail.ReadMessage(bytes.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		for name, values := range message.Header {
			if !slices.Contains(ours, name) || len(values) > 1 {
				t.Errorf("the mail has the header %s: %q", name, values)
			}
		}
		if to := message.Header.Get("To"); to != "<a@example.com>" {
			t.Errorf("the mail is to %q", to)
		}
	})
}
