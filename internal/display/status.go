package display

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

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

var dropWords = map[model.DropReason]string{
	model.DropDuplicate:     "duplicates",
	model.DropNoRow:         "no row",
	model.DropSharedContact: "shared contact",
	model.DropLimit:         "over the limit",
	model.DropTagged:        "in tagged packages",
	model.DropUnreadable:    "unreadable lines",
}

// Status writes a pullStatus as sign, number and word, so that it reads without colour: "◐ 2 pulling".
func Status(status model.PullStatus) string {
	return strings.TrimSpace(fmt.Sprintf("%s %d %s", pullSigns[status], status, status))
}

// Pull is a package's Status with what matters at that status: "✗ 4 failed, retry 2/3 in 2:41".
func Pull(pkg model.Package, now time.Time) string {
	status := Status(pkg.PullStatus)
	switch {
	case Submitting(pkg):
		return status + " " + Progress(*pkg.Progress, now)
	case pkg.PullStatus == model.PullQueueing && pkg.Ahead != nil && *pkg.Ahead == 0:
		return status + ", next"
	case pkg.PullStatus == model.PullQueueing && pkg.Ahead != nil:
		return status + ", " + Count(int64(*pkg.Ahead)) + " ahead"
	case pkg.PullStatus == model.PullPulling && pkg.Progress != nil:
		return status + " " + Progress(*pkg.Progress, now)
	case pkg.PullStatus != model.PullFail:
		return status
	case !pkg.NextRetryAt.IsZero():
		return fmt.Sprintf("%s, retry %d/%d in %s", status, pkg.Retries, pkg.RetryLimit, Countdown(pkg.NextRetryAt.Sub(now)))
	case pkg.FailureKind == model.FailureCancelled:
		return status + ", cancelled"
	case pkg.FailureKind == model.FailureTimeout:
		return status + ", timed out"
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
		return fmt.Sprintf("%s upload %d%%", Bar(progress.Fraction, barWidth/2), int(progress.Fraction*100))
	case progress.Stage != model.StageReading:
		return "(" + Text(string(progress.Stage)) + ")"
	case progress.Fraction <= 0:
		return Count(progress.Counts.Read) + " rows"
	}
	text := fmt.Sprintf("%s %d%%", Bar(progress.Fraction, barWidth), int(progress.Fraction*100))
	if progress.EstimatedEnd.After(now) {
		text += " " + Age(progress.EstimatedEnd.Sub(now))
	}
	return text
}

// Funnel shows how the counts add up: "read 3,550,000 − duplicates 355,000 = 3,195,000".
func Funnel(counts model.Counts) string {
	terms := []string{"read " + Count(counts.Read)}
	for _, reason := range slices.Sorted(maps.Keys(counts.Dropped)) {
		terms = append(terms, Drop(reason)+" "+Count(counts.Dropped[reason]))
	}
	text := strings.Join(terms, " − ") + " = " + Count(counts.Written)
	if len(terms) == 1 {
		text = terms[0] + ", none dropped"
	}
	if counts.KeptEmpty > 0 {
		text += " (" + Count(counts.KeptEmpty) + " with empty distinct fields)"
	}
	return text
}

// Drop names those who were dropped for a reason.
func Drop(reason model.DropReason) string {
	if word, known := dropWords[reason]; known {
		return word
	}
	return Text(string(reason))
}
