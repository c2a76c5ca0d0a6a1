package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/internal/model"
	"crowdpick/tui/keys"
	"crowdpick/tui/theme"
	"crowdpick/tui/widget"
)

const (
	minWidth, minHeight = 60, 16
	maxOutcomeLines     = 4
	maxCallerLetters    = 12
	crumbWidth          = 40
)

func (r *root) View() string {
	if r.width == 0 {
		return ""
	}
	if r.width < minWidth || r.height < minHeight {
		doc := widget.Doc{Width: r.width}
		doc.Text(theme.Plain, lang.F("Enlarge the window to %d×%d, or press %s to quit.", minWidth, minHeight, keys.Quit.Label))
		return strings.Join(doc.Lines, "\n")
	}
	status := append(r.tour.caption(r.width), r.status()...)
	height := r.height - 2 - len(status)
	body := r.top().View(r.width, height)
	switch dialog := r.dialog().(type) {
	case nil:
		if r.lost != nil {
			body = widget.Dim(body)
		}
	case *widget.Prompt:
	default:
		body = widget.Overlay(body, dialog.View(r.width-4, height), r.width)
	}
	return strings.Join(slices.Concat([]string{r.header()}, body, status, []string{r.footer()}), "\n")
}

// header gives up the product's name, the padding of the tabs, the caller's name, the clock of one who may not act, and then the other tabs' names, as the window narrows.
func (r *root) header() string {
	marker := widget.Line(widget.Styled(theme.Good, lang.T(" ● live ")))
	if r.lost != nil {
		marker = widget.Line(widget.Styled(theme.Bad, lang.T(" ○ stale")))
	}
	who, clock := model.Shorten(r.env.Caller.Name, maxCallerLetters), r.env.Now.Format(time.TimeOnly)+" "
	least := clock
	if r.env.ReadOnly {
		least = lang.T("read-only")
	} else if r.env.Caller.Role == model.RoleViewer {
		least = lang.T("viewer")
	}
	if least != clock {
		who += " · " + least
	}
	right := widget.Line(widget.Faint(who+" · "), widget.Plain(clock))
	left := marker + " " + r.tabRow(true, " ")
	for _, fuller := range []string{widget.Line(widget.Styled(theme.Strong, " crowdpick")) + left, left, marker + r.tabRow(true, "")} {
		if ansi.StringWidth(fuller+right) < r.width {
			return widget.Spread(fuller, right, r.width)
		}
	}
	if tight := marker + r.tabRow(true, ""); ansi.StringWidth(tight+least) < r.width {
		return widget.Spread(tight, least, r.width)
	}
	return widget.Spread(marker+" "+r.tabRow(false, " "), right, r.width)
}

func (r *root) tabRow(named bool, pad string) string {
	var spans []widget.Span
	for i, tab := range r.tabs {
		switch {
		case i == r.tab() && r.place() < 0:
			spans = append(spans, widget.Plain(" "[len(pad):]), widget.Styled(theme.Heading, fmt.Sprintf("[%d %s]", i+1, tab.Title())))
		case named:
			spans = append(spans, widget.Plain(fmt.Sprintf(" %d %s%s", i+1, tab.Title(), pad)))
		default:
			spans = append(spans, widget.Plain(fmt.Sprintf(" %d ", i+1)))
		}
	}
	return widget.Line(spans...)
}

// status gives the lines below the screen: a prompt, an outcome, why the data is stale, or else the stack's trail and the notice.
func (r *root) status() []string {
	doc := widget.Doc{Width: r.width - 1}
	prompt, prompting := r.dialog().(*widget.Prompt)
	switch {
	case prompting:
		doc.Lines = []string{" " + prompt.View(r.width-2, 1)[0]}
	case r.outcome.Text != "" && (r.outcome.until.IsZero() || r.env.Now.Before(r.outcome.until)):
		doc.Hang(" ", r.outcome.Span)
	case r.lost != nil:
		doc.Add(widget.Styled(theme.Bad, lang.F(" Stale since %s, reconnecting: %s", r.env.Clock(r.lostAt), r.lost.Error())))
	default:
		text := display.Text(cmp.Or(r.tour.notice(), r.demoNotice()))
		if room := r.width - ansi.StringWidth(text) - 2; room >= 0 {
			trail := widget.Fit(widget.Line(widget.Faint(" "+r.trail(room-1))), room)
			doc.Lines = []string{trail + " " + widget.Line(widget.Styled(theme.Warning, text))}
			break
		}
		// A path is there to be copied, so it runs on from edge to edge.
		for line := range strings.SplitSeq(ansi.Hardwrap(text, r.width, true), "\n") {
			doc.Add(widget.Styled(theme.Warning, line))
		}
	}
	lines := doc.Lines[:min(len(doc.Lines), maxOutcomeLines)]
	for i, line := range lines {
		lines[i] = widget.Fit(line, r.width)
	}
	return lines
}

// demoNotice gives the path of a demo's config, with fewer words where it would not fit.
func (r *root) demoNotice() string {
	if r.demoConfig == "" {
		return ""
	}
	if full := lang.F("Demo: commands take --config %s", r.demoConfig); ansi.StringWidth(full)+2 <= r.width {
		return full
	}
	return "--config " + r.demoConfig
}

// trail names the open screens. Without room for all, it drops the first, as the last is where one is.
func (r *root) trail(width int) string {
	if len(r.stack) == 1 {
		return ""
	}
	titles := make([]string, len(r.stack))
	for i, screen := range r.stack {
		titles[i] = widget.Abridge(screen.Title(), crumbWidth)
	}
	trail := strings.Join(titles, " › ")
	for from := 1; from < len(titles) && ansi.StringWidth(trail) > width; from++ {
		trail = "… › " + strings.Join(titles[from:], " › ")
	}
	return trail
}

func hint(key *keys.Key, word string) string {
	return widget.Line(widget.Styled(theme.Accent, " "+key.Label), widget.Faint(" "+word+" "))
}

// footer shows the keys that apply, as many as fit.
func (r *root) footer() string {
	var line string
	if dialog := r.dialog(); dialog != nil {
		for _, key := range dialog.Keys() {
			line += hint(key, lang.T(key.Word))
		}
		return widget.Fit(line, r.width)
	}
	always := hint(keys.Help, lang.T(keys.Help.Word))
	for _, action := range r.screenActions() {
		if action.Why != "" || action.Key.Moves {
			continue
		}
		longer := line + hint(action.Key, word(action))
		if ansi.StringWidth(longer+always) >= r.width {
			break
		}
		line = longer
	}
	if fuller := hint(keys.Jump, lang.T(keys.Jump.Word)) + always + hint(keys.Quit, lang.T(keys.Quit.Word)); ansi.StringWidth(line+fuller) < r.width {
		always = fuller
	}
	return widget.Spread(line, always, r.width)
}
