package sheet

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"crowdpick/internal/model"
)

// These judge the look-ahead only, so they may be slow.
var (
	phoneName  = regexp.MustCompile(`(?i)phone|mobile|msisdn|(?:^|[^a-z])(?:tel|cell)(?:$|[^a-z])|手机|电话`)
	emailName  = regexp.MustCompile(`(?i)email|(?:^|[^a-z])mail|(?-i:Mail)|邮箱|邮件`)
	idName     = regexp.MustCompile(`(?i:(?:^|[^a-z])(?:id|uid|uuid|key|userid)$)|[a-z]I[dD]$|编号$`)
	dateOrTime = regexp.MustCompile(`\b(?:(?:19|20)\d\d[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:19|20)\d\d|\d\d?:\d\d(?::\d\d)?)\b`)
	number     = regexp.MustCompile(`^[-+]?\d[\d.,]*$`)
	// groupedNumber is a long number with the thousands separators of a spreadsheet.
	groupedNumber = regexp.MustCompile(`^\d{1,3}(?:[.,]\d{3}){2,}$`)
	// surePhone is a Chinese mobile, or has a prefix or punctuation that an id would not have.
	surePhone = regexp.MustCompile(`^(?:(?:86)?1[3-9]\d{9}|(?:\(?\+|00[1-9]).{8,}|0[1-9]\d{8,10}|\(?\d{2,4}\D+\d{3,4}\D*\d{4})$`)
	// severalPhones and severalEmails still say what their column is meant to hold.
	severalPhones = regexp.MustCompile(`^(?:(?:\+?86 ?)?1[3-9]\d{9}|\+\d{8,15}|0\d{2,3}-?\d{7,8})(?:[\s,;/|，；、]+\+?\d[\d-]{6,})+[,;，；、]?$`)
	severalEmails = regexp.MustCompile(`^[^\s@]+@[^\s@]+(?:[\s,;/|，；、]+[^\s@]+@[^\s@]+)+$`)
	// nearContact is a phone or an email, even a mistyped one or one that a formula failed to give.
	nearContact = regexp.MustCompile(`[@＠]|\p{Nd}{7}|(?:\p{Nd}\D{0,2}){9}|^\S+\.(?:com|cn|net|org)$|^#[A-Z/0]+[!?]$`)
)

// SameName compares column names in any case, ignoring spaces, underscores and dashes.
func SameName(a, b string) bool { return FoldName(a) == FoldName(b) }

// FoldName lets userId, user_id and USER-ID be one name.
func FoldName(name string) string {
	return strings.Map(func(letter rune) rune {
		if unicode.IsSpace(letter) || letter == '_' || letter == '-' {
			return -1
		}
		return unicode.ToLower(letter)
	}, name)
}

func isKnownName(cell []byte) bool {
	return phoneName.Match(cell) || emailName.Match(cell) || idName.Match(cell)
}

// isPersonal reports whether the cell may be meant as someone's phone or email, and so is no title or name.
func isPersonal(cell []byte) bool {
	cell = dateOrTime.ReplaceAll(unwrap(cell), nil)
	return nearContact.Match(cell) || isRounded(cell) || isPhone(cell)
}

func (r *record) has(test func(cell []byte) bool) bool { return slices.ContainsFunc(r.cells, test) }

func (r *record) cell(column int) []byte {
	if column >= len(r.cells) {
		return nil
	}
	return r.cells[column]
}

func (r *record) filled() (count int) {
	for _, cell := range r.cells {
		if len(cell) > 0 {
			count++
		}
	}
	return count
}

var totalLabels = bytes.Fields([]byte("total totals total: sum 合计 总计"))

func isTotalLabel(cell []byte) bool {
	return slices.ContainsFunc(totalLabels, func(label []byte) bool { return bytes.EqualFold(cell, label) })
}

// isTotal reports whether a row is the sums under a table. The sum of phones can look like a phone.
func isTotal(cells [][]byte) bool {
	if len(cells) < 2 || !isTotalLabel(cells[0]) {
		return false
	}
	return !slices.ContainsFunc(cells[1:], func(cell []byte) bool { return len(cell) > 0 && !number.Match(cell) })
}

func hasDigit(cell []byte) bool { return bytes.ContainsFunc(cell, unicode.IsDigit) }

// shape is enough of a cell's look to tell a title from the values under it.
type shape struct{ empty, digit, letter, space bool }

func shapeOf(cell []byte) shape {
	return shape{len(cell) == 0, hasDigit(cell), bytes.ContainsFunc(cell, unicode.IsLetter), bytes.ContainsFunc(cell, unicode.IsSpace)}
}

// resembles reports whether r could be one more of the others.
func (r *record) resembles(others []record) bool {
	return slices.ContainsFunc(others, func(other record) bool {
		return slices.EqualFunc(r.cells, other.cells, func(a, b []byte) bool { return shapeOf(a) == shapeOf(b) })
	})
}

// proposeKind goes by most of a column's values. Its name speaks for values that could also be ids, or when there are none.
func proposeKind(name string, column int, body []record) model.FieldKind {
	var values, phones, emails int
	named := phoneName.MatchString(name)
	for _, r := range body {
		phone, maybe := asContact(r.cell(column), model.KindPhone)
		if maybe && len(phone) == 0 {
			continue
		}
		values++
		if _, ok := asContact(r.cell(column), model.KindEmail); ok || severalEmails.Match(phone) {
			emails++
		} else if maybe && !dateOrTime.Match(phone) && (named || surePhone.Match(phone)) ||
			named && groupedNumber.Match(phone) || severalPhones.Match(phone) || surePhone.Match(bytes.Trim(phone, `"“”`)) && hasStrayQuote(phone) ||
			isRounded(phone) && (named || bytes.HasSuffix(phone, []byte("+10"))) {
			phones++
		}
	}
	switch {
	case 2*emails >= values && (emails > 0 || emailName.MatchString(name)):
		return model.KindEmail
	case 2*phones >= values && (phones > 0 || named):
		return model.KindPhone
	}
	return model.KindPlain
}
