package tui

import (
	"fmt"
	"io"
	"testing"

	"crowdpick/internal/model"
)

func TestAPersonIsFoundInEveryPackageAndLeadsToThePush(t *testing.T) {
	s, _ := newPushSite(t)
	rule := s.rule("vip")
	s.settled(rule, "spring")
	c := s.console()
	c.press("3")
	c.see("· 0 not pushed")
	c.press("p", "enter")
	c.see("[ Cancel ]")
	c.press("tab", "enter")
	c.see("✓ 5 sms ended")
	// These fill the first pages, so the pushed one is on a later one.
	for i := range 10 {
		s.settled(rule, fmt.Sprint("later ", i))
	}
	c.press(":", "person", "enter", "13800000002", "enter")
	c.see("hold them: 11 of 11 searched", "people: id 2")
	c.miss("13800000002")
	if asked := s.questions(); len(asked) != 1 {
		t.Errorf("one search was audited as %+v", asked)
	}
	must(s.api.Explain(t.Context(), model.ExplainRequest{Value: "1", Page: model.Page{Cursor: "10"}}))
	if asked := s.questions(); len(asked) != 2 {
		t.Errorf("a question that begins on a later page left %+v", asked)
	}
	c.press("G")
	c.see("└ #1 sms delivered")
	c.press("enter")
	c.see("Person › #1 spring → sms")
	c.press("esc", "k", "enter")
	c.see("Person › spring")
	c.press("esc", "v")
	c.see("Revealed", "13800000002")
	c.press("/", "4", "enter")
	c.see("0 of 11 searched")
	c.press("I")
	c.see("which package?")
	c.press("spring", "enter")
	c.see(`Not in package "spring"`, "today's data only", "city 上海")
}

func TestAPackageSaysOfWhomSomebodyIsADuplicate(t *testing.T) {
	s := newSite(t, "")
	s.settled(s.rule("vip"), "spring")
	c := s.consoleAs(viewerToken, Options{})
	c.press("3")
	c.see("3 picked")
	c.press("I", "3", "enter")
	c.see("id 3 is a duplicate of id 1")
	c.miss("today's data only")
	c.press("/", "138****0001", "enter")
	c.see("is masked, and so matches nobody")
}

func TestTheAuditLogIsLiveFilteredAndLeadsToItsTargets(t *testing.T) {
	s := newSite(t, "")
	pkg := s.settled(s.rule("vip"), "spring")
	c := s.console()
	c.press(":", "audit", "enter")
	c.see("ops rule.added vip")
	check(s.api.Download(t.Context(), pkg, io.Discard))
	s.pause()
	c.see("ops package.downloaded spring", "ops queue.paused people")
	c.press("/", "by:ops action:downloaded", "enter")
	c.see("Audit 1 ", "▸ 03-01 14:02:00 ops package.downloaded")
	c.press("enter")
	c.see("Audit › spring")
	c.press("esc", "esc", "/", "rule.add", "enter")
	c.see("Audit 1 ", "ops rule.added")
	c.press("enter")
	c.see("Audit › vip")
}
