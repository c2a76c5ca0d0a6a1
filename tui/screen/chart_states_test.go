package screen

import (
	"image"
	"maps"
	"strconv"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"crowdpick/internal/model"
	"crowdpick/tui/widget"
)

var (
	north, south, west, east = image.Pt(0, -1), image.Pt(0, 1), image.Pt(-1, 0), image.Pt(1, 0)
	// bends gives the sides that a piece of line joins, and heads the ways that an arrow points.
	bends = map[rune][2]image.Point{'─': {west, east}, '┌': {south, east}, '└': {north, east}, '┘': {north, west}}
	heads = map[rune][]image.Point{'►': {east}, '◄': {west}, '▲': {north}, '▼': {south}, '↕': {north, south}}
)

// drawing is read as an operator would: from each arrowhead back along its line.
type drawing map[image.Point]rune

// stateAt gives the state that lies that way from a cell, or 0, as for a new package.
func (d drawing) stateAt(from, way image.Point) int {
	at := from.Add(way)
	if d[at] == ' ' && way.Y == 0 {
		at = at.Add(way)
	}
	state, _ := strconv.Atoi(string(d[at]))
	return state
}

func (d drawing) source(head, points image.Point) int {
	at, way := head, points.Mul(-1)
	// A head may stand on the corner of its line.
	for _, side := range []image.Point{west, east} {
		if points.X == 0 && d[head.Add(side)] == '─' {
			way = side
		}
	}
	for {
		switch next := d[at.Add(way)]; {
		case next == '▲' && way.Y < 0, next == '►' && way.X > 0: // The other head of an arrow with two.
			return d.stateAt(at.Add(way), way)
		case bends[next][0] == way.Mul(-1):
			at, way = at.Add(way), bends[next][1]
		case bends[next][1] == way.Mul(-1):
			at, way = at.Add(way), bends[next][0]
		default:
			return d.stateAt(at, way)
		}
	}
}

func holdToTable[S ~int](t *testing.T, diagram widget.Diagram, machine model.Machine[S]) {
	want := map[[2]int]bool{}
	for _, row := range machine {
		for _, from := range row.From {
			want[[2]int{int(from), int(row.To)}] = true
		}
	}
	for stride := range 7 {
		lines := diagram.Draw(func(state int) string { return strings.Repeat(strconv.Itoa(state), 6+state*stride%7) }, 60+stride*5)
		cells, got := drawing{}, map[[2]int]bool{}
		for y, line := range lines {
			for x, mark := range []rune(ansi.Strip(line)) {
				cells[image.Pt(x, y)] = mark
			}
		}
		for at, mark := range cells {
			for _, points := range heads[mark] {
				got[[2]int{cells.source(at, points), cells.stateAt(at, points)}] = true
			}
		}
		if !maps.Equal(got, want) {
			t.Errorf("the table has %v, and the drawing %v:\n%s", want, got, strings.Join(lines, "\n"))
		}
	}
}

func TestDiagramsHaveExactlyTheArrowsOfTheStateTables(t *testing.T) {
	holdToTable(t, pullDiagram, model.PullMachine)
	holdToTable(t, pushDiagram, model.PushMachine)
}
