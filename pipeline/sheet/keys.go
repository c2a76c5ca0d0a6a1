package sheet

import (
	"regexp"
	"slices"
	"strconv"

	"crowdpick/internal/model"
)

var (
	personID = regexp.MustCompile(`^(?:(?:u|uu|user|customer|member|client|person|subscriber)id|(?:用户|客户|会员)(?:id|编号))$`)
	// sharedName marks the phone or email of a place or of staff, which many people have in common.
	sharedName = regexp.MustCompile(`(?i)store|shop|branch|office|company|agent|manager|sales|门店|公司|经理`)
	// notACode is a space, or the punctuation of an amount.
	notACode = regexp.MustCompile(`\s|\d[.,]\d`)
)

// Repeats says when a column that holds a value twice may still be the key.
type Repeats int

// The rules for repeats.
const (
	// RepeatsFreely is for a column that is known to stand for the person.
	RepeatsFreely Repeats = iota
	// RepeatsInCopies allows only rows that are the same throughout.
	RepeatsInCopies
	RepeatsNever
)

// Candidate is a column that may be the key, if the whole file keeps to its rule.
type Candidate struct {
	At      int
	Repeats Repeats
}

// proposeKeys gives the candidates, best first.
func proposeKeys(columns []model.Column, first int, body []record) (keys []Candidate) {
	if len(columns) == 1 {
		return []Candidate{{}}
	}
	body = slices.DeleteFunc(slices.Clone(body), func(r record) bool { return r.written < first+len(columns) || r.fault != nil })
	looks := make([]keyLook, len(columns))
	for at, column := range columns {
		looks[at] = lookAtColumn(column, first+at, body)
	}
	for _, rank := range []struct {
		repeats Repeats
		fits    func(at int, c keyLook) bool
	}{
		{RepeatsFreely, func(_ int, c keyLook) bool { return c.full && personID.MatchString(c.folded) }},
		{RepeatsInCopies, func(_ int, c keyLook) bool { return c.full && c.folded == "id" && !c.countsRows }},
		{RepeatsFreely, func(_ int, c keyLook) bool { return c.mostlyFull && c.own == model.KindPhone }},
		{RepeatsFreely, func(_ int, c keyLook) bool { return c.mostlyFull && c.own == model.KindEmail }},
		{RepeatsFreely, func(_ int, c keyLook) bool { return c.mostlyFull && personID.MatchString(c.folded) }},
		{RepeatsInCopies, func(_ int, c keyLook) bool { return c.full && c.folded == "id" }},
		{RepeatsNever, func(_ int, c keyLook) bool { return c.full && c.distinct && c.namedAsID && !c.countsRows }},
		{RepeatsNever, func(at int, c keyLook) bool { return at == 0 && c.full && c.distinct && c.codes && !c.countsRows }},
	} {
		for at, look := range looks {
			if rank.fits(at, look) && !slices.ContainsFunc(keys, func(key Candidate) bool { return key.At == at }) {
				keys = append(keys, Candidate{at, rank.repeats})
			}
		}
	}
	return keys
}

// keyLook is what the look-ahead shows of a column.
type keyLook struct {
	folded string
	// own is the column's kind, unless its name says that people share it.
	own                                                      model.FieldKind
	namedAsID, full, mostlyFull, distinct, codes, countsRows bool
}

func lookAtColumn(column model.Column, at int, body []record) keyLook {
	look := keyLook{folded: FoldName(column.Name), namedAsID: idName.MatchString(column.Name), codes: true}
	if !sharedName.MatchString(column.Name) {
		look.own = column.Kind
	}
	seen, filled, steps, last := map[string]bool{}, 0, 0, 0
	for _, r := range body {
		cell := r.cell(at)
		if len(cell) > 0 && (!isContact(column.Kind) || !isPlaceholder(cell)) {
			filled++
		}
		seen[string(cell)] = true
		look.codes = look.codes && hasDigit(cell) && !notACode.Match(cell) && !dateOrTime.Match(cell)
		if count, err := strconv.Atoi(string(cell)); err == nil && (count == last+1 || count == 0 && steps == 0) {
			steps, last = steps+1, count
		} else if err == nil && steps > 0 {
			last = count // Rows were deleted here, or another file was joined on.
		}
	}
	look.full, look.mostlyFull, look.distinct = filled == len(body), 2*filled >= len(body), len(seen) == len(body)
	look.countsRows = steps > 1 && 2*steps > len(body)
	return look
}
