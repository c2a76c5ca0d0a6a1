package tui

import (
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/model"
)

func TestAListIsRevealedOnlyWhenAskedAndAuditedOnce(t *testing.T) {
	t.Parallel()
	const phone, masked = "13800000001", "138****0001"
	s := newSite(t, "")
	must(s.api.Unsubscribe(t.Context(), model.UnsubscribeRequest{Value: phone}))
	c := s.console()
	c.choose(":Unsubscribes")
	c.see("▸ " + masked)
	c.press("v")
	c.see("▸ "+phone, "revealed, audited")
	c.send(tea.KeyMsg{Type: tea.KeyCtrlR})
	c.press("v")
	c.see("▸ " + masked)
	c.miss(phone)
	if reveals := must(s.api.Audit(t.Context(), model.AuditFilter{Action: "unsubscribe.revealed"})).Items; len(reveals) != 1 {
		t.Errorf("the audit log has %v", reveals)
	}

	c.press("v")
	c.see("▸ " + phone)
	c.choose("u" + phone)
	c.see("Nobody has unsubscribed")

	viewer := s.consoleAs(viewerToken, Options{})
	viewer.choose(":Unsubscribes")
	viewer.press("v")
	viewer.see("it needs the operator role")
}
