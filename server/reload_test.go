package server

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/client"
	"crowdpick/internal/clock"
	"crowdpick/internal/config"
	"crowdpick/internal/model"
)

func startFromFile(t *testing.T, sections ...string) *rig {
	t.Helper()
	r := &rig{clock: clock.NewFake(time.Date(2030, 3, 1, 9, 0, 0, 0, time.UTC))}
	r.path, r.config = writeConfig(t, sections...)
	r.serve(t)
	return r
}

// reloadText rewrites the config and has an admin reload it.
func (r *rig) reloadText(text string) (model.Reloaded, error) {
	r.t.Helper()
	check(r.t, os.WriteFile(r.path, []byte(text), 0o600))
	admin := client.New(r.Server(), secretOf(model.RoleAdmin))
	defer admin.Close()
	return admin.Reload(r.ctx)
}

func (r *rig) reload(sections ...string) {
	r.t.Helper()
	equal(r.t, "keys that need a restart", must(r.reloadText(configText(sections...)))(r.t).NeedRestart, []string{})
}

func (r *rig) configWarning() string {
	r.t.Helper()
	health := must(r.Overview(r.ctx))(r.t).Health
	if at := slices.IndexFunc(health, func(check model.Check) bool { return check.Name == "config" && check.State == model.CheckWarning }); at >= 0 {
		return health[at].Message
	}
	return ""
}

// stall makes the gateway keep each batch until it is let go.
func (g *gateway) stall() (arrived <-chan struct{}, letGo func()) {
	came, free := make(chan struct{}, 100), make(chan struct{})
	g.reacts(func(posted) reaction {
		came <- struct{}{}
		select {
		case <-free:
		case <-g.t.Context().Done():
		}
		return reaction{}
	})
	return came, func() { close(free) }
}

func TestReloadBringsSourcesListsAndSlots(t *testing.T) {
	t.Parallel()
	r, people := startFromFile(t), onSQLite(t, madeUpPeople)
	r.reload(people)
	rule := r.addRule(everyone)
	equal(t, "file", r.file(r.picked(r.generate(rule, "first"))), everyoneFile)

	must(r.PauseQueue(r.ctx, "people"))(t)
	waiting := r.generate(rule, "second")
	r.reload()
	must(r.ResumeQueue(r.ctx, "people"))(t)
	contains(t, r.get(model.RoleViewer, "/api/queue/list"), "people is no longer in the config")

	r.reload(people, "slots = 3", "[excludes.buyers]\nsource = 'orders'\nalways = true")
	equal(t, "file without buyers", r.file(r.picked(waiting)), "user_id,mobile\n1,13800001111\n4,\n5,\n")
	contains(t, r.get(model.RoleViewer, "/api/queue/list?queue=people"), `"slots":3`)
	contains(t, r.get(model.RoleViewer, "/api/audit/list"), `"by":"the-admin","action":"config.reloaded"`)
}

func TestABadConfigLeavesTheOldOneWhole(t *testing.T) {
	t.Parallel()
	people := onSQLite(t, madeUpPeople)
	r := startFromFile(t, people)
	token := "[[tokens]]\nname = 'new'\nrole = 'viewer'\nsecret = 'brand-new'\n"
	for cause, section := range map[string]string{
		"sources.x.tabel":      "[sources.x]\ntabel = 'x'",
		"databases.other":      "[databases.other]\ndsn = 'no dsn'",
		"absent.pem":           "[channels.sms]\nkind = 'webhook'\nurl = 'https://127.0.0.1:9'\nca_file = 'absent.pem'",
		"only after a restart": "[ftp]\naddr = '127.0.0.1:9'\n[azkaban]\nurl = 'http://127.0.0.1:9'\nuser = 'u'\nflows.f = { projects = ['p'] }\n[sources.far]\nflow = 'f'\nkey = 'k'\ncolumns = { k = 'bigint' }",
	} {
		_, err := r.reloadText(configText(token, section))
		equal(t, "code", model.CodeOf(err), model.CodeInvalid)
		contains(t, err.Error(), cause)
		contains(t, r.configWarning(), "earlier config stays", cause)
		_, err = client.New(r.Server(), "brand-new").Session(r.ctx)
		equal(t, "the refused config's token", model.CodeOf(err), model.CodeUnauthorized)
	}
	equal(t, "file", r.file(r.picked(r.generate(r.addRule(everyone), "still"))), everyoneFile)

	text := strings.Replace(configText(token, people, "[pick]\nretry_max = 9"), "Asia/Shanghai", "UTC", 1)
	equal(t, "keys", must(r.reloadText(text))(t).NeedRestart, []string{"server.timezone", "pick.retry_max"})
	contains(t, r.configWarning(), "restart: server.timezone, pick.retry_max")
	equal(t, "zone", must(client.New(r.Server(), "brand-new").Session(r.ctx))(t).Timezone, "Asia/Shanghai")
	equal(t, "the database's zone", r.server.config.Get().Databases["crm"].Timezone.Location.String(), "Asia/Shanghai")
	r.reload(people)
	equal(t, "warning", r.configWarning(), "")
}

func TestARevokedTokensFeedEnds(t *testing.T) {
	t.Parallel()
	r := startFromFile(t, "[[tokens]]\nname = 'gone'\nrole = 'viewer'\nsecret = 'soon-gone'", onSQLite(t, madeUpPeople))
	revoked, kept := must(client.New(r.Server(), "soon-gone").Changes(r.ctx, 0))(t), must(r.Changes(r.ctx, 0))(t)
	defer revoked.Close()
	defer kept.Close()
	r.reload(onSQLite(t, madeUpPeople))
	r.addRule(everyone)
	equal(t, "the other feed", must(kept.Next())(t).Kind, model.ChangeRule)
	_, err := revoked.Next()
	equal(t, "the revoked feed", model.CodeOf(err), model.CodeUnavailable)
}

func TestARunningPushGoesOnThroughAReload(t *testing.T) {
	t.Parallel()
	for name, want := range map[string][2]string{"moved": {"1 2", "3 4 5"}, "removed": {"1 2 3 4 5", ""}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			old, newer := newGateway(t), newGateway(t)
			arrived, letGo := old.stall()
			r := startFromFile(t, old.channel(2))
			id := r.push(r.numbered("five", 1, 5), "")
			<-arrived
			r.reload(map[string]string{"moved": newer.channel(3)}[name])
			letGo()
			r.pushWhen(id, func(push model.Push) bool { return push.Counts.Pending == 0 && push.PushStatus != model.PushPushing })
			equal(t, "contacts", [2]string{old.contacts(), newer.contacts()}, want)
		})
	}
}

func TestARunningPickKeepsItsConfig(t *testing.T) {
	t.Parallel()
	schema := newSchema(t, madeUpPeople)
	r := startFromFile(t, sources(config.DriverMySQL, schema.DSN))
	rule := r.addRule(everyone)
	locker := must(schema.DB.Conn(r.ctx))(t)
	defer locker.Close()
	must(locker.ExecContext(r.ctx, "LOCK TABLES people WRITE"))(t)
	code := r.generate(rule, "running")
	r.poll("the pick waits for the table", func() (waits bool) {
		query := "SELECT COUNT(*) > 0 FROM information_schema.processlist WHERE db = DATABASE() AND state LIKE 'Waiting for table%'"
		check(t, schema.DB.QueryRowContext(r.ctx, query).Scan(&waits))
		return waits
	})
	r.reload()
	must(locker.ExecContext(r.ctx, "UNLOCK TABLES"))(t)
	pkg := r.picked(code)
	equal(t, "attempt", pkg.Attempt, 1)
	equal(t, "file", r.file(pkg), everyoneFile)
}
