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
	// Word is for the footer and Help for the help screen. A screen on which either would mislead gives its own.
	Word, Help string
	// Needs is the least role that may use the key. Read-only mode turns off each key that has one.
	Needs model.Role
	// Moves marks a key that only moves about, and so stays out of the footer.
	Moves bool
	// Rowless marks a key that needs no row, so that : may run it on a screen that it has only just opened.
	Rowless bool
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

func administer(label, word, help string) *Key {
	return declare(Key{Label: label, Word: word, Help: help, Needs: model.RoleAdmin, Rowless: true})
}

func rowless(key *Key) *Key {
	key.Rowless = true
	return key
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

	Jump       = look(":", "jump", "go to a screen or run an action of any screen, by name")
	Help       = look("?", "help", "show the keys")
	Quit       = look("q", "quit", "leave the console; picks and pushes go on")
	Refresh    = look("^r", "refresh", "read the screen's data again", "ctrl+r")
	Open       = look("enter", "open", "open the row")
	Back       = look("esc", "back", "clear the marks, then the filter, then go back")
	Filter     = rowless(look("/", "filter", "keep the rows that hold a text"))
	Faults     = rowless(look("!", "faults", "show only faults, or all again"))
	Sort       = rowless(look(">", "sort", "sort the list by a column"))
	Mark       = look("space", "mark", "mark the row; actions then apply to all marked, in that order", " ")
	MarkAll    = look("*", "mark all", "mark every row that is loaded, or none")
	Copy       = look("y", "copy", "copy its code or id to the clipboard")
	ToRule     = look("R", "rule", "go to its rule")
	ToRuns     = look("L", "packages", "list its packages")
	ToSchedule = look("C", "schedule", "go to the schedule that made it")
	Lineage    = look("T", "lineage", "list the packages that this one was made from, and those made from it")
	Log        = look("O", "log", "show the output of the pick's job on the cluster")
	Earlier    = look("[", "earlier", "show the log of the attempt before")
	Later      = look("]", "later", "show the log of the next attempt")
	Why        = look("I", "why", "ask why a person is, or is not, in the package (audited)")
	Preview    = look("p", "preview", "count whom the rule selects now, with masked rows and the SQL")
	Compare    = look("=", "diff", "set the strategies of two lines or channels side by side")
	History    = look("H", "history", "list the rule's versions and their differences")

	Generate = operate("m", "generate", "make a package from the rule, now")
	Operate  = operate("A", "operations", "apply an operation: cut, merge, exclude, distinct, overlap, tag, transfer, breakdown, publish")
	New      = rowless(operate("n", "new", "add one to this list"))
	Edit     = operate("e", "edit", "edit it")
	Cancel   = operate("c", "cancel", "stop the pick, or call off its retry")
	Retry    = operate("r", "retry", "queue the failed pick again")
	Priority = operate("P", "priority", "change the pick's priority")
	Pause    = operate("z", "pause", "pause or resume the queue")
	Download = operate("w", "download", "write the package's file to this machine (audited)")
	Reveal   = operate("v", "reveal", "show the rows unmasked (audited), or mask them again")
	Delete   = operate("d", "delete", "delete for good")

	Reload = declare(Key{Label: "X", Word: "reload", Help: "make the server read its config again", Needs: model.RoleAdmin})
)

// The keys of pushes.
var (
	// Push shares its letter with Preview, and so is not in All. No screen has both.
	Push     = &Key{Label: "p", Names: []string{"p"}, Word: "push", Help: "deliver the package to a channel, now or later", Needs: model.RoleOperator}
	Test     = operate("t", "test", "send the package's first rows to an address of your own")
	End      = operate("E", "end", "end the push; nobody else is sent to")
	Release  = operate("U", "release", "let a held push go")
	ToPushes = look("S", "pushes", "list its pushes")
	People   = look("D", "people", "list the push's people, each with an outcome")
	Outcome  = look("f", "outcome", "keep the people with one outcome or reason")
	Waiting  = rowless(look("W", "waiting", "list the held and scheduled pushes, in order of time"))
	SetAside = rowless(look("M", "set aside", "list the messages that could not be used"))
)

// Draft is the key of an unknown reason.
var Draft = operate("N", "draft strategy", "draft a strategy that matches the group's reasons")

// The keys of audiences.
var (
	Breakdown = look("b", "breakdown", "chart the people by a profile tag")
	Explore   = rowless(look("i", "explore", "build a condition on profile tags, with its count and chart live"))
	Tags      = rowless(look("#", "profile tags", "list the profile tags"))
)

// The keys of the Data screen.
var (
	Backup    = administer("B", "back up", "write an archive of the server's data folder to this machine (audited)")
	Check     = administer("V", "check", "verify the store, the package files and the journals")
	Retention = administer("F", "retention", "show what retention would remove now; removes nothing")
)

// The keys of the rule builder.
var (
	Save      = operate("s", "save", "save the draft")
	Add       = operate("a", "add", "add a condition to this group or element")
	Remove    = operate("x", "remove", "remove the row or the marked rows, or clear the setting")
	Undo      = operate("u", "undo", "take back the last change")
	Toggle    = operate("o", "and/or", "switch a group between and and or, or an element between UNION, INTER and DIFF")
	Bracket   = operate("(", "group", "bracket the marked rows, or this row with the one above")
	Unbracket = operate(")", "ungroup", "dissolve the group, or lift the condition out of its group")
	Raise     = operate("K", "up", "move the element or condition up")
	Lower     = operate("J", "down", "move the element or condition down")
)

// The keys of dialogs, in which letters are text.
var (
	Accept  = &Key{Label: "enter", Word: "accept", Names: []string{"enter"}}
	Dismiss = &Key{Label: "esc", Word: "close", Names: []string{"esc"}}
	Next    = &Key{Label: "tab ↓", Word: "next", Names: []string{"tab", "down"}}
	Prev    = &Key{Label: "↑", Word: "previous", Names: []string{"shift+tab", "up"}}
	Choose  = &Key{Label: "← → tab", Word: "choose"}
	Cycle   = &Key{Label: "← →", Word: "change", Names: []string{"left", "right", " "}}
	Tick    = &Key{Label: "space", Word: "tick", Names: []string{" "}}
	Clear   = &Key{Label: "^u", Word: "clear", Names: []string{"ctrl+u"}}
	// Interrupt ends the console from anywhere.
	Interrupt = &Key{Label: "^c", Help: "leave at once, also from a dialog; drops what is not saved", Names: []string{"ctrl+c"}}
)
