package tui

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"crowdpick/internal/model"
)

// The default is not the first by name.
const channelConfig = `channel = "sms"
[channels.calls]
kind = "webhook"
url = "%[1]s/calls"
[channels.sms]
kind = "webhook"
url = "%[1]s/sms"
batch = 1
[push]
retry_max = 1
`

// receiver is a gateway that notes whom it takes, as "/sms 13800000001".
type receiver struct {
	mu    sync.Mutex
	taken []string
	// busy holds the mobiles that it fails, and gates those whose answer waits for a channel to close.
	busy  []string
	gates map[string]chan struct{}
}

func newPushSite(t *testing.T) (*site, *receiver) {
	r := &receiver{gates: map[string]chan struct{}{}}
	gateway := httptest.NewServer(r)
	t.Cleanup(gateway.Close)
	return newSite(t, fmt.Sprintf(channelConfig, gateway.URL)), r
}

func gatewayURL(t *testing.T) string {
	gateway := httptest.NewServer(&receiver{})
	t.Cleanup(gateway.Close)
	return gateway.URL
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	type failure struct {
		Index  int    `json:"index"`
		Reason string `json:"reason"`
	}
	var batch struct{ Rows []struct{ Mobile string } }
	if json.NewDecoder(request.Body).Decode(&batch) != nil {
		return // A health check.
	}
	failed := []failure{}
	for i, row := range batch.Rows {
		r.mu.Lock()
		gate := r.gates[row.Mobile]
		if slices.Contains(r.busy, row.Mobile) {
			failed = append(failed, failure{i, "line busy"})
		} else {
			r.taken = append(r.taken, request.URL.Path+" "+row.Mobile)
		}
		r.mu.Unlock()
		if gate != nil {
			select {
			case <-gate:
			case <-request.Context().Done():
			}
		}
	}
	_ = json.NewEncoder(w).Encode(map[string][]failure{"failed": failed})
}

func (r *receiver) fail(mobiles ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.busy = mobiles
}

func (r *receiver) stall(mobile string) (release func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	gate := make(chan struct{})
	r.gates[mobile] = gate
	return func() { close(gate) }
}

func (r *receiver) took(t *testing.T, want ...string) {
	t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if got := slices.Sorted(slices.Values(r.taken)); !slices.Equal(got, want) {
		t.Errorf("the receiver took %q, want %q", got, want)
	}
}

func (s *site) push(pkg model.Package, when string) {
	must(s.api.SetCrowd(s.t.Context(), model.SetCrowd{PackageCode: pkg.PackageCode, DelayedPushTime: when}))
}

func (s *site) pushes() []model.Push {
	return must(s.api.Pushes(s.t.Context(), model.PushFilter{})).Items
}
