package azkaban

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

// Only JSON is taken for a reply, a failure to read one is passing, and no secret in it is quoted.
func FuzzReply(f *testing.F) {
	const password, session = "pass-w0rd", "5e55-10n"
	f.Add(uint16(200), `{"execid":7,"message":"submitted"}`)
	f.Add(uint16(200), `{"error":"session"}`)
	f.Add(uint16(500), `{"error":"no user with `+password+` or\n`+session+`"}`)
	f.Add(uint16(200), `<html>login `+password)
	client := New(config.Azkaban{Password: password})
	f.Fuzz(func(t *testing.T, status uint16, body string) {
		got := reply{int(status), []byte(body)}
		if got.sessionIsDead() && status >= 400 {
			t.Fatal("a request that may have been acted on would be sent again")
		}
		said, err := got.decode(nil)
		shown := client.quote(said.why(), session)
		if err != nil {
			if failure, ok := errors.AsType[*model.Failure](err); !ok || !failure.Passing {
				t.Fatal(err)
			}
			shown = err.Error()
		} else if !json.Valid(got.body) || status != 200 && said.Error == "" {
			t.Fatal("taken for a success")
		}
		if strings.Contains(shown, password) || strings.Contains(shown, session) || strings.Contains(shown, "\n") {
			t.Fatalf("shows %q", shown)
		}
	})
}
