package tui

import (
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/client"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
)

func TestReadOnlyAndViewerAreToldWhy(t *testing.T) {
	s := newSite(t, "")
	s.pause()
	s.generate(s.rule("vip"), "waiting")
	for why, c := range map[string]*console{
		"this console is read-only":  s.consoleAs(adminToken, Options{ReadOnly: true}),
		"it needs the operator role": s.consoleAs(viewerToken, Options{}),
	} {
		c.press("3")
		c.see("▸ waiting", "1 Overview 2 Queues [3 Packages] 4 Rules 5 Pushes 6 Schedules")
		c.miss("c cancel")
		for _, key := range []string{"c", "P", "2z", "4n"} {
			c.press(key)
			c.see("does not apply: " + why)
		}
	}
}

func TestJumpHelpAndKeysOfOtherScreens(t *testing.T) {
	s := newSite(t, "")
	c := s.consoleAs(adminToken, Options{DemoConfig: "made-up people"})
	c.see("made-up people")
	c.press(":que", "enter")
	c.see("[2 Queues]", "▸ people")
	c.press(":pause", "enter")
	c.see("‖ paused")
	c.press("m")
	c.see("m (generate) does not apply")
	c.press("?")
	c.see("z pause or resume the queue", "Queues › Help")
	c.press("esc", "tab")
	c.see("[3 Packages]", "No packages yet")
	c.send(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("1"), Paste: true})
	c.see("[3 Packages]")
}

// The harness checks the size of each frame on the way.
func TestEveryScreenFitsEveryWindow(t *testing.T) {
	s := newSite(t, "")
	rule := s.rule(strings.Repeat("北京👩‍👩‍👧 ", 20) + "\u202e")
	s.settled(rule, strings.Repeat("长", model.MaxNameLength))
	c := s.consoleAs(adminToken, Options{DemoConfig: strings.Repeat("notice ", 30)})
	for _, step := range []struct{ keys, shows string }{
		{"1", "Health"}, {"2", "0/1 slots"}, {"3", "3 picked"}, {"d", "[ Cancel ]"}, {"esc", "3 picked"}, {"enter", "Timeline"},
		{"w", "Download"}, {"esc", "Timeline"}, {"?", "Help"}, {"4", "Writes"}, {"m", "Priority"}, {"esc", "Writes"}, {"enter", "Runs"}, {":", "Jump"},
	} {
		c.press(step.keys)
		c.see(step.shows)
		for _, size := range [][2]int{{1, 1}, {minWidth, minHeight}, {81, 25}, {119, 30}, {120, 17}, {160, 48}, {80, 24}} {
			c.resize(size[0], size[1])
		}
	}
	c.resize(50, 10)
	c.see("Enlarge the window")
}

func TestRunRefusesAWrongTokenBeforeTakingTheTerminal(t *testing.T) {
	s := newSite(t, "")
	if err := Run(t.Context(), client.New(s.server.URL(), "wrong"), Options{}); model.CodeOf(err) != model.CodeUnauthorized {
		t.Errorf("got %v, want unauthorized", err)
	}
}

func TestNoKeyHasTwoMeanings(t *testing.T) {
	meanings := map[string]string{}
	for _, key := range keys.All {
		for _, name := range key.Names {
			if other, taken := meanings[name]; taken {
				t.Errorf("%q means both %q and %q", name, other, key.Help)
			}
			meanings[name] = key.Help
		}
	}
}

func TestTheDemosConfigPathIsShownWhole(t *testing.T) {
	path := "/" + strings.Repeat("folder/", 8) + "config.toml"
	c := newSite(t, "").consoleAs(adminToken, Options{DemoConfig: path})
	c.resize(120, 24)
	c.see("Demo: commands take --config " + path)
	c.resize(80, 24)
	c.see("--config " + path)
	c.resize(minWidth, 24)
	cut := minWidth - len("--config ")
	c.see("--config " + path[:cut] + "\n" + path[cut:])
}
