package tui

import (
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"crowdpick/internal/model"
)

// click presses the left button on the first place where text is drawn.
func (c *console) click(text string) {
	c.t.Helper()
	c.mu.Lock()
	lines := strings.Split(c.frame, "\n")
	c.mu.Unlock()
	for y, line := range lines {
		if before, _, found := strings.Cut(line, text); found {
			c.send(tea.MouseMsg{X: ansi.StringWidth(before), Y: y, Action: tea.MouseActionPress, Button: tea.MouseButtonLeft})
			return
		}
	}
	c.t.Fatalf("there is no %q on:\n%s", text, c.screen())
}

func (c *console) wheel(button tea.MouseButton) {
	c.send(tea.MouseMsg{X: 10, Y: 10, Action: tea.MouseActionPress, Button: button})
}

func TestThePaletteReachesOtherScreensButActsOnNoUnseenRow(t *testing.T) {
	s := newSite(t, "")
	must(s.api.AddSchedule(t.Context(), model.ScheduleSpec{RuleID: s.repeating("daily", model.PushDaily).RuleID, Time: "08:00"}))
	c := s.console()
	c.press(":schdls", "enter")
	c.see("[6 Schedules]", "▸ daily")
	c.press("1", ":pause sched", "enter")
	c.see("[6 Schedules]", "Choose a row, then press z (pause).")
	if s.schedules()[0].Paused {
		t.Error("a row that nobody chose was paused")
	}
	c.press(":merge")
	c.see("▸ Packages: operations")
	c.press("esc", "1", ":sched new", "enter")
	c.see("Schedule which rule?")

	viewer := s.consoleAs(viewerToken, Options{})
	viewer.press(":Packages: ")
	viewer.see("Packages: open")
	viewer.press("delete")
	viewer.see("Nothing matches")
}

func TestRuleSchedulePackageAndPushLeadToEachOther(t *testing.T) {
	s, _ := newPushSite(t)
	rule := s.repeating("daily", model.PushDaily)
	schedule := must(s.api.AddSchedule(t.Context(), model.ScheduleSpec{RuleID: rule.RuleID, Time: "08:00", Pushes: []model.FollowingPush{{Channel: "sms"}}}))
	must(s.api.RunSchedule(t.Context(), schedule.ScheduleID))
	c := s.console()
	c.press("5")
	c.see("5 ended")
	const ofRule, ofSchedule = "Selects", "S000001, version 1"
	for _, from := range []struct {
		tab, row string
		jumps    map[string]string
	}{
		{"3", "▸ daily-2026", map[string]string{"R": ofRule, "C": ofSchedule, "S": `Pushes of "daily-2026-03-01" 1`}},
		{"4", "▸ 1 daily", map[string]string{"C": `Schedules of "daily" 1`, "L": `Packages of "daily" 1`, "S": `Pushes of "daily" 1`}},
		{"5", "▸ daily-", map[string]string{"R": ofRule, "C": ofSchedule, "L": "Timeline"}},
		{"6", "▸ daily S000001", map[string]string{"R": ofRule, "L": `Packages of the schedule of "daily" 1`, "S": `Pushes of the schedule of "daily" 1`}},
	} {
		c.press(from.tab)
		for key, shows := range from.jumps {
			c.see(from.row)
			c.press(key)
			c.see(shows)
			c.press("esc")
			c.miss(" › ")
		}
	}
}

func TestSortingAndTheMouse(t *testing.T) {
	s := newSite(t, "")
	rule := s.rule("vip")
	s.pause()
	for _, name := range []string{"北京", "apple", "Zebra", "mango", "kiwi"} {
		s.generate(rule, name)
	}
	c := s.console()
	c.click("3 Packages")
	c.see("▸ kiwi")
	c.press(">name", "enter")
	c.see("▸ apple", "name ↑")
	c.wheel(tea.MouseButtonWheelDown)
	c.see("▸ Zebra")
	c.click("NAME")
	c.see("▸ 北京", "name ↓")
	c.click("mango")
	c.see("▸ mango")
	s.generate(rule, "nectar")
	c.see("nectar", "▸ mango")
	c.press("c")
	c.wheel(tea.MouseButtonWheelDown)
	c.click("Stop picking  ")
	c.see("[ Cancel ]")
	c.press("esc")
	c.click("mango")
	c.see("Packages › mango")
	c.resize(minWidth, minHeight)
	c.click("6")
	c.see("No schedules yet")
}

func TestOnlyAnAdminMayReloadTheConfig(t *testing.T) {
	s := newSite(t, "")
	c, viewer := s.console(), s.consoleAs(viewerToken, Options{})
	viewer.press("X")
	viewer.see("it needs the admin role")
	c.press("X")
	c.see("Make the server read its sources", "[ Cancel ]")
}

func TestAClickChoosesAndOpensRowsOfOverviewAndPerson(t *testing.T) {
	s := newSite(t, "")
	rule := s.rule("vip")
	s.settled(rule, "spring")
	s.settled(rule, "summer")
	s.exec("ALTER TABLE people DROP COLUMN city")
	s.settled(rule, "first")
	s.settled(rule, "second")
	c := s.console()
	c.see("Needs attention 2")
	c.click("first")
	c.click("first")
	c.see("Overview › first")
	c.press(":person", "enter", "2", "enter")
	c.see("spring")
	c.click("spring")
	c.click("spring")
	c.see("Person › spring")
}
