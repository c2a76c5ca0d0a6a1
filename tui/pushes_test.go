package tui

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/model"
)

const (
	firstMobile, secondMobile = "13800000001", "13800000002"
	smsFirst, smsSecond       = "/sms " + firstMobile, "/sms " + secondMobile
)

func TestAPushIsSentOnlyOnceConfirmedAndAgainOnlyKnowingly(t *testing.T) {
	s, gateway := newPushSite(t)
	s.settled(s.rule("vip"), "spring")
	c := s.console()
	c.press("3")
	c.see("· 0 not pushed", "5 Pushes 6 Schedules")
	c.press("p")
	c.see("Channel ‹ sms ›", "When now")
	c.press("enter")
	c.see(`Push "spring", with 2 people, to sms now?`, "[ Cancel ]")
	c.press("enter", "p", "enter")
	c.see("[ Cancel ]")
	if made := s.pushes(); len(made) != 0 {
		t.Fatalf("Cancel made %+v", made)
	}
	c.press("tab", "enter")
	c.see("✓ 5 sms ended")
	gateway.took(t, smsFirst, smsSecond)

	c.press("p", "enter")
	c.see("Up to 2 people would be contacted twice", "[ Cancel ] Push again")
	c.press("tab", "enter")
	c.see("Started push 2")
	c.press("enter")
	c.see("#2 sms ✓ 5 ended", "#1 sms ✓ 5 ended")
	gateway.took(t, smsFirst, smsFirst, smsSecond, smsSecond)
}

func TestAPushMadeMeanwhileIsNotRepeatedUnasked(t *testing.T) {
	s, _ := newPushSite(t)
	pkg := s.settled(s.rule("vip"), "spring")
	c := s.console()
	c.press("3")
	c.see("▸ spring")
	c.press("p", "enter")
	c.see("[ Cancel ]")
	s.push(pkg, "18:00")
	c.press("tab", "enter")
	c.see("When now", "✗")
	if made := s.pushes(); len(made) != 1 {
		t.Errorf("there are %d pushes", len(made))
	}
}

func TestPackagesFollowsAPushThatSomebodyElseMakes(t *testing.T) {
	s, _ := newPushSite(t)
	pkg := s.settled(s.rule("vip"), "spring")
	c := s.console()
	c.press("3")
	c.see("· 0 not pushed")
	s.push(pkg, "14:30")
	c.see("◷ 4 sms at 14:30")
	s.clock.Advance(30 * time.Minute)
	c.see("✓ 5 sms ended")
}

func TestADelayedPushKeepsTheTimeThatWasConfirmed(t *testing.T) {
	s, gateway := newPushSite(t)
	s.settled(s.rule("vip"), "spring")
	c := s.console()
	c.press("3")
	c.see("▸ spring")
	c.press("p", "tab", "9:00", "tab", "x", "enter")
	c.see("✗ Only new x", "not a whole number")
	c.press("backspace", "30", "enter")
	c.see("✗ When 9:00")
	c.press("backspace", "backspace", "backspace", "backspace", "+2h")
	c.see("▸ When +2h")
	c.miss("in the past")
	c.press("enter")
	c.see("to sms on Sun 2026-03-01 16:02", "in 2h?")
	s.clock.Advance(10 * time.Minute)
	c.press("tab", "enter")
	c.see("◷ 4 sms at 16:02")
	if got := s.pushes()[0]; got.OnlyNewDays != 30 {
		t.Errorf("onlyNewDays is %d", got.OnlyNewDays)
	}

	c.press("5")
	c.see("Waiting 1", "◷ 16:02", "▸ spring sms ◷ 4 scheduled, 16:02")
	c.press("r")
	c.see("only a failed push")
	c.press("e", "tomorrow 9:00", "enter")
	c.see("on Mon 2026-03-02", "09:00, in ", "2 people", "[ Cancel ]")
	c.press("tab", "enter")
	c.see("scheduled, tomorrow 09:00")
	c.press("z", "3")
	c.see("◷ 4 sms paused")
	c.press("5")
	c.see("z resume")
	c.press("z")
	c.see("scheduled, tomorrow 09:00")
	c.press("c")
	c.see("with 2 people", "[ Cancel ]")
	c.press("tab", "enter")
	c.see("not pushed, cancelled")
	c.miss("Waiting 1")
	gateway.took(t)
}

func TestALatePushWaitsUnderAttentionUntilReleased(t *testing.T) {
	s, gateway := newPushSite(t)
	rule := s.rule("vip")
	s.push(s.settled(rule, "next week"), "+7d")
	s.push(s.settled(rule, "overdue"), "15:00")
	s.push(s.settled(rule, "soon"), "+1d")
	s.clock.Advance(3 * time.Hour)
	c := s.console()
	c.see("▸ overdue → sms push held:", "U release", "4 scheduled 3")
	c.press("5")
	c.see("! 1 held now", "Next tomorrow 14:02")
	c.press("W")
	c.see("▸ overdue")
	c.press("j")
	c.see("▸ soon")
	c.press("U")
	c.see("this push is not held")
	gateway.took(t)
	c.press("1", "U")
	c.see("2 people", "It is held:", "[ Cancel ]")
	c.press("tab", "enter")
	c.see("no push is stuck", "5 ended 1")
	gateway.took(t, smsFirst, smsSecond)
}

func TestFailuresAreFollowedAndRetriedAlone(t *testing.T) {
	s, gateway := newPushSite(t)
	gateway.fail(secondMobile)
	answer := gateway.stall(secondMobile)
	c := s.console()
	c.press("5")
	c.see("No pushes yet")
	s.push(s.settled(s.rule("vip"), "spring"), "")
	c.see("◐ 1 pushing █████░░░░░ 50% 1/2")
	answer()
	c.see("✗ 3 failed, retry 1/1 in")
	c.press("enter")
	c.see("Retry 1 of 1 at 14:03:00", "failed 1 line busy")
	s.clock.Advance(time.Minute)
	c.see("none is ahead")
	c.press("E")
	c.see("1 person not reached", "[ Cancel ]")
	gateway.fail()
	c.press("enter", "r")
	c.see("for 1 person?")
	c.press("tab", "enter")
	c.see("Status ✓ 5 ended")
	c.press("G")
	c.see("retried by ops")
	gateway.took(t, smsFirst, smsSecond)
	c.press("esc", "!")
	c.see("Nothing matches")
}

func TestThePeopleOfAPushAreFilteredExportedAndPacked(t *testing.T) {
	s, gateway := newPushSite(t)
	s.exec(`WITH RECURSIVE n(i) AS (SELECT 101 UNION ALL SELECT i+1 FROM n WHERE i < 218)
		INSERT INTO people SELECT i, 'p' || i, '北京', '13900000' || i FROM n`)
	gateway.fail(secondMobile, "13900000218")
	pkg := s.settled(s.rule("vip"), "spring")
	must(s.api.SetCrowd(t.Context(), model.SetCrowd{PackageCode: pkg.PackageCode, Channel: "calls"}))
	c := s.console()
	c.press("5")
	c.see("✗ 3 failed", "118/120")
	c.press("D")
	c.see("120, page 1 of 2", "138****0001")
	c.press("v")
	c.see(firstMobile, "revealed and audited")
	c.press("]")
	c.see("page 2 of 2", "139****0199")
	c.press("/", firstMobile, "enter")
	c.see("People of push 1: 1 ", "▸ delivered 1")
	c.miss(firstMobile)
	c.press("f", "line", "enter")
	c.see("People of push 1: 2 ", "failed: line busy", "139****0218")

	path := filepath.Join(t.TempDir(), "missed.csv")
	c.press("w", path, "enter")
	c.see("Wrote")
	if file := string(must(os.ReadFile(path))); strings.Count(file, "line busy") != 2 || !strings.Contains(file, secondMobile) || strings.Contains(file, firstMobile) {
		t.Errorf("exported %q", file)
	}
	c.press("m", "missed", "enter")
	c.see(`Made "missed"`, "Origin taken from a push")
	c.press("3")
	c.see("missed ✓ 3 picked · 0 not pushed 2", "✗ 3 calls failed")
	c.press("5", "E", "tab", "enter")
	c.see("✓ 5 ended")

	audit := must(s.api.Audit(t.Context(), model.AuditFilter{})).Items
	if reveals := slices.DeleteFunc(audit, func(entry model.AuditEntry) bool { return entry.Action != model.AuditPushRevealed }); len(reveals) != 1 {
		t.Errorf("one reveal was audited %d times", len(reveals))
	}
}

func TestATestReachesOnlyTheGivenAddress(t *testing.T) {
	s, gateway := newPushSite(t)
	s.settled(s.rule("vip"), "spring")
	c := s.console()
	c.press("3")
	c.see("▸ spring")
	c.press("t", "13700000009", "enter")
	c.see("sms took 1 test row")
	gateway.fail("13700000009")
	c.press("t", "13700000009", "enter")
	c.see("refused 1: line busy", "· 0 not pushed")
	gateway.took(t, "/sms 13700000009")
}

func TestAPackageThatCannotBePushedSaysWhy(t *testing.T) {
	s := newSite(t, "")
	rule := s.rule("vip")
	s.settled(rule, "ready")
	s.pause()
	s.generate(rule, "waiting")
	c := s.console()
	c.press("3")
	c.see("▸ waiting")
	c.press("p")
	c.see("p (push) does not apply: the package has no file")
	c.press("jp")
	c.see("the server has no channel")
	c.press("*t")
	c.see("one package at a time")
	viewer := s.consoleAs(viewerToken, Options{})
	viewer.press("3p")
	viewer.see("it needs the operator role")
}

func TestASchedulesPushesAreAddedKeptAndRemoved(t *testing.T) {
	s, _ := newPushSite(t)
	spec := beijing("daily")
	spec.PushType, spec.Cut = model.PushDaily, &model.Cut{By: model.CutByParts, Parts: 3}
	rule := must(s.api.AddRule(t.Context(), model.AddRule{Rule: model.Rule{RuleSpec: spec}}))
	first, second := model.FollowingPush{Part: "1", Time: "10:00", OnlyNewDays: 30}, model.FollowingPush{Channel: "calls", Part: "2"}
	must(s.api.AddSchedule(t.Context(), model.ScheduleSpec{RuleID: rule.RuleID, Time: "08:00", Pushes: []model.FollowingPush{first}}))
	first = s.schedules()[0].Pushes[0]
	second.Of = first.Of
	c := s.console()
	save := func(shown string, want ...model.FollowingPush) {
		t.Helper()
		c.press("enter")
		c.see("Each run is pushed", "[ Save ]")
		c.press("enter")
		c.see("Scheduled", shown)
		if got := s.schedules()[0].Pushes; !slices.Equal(got, want) {
			t.Fatalf("saved %+v, want %+v", got, want)
		}
	}
	edit := func(tabs int) {
		c.press("e")
		c.see("By ‹")
		c.press(slices.Repeat([]string{"tab"}, tabs)...)
	}
	c.press("6")
	c.see("Pushes part 1 to", "at 10:00, only people new in 30 days")
	edit(1)
	c.press("07:00")
	save("Next Mon 2026-03-02 07:00", first)
	edit(13)
	c.press("c", "enter")
	c.see("✗ part")
	c.press("2")
	save("part 2 to calls", first, second)
	edit(7)
	c.press("(")
	save("Pushes part 2 to calls", second)
}

// The harness checks the size of each frame on the way.
func TestEveryPushScreenFitsEveryWindow(t *testing.T) {
	s, gateway := newPushSite(t)
	gateway.fail(secondMobile)
	rule := s.rule("vip")
	s.push(s.settled(rule, "later"), "+30d")
	s.push(s.settled(rule, strings.Repeat("长", model.MaxNameLength)), "")
	c := s.console()
	for _, step := range []struct{ keys, shows string }{
		{"1", "3 failed 1"}, {"3", "sms failed"}, {"p", "When"}, {"enter", "Push again"}, {"enter", "sms failed"}, {"5", "Waiting 1"},
		// The time line and the rows arrive apart, and enter needs a row.
		{"g", "▸ 长"}, {"enter", "Outcomes"},
		{"D", "line busy"}, {"j", `esc\x1b[2J`}, {"f", "everyone"}, {"esc", "OUTCOME"}, {"5W", "▸ later"}, {"5M", "No result message"},
	} {
		c.press(step.keys)
		c.see(step.shows)
		for _, size := range [][2]int{{minWidth, minHeight}, {81, 25}, {120, 17}, {160, 48}, {80, 24}} {
			c.resize(size[0], size[1])
		}
	}
}
