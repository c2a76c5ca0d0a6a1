package screen

import (
	"cmp"
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"crowdpick/internal/display"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

// overview answers "is anything wrong?".
type overview struct {
	desk      *desk
	data      *ui.Loader[model.Overview]
	attention widget.Table[concern]
}

func newOverview(d *desk) *overview {
	o := &overview{desk: d, attention: d.attentionTable()}
	o.data = ui.NewLoader(d.Env, func() ui.Work[model.Overview] { return d.API.Overview }, func() tea.Cmd {
		o.attention.Set(concerns(o.data.Value))
		return nil
	})
	return o
}

func (o *overview) Title() string             { return "Overview" }
func (o *overview) Refresh() tea.Cmd          { return o.data.Refresh() }
func (o *overview) Follows(model.Change) bool { return true }

func (o *overview) Actions() []ui.Action { return o.desk.attentionActions(&o.attention) }

func (o *overview) View(width, height int) []string {
	if !o.data.Loaded {
		return widget.Box(o.Title(), widget.Span{}, widget.Pending(o.data.Err, widget.Inner(width)), width, height)
	}
	const edges, roomForPushes = 2, 10
	workWidth := min(width/2, widget.Wide*2/3)
	health, work := o.health(widget.Inner(width-workWidth)), o.work(widget.Inner(workWidth))
	topHeight := min(max(len(health), len(work))+edges, height/2)
	var stale widget.Span
	if o.data.Err != nil {
		stale = widget.Styled(theme.Bad, "stale")
	}
	top := widget.Beside(
		widget.Box("Health", stale, health, width-workWidth, topHeight), width-workWidth,
		widget.Box("Packages", widget.Span{}, work, workWidth, topHeight))

	if counts := o.pushes(); counts != "" && height-topHeight >= roomForPushes {
		top = append(top, widget.Box("Pushes", widget.Span{}, []string{counts}, width, 1+edges)...)
	}
	height -= len(top)
	attention, attentionHeight := []string{widget.Line(widget.Styled(theme.Good, "✓ No package has failed for good, and no push is stuck."))}, 1+edges
	if rows := len(o.attention.Rows()); rows > 0 {
		attentionHeight = min(1+rows+edges, (height+edges)/2)
		attention = o.attention.View(widget.Inner(width), attentionHeight-edges)
	}
	return slices.Concat(top,
		widget.Box("Needs attention", widget.Styled(theme.Warning, o.attention.Marked()), attention, width, attentionHeight),
		widget.Box("Latest changes", widget.Span{}, o.feed(widget.Inner(width)), width, height-attentionHeight))
}

// health puts faults first and in full, so that a small window shows them.
func (o *overview) health(width int) []string {
	doc := widget.Doc{Width: width}
	rank := map[model.CheckState]int{model.CheckFailed: 0, model.CheckWarning: 1, model.CheckOK: 2}
	checks := slices.SortedStableFunc(slices.Values(o.data.Value.Health), func(a, b model.Check) int { return cmp.Compare(rank[a.State], rank[b.State]) })
	for _, check := range checks {
		sign, style := theme.Check(check.State)
		if check.State == model.CheckOK {
			doc.Add(widget.Styled(style, sign+" "), widget.Plain(check.Name), widget.Faint("  "+check.Message))
		} else {
			doc.Hang(widget.Line(widget.Styled(style, sign+" ")), widget.Styled(style, check.Name+": "+check.Message))
		}
	}
	return doc.Lines
}

func (o *overview) work(width int) []string {
	const labelWidth, countWidth = 18, 9
	doc, counts := widget.Doc{Width: width}, o.data.Value.Packages
	var total int64
	for _, n := range counts {
		total += n
	}
	for status := model.PullQueueing; status <= model.PullDistinctFinish; status++ {
		if status <= model.PullFail || counts[status] > 0 {
			style := theme.Status(status)
			if counts[status] == 0 {
				style = theme.Faint
			}
			doc.Add(widget.Styled(style, fmt.Sprintf("%-*s", labelWidth, display.Status(status))),
				widget.Plain(fmt.Sprintf("%*s ", countWidth, display.Count(counts[status]))),
				widget.Styled(style, display.Bar(float64(counts[status])/float64(total), width-labelWidth-countWidth-1)))
		}
	}
	minutes := o.data.Value.Throughput
	var hour model.Throughput
	var picked []float64
	// A narrow window draws several minutes in one cell.
	for chunk := range slices.Chunk(minutes, max(1, (len(minutes)+width-1)/width)) {
		before := hour.People
		for _, minute := range chunk {
			hour.Packages, hour.People, hour.Failures = hour.Packages+minute.Packages, hour.People+minute.People, hour.Failures+minute.Failures
		}
		picked = append(picked, float64(hour.People-before))
	}
	doc.Text(theme.Faint, fmt.Sprintf("Last hour: %s picked, %s, %s", display.Count(hour.Packages), people(hour.People), plural(hour.Failures, "failure", "failures")))
	doc.Add(widget.Styled(theme.Accent, widget.Spark(picked)))
	return doc.Lines
}

// pushes counts the pushes at each status that any is at.
func (o *overview) pushes() string {
	var spans []widget.Span
	for _, status := range []model.PushStatus{model.PushFailed, model.PushScheduled, model.PushPushing, model.PushSucceeded, model.PushEnded} {
		if n := o.data.Value.Pushes[status]; n > 0 {
			spans = append(spans, widget.Faint(unless(len(spans) == 0, " · ")), widget.Styled(theme.PushStatus(status, false), display.Count(n)+" "+status.String()))
		}
	}
	return widget.Line(spans...)
}

func (o *overview) feed(width int) []string {
	const whatWidth = 18
	doc := widget.Doc{Width: width}
	for _, change := range o.data.Value.Recent {
		what := widget.Plain(string(change.Kind) + " " + eventWords(change.Event))
		switch change.Kind {
		case model.ChangePackage:
			what = widget.Styled(theme.Status(change.PullStatus), eventWords(change.Event))
		case model.ChangePush:
			what = widget.Styled(theme.PushStatus(change.PushStatus, change.Event == model.EventHeld), "push "+pushEventWords(change.Event))
			change.Name += " → " + string(change.Channel)
		case model.ChangeSetAside:
			what = widget.Styled(theme.Warning, "result set aside")
			if change.Event == model.EventDeleted {
				what = widget.Plain("results dismissed")
			}
		}
		what.Text = fmt.Sprintf("%-*s ", whatWidth-1, what.Text)
		doc.Add(widget.Faint(o.desk.Clock(change.At)+"  "), what, widget.Plain(change.Name), widget.Faint(byWhom(change.By)+"  "+change.Remark))
	}
	if len(doc.Lines) == 0 {
		doc.Text(theme.Plain, "Nothing has happened yet. Go to Rules and press "+keys.New.Label+" to write the first rule.")
	}
	return doc.Lines
}
