package tui

import (
	"os"
	"path/filepath"
	"testing"

	"crowdpick/pipeline/upkeep"
)

func TestAnAdminBacksUpChecksAndTriesRetention(t *testing.T) {
	s := newSite(t, "")
	pkg := s.settled(s.rule("vip"), "spring")
	c, archive := s.console(), filepath.Join(t.TempDir(), "all.tar.gz")
	c.choose(":Data", "B"+archive)
	c.see("✓ Wrote")
	file := must(os.Open(archive))
	defer file.Close()
	must(upkeep.Verify(t.Context(), file))

	c.press("V")
	c.see("Packages: 1, files: 1", "No problem was found")
	c.choose("F")
	c.see("Everything is kept for ever")
	c.choose("Fsoon")
	c.see("✗ Packages soon")
	c.press("esc")
	c.choose("F90d")
	c.see("package 0 to remove")

	for _, path := range must(filepath.Glob(filepath.Join(s.dir, "data", "*", pkg.FTPPath))) {
		check(os.Remove(path))
	}
	c.press("V")
	c.see("✗ 1 problem", string(pkg.PackageCode))

	viewer := s.consoleAs(viewerToken, Options{})
	viewer.choose(":Data")
	viewer.press("B")
	viewer.see("does not apply: it needs the admin role")
}

func TestSourcesListsAndChannelsAreShown(t *testing.T) {
	s := membersSite(t, `
[excludes.blocked]
source = "banned"
field = "id"
always = true
[channels.sms]
kind = "webhook"
url = "`+gatewayURL(t)+`/secret"
fields = { to = "mobile" }`)
	c := s.consoleAs(viewerToken, Options{})
	c.choose(":Sources")
	c.see("Sources 3", "orders orders in crm id")
	c.choose("/peo")
	c.see("▸ people")
	c.press("enter")
	c.see("Sources › people", "mobile: text, phone", "born: date")
	c.choose(":Exclusion lists")
	c.see("▸ blocked id in banned to every pick")
	c.choose(":Channels")
	c.see("▸ sms webhook, http://127.0.0.1", "mobile as to")
	c.miss("secret")
}

func TestALongTrailKeepsItsEnd(t *testing.T) {
	c := newSite(t, "").consoleAs(adminToken, Options{DemoConfig: "a/folder/config.toml"})
	c.resize(80, 24)
	c.choose(":Exclusion lists")
	c.press("?")
	c.see("\n… › Exclusion lists › Help")
}

func TestAJumpReplacesTheLastUnlessADraftIsOpen(t *testing.T) {
	c := newSite(t, "").console()
	c.press("6")
	c.choose(":Sources")
	c.press("?")
	c.choose(":Channels", ":Policies")
	c.see("Schedules › Policies")
	c.miss("[6 Schedules]")
	c.press("n", "gentle", "tab", "id", "enter")
	c.see("Draft of gentle")
	c.choose(":Sources", ":Channels")
	c.see("Schedules › Policies › Draft of gentle › Channels")
	c.press("esc", "s")
	c.see("Saved version 1")
	c.miss("[6 Schedules]")
	c.press("esc")
	c.see("[6 Schedules]")
}
