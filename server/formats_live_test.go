package server

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/clock"
	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/pipeline/upkeep"
	"crowdpick/store"
)

// Each format keeps a second folder, of what lies around packages and pushes.
func keptLiveFolder(format int) string { return fmt.Sprintf("testdata/format%d-live.tar.gz", format) }

func keptLiveConfig(t *testing.T, g *gateway) []string {
	return []string{
		onSQLite(t, madeUpPeople), g.channel(2) + "\npolicy = 'care'", "[messages]\nsource = 'people'\nchannel = 'sms'",
		"[loads.cities]\nfrom.source = 'people'",
	}
}

// posts sends each pair of a path under /api/ and a body.
func (c caller) posts(requests ...string) {
	c.t.Helper()
	for i := 0; i < len(requests); i += 2 {
		if status, reply := c.post("/api/"+requests[i], requests[i+1]); status != http.StatusOK {
			c.t.Fatalf("%s: %d %s", requests[i], status, reply)
		}
	}
}

func writeKeptLiveFolder(t *testing.T) {
	g := newGateway(t)
	r := start(t, keptLiveConfig(t, g)...)
	r.savePolicy(`"quietPeriod": "30d"`)
	called := r.numbered("called", 11, 12)
	r.ended(r.push(called, ""))
	r.routeTo("live", "sms", "")
	r.happen("live", `{"user_id":"21"}`, "no JSON")
	r.dealtWith("live", 1)
	r.posts(
		"load/run", `{"name": "cities"}`,
		"policy/unsubscribe", `{"value": "31"}`,
		"policy/uploadList?name=complaints", "user_id\n32\n",
		"strategy/add", `{"line": "trains", "bizType": "ticket", "pattern": "%sold out%", "sequence": 1, "action": "cancel"}`,
		"strategy/decide", `{"line": "trains", "bizType": "ticket", "reason": "order 12345678 is lost", "key": "k"}`,
		"hourly/pause", `{}`,
		"message/add", `{"userId": "2", "type": "chat"}`,
		"profile/update", `{"userId": "7", "did": "phone-7", "tags": {"age": 31, "likes": ["tea"]}}`,
		"audience/publish", `{"name": "adults", "condition": {"field": "age", "operator": "geq", "value": 18}}`,
		"audience/publish", fmt.Sprintf(`{"name": "called", "packageCode": %q}`, called),
		"route/pause", `{"name": "live"}`,
	)
	r.happen("live", ofUsers(11, 21, 31, 32, 41)...)
	r.eventsWait("live", 5)
	r.poll("the load has ended", func() bool {
		return strings.Contains(r.get(model.RoleViewer, "/api/load/detail?name=cities"), `"succeeded"`)
	})
	check(t, os.WriteFile(keptLiveFolder(store.Format()), r.backup(), 0o644))
}

func TestTheLiveDataOfEveryFormatOpensAndCarriesOn(t *testing.T) {
	t.Parallel()
	if *writeFolder {
		writeKeptLiveFolder(t)
	}
	for format := 1; format <= store.Format(); format++ {
		g := newGateway(t)
		r := &rig{clock: clock.NewFake(time.Date(2030, 3, 1, 9, 10, 0, 0, time.UTC))}
		r.config = must(config.Parse(configText(keptLiveConfig(t, g)...), t.TempDir()))(t)
		must(upkeep.Unpack(t.Context(), bytes.NewReader(must(os.ReadFile(keptLiveFolder(format)))(t)), r.config.Server.DataDir))(t)
		r.serve(t)
		equal(t, "findings", r.findings(), "")
		for path, want := range map[string]string{
			"strategy/list?line=trains": "%sold out%", "strategy/unknown": "order <*> is lost", "message/list": `"chat"`, "load/detail?name=cities": `"succeeded"`,
			"profile/detail?userId=2": "Paris", "profile/feed": `"tea"`, "audience/lookup?did=phone-7": `"adults"`, "audience/lookup?userId=12": `"called"`,
			"route/deadLetters": "event.unreadable",
		} {
			contains(t, r.get(model.RoleViewer, "/api/"+path), want)
		}
		// A push and a route have reached 11 and 21, and 31 and 32 have unsubscribed.
		r.posts("route/resume", `{"name": "live"}`)
		r.dealtWith("live", 5)
		r.posts("hourly/resume", `{}`, "hourly/run", `{}`)
		r.poll("the message is sent", func() bool { return g.contacts() != "41" })
		equal(t, "contacts", g.contacts(), "2 41")
	}
}
