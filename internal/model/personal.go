package model

import (
	"regexp"
	"strings"
)

// FieldKind decides how a field is masked and compared.
type FieldKind string

// The kinds of field. A plain field is shown as it is and compared byte for byte.
const (
	KindPlain  FieldKind = ""
	KindPhone  FieldKind = "phone"
	KindEmail  FieldKind = "email"
	KindSecret FieldKind = "secret"
)

// PersonalKinds lists the kinds that are masked.
var PersonalKinds = []FieldKind{KindPhone, KindEmail, KindSecret}

const masked = "****"

// Mask hides enough of a personal value that the person cannot be reached by it.
func (k FieldKind) Mask(value string) string {
	if k == KindPlain || value == "" {
		return value
	}
	letters := []rune(value)
	switch at := strings.LastIndexByte(value, '@'); {
	case k == KindPhone && len(letters) >= 11:
		return string(letters[:3]) + masked + string(letters[len(letters)-4:])
	case k == KindPhone && len(letters) >= 7:
		return masked + string(letters[len(letters)-2:])
	case k == KindEmail && at > 0:
		return string(letters[0]) + masked + value[at:]
	}
	return masked
}

// A date is matched only so that its digits are not taken for the start of a phone.
var personalPattern = regexp.MustCompile(`[\pL\d._%+-]+@[\pL\d.-]*|(\b(?:(?:19|20)\d\d-\d\d?-\d\d?|\d\d-\d\d-20\d\d)\b)|\+?\d(?:[ ()-]{0,2}\d){8,}[Xx]?`)

// MaskText masks whatever looks like an email, a phone or an id card in text whose fields are not known.
func MaskText(text string) string {
	return personalPattern.ReplaceAllStringFunc(text, func(found string) string {
		switch {
		case strings.Contains(found, "@"):
			return KindEmail.Mask(found)
		case personalPattern.FindStringSubmatch(found)[1] != "":
			return found
		}
		return KindPhone.Mask(found)
	})
}

var codePattern = regexp.MustCompile(`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[\pL\d_]+`)

// MaskCode is MaskText for a query, in which it also masks the values that follow a personal field's name.
func MaskCode(code string, kindOf func(field string) FieldKind) string {
	kind := KindPlain
	return MaskText(codePattern.ReplaceAllStringFunc(code, func(token string) string {
		switch word, quote := strings.ToLower(token), token[:1]; {
		case quote == "'" || quote == `"`:
			return quote + kind.Mask(token[1:len(token)-1]) + quote
		case word != "in" && word != "not" && word != "like":
			kind = max(kindOf(token), kindOf(word))
		}
		return token
	}))
}

// IsMasked reports whether a value was copied from where it was masked.
func IsMasked(value string) bool { return strings.Contains(value, masked) }

// SecretName knows a secret field by its name, where nobody has declared it.
var SecretName = regexp.MustCompile(`(?i)passw|pwd|secret|token|passport|id_?card|id_?no$|card_?(?:no|num)|(?:^|_)ssn(?:$|_)|api_?key|authorization|cookie|身份证|密码`)
