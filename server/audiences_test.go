package server

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"crowdpick/internal/client"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
	"crowdpick/pipeline/audience"
	"crowdpick/pipeline/upkeep"
)

func (r *rig) startAgain() {
	check(r.t, r.server.Close())
	r.serve(r.t)
}

func (c caller) tagPeople(lines ...string) {
	c.t.Helper()
	equal(c.t, "refused lines", must(c.UpdateProfiles(c.ctx, strings.NewReader(strings.Join(lines, "\n"))))(c.t).Errors, []model.ProfileFault{})
}

func (c caller) publish(body string) model.Audience {
	c.t.Helper()
	status, reply := c.post("/api/audience/publish", body)
	if status != http.StatusOK {
		c.t.Fatalf("publish: %d %s", status, reply)
	}
	return parse[model.Audience](c.t, reply)
}

func (c caller) keysPackage(name string, keys ...string) model.PackageCode {
	c.t.Helper()
	upload := must(c.Upload(c.ctx, "keys.csv", strings.NewReader("user_id\n"+strings.Join(keys, "\n")+"\n"), model.UploadOptions{KeyField: "user_id"}))(c.t)
	return must(c.SaveUpload(c.ctx, model.SaveUpload{UploadID: upload.UploadID, PackageName: name}))(c.t).PackageCode
}

func (c caller) audiencesOf(query string) string {
	c.t.Helper()
	return display.AudienceNames(parse[model.Memberships](c.t, c.get(model.RoleLookup, "/api/audience/lookup?"+query)))
}

// audienceUntil follows the feed until an audience is as wanted.
func (c caller) audienceUntil(name model.AudienceName, wanted func(model.Audience) bool) model.Audience {
	c.t.Helper()
	feed := must(c.Changes(c.ctx, 0))(c.t)
	defer feed.Close()
	for {
		if found := must(c.Audience(c.ctx, name))(c.t); wanted(found) {
			return found
		}
		must(feed.Next())(c.t)
	}
}

func (r *rig) audienceFiles() []string {
	return must(filepath.Glob(filepath.Join(r.config.Server.DataDir, audience.Folder, "*")))(r.t)
}

func TestAFixedAudienceNeedsNeitherProfilesNorItsPackage(t *testing.T) {
	t.Parallel()
	r := start(t)
	code := r.keysPackage("keys", "7", "u-8", "99999999999999999999")
	published := r.publish(fmt.Sprintf(`{"name": "vip", "packageCode": %q, "priority": 3, "payload": {"creative": "<b>"}}`, code))
	equal(t, "people", published.People, 3)
	must(r.DeletePackage(r.ctx, code))(t)
	r.startAgain()
	for query, want := range map[string]string{"userId=7": "vip", "userId=u-8": "vip", "userId=u%2D8": "vip", "userId=99999999999999999999": "vip", "userId=07": "", "userId=8": "", "did=7": ""} {
		equal(t, query, r.audiencesOf(query), want)
	}
	equal(t, "an unknown person", r.get(model.RoleLookup, "/api/audience/lookup?userId=1"), `{"audiences":[]}`+"\n")
	found := must(r.Lookup(r.ctx, model.ProfileRef{UserID: "7"}))(t).Audiences[0]
	equal(t, "payload", parse[map[string]string](t, string(found.Payload)), map[string]string{"creative": "<b>"})

	// What detail gives can be sent back, although the package is gone.
	edited := must(r.Audience(r.ctx, "vip"))(t)
	edited.StartsAt, edited.EndsAt = r.clock.Now().Add(time.Hour), r.clock.Now().Add(2*time.Hour)
	equal(t, "state", must(r.Publish(r.ctx, edited))(t).State, model.AudienceScheduled)
	for _, want := range []string{"", "vip", ""} {
		equal(t, r.clock.Now().String(), r.audiencesOf("userId=7"), want)
		r.clock.Advance(time.Hour)
	}
	_, err := r.Publish(r.ctx, edited)
	equal(t, "an edit of an old version", model.CodeOf(err), model.CodeConflict)

	must(r.DeleteAudience(r.ctx, "vip"))(t)
	equal(t, "files", len(r.audienceFiles()), 0)
	equal(t, "audited", len(must(r.Audit(r.ctx, model.AuditFilter{Action: "audience"}))(t).Items), 3)
}

func TestALookupFollowsDevicesAndOrdersByPriority(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.tagPeople(`{"userId": 1, "did": "phone", "tags": {"city": "Paris"}}`, `{"did": "tablet", "tags": {"city": "Paris"}}`)
	r.publish(fmt.Sprintf(`{"name": "users", "packageCode": %q, "priority": 1}`, r.keysPackage("users", "1", "2")))
	r.publish(fmt.Sprintf(`{"name": "devices", "packageCode": %q, "holds": "did", "priority": -1}`, r.keysPackage("devices", "phone", "watch")))
	r.publish(`{"name": "paris", "condition": {"field": "city", "operator": "eq", "value": "Paris"}, "priority": 50}`)
	for query, want := range map[string]string{
		"userId=1": "paris, users, devices", "did=phone": "paris, users, devices", "did=tablet": "paris", "did=watch": "devices",
		"userId=2": "users", "userId=2&did=tablet": "paris, users", "userId=3&did=phone": "devices",
	} {
		equal(t, query, r.audiencesOf(query), want)
	}
	_, reply := r.send(secretOf(model.RoleLookup), http.MethodPost, "/api/audience/lookup", strings.NewReader(`{"userIds": [2, "x"], "dids": ["watch"]}`))
	equal(t, "batch", reply, `{"items":[{"userId":"2","audiences":[{"name":"users","kind":"fixed","priority":1}]},{"userId":"x","audiences":[]},`+
		`{"did":"watch","audiences":[{"name":"devices","kind":"fixed","priority":-1}]}],"next":""}`+"\n")

	must(r.DropProfileTag(r.ctx, "city"))(t)
	equal(t, "without the tag", r.audiencesOf("did=tablet"), "")
	contains(t, must(r.Audiences(r.ctx, model.AudienceFilter{Faults: true}))(t).Items[0].Fault.Remark, "audience.condition:", "city")
	r.tagPeople(`{"did": "tablet", "tags": {"city": "Paris"}}`)
	equal(t, "with the tag again", r.audiencesOf("did=tablet"), "paris")
}

// followedSite has an audience of a rule that selects the people of a table, which the test may change.
func followedSite(t *testing.T) (*rig, model.Rule, func(statement string)) {
	path := filepath.Join(t.TempDir(), "members.db")
	db := must(sql.Open("sqlite", path+"?_pragma=busy_timeout(5000)"))(t)
	t.Cleanup(func() { _ = db.Close() })
	run := func(statement string) { must(db.ExecContext(t.Context(), statement))(t) }
	run("CREATE TABLE members (id INTEGER PRIMARY KEY, name TEXT); INSERT INTO members VALUES (1, 'a'), (2, 'b')")
	r := start(t, fmt.Sprintf("[databases.shop]\ndriver = 'sqlite'\ndsn = %q\n[sources.members]\ndatabase = 'shop'\nkey = 'id'", path))
	rule := r.addRule(`{"ruleName": "members", "quotaCode": "members", "ruleCondition": [{"all": true}]}`)
	r.publish(fmt.Sprintf(`{"name": "members", "packageCode": %q, "follow": true}`, r.picked(r.generate(rule, "first")).PackageCode))
	return r, rule, run
}

func TestAFollowingAudienceSwitchesAllAtOnce(t *testing.T) {
	t.Parallel()
	r, rule, run := followedSite(t)
	run("UPDATE members SET id = 3 WHERE id = 1")
	var asking sync.WaitGroup
	asking.Go(func() {
		for in := ""; in != "-++" && r.ctx.Err() == nil; {
			list, err := r.LookupMany(r.ctx, model.LookupRequest{UserIDs: []model.PersonID{"1", "2", "3"}})
			in = ""
			for _, person := range list.Items {
				in += "-+"[len(person.Audiences):][:1]
			}
			if in != "++-" && in != "-++" {
				t.Errorf("a lookup during the switch gave %q, %v", in, err)
				return
			}
		}
	})
	second := r.generate(rule, "second")
	asking.Wait()
	equal(t, "package", must(r.Audience(r.ctx, "members"))(t).PackageCode, second)

	for _, pkg := range must(r.Packages(r.ctx, model.PackageFilter{}))(t).Items {
		must(r.DeletePackage(r.ctx, pkg.PackageCode))(t)
	}
	_, err := r.DeleteRule(r.ctx, rule.RuleID)
	contains(t, fmt.Sprint(err), `by audience "members"`)
	r.startAgain()
	equal(t, "after a restart", r.audiencesOf("userId=3"), "members")
	equal(t, "files", len(r.audienceFiles()), 1)
}

func TestAFailedSwitchIsToldAndTriedAgain(t *testing.T) {
	t.Parallel()
	r, rule, run := followedSite(t)
	run("INSERT INTO members VALUES (3, 'c')")
	// A file in the folder's place refuses the new one.
	folder := filepath.Join(r.config.Server.DataDir, audience.Folder)
	check(t, os.Rename(folder, folder+".aside"))
	check(t, os.WriteFile(folder, nil, 0o600))
	second := r.generate(rule, "second")
	fault := r.audienceUntil("members", func(a model.Audience) bool { return a.Fault != nil }).Fault
	equal(t, "failed package", fault.PackageCode, second)
	contains(t, fault.Remark, "audience.stale:", "audience.io:")
	equal(t, "the earlier people", r.audiencesOf("userId=1")+"/"+r.audiencesOf("userId=3"), "members/")
	contains(t, r.get(model.RoleViewer, "/api/overview"), `"name":"audience members","state":"warning"`, `"event":"notSwitched"`)
	contains(t, r.get(model.RoleViewer, "/metrics"), "audiences_faulty 1")
	equal(t, "alerts", must(r.server.store.AlertLine(model.OwnLine))(t).Untold, 1)

	check(t, os.Remove(folder))
	check(t, os.Rename(folder+".aside", folder))
	r.poll("the switch is tried again", func() bool {
		r.clock.Advance(time.Minute)
		return must(r.Audience(r.ctx, "members"))(t).Fault == nil
	})
	equal(t, "the later people", r.audiencesOf("userId=3"), "members")
}

func TestALostAudienceFileIsMadeAgainOrTold(t *testing.T) {
	t.Parallel()
	r := start(t)
	code := r.keysPackage("keys", "7")
	r.publish(fmt.Sprintf(`{"name": "vip", "packageCode": %q}`, code))
	check(t, os.WriteFile(r.audienceFiles()[0], []byte("spoilt"), 0o600))
	report := must(client.New(r.Server(), secretOf(model.RoleAdmin)).CheckData(r.ctx))(t)
	contains(t, fmt.Sprint(report.Findings), `audience "vip"`, "does not match its checksum")
	r.startAgain()
	r.audienceUntil("vip", func(a model.Audience) bool { return a.Fault == nil })
	equal(t, "made again", r.audiencesOf("userId=7"), "vip")

	must(r.DeletePackage(r.ctx, code))(t)
	check(t, r.server.Close())
	check(t, os.Remove(r.audienceFiles()[0]))
	r.serve(t)
	lost := r.audienceUntil("vip", func(a model.Audience) bool { return !a.Fault.Since.IsZero() })
	contains(t, lost.Fault.Remark, "audience.lost:", "publish the audience again")
	equal(t, "people", lost.People, 0)
}

func TestABreakdownSetsACrowdBesideEveryone(t *testing.T) {
	t.Parallel()
	r := start(t)
	must(r.DeclareProfileTag(r.ctx, model.TagDeclaration{Name: "mobile", Type: model.TagText, Kind: new(model.KindPhone)}))(t)
	r.tagPeople(
		`{"userId": "1", "tags": {"city": "Paris", "age": 20, "score": 0.3, "likes": ["tea", "art"], "vip": true, "seen": "2030-01-31T16:00:00Z", "mobile": "10000000001"}}`,
		`{"userId": "2", "tags": {"city": "Paris", "age": 29, "score": 0.1, "likes": ["tea"], "vip": false, "seen": "2030-01-31T15:59:59Z", "contact": "ann@example.com"}}`,
		`{"userId": "3", "tags": {"city": "Rome", "age": 30, "score": 0.25, "likes": ["golf"], "seen": "2030-03-01T00:00:00Z"}}`,
		`{"did": "d", "tags": {"city": "Oslo", "age": 41, "score": 0.35}}`)
	crowd := model.Crowd{PackageCode: r.keysPackage("keys", "1", "3", "404")}
	text := func(request model.BreakdownRequest) string {
		chart := must(r.Breakdown(r.ctx, request))(t)
		parts := []string{fmt.Sprint(chart.Count, "/", chart.Everyone, "+", chart.NoProfile)}
		for _, bar := range display.Bars(chart) {
			parts = append(parts, fmt.Sprintf("%s %d/%d", bar.Value, bar.Count, bar.Everyone))
		}
		return strings.Join(parts, "; ")
	}
	for tag, want := range map[string]string{
		"city":    "Paris 1/2; Rome 1/1; Oslo 0/1",
		"age":     "20 to 29 1/2; 30 to 39 1/1; 40 to 49 0/1",
		"score":   "0.1 to <0.2 0/1; 0.2 to <0.3 1/1; 0.3 to <0.4 1/2",
		"likes":   "tea 1/2; art 1/1; golf 1/1; (no value) 0/1",
		"vip":     "false 0/1; true 1/1; (no value) 1/2",
		"seen":    "2030-01 0/1; 2030-02 1/1; 2030-03 1/1; (no value) 0/1",
		"mobile":  "(a value) 1/1; (no value) 1/3",
		"contact": "a****@example.com 0/1; (no value) 2/3",
	} {
		equal(t, tag, text(model.BreakdownRequest{Tag: tag, Crowd: crowd, Limit: 3}), "2/4+1; "+want)
	}
	young := model.Crowd{Condition: json.RawMessage(`{"field": "age", "operator": "lt", "value": 30}`)}
	equal(t, "a condition", text(model.BreakdownRequest{Tag: "likes", Crowd: young, Limit: 1}), "2/4+0; tea 2/2; (other values) 0/1; (no value) 0/1")
	must(r.Publish(r.ctx, model.Audience{AudienceSpec: model.AudienceSpec{Name: "keys", Crowd: crowd}}))(t)
	equal(t, "an audience", text(model.BreakdownRequest{Tag: "city", Audience: "keys", Limit: 1}), "2/4+1; Paris 1/2; (other values) 1/2")
}

func TestBadAudienceRequestsNameTheirCause(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.tagPeople(`{"userId": "1", "tags": {"city": "Paris"}}`)
	pkg, tree := fmt.Sprintf(`"packageCode": %q`, r.keysPackage("keys", "1")), `"condition": {"field": "city", "operator": "notNull"}`
	for _, bad := range [][3]string{
		{"publish", pkg, "name: is missing"},
		{"publish", `"name": "a"`, "give a packageCode or a ruleId"},
		{"publish", `"name": "a", ` + pkg + "," + tree, "give one of the two"},
		{"publish", `"name": "a", "condition": {"field": "cty", "operator": "notNull"}`, "city"},
		{"publish", `"name": "a", "follow": true, ` + pkg, "is not a run of a rule"},
		{"publish", `"name": "a", "follow": true, ` + tree, "for a fixed audience"},
		{"publish", `"name": "a", "field": "userid", ` + pkg, "user_id"},
		{"publish", `"name": "a", "holds": "phone", ` + pkg, "holds"},
		{"publish", `"name": "a", "ruleId": 9`, "there is no rule 9"},
		{"publish", `"name": "a", "startsAt": "2030-01-02T00:00:00Z", "endsAt": "2030-01-01T00:00:00Z", ` + tree, "never be in force"},
		{"publish", `"name": "a", "payload": "` + strings.Repeat("x", model.MaxPayloadBytes) + `", ` + tree, "16 KiB"},
		{"breakdown", `"tag": "userId"`, "profile tag"},
		{"breakdown", `"tag": "city", "limit": 1001`, "out of range"},
		{"breakdown", `"tag": "city", "audience": "none"`, "there is no audience"},
		{"lookup", `"userIds": [` + strings.Join(slices.Repeat([]string{"1"}, model.MaxLookups+1), ",") + `]`, "over the limit of 1000"},
		{"lookup", `"userIds": ["1"], "dids": [null]`, "dids[0]: is empty"},
		{"lookup", `"userIds": [1.5]`, "userIds"},
		{"lookup", ``, "is missing"},
	} {
		status, reply := r.post("/api/audience/"+bad[0], "{"+bad[1]+"}")
		if contains(t, reply, bad[2]); status/100 != 4 {
			t.Errorf("%.80s: status %d", bad[1], status)
		}
	}
	equal(t, "audiences", len(must(r.Audiences(r.ctx, model.AudienceFilter{}))(t).Items), 0)
}

func TestAViewerSeesNoPersonalValueInAnAudience(t *testing.T) {
	t.Parallel()
	r := start(t)
	must(r.DeclareProfileTag(r.ctx, model.TagDeclaration{Name: "mobile", Type: model.TagText, Kind: new(model.KindPhone)}))(t)
	r.publish(`{"name": "testers", "condition": {"field": "mobile", "operator": "isIn", "value": ["10000000001"]}}`)
	contains(t, r.get(model.RoleOperator, "/api/audience/detail?name=testers"), "10000000001")
	masked := func() {
		for _, path := range []string{"audience/detail?name=testers", "audience/list", "overview", "audit/list"} {
			if reply := r.get(model.RoleViewer, "/api/"+path); strings.Contains(reply, "10000000001") {
				t.Errorf("%s shows the phone: %s", path, reply)
			}
		}
	}
	masked()
	must(r.DropProfileTag(r.ctx, "mobile"))(t)
	masked()
}

func TestABackupHoldsTheFixedAudiences(t *testing.T) {
	t.Parallel()
	r := start(t)
	code := r.keysPackage("keys", "7")
	r.publish(fmt.Sprintf(`{"name": "vip", "packageCode": %q}`, code))
	must(r.DeletePackage(r.ctx, code))(t)
	var archive bytes.Buffer
	check(t, client.New(r.Server(), secretOf(model.RoleAdmin)).Backup(r.ctx, &archive))
	must(r.DeleteAudience(r.ctx, "vip"))(t)
	check(t, r.server.Close())
	must(upkeep.Restore(r.ctx, &archive, r.config.Server.DataDir, true, r.clock))(t)
	r.serve(t)
	equal(t, "restored", r.audiencesOf("userId=7"), "vip")
}
