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

// deleteAction asks, deletes, and then leaves the screen of what is gone, if that is not nil.
func (d *desk) deleteAction(question string, work ui.Work[string], own ui.Screen) ui.Action {
	return ui.Do(keys.Delete, func() {
		d.confirm(lang.T("Delete"), question, func() tea.Cmd {
			return ui.Call(d.Env, ui.Limited(work), func(outcome string, err error) tea.Cmd {
				if err == nil && own != nil {
					d.Leave(own)
				}
				return d.Report(outcome, err)
			})
		})
	})
}
