package tui

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
)

func TestAnHourlyRunIsStartedInspectedAndExported(t *testing.T) {
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	s := newSite(t, fmt.Sprintf("[channels.sms]\nkind = 'webhook'\nurl = %q\n[messages]\nsource = 'people'\naddress = 'mobile'\nchannel = 'sms'\n", receiver.URL))
	must(s.api.AddMessages(t.Context(), json.RawMessage(`{"userId": 1, "type": "chat"}`), json.RawMessage(`{"userId": 99, "type": "chat"}`)))
	c := s.console()
	c.resize(80, 24)
	c.press(":Hourly runs", "enter")
	c.see("next run at 15:00:00 · pending messages: 2, before adding up")
	c.press("m", "tab", "enter")
	c.see("✓ finished 2 0 1")
	c.press("enter")
	c.see("− no row 1", "delivered 1")
	c.press("f")
	c.see("99 chat no row")
	path := filepath.Join(t.TempDir(), "out.csv")
	c.press("w", path, "enter")
	c.see("Wrote")
	if got := string(must(os.ReadFile(path))); got != "userId,type,reason\n99,chat,noRow\n" {
		t.Errorf("the export holds %q", got)
	}
	c.press(":Pending messages", "enter")
	c.see("99 chat to be sent", "The title counts rows")
	c.press("v")
	c.see("revealed, audited")
	c.press("d", "tab", "enter")
	c.see("No message waits")
}
