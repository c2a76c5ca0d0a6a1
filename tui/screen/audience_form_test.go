package screen

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/client"
	"crowdpick/internal/model"
	"crowdpick/tui/ui"
)

// lastShown is a frame that only keeps the latest dialog.
type lastShown struct {
	ui.Frame
	dialog ui.Dialog
}

func (f *lastShown) Show(dialog ui.Dialog) { f.dialog = dialog }

func TestANewAudienceIsNotPublishedUnlessItsNameIsKnownToBeFree(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			t.Errorf("%s was called, and may have replaced another audience", r.URL.Path)
		}
		w.WriteHeader(http.StatusServiceUnavailable)
		fmt.Fprint(w, `{"error":{"code":"unavailable","message":"busy"}}`)
	}))
	defer server.Close()
	frame := &lastShown{}
	d := &desk{ui.NewEnv(t.Context(), client.New(server.URL, "token"), frame)}
	d.publishPackage(model.Package{PackageCode: "P1", PackageName: "spring"})
	frame.dialog.Press(tea.KeyMsg{Type: tea.KeyEnter})()
}
