package terminal

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// screen follows as much as Bubble Tea's renderer uses: a frame starts at home, and writes or skips whole lines.
type screen struct {
	// lines holds the last whole frame, and drawing the one under way.
	lines, drawing []string
	row            int
	// line is what has come of the present one, and rest a sequence that a read has cut in two.
	line, rest string
}

func newScreen(height int) screen {
	return screen{lines: make([]string, height), drawing: make([]string, height)}
}

// take reads output, and gives what the terminal says in reply.
func (s *screen) take(output string) (reply string) {
	for s.rest += output; s.rest != ""; {
		size := strings.IndexAny(s.rest, "\x1b\r\n")
		switch {
		case size < 0:
			size = len(s.rest)
		case size == 0:
			var state byte
			if _, _, size, state = ansi.DecodeSequence(s.rest, ansi.NormalState, nil); state != ansi.NormalState {
				return reply
			}
		}
		piece := s.rest[:size]
		s.rest, reply = s.rest[size:], reply+answers[piece]
		switch isSequence := piece[0] == ansi.ESC; {
		case piece == "\n":
			s.endLine(s.row + 1)
		case isSequence && strings.HasSuffix(piece, "H"):
			s.endLine(0)
			copy(s.lines, s.drawing)
		case piece != "\r" && (!isSequence || strings.HasSuffix(piece, "m")):
			s.line += piece
		}
	}
	return reply
}

func (s *screen) endLine(next int) {
	if s.line != "" && s.row < len(s.lines) {
		s.drawing[s.row] = s.line
	}
	s.row, s.line = next, ""
}
