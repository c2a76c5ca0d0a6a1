package screen

import (
	"maps"
	"slices"

	"github.com/charmbracelet/x/ansi"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/theme"
	"crowdpick/tui/widget"
)

// funnelStep draws the part from..to of a whole, with its size.
func funnelStep(doc *widget.Doc, whole int64, label string, from, to int64, bar widget.Span) {
	const textWidth, widestBar = 29, 48
	bar.Text = widget.Stretch(from, to, whole, bar.Text, min(doc.Width-textWidth-2, widestBar))
	doc.Add(widget.Plain(widget.Spread(label, display.Count(to-from), max(textWidth, ansi.StringWidth(label+display.Count(to-from))+1))+"  "), bar)
}

// describeFunnel draws each drop as the piece that it takes off the end of the bar above.
func describeFunnel(doc *widget.Doc, counts model.Counts) {
	doc.Heading(lang.T("Funnel"), "")
	funnelStep(doc, counts.Read, lang.T("  read"), 0, counts.Read, widget.Faint("█"))
	left := counts.Read
	for _, reason := range slices.Sorted(maps.Keys(counts.Dropped)) {
		funnelStep(doc, counts.Read, "− "+display.Drop(reason), left-counts.Dropped[reason], left, widget.Styled(theme.Warning, "▒"))
		left -= counts.Dropped[reason]
	}
	funnelStep(doc, counts.Read, lang.T("= written"), 0, counts.Written, widget.Styled(theme.Good, "█"))
}

// describeSizes draws the sizes of a rule's runs, oldest first, once there are two to compare.
func describeSizes(doc *widget.Doc, sizes []float64) {
	const height = 4
	if len(sizes) < 2 {
		return
	}
	var note string
	if before, latest := sizes[len(sizes)-2], sizes[len(sizes)-1]; before > 0 {
		note = lang.F("%+.1f%% on the run before", (latest-before)/before*100)
	}
	doc.Heading(lang.T("Size over time"), note)
	doc.Lines = append(doc.Lines, widget.Chart(sizes, display.Count(int64(slices.Max(sizes))), lang.T("oldest"), lang.T("latest"), doc.Width, height)...)
}

// lastHour gives the people picked in each minute, and the hour's totals in words.
func lastHour(minutes []model.Throughput) (picked []float64, totals string) {
	var hour model.Throughput
	for _, minute := range minutes {
		hour.Packages, hour.People, hour.Failures = hour.Packages+minute.Packages, hour.People+minute.People, hour.Failures+minute.Failures
		picked = append(picked, float64(minute.People))
	}
	return picked, lang.F("%s, %s, %s", plural(hour.Packages, "package", "packages"), people(hour.People), plural(hour.Failures, "failure", "failures"))
}

// slotGauge draws a queue's slots as taken or free, or as a bar if they are many.
func slotGauge(queue model.Queue) widget.Span {
	const most = 8
	gauge := widget.Styled(theme.Accent, widget.Stretch(0, int64(len(queue.Running)), int64(queue.Slots), "■", min(queue.Slots, most)))
	for range min(queue.Slots, most) - ansi.StringWidth(gauge.Text) {
		gauge.Text += "□"
	}
	if len(queue.Running) == 0 {
		gauge.Style = theme.Faint
	}
	return gauge
}

// busiestFirst puts the queues that are stopped first, and then those with the most work.
func busiestFirst(queues []model.Queue) []model.Queue {
	load := func(queue model.Queue) int {
		if queue.Paused || queue.Blocked != "" {
			return 1 << 30
		}
		return len(queue.Running) + queue.WaitingTotal
	}
	return slices.SortedStableFunc(slices.Values(queues), func(a, b model.Queue) int { return load(b) - load(a) })
}

// slotLines gives each queue a line.
func slotLines(queues []model.Queue) (lines []string) {
	const nameWidth, gaugeWidth = 20, 10
	for _, queue := range busiestFirst(queues) {
		state := queueState(&queue)
		state.Style = state.Style.UnsetBold()
		lines = append(lines, widget.Fit(widget.Abridge(string(queue.Queue), nameWidth-1), nameWidth)+widget.Fit(widget.Line(slotGauge(queue)), gaugeWidth)+widget.Line(state))
	}
	return lines
}

// slotLine puts all queues on one line, each with the number who wait.
func slotLine(queues []model.Queue) string {
	var spans []widget.Span
	for _, queue := range busiestFirst(queues) {
		stopped := widget.Styled(theme.Warning, unless(!queue.Paused, "‖ "))
		if queue.Blocked != "" {
			stopped = widget.Styled(theme.Bad, "✗ ")
		}
		waiting := unless(queue.WaitingTotal == 0, " +"+display.Count(int64(queue.WaitingTotal)))
		spans = append(spans, stopped, widget.Plain(string(queue.Queue)+" "), slotGauge(queue), widget.Plain(waiting+"   "))
	}
	return widget.Line(spans...)
}

// drawPolicyFunnel words the reasons of those whom no policy skipped, since their stage names none.
func drawPolicyFunnel(doc *widget.Doc, funnel model.PolicyFunnel, reasons []model.ReasonCount) {
	funnelStep(doc, funnel.People, lang.T("  people"), 0, funnel.People, widget.Faint("█"))
	for _, stage := range funnel.Stages {
		if stage.Stopped > 0 {
			funnelStep(doc, funnel.People, "− "+display.PolicyStage(stage.Stage), stage.Left, stage.Left+stage.Stopped, widget.Styled(theme.Warning, "▒"))
		}
	}
	for _, reason := range reasons {
		if reason.Outcome == model.OutcomeSkipped && model.StageOf(reason.Reason) == model.StageOther {
			doc.Hang("    ", widget.Faint(display.Count(reason.People)+" "+reason.Reason))
		}
	}
	funnelStep(doc, funnel.People, lang.T("= passed"), 0, funnel.Passed, widget.Styled(theme.Good, "█"))
}
