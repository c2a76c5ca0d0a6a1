package tui

import (
	"testing"
	"time"

	"crowdpick/internal/model"
)

func (s *site) repeating(name string, every model.PushType) model.Rule {
	spec := beijing(name)
	spec.PushType = every
	return must(s.api.AddRule(s.t.Context(), model.AddRule{Rule: model.Rule{RuleSpec: spec}}))
}

func (s *site) schedules() []model.Schedule {
	return must(s.api.Schedules(s.t.Context(), model.ScheduleFilter{})).Items
}

func TestARuleIsScheduledOnlyAfterItsTimesAreSeen(t *testing.T) {
	s := newSite(t, "")
	s.repeating("bills", model.PushMonthly)
	s.rule("by hand")
	c := s.console()
	c.press("4")
	c.see("▸ 2 by hand")
	c.press("s")
	c.see("the rule is manual")
	c.press("j", "s", "tab", "31", "tab", "25:00", "enter")
	c.see("✗ Time 25:00", "Day 31")
	c.press("backspace", "backspace", "backspace", "backspace", "3:30", "enter")
	c.see("Tue 2026-03-31 23:30", "Thu 2026-04-30 23:30", "Fri 2026-07-31 23:30")
	if saved := s.schedules(); len(saved) != 0 {
		t.Fatalf("the preview saved %v", saved)
	}
	c.press("esc")
	c.see("Day 31", "Time 23:30")
	c.press("enter")
	c.see("[ Save ]")
	c.press("enter")
	c.see(`Scheduled "bills"`)
	if got := s.schedules()[0]; got.DayOfMonth != 31 || got.Time != "23:30" {
		t.Errorf("saved %+v", got.ScheduleSpec)
	}
}

func TestSchedulesAreFollowedAndSteered(t *testing.T) {
	s := newSite(t, "")
	s.repeating("weekly", model.PushWeekly)
	c := s.console()
	c.press("6")
	c.see("No schedules yet", "1 Overview")
	c.press("n")
	c.see("Schedule which rule?")
	c.press("enter", "tab", "right", "enter")
	c.see("Tue 2026-03-03 09:00")
	c.press("enter")
	c.see("▸ weekly", "none yet")

	c.press("e")
	c.see("Weekday ‹ Tuesday ›")
	c.press("right", "tab", "5 14 * * *", "enter")
	c.see("Sun 2026-03-01 14:05")
	c.press("enter")
	c.see("Next Sun 2026-03-01 14:05")
	s.clock.Advance(4 * time.Minute)
	c.see("03-01 14:05 ✓ 2 people weekly-2026-03-01", "Next Mon 2026-03-02 14:05")

	c.press("z")
	c.see("‖ paused", "z resume")
	c.press("enter", "m", "tab", "enter")
	c.see(`Queued "weekly-2026-03-01 (2)"`)
	c.press("z")
	c.see("Resumed", "Fri 2026-03-06 14:05")
	c.press("L")
	c.see(`Packages of the schedule of "weekly" 2`)
	c.press("esc", "d")
	c.see("The rule and its packages stay", "[ Cancel ]")
	c.press("tab", "enter")
	c.see("No schedules yet")
}

func TestAScheduleChangedMeanwhileIsNotOverwritten(t *testing.T) {
	s := newSite(t, "")
	theirs := must(s.api.AddSchedule(t.Context(), model.ScheduleSpec{RuleID: s.repeating("daily", model.PushDaily).RuleID, Time: "08:00"}))
	c := s.console()
	c.press("6")
	c.see("▸ daily")
	c.press("e")
	c.see("Time 08:00")
	theirs.Time = "10:00"
	must(s.api.UpdateSchedule(t.Context(), theirs))
	c.press("tab", "11:00", "enter")
	c.see("[ Save ]")
	c.press("enter")
	c.see("Version 2 was saved by ops", "Time: 08:00 → 10:00", "[ Keep editing ]")
	c.press("enter")
	c.see("Time 11:00", "✗")
	if got := s.schedules()[0].Time; got != "10:00" {
		t.Errorf("the schedule is at %s", got)
	}
	c.press("enter")
	c.see("[ Save ]")
	c.press("enter")
	c.see("Save over it")
	c.press("tab", "enter")
	c.see(`Scheduled "daily"`, "daily 11:00")
}

func TestTheScheduleListShowsIdsAndWholeTimes(t *testing.T) {
	s := newSite(t, "")
	rule := s.repeating("bills", model.PushMonthly).RuleID
	must(s.api.AddSchedule(t.Context(), model.ScheduleSpec{RuleID: rule, DayOfMonth: 31, Time: "23:30", Timezone: "America/Los_Angeles"}))
	must(s.api.AddSchedule(t.Context(), model.ScheduleSpec{RuleID: rule, Cron: "30 9 * * 1-5"}))
	must(s.api.AddSchedule(t.Context(), model.ScheduleSpec{RuleID: s.repeating("news", model.PushWeekly).RuleID, Weekday: 7, Time: "08:00"}))
	c := s.console()
	c.press("6")
	c.see("S000001 day 31 23:30 Los_Angeles", "S000002 30 9 * * 1-5", "S000003 Sun 08:00")
}

func TestAScheduleWithPushesSaysWhomItsKeysReach(t *testing.T) {
	s, _ := newPushSite(t)
	spec := model.ScheduleSpec{RuleID: s.repeating("daily", model.PushDaily).RuleID, Time: "08:00", Pushes: []model.FollowingPush{{Channel: "sms", Time: "10:00"}}}
	must(s.api.AddSchedule(t.Context(), spec))
	c := s.console()
	c.resize(160, 48)
	c.press("6")
	c.see("daily 08:00")
	c.press("m")
	c.see("People will be contacted", "to sms at 10:00")
	c.press("esc", "z")
	c.see("Paused", "already booked stay")
	c.press("d")
	c.see("[ Cancel ]", "booked")
	c.press("esc", "space", "m")
	c.see("People will be contacted", "to sms at 10:00")
}

func TestANewScheduleIsOfTheRuleAtHandOrSaysWhyNot(t *testing.T) {
	s := newSite(t, "")
	s.repeating("bills", model.PushDaily)
	s.repeating("a weekly members letter", model.PushWeekly)
	s.rule("by hand")
	c := s.console()
	c.press("6", "n")
	c.see("Schedule which rule?", "by hand ✗ manual")
	c.choose("by hand")
	c.see(`! the rule "by hand" is manual`)
	c.press("4")
	c.see("▸ 3 by hand")
	c.press("C", "n")
	c.see(`n (new) does not apply: the rule "by hand" is manual`)
	c.press("esc", "j", "C", "n")
	c.see(`Schedule "a weekly members letter"`)
	c.press("enter")
	c.see("Mon 2026-03-02 09:00")
	c.press("enter")
	c.see("▸ a weekly members letter")
	if saved := s.schedules(); len(saved) != 1 || saved[0].RuleID != 2 {
		t.Errorf("saved %+v", saved)
	}
}

func TestLaterRunsStandAboveThePushes(t *testing.T) {
	s, _ := newPushSite(t)
	must(s.api.AddSchedule(t.Context(), model.ScheduleSpec{RuleID: s.repeating("vip", model.PushDaily).RuleID, Time: "08:00", Pushes: []model.FollowingPush{{Channel: "sms"}}}))
	c := s.console()
	c.press("6")
	c.see("daily 08:00")
	c.press("enter")
	c.see("Fri 2026-03-06 08:00 │\n│ Pushes to sms")
}
