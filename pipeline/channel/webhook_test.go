package channel_test

import (
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"crowdpick/internal/model"
	"crowdpick/pipeline/channel"
	"crowdpick/pipeline/rows"
)

func hook(t *testing.T, keys string, handle http.HandlerFunc) (channel.Sender, *httptest.Server) {
	t.Helper()
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return open(t, "kind = 'webhook'\nurl = '%s/send?token=hunter2'\n%s", server.URL, keys), server
}

type request struct {
	*http.Request
	body string
}

func recorder(t *testing.T, keys string) (channel.Sender, <-chan request) {
	t.Helper()
	requests := make(chan request, 2)
	sender, _ := hook(t, keys, func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- request{r, string(body)}
	})
	return sender, requests
}

func TestWebhookRequest(t *testing.T) {
	sender, requests := recorder(t, "secret = 'hunter2'\nheaders = { x-api-key = 'k' }")
	must(t, sender.Ping(t.Context()))
	batch := batchOf([]string{"1", "a@example.com", "张\"\n"}, []string{"2", "", "<b>"})
	for range 2 {
		same(t, send(t, sender, batch), "taken")
		got := <-requests
		same(t, got.body, `{"pushId":7,"batchId":"7-b1","rows":[{"deliveryId":"d0","id":"1","email":"a@example.com","name":"张\"\n"},{"deliveryId":"d1","id":"2","email":"","name":"<b>"}]}`)
		same(t, got.Method+" "+got.RequestURI+" "+got.Header.Get("Content-Type"), "POST /send?token=hunter2 application/json")
		same(t, got.Header.Get("Idempotency-Key")+" "+got.Header.Get("X-Api-Key"), "7-b1 k")
		// From openssl dgst -sha256 -hmac hunter2.
		same(t, got.Header.Get("X-Crowdpick-Signature"), "sha256=84fa57ffb9ec2111415ad2e185fb49628271e9a7cd5540e20b8d93e5125cb41a")
	}

	sender, requests = recorder(t, "")
	trial := batchOf()
	trial.PushID = 0
	same(t, send(t, sender, unreadable(crowd(2))), "untaken channel.read")
	same(t, send(t, sender, trial), "taken")
	got := <-requests
	same(t, got.body+got.Header.Get("X-Crowdpick-Signature"), `{"pushId":0,"batchId":"7-b1","test":true,"rows":[]}`)
}

func TestWebhookKeepsAnyText(t *testing.T) {
	sender, requests := recorder(t, "")
	rapid.Check(t, func(r *rapid.T) {
		text, raw := rapid.String().Draw(r, "text"), string(rapid.SliceOf(rapid.Byte()).Draw(r, "raw"))
		same(t, send(t, sender, batchOf([]string{"1", raw, text})), "taken")
		var got struct{ Rows []map[string]string }
		if err := json.Unmarshal([]byte((<-requests).body), &got); err != nil || got.Rows[0]["name"] != text || got.Rows[0]["email"] != string([]rune(raw)) {
			r.Fatalf("got %q, %v", got.Rows, err)
		}
	})
}

func TestWebhookAnswers(t *testing.T) {
	const noon, later = "Fri, 01 May 2026 12:00:00 GMT", "Fri, 01 May 2026 12:01:30 GMT"
	for _, c := range []struct {
		status                 int
		retryAfter, body, want string
	}{
		{204, "", ``, "taken"},
		{200, "", `ok`, "taken"},
		{200, "", `[1]`, "taken"},
		{200, "", `{"code":0,"message":"none failed"}`, "taken"},
		{200, "", `{"failed":null}`, "taken"},
		{200, "", `{"failed":[{"index":2,"retryable":false},{"index":0,"retryable":true},{"index":1}]}`, "taken 0:failed 1:failed 2:rejected"},
		{200, "", `{"failed":[{"index":1},{"index":1,"retryable":false}]}`, "taken 1:rejected"},
		{200, "", "\ufeff" + `{"failed":[{"index":1}]}`, "taken 1:failed"},
		{202, "", ``, "later"},
		{202, "", `{"failed":[{"index":1}]}`, "later 1:failed"},
		{200, "", `{"failed":[{"index":3}]}`, "unknown webhook.answer"},
		{200, "", `{"failed":[{"index":-1}]}`, "unknown webhook.answer"},
		{200, "", `{"failed":[{"reason":"p0@example.com"}]}`, "unknown webhook.answer"},
		{200, "", `{"failed":[{"index":"1"}]}`, "unknown webhook.answer"},
		{200, "", `{"failed":2}`, "unknown webhook.answer"},
		{200, "", `{"failed":[{"index":1}`, "unknown webhook.answer"},
		{200, "", `{"fai`, "unknown webhook.answer"},
		{200, "", `{failed:[{index:1}]}`, "unknown webhook.answer"},
		{200, "", `Warning: x {"failed":[{"index":1}]}`, "unknown webhook.answer"},
		{200, "", strings.Repeat(" ", 2<<20) + `{"failed":[{"index":1}]}`, "unknown webhook.answer"},
		{429, "", ``, "throttled 0s"},
		{429, "7", ``, "throttled 7s"},
		{429, "-7", ``, "throttled 0s"},
		{503, later, ``, "throttled 1m30s"},
		{503, "", ``, "unknown webhook.error"},
		{500, "7", `p0@example.com`, "unknown webhook.error"},
		{401, "", `hunter2 is wrong`, "untaken webhook.refused"},
		{307, "", ``, "untaken webhook.redirect"},
		{303, "", ``, "unknown webhook.redirect"},
	} {
		var calls atomic.Int32
		sender, _ := hook(t, "", func(w http.ResponseWriter, _ *http.Request) {
			calls.Add(1)
			w.Header()["Date"], w.Header()["Retry-After"], w.Header()["Location"] = []string{noon}, []string{c.retryAfter}, []string{"/moved"}
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		})
		if got := send(t, sender, crowd(3)); got != c.want || calls.Load() != 1 {
			t.Errorf("%d %.60q: got %s after %d calls, want %s", c.status, c.body, got, calls.Load(), c.want)
		}
	}
}

func TestWebhookThatBreaksOffIsUnknown(t *testing.T) {
	sender, _ := hook(t, "timeout = '300ms'", func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	same(t, send(t, sender, crowd(1)), "unknown webhook.timeout")
	sender, _ = hook(t, "", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "40") })
	same(t, send(t, sender, crowd(1)), "unknown webhook.lost")
}

// The second batch arrives on a kept connection, which then breaks, and net/http sends it again by itself.
func TestWebhookRefusalOfARepeatIsNotUntaken(t *testing.T) {
	for want, goesDown := range map[string]bool{"unknown webhook.refused": false, "unknown webhook.lost": true} {
		var calls atomic.Int32
		var server atomic.Pointer[httptest.Server]
		sender, started := hook(t, "", func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			switch calls.Add(1) {
			case 2:
				if goesDown {
					_ = server.Load().Listener.Close()
				}
				panic(http.ErrAbortHandler)
			case 3:
				w.WriteHeader(http.StatusConflict)
			}
		})
		server.Store(started)
		same(t, send(t, sender, crowd(1)), "taken")
		same(t, send(t, sender, crowd(1)), want)
	}
}

func TestWebhookTrustsOnlyItsCAFile(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	stranger := open(t, "kind = 'webhook'\nurl = %q", server.URL)
	same(t, send(t, stranger, crowd(1)), "untaken webhook.tls")
	says(t, stranger.Ping(t.Context()), "ca_file")

	caFile := filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	sender := open(t, "kind = 'webhook'\nurl = %q\nca_file = %q", server.URL, caFile)
	must(t, sender.Ping(t.Context()))
	same(t, send(t, sender, crowd(1)), "taken")
}

func TestWebhookBatchesAtOnceKeepTheirOwnRows(t *testing.T) {
	sender, _ := hook(t, "", func(w http.ResponseWriter, r *http.Request) {
		var got struct {
			PushID int
			Rows   []json.RawMessage
		}
		if json.NewDecoder(r.Body).Decode(&got) != nil || len(got.Rows) != got.PushID*200 {
			w.WriteHeader(http.StatusBadRequest)
		}
	})
	var senders sync.WaitGroup
	for id := model.PushID(1); id <= 4; id++ {
		batch := crowd(int(id) * 200)
		batch.PushID = id
		senders.Go(func() {
			for range 10 {
				same(t, send(t, sender, batch), "taken")
			}
		})
	}
	senders.Wait()
}

func TestWebhookAllocatesNothingForARow(t *testing.T) {
	sender, _ := hook(t, "secret = 's'", func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) })
	const people = 10_000
	id, row, batch := []byte("d"), rows.FromStrings([]string{"1", "a@example.com", "张\"三"}), batchOf()
	batch.People = func(use func([]byte, rows.Row) error) error {
		for range people {
			_ = use(id, row)
		}
		return nil
	}
	if allocations := testing.AllocsPerRun(3, func() { same(t, send(t, sender, batch), "taken") }); allocations > people/10 {
		t.Errorf("%v allocations for %d people", allocations, people)
	}
}
