package server

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"crowdpick/internal/model"
)

var messageTables = []string{
	`CREATE TABLE logins (id INTEGER PRIMARY KEY, user_id INTEGER, ts DATETIME)`,
	`CREATE TABLE notes (id INTEGER PRIMARY KEY, user_id INTEGER, type VARCHAR(20), ts DATETIME, data TEXT)`,
}

// messagesConfig follows the config of the sources, and ends within [messages].
const messagesConfig = `[sources.logins]
database = "crm"
key = "user_id"
[sources.notes]
database = "crm"
key = "user_id"
[channels.mail]
kind = "webhook"
url = %q
[messages]
source = "people"
channel = "mail"
data_fields = ["likes"]
expire = "20h"
types.ugc = { add_up = true, sum = ["likes"], expire = "30h" }
`

const followingBoth = `logins.source = "logins"
table = { source = "notes", data = "data" }
`

// inbox is the receiver of the hourly runs.
type inbox struct {
	url string

	mu sync.Mutex
	// fate is "" to take a row, "retry", "reject", or "later" to leave its batch's results open.
	fate func(row map[string]string) string
	got  []string
	rows []map[string]string
}

func newInbox(t *testing.T) *inbox {
	in := &inbox{fate: func(map[string]string) string { return "" }}
	server := httptest.NewServer(in)
	t.Cleanup(server.Close)
	in.url = server.URL
	return in
}

func (in *inbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var batch posted
	_ = json.NewDecoder(r.Body).Decode(&batch)
	in.mu.Lock()
	defer in.mu.Unlock()
	var failed []string
	status := http.StatusOK
	for i, row := range batch.Rows {
		switch fate := in.fate(row); fate {
		case "retry", "reject":
			failed = append(failed, fmt.Sprintf(`{"index": %d, "reason": "no", "retryable": %t}`, i, fate == "retry"))
			continue
		case "later":
			status = http.StatusAccepted
		}
		in.rows = append(in.rows, row)
		in.got = append(in.got, fmt.Sprintf("%s %s x%s %s", row["email"], row["message_type"], row["message_count"], row["likes"]))
	}
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, `{"failed": [%s]}`, strings.Join(failed, ","))
}

func (in *inbox) decides(fate func(row map[string]string) string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.fate = fate
}

func (in *inbox) always(fate string) { in.decides(func(map[string]string) string { return fate }) }

// news gives what has arrived since it was last asked.
func (in *inbox) news() string {
	in.mu.Lock()
	defer in.mu.Unlock()
	got := slices.Sorted(slices.Values(in.got))
	in.got = nil
	return strings.Join(got, "; ")
}

func (in *inbox) last() map[string]string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.rows[len(in.rows)-1]
}

// postOffice is a server with an hourly run on SQLite. Its clock starts at 17:00 in its own zone.
type postOffice struct {
	*rig
	*inbox
	db *sql.DB
}

func openPostOffice(t *testing.T, keys ...string) postOffice {
	t.Helper()
	in := newInbox(t)
	r := start(t, append([]string{onSQLite(t, slices.Concat(madeUpPeople, messageTables)), fmt.Sprintf(messagesConfig, in.url)}, keys...)...)
	db := must(sql.Open("sqlite", string(r.config.Databases["crm"].DSN)+"?_pragma=busy_timeout(60000)&_pragma=synchronous(off)"))(t)
	t.Cleanup(func() { _ = db.Close() })
	r.hourlyWhen(func(state model.Hourly) bool { return !state.Next.IsZero() })
	return postOffice{r, in, db}
}

func (p postOffice) exec(statement string, args ...any) {
	p.t.Helper()
	must(p.db.Exec(statement, args...))(p.t)
}

func (c caller) addMessages(messages ...string) model.MessagesAdded {
	c.t.Helper()
	status, reply := c.send(secretOf(model.RoleExecutor), http.MethodPost, "/api/message/add", strings.NewReader("["+strings.Join(messages, ",")+"]"))
	equal(c.t, reply, status, http.StatusOK)
	return parse[model.MessagesAdded](c.t, reply)
}

func liked(user int, kind string, likes int) string {
	return fmt.Sprintf(`{"userId": %d, "type": %q, "data": {"likes": %d}}`, user, kind, likes)
}

func (r *rig) hourlyWhen(wanted func(model.Hourly) bool) model.Hourly {
	r.t.Helper()
	for {
		changed := r.server.store.Changed()
		state := must(r.server.store.Hourly())(r.t)
		if wanted(state) {
			return state
		}
		select {
		case <-changed:
		case <-r.ctx.Done():
			r.t.Fatalf("the hourly run stays at %+v with %+v", state, state.Open)
		}
	}
}

// runsDone waits until no run is due or under way, and gives the latest.
func (r *rig) runsDone() model.MessageRun {
	r.t.Helper()
	r.hourlyWhen(func(state model.Hourly) bool {
		if open := state.Open; open != nil && !open.RetryAt.IsZero() && open.RetryAt.After(r.clock.Now()) {
			r.t.Fatalf("run %d has failed: %s", open.RunID, open.Fault)
		}
		return state.Open == nil && state.Next.After(r.clock.Now())
	})
	return must(r.Runs(r.ctx, model.RunFilter{Page: model.Page{Limit: 1}}))(r.t).Items[0]
}

func (r *rig) nextHour() model.MessageRun {
	r.t.Helper()
	r.clock.Advance(time.Hour)
	return r.runsDone()
}

func (c caller) pending() string {
	c.t.Helper()
	var all []string
	for filter := (model.MessageFilter{Page: model.Page{Limit: 2}}); ; {
		page := must(c.PendingMessages(c.ctx, filter))(c.t)
		for _, message := range page.Items {
			all = append(all, fmt.Sprintf("%s %s x%d %s", message.UserID, message.Type, message.Count, message.State))
		}
		if filter.Cursor = page.Next; page.Next == "" {
			return strings.Join(all, "; ")
		}
	}
}
