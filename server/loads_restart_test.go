package server

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/clock"
	"crowdpick/internal/config"
	"crowdpick/internal/display"
	"crowdpick/internal/model"
	"crowdpick/store"
)

func TestAResumedFullLoadClearsNobodyWhomItHadRead(t *testing.T) {
	t.Parallel()
	statements, _ := crowd(15, 1<<15)
	r := start(t, onSQLite(t, statements), "[loads.all]\nfrom.source = 'people'\nmax_missing = 100")
	r.updateProfiles(`{"userId":"gone","tags":{"mobile":"1"}}` + "\n" + `{"userId":"0","tags":{"mobile":"13000000000"}}`)
	// The state that a kill after the first row leaves.
	r.server.starting.end()
	must(r.RunLoad(r.ctx, model.RunLoad{Name: "all"}))(t)
	record, _, err := r.server.store.Load("all", 1)
	check(t, err)
	record = must(r.server.store.StartLoad(record.LoadPlan))(t)
	record.Checkpoint.Cursor, record.Run.Counts = "key 0", model.Counts{Read: 1, Written: 1}
	check(t, r.server.store.CheckpointLoad(record.Running(), record.Checkpoint, record.Run.LoadProgress))
	check(t, r.server.Close())
	r.serve(t)
	equal(t, "counts", display.LoadCounts(r.untilLoad("all", hasEnded)), "read 32,768, none dropped; 1 no longer found and cleared")
	equal(t, "tags", r.loadedTags("0", true)+r.loadedTags("gone", true), `{"mobile":"13000000000"}{}`)
}

func TestTheFeedGoesToAChannelInOrderAndRepeatsTheSameBatch(t *testing.T) {
	t.Parallel()
	receiver := newLoadReceiver(t, 1)
	r := start(t, receiver.channel(), "[loads.changes]\nfrom.feed = true\nto.channel = 'sync'")
	r.updateProfiles(`{"userId":"1","tags":{"n":1}}`)
	<-receiver.stalled
	r.updateProfiles(`{"userId":"1","tags":{"n":1}}` + "\n" + `{"userId":"1","tags":{"n":null}}` + "\n" + `{"did":"d","tags":{"n":3}}`)
	check(t, r.server.Close())
	r.serve(t)
	r.untilLoad("changes", func(run model.LoadRun) bool { return run.Counts.Written == 3 })
	equal(t, "the repeat", receiver.bodies[1], receiver.bodies[0])
	contains(t, receiver.bodies[2], `{"load":"changes","batchId":"changes-000000000002-`, `"key":"1","userId":"1","tags":{"n":null}}`, `"key":"d"`)

	r.poll("the cursor is saved", func() bool { seq, _ := r.server.profiles.Cursor("load:changes"); return seq == 3 })
	must(r.PauseLoad(r.ctx, "changes"))(t)
	r.updateProfiles(`{"userId":"1","tags":{"n":4}}`)
	check(t, r.server.Close())
	r.serve(t)
	must(r.ResumeLoad(r.ctx, "changes"))(t)
	r.untilLoad("changes", func(run model.LoadRun) bool { return run.Counts.Written == 4 })
	equal(t, "batches", strings.Replace(receiver.values("seq"), "4 4", "4", 1), "1 1 2,3 4")
}

func TestAReloadAddsChangesAndDropsLoads(t *testing.T) {
	t.Parallel()
	r := &rig{clock: clock.NewFake(time.Date(2030, 3, 1, 9, 0, 0, 0, time.UTC)), path: filepath.Join(t.TempDir(), "config.toml")}
	people := onSQLite(t, madeUpPeople)
	write := func(loads string) { check(t, os.WriteFile(r.path, []byte(configText(people, loads)), 0o600)) }
	write("")
	r.config = must(config.Load(r.path))(t)
	r.serve(t)
	const byKey = "[loads.new]\nfrom.source = 'people'\nupdated_at = 'user_id'\n"
	for _, step := range [][2]string{
		{byKey + "fields.city = 'city'", "read 5, none dropped"},
		{byKey + "fields.city = 'city'\ntime = '03:00'", "read 1, none dropped"},
		{byKey + "fields.town = 'city'\ntime = '03:00'", "read 5, none dropped"},
	} {
		write(step[0])
		must(r.server.Reload("test"))(t)
		r.loadsAs("new", step[1])
	}
	write(byKey + "time = '25:00'")
	_, err := r.server.Reload("test")
	contains(t, fmt.Sprint(err), "loads.new.time")
	write("")
	must(r.server.Reload("test"))(t)
	_, err = r.Load(r.ctx, "new")
	equal(t, "a load that is gone", model.CodeOf(err), model.CodeNotFound)
	equal(t, "its timer", must(r.server.store.NextTimer(store.TimerLoad))(t), nil)
}

func TestARestoreHoldsTheLoadsThatSend(t *testing.T) {
	t.Parallel()
	r := start(t, onSQLite(t, madeUpPeople), newLoadReceiver(t, 0).channel(), "[loads.in]\nfrom.source = 'people'\n[loads.out]\nfrom.feed = true\nto.channel = 'sync'")
	must(r.server.store.MarkRestored(model.Backup{TakenAt: r.clock.Now()}))(t)
	r.loadsAs("in", "read 5, none dropped")
	held := must(r.Load(r.ctx, "out"))(t)
	contains(t, held.Hold, model.HoldRestored)
	equal(t, "sent while held", held.Latest().Counts.Read, 0)
	must(r.ResumeLoad(r.ctx, "out"))(t)
	r.untilLoad("out", func(run model.LoadRun) bool { return run.Counts.Written == 5 })
}
