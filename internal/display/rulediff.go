package display

import (
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"crowdpick/internal/lang"
	"crowdpick/internal/model"
)

// Change says what became of a line.
type Change string

// The changes.
const (
	Same    Change = "same"
	Removed Change = "removed"
	Added   Change = "added"
)

// DiffLine is one line of a difference. Its Text is safe for a terminal.
type DiffLine struct {
	Change Change `json:"change"`
	Text   string `json:"text"`
}

// String puts "- ", "+ " or two spaces before the text.
func (l DiffLine) String() string {
	switch l.Change {
	case Removed:
		return "- " + l.Text
	case Added:
		return "+ " + l.Text
	}
	return "  " + l.Text
}

// diffContext is how many unchanged lines are kept beside a change.
const diffContext = 3

// RuleDiff compares the RuleJSON of two rules by line. A long unchanged run is folded into one Same
// line that says how long it was. Rules that are the same give no lines.
func RuleDiff(before, after model.RuleSpec) []DiffLine {
	was, is := strings.Split(RuleJSON(before), "\n"), strings.Split(RuleJSON(after), "\n")
	edits := lcs.DiffLines(withoutCommas(was), withoutCommas(is))
	if len(edits) == 0 {
		return nil
	}
	var lines diffLines
	done := 0
	for i, edit := range edits {
		lines.fold(is[done:edit.ReplStart], min(i, 1)*diffContext, diffContext)
		lines.add(Removed, was[edit.Start:edit.End]...)
		lines.add(Added, is[edit.ReplStart:edit.ReplEnd]...)
		done = edit.ReplEnd
	}
	lines.fold(is[done:], diffContext, 0)
	return lines
}

// withoutCommas keeps a line from counting as changed because another now follows it.
func withoutCommas(lines []string) []string {
	bare := make([]string, len(lines))
	for i, line := range lines {
		bare[i] = strings.TrimSuffix(line, ",")
	}
	return bare
}

type diffLines []DiffLine

func (d *diffLines) add(change Change, texts ...string) {
	for _, text := range texts {
		*d = append(*d, DiffLine{change, text})
	}
}

// fold adds unchanged lines, of which at least the first head and the last tail are shown.
func (d *diffLines) fold(same []string, head, tail int) {
	hidden := len(same) - head - tail
	if hidden <= diffContext {
		d.add(Same, same...)
		return
	}
	d.add(Same, same[:head]...)
	d.add(Same, lang.F("… %s unchanged lines", Count(int64(hidden))))
	d.add(Same, same[head+hidden:]...)
}
