package tui

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/lang"
	"crowdpick/tui/keys"
	"crowdpick/tui/screen"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// Scene is one step of a tour: a caption, and the screen that shows what it says.
type Scene struct {
	// Caption and Screen, a name under :, are in English. The console translates them.
	Caption, Screen string
	// Row is the id of the row to put the cursor on, if not the first. Inside opens that row.
	Row    string
	Inside bool
	// Number counts from 1 to Of.
	Number, Of int
}

// captionCells is the room kept for every caption, so that the screen does not jump between scenes.
const captionCells = 150

// tour goes from screen to screen until the operator presses a key. The captions go on to the end.
type tour struct {
	scenes <-chan Scene
	scene  Scene
	// way is the keys that lead to the scene.
	way string
	// steers is true until the first key, and opening while the scene's row has yet to arrive.
	steers, opening bool
}

func (t *tour) listen() tea.Cmd {
	scenes := t.scenes
	if scenes == nil {
		return nil
	}
	return func() tea.Msg {
		if scene, open := <-scenes; open {
			return scene
		}
		return nil
	}
}

// yield leaves the console to the operator. The last caption has then been read.
func (t *tour) yield() {
	if t.steers, t.opening = false, false; t.scene.Number == t.scene.Of {
		t.scene = Scene{}
	}
}

func (r *root) play(scene Scene) tea.Cmd {
	t, name := &r.tour, lang.T(scene.Screen)
	t.scene, t.opening = scene, t.steers && scene.Inside
	tab := slices.IndexFunc(r.tabs, func(tab ui.Screen) bool { return tab.Title() == name })
	if t.way = strconv.Itoa(tab + 1); tab < 0 {
		t.way = keys.Jump.Label + strings.ToLower(scene.Screen)
	}
	if scene.Inside {
		t.way += ", " + keys.Open.Label
	}
	if !t.steers {
		return nil
	}
	// Made anew, so that the cursor is on the newest row.
	r.tabs = screen.Tabs(r.env)
	for _, place := range screen.Places(r.env) {
		if tab < 0 && place.Name == name {
			r.stack = []ui.Screen{r.tabs[0]}
			shown := place.Make()
			if list, ok := shown.(interface{ Seek(id string) }); ok {
				list.Seek(scene.Row)
			}
			return r.openPlace(shown)
		}
	}
	return r.openTab(max(tab, 0))
}

// enterScene opens the row of a scene that is Inside one, once that is there.
func (r *root) enterScene() tea.Cmd {
	if !r.tour.opening {
		return nil
	}
	for _, action := range r.screenActions() {
		if action.Key == keys.Open && action.Why == "" {
			r.tour.opening = false
			return action.Run()
		}
	}
	return nil
}

func (t *tour) caption(width int) []string {
	if t.scene.Caption == "" {
		return nil
	}
	doc := widget.Doc{Width: width - 1}
	lead := widget.Line(widget.Styled(theme.Heading, fmt.Sprintf(" ▶ %d/%d ", t.scene.Number, t.scene.Of)))
	doc.Hang(lead, widget.Styled(theme.Strong, lang.T(t.scene.Caption)))
	lines := make([]string, max(len(doc.Lines), (captionCells+width-1)/width))
	copy(lines, doc.Lines)
	for i, line := range lines {
		lines[i] = widget.Fit(line, width)
	}
	return lines
}

// notice says which keys show the scene, or is empty once the tour is over.
func (t *tour) notice() string {
	switch {
	case t.scene.Number == t.scene.Of:
		return ""
	case t.steers:
		return lang.F("Shown by %s · any key lets you explore", t.way)
	}
	return lang.F("To see it, press %s", t.way)
}
