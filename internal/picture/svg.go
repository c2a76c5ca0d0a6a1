package main

import (
	"fmt"
	"html"
	"image/color"
	"strings"

	"github.com/charmbracelet/x/cellbuf"
)

const cellWidth, cellHeight, margin, baseline = 9, 18, 12, 14

func hex(c color.Color) string {
	r, g, b, _ := c.RGBA()
	return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
}

// svg places every letter on its own cell, so that columns line up whatever font the reader has.
func svg(lines []string, width int) string {
	cells := cellbuf.NewBuffer(width, len(lines))
	cellbuf.SetContent(cells, strings.Join(lines, "\n"))
	var out strings.Builder
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="Menlo,'DejaVu Sans Mono',Consolas,monospace" font-size="15" fill="#dadada">`+"\n",
		width*cellWidth+2*margin, len(lines)*cellHeight+2*margin)
	out.WriteString(`<rect width="100%" height="100%" rx="8" fill="#16181d"/>` + "\n")
	for y := range lines {
		for x := 0; x < width; {
			x = writeRun(&out, cells, x, y)
		}
		out.WriteByte('\n')
	}
	return out.String() + "</svg>\n"
}

// writeRun writes the cells of one style that start at from, and gives the column after them.
func writeRun(out *strings.Builder, cells *cellbuf.Buffer, from, y int) (to int) {
	style := cells.Cell(from, y).Style
	var letters string
	var places []string
	for to = from; to < cells.Width() && cells.Cell(to, y).Style.Equal(&style); to += max(cells.Cell(to, y).Width, 1) {
		if letter := cells.Cell(to, y).Rune; letter > ' ' {
			letters, places = letters+string(letter), append(places, fmt.Sprint(margin+to*cellWidth))
		}
	}
	top := margin + y*cellHeight
	if style.Bg != nil {
		fmt.Fprintf(out, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/>`, margin+from*cellWidth, top, (to-from)*cellWidth, cellHeight, hex(style.Bg))
	}
	if letters == "" {
		return to
	}
	fmt.Fprintf(out, `<text x="%s" y="%d"`, strings.Join(places, " "), top+baseline)
	if style.Fg != nil {
		fmt.Fprintf(out, ` fill="%s"`, hex(style.Fg))
	}
	if style.Attrs&cellbuf.BoldAttr != 0 {
		out.WriteString(` font-weight="bold"`)
	}
	fmt.Fprintf(out, ">%s</text>", html.EscapeString(letters))
	return to
}
