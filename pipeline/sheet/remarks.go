package sheet

import (
	"bytes"
	"regexp"
	"slices"
	"unicode"
	"unicode/utf8"
)

// remark matches what exports and database clients write around a table.
var remark = regexp.MustCompile(`(?i)^(?:` +
	`\(?\d[\d,]* (?:rows?|records?)\b.*|` +
	`(?:(?:grand )?total|count|rows|records)(?: \pL+)?(?:\s*[:：=]\s*|\s+)\d[\d,.]*(?: \pL+)?|` +
	`(?:exported|generated|printed|downloaded)[ :：].*|(?:report|export|created)(?: \pL+)?\s*[:：].*|end of (?:report|file|list)|` +
	`(?:合计|总计|总数|共计?)[\s:：]*\d+\s*\p{Han}{0,3}|(?:导出|生成|制表)(?:时间|日期|人).*` +
	`)$`)

// mayBeRemark keeps the patterns off the path of each id.
func mayBeRemark(cell []byte) bool {
	return len(cell) > 0 && (cell[0] >= utf8.RuneSelf || bytes.IndexByte(cell, ' ') >= 0 || bytes.IndexByte(cell, ':') >= 0)
}

// leadingRemarks counts the rows such as "Exported,2026-03-01" with which a file begins.
func leadingRemarks(ahead []record) int {
	count := max(0, slices.IndexFunc(ahead[:min(len(ahead), maxTitleRows+1)], func(r record) bool {
		isName := func(cell []byte) bool { return isKnownName(cell) && !isPersonal(cell) || isCommonName(cell) }
		return len(r.cells) == 0 || len(r.cells) > 2 || slices.ContainsFunc(r.cells[1:], isName) ||
			r.has(surePhone.Match) && !r.has(dateOrTime.Match) || !remark.Match(bytes.Join(r.cells, []byte(" ")))
	}))
	if slices.ContainsFunc(ahead[:count], func(r record) bool { return r.has(isPersonal) && r.resembles(ahead[count:]) }) {
		return 0
	}
	return count
}

// isRemark reports whether a row is a title, a ruling or a footer. Phones and emails have a stricter check of their own.
func (r *Reader) isRemark(row *record) bool {
	if len(row.cells) > r.first+1 && len(row.cells[r.first]) == 0 {
		return !row.has(func(cell []byte) bool { return isWordy(cell) || isPlaceholder(cell) }) // Units such as $ or %.
	}
	if len(row.cells) != r.first+1 || isContact(r.Columns[0].Kind) {
		return false
	}
	cell := row.cells[r.first]
	if !mayBeRemark(cell) {
		return r.listsCodes && (isTotalLabel(cell) || !isWordy(cell) && !isPlaceholder(cell))
	}
	return remark.Match(cell) || r.listsCodes && (bytes.IndexByte(cell, ' ') >= 0 || bytes.Contains(cell, []byte("：")))
}

func isWordy(cell []byte) bool {
	return bytes.ContainsFunc(cell, func(letter rune) bool { return unicode.IsLetter(letter) || unicode.IsDigit(letter) })
}

// areCodes reports whether most of a column is ids such as 1001 or ann.lee, among which a phrase stands out.
func areCodes(column int, body []record) bool {
	codes := 0
	for _, r := range body {
		if cell := r.cell(column); !mayBeRemark(cell) && (hasDigit(cell) || bytes.ContainsAny(cell, "._")) {
			codes++
		}
	}
	return 2*codes > len(body)
}
