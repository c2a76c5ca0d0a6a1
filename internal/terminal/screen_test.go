package terminal

import (
	"slices"
	"testing"
)

func TestFramesAreFollowedHoweverTheyAreCut(t *testing.T) {
	const output = "\x1b[6n\x1b[?1049h\x1b[Hone\r\n\x1b[1m北京\x1b[0m\r\nthree\x1b[3;H" + "\x1b[H\n\n3\x1b[K\x1b[3;H"
	for cut := range len(output) {
		s := newScreen(3)
		reply := s.take(output[:cut]) + s.take(output[cut:])
		if want := []string{"one", "\x1b[1m北京\x1b[0m", "3"}; !slices.Equal(s.lines, want) || reply != "\x1b[1;1R" {
			t.Errorf("cut at %d: lines %q, reply %q", cut, s.lines, reply)
		}
	}
}
