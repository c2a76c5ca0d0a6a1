// Package keys declares every key once, with the one meaning that it has on all screens.
package keys

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/model"
)

// Key feeds the handler, the footer, the help and the : list alike.
type Key struct {
	// Names are the presses as Bubble Tea names them, and Label is how the screen writes them.
	Names []string
	Label string
	// Word is for the footer and Help for the help screen.
	Word, Help string
	// Needs is the least role that may use the key. Read-only mode turns off each key that has one.
	Needs model.Role
	// Moves marks a key that only moves about, and so stays out of the footer.
	Moves bool
}

// Matches reports whether the press is this key.
func (k *Key) Matches(press tea.KeyMsg) bool { return slices.Contains(k.Names, press.String()) }

// All lists the keys of the screens.
var All []*Key

func declare(key Key) *Key {
	if key.Names == nil {
		key.Names = []string{key.Label}
	}
	All = append(All, &key)
	return &key
}

func move(label, help string, names ...string) *Key {
	return declare(Key{Label: label, Word: help, Help: help, Names: names, Moves: true})
}

func look(label, word, help string, names ...string) *Key {
	return declare(Key{Label: label, Word: word, Help: help, Names: names})
}

func operate(label, word, help string) *Key {
	return declare(Key{Label: label, Word: word, Help: help, Needs: model.RoleOperator})
}

// The keys of the screens.
var (
	Down     = move("j ↓", "down", "j", "down")
	Up       = move("k ↑", "up", "k", "up")
	PageDown = move("pgdn ^d", "a page down", "pgdown", "ctrl+d")
	PageUp   = move("pgup ^u", "a page up", "pgup", "ctrl+u")
	Top      = move("g", "to the top", "g", "home")
	Bottom   = move("G", "to the end", "G", "end")
	Left     = move("h ←", "earlier columns", "h", "left")
	Right    = move("l →", "later columns", "l", "right")
	NextTab  = move("tab", "next screen; a digit goes to that screen")
	PrevTab  = move("shift+tab", "screen before")

	Jump    = look(":", "jump", "go to a screen or run an action, by name")
	Help    = look("?", "help", "show the keys")
	Quit    = look("q", "quit", "leave the console; picks go on")
	Refresh = look("^r", "refresh", "read the screen's data again", "ctrl+r")
	Open    = look("enter", "open", "open the row")
	Back    = look("esc", "back", "clear the marks, then the filter, then go back")
	Filter  = look("/", "filter", "keep the rows that hold a text")
	Faults  = look("!", "faults", "show only faults, or all again")
	Mark    = look("space", "mark", "mark the row; actions then apply to all marked", " ")
	MarkAll = look("*", "mark all", "mark every row that is loaded, or none")
	Copy    = look("y", "copy", "copy the code to the clipboard")
	ToRule  = look("R", "rule", "go to the package's rule")
	ToRuns  = look("L", "packages", "list the rule's packages")

	Generate = operate("m", "generate", "make a package from the rule")
	New      = operate("n", "new", "write a new rule in $EDITOR")
	Edit     = operate("e", "edit", "edit the rule in $EDITOR")
	Cancel   = operate("c", "cancel", "stop the pick, or call off its retry")
	Retry    = operate("r", "retry", "queue a failed pick again")
	Priority = operate("P", "priority", "change the priority")
	Pause    = operate("z", "pause", "pause or resume the queue")
	Download = operate("w", "download", "write the package's file to this machine (audited)")
	Reveal   = operate("v", "reveal", "show the sample unmasked (audited), or mask it again")
	Delete   = operate("d", "delete", "delete for good")
)

// The keys of dialogs, in which letters are text.
var (
	Accept  = &Key{Label: "enter", Word: "accept", Names: []string{"enter"}}
	Dismiss = &Key{Label: "esc", Word: "close", Names: []string{"esc"}}
	Next    = &Key{Label: "tab ↓", Word: "next", Names: []string{"tab", "down"}}
	Prev    = &Key{Label: "↑", Word: "previous", Names: []string{"shift+tab", "up"}}
	Choose  = &Key{Label: "← → tab", Word: "choose"}
	Clear   = &Key{Label: "^u", Word: "clear", Names: []string{"ctrl+u"}}
	// Interrupt ends the console from anywhere.
	Interrupt = &Key{Names: []string{"ctrl+c"}}
)
