package display

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

// Stored text cannot steer the terminal, and what is safe already is left alone.
func FuzzText(f *testing.F) {
	for _, seed := range []string{"北京", "\x1b[2J", "a\u202eb", "\x9b\xff", "a\tb\r\nc"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, safe := range append(Lines(text), Text(text)) {
			if !utf8.ValidString(safe) || strings.ContainsFunc(safe, unicode.IsControl) || strings.ContainsAny(safe, "\u202e\u2066\u2028") || Text(safe) != safe {
				t.Fatalf("got %q", safe)
			}
		}
	})
}
