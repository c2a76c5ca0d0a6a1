package builder

import (
	"cmp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/widget"
)

const labelWidth = 10

func (b *builder) View(width, height int) []string {
	if width < widget.Wide {
		below := 4
		if height >= 20 {
			below = max(5, height/4)
		}
		return slices.Concat(b.outline(width, height-below), b.summary(width, below))
	}
	left := width / 2
	doc := widget.Doc{Width: widget.Inner(width - left)}
	if !b.describeState(&doc) {
		describeCounts(&doc, *b.counter.preview)
		describeRows(&doc, *b.counter.preview, 0)
	}
	return widget.Beside(b.outline(left, height), left, widget.Box(lang.T("Preview"), b.counter.headline(), abridge(doc.Lines, height-2), width-left, height))
}

// summary is the preview on a narrow screen, where the counts beside the rows stand for the funnel.
func (b *builder) summary(width, height int) []string {
	doc := widget.Doc{Width: widget.Inner(width)}
	if !b.describeState(&doc) {
		shown, counts := *b.counter.preview, widget.Doc{Width: doc.Width}
		if shown.Uncounted != "" {
			counts.Text(theme.Faint, uncounted(shown))
		} else {
			counts.Add(widget.Faint(display.Funnel(shown.Counts)))
		}
		counts.Lines = abridge(counts.Lines, height-3)
		doc.Text(theme.Plain, shown.Words)
		doc.Lines = append(abridge(doc.Lines, height-2-len(counts.Lines)), counts.Lines...)
	}
	return widget.Box(lang.F("Preview (%s: rows, SQL)", keys.Preview.Label), b.counter.headline(), abridge(doc.Lines, height-2), width, height)
}

func abridge(lines []string, room int) []string {
	if room = max(room, 1); len(lines) > room {
		lines = lines[:room]
		lines[room-1] += "…"
	}
	return lines
}

// describeState says why there is no preview to show, if there is none.
func (b *builder) describeState(doc *widget.Doc) bool {
	switch refusal, at := b.fault(); {
	case b.catalog.offer.Err != nil && !b.catalog.offer.Loaded:
		doc.Text(theme.Bad, lang.F("✗ The sources could not be read: %s", b.catalog.offer.Err.Error()))
	case b.draft.Empty() && b.catalog.source(b.draft.Keys.QuotaCode).Flow != "":
		doc.Text(theme.Faint, lang.T("This source is on the cluster, so the preview has words and SQL, but no counts."))
	case b.draft.Empty():
		doc.Text(theme.Faint, lang.T("Add a condition, and the counts appear here and beside each step."))
	case b.counter.busy():
		doc.Text(theme.Faint, lang.T("Counting… You can go on editing, or save."))
	case b.counter.err == nil:
		return b.counter.preview == nil
	case at >= 0 && refusal.Code == model.CodeInvalid:
		doc.Text(theme.Faint, lang.F("No counts until the row marked ✗ is mended: %s", b.counter.err.Error()))
	case model.CodeOf(b.counter.err) == model.CodeForbidden:
		doc.Text(theme.Warning, lang.F("No counts: %s", b.counter.err.Error()))
	default:
		doc.Text(theme.Warning, lang.F("No counts, but you can still save; %s tries again. %s", keys.Preview.Label, b.counter.err.Error()))
	}
	return true
}

// outline draws the rows in view, a refusal under the row that it names, and the hint for the cursor's row.
func (b *builder) outline(width, height int) []string {
	inner := widget.Inner(width)
	hints := append(b.cautions(inner), b.hints(inner, height > 24)...)
	b.height = max(height-2-len(hints), 1)

	refusal, faulty := b.fault()
	message := widget.Doc{Width: inner}
	if faulty >= 0 {
		message.Hang(strings.Repeat(" ", labelWidth+2), widget.Styled(theme.Bad, "✗ "+strings.TrimPrefix(refusal.Message, refusal.Field+": ")))
		message.Lines = abridge(message.Lines, b.height/2)
	}
	room := b.height - len(message.Lines)
	b.top = max(0, min(b.top, b.cursor-1, len(b.rows)-room), min(b.cursor+2, len(b.rows))-room)
	var lines []string
	at := b.top
	for ; at < len(b.rows) && len(lines) < b.height; at++ {
		if lines = append(lines, b.line(at, inner, at == faulty)); at == faulty {
			lines = append(lines, message.Lines...)
		}
	}
	lines = slices.Concat(lines, make([]string, b.height))[:b.height]
	return widget.Box(b.Title(), b.note(len(b.rows)-at), append(lines, hints...), width, height)
}

// hints says what the cursor's row is for and which keys reshape it. With room for one line, a part of a condition gets the keys.
func (b *builder) hints(width int, roomy bool) []string {
	r := b.rows[b.cursor]
	var offered []widget.Span
	for _, action := range b.rowActions(r) {
		if action.Why == "" {
			offered = append(offered, widget.Styled(theme.Accent, action.Key.Label), widget.Faint(" "+cmp.Or(action.Word, lang.T(action.Key.Word))+"  "))
		}
	}
	about, line := widget.Doc{Width: width}, ansi.Truncate(widget.Line(offered...), width, "")
	about.Text(theme.Faint, r.hint)
	switch {
	case roomy:
		return append(append(about.Lines, "")[:2], line)
	case r.hint == "" || r.node != nil && r.label == "" && r.holder != nil:
		return []string{line}
	}
	return abridge(about.Lines, 1)
}

func (b *builder) note(below int) widget.Span {
	var notes []string
	if b.top > 0 {
		notes = append(notes, lang.F("↑ %d more", b.top))
	}
	if below > 0 {
		notes = append(notes, lang.F("↓ %d more", below))
	}
	if b.id != 0 {
		notes = append(notes, lang.F("version %d", b.version))
	}
	if b.saving {
		notes = append(notes, lang.T("saving…"))
	} else if b.changed() {
		notes = append(notes, lang.T("not saved"))
	}
	return widget.Faint(strings.Join(notes, " · "))
}

func (b *builder) line(at, width int, faulty bool) string {
	r := b.rows[at]
	parts := slices.Concat(spans(widget.Styled(theme.Accent, " "), widget.Plain(" "), widget.Faint(widget.Fit(r.label, labelWidth))), r.text)
	if faulty {
		parts[1] = widget.Styled(theme.Bad, "✗")
	}
	if slices.Contains(b.marked, r.node) {
		parts[1] = widget.Styled(theme.Warning, "*")
	}
	count := widget.Faint("")
	if n, known := b.counter.count(r.step); known {
		count = widget.Styled(theme.Good, "  "+display.Count(n))
	} else if b.counter.busy() && r.step.kind == model.StepElement {
		count.Text = "  …"
	}
	if at == b.cursor {
		parts[0].Text = "▸"
		for i := range parts {
			parts[i].Style = parts[i].Style.Inherit(theme.Selected)
		}
		count.Style = count.Style.Inherit(theme.Selected)
	}
	text := ansi.Truncate(widget.Line(parts...), width-ansi.StringWidth(count.Text), "…")
	count.Text = strings.Repeat(" ", width-ansi.StringWidth(text+count.Text)) + count.Text
	return text + widget.Line(count)
}
