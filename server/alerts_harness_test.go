package server

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"crowdpick/internal/model"
	"crowdpick/store"
)

// pager is a receiver of alerts.
type pager struct {
	url string

	mu     sync.Mutex
	status int
	keys   []string
	taken  []model.Alert
}

func newPager(t *testing.T) *pager {
	p := &pager{status: http.StatusOK}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		var alert model.Alert
		if json.NewDecoder(r.Body).Decode(&alert) == nil && p.status == http.StatusOK {
			p.taken = append(p.taken, alert)
		}
		p.keys = append(p.keys, r.Header.Get("Idempotency-Key"))
		w.WriteHeader(p.status)
	}))
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

func (p *pager) sender(name string) string {
	return fmt.Sprintf("[senders.%s]\nkind = 'webhook'\nurl = '%s/secret-path'", name, p.url)
}

func (p *pager) answers(status int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.status = status
}

func (p *pager) got() (alerts []model.Alert, keys []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.taken), slices.Clone(p.keys)
}

func (c caller) tell(line model.Line, recipients, interval string, limit int) {
	c.t.Helper()
	must(c.SetAlerts(c.ctx, model.SetAlerts{Line: line, Recipients: model.ParseRecipients(recipients), MinInterval: interval, DailyLimit: &limit}))(c.t)
}

// unmatched records failures that no strategy matched, and gives the groups once they count them.
func (r *rig) unmatched(reasons ...string) []model.UnknownReason {
	r.t.Helper()
	for part := range slices.Chunk(reasons, 500) {
		var failures []store.PastFailure
		for _, reason := range part {
			failures = append(failures, store.PastFailure{DecidedFailure: model.DecidedFailure{Scope: model.Scope{Line: "trains", BizType: "ticket"}, Reason: reason, Key: "13812345678"}})
		}
		check(r.t, r.server.store.RecordFailures("the-executor", failures...))
	}
	return must(r.UnknownReasons(r.ctx, model.UnknownFilter{}))(r.t).Items
}

// alertsWhen follows the feed until the alerts, newest first, are as wanted.
func (c caller) alertsWhen(wanted func([]model.Alert) bool) []model.Alert {
	c.t.Helper()
	feed := must(c.Changes(c.ctx, 0))(c.t)
	defer feed.Close()
	for {
		if alerts := must(c.Alerts(c.ctx, model.AlertFilter{}))(c.t).Items; wanted(alerts) {
			return alerts
		}
		must(feed.Next())(c.t)
	}
}

// told waits for at least so many alerts, and until none of them waits.
func (c caller) told(least int) []model.Alert {
	c.t.Helper()
	return c.alertsWhen(func(alerts []model.Alert) bool {
		return len(alerts) >= least && !slices.ContainsFunc(alerts, func(alert model.Alert) bool {
			return slices.ContainsFunc(alert.Sends, func(send model.AlertSend) bool { return send.State == model.SendWaiting })
		})
	})
}
