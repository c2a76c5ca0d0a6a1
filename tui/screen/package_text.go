package screen

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"crowdpick/internal/display"
	"crowdpick/internal/model"
	"crowdpick/tui/builder"
	"crowdpick/tui/theme"
	"crowdpick/tui/widget"
)

// eventWords turns "timedOut" into "timed out".
func eventWords(event model.Event) string {
	var words strings.Builder
	for _, letter := range event {
		if unicode.IsUpper(letter) {
			words.WriteByte(' ')
		}
		words.WriteRune(unicode.ToLower(letter))
	}
	return words.String()
}

func byWhom(by string) string { return unless(by == "" || by == model.BySystem, " by "+by) }

// describeState adds what matters at the package's status.
func (d *desk) describeState(doc *widget.Doc, pkg model.Package) {
	switch {
	case pkg.PullStatus == model.PullDistincting:
		doc.Field("Now", widget.Styled(theme.Accent, "checking "+people(pkg.PeopleNumber)+" against the tagged packages"))
	case pkg.Progress != nil:
		d.describeProgress(doc, *pkg.Progress)
	case pkg.PullStatus == model.PullQueueing:
		doc.Field("Waiting", widget.Plain(fmt.Sprintf("for %s in the queue %s", display.Age(d.Now.Sub(pkg.QueuedAt)), pkg.Queue)))
	case pkg.PullStatus == model.PullFail:
		doc.Field("Cause", widget.Styled(theme.Pull(pkg), pkg.Remark))
	case pkg.PullStatus.Ready():
		doc.Field("People", widget.Plain(display.Funnel(pkg.Counts)))
		doc.Field("Note", widget.Styled(theme.Warning, pkg.Remark))
		doc.Field("File", widget.Plain(pkg.FTPPath+", "+display.Bytes(pkg.Bytes)))
	}
	doc.Field("Cluster", widget.Plain(display.Cluster(pkg)))
}

// clusterStages explains the stages at which nothing can be counted yet.
var clusterStages = map[model.Stage]string{
	model.StageSubmitting: "submitting it to Azkaban",
	model.StageExecuting:  "executing; counts come when the job ends",
}

func onCluster(progress model.Progress) bool { return clusterStages[progress.Stage] != "" }

func (d *desk) describeProgress(doc *widget.Doc, progress model.Progress) {
	if onCluster(progress) {
		doc.Field("Now", widget.Styled(theme.Accent, clusterStages[progress.Stage]))
		return
	}
	stage := string(progress.Stage)
	if progress.Stage == model.StageReading {
		stage += " " + display.Rate(progress.RowsPerSecond) + " rows/s " + widget.Spark(d.Rates(progress.PackageCode))
	}
	if progress.EstimatedEnd.After(d.Now) {
		stage += " until about " + d.Clock(progress.EstimatedEnd)
	}
	doc.Field("Now", widget.Styled(theme.Accent, stage))
	doc.Field("So far", widget.Plain(display.Funnel(progress.Counts)))
}

func (d *desk) describeOrigin(doc *widget.Doc, pkg model.Package) {
	doc.Field("Origin", widget.Plain(unless(pkg.Origin == model.OriginRule, display.Origin(pkg))))
	doc.Field("Tags", tagsOf(pkg))
	doc.Field("Rule", widget.Plain(unless(pkg.RuleID == 0, fmt.Sprintf("%s, version %d", pkg.RuleName, pkg.RuleVersion))))
	doc.Field("Code", widget.Plain(string(pkg.PackageCode)))
	queued := unless(pkg.Queue == "", fmt.Sprintf(", priority %d, queue %s", pkg.Priority, pkg.Queue))
	doc.Field("Asked", widget.Plain(d.Clock(pkg.CreatedAt)+", for "+pkg.Operator+queued))
}

func tagsOf(pkg model.Package) widget.Span {
	return widget.Styled(theme.Accent, builder.Join(pkg.Tags))
}

func (d *desk) describeTimeline(doc *widget.Doc, pkg model.Package) {
	const statusWidth = 14
	doc.Heading("Timeline", "")
	for _, entry := range pkg.History {
		status := widget.Line(widget.Styled(theme.Status(entry.PullStatus), display.Status(entry.PullStatus)))
		lead := widget.Line(widget.Faint(d.Clock(entry.At)+"  ")) + widget.Fit(status, max(statusWidth, len(entry.PullStatus.String())+5))
		event := unless(string(entry.Event) == entry.PullStatus.String(), eventWords(entry.Event))
		text := strings.TrimSpace(event + byWhom(entry.By))
		text += unless(text == "" || entry.Remark == "", ": ") + entry.Remark
		// A failure's remark stands in full under its attempt, so here it gets one line.
		if slices.ContainsFunc(pkg.Attempts, func(attempt model.Attempt) bool { return attempt.Remark == entry.Remark }) {
			doc.Lines = append(doc.Lines, lead+widget.Line(widget.Plain(text)))
		} else {
			doc.Hang(lead, widget.Plain(text))
		}
	}
}

func (d *desk) describeAttempts(doc *widget.Doc, pkg model.Package) {
	if len(pkg.Attempts) > 0 {
		doc.Heading("Attempts", "")
	}
	for _, attempt := range pkg.Attempts {
		took := fmt.Sprintf("running for %s, times out at %s", display.Age(d.Now.Sub(attempt.StartedAt)), d.Clock(attempt.Deadline))
		if !attempt.EndedAt.IsZero() {
			took = "took " + attempt.EndedAt.Sub(attempt.StartedAt).Round(time.Millisecond).String()
		}
		where := fmt.Sprintf("slot %s/%d", pkg.Queue, attempt.Slot)
		if attempt.Execution != nil {
			where = display.Execution(*attempt.Execution)
		}
		doc.Text(theme.Plain, fmt.Sprintf("#%d %s  %s, %s", attempt.Attempt, d.Clock(attempt.StartedAt), where, took))
		if attempt.FailureKind != "" {
			doc.Hang("   ", widget.Styled(theme.Bad, "✗ "+attempt.Remark))
		}
	}
}

func describeSQL(doc *widget.Doc, pkg model.Package) {
	for _, attempt := range slices.Backward(pkg.Attempts) {
		if attempt.SQL != "" {
			doc.Heading("SQL", fmt.Sprintf("of attempt %d", attempt.Attempt))
			doc.Text(theme.Plain, attempt.SQL)
			return
		}
	}
}
