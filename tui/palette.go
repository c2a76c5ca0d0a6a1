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
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// destination is a screen that the palette can go to.
type destination struct {
	name, key, about string
	screen           ui.Screen
	// visit runs then on arriving, which the operator may yet decline.
	visit func(then func() tea.Cmd) tea.Cmd
}

func (r *root) destinations() (all []destination) {
	for i, tab := range r.tabs {
		all = append(all, destination{tab.Title(), strconv.Itoa(i + 1), lang.T("go to the screen"), tab, func(then func() tea.Cmd) tea.Cmd {
			return leaving(r.stack, func() tea.Cmd { return tea.Batch(r.openTab(i), then()) })
		}})
	}
	for _, place := range screen.Places(r.env) {
		// A screen that begins with a question must not ask it while it is only listed.
		dialogs := r.dialogs
		listed := place.Make()
		r.dialogs = dialogs
		all = append(all, destination{place.Name, "", place.About, listed, func(then func() tea.Cmd) tea.Cmd {
			return r.leavePlace(func() tea.Cmd { return tea.Batch(r.openPlace(place.Make()), then()) })
		}})
	}
	return all
}

func entry(label, key, note string, run func() tea.Cmd) widget.Choice {
	const keyWidth = 6
	return widget.Choice{Label: label, Also: inEnglish(label), Note: widget.Fit(key, keyWidth) + note, Run: run}
}

// inEnglish lets an entry be found by its English name in any language.
func inEnglish(label string) string {
	var words []string
	for part := range strings.SplitSeq(label, ": ") {
		words = append(words, lang.Originals(part)...)
	}
	return strings.Join(words, " ")
}

// palette lists every screen, this screen's actions, and then those of the others.
func (r *root) palette() []widget.Choice {
	var screens, here, elsewhere []widget.Choice
	listed := func(action ui.Action) bool {
		return !action.Key.Moves && action.Key != keys.Jump && r.env.Bars(action.Key) == ""
	}
	for _, action := range slices.Concat(r.screenActions(), r.frameActions()) {
		if !listed(action) {
			continue
		}
		note := helpText(action)
		if action.Why != "" {
			note = lang.F("not now: %s", action.Why)
		}
		// The rows may change while the list is open, so the key is looked up afresh.
		choice := entry(word(action), action.Key.Label, note, func() tea.Cmd { return r.runKey(action.Key) })
		choice.Also += " " + action.Key.Help + " " + helpText(action)
		here = append(here, choice)
	}
	for _, to := range r.destinations() {
		screens = append(screens, entry(to.name, to.key, to.about, func() tea.Cmd { return to.visit(func() tea.Cmd { return nil }) }))
		if to.screen.Title() == r.top().Title() {
			continue
		}
		for _, action := range onceEach(to.screen.Actions()) {
			if listed(action) && action.Key != keys.Back {
				choice := entry(fmt.Sprintf("%s: %s", to.name, word(action)), action.Key.Label, helpText(action), func() tea.Cmd {
					return to.visit(func() tea.Cmd { return r.arrive(action) })
				})
				choice.Also += " " + action.Key.Help + " " + helpText(action)
				elsewhere = append(elsewhere, choice)
			}
		}
	}
	return slices.Concat(screens, here, elsewhere)
}

// arrive runs an action that was chosen on another screen, unless it would act on a row that the operator has not seen.
func (r *root) arrive(action ui.Action) tea.Cmd {
	if r.dialog() != nil {
		return nil // The screen has begun with a question of its own.
	}
	if action.Key.Rowless {
		return r.runKey(action.Key)
	}
	r.outcome = outcome{Span: widget.Plain(lang.F("Choose a row, then press %s (%s).", action.Key.Label, word(action)))}
	return nil
}

func (r *root) jump() { r.Show(widget.NewPicker(r.env, lang.T("Jump"), r.palette(), 0)) }
