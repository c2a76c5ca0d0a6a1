package tui

import (
	"encoding/base64"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/client"
	"crowdpick/internal/model"
	"crowdpick/tui/ui"
)

func TestGenerateInspectRevealAndDownload(t *testing.T) {
	s := newSite(t, "")
	s.rule("北京 🎉 lapsed")
	c := s.console()
	c.resize(100, 24)
	c.see("ops · 14:02:")
	c.resize(80, 24)
	c.press("4")
	c.see("▸ 1 北京 🎉 lapsed")
	c.press("m")
	c.see("北京 🎉 lapsed 0301-1402")
	c.press("spring", "tab", "7", "enter")
	c.see("Queued \"spring\"", "✓ 3 picked", "read 3 − duplicates 1 = 2", "priority 7")
	c.resize(160, 48)
	c.see("138****0001", `esc\x1b[2J`, "SELECT", "slot people/1")
	c.miss("13800000001")

	c.press("v")
	c.see("13800000001", "recorded in the audit log")
	c.press("v")
	c.see("138****0001")
	reveals := 0
	for _, entry := range must(s.api.Audit(t.Context(), model.AuditFilter{})).Items {
		if entry.Action == model.AuditRevealed {
			reveals++
		}
	}
	if reveals != 1 {
		t.Errorf("the audit log has %d reveals, want 1", reveals)
	}

	path := filepath.Join(t.TempDir(), "list.csv")
	check(os.WriteFile(path, []byte("mine"), 0o600))
	c.press("w", path, "enter")
	c.see("✗ File", "another")
	c.press("2", "enter")
	c.see("Wrote 2 people")
	if got, want := string(must(os.ReadFile(path+"2"))), "id,name,mobile\n1,张三,13800000001\n2,esc\x1b[2J,13800000002\n"; got != want {
		t.Errorf("downloaded %q, want %q", got, want)
	}
	if files := must(os.ReadDir(filepath.Dir(path))); len(files) != 2 || string(must(os.ReadFile(path))) != "mine" {
		t.Errorf("the folder holds %v; want the earlier file untouched, and the download", files)
	}

	c.press("R")
	c.see("Selects", "2 spring")
	c.press("esc", "d")
	c.see(`Delete "spring", with 2 people?`)
	c.press("tab", "enter")
	c.see(`Deleted "spring"`, "Rules 1")
}

func TestRefusedFormKeepsWhatWasTypedAndMarksTheField(t *testing.T) {
	s := newSite(t, "")
	s.settled(s.rule("vip"), "taken")
	c := s.console()
	c.press("4")
	c.see("▸ 1 vip")
	c.press("m", "taken", "tab", "12", "enter")
	c.see("✗ Priority 12", "out of range", "Name taken")
	c.press("backspace", "enter")
	c.see("✗ Name taken", "Priority 1")
	c.press("2", "enter")
	c.see(`Queued "taken2"`, "priority 1")
}

func TestJumpTheQueue(t *testing.T) {
	s := newSite(t, "")
	rule := s.rule("vip")
	c := s.console()
	c.press("2")
	c.see("▸ people 0/1 slots")
	c.press("z")
	c.see("‖ paused", "z resume")
	s.generate(rule, "theirs")
	mine := s.generate(rule, "mine")
	c.see("mine ○ 1 queued, 1 ahead")
	c.press("G")
	c.see("the queue is paused", "2 of 2")
	c.press("P", "9", "enter")
	c.see("▸ mine ○ 1 queued, next 9", "theirs ○ 1 queued, 1 ahead")
	c.press("z")
	c.see("Resumed people")
	c.miss("queued")
	if got := must(s.api.Wait(t.Context(), mine.PackageCode, func(model.Package) {})); got.Priority != 9 || !got.PullStatus.Ready() {
		t.Errorf("mine is at %v with priority %d", got.PullStatus, got.Priority)
	}
}

func TestBulkActionsAskFirstAndSkipWhatDoesNotFit(t *testing.T) {
	s := newSite(t, "")
	rule := s.rule("vip")
	done := s.settled(rule, "done")
	s.pause()
	first, second, spared := s.generate(rule, "first"), s.generate(rule, "second"), s.generate(rule, "spared")
	c := s.console()
	c.press("3")
	c.see("▸ spared")
	c.press("j", "space", "space", "space", "c")
	c.see("3 marked", "Stop picking 2 packages?", "[ Cancel ]")
	c.press("enter")
	c.miss("Stop picking")
	if got := s.read(first).PullStatus; got != model.PullQueueing {
		t.Fatalf("enter alone took the package to %v", got)
	}
	c.press("c", "right", "enter")
	c.see("Cancelled 2 packages. It does not apply to 1 of the marked.", "first ✗ 4 failed, cancelled")
	for pkg, want := range map[*model.Package]model.PullStatus{&first: model.PullFail, &second: model.PullFail, &spared: model.PullQueueing, &done: model.PullSuccess} {
		if got := s.read(*pkg).PullStatus; got != want {
			t.Errorf("%s is at %v, want %v", pkg.PackageName, got, want)
		}
	}
	c.press("r")
	c.see("r (retry) does not apply: this one is at 3 picked")
	c.press("*", "r")
	c.see("Queue 2 packages again?")
	c.press("tab", "enter")
	c.see("Queued again: 2 packages", "second ○ 1 queued", "first ○ 1 queued")
	c.press("*", "d")
	c.see(`Delete "done", with 2 people?`)
	c.press("tab", "enter")
	c.see("Packages 3")
}

func TestMendAFailureFromTheOverview(t *testing.T) {
	s := newSite(t, "")
	rule := s.rule("vip")
	s.settled(rule, "sound")
	c := s.console()
	c.see("No package has failed for good")
	s.exec("ALTER TABLE people RENAME COLUMN city TO town")
	s.settled(rule, "broken")
	c.see("▸ broken", "r retry │", "✗ 4 failed 1")
	c.press("3")
	c.see("Packages 2")
	c.press("!")
	c.see("Packages 1", "faults only", "▸ broken")
	c.press("enter")
	c.see("Attempts", "city")
	s.exec("ALTER TABLE people RENAME COLUMN town TO city")
	c.press("1", "r")
	c.see("No package has failed for good", "✓ 3 picked 2")
}

func TestRetryCountsDownAndCanBeCalledOff(t *testing.T) {
	hangsUp := must(net.Listen("tcp", "127.0.0.1:0"))
	defer hangsUp.Close()
	go func() {
		for conn, err := hangsUp.Accept(); err == nil; conn, err = hangsUp.Accept() {
			conn.Close()
		}
	}()
	s := newSite(t, fmt.Sprintf("[ftp]\naddr = %q\nuser = \"u\"\npassword = \"p\"\n", hangsUp.Addr()))
	s.generate(s.rule("vip"), "unlucky")
	c := s.console()
	c.press("2")
	c.see("unlucky ✗ 4 failed, retry 1/3 in 0:")
	s.clock.Advance(time.Minute)
	c.see("retry 2/3")
	c.press("G")
	c.see("attempt 2 failed", "ftp.")
	c.press("c", "tab", "enter")
	c.see(`Cancelled "unlucky"`)
	c.miss("retry 2/3")
}

func TestListIsPagedAndFilteredByTheServerAndKeepsItsCursor(t *testing.T) {
	s := newSite(t, "")
	rule := s.rule("vip")
	s.pause()
	oldest := s.generate(rule, "needle")
	for i := range 130 {
		s.generate(rule, fmt.Sprintf("hay %03d", i))
	}
	c := s.console()
	c.press("3")
	c.see("Packages 100+", "▸ hay 129")
	c.press("/NEEDLE", "enter")
	c.see("Packages 1 ", "▸ needle")
	c.press("y")
	c.see("Copied " + string(oldest.PackageCode))
	if want := "\x1b]52;c;" + base64.StdEncoding.EncodeToString([]byte(oldest.PackageCode)) + "\a"; c.terminal.String() != want {
		t.Errorf("the terminal got %q, want %q", c.terminal.String(), want)
	}
	c.press("/", "x", "enter")
	c.see("Nothing matches")
	c.press("esc")
	c.see("▸ hay 129")
	c.press("G")
	c.see("Packages 131", "▸ hay 030")
	s.generate(rule, "newcomer")
	c.see("Packages 132", "▸ hay 030")
}

func TestStaleWhileTheServerIsAwayThenLiveAgain(t *testing.T) {
	s := newSite(t, "")
	rule := s.rule("vip")
	s.settled(rule, "before")
	c := s.console()
	c.press("3")
	c.see("● live", "▸ before")
	address := strings.TrimPrefix(s.server.URL(), "http://")
	s.stop()
	c.see("○ stale", "reconnecting", "▸ before")
	s.start(address)
	s.generate(rule, "after")
	c.see("● live", "after ✓ 3 picked", "▸ before")
}

func TestProgressReachesRowsWithoutAFetch(t *testing.T) {
	s := newSite(t, "")
	s.exec(`ALTER TABLE people RENAME TO few;
		CREATE VIEW people AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM n) SELECT id, name, city, mobile FROM n CROSS JOIN few WHERE id = i`)
	s.generate(s.rule("vip"), "endless")
	c := s.console()
	c.press("3")
	c.see("endless ◐ 2 pulling")
	code := must(s.api.Packages(t.Context(), model.PackageFilter{})).Items[0].PackageCode
	// Hearing and drawing are one step, so that the pick's own progress cannot come between.
	c.send(ui.Reply(func() tea.Cmd {
		fetch := c.hear([]news{{change: model.Change{Kind: model.ChangeProgress, Progress: []model.Progress{
			{PackageCode: code, Attempt: 1, Stage: model.StageReading, Fraction: 0.715, RowsPerSecond: 812_000, Counts: model.Counts{Read: 3550, Written: 3195}},
		}}}})
		for _, want := range []string{"███████░░░ 71%", "3,195", "812k rows/s"} {
			if frame := c.View(); fetch != nil || !strings.Contains(frame, want) {
				t.Errorf("want %q and no fetch; fetched=%v on:\n%s", want, fetch != nil, frame)
			}
		}
		return nil
	}))
	c.press("c", "tab", "enter")
	c.see("endless ✗ 4 failed, cancelled")
}

func TestFaultsKeepAPackageWhosePushHasFailed(t *testing.T) {
	s, gateway := newPushSite(t)
	rule := s.rule("vip")
	gateway.fail(firstMobile)
	s.push(s.settled(rule, "unsent"), "")
	s.settled(rule, "sound")
	c := s.console()
	c.press("3")
	c.see("3 sms failed", "sound")
	c.press("!")
	c.see("Packages 1 ", "▸ unsent")
	gateway.fail()
	must(s.api.ActOnPush(t.Context(), client.PushRetry, 1))
	c.see("Nothing matches")
}
