package widget

import (
	"regexp"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"

	"crowdpick/internal/display"
	"crowdpick/tui/theme"
)

const labelWidth = 10

// Doc builds text that is wrapped to a width.
type Doc struct {
	Width int
	Lines []string
}

// Heading starts a section.
func (d *Doc) Heading(title, note string) {
	d.Gap()
	d.Add(Styled(theme.Heading, title), Faint("  "+note))
}

// Gap adds an empty line, unless it would be the first.
func (d *Doc) Gap() {
	if len(d.Lines) > 0 {
		d.Lines = append(d.Lines, "")
	}
}

// Add adds one line, which is cut if it is too long.
func (d *Doc) Add(spans ...Span) { d.Lines = append(d.Lines, Line(spans...)) }

// Text adds wrapped text, keeping its own line breaks.
func (d *Doc) Text(style lipgloss.Style, text string) { d.Hang("", Styled(style, text)) }

// Field adds a labelled value, unless that is empty.
func (d *Doc) Field(label string, value Span) {
	if value.Text != "" {
		d.Hang(Fit(Line(Faint(label)), max(labelWidth, ansi.StringWidth(label)+1)), value)
	}
}

// Hang adds wrapped text to the right of a drawn lead.
func (d *Doc) Hang(lead string, text Span) {
	indent := ansi.StringWidth(lead)
	width := max(d.Width-indent, 2)
	for paragraph := range strings.SplitSeq(text.Text, "\n") {
		for line := range strings.SplitSeq(wrap(display.Text(paragraph), width), "\n") {
			d.Lines = append(d.Lines, lead+text.Style.Render(line))
			lead = spaces(indent)
		}
	}
}

var commandFlag = regexp.MustCompile(`\B--[a-z][a-z-]*`)

// wrap breaks at spaces and hyphens, but not within a flag such as --readonly.
func wrap(text string, width int) string {
	const unbreakable = "\u2011"
	if strings.Contains(text, "--") && !strings.Contains(text, unbreakable) {
		joined := commandFlag.ReplaceAllStringFunc(text, func(flag string) string { return strings.ReplaceAll(flag, "-", unbreakable) })
		if joined != text {
			return strings.ReplaceAll(wrap(joined, width), unbreakable, "-")
		}
	}
	// Wrap may leave a line one cell too long at a hyphen, and Hardwrap mends that.
	return ansi.Hardwrap(ansi.Wrap(text, width, ""), width, true)
}

// Flow lays sections out in one column, or on a wide screen in two.
func Flow(width int, left, right func(*Doc)) []string {
	if width < Inner(Wide) {
		doc := Doc{Width: width}
		left(&doc)
		right(&doc)
		return doc.Lines
	}
	const gutter = 3
	first, second := Doc{Width: width/2 - gutter}, Doc{Width: width - width/2}
	left(&first)
	right(&second)
	for i, line := range first.Lines {
		first.Lines[i] = Fit(line, first.Width)
	}
	return Beside(first.Lines, width/2, second.Lines)
}
