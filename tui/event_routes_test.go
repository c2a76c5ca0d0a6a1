package tui

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"crowdpick/internal/model"
)

func TestARouteIsAddedWatchedTestedAndDeleted(t *testing.T) {
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	s := newSite(t, fmt.Sprintf("[channels.sms]\nkind = 'webhook'\nurl = %q\n", receiver.URL))
	c := s.console()
	c.resize(80, 24)
	c.press(":Routes", "enter")
	c.see("No route yet")
	c.press("n", "welcome", "tab", "shop", "tab", "kind == ", "enter")
	c.see("✗ Condition")
	c.press("'new'", "tab", "tab", "mobile = who.tel; note = 'a;b'", "enter")
	c.see("no event to try it on")
	c.press("tab", "enter")
	c.see("Saved version 1", "▸ welcome sms ● live", "shop http")

	must(s.api.Ingest(t.Context(), "shop", strings.NewReader(`{"kind":"new","who":{"tel":"13800138000"}}`+"\nbroken\n")))
	c.press("t", `{"kind":"old"}`, "enter")
	c.see("welcome: no match")
	c.press("esc", "O")
	c.see("✓ out", `{"mobile":"138****8000","note":"a;b"}`)
	c.press("v")
	c.see(`{"mobile":"13800138000"`)
	c.press("esc", "D")
	c.see("138****8000 delivered")
	c.press("v")
	c.see("13800138000 delivered")
	c.press(":Person", "enter", "13800138000", "enter")
	c.see("route welcome → sms delivered")

	c.press(":Dead letters", "enter")
	c.see("(shop)", "broken")
	c.press("d", "tab", "enter")
	c.see("No event has failed")

	c.press(":Routes", "enter")
	c.see("▸ welcome")
	c.press("z")
	c.see("‖ paused")
	c.press("d", "tab", "enter")
	c.see("No route yet")
	if left := must(s.api.Routes(t.Context(), model.RouteFilter{})).Items; len(left) > 0 {
		t.Errorf("the server still has %v", left)
	}
}
