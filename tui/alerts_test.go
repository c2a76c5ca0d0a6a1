package tui

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"crowdpick/internal/model"
)

func TestAnUnknownReasonIsAlertedAndBecomesAStrategy(t *testing.T) {
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	s := newSite(t, fmt.Sprintf("[senders.hook]\nkind = 'webhook'\nurl = %q\n", receiver.URL))
	fail := func(order string) bool {
		request := model.DecideRequest{Scope: model.Scope{Line: "trains", BizType: "ticket"}, Reason: "order " + order + " is stuck in SEAT_MAP"}
		return must(s.api.Decide(t.Context(), request)).Matched
	}
	fail("E1")
	c := s.console()
	c.resize(80, 24)
	c.press(":Alerts", "enter")
	c.see("trains ! no settings 0 0 1")
	c.press("j", "e")
	c.see("Senders in the config: hook (webhook)")
	c.press("hook", "enter")
	c.see("trains ✓ alerting")
	c.press("t")
	c.see("The test has reached every recipient")
	fail("E2")
	c.press("enter")
	c.see("An unknown reason in trains / ticket ✓ sent")

	c.press(":Unknown reasons", "enter")
	c.see("order <*> is stuck in SEAT_MAP trains/ticket 2")
	c.press("N")
	c.see(`order % is stuck in SEAT\_MAP`)
	c.press("enter")
	c.see("[ Save ]")
	c.press("enter")
	c.see("Saved version 1")
	if !fail("E3") {
		t.Error("the drafted strategy does not match the group's next reason")
	}
	c.press("d", "tab", "enter")
	c.see("The group is dismissed")
}
