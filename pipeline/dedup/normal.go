package dedup

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"crowdpick/internal/model"
)

// Normalizer gives a value the one spelling by which people are compared.
type Normalizer struct {
	// PhonePrefix is the home country's prefix, such as "+86".
	PhonePrefix string
}

// kindDigest is the kind of a hashed column's values, whose hex other systems may write in capitals.
const kindDigest model.FieldKind = "digest"

// KindOf says how a column's values are compared. A digest is no phone or email any more.
func KindOf(column model.Column) model.FieldKind {
	if column.Hash != "" {
		return kindDigest
	}
	return column.Kind
}

// Append appends the normal spelling of value to dst.
func (n Normalizer) Append(dst []byte, kind model.FieldKind, value []byte) []byte {
	switch kind {
	case model.KindPhone:
		return n.appendPhone(dst, value)
	case model.KindEmail, kindDigest:
		return appendLower(dst, bytes.TrimSpace(value))
	default:
		return append(dst, value...)
	}
}

// Text is Append for a string.
func (n Normalizer) Text(kind model.FieldKind, value string) string {
	return string(n.Append(nil, kind, []byte(value)))
}

func (n Normalizer) appendPhone(dst, value []byte) []byte {
	start, digits := len(dst), 0
	for digits < len(value) && value[digits]-'0' <= 9 {
		digits++
	}
	if dst, value = append(dst, value[:digits]...), value[digits:]; len(value) == 0 && digits > 0 && dst[start] != '0' && digits != barePrefixed {
		return dst
	}
	for len(value) > 0 {
		letter, size := rune(value[0]), 1
		if letter >= utf8.RuneSelf {
			letter, size = utf8.DecodeRune(value)
		}
		if '0' <= letter && letter <= '9' {
			dst = append(dst, byte(letter))
		} else if !unicode.IsSpace(letter) && !unicode.In(letter, unicode.Pd, unicode.Ps, unicode.Pe) {
			dst = append(dst, value[:size]...)
		}
		value = value[size:]
	}
	return append(dst[:start], n.withoutPrefix(dst[start:])...)
}

// A home prefix without + or 00 is known only in China, before a mobile: 86 and eleven digits from 13 to 19
// is no other number there. Elsewhere a national number may itself begin with the country's digits.
const (
	BarePrefix = "86"
	// MobilePattern is what must follow BarePrefix, and LeastMobile and GreatestMobile are its bounds.
	MobilePattern  = "1[3-9][0-9]{9}"
	LeastMobile    = "13000000000"
	GreatestMobile = "19999999999"

	barePrefixed = len(BarePrefix) + len(LeastMobile)
)

// CutsBarePrefix reports whether BarePrefix is the home prefix.
func (n Normalizer) CutsBarePrefix() bool { return n.PhonePrefix == "+"+BarePrefix }

// TakesBarePrefix reports whether a phone in its normal spelling is the same with BarePrefix before it.
func (n Normalizer) TakesBarePrefix(phone []byte) bool {
	return n.CutsBarePrefix() && len(phone) == len(LeastMobile) && phone[0] == '1' && phone[1] >= '3' &&
		!slices.ContainsFunc(phone, func(letter byte) bool { return letter-'0' > 9 })
}

// withoutPrefix cuts the home prefix in any of its spellings: +86, 0086 and, before a mobile, 86.
func (n Normalizer) withoutPrefix(phone []byte) []byte {
	if rest, ok := bytes.CutPrefix(phone, []byte(BarePrefix)); ok && n.TakesBarePrefix(rest) {
		return rest
	}
	country, ok := strings.CutPrefix(n.PhonePrefix, "+")
	if !ok {
		return phone
	}
	rest, ok := bytes.CutPrefix(phone, []byte("+"))
	if !ok {
		rest, ok = bytes.CutPrefix(phone, []byte("00"))
	}
	if ok && len(rest) >= len(country) && string(rest[:len(country)]) == country {
		return rest[len(country):]
	}
	return phone
}

func appendLower(dst, value []byte) []byte {
	start := len(dst)
	for _, letter := range value {
		if letter >= utf8.RuneSelf {
			return append(dst[:start], bytes.ToLower(value)...)
		}
		if 'A' <= letter && letter <= 'Z' {
			letter += 'a' - 'A'
		}
		dst = append(dst, letter)
	}
	return dst
}

// WholeNumber spells text as an integer column would, without spaces or leading zeros.
func WholeNumber(text []byte) []byte {
	text = bytes.TrimSpace(text)
	if rest := bytes.TrimLeft(text, "0"); len(rest) > 0 || len(text) == 0 {
		return rest
	}
	return text[:1]
}
