package screen

import (
	"time"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/theme"
	"crowdpick/tui/widget"
)

const emptyAgenda = "No run or push is due."

func laneName(lane model.Lane) string {
	if lane.Channel != "" {
		return lang.F("push to %s", lane.Channel)
	}
	return lane.RuleName
}

// track dims the line, so that the marks on it stand out.
func track(counts []int) string {
	var spans []widget.Span
	for from, to := 0, 0; from < len(counts); from = to {
		for to < len(counts) && (counts[to] == 0) == (counts[from] == 0) {
			to++
		}
		span := widget.Styled(theme.Heading, widget.Track(counts[from:to], "◷"))
		if counts[from] == 0 {
			span.Style = theme.Border
		}
		spans = append(spans, span)
	}
	return widget.Line(spans...)
}

// agendaLine draws all lanes as one, an hour to a cell, and names what comes first.
func (d *desk) agendaLine(agenda []model.Lane) string {
	const hours = 24
	if len(agenda) == 0 {
		return widget.Line(widget.Faint(lang.T(emptyAgenda)))
	}
	all := make([]int, model.AgendaSteps)
	for _, lane := range agenda {
		for step, n := range lane.Due {
			all[step] += n
		}
	}
	return track(widget.Pool(all, hours)) + widget.Line(widget.Plain(" "+display.Due(agenda[0].Next, d.Now)+" "+laneName(agenda[0])))
}

// agendaLines draws the lanes under a scale of hours, in at most height lines.
func (d *desk) agendaLines(agenda []model.Lane, width, height int) []string {
	const clockLayout, tickSteps = "15:04", 12
	if len(agenda) == 0 {
		return []string{widget.Line(widget.Faint(lang.T(emptyAgenda)))}
	}
	nameWidth := width - model.AgendaSteps - len(clockLayout) - 1
	scale := []widget.Span{widget.Plain(widget.Fit("", nameWidth+len(clockLayout)+1))}
	for step := 0; step < model.AgendaSteps; step += tickSteps {
		scale = append(scale, widget.Faint(widget.Fit("╷"+d.Now.Add(time.Duration(step)*model.AgendaStep).Format(clockLayout), tickSteps)))
	}
	lines := []string{widget.Line(scale...)}
	for i, lane := range agenda {
		if left := len(agenda) - i; len(lines) == height-1 && left > 1 {
			return append(lines, widget.Line(widget.Faint(lang.F("and %d more", left))))
		}
		name := widget.Fit(widget.Abridge(laneName(lane), nameWidth-1), nameWidth)
		lines = append(lines, name+lane.Next.In(d.Now.Location()).Format(clockLayout)+" "+track(lane.Due[:]))
	}
	return lines
}
