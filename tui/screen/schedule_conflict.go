package screen

import (
	"cmp"
	"fmt"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/widget"
)

// scheduleChanges lists what differs between two versions, one a line.
func scheduleChanges(before, after model.Schedule) string {
	var lines []string
	compare := func(label, was, is string) {
		if was != is {
			lines = append(lines, fmt.Sprintf("• %s: %s → %s", label, cmp.Or(was, lang.T("(none)")), cmp.Or(is, lang.T("(none)"))))
		}
	}
	compare(lang.T("Rule"), before.RuleName, after.RuleName)
	theirs := scheduleFields("", after.ScheduleSpec)
	for i, field := range scheduleFields("", before.ScheduleSpec) {
		compare(field.Label, field.Proposed, theirs[i].Proposed)
	}
	compare(lang.T("Pushes"), followingWords(before.Pushes, "; "), followingWords(after.Pushes, "; "))
	compare(lang.T("Operator"), before.Operator, after.Operator)
	return cmp.Or(strings.Join(lines, "\n"), lang.T("No setting differs."))
}

// settleSchedule says who changed what since the form was opened, and lets the operator go back to it or overrule them.
func (d *desk) settleSchedule(edited, latest model.Schedule, keep func(), overrule func() tea.Cmd) {
	text := lang.F("Version %d was saved by %s while you edited version %d. What you typed is kept. They changed:\n\n%s",
		latest.Version, latest.UpdatedBy, edited.Version, scheduleChanges(edited, latest))
	back := widget.Choice{Label: lang.T("Keep editing"), Run: func() tea.Cmd { keep(); return nil }}
	question := widget.NewQuestion(d.Env, lang.T("The schedule was not saved"), text, back, widget.Choice{Label: lang.T("Save over it"), Run: overrule})
	question.Dismissed = back
	d.Show(question)
}
