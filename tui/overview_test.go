package tui

import (
	"runtime"
	"strings"
	"testing"
	"time"

	"crowdpick/internal/client"
	"crowdpick/internal/model"
)

func TestAnOverdueRunLeadsToThePackageThatHoldsItUp(t *testing.T) {
	s := newSite(t, "")
	s.pause()
	must(s.api.AddSchedule(s.t.Context(), model.ScheduleSpec{RuleID: s.repeating("hourly", model.PushDaily).RuleID, Cron: "0 * * * *"}))
	c := s.console()
	c.see("Next 24 h " + strings.Repeat("◷", 24) + " 15:00 hourly")
	s.clock.Advance(time.Hour)
	c.see("1 queued 1")
	s.clock.Advance(time.Hour + 3*time.Minute)
	if owed := must(s.api.Overview(t.Context())).OverdueSchedules; len(owed) != 0 {
		t.Fatalf("overdue after exactly five minutes: %+v", owed)
	}
	c.see("schedule blocked")
	s.clock.Advance(time.Second)
	c = s.console()
	c.see("▸ hourly run overdue: the run before", "enter see why │")
	c.press("enter")
	c.see("Timeline", "in the queue people")
}

func TestAPausedPushPastItsTimeIsResumedFromTheOverview(t *testing.T) {
	s, _ := newPushSite(t)
	rule := s.rule("vip")
	s.push(s.settled(rule, "forgotten"), "14:10")
	must(s.api.ActOnPush(t.Context(), client.PushPause, s.pushes()[0].PushID))
	s.push(s.settled(rule, "tonight"), "20:20")
	s.push(s.settled(rule, "next week"), "+7d")
	s.clock.Advance(18 * time.Minute)
	viewer := s.consoleAs(viewerToken, Options{})
	viewer.see("push overdue: it is paused 10m enter open │")
	c := s.console()
	c.resize(160, 48)
	c.see("push overdue: it is paused 10m z resume │", "push to sms 20:20 "+strings.Repeat("─", 12)+"◷"+strings.Repeat("─", 35), "people □ 0/1 slots")
	c.press("z")
	c.see("nothing is overdue", "5 ended 1")
}

func TestAnOutsideSystemThatIsDownShowsItsCause(t *testing.T) {
	s := newSite(t, "")
	s.stop()
	s.exec("DROP TABLE people")
	s.start("127.0.0.1:0")
	// A verdict comes with no event.
	for deadline := time.Now().Add(patience); len(must(s.api.Overview(t.Context())).Health) == 1 && time.Now().Before(deadline); {
		runtime.Gosched()
	}
	c := s.console()
	c.see("▸ source people", "enter see why │")
	c.press("enter")
	c.see("source people", "Last tried at 14:02:00")
}

func TestAnOverviewIsAllClearOnlyWhileTheServerAnswers(t *testing.T) {
	s := newSite(t, "")
	c := s.console()
	c.see("✓ No package has failed")
	c.press("?")
	c.see("Not now (nothing needs attention):", "enter open the row │")
	if said := strings.Count(c.screen(), "nothing needs attention"); said != 1 {
		t.Errorf("the help gives its reason %d times", said)
	}
	c.press("esc")
	c.see("✓ No package has failed")
	address := strings.TrimPrefix(s.server.URL(), "http://")
	s.stop()
	c.see("○ stale", "Not known until the server answers")
	c.miss("✓ No package has failed")
	s.start(address)
	c.see("● live", "✓ No package has failed")
}
