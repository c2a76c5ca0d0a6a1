package sheet

import (
	"bytes"
	"fmt"
	"regexp"
	"unicode"
	"unicode/utf8"

	"crowdpick/internal/model"
)

const (
	minPhoneDigits = 5
	// maxPhoneDigits is E.164's fifteen, after 00.
	maxPhoneDigits = 17
)

// trim cuts spaces, and the invisible marks that come along when a value is pasted.
func trim(cell []byte) []byte {
	if len(cell) == 0 || isVisibleASCII(cell[0]) && isVisibleASCII(cell[len(cell)-1]) {
		return cell
	}
	return bytes.TrimFunc(cell, func(letter rune) bool {
		return unicode.IsSpace(letter) || letter == '\x1a' || unicode.Is(unicode.Cf, letter)
	})
}

func isVisibleASCII(letter byte) bool { return ' ' < letter && letter < utf8.RuneSelf }

// IsDigits reports whether a value is one or more of 0 to 9.
func IsDigits(value []byte) bool {
	for _, letter := range value {
		if letter-'0' > 9 {
			return false
		}
	}
	return len(value) > 0
}

// unwrap undoes the two ways of making a spreadsheet keep a number as text: ="007" and '007.
func unwrap(cell []byte) []byte {
	switch {
	case len(cell) >= 3 && cell[0] == '=' && cell[1] == '"' && cell[len(cell)-1] == '"':
		return trim(cell[2 : len(cell)-1])
	case len(cell) >= 2 && cell[0] == '\'' && (cell[1]-'0' <= 9 || cell[1] == '+') && cell[len(cell)-1] != '\'':
		return cell[1:]
	}
	return cell
}

var placeholders = bytes.Fields([]byte(`null (null) <null> \N n/a #n/a na <na> nan none nil - -- --- – — / 0 无 空`))

func isPlaceholder(value []byte) bool {
	for _, placeholder := range placeholders {
		if bytes.EqualFold(value, placeholder) {
			return true
		}
	}
	return false
}

// IsPlaceholder reports whether a text, such as NULL or N/A, only stands for an empty cell.
func IsPlaceholder(text string) bool { return isPlaceholder([]byte(text)) }

// IsRounded reports whether a text is a number such as 1.38E+10.
func IsRounded(text string) bool { return isRounded([]byte(text)) }

var scientific = regexp.MustCompile(`^\d(?:[.,]\d+[Ee]\+?|[Ee]\+)\d+$`)

// isRounded reports whether a spreadsheet has made a number such as 1.38E+10 of the value.
func isRounded(value []byte) bool {
	return len(value) > 3 && (value[1] == '.' || value[1] == ',' || value[2] == '+') && scientific.Match(value)
}

var longExponent = regexp.MustCompile(`[Ee]\+?(?:1[5-9]|2\d)$`)

// isLostID reports whether a rounded number was an id, by its column's name or by a length that no amount has.
func isLostID(name string, rounded []byte) bool {
	return idName.MatchString(name) || longExponent.Match(rounded)
}

var decorated = regexp.MustCompile(`^(?:\d{1,3}(?:[,\x{a0}\x{202f}]\d{3})+|[０-９]+)$`)

// isDecorated reports whether the value is a whole number in a spelling that no database would match.
func isDecorated(value []byte) bool {
	return bytes.ContainsFunc(value, func(letter rune) bool { return letter == ',' || letter >= utf8.RuneSelf }) && decorated.Match(value)
}

// cutZeroFraction gives 138 for 138.0 or 138,00. Three zeros may be a group of thousands.
func cutZeroFraction(value []byte) (whole []byte, found bool) {
	point := len(bytes.TrimRight(value, "0")) - 1
	if zeros := len(value) - 1 - point; point < 1 || zeros < 1 || zeros > 2 {
		return value, false
	}
	if (value[point] == '.' || value[point] == ',') && IsDigits(value[:point]) {
		return value[:point], true
	}
	return value, false
}

// phoneDigits counts the digits of a value made only of what phones are normalised from, and is 0 for any other.
func phoneDigits(value []byte) (digits int) {
	for at := 0; at < len(value); at++ {
		if value[at]-'0' <= 9 {
			digits++
			continue
		}
		letter, size := utf8.DecodeRune(value[at:])
		if (letter != '+' || digits > 0) && !unicode.In(letter, unicode.Zs, unicode.Pd, unicode.Ps, unicode.Pe) {
			return 0
		}
		at += size - 1
	}
	return digits
}

func isPhone(value []byte) bool {
	digits := phoneDigits(value)
	return minPhoneDigits <= digits && digits <= maxPhoneDigits
}

func isEmail(value []byte) bool {
	at := bytes.IndexByte(value, '@')
	if at < 1 || at == len(value)-1 || at != bytes.LastIndexByte(value, '@') || value[0] == '\'' {
		return false
	}
	return !bytes.ContainsFunc(value, func(letter rune) bool {
		switch letter {
		case ',', ';', ':', '<', '>', '"', '|', '(', ')':
			return true
		}
		return letter <= ' ' || letter >= utf8.RuneSelf && !unicode.In(letter, unicode.L, unicode.M, unicode.N)
	}) && value[len(value)-1] != '.'
}

// asContact reads a cell of a phone or email column. A placeholder is empty.
func asContact(cell []byte, kind model.FieldKind) (value []byte, ok bool) {
	if kind == model.KindPhone && isPhone(cell) || kind == model.KindEmail && isEmail(cell) {
		return cell, true
	}
	value = trim(bytes.Trim(unwrap(cell), "'"))
	if len(value) == 0 || isPlaceholder(value) {
		return nil, true
	}
	if kind == model.KindEmail {
		return value, isEmail(value)
	}
	value, _ = cutZeroFraction(value)
	return value, isPhone(value)
}

func isContact(kind model.FieldKind) bool { return kind == model.KindPhone || kind == model.KindEmail }

// identifyPerson is identify for a column of ids or contacts, where a quote is never part of a value.
func identifyPerson(cell []byte, kind model.FieldKind) (value []byte, fault string) {
	if value, fault = identify(cell, kind); fault == "" && !isContact(kind) && hasStrayQuote(value) {
		return nil, "the value begins or ends with a stray quote; delete the quote"
	}
	return value, fault
}

// identify reads a cell by which a person is known, or says why it would match nobody.
func identify(cell []byte, kind model.FieldKind) (value []byte, fault string) {
	if isContact(kind) {
		var ok bool
		if value, ok = asContact(cell, kind); ok {
			return value, ""
		}
	} else if value = unwrap(cell); IsDigits(value) {
		return value, ""
	}
	_, hasFraction := cutZeroFraction(value)
	switch {
	case isRounded(value):
		return nil, quoted(string(value)) + " is a number that a spreadsheet has rounded; format the column as text, fill it again from the original and save"
	case kind == model.KindPhone:
		return nil, fmt.Sprintf("%s is not a phone; write one a cell, as %d to %d digits with only spaces, dashes, brackets or a leading +", model.Quote(kind.Mask(string(value))), minPhoneDigits, maxPhoneDigits)
	case kind == model.KindEmail:
		return nil, "the value is not an email; write one address a cell, and nothing else"
	case hasFraction:
		return nil, quoted(kind.Mask(string(value))) + " has decimals that a spreadsheet may have added; save the column as text or as whole numbers"
	case isDecorated(value):
		return nil, quoted(model.KindPhone.Mask(string(value))) + " has thousands separators or full-width digits; write the number in plain digits"
	case bytes.ContainsAny(value, "\t\r\n"):
		return nil, "a value has a tab or a line end inside; write one value a cell, and look for a stray quote"
	}
	return value, ""
}
