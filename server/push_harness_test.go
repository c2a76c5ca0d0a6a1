package server

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"crowdpick/internal/client"
	"crowdpick/internal/model"
)

type posted struct {
	PushID  model.PushID
	BatchID model.BatchID
	Rows    []map[string]string
}

// reaction is how a gateway answers a batch. It reaches all but the failed, unless it is deaf.
type reaction struct {
	status int
	// failed holds, by user_id, whether they may be retried.
	failed     map[string]bool
	deaf       bool
	retryAfter string
}

// gateway is a webhook's receiver that honours the Idempotency-Key.
type gateway struct {
	t   *testing.T
	url string

	mu      sync.Mutex
	react   func(posted) reaction
	bodies  map[string]string
	answers map[string][]byte
	posts   int
	// reached counts the contacts, and ids holds the last deliveryId, by user_id.
	reached map[string]int
	ids     map[string]string
}

func newGateway(t *testing.T) *gateway {
	g := &gateway{t: t, bodies: map[string]string{}, answers: map[string][]byte{}, reached: map[string]int{}, ids: map[string]string{}}
	server := httptest.NewServer(g)
	t.Cleanup(server.Close)
	g.url = server.URL
	return g
}

// channel is the config of "sms". It ends within that section.
func (g *gateway) channel(batch int) string {
	return fmt.Sprintf("[channels.sms]\nkind = 'webhook'\nurl = %q\nbatch = %d", g.url, batch)
}

func (g *gateway) reacts(react func(posted) reaction) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.react = react
}

func (g *gateway) always(same reaction) { g.reacts(func(posted) reaction { return same }) }

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var batch posted
	body, err := io.ReadAll(r.Body)
	if err != nil || json.Unmarshal(body, &batch) != nil {
		return // The sender was killed within it.
	}
	g.mu.Lock()
	react := g.react
	g.mu.Unlock()
	var reaction reaction
	if react != nil {
		reaction = react(batch)
	}
	answer := g.take(r.Header.Get("Idempotency-Key"), string(body), batch, reaction)
	if reaction.retryAfter != "" {
		w.Header().Set("Retry-After", reaction.retryAfter)
	}
	w.WriteHeader(max(reaction.status, http.StatusOK))
	_, _ = w.Write(answer)
}

func (g *gateway) take(key, body string, batch posted, reaction reaction) []byte {
	g.mu.Lock()
	defer g.mu.Unlock()
	if before, seen := g.bodies[key]; seen && before != body {
		g.t.Errorf("the key %s came with %s and then with %s", key, before, body)
	}
	g.bodies[key], g.posts = body, g.posts+1
	if answer, seen := g.answers[key]; seen || reaction.deaf {
		return answer
	}
	var failures []string
	for i, row := range batch.Rows {
		user, id := row["user_id"], row["deliveryId"]
		if before := g.ids[user]; before != id && strings.HasPrefix(before, fmt.Sprint(batch.PushID, "-")) {
			g.t.Errorf("the deliveryId of %s changed from %s to %s", user, before, id)
		}
		g.ids[user] = id
		if retryable, fails := reaction.failed[user]; fails {
			failures = append(failures, fmt.Sprintf(`{"index": %d, "reason": "no answer from %s", "retryable": %t}`, i, row["mobile"], retryable))
		} else {
			g.reached[user]++
		}
	}
	g.answers[key] = []byte(`{"failed": [` + strings.Join(failures, ",") + `]}`)
	return g.answers[key]
}

// contacts lists everybody as often as they were reached.
func (g *gateway) contacts() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	var users []string
	for _, user := range slices.SortedFunc(maps.Keys(g.reached), func(a, b string) int { return strings.Compare(fmt.Sprintf("%9s", a), fmt.Sprintf("%9s", b)) }) {
		users = append(users, slices.Repeat([]string{user}, g.reached[user])...)
	}
	return strings.Join(users, " ")
}

func (g *gateway) postCount() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.posts
}

// results is a result message. Each verdict is a user_id and then what follows "success":.
func (g *gateway) results(id model.PushID, verdicts ...string) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	var results []string
	for _, verdict := range verdicts {
		user, rest, _ := strings.Cut(verdict, " ")
		results = append(results, fmt.Sprintf(`{"deliveryId": %q, "success": %s}`, g.ids[user], rest))
	}
	return fmt.Sprintf(`{"pushId": %d, "results": [%s]}`, id, strings.Join(results, ","))
}

// numbered uploads the people from one number to another, each with a phone that ends in it.
func (c caller) numbered(name string, from, to int) model.PackageCode {
	c.t.Helper()
	file := []byte("user_id,mobile\n")
	for id := from; id <= to; id++ {
		file = fmt.Appendf(file, "%d,%d\n", id, 13000000000+int64(id))
	}
	return c.savedAtOnce("packageName", name, "file", string(file)).PackageCode
}

func (c caller) push(code model.PackageCode, when string) model.PushID {
	c.t.Helper()
	return must(c.SetCrowd(c.ctx, model.SetCrowd{PackageCode: code, Channel: "sms", DelayedPushTime: when}))(c.t).PushID
}

func (c caller) act(action client.PushAction, id model.PushID) model.Push {
	c.t.Helper()
	return must(c.ActOnPush(c.ctx, action, id))(c.t)
}

// pushWhen follows the feed until the push is as wanted, which it must be by its end.
func (c caller) pushWhen(id model.PushID, wanted func(model.Push) bool) model.Push {
	c.t.Helper()
	feed := must(c.Changes(c.ctx, 0))(c.t)
	defer feed.Close()
	for {
		push, err := c.Push(c.ctx, id)
		if err == nil && wanted(push) {
			return push
		}
		if _, err := feed.Next(); err != nil || push.PushStatus == model.PushEnded && !push.Closing {
			c.t.Fatalf("push %d stays at %d with %s: %s%s %v", id, push.PushStatus, push.Counts, push.Hold, push.Remark, err)
		}
	}
}

func (c caller) pushAt(id model.PushID, status model.PushStatus, attempt int) model.Push {
	c.t.Helper()
	return c.pushWhen(id, func(push model.Push) bool { return push.PushStatus == status && push.Attempt == attempt })
}

func (c caller) ended(id model.PushID) model.Push {
	c.t.Helper()
	return c.pushWhen(id, func(push model.Push) bool { return push.PushStatus == model.PushEnded && !push.Closing })
}

func (c caller) held(id model.PushID) model.Push {
	c.t.Helper()
	return c.pushWhen(id, func(push model.Push) bool { return push.Hold != "" })
}

func (c caller) report(message string) model.Push {
	c.t.Helper()
	status, reply := c.send(secretOf(model.RoleExecutor), http.MethodPost, "/api/package/pushResult", strings.NewReader(message))
	if status != http.StatusOK {
		c.t.Fatalf("pushResult: %d %s", status, reply)
	}
	return parse[model.Push](c.t, reply)
}

// having lists the first column of a push's people with an outcome.
func (c caller) having(id model.PushID, outcome model.Outcome) string {
	c.t.Helper()
	var users []string
	request := model.DetailsRequest{DeliveryFilter: model.DeliveryFilter{PushID: id, Outcome: string(outcome)}, Page: model.Page{Limit: 3}}
	for more := true; more; more = request.Cursor != "" {
		page := must(c.Details(c.ctx, request))(c.t)
		for _, person := range page.Items {
			users = append(users, person.Row[0])
		}
		request.Cursor = page.Next
	}
	return strings.Join(users, " ")
}

func pushStatuses(push model.Push) (statuses []model.PushStatus) {
	for _, entry := range push.History {
		statuses = append(statuses, entry.PushStatus)
	}
	return slices.Compact(statuses)
}
