package screen

import (
	"time"

	"crowdpick/internal/display"
	"crowdpick/internal/lang"
	"crowdpick/tui/widget"
)

func textColumn[T any](title string, width, grow int, text func(T) string) widget.Column[T] {
	return widget.Column[T]{Title: title, Width: width, Grow: grow, Cell: func(row T) widget.Span { return widget.Plain(text(row)) }}
}

// agoColumn says how long ago a row's time was, if it has one.
func agoColumn[T any](d *desk, at func(T) time.Time) widget.Column[T] {
	return widget.Column[T]{Title: lang.T("AGO"), Width: 4, Right: true, Cell: func(row T) widget.Span { return d.age(at(row)) }}
}

func (d *desk) age(at time.Time) widget.Span {
	return widget.Faint(unless(at.IsZero(), display.Age(d.Now.Sub(at))))
}
