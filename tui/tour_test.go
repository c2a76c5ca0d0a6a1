package tui

import "testing"

func TestATourSteersUntilTheFirstKey(t *testing.T) {
	s := newSite(t, "")
	s.settled(s.rule("vip"), "first")
	c := s.consoleAs(adminToken, Options{DemoConfig: "try.toml"})
	c.send(Scene{Caption: "One is picked.", Screen: "Packages", Inside: true, Number: 1, Of: 4})
	c.see("1/4 One is picked.", "Timeline", "Shown by 3, enter")
	c.send(Scene{Caption: "None is held.", Screen: "Waiting", Number: 2, Of: 4})
	c.see("No push is held", "Shown by :waiting")
	c.press("4")
	c.send(Scene{Caption: "Nobody waits.", Screen: "Queues", Number: 3, Of: 4})
	c.see("[4 Rules]", "3/4 Nobody waits.", "To see it, press 2")
	c.send(Scene{Caption: "The end.", Screen: "Overview", Number: 4, Of: 4})
	c.see("[4 Rules]", "The end.", "try.toml")
}
