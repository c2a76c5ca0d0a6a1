package server

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/model"
)

func TestABadMessageOrAddressIsSetAsideAndTheRestGoOn(t *testing.T) {
	t.Parallel()
	p := openPostOffice(t, followingBoth)
	p.exec(`UPDATE people SET email = 'two@example.com, three@example.com' WHERE user_id = 4`)
	p.exec(`INSERT INTO notes VALUES (1, 2, 'ugc', '2030-03-01 16:00:00', '{"likes": 4}'), (2, 2, 'ugc', 'yesterday', NULL), (3, NULL, 'ugc', '2030-03-01 16:00:00', NULL)`)
	bad := map[string]string{
		`{"type": "chat"}`: "userId: is missing", `7`: "must be an object", `{"userId": [1], "type": "a"}`: "text or a number",
		`{"userId": 1, "type": "a\u0000b"}`: "control character", `{"userId": 1, "type": "a", "ts": 2030}`: "is not a time",
		`{"userId": 1, "type": "a", "ts": "2031-01-01"}`: "in the future", `{"userId": 1, "type": "a", "data": "ann@example.com"}`: "JSON object",
		`{"userId": 1, "type": "ugc", "data": {"likes": 1e999999999}}`: "number in digits", `{"userId": 1, "typ": "a"}`: "unknown key",
	}
	for message, problem := range bad {
		contains(t, p.addMessages(liked(1, "chat", 1), message).Problems[0].Problem, problem)
	}
	status, _ := p.post("/api/message/add", `{"userId": 1}`)
	equal(t, "a bad message alone", status, http.StatusBadRequest)
	status, _ = p.post("/api/message/add", "["+strings.Repeat("{},", model.MaxMessagesAtOnce)+"{}]")
	equal(t, "too many", status, http.StatusRequestEntityTooLarge)
	once := `{"id": 5, "userId": "2", "type": "ugc", "ts": 1898582400, "data": {"likes": 0.5}}`
	added := p.addMessages(once, once, `{"userId": 1, "type": "chat", "ts": "2030-03-01 12:00:00"}`, liked(3, "chat", 1), liked(4, "chat", 1), `{"userId": "=1+1", "type": "chat"}`)
	equal(t, "kept, repeated, outdated", fmt.Sprint(added.Kept, added.Repeated, added.Outdated), "4 1 1")

	run := p.nextHour()
	equal(t, "mail", p.news(), "ann@example.com chat x1 1; bob@example.com ugc x2 4.5")
	var file bytes.Buffer
	check(t, p.ExportDropped(p.ctx, model.DroppedExport{RunRef: model.RunRef{RunID: run.RunID}}, &file))
	equal(t, "left out", file.String(), "userId,type,reason\n3,chat,noAddress\n4,chat,badAddress\n'=1+1,chat,noRow\n")
	p.exec(`UPDATE people SET email = 'four@example.com' WHERE user_id = 4`)
	p.nextHour()
	equal(t, "mail to the mended address", p.news(), "four@example.com chat x1 1")
	aside := p.get(model.RoleViewer, "/api/push/setAside")
	equal(t, "set aside, each once", len(parse[model.List[model.SetAside]](t, aside).Items), len(bad)+3)
	equal(t, "an address is shown", strings.Contains(aside, "ann@"), false)
	equal(t, "discarded", must(p.DiscardMessages(p.ctx, model.DiscardMessages{UserID: "3"}))(t).Messages, 1)
	equal(t, "pending", p.pending(), "=1+1 chat x1 waiting")
}

func TestAMessageThatArrivesDuringTheSendIsNotCleared(t *testing.T) {
	t.Parallel()
	p := openPostOffice(t)
	p.addMessages(liked(1, "chat", 1), liked(2, "ugc", 1))
	p.decides(func(row map[string]string) string {
		message := model.Message{UserID: row["user_id"], Type: model.MessageType(row["message_type"]), Data: json.RawMessage(`{"likes": 9}`)}
		if _, err := p.server.hourly.Add([]model.Message{message}); err != nil {
			t.Error(err)
		}
		return ""
	})
	p.nextHour()
	equal(t, "the first hour", p.news(), "ann@example.com chat x1 1; bob@example.com ugc x1 1")
	p.always("")
	p.nextHour()
	equal(t, "the second", p.news(), "ann@example.com chat x1 9; bob@example.com ugc x1 9")
	equal(t, "pending", p.pending(), "")
}

func TestAMessageIsLeftToItsPushUntilThatKnowsItsFate(t *testing.T) {
	t.Parallel()
	p := openPostOffice(t, "[push]\nretry_max = 0")
	p.always("later")
	p.addMessages(liked(1, "ugc", 1))
	first := p.nextHour()
	failing := p.last()["deliveryId"]
	p.addMessages(liked(1, "ugc", 2))
	second := p.nextHour()
	equal(t, "each goes once", p.news(), "ann@example.com ugc x1 1; ann@example.com ugc x1 2")
	equal(t, "pending", p.pending(), "1 ugc x2 unconfirmed")

	p.report(fmt.Sprintf(`{"pushId": %d, "results": [{"deliveryId": %q, "success": false}]}`, first.PushID, failing))
	p.report(fmt.Sprintf(`{"pushId": %d, "results": [{"deliveryId": %q, "success": true}]}`, second.PushID, p.last()["deliveryId"]))
	p.always("retry")
	contains(t, p.nextHour().Remark, "has failed")
	p.always("")
	p.nextHour()
	equal(t, "only the failed one goes again", p.news(), "ann@example.com ugc x1 1")
	equal(t, "pending", p.pending(), "")
}

func TestAFailedStageAlertsHoldsUpTheNextHourAndGoesOnFromThere(t *testing.T) {
	t.Parallel()
	p := openPostOffice(t, followingBoth, newPager(t).sender("pager"))
	p.tell(model.OwnLine, "pager", "0s", 100)
	p.addMessages(liked(1, "ugc", 1))
	p.exec(`INSERT INTO logins VALUES (1, 1, '2030-03-01 08:30:00')`)
	p.exec(`ALTER TABLE notes RENAME TO gone`)
	p.clock.Advance(time.Hour)
	failed := p.hourlyWhen(func(state model.Hourly) bool { return state.Open != nil && state.Open.Fault != "" }).Open
	contains(t, p.told(1)[0].Title, `failed at its stage "messages"`)
	contains(t, p.get(model.RoleViewer, "/api/overview"), "run 1 has failed")
	p.clock.Advance(time.Hour)
	contains(t, p.told(2)[0].Text, "The run of 2030-03-01 19:00:00 waits for run 1")
	p.hourlyWhen(func(state model.Hourly) bool { return state.Open.RetryAt.After(p.clock.Now()) })
	check(t, p.server.store.Check())
	_, err := p.RunNow(p.ctx)
	equal(t, "a run beside it", model.CodeOf(err), model.CodeConflict)

	p.exec(`ALTER TABLE gone RENAME TO notes`)
	must(p.Rerun(p.ctx, failed.RunID))(t)
	equal(t, "the hour that waited", p.runsDone().Due.Format(time.Kitchen), "7:00PM")
	equal(t, "logins", must(p.Run(p.ctx, failed.RunID))(t).Logins.Kept, 1)
	equal(t, "mail", p.news(), "ann@example.com ugc x1 1")
	equal(t, "login and best hour", p.last()["last_login"]+" "+p.last()["best_hour"], "2030-03-01T08:30:00+08:00 8")
}

func TestAPackageThatCouldNotBePushedIsMadeAnew(t *testing.T) {
	t.Parallel()
	p := openPostOffice(t, `policy = "mail"`)
	p.addMessages(liked(1, "chat", 1))
	p.clock.Advance(time.Hour)
	failed := p.hourlyWhen(func(state model.Hourly) bool { return state.Open != nil && state.Open.Fault != "" }).Open
	equal(t, "without its policy", failed.Stage, model.RunSend)
	p.exec(`UPDATE people SET email = 'moved@example.com' WHERE user_id = 1`)
	must(p.SavePolicy(p.ctx, model.Policy{PolicySpec: model.PolicySpec{Name: "mail", Identity: "user_id"}}))(t)
	p.nextHour()
	equal(t, "mail", p.news(), "moved@example.com chat x1 1")
}

func TestARestoreHoldsTheHourlyRun(t *testing.T) {
	t.Parallel()
	p := openPostOffice(t)
	p.addMessages(liked(1, "chat", 1))
	equal(t, "held", must(p.server.store.MarkRestored(model.Backup{TakenAt: p.clock.Now()}))(t).HeldHourly, true)
	p.clock.Advance(time.Hour)
	_, err := p.RunNow(p.ctx)
	contains(t, fmt.Sprint(err), "is held")
	must(p.DiscardMessages(p.ctx, model.DiscardMessages{Before: p.clock.Now()}))(t)
	equal(t, "an old one that comes again", p.addMessages(`{"userId": 1, "type": "chat", "ts": "2030-03-01 17:30"}`, liked(2, "chat", 1)).Outdated, 1)
	must(p.PauseHourly(p.ctx, false))(t)
	p.nextHour()
	equal(t, "mail", p.news(), "bob@example.com chat x1 1")
}

func TestOldRunsGoWithTheirPackagesAndPushesUnlessAPolicyLooksBack(t *testing.T) {
	t.Parallel()
	p := openPostOffice(t, "keep = '1d'\npolicy = 'mail'")
	must(p.SavePolicy(p.ctx, model.Policy{PolicySpec: model.PolicySpec{Name: "mail", Identity: "user_id", QuietPeriod: "5d"}}))(t)
	p.addMessages(liked(1, "chat", 1))
	first := p.nextHour()
	p.clock.Advance(72 * time.Hour)
	p.runsDone()
	_, err := p.Package(p.ctx, first.PackageCode)
	equal(t, "the package", model.CodeOf(err), model.CodeNotFound)
	p.addMessages(liked(1, "chat", 2))
	equal(t, "stopped", p.nextHour().Funnel().Stopped(model.StageQuiet), 1)
	p.clock.Advance(72 * time.Hour)
	equal(t, "expired", p.runsDone().Counts.Dropped[model.DropExpired], 1)
	_, err = p.Run(p.ctx, first.RunID)
	equal(t, "the run", model.CodeOf(err), model.CodeNotFound)
	equal(t, "pending", p.pending(), "")
}

func TestTablesOnMariaDBAreReadOnWithRowsThatComeLate(t *testing.T) {
	t.Parallel()
	schema := newSchema(t, slices.Concat(madeUpPeople, []string{
		`CREATE TABLE logins (user_id INTEGER PRIMARY KEY, ts TIMESTAMP NULL)`, messageTables[1],
		`INSERT INTO logins VALUES (1, FROM_UNIXTIME(1898582400)), (2, NULL)`,
		`INSERT INTO notes VALUES (7, 1, 'ugc', '2030-03-01 16:00:00', '{"likes": 1}')`,
	}))
	in := newInbox(t)
	r := start(t, sources("mysql", schema.DSN), fmt.Sprintf(messagesConfig, in.url), followingBoth)
	r.hourlyWhen(func(state model.Hourly) bool { return !state.Next.IsZero() })
	r.nextHour()
	equal(t, "the login", in.last()["last_login"], "2030-03-01T16:00:00+08:00")
	schema.Exec(t, `INSERT INTO notes VALUES (6, 1, 'ugc', '2030-03-01 15:00:00', '{"likes": 2}')`)
	schema.Exec(t, `UPDATE logins SET ts = FROM_UNIXTIME(1898582400 + 7200) WHERE user_id = 1`)
	equal(t, "new logins", r.nextHour().Logins.Read, 1)
	equal(t, "the later login", in.last()["last_login"], "2030-03-01T18:00:00+08:00")
	equal(t, "mail", in.news(), "ann@example.com ugc x1 1; ann@example.com ugc x1 2")
}
