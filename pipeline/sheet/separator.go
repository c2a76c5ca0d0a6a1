package sheet

import "regexp"

var separatorLine = regexp.MustCompile(`^(?i)"?sep=([\t,;|:])"?[\t,;]*(?:\r\n|\r|\n|$)`)

// chooseSeparators obeys Excel's sep= line, or takes the separator that cuts the most lines alike.
// A tie goes to the one that is rarer inside values.
func (t *text) chooseSeparators() string {
	if found := separatorLine.FindSubmatch(t.rest); found != nil {
		t.rest, t.line = t.rest[len(found[0]):], t.line+1
		return string(found[1])
	}
	// In a bare list a tab is padding, and either of these shows a line with more than one value.
	best, most := ",;", 0
	for _, candidate := range []string{"\t", ";", ","} {
		if alike := t.linesCutAlike(candidate); alike > most {
			best, most = candidate, alike
		}
	}
	return best
}

// linesCutAlike is 0 if the separator never stands between two values.
func (t *text) linesCutAlike(separator string) int {
	trial := text{rest: t.rest, ended: true}
	trial.separateBy(separator)
	widths, most, separates := map[int]int{}, 0, false
	for range aheadRows {
		r, err := trial.next()
		if err != nil {
			break
		}
		if r.fault == nil && r.written > 1 {
			widths[r.written]++
			most, separates = max(most, widths[r.written]), separates || r.filled() > 1
		}
	}
	if !separates {
		return 0
	}
	return most
}
