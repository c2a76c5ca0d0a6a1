package sheet

import (
	"bytes"
	"slices"

	"crowdpick/internal/model"
)

// maxTitleRows is how many rows may stand above the header.
const maxTitleRows = 20

// top says how the first records of a file divide: titles, perhaps a header, then people.
type top struct {
	titles    int
	hasHeader bool
}

// findTop is told the wanted field, if there is one. No row that may be a person is taken for a title.
func findTop(ahead []record, wanted *Field, mode HeaderMode) top {
	if mode == HeaderNo {
		return top{}
	}
	remarks := leadingRemarks(ahead)
	found := topBelowRemarks(ahead[remarks:], wanted, mode)
	found.titles += remarks
	return found
}

func topBelowRemarks(ahead []record, wanted *Field, mode HeaderMode) top {
	width := commonest(ahead, func(r record) int { return len(r.cells) })
	if wanted != nil {
		isWanted := func(cell []byte) bool { return len(cell) > 0 && SameName(string(cell), wanted.Name) }
		if at, ok := findHeader(ahead, func(r record) bool { return r.has(isWanted) }); ok {
			return top{at, true}
		}
	}
	if !slices.ContainsFunc(ahead, func(r record) bool { return r.filled() > 1 }) {
		return topOfList(ahead, wanted, mode)
	}
	if at, ok := findHeader(ahead, isIDHeader); ok && !slices.ContainsFunc(ahead[at:], func(r record) bool { return r.filled() > 1 }) {
		return top{at, true} // Only the titles have several cells.
	}
	if at, ok := findHeader(ahead, func(r record) bool {
		return len(r.cells) >= width && r.filled() > 1 && r.has(isKnownName) && !r.has(isPersonal) && !r.has(number.Match)
	}); ok {
		return top{at, true}
	}
	if at, ok := findHeader(ahead, func(r record) bool { return len(r.cells) >= width && r.filled() > 1 }); ok {
		if mode == HeaderYes || isHeader(ahead[at], ahead[at+1:]) {
			return top{at, true}
		}
	}
	return top{0, mode == HeaderYes}
}

// mayNameList is false for a title or a placeholder that stands right above a list's first value.
func mayNameList(cell []byte) bool {
	return isKnownName(cell) || isCommonName(cell) || len(cell) > 0 && !isPlaceholder(cell) && !bytes.ContainsRune(cell, ' ')
}

func isIDHeader(r record) bool { return r.filled() == 1 && r.has(idName.Match) }

// findHeader gives the first row that fits, if all above it are titles.
func findHeader(ahead []record, fits func(record) bool) (at int, ok bool) {
	at = slices.IndexFunc(ahead[:min(len(ahead), maxTitleRows+1)], fits)
	if at < 0 {
		return 0, false
	}
	// A title of one cell may itself be the field's name.
	if next := at + 1; next < len(ahead) && ahead[at].filled() == 1 && ahead[next].filled() > 1 && fits(ahead[next]) {
		at = next
	}
	return at, !slices.ContainsFunc(ahead[:at], func(r record) bool {
		return r.has(isPersonal) || number.Match(r.cell(0)) || r.resembles(ahead[at+1:])
	})
}

func isHeader(r record, body []record) bool {
	switch {
	case r.has(isPersonal):
		return false
	case r.resembles(body):
		return !r.has(hasDigit)
	}
	return !r.has(number.Match) || r.has(isKnownName)
}

// topOfList is for a file of one column that does not begin with the wanted name.
func topOfList(ahead []record, wanted *Field, mode HeaderMode) top {
	if wanted != nil && !isContact(wanted.Kind) {
		return top{0, mode == HeaderYes}
	}
	first := slices.IndexFunc(ahead, func(r record) bool { return r.has(isPersonal) || r.has(number.Match) })
	if first > 0 && first <= maxTitleRows+1 {
		column := len(ahead[first].cells) - 1
		if wanted != nil || proposeKind("", column, ahead[first:]) != model.KindPlain {
			if wanted == nil && mode == HeaderAuto && !ahead[first-1].has(mayNameList) {
				return top{first, false}
			}
			return top{first - 1, true}
		}
	}
	// An id further down may be called like a column, so only phrases may stand above the name.
	at, ok := findHeader(ahead, func(r record) bool { return (r.has(isKnownName) || r.has(isCommonName)) && !r.has(isPersonal) })
	if ok && (isIDHeader(ahead[at]) || !slices.ContainsFunc(ahead[:at], func(r record) bool { return !r.has(mayBeRemark) })) {
		return top{at, true}
	}
	// A word above values that all have digits may name them.
	named := len(ahead) > 1 && !ahead[0].has(hasDigit) && !ahead[0].has(isPersonal) &&
		!slices.ContainsFunc(ahead[1:], func(r record) bool { return !r.has(hasDigit) })
	return top{0, named || mode == HeaderYes}
}

// commonest gives the measure that most records have; of several, the first to get that far.
func commonest(records []record, measure func(record) int) (best int) {
	counts := map[int]int{}
	for _, r := range records {
		value := measure(r)
		if counts[value]++; counts[value] > counts[best] {
			best = value
		}
	}
	return best
}
