package server

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"crowdpick/internal/client"
	"crowdpick/internal/config"
	"crowdpick/internal/ftpd"
	"crowdpick/internal/model"
	"crowdpick/pipeline/upkeep"
	"crowdpick/store"
)

func (r *rig) admin() *client.Client { return client.New(r.Server(), secretOf(model.RoleAdmin)) }

func (r *rig) backup() []byte {
	r.t.Helper()
	var archive bytes.Buffer
	check(r.t, r.admin().Backup(r.ctx, &archive))
	return archive.Bytes()
}

// restore replaces the server's folder, and starts it again.
func (r *rig) restore(archive []byte) model.Restored {
	r.t.Helper()
	check(r.t, r.server.Close())
	restored := must(upkeep.Restore(r.ctx, bytes.NewReader(archive), r.config.Server.DataDir, true, r.clock))(r.t)
	r.serve(r.t)
	return restored
}

func (r *rig) findings() (all string) {
	r.t.Helper()
	for _, finding := range must(r.admin().CheckData(r.ctx))(r.t).Findings {
		all += finding.Subject + ": " + finding.Problem + "\n"
	}
	return all
}

// halfPushed pushes the people 1 to 8 in pairs, and pauses after the first two of those.
func (r *rig) halfPushed(g *gateway) model.PushID {
	r.t.Helper()
	g.reacts(func(batch posted) reaction {
		if batch.Rows[0]["user_id"] == "3" {
			_, _ = r.ActOnPush(r.ctx, client.PushPause, batch.PushID)
		}
		return reaction{}
	})
	id := r.push(r.numbered("eight", 1, 8), "")
	r.poll("two batches are settled", func() bool { return must(r.server.store.Push(id))(r.t).Counts.Delivered == 4 })
	g.always(reaction{})
	return id
}

func TestAReleasedPushRepeatsAKeyExactlyIfItRepeatsThePeople(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	r := start(t, g.channel(2))
	id := r.halfPushed(g)
	archive := r.backup()
	contains(t, r.get(model.RoleViewer, "/api/audit/list?limit=1"), "data.backedUp", "the-admin")
	r.act(client.PushResume, id)
	r.ended(id)
	lost := r.push(r.numbered("lost", 20, 20), "")
	r.ended(lost)

	r.clock.Advance(time.Minute)
	equal(t, "held", r.restore(archive).HeldPushes, 1)
	equal(t, "findings", r.findings(), "")
	contains(t, r.act(client.PushResume, id).Hold, "restored: it is from the backup of 2030-03-01 17:00 +08:00")
	later := r.push(r.numbered("later", 21, 21), "")
	equal(t, "the next id is a new one", r.ended(later).PushID > lost, true)
	equal(t, "posts while it is held", g.postCount(), 6)
	r.act(client.PushRelease, id)
	equal(t, "delivered", r.ended(id).Counts.Delivered, 8)
	equal(t, "contacts", g.contacts(), "1 2 3 4 5 6 7 8 20 21")

	// The gateway fails the test if other people come under a key that it knows.
	sms := r.config.Channels["sms"]
	sms.Batch = 3
	check(t, r.server.Close())
	r.config.Channels["sms"] = sms
	r.clock.Advance(time.Minute)
	r.restore(archive)
	r.act(client.PushResume, id)
	r.act(client.PushRelease, id)
	r.ended(id)
	equal(t, "keys", len(g.bodies), 8)
	equal(t, "after a second restore, the next id is a new one", r.push(r.numbered("last", 22, 22), "tomorrow 10:00") > later, true)
}

func TestARestoreHoldsSchedulesAndThePushesThatTheyHaveYetToMake(t *testing.T) {
	t.Parallel()
	d := startDailyRuns(t, "", model.FollowingPush{})
	must(d.PauseQueue(d.ctx, "people"))(t)
	d.run(1, 3)
	d.scheduleWhen(d.schedule, func(s model.Schedule) bool { return len(s.Runs) == 1 })
	archive := d.backup()
	d.clock.Advance(48 * time.Hour)
	restored := d.restore(archive)
	equal(t, "held", []int{restored.HeldPushes, restored.HeldSchedules}, []int{1, 1})
	contains(t, must(d.Schedule(d.ctx, d.schedule))(t).Hold, "restored:")
	refusedWith(t, second(d.RunSchedule(d.ctx, d.schedule)), model.CodeConflict, "", "resume it first")

	must(d.ResumeQueue(d.ctx, "people"))(t)
	var pushes []model.Push
	d.poll("the push is made", func() bool {
		pushes = must(d.Pushes(d.ctx, model.PushFilter{}))(t).Items
		return len(pushes) > 0
	})
	contains(t, pushes[0].Hold, "restored:")
	d.act(client.PushRelease, pushes[0].PushID)
	contains(t, d.held(pushes[0].PushID).Hold, model.HoldLate)
	equal(t, "contacts", d.contacts(), "")
	resumed := must(d.ResumeSchedule(d.ctx, d.schedule))(t)
	equal(t, "resumed", fmt.Sprint(resumed.Hold, len(resumed.Runs), " ", nextRun(resumed)), "1 2030-03-04T18:00:00+08:00")
}

func TestALateFailureDoesNotLiftTheHoldOfARestore(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	r := start(t, g.channel(2))
	g.always(reaction{status: 202})
	id := r.push(r.numbered("two", 1, 2), "")
	r.pushAt(id, model.PushSucceeded, 1)
	r.restore(r.backup())
	push := r.report(g.results(id, "1 false"))
	equal(t, "status", push.PushStatus, model.PushFailed)
	contains(t, push.Hold, "restored:")
	equal(t, "once it has ended", r.act(client.PushEnd, id).Hold, "")
}

func TestThoseLeftByARestoredPushThatIsEndedCountAsContacted(t *testing.T) {
	t.Parallel()
	r, g := guarded(t, 2)
	r.savePolicy(`"quietPeriod": "1d"`)
	id := r.halfPushed(g)
	r.restore(r.backup())
	r.ended(r.push(r.numbered("before", 20, 20), ""))
	r.act(client.PushEnd, id)
	equal(t, "unknown", r.ended(id).Counts.Unknown, 4)
	r.ended(r.push(r.numbered("after", 7, 9), ""))
	equal(t, "contacts", g.contacts(), "1 2 3 4 9 20")
}

func TestAPushWhoseJournalIsLostSendsNoMore(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(string) error{"removed": os.Remove, "emptied": func(path string) error { return os.Truncate(path, 0) }} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := newGateway(t)
			r := start(t, g.channel(2))
			id := r.halfPushed(g)
			check(t, r.server.Close())
			check(t, lose(filepath.Join(r.config.Server.DataDir, "pushes", fmt.Sprint(id), "journal")))
			r.serve(t)
			r.act(client.PushResume, id)
			contains(t, r.held(id).Hold, "ledger.damaged", "end the push")
			r.act(client.PushEnd, id)
			r.clock.Advance(time.Minute)
			equal(t, "unknown", r.ended(id).Counts.Unknown, 8)
			equal(t, "posts", g.postCount(), 2)
			equal(t, "findings", r.findings(), "")
		})
	}
}

func TestAFolderThatHasLostADatabaseIsRefused(t *testing.T) {
	t.Parallel()
	r := start(t)
	check(t, r.server.Close())
	for _, name := range store.Databases {
		path := filepath.Join(r.config.Server.DataDir, name)
		check(t, os.Rename(path, path+".away"))
		contains(t, fmt.Sprint(second(Start(r.config, Options{}))), name, "restore a backup")
		check(t, os.Rename(path+".away", path))
	}
	check(t, os.Truncate(filepath.Join(r.config.Server.DataDir, store.Databases[1]), 0))
	r.serve(t)
}

func TestARefusedRestoreChangesNothing(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.numbered("two", 1, 2)
	archive, dir := r.backup(), r.config.Server.DataDir
	refused := func(archive []byte, replace bool, words string) {
		t.Helper()
		_, err := upkeep.Restore(r.ctx, bytes.NewReader(archive), dir, replace, r.clock)
		contains(t, fmt.Sprint(err), words)
	}
	refused(archive, true, "a server is running")
	before, sum := r.leftovers(), checksum(readFile(t, dir, "crowdpick.db"))
	refused(archive, false, "add --replace")
	flipped := bytes.Clone(archive)
	flipped[len(flipped)/2] ^= 1
	for _, spoilt := range [][]byte{nil, []byte("user_id\n1\n"), archive[:len(archive)/2], archive[:len(archive)-1], flipped, altered(t, archive)} {
		refused(spoilt, true, "nothing was restored: it is not a whole crowdpick backup")
	}
	equal(t, "files", filesIn(t, dir), before)
	equal(t, "store", checksum(readFile(t, dir, "crowdpick.db")), sum)
}

// altered changes a phone within an archive, and compresses it anew.
func altered(t *testing.T, archive []byte) []byte {
	plain := must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(archive)))(t)))(t)
	var again bytes.Buffer
	zipped := gzip.NewWriter(&again)
	must(zipped.Write(bytes.Replace(plain, []byte("13000000002"), []byte("13000000003"), 1)))(t)
	check(t, zipped.Close())
	return again.Bytes()
}

func TestABackupKeepsWhatIsDeletedWhileItIsRead(t *testing.T) {
	t.Parallel()
	r := start(t)
	pkg := r.picked(r.numbered("two", 1, 2))
	var archive bytes.Buffer
	check(t, r.server.keeper.Backup(r.ctx, func() (io.Writer, error) {
		must(r.DeletePackage(r.ctx, pkg.PackageCode))(t)
		r.poll("the file is gone", func() bool { return len(filesIn(t, filepath.Join(r.config.Server.DataDir, "files"))) == 0 })
		return &archive, nil
	}))
	r.restore(archive.Bytes())
	equal(t, "file", r.file(pkg), "user_id,mobile\n1,13000000001\n2,13000000002\n")
}

func TestCheckNamesEachKindOfDamage(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	r := start(t, g.channel(2))
	pkg := r.picked(r.numbered("four", 1, 4))
	r.ended(r.push(pkg.PackageCode, ""))
	equal(t, "findings", r.findings(), "")
	otherPhone := func(text string) string { return strings.Replace(text, "13000000002", "13000000009", 1) }
	cut := func(text string) string { return text[:len(text)/2] }
	for _, damage := range []struct {
		path, says string
		change     func(string) string
	}{
		{"files" + pkg.FTPPath, "does not match its checksum", otherPhone},
		{"files" + pkg.FTPPath, "35 bytes in place of 71", cut},
		{"files" + pkg.FTPPath, ".csv is missing", nil},
		{"drops/" + filepath.Base(pkg.FTPPath), "side file", nil},
		{"drops/" + filepath.Base(pkg.FTPPath), "side file", cut},
		{"pushes/1/journal", "has lost entries", cut},
		{"pushes/1/journal", "journal is missing", nil},
		{"pushes/1/journal", "is damaged at byte 0", func(text string) string { return "x" + text }},
		{"pushes/1/people.csv", "checksum of its package", otherPhone},
		{"pushes/1/people.offsets", "does not hold the push's 4 people", cut},
	} {
		path := filepath.Join(r.config.Server.DataDir, damage.path)
		sound := readFile(t, path)
		if check(t, os.Remove(path)); damage.change != nil {
			check(t, os.WriteFile(path, []byte(damage.change(sound)), 0o600))
		}
		found := r.findings()
		contains(t, found, damage.says)
		equal(t, "findings in "+found, strings.Count(found, "\n"), 1)
		check(t, os.WriteFile(path, []byte(sound), 0o600))
	}
	for _, stray := range []string{"pushes/7", "drops/P000009-abcdef.csv", "files/packages/P000009-abcdef.csv.1.part", "files/packages/notes.txt"} {
		check(t, os.WriteFile(filepath.Join(r.config.Server.DataDir, stray), nil, 0o600))
	}
	equal(t, "orphans", strings.Count(r.findings(), "belongs to no package or push"), 3)
}

func TestBackupsAndChecksOfABusyServerAreSound(t *testing.T) {
	t.Parallel()
	g := newGateway(t)
	r := start(t, g.channel(1))
	id := r.push(r.numbered("many", 1, 300), "")
	var archives [][]byte
	for round := range 3 {
		doomed := r.numbered(fmt.Sprint("doomed ", round), 1, 2)
		var deleting sync.WaitGroup
		deleting.Go(func() { equal(t, "deletion", second(r.DeletePackage(r.ctx, doomed)), nil) })
		archives = append(archives, r.backup())
		equal(t, "findings while busy", r.findings(), "")
		deleting.Wait()
	}
	r.ended(id)
	once := g.contacts()
	for _, archive := range archives {
		if r.restore(archive).HeldPushes > 0 {
			r.act(client.PushRelease, id)
		}
		equal(t, "delivered", r.ended(id).Counts.Delivered, 300)
		equal(t, "findings", r.findings(), "")
	}
	equal(t, "contacts", g.contacts(), once)
}

func TestFilesOnFTPAreCheckedAndNotBackedUp(t *testing.T) {
	t.Parallel()
	root, section := embeddedFTP(t, ftpd.Options{})
	r := start(t, section)
	pkg := r.picked(r.numbered("two", 1, 2))
	archive := r.backup()
	check(t, os.Remove(filepath.Join(root, pkg.FTPPath)))
	files := r.restore(archive).Backup.Files
	equal(t, "the databases and a side file", files, len(store.Databases)+1)
	contains(t, r.findings(), pkg.FTPPath+" is missing")
}

func TestADamagedStoreIsFoundAndNotBackedUp(t *testing.T) {
	t.Parallel()
	r, dir := start(t), t.TempDir()
	// A few packages would share the page that opening the store reads.
	for i := range 10 {
		r.numbered(fmt.Sprint("two ", i), 1, 2)
	}
	must(upkeep.Unpack(r.ctx, bytes.NewReader(r.backup()), dir))(t)
	path := filepath.Join(dir, "crowdpick.db")
	content := []byte(readFile(t, path))
	for page := range slices.Chunk(content, os.Getpagesize()) {
		if bytes.Contains(page, []byte(`"packageName":"two 9"`)) {
			clear(page)
		}
	}
	check(t, os.WriteFile(path, content, 0o600))
	stopped := must(store.OpenStopped(dir))(t)
	defer stopped.Close()
	keeper := upkeep.Keeper{Config: config.NewLive(&config.Config{Server: config.Server{DataDir: dir}}), Snapshots: stopped, Clock: r.clock}
	contains(t, fmt.Sprint(must(keeper.Check(r.ctx))(t).Findings), "pages are damaged", "restore a backup")
	contains(t, fmt.Sprint(keeper.Backup(r.ctx, func() (io.Writer, error) { return io.Discard, nil })), "not fit for a backup")
}
