package screen

import (
	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/lang"
	"crowdpick/tui/keys"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// confirm asks first, under the verb that is also the answer.
func (d *desk) confirm(verb, question string, run func() tea.Cmd) {
	d.Show(widget.Confirm(d.Env, verb, question, verb, run))
}

// confirmAct is confirm for one call that words its own outcome.
func (d *desk) confirmAct(verb, question string, work ui.Work[string]) {
	d.confirm(verb, question, func() tea.Cmd { return ui.Act(d.Env, work) })
}

// deleteAction asks, deletes, and then leaves the screen of what is gone, if that is not nil.
func (d *desk) deleteAction(question string, work ui.Work[string], own ui.Screen) ui.Action {
	return ui.Do(keys.Delete, func() {
		d.confirm(lang.T("Delete"), question, func() tea.Cmd {
			return ui.Ask(d.Env, work, func(outcome string) tea.Cmd {
				if own != nil {
					d.Leave(own)
				}
				return d.Done(outcome)
			})
		})
	})
}
