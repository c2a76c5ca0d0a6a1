package sheet

import (
	"bytes"
	"slices"
)

// hasStrayQuote reports whether an id begins or ends with a quote, and so would match nobody.
func hasStrayQuote(value []byte) bool {
	return len(value) > 0 && len(bytes.Trim(value, `"'“”‘’`)) < len(value)
}

// joinsRows reports whether the lines of one record would each be a person but for two stray quotes:
// all have the record's number of cells, and an id or a contact in the same one.
func (t *text) joinsRows(raw []byte, cells int) bool {
	var identifies []bool
	for line := range bytes.FieldsFuncSeq(raw, func(letter rune) bool { return letter == '\r' || letter == '\n' }) {
		var found []bool
		for at := 0; at <= len(line) && len(found) <= cells; {
			end, _ := t.cellEnd(line, at)
			cell := bytes.Trim(line[at:end], `" `)
			found = append(found, isPhone(cell) || isEmail(cell) || at == 0 && hasDigit(cell) && !bytes.ContainsRune(cell, ' '))
			at = end + 1
		}
		if len(found) != cells {
			return false
		}
		for at, before := range identifies {
			found[at] = found[at] && before
		}
		identifies = found
	}
	return slices.Contains(identifies, true)
}
