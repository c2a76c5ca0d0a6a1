package tui

import (
	"path/filepath"
	"testing"
	"time"

	"crowdpick/store"
)

func TestMessagesSetAsideAreShownAndDismissedUpToTheCursor(t *testing.T) {
	s := newSite(t, "")
	// They come only from a broker, so they are put in the store while the server is down.
	s.stop()
	records := must(store.Open(filepath.Join(s.dir, "data"), store.Options{Clock: s.clock, Location: time.UTC}))
	for _, problem := range []string{"oldest fault", "middle fault", "newest fault"} {
		check(records.SetAside(problem, "not json \x1b[2J"))
	}
	check(records.Close())
	s.start("127.0.0.1:0")

	c := s.console()
	c.see("▸ Set aside 3 messages could not be used", "result set aside")
	c.press("enter")
	c.see("▸ 3 newest fault")
	c.press("j", "enter")
	c.see("Set aside › Message 2", `Body not json \x1b[2J`)
	c.press("esc", "d")
	c.see("message 2 and all that came before", "[ Cancel ]")
	c.press("tab", "enter")
	c.see("Dismissed 2 messages", "Set aside 1 ", "newest fault")
	c.press("esc")
	c.see("1 message could", "results dismissed")
}
