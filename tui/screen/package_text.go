package screen

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/builder"
	"crowdpick/tui/theme"
	"crowdpick/tui/widget"
)

// eventWords turns "timedOut" into "timed out".
func eventWords(event model.Event) string {
	if word := lang.T(string(event)); word != string(event) {
		return word
	}
	var words strings.Builder
	for _, letter := range event {
		if unicode.IsUpper(letter) {
			words.WriteByte(' ')
		}
		words.WriteRune(unicode.ToLower(letter))
	}
	return words.String()
}

func byWhom(by string) string { return unless(by == "" || by == model.BySystem, lang.F(" by %s", by)) }

// describeState adds what matters at the package's status.
func (d *desk) describeState(doc *widget.Doc, pkg model.Package) {
	switch {
	case pkg.PullStatus == model.PullDistincting:
		doc.Field(lang.T("Now"), widget.Styled(theme.Accent, lang.F("checking %s against the tagged packages", people(pkg.PeopleNumber))))
	case pkg.Progress != nil:
		d.describeProgress(doc, *pkg.Progress)
	case pkg.PullStatus == model.PullQueueing:
		doc.Field(lang.T("Waiting"), widget.Plain(lang.F("for %s in the queue %s", display.Age(d.Now.Sub(pkg.QueuedAt)), pkg.Queue)))
	case pkg.PullStatus == model.PullFail:
		doc.Field(lang.T("Cause"), widget.Styled(theme.Pull(pkg), pkg.Remark))
	case pkg.PullStatus.Ready():
		doc.Field(lang.T("People"), widget.Plain(display.Funnel(pkg.Counts)))
		doc.Field(lang.T("Note"), widget.Styled(theme.Warning, pkg.Remark))
		doc.Field(lang.T("File"), widget.Plain(pkg.FTPPath+", "+display.Bytes(pkg.Bytes)))
	}
	doc.Field(lang.T("Cluster"), widget.Plain(display.Cluster(pkg)))
}

// clusterStages explains the stages at which nothing can be counted yet.
func clusterStages() map[model.Stage]string {
	return map[model.Stage]string{
		model.StageSubmitting: lang.T("submitting it to Azkaban"),
		model.StageExecuting:  lang.T("executing; counts come when the job ends"),
	}
}

func onCluster(progress model.Progress) bool { return clusterStages()[progress.Stage] != "" }

func (d *desk) describeProgress(doc *widget.Doc, progress model.Progress) {
	if onCluster(progress) {
		doc.Field(lang.T("Now"), widget.Styled(theme.Accent, clusterStages()[progress.Stage]))
		return
	}
	stage := lang.T(string(progress.Stage))
	if progress.Stage == model.StageReading {
		stage += lang.F(" %s rows/s %s", display.Rate(progress.RowsPerSecond), widget.Spark(d.Rates(progress.PackageCode)))
	}
	if progress.EstimatedEnd.After(d.Now) {
		stage += lang.F(" until about %s", d.Clock(progress.EstimatedEnd))
	}
	doc.Field(lang.T("Now"), widget.Styled(theme.Accent, stage))
	doc.Field(lang.T("So far"), widget.Plain(display.Funnel(progress.Counts)))
}

func (d *desk) describeOrigin(doc *widget.Doc, pkg model.Package) {
	doc.Field(lang.T("Origin"), widget.Plain(unless(pkg.Origin == model.OriginRule, display.Origin(pkg))))
	doc.Field(lang.T("Tags"), tagsOf(pkg))
	doc.Field(lang.T("Rule"), widget.Plain(unless(pkg.RuleID == 0, lang.F("%s, version %d", pkg.RuleName, pkg.RuleVersion))))
	doc.Field(lang.T("Code"), widget.Plain(string(pkg.PackageCode)))
	queued := unless(pkg.Queue == "", lang.F(", priority %d, queue %s", pkg.Priority, pkg.Queue))
	doc.Field(lang.T("Asked"), widget.Plain(lang.F("%s, for %s%s", d.Clock(pkg.CreatedAt), pkg.Operator, queued)))
}

func tagsOf(pkg model.Package) widget.Span {
	return widget.Styled(theme.Accent, builder.Join(pkg.Tags))
}

func (d *desk) describeTimeline(doc *widget.Doc, pkg model.Package) {
	const statusWidth = 14
	doc.Heading(lang.T("Timeline"), "")
	for _, entry := range pkg.History {
		status := widget.Line(widget.Styled(theme.Status(entry.PullStatus), display.Status(entry.PullStatus)))
		lead := widget.Line(widget.Faint(d.Clock(entry.At)+"  ")) + widget.Fit(status, max(statusWidth, ansi.StringWidth(status)+1))
		event := unless(string(entry.Event) == entry.PullStatus.String(), eventWords(entry.Event))
		text := strings.TrimSpace(event + byWhom(entry.By))
		text += unless(text == "" || entry.Remark == "", ": ") + display.Decided(entry.StrategyID) + entry.Remark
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
		doc.Heading(lang.T("Attempts"), "")
	}
	for _, attempt := range pkg.Attempts {
		took := lang.F("running for %s, times out at %s", display.Age(d.Now.Sub(attempt.StartedAt)), d.Clock(attempt.Deadline))
		if !attempt.EndedAt.IsZero() {
			took = lang.F("took %s", display.Exact(attempt.EndedAt.Sub(attempt.StartedAt).Round(time.Millisecond)))
		}
		where := lang.F("slot %s/%d", pkg.Queue, attempt.Slot)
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
			doc.Heading("SQL", lang.F("of attempt %d", attempt.Attempt))
			doc.Text(theme.Plain, attempt.SQL)
			return
		}
	}
}
