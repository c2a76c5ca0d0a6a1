package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// webhook CONFIG starts a receiver, and writes its URL into CONFIG in the place of $HOOK. It answers with the
// file answer.json if there is one, with 202 under /later, and adds each row to received.txt as "PATH USER_ID DELIVERY_ID".
// It adds the commands "accepted", which waits for a batch under /later, and "expand FILE", which fills in variables.
func webhook(ts *testscript.TestScript, _ bool, args []string) {
	received, err := os.OpenFile(ts.MkAbs("received.txt"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	ts.Check(err)
	answerPath := ts.MkAbs("answer.json")
	accepted := make(chan struct{})
	accept := sync.OnceFunc(func() { close(accepted) })
	ts.SetCmd("accepted", func(ts *testscript.TestScript, _ bool, _ []string) {
		select {
		case <-accepted:
		case <-time.After(time.Minute):
			ts.Fatalf("no batch came")
		}
	})
	ts.SetCmd("expand", func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(os.Expand(ts.ReadFile(args[0]), ts.Getenv)), 0o600))
	})
	var turn sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		turn.Lock()
		defer turn.Unlock()
		var batch struct{ Rows []map[string]string }
		if err := json.NewDecoder(r.Body).Decode(&batch); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		for _, row := range batch.Rows {
			fmt.Fprintln(received, r.URL.Path, row["user_id"], row["deliveryId"])
		}
		if r.URL.Path == "/later" {
			w.WriteHeader(http.StatusAccepted)
			accept()
		}
		answer, _ := os.ReadFile(answerPath)
		_, _ = w.Write(answer)
	}))
	ts.Defer(func() {
		server.Close()
		_ = received.Close()
	})
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(ts.ReadFile(args[0]), "$HOOK", server.URL)), 0o600))
}
