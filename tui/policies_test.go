package tui

import (
	"os"
	"path/filepath"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/model"
)

func TestAPolicyIsWrittenTriedAndSeenAtWork(t *testing.T) {
	t.Parallel()
	s, _ := newPushSite(t)
	pkg := s.settled(s.rule("Beijing"), "spring")
	s.push(pkg, "")
	c := s.console()
	c.resize(80, 24)
	c.press("5")
	c.see("5 ended")
	c.press(":Policies", "enter")
	c.see("No policies")
	c.press("n", "gentle", "tab", "id", "enter")
	c.see("Draft of gentle", "not saved")
	c.press("s")
	c.see("Saved version 1 of the policy gentle", "▸ gentle")

	c.press("e", "a", "Cap", "enter", "tab", "soon", "enter")
	c.see("is not a period")
	c.send(tea.KeyMsg{Type: tea.KeyCtrlU})
	c.press("7d", "enter")
	c.see("Cap at most 1 in 7d")
	c.press("p")
	c.see("Try it on which package?")
	c.press("enter", "enter")
	c.see("The draft gains 0 people and loses 2 people.", "− over a cap 2")
	c.miss("13800000001")
	c.press("esc", "esc")
	c.see("The draft is not saved")
	c.press("esc", "s")
	c.see("Saved version 2")

	c.press("3")
	c.see("▸ spring")
	c.press("p", "tab", "tab", "tab", "gentle", "enter")
	c.see("under gentle")
	c.press("tab", "enter")
	c.see("Started push 2")
	c.press(":Policies", "enter")
	c.see("▸ gentle")
	c.press("enter")
	c.see("Pace", "− over a cap 2", "= passed 0")
	c.press("S")
	c.see("2 − over a cap 2 = 0 passed")
	c.press(":Person", "enter", "2", "enter")
	c.see("#2 sms")
	c.press("G")
	c.see("Stopped over a cap:")
}

func TestUnsubscribesAreAddedUploadedLookedUpAndTakenBack(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	path := filepath.Join(t.TempDir(), "left.csv")
	check(os.WriteFile(path, []byte("13800000002\n13800000003\n"), 0o600))
	c := s.console()
	c.resize(80, 24)
	c.press(":Unsubscribes", "enter")
	c.see("Nobody has unsubscribed")
	c.press("n", "13800000001", "tab", "promo", "enter")
	c.see("promo a request")
	c.miss("13800000001")
	c.press("u", "13800000001", "enter")
	c.see("is not unsubscribed.", "Nobody has unsubscribed")
	c.press("a", path, "tab", "left", "enter")
	c.see("2 values all messages the list left")
	c.press("/", "13800000003", "enter")
	c.see("from all messages, by the list left")
	c.press("d", "tab", "enter")
	c.see("Deleted the list left")
	if left := must(s.api.UnsubscribeSources(t.Context())).Items; len(left) > 0 {
		t.Errorf("there is still %v", left)
	}
}

func TestEditingAScheduleKeepsWhatItsPushTellsItsPolicy(t *testing.T) {
	t.Parallel()
	s, _ := newPushSite(t)
	must(s.api.SavePolicy(t.Context(), model.Policy{PolicySpec: model.PolicySpec{Name: "gentle", Identity: "id"}}))
	messaging := model.Messaging{Policy: "gentle", TypeColumn: "name", NoWait: true}
	rule := s.repeating("daily", model.PushDaily)
	must(s.api.AddSchedule(t.Context(), model.ScheduleSpec{RuleID: rule.RuleID, Time: "08:00", Pushes: []model.FollowingPush{{Channel: "sms", Messaging: messaging}}}))
	c := s.console()
	c.press("6")
	c.see("08:00")
	c.press("e")
	c.see("Push 1")
	c.press("tab", "09:00", "enter")
	c.see("[ Save ]")
	c.press("enter")
	c.see("every day at 09:00")
	if saved := must(s.api.Schedules(t.Context(), model.ScheduleFilter{})).Items[0]; saved.Time != "09:00" || saved.Pushes[0].Messaging != messaging {
		t.Errorf("it is saved as %+v", saved.ScheduleSpec)
	}
}
