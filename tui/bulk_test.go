package tui

import (
	"testing"

	"crowdpick/internal/model"
)

func TestMarkedPackagesArePushedAndTheirPushesSteeredTogether(t *testing.T) {
	s, gateway := newPushSite(t)
	rule := s.rule("vip")
	s.settled(rule, "one")
	s.settled(rule, "two")
	c := s.console()
	c.press("3")
	c.see("▸ two")
	c.press("*p", "tab", "+2h", "enter")
	c.see("Push 2 packages, with 4 people, to sms", "up to 2 people would be contacted more than once", "[ Cancel ] Push anyway")
	c.press("tab", "enter")
	c.see("Pushing 2 packages to sms")
	c.press("*p", "enter")
	c.see("the channel has had people of")
	c.press("esc", "5")
	c.see("Pushes 2")
	c.press("*U")
	c.see("none of the marked is held")
	c.press("z", "tab", "enter")
	c.see("Paused 2 pushes.", "z resume")
	c.press("*c")
	c.see("Call off 2 pushes, with 4 people?", "[ Cancel ]")
	c.press("tab", "enter")
	c.see("Cancelled 2 pushes.")
	for _, push := range s.pushes() {
		if push.PushStatus != model.PushNone {
			t.Errorf("push %d is at %s", push.PushID, push.PushStatus)
		}
	}
	gateway.took(t)
}

func TestABatchGoesOnPastARefusalAndSaysWhichAndWhy(t *testing.T) {
	s := newSite(t, "")
	taken := s.rule("taken")
	s.rule("free")
	s.rule("spare")
	c := s.console()
	c.press("4")
	c.see("▸ 3 spare")
	c.press("*d")
	c.see("Delete 3 rules for good")
	s.settled(taken, "meanwhile")
	c.press("tab", "enter")
	c.see("done for only 2 of 3", "Not done for 1", `"taken": rule "taken" is in use, by package "meanwhile"`)
	c.press("esc")
	c.see("Rules 1", "1 marked")
	c.press("m", "tab", "enter")
	c.see("Queued the packages of 1 rule.")
}

func TestMarkedSchedulesAndQueuesAreSteeredAndOthersSeeIt(t *testing.T) {
	s := newSite(t, "")
	rule := s.repeating("daily", model.PushDaily).RuleID
	for _, at := range []string{"08:00", "09:00"} {
		must(s.api.AddSchedule(t.Context(), model.ScheduleSpec{RuleID: rule, Time: at}))
	}
	c, other := s.console(), s.consoleAs(viewerToken, Options{})
	c.press("6")
	other.press("6")
	c.see("Schedules 2")
	other.see("Schedules 2")
	c.press("z")
	other.see("‖ paused")
	c.see("z resume")
	c.press("*z")
	c.see("Pause 1 schedule?", "• S000001")
	c.press("tab", "enter")
	c.see("Paused 1 schedule. It does not apply to 1 of the marked.")
	c.press("*d", "tab", "enter")
	other.see("No schedules yet")
	c.see("Deleted 2 schedules.")
	c.press("2")
	c.see("▸ people")
	c.press("space", "z", "tab", "enter")
	c.see("Paused 1 queue.", "‖ paused")
}
