package widget

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"crowdpick/tui/theme"
)

func names(rows ...string) *Table[string] {
	table := &Table[string]{ID: func(row string) string { return row }, Columns: []Column[string]{
		{Title: "NAME", Width: 6, Grow: 1, Cell: Plain},
		{Title: "EXTRA", Width: 20, Extra: true, Cell: Plain},
		{Title: "N", Width: 2, Right: true, Cell: func(string) Span { return Plain("7") }},
	}}
	table.Set(rows)
	return table
}

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if text := ansi.Strip(strings.Join(got, "\n")); text != strings.Join(want, "\n") {
		t.Errorf("got\n%s\nwant\n%s", text, strings.Join(want, "\n"))
	}
}

func TestColumnsAlignAndControlCharactersAreShown(t *testing.T) {
	expect(t, names("plain", "北京", "🎉 x", "北京上海广州", "a\x1b[H").View(14, 9),
		"  NAME       N",
		"▸ plain      7",
		"  北京       7",
		"  🎉 x       7",
		"  北京上…    7",
		`  a\x1b[H    7`)
}

func TestCursorAndMarksStayOnTheirItems(t *testing.T) {
	table := names("a", "b", "c")
	table.toggle()
	table.toggle()
	table.Set([]string{"new", "c", "b"})
	expect(t, table.View(14, 9), "  NAME       N", "  new        7", "▸ c          7", " *b          7")
	table.Set([]string{"a", "c", "b"})
	if got := table.Targets(); !slices.Equal(got, []string{"b"}) {
		t.Errorf("the targets are %q; the mark on a row that left should be gone", got)
	}
}

func TestNamesKeepTheirEnds(t *testing.T) {
	expect(t, []string{Abridge("short", 12), Abridge("Everyone with a mobile #2", 12), Abridge("北京上海广州深圳", 9)}, "short", "Everyon…e #2", "北京…深圳")
}

func TestOverlayCutsWideLettersCleanly(t *testing.T) {
	expect(t, Overlay([]string{"北京上海广州"}, []string{"[]"}, 12), "北京 [] 广州")
}

func TestGridShowsTheColumnsThatFit(t *testing.T) {
	lines, shown := Grid([]string{"id", "name", "mobile"}, [][]string{{"1", "张三丰", "138"}, {"22", "a\nb", "139"}}, 12)
	expect(t, lines, "id  name  ", "1   张三丰", `22  a\nb  `)
	if shown != 2 {
		t.Errorf("%d columns shown, want 2", shown)
	}
}

func TestAnyTextFitsAnyBoxAndWrapsWithoutLoss(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "word", " ", "-", "北", "🎉", "👩‍👩‍👧", "\x1b[2J", "\r", "\t", "\u202e", "\xff"})
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 0, 40).Draw(t, "text"), "")
		width, height := rapid.IntRange(8, 60).Draw(t, "width"), rapid.IntRange(2, 9).Draw(t, "height")
		doc := Doc{Width: Inner(width)}
		doc.Text(theme.Plain, text)
		letters := func(text string) string { return strings.ReplaceAll(ansi.Strip(text), " ", "") }
		if got, want := letters(strings.Join(doc.Lines, "")), letters(Line(Plain(text))); got != want {
			t.Fatalf("wrapped to %q, want %q", got, want)
		}
		if slices.ContainsFunc(doc.Lines, func(line string) bool { return ansi.StringWidth(line) > doc.Width }) {
			t.Fatalf("a line of %q is wider than %d", doc.Lines, doc.Width)
		}
		box := Box(text, Plain(text), append(names(text).View(Inner(width), 2), doc.Lines...), width, height)
		for _, line := range box {
			if len(box) != height || ansi.StringWidth(line) != width || strings.ContainsAny(line, "\r\t\u202e") || strings.Contains(line, "\x1b[2J") {
				t.Fatalf("%d lines hold %q, %d wide", len(box), line, ansi.StringWidth(line))
			}
		}
	})
}

func TestAFlagIsNotSplit(t *testing.T) {
	for width := 12; width < 30; width++ {
		if got := wrap("start it without --read-only, please", width); !strings.Contains(got, "--read-only") {
			t.Errorf("at %d: %q", width, got)
		}
	}
}
