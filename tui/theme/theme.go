// Package theme holds every colour of the console. Colour only repeats what a sign or word says,
// so nothing is lost under NO_COLOR.
package theme

import (
	"github.com/charmbracelet/lipgloss"

	"crowdpick/internal/model"
)

func ink(onLight, onDark string) lipgloss.Style {
	return lipgloss.NewStyle().Foreground(lipgloss.AdaptiveColor{Light: onLight, Dark: onDark})
}

// The styles, named for what they mean.
var (
	Plain    = lipgloss.NewStyle()
	Strong   = Plain.Bold(true)
	Faint    = ink("242", "246")
	Border   = ink("249", "240")
	Accent   = ink("25", "75")
	Heading  = Accent.Bold(true)
	Good     = ink("28", "78")
	Warning  = ink("130", "214")
	Bad      = ink("160", "203")
	Selected = Strong.Background(lipgloss.AdaptiveColor{Light: "254", Dark: "237"})
)

// Status is the style of a pullStatus.
func Status(status model.PullStatus) lipgloss.Style {
	switch {
	case status.Ready():
		return Good
	case status == model.PullFail:
		return Bad
	case status == model.PullQueueing:
		return Plain
	}
	return Accent
}

// Pull is Status, softened for a failure that needs nobody.
func Pull(pkg model.Package) lipgloss.Style {
	switch {
	case pkg.PullStatus == model.PullFail && !pkg.NextRetryAt.IsZero():
		return Warning
	case pkg.PullStatus == model.PullFail && !pkg.Faulty():
		return Faint
	}
	return Status(pkg.PullStatus)
}

// PushStatus is the style of a pushStatus. blocked is true of one that is held or paused.
func PushStatus(status model.PushStatus, blocked bool) lipgloss.Style {
	switch {
	case status == model.PushNone:
		return Faint
	case status == model.PushEnded:
		return Good
	case status == model.PushFailed:
		return Bad
	case blocked:
		return Warning
	case status == model.PushScheduled:
		return Plain
	}
	return Accent
}

// Push is PushStatus, softened for a failure that needs nobody.
func Push(push model.Push) lipgloss.Style {
	if push.PushStatus == model.PushFailed && !push.Stuck() {
		return Warning
	}
	return PushStatus(push.PushStatus, push.Hold != "" || push.Paused)
}

// Outcome is the style of what a push did for a person.
func Outcome(outcome model.Outcome) lipgloss.Style {
	switch outcome {
	case model.OutcomeDelivered:
		return Good
	case model.OutcomeFailed:
		return Bad
	case model.OutcomeRejected, model.OutcomeUnknown:
		return Warning
	}
	return Faint
}

// Check gives the sign and style of a verdict.
func Check(state model.CheckState) (sign string, style lipgloss.Style) {
	switch state {
	case model.CheckOK:
		return "✓", Good
	case model.CheckWarning:
		return "!", Warning
	}
	return "✗", Bad
}
