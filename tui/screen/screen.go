// Package screen holds the console's screens, one model each, and the operations that they share.
package screen

import (
	"cmp"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// desk is what every screen works with. Operations hang on it, so each is the same wherever it is offered.
type desk struct {
	*ui.Env
}

// Tabs makes the screens that have a tab, in order.
func Tabs(env *ui.Env) []ui.Screen {
	d := &desk{Env: env}
	return []ui.Screen{newOverview(d), newQueues(d), newPackages(d, lang.T("Packages"), model.PackageFilter{}), newRules(d), newPushes(d), newSchedules(d, lang.T("Schedules"), model.Rule{})}
}

// plural writes "1 package" or "1,204 packages".
func plural[N int | int64](n N, one, many string) string {
	if n == 1 && lang.Current() == model.English {
		return "1 " + one
	}
	return lang.F("%s "+many, display.Count(int64(n)))
}

func people(n int64) string { return plural(n, "person", "people") }

func action(key *keys.Key, why string, run func() tea.Cmd) ui.Action {
	return ui.Action{Key: key, Why: why, Run: run}
}

// unless gives why, unless all is well.
func unless(well bool, why string) string {
	if well {
		return ""
	}
	return why
}

// barred makes the actions say why none of them applies, if why is set.
func barred(why string, actions ...ui.Action) []ui.Action {
	for i := range actions {
		actions[i].Why = cmp.Or(why, actions[i].Why)
	}
	return actions
}

// worded gives a key the word that fits its state, as "resume" for "pause".
func worded(word string, action ui.Action) ui.Action {
	action.Word = word
	return action
}

// helped gives a key the help that fits this screen.
func helped(help string, action ui.Action) ui.Action {
	action.Help = help
	return action
}

// explained gives it both.
func explained(word, help string, action ui.Action) ui.Action {
	return worded(word, helped(help, action))
}

// holding keeps the rows of a short list that the filter finds.
func holding[T any](list model.List[T], query widget.Query, text func(T) string) model.List[T] {
	list.Items = slices.DeleteFunc(list.Items, func(item T) bool { return !query.Finds(text(item)) })
	return list
}
