package builder

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/client"
	"crowdpick/internal/model"
	"crowdpick/tui/ui"
)

func TestSupersededPreviewIsCancelledAndNeverShown(t *testing.T) {
	arrived, left := make(chan struct{}), make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if strings.Contains(string(body), `"ruleId":1`) {
			close(arrived)
			<-r.Context().Done()
			close(left)
		}
		fmt.Fprintf(w, `{"count":%d}`, len(body))
	}))
	defer server.Close()
	c := &counter{env: ui.NewEnv(t.Context(), client.New(server.URL, "token"), nil)}

	hanging, ended := c.ask(model.PreviewRequest{RuleID: 1}, 0), make(chan tea.Msg)
	go func() { ended <- hanging() }()
	<-arrived
	answered := c.ask(model.PreviewRequest{RuleID: 2}, 0)()
	<-left
	latest := c.ask(model.PreviewRequest{RuleID: 3}, 0)
	answered.(ui.Reply)()
	(<-ended).(ui.Reply)()
	if c.preview != nil || c.err != nil || !c.busy() {
		t.Fatalf("a superseded reply got through: %+v", c)
	}
	if latest().(ui.Reply)(); c.preview == nil || c.busy() {
		t.Errorf("the latest reply did not get through: %+v", c)
	}
}
