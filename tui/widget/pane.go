package widget

import (
	"crowdpick/internal/lang"
	"crowdpick/tui/keys"
	"crowdpick/tui/ui"
)

// Moves gives the keys that move a position, through by. page is the number of lines in view.
func Moves(page, length int, by func(int)) []ui.Action {
	step := func(key *keys.Key, n int) ui.Action { return ui.Do(key, func() { by(n) }) }
	return []ui.Action{
		step(keys.Down, 1), step(keys.Up, -1), step(keys.PageDown, page), step(keys.PageUp, -page),
		step(keys.Top, -length), step(keys.Bottom, length),
	}
}

// Pane is a box that scrolls.
type Pane struct{ top, height, length int }

// Actions gives the keys that scroll.
func (p *Pane) Actions() []ui.Action {
	return Moves(p.height, p.length, func(n int) { p.ScrollTo(p.top + n) })
}

// ScrollTo puts a line as near the top as it can be.
func (p *Pane) ScrollTo(line int) { p.top = max(0, min(line, p.length-p.height)) }

// Tail is View for content that grows: a pane that was at its end stays there.
func (p *Pane) Tail(title string, content []string, width, height int) []string {
	if p.top >= p.length-p.height {
		p.top = len(content)
	}
	return p.View(title, content, width, height)
}

// View draws the part of content that is in view.
func (p *Pane) View(title string, content []string, width, height int) []string {
	p.height, p.length = max(height-2, 1), len(content)
	p.ScrollTo(p.top)
	var note string
	if p.length > p.height {
		note = lang.F("↑↓ %d–%d of %d", p.top+1, p.top+p.height, p.length)
	}
	return Box(title, Faint(note), content[p.top:], width, height)
}

// Page is a screen of text that does not change.
type Page struct {
	ui.Still
	Pane
	title string
	write func(*Doc)
}

// NewPage makes a Page, which is written anew for each width.
func NewPage(title string, write func(*Doc)) *Page { return &Page{title: title, write: write} }

// Title implements ui.Screen.
func (p *Page) Title() string { return p.title }

// View implements ui.Screen.
func (p *Page) View(width, height int) []string {
	doc := Doc{Width: Inner(width)}
	p.write(&doc)
	return p.Pane.View(p.title, doc.Lines, width, height)
}
