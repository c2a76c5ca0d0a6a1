package tui

import (
	"testing"

	"crowdpick/internal/model"
)

func TestAStrategyIsReplayedSavedCopiedComparedAndRolledBack(t *testing.T) {
	s := newSite(t, "")
	tickets := model.Scope{Line: "trains", BizType: "ticket"}
	decide := func() model.Action {
		return must(s.api.Decide(t.Context(), model.DecideRequest{Scope: tickets, Reason: "sold out"})).Action
	}
	must(s.api.AddStrategy(t.Context(), model.Strategy{StrategySpec: model.StrategySpec{Scope: tickets, Pattern: "sold%", Action: model.ActionIgnore}}))
	decide()
	c := s.console()
	c.resize(80, 24)
	c.press(":Strategies", "enter")
	c.see("crowdpick/pick/ALL -10 db.connect: % retry")
	c.press("G")
	c.see("Strategy 14, version 1")
	c.press("p")
	c.see("1 of 1 past failures", "1 × ignore #14 → -")
	c.press("esc", "z")
	c.see("[ Save ]")
	c.press("enter")
	c.see("Saved version 2", "off: ignore")
	if got := decide(); got != "" {
		t.Errorf("a disabled strategy decides: %s", got)
	}

	c.press("A", "hotels", "enter")
	c.see("1 would be added or replaced")
	c.press("tab", "enter")
	c.see("Strategies copied: 1", "hotels/ticket/ALL")
	c.press("H")
	c.see("Versions of strategy 14", "Strategy 14, version 2")
	c.press("j", "u", "tab", "enter")
	c.see("Saved version 3")
	if got := decide(); got != model.ActionIgnore {
		t.Errorf("after the rollback: %q", got)
	}
	c.press("esc", "=", "hotels", "enter")
	c.see("sold% 0 ignore ≠ 0 ignore off")

	c.press("esc", "n", "sold%", "enter")
	c.see("[ Save ]")
	c.press("enter")
	c.see("New strategy", "is a duplicate")
}
