package tui

import "testing"

const loadsConfig = `
[loads.members]
from.source = "people"
fields = { city = "city" }
time = "03:00"

[loads.numbers]
from.source = "people"
fields = { town = "city" }
types = { town = "number" }
`

func TestALoadIsRunAndItsBadLinesAreShown(t *testing.T) {
	t.Parallel()
	c := newSite(t, loadsConfig).console()
	c.resize(80, 24)
	c.press(":Loads", "enter")
	c.see("▸ members", "people → profiles", "· never run", "every day at 03:00")
	c.press("m")
	c.see("Run the load members")
	c.press("tab", "enter")
	c.see("✓ loaded", "none dropped")
	c.press("z")
	c.see("‖ paused")
	c.press("j", "m", "tab", "enter")
	c.see("✗ failed", "load.refused")
	c.press("enter")
	c.see("Load numbers", "line 1 (key 1)", "is of type number")
}
