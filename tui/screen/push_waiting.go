package screen

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/charmbracelet/x/ansi"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/widget"
)

// readWaiting gives every push that is held, and then those that are scheduled, the earliest first.
func (d *desk) readWaiting(ctx context.Context, search string) ([]model.Push, error) {
	var held, scheduled []model.Push
	for _, filter := range []model.PushFilter{{Faults: true}, {PushStatus: model.PushScheduled}} {
		filter.Search, filter.Limit = search, model.MaxPageSize
		for more := true; more; more = filter.Cursor != "" {
			page, err := d.API.Pushes(ctx, filter)
			if err != nil {
				return nil, err
			}
			for _, push := range page.Items {
				if filter.Faults && push.Hold != "" {
					held = append(held, push)
				} else if !filter.Faults && push.Hold == "" {
					scheduled = append(scheduled, push)
				}
			}
			filter.Cursor = page.Next
		}
	}
	earlier := func(a, b model.Push) int {
		return cmp.Or(a.DelayedPushTime.Compare(b.DelayedPushTime), cmp.Compare(a.PushID, b.PushID))
	}
	slices.SortFunc(held, earlier)
	slices.SortFunc(scheduled, earlier)
	return append(held, scheduled...), nil
}

// axis draws times from now to end in width cells. A digit stands for several that share a cell.
func axis(times []time.Time, now, end time.Time, width int) string {
	cells := make([]int, max(width, 1))
	for _, at := range times {
		share := float64(at.Sub(now)) / float64(max(end.Sub(now), 1))
		cells[int(max(0, min(share, 1))*float64(len(cells)-1))]++
	}
	return widget.Track(cells, "◷")
}

// timeLine draws the pushes of readWaiting in a small box: the held before now, and the rest at their times.
func (d *desk) timeLine(waiting []model.Push, width int) []string {
	var times []time.Time
	for _, push := range waiting {
		if push.Hold == "" {
			times = append(times, push.DelayedPushTime)
		}
	}
	doc, held := widget.Doc{Width: widget.Inner(width)}, len(waiting)-len(times)
	lead := widget.Styled(theme.Warning, unless(held == 0, lang.F("! %s held  ", display.Count(int64(held)))))
	if len(times) == 0 {
		doc.Add(lead, widget.Faint(lang.T("and none is scheduled")))
	} else {
		end := times[len(times)-1]
		from, to := lang.T("now ├"), " "+display.Due(end, d.Now)
		doc.Add(lead, widget.Faint(from), widget.Styled(theme.Accent, axis(times, d.Now, end, doc.Width-ansi.StringWidth(lead.Text+from+to))), widget.Faint(to))
	}
	if next := slices.IndexFunc(waiting, func(push model.Push) bool { return push.Hold == "" && !push.Paused }); next >= 0 {
		push := waiting[next]
		doc.Add(widget.Faint(lang.T("Next ")), widget.Plain(display.Due(push.DelayedPushTime, d.Now)+", "+d.fromNow(push)+", "+people(push.Counts.Total)+": "+pushName(push)))
	}
	return widget.Box(lang.F("Waiting %s", display.Count(int64(len(waiting)))), widget.Faint(lang.F("%s lists them", keys.Waiting.Label)), doc.Lines, width, len(doc.Lines)+2)
}

// newWaiting lists the pushes of the time line, with every key of Pushes.
func newWaiting(d *desk) *pushes {
	spec := d.pushList(lang.T("Waiting"), model.PushFilter{})
	spec.Empty, spec.HasFaults = lang.T("No push is held or scheduled."), false
	spec.Fetch = func(ctx context.Context, query widget.Query) (pushList, error) {
		waiting, err := d.readWaiting(ctx, query.Search)
		return pushList{Items: waiting}, err
	}
	spec.Columns[3] = pushColumn{Title: lang.T("PEOPLE"), Width: 10, Right: true, Cell: func(push model.Push) widget.Span { return widget.Plain(display.Count(unsent(push.Counts))) }}
	spec.Columns = spec.Columns[:4]
	for i := range spec.Columns {
		spec.Columns[i].Sort = "" // Its order is that of the time line.
	}
	return &pushes{desk: d, List: widget.NewList(d.Env, spec)}
}
