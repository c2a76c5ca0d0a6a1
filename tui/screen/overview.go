package screen

import (
	"cmp"
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/ui"
	"crowdpick/tui/widget"
)

const (
	// From this size of its body, the Overview stands in two columns, with charts in place of single lines.
	roomyWidth, roomyHeight = 150, 32
	boxEdges                = 2
)

type overviewData struct {
	model.Overview
	queues []model.Queue
}

// overview answers "is anything wrong?".
type overview struct {
	desk      *desk
	data      *ui.Loader[overviewData]
	attention widget.Table[concern]
}

func newOverview(d *desk) *overview {
	fetch := func(ctx context.Context) (overviewData, error) {
		state, err := d.API.Overview(ctx)
		if err != nil {
			return overviewData{}, err
		}
		queues, err := d.API.Queues(ctx, model.QueueFilter{Limit: 1})
		return overviewData{state, queues.Items}, err
	}
	o := &overview{desk: d, attention: d.attentionTable()}
	o.data = ui.NewLoader(d.Env, func() ui.Work[overviewData] { return fetch }, func() tea.Cmd {
		o.attention.Set(d.concerns(o.data.Value.Overview))
		return nil
	})
	return o
}

func (o *overview) Title() string             { return lang.T("Overview") }
func (o *overview) Refresh() tea.Cmd          { return o.data.Refresh() }
func (o *overview) Follows(model.Change) bool { return true }

func (o *overview) Actions() []ui.Action { return o.desk.attentionActions(&o.attention) }

func (o *overview) View(width, height int) []string {
	switch {
	case !o.data.Loaded:
		return widget.Box(o.Title(), widget.Span{}, widget.Pending(o.data.Err, widget.Inner(width)), width, height)
	case width >= roomyWidth && height >= roomyHeight:
		return o.roomy(width, height)
	}
	return o.compact(width, height)
}

// panel is a box of so many lines of content.
func panel(title, note string, content []string, width, lines int) []string {
	return widget.Box(title, widget.Faint(note), content, width, lines+boxEdges)
}

// compact stacks the parts, and leaves out from the end those for which there is no room.
func (o *overview) compact(width, height int) []string {
	data, inner := o.data.Value, widget.Inner(width)
	lines := o.attentionPanel(width, max(3, height/4))
	for _, part := range []struct {
		title   string
		content []string
	}{{lang.T("Packages"), pullStates(data.Packages, inner)}, {lang.T("Pushes"), pushStates(data.Pushes, inner)}, {lang.T("Now"), o.digest(inner)}} {
		if len(lines)+len(part.content) < height {
			lines = widget.Stack(lines, panel(part.title, "", part.content, width, len(part.content)))
		}
	}
	if left := height - len(lines) - 1; left > 0 {
		return widget.Stack(lines, panel(lang.T("Latest changes"), "", o.feed(inner, left), width, left))
	}
	if len(lines) < height {
		lines = slices.Insert(lines, len(lines)-1, panel("", "", nil, width, 1)[1])
	}
	return lines
}

func (o *overview) roomy(width, height int) []string {
	data, half := o.data.Value, width/2
	left, right := widget.Inner(half), widget.Inner(width-half)
	lines := o.attentionPanel(width, height/5)
	pair := func(rows int, title, note string, content []string, rightTitle string, rightContent []string) {
		lines = append(lines, widget.Beside(panel(title, note, content, half, rows), half, panel(rightTitle, "", rightContent, width-half, rows))...)
	}
	// The empty line brings the two main paths level.
	pair(len(pushDiagram), lang.T("Packages"), "", slices.Concat([]string{""}, pullStates(data.Packages, left)), lang.T("Pushes"), pushStates(data.Pushes, right))

	const axisLines = 2
	rows := height / 6
	picked, totals := lastHour(data.Throughput)
	peak := display.Rate(slices.Max(append(picked, 0)))
	pair(rows, lang.T("People picked a minute"), totals, widget.Chart(picked, peak, lang.T("an hour ago"), lang.T("now"), left, rows-axisLines),
		lang.T("Next 24 hours"), o.desk.agendaLines(data.Agenda, right, rows))

	slots, health := slotLines(data.queues), o.health(right)
	pair(min(max(len(slots), len(health)), rows), lang.T("Slots"), "", slots, lang.T("Health"), health)
	rows = height - len(lines) - boxEdges
	return append(lines, panel(lang.T("Latest changes"), "", o.feed(widget.Inner(width), rows), width, rows)...)
}

// attentionPanel shows up to so many rows. They explain themselves, so the table's header is left out.
func (o *overview) attentionPanel(width, most int) []string {
	note := widget.Styled(theme.Warning, o.attention.Marked())
	verdict := widget.Styled(theme.Good, lang.T("✓ No package has failed for good, nothing is overdue, and no push is stuck."))
	if o.data.Err != nil || o.desk.Away {
		note, verdict = widget.Styled(theme.Bad, lang.T("stale")), widget.Styled(theme.Warning, lang.T("? Not known until the server answers again."))
	}
	title, content := lang.T("Needs attention"), []string{widget.Line(verdict)}
	if rows := len(o.attention.Rows()); rows > 0 {
		title, content = lang.F("Needs attention %d", rows), o.attention.View(widget.Inner(width), 1+min(rows, most))[1:]
		content = append(content, o.wholeCause(content, widget.Inner(width))...)
	}
	return widget.Box(title, note, content, width, len(content)+boxEdges)
}

// wholeCause writes out the cause under the cursor, if its row had no room for it.
func (o *overview) wholeCause(rows []string, width int) []string {
	const mostLines = 3
	current, _ := o.attention.Current()
	if strings.Contains(ansi.Strip(strings.Join(rows, "")), display.Text(current.cause)) {
		return nil
	}
	doc := widget.Doc{Width: width - 1}
	doc.Hang("  └ ", widget.Plain(current.cause))
	if len(doc.Lines) > mostLines {
		doc.Lines[mostLines-1] += "…"
	}
	return doc.Lines[:min(len(doc.Lines), mostLines)]
}

// digest gives one line each to what a roomy screen gives a box.
func (o *overview) digest(width int) []string {
	const labelWidth, sparkCells = 11, 20
	data := o.data.Value
	picked, totals := lastHour(data.Throughput)
	line := func(label, drawn string) string {
		return widget.Fit(widget.Fit(widget.Line(widget.Faint(label)), labelWidth)+drawn, width)
	}
	return []string{
		line(lang.T("Health"), strings.Join(o.checks(), "  ")),
		line(lang.T("Slots"), slotLine(data.queues)),
		line(lang.T("Last hour"), widget.Line(widget.Styled(theme.Accent, widget.Spark(widget.Pool(picked, sparkCells))), widget.Plain(" "+totals))),
		line(lang.T("Next 24 h"), o.desk.agendaLine(data.Agenda)),
	}
}

// checks sums up the verdicts, and then names each, faults first. Their causes stand under attention.
func (o *overview) checks() []string {
	rank := map[model.CheckState]int{model.CheckFailed: 0, model.CheckWarning: 1, model.CheckOK: 2}
	checks := slices.SortedStableFunc(slices.Values(o.data.Value.Health), func(a, b model.Check) int { return cmp.Compare(rank[a.State], rank[b.State]) })
	var drawn []string
	well := 0
	for _, check := range checks {
		if check.State == model.CheckOK {
			well++
		}
		sign, style := theme.Check(check.State)
		drawn = append(drawn, widget.Line(widget.Styled(style, sign+" "), widget.Plain(check.Name)))
	}
	return slices.Insert(drawn, 0, widget.Line(widget.Styled(theme.Strong, lang.F("%d of %d well", well, len(checks)))))
}

// health lays the checks out in columns.
func (o *overview) health(width int) (lines []string) {
	const columns = 3
	for row := range slices.Chunk(o.checks(), columns) {
		var line strings.Builder
		for _, check := range row {
			line.WriteString(widget.Fit(check, width/columns-1) + " ")
		}
		lines = append(lines, line.String())
	}
	return lines
}

func (o *overview) feed(width, height int) []string {
	const whatWidth = 20
	doc := widget.Doc{Width: width}
	for _, change := range o.data.Value.Recent[:min(len(o.data.Value.Recent), height)] {
		what := widget.Plain(lang.T(string(change.Kind)) + " " + eventWords(change.Event))
		switch change.Kind {
		case model.ChangePackage:
			what = widget.Styled(theme.Status(change.PullStatus), eventWords(change.Event))
		case model.ChangePush:
			what = widget.Styled(theme.PushStatus(change.PushStatus, change.Event == model.EventHeld), lang.F("push %s", pushEventWords(change.Event)))
			change.Name += " → " + string(change.Channel)
		case model.ChangeLoad:
			what = widget.Plain(lang.F("load %s", eventWords(change.Event)))
		case model.ChangeSetAside:
			what = widget.Styled(theme.Warning, lang.T("result set aside"))
			if change.Event == model.EventDeleted {
				what = widget.Plain(lang.T("results dismissed"))
			}
		}
		what.Text = widget.Fit(what.Text, max(whatWidth, ansi.StringWidth(what.Text)+1))
		doc.Add(widget.Faint(o.desk.Clock(change.At)+"  "), what, widget.Plain(change.Name), widget.Faint(byWhom(change.By)+"  "+change.Remark))
	}
	if len(doc.Lines) == 0 {
		doc.Text(theme.Plain, lang.F("Nothing has happened yet. Go to Rules and press %s to write the first rule.", keys.New.Label))
	}
	return doc.Lines
}

// Click implements ui.Clickable. The table has no header to be found by, so its rows are counted from the panel's title.
func (o *overview) Click(window []string, _, y int) (tea.Cmd, bool) {
	title := lang.F("Needs attention %d", len(o.attention.Rows()))
	top := slices.IndexFunc(window, func(line string) bool { return strings.Contains(line, title) })
	return nil, top >= 0 && o.attention.ClickLine(y-top)
}
