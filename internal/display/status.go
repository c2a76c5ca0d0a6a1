package display

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
)

const barWidth = 10

var pullSigns = map[model.PullStatus]string{
	model.PullQueueing:       "○",
	model.PullPulling:        "◐",
	model.PullSuccess:        "✓",
	model.PullFail:           "✗",
	model.PullDistincting:    "◑",
	model.PullDistinctFinish: "✓",
}

func dropWords() map[model.DropReason]string {
	return map[model.DropReason]string{
		model.DropDuplicate:     lang.T("duplicates"),
		model.DropNoRow:         lang.T("no row"),
		model.DropSharedContact: lang.T("shared contact"),
		model.DropExpired:       lang.T("past their time"),
		model.DropUnconfirmed:   lang.T("not yet confirmed"),
		model.DropNoAddress:     lang.T("no address"),
		model.DropBadAddress:    lang.T("malformed address"),
		model.DropRejected:      lang.T("address refused"),
		model.DropLimit:         lang.T("over the limit"),
		model.DropTagged:        lang.T("in tagged packages"),
		model.DropUnreadable:    lang.T("unreadable lines"),
		model.DropRefused:       lang.T("refused"),
	}
}

// Status writes a pullStatus as sign, number and word, so that it reads without colour: "◐ 2 pulling".
func Status(status model.PullStatus) string {
	return strings.TrimSpace(pullSigns[status] + " " + numbered(status))
}

// StatusWord is the word of a pullStatus or pushStatus.
func StatusWord[S model.PullStatus | model.PushStatus](status S) string {
	_, word, _ := strings.Cut(numbered(status), " ")
	return word
}

// numbered translates number and word together, since a failed pick and a failed push differ in Chinese.
func numbered[S model.PullStatus | model.PushStatus](status S) string {
	return lang.T(fmt.Sprintf("%d %v", status, status))
}

// Pull is a package's Status with what matters at that status: "✗ 4 failed, retry 2/3 in 2:41".
func Pull(pkg model.Package, now time.Time) string {
	status := Status(pkg.PullStatus)
	switch {
	case Submitting(pkg):
		return status + " " + Progress(*pkg.Progress, now)
	case pkg.PullStatus == model.PullQueueing && pkg.Ahead != nil && *pkg.Ahead == 0:
		return lang.F("%s, next", status)
	case pkg.PullStatus == model.PullQueueing && pkg.Ahead != nil:
		return lang.F("%s, %s ahead", status, Count(int64(*pkg.Ahead)))
	case pkg.PullStatus == model.PullPulling && pkg.Progress != nil:
		return status + " " + Progress(*pkg.Progress, now)
	case pkg.PullStatus != model.PullFail:
		return status
	case !pkg.NextRetryAt.IsZero():
		return lang.F("%s, retry %d/%d in %s", status, pkg.Retries, pkg.RetryLimit, Countdown(pkg.NextRetryAt.Sub(now)))
	case pkg.FailureKind == model.FailureCancelled:
		return lang.F("%s, cancelled", status)
	case pkg.FailureKind == model.FailureTimeout:
		return lang.F("%s, timed out", status)
	}
	return status
}

// Submitting reports whether a package holds a slot of a flow, and Azkaban has yet to accept it.
func Submitting(pkg model.Package) bool {
	return pkg.PullStatus == model.PullQueueing && pkg.Progress != nil && pkg.Progress.Stage == model.StageSubmitting
}

// Progress says how far a running pick is: "███████░░░ 71% 4s". With no estimate it gives the rows read.
func Progress(progress model.Progress, now time.Time) string {
	switch {
	case progress.Stage == model.StageUploading:
		return lang.F("%s upload %d%%", Bar(progress.Fraction, barWidth/2), int(progress.Fraction*100))
	case progress.Stage != model.StageReading:
		return "(" + Text(lang.T(string(progress.Stage))) + ")"
	case progress.Fraction <= 0:
		return lang.F("%s rows", Count(progress.Counts.Read))
	}
	text := fmt.Sprintf("%s %d%%", Bar(progress.Fraction, barWidth), int(progress.Fraction*100))
	if progress.EstimatedEnd.After(now) {
		text += " " + Age(progress.EstimatedEnd.Sub(now))
	}
	return text
}

// Funnel shows how the counts add up: "read 3,550,000 − duplicates 355,000 = 3,195,000".
func Funnel(counts model.Counts) string {
	terms := []string{lang.F("read %s", Count(counts.Read))}
	for _, reason := range slices.Sorted(maps.Keys(counts.Dropped)) {
		terms = append(terms, Drop(reason)+" "+Count(counts.Dropped[reason]))
	}
	text := strings.Join(terms, " − ") + " = " + Count(counts.Written)
	if len(terms) == 1 {
		text = lang.F("%s, none dropped", terms[0])
	}
	if counts.KeptEmpty > 0 {
		text += lang.F(" (%s with empty distinct fields)", Count(counts.KeptEmpty))
	}
	return text
}

// Drop names those who were dropped for a reason.
func Drop(reason model.DropReason) string {
	if word, known := dropWords()[reason]; known {
		return word
	}
	return Text(string(reason))
}
