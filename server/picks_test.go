package server

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crowdpick/internal/config"
	"crowdpick/internal/model"
	"crowdpick/internal/testenv"
)

func TestPickFromMariaDBToAMissingFolderOnVsftpd(t *testing.T) {
	t.Parallel()
	for _, mode := range []config.TLSMode{config.TLSNone, config.TLSExplicit, config.TLSImplicit} {
		t.Run(string(mode), func(t *testing.T) {
			ftp := testenv.FTP(t, mode)
			ftp.Config.Dir = "/not/yet/there"
			r := start(t, sources(config.DriverMySQL, newSchema(t, madeUpPeople).DSN), ftp.TOML())
			pkg := r.picked(r.generate(r.addRule(everyone), "../春 sale"))
			equal(t, "folder", filepath.Dir(pkg.FTPPath), "/not/yet/there")
			equal(t, "on the FTP server", readFile(t, ftp.Root, pkg.FTPPath), everyoneFile)
			equal(t, "downloaded", r.file(pkg), everyoneFile)
			equal(t, "history", events(pkg), "queued started picked")
			equal(t, "files", filesIn(t, ftp.Root+"/not/yet/there"), []string{filepath.Base(pkg.FTPPath)})

			must(r.DeletePackage(r.ctx, pkg.PackageCode))(t)
			equal(t, "files after the delete", r.leftovers(ftp.Root+"/not"), nil)
		})
	}
}

func TestPackageHasTheContractsFields(t *testing.T) {
	t.Parallel()
	r := start(t, onSQLite(t, madeUpPeople))
	code := r.picked(r.generate(r.addRule(everyone), "p")).PackageCode
	contains(t, r.get(model.RoleViewer, "/api/packageManager/detail?packageCode="+string(code)),
		`"packageCode":"`, `"packageName":"p"`, `"ruleCode":"`, `"operator":"the-operator"`, `"priority":5`, `"pullStatus":3`, `"pushStatus":0`,
		`"peopleNumber":4`, `"ftpPath":"/`, `"sha256":"`, `"remark":""`, `"tags":[]`, `"attempt":1`, `"keyField":"user_id"`, `"hasHead":true`,
		`{"name":"mobile","kind":"phone"}`, `"counts":{"read":5,"written":4,"dropped":{"duplicate":1}`,
		`"history":[{"at":"2030-03-01T17:00:00+08:00","event":"queued","pullStatus":1,"pushStatus":0,"attempt":1,"by":"the-operator"`)
	contains(t, r.get(model.RoleViewer, "/metrics"), `crowdpick_packages{pull_status="3"} 1`)
}

func TestZeroRowsMakeAValidPackage(t *testing.T) {
	t.Parallel()
	r := start(t, onSQLite(t, madeUpPeople), testenv.FTP(t, config.TLSExplicit).TOML())
	for hasHead, want := range map[string]string{"true": "user_id\n", "false": ""} {
		pkg := r.picked(r.generate(r.addRule(ruleWhere(`{"In": {"city": []}}`, `"hasHead": `+hasHead)), hasHead))
		equal(t, "file", r.file(pkg), want)
		equal(t, "peopleNumber", pkg.PeopleNumber, 0)
		equal(t, "sample", must(r.Sample(r.ctx, pkg.PackageCode, false))(t).Rows, [][]string{})
	}
}

func TestSideFileNamesEveryoneDropped(t *testing.T) {
	t.Parallel()
	r := start(t, onSQLite(t, madeUpPeople))
	rule := strings.Replace(everyone, `true}`, `true}, {"type": "UNION", "quotaCode": "orders", "all": true}`, 1)
	pkg := r.picked(r.generate(r.addRule(rule), "p"))
	equal(t, "file", r.file(pkg), everyoneFile)
	equal(t, "counts", pkg.Counts, model.Counts{Read: 6, Written: 4, KeptEmpty: 2, Dropped: map[model.DropReason]int64{"duplicate": 1, "noRow": 1}})
	equal(t, "side file", readFile(t, r.config.Server.DataDir, "drops", string(pkg.PackageCode)+".csv"),
		"key,reason,value\n9,noRow,\n3,duplicate,13800001111\n")
}

func TestDedupPastItsMemoryStaysExact(t *testing.T) {
	t.Parallel()
	const phones = 90_000 // At 16 bytes each they cannot fit 1 MiB.
	statements, want := crowd(17, phones)
	r := start(t, sources(config.DriverMySQL, newSchema(t, statements).DSN), "[pick]\ndedup_memory_mib = 1")
	pkg := r.picked(r.generate(r.addRule(everyone), "p"))
	equal(t, "file", r.file(pkg), want)
	equal(t, "duplicates", pkg.Counts.Dropped[model.DropDuplicate], 1<<17-phones)
	name := string(pkg.PackageCode) + ".csv"
	equal(t, "files", r.leftovers(), []string{"drops/" + name, "files/packages/" + name})
}

func TestDownloadOfAnAlteredFileFails(t *testing.T) {
	t.Parallel()
	r := start(t, onSQLite(t, madeUpPeople))
	pkg := r.picked(r.generate(r.addRule(everyone), "p"))
	check(t, r.Download(r.ctx, pkg, io.Discard))
	altered := strings.Replace(everyoneFile, "2222", "3333", 1)
	check(t, os.WriteFile(filepath.Join(r.config.Server.DataDir, "files", pkg.FTPPath), []byte(altered), 0o600))

	// The client is told to expect the altered file, so that only the server can object.
	pkg.SHA256 = checksum(altered)
	if r.Download(r.ctx, pkg, io.Discard) == nil {
		t.Error("the download ended as if it were the file that was picked")
	}
}

func TestQueueRunsByPriorityThenArrival(t *testing.T) {
	t.Parallel()
	r := start(t, onSQLite(t, madeUpPeople))
	rule := r.addRule(everyone)
	must(r.PauseQueue(r.ctx, "people"))(t)
	r.generate(rule, "second")
	r.generate(rule, "third")
	must(r.SetPriority(r.ctx, r.generate(rule, "first"), 9))(t)
	must(r.Cancel(r.ctx, r.generate(rule, "never")))(t)
	feed := must(r.Changes(r.ctx, 0))(t)
	defer feed.Close()
	must(r.ResumeQueue(r.ctx, "people"))(t)

	var seen []string
	for len(seen) < 6 {
		if change := must(feed.Next())(t); change.Kind == model.ChangePackage {
			seen = append(seen, change.Name+" "+string(change.Event))
		}
	}
	equal(t, "with one slot", seen, []string{"first started", "first picked", "second started", "second picked", "third started", "third picked"})
}
