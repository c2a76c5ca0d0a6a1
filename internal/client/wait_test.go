package client

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"crowdpick/internal/model"
)

// away stands for a server that drops the connection.
const away = ""

// answering gives each request the next reply.
func answering(t *testing.T, replies ...string) *Client {
	next := make(chan string, len(replies))
	for _, reply := range replies {
		next <- reply
	}
	close(next)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		reply := <-next
		if reply == away {
			panic(http.ErrAbortHandler)
		}
		fmt.Fprint(w, reply)
	}))
	server.Config.SetKeepAlivesEnabled(false) // Or net/http would repeat a GET by itself.
	server.Start()
	t.Cleanup(server.Close)
	return New(server.URL, "token")
}

func TestTheWaitForALoadOutlastsARestart(t *testing.T) {
	running := model.Load{Runs: []model.LoadRun{{Run: 3, Status: model.LoadRunning}}}
	api := answering(t, away, `{"runs": [{"run": 4, "status": "queued"}, {"run": 3, "status": "succeeded"}]}`)
	load, err := api.WaitLoad(t.Context(), running, func(model.Load) {})
	if run := load.Latest(); err != nil || run.Run != 3 || run.Status != model.LoadSucceeded {
		t.Fatalf("got %+v, %v", run, err)
	}
}

func TestATailShowsEachEventOnceThoughARestartCountsAnew(t *testing.T) {
	t.Parallel()
	tail := func(entries ...string) string { return `{"items": [` + strings.Join(entries, ",") + `]}` }
	entry := func(seq, second int, event string) string {
		return fmt.Sprintf(`{"seq": %d, "at": "2030-01-01T00:00:%02dZ", "event": %q}`, seq, second, event)
	}
	a, b, c, d, e := entry(7, 2, "a"), entry(8, 1, "b"), entry(9, 2, "c"), entry(1, 5, "d"), entry(2, 5, "e")
	shown, enough := "", errors.New("enough")
	err := answering(t, tail(b, a), tail(c, b, a), away, tail(e, d)).FollowTail(t.Context(), model.TailRequest{}, func(entry model.TailEntry) error {
		if shown += entry.Event; entry.Event == "e" {
			return enough
		}
		return nil
	})
	if shown != "abcde" || !errors.Is(err, enough) {
		t.Fatalf("shown %q, %v", shown, err)
	}
}

func TestAChangeThatGotNoAnswerMayHaveBeenMade(t *testing.T) {
	_, err := answering(t, away).Ingest(t.Context(), "shop", strings.NewReader("{}"))
	if model.CodeOf(err) != model.CodeUnavailable || !strings.Contains(err.Error(), "may have been carried out") {
		t.Fatal(err)
	}
}
