package unsubscribe

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"crowdpick/internal/model"
	"crowdpick/pipeline/sheet"
)

// maxValueBytes is above the longest email address.
const maxValueBytes = 320

// wish is one person's unsubscribe as it was understood. An empty kind is all messages.
type wish struct {
	value string
	kinds []model.MessageType
}

// understand reads a request, or a row of a list or table. fallback is for one that names no type.
// Beside an error it gives the widest reading, for an origin that cannot be refused.
func understand(value string, written, fallback model.MessageType) (wish, error) {
	clean, badValue := cleanValue(value)
	if isBlank(written) {
		written = fallback
	}
	kinds, badType := cleanTypes(written)
	return wish{cmp.Or(clean, value), kinds}, cmp.Or(badValue, badType)
}

func (w wish) each(use func([]byte, model.MessageType) error) (err error) {
	for i := 0; i < len(w.kinds) && err == nil; i++ {
		err = use([]byte(w.value), w.kinds[i])
	}
	return err
}

var (
	bareEmail      = regexp.MustCompile(`^[^@<>,;:"()\s]+@[^@<>,;:"'()?\s]+$`)
	severalNumbers = regexp.MustCompile(`^[\d+ ()-]+(?:[,;、][\d+ ()-]*)+$|\d{7} ?[/| ] ?\+?\d{11}`)
)

// cleanValue refuses what could never match anybody, since whoever sent it would think the person safe.
func cleanValue(value string) (string, error) {
	value = strings.TrimFunc(value, func(letter rune) bool { return unicode.IsSpace(letter) || unicode.Is(unicode.Cf, letter) })
	if len(value) > maxValueBytes {
		return "", model.Invalid("value", "is longer than %d bytes; give one key, phone or email", maxValueBytes)
	}
	switch meant := string(undress(width.Fold.Bytes([]byte(value)))); {
	case value == "":
		return "", model.Invalid("value", "is missing; give a key, phone or email")
	case strings.ContainsFunc(value, unicode.IsControl):
		return "", model.Invalid("value", "holds a control character; give one key, phone or email")
	case model.IsMasked(value):
		return "", model.Invalid("value", "%s is masked; give the whole phone or email", model.Quote(value))
	case strings.Contains(meant, "@") && !bareEmail.MatchString(meant):
		return "", model.Invalid("value", "is not one address; write it like name@example.com")
	case sheet.IsRounded(meant):
		return "", model.Invalid("value", "is a number that a spreadsheet has rounded, like 1.38E+10; give all its digits")
	case strings.ContainsAny(meant, ",;、/| ") && severalNumbers.MatchString(meant):
		return "", model.Invalid("value", "is several numbers, or has separators; give one, in plain digits")
	}
	return value, nil
}

var (
	namedAddress = regexp.MustCompile(`^[^<>@]*<\s*([^<>\s]+@[^<>\s]+|\+?\d{7,})\s*>\.?$`)
	scheme       = regexp.MustCompile(`^(?i:mailto|tel):\s*([^?]+)(?:\?[^@]*)?$`)
	// Three zeros after a short number may be a group of thousands.
	zeroFraction = regexp.MustCompile(`^(?:(\+?\d+)\.00?|(\+?\d{7,})\.0+)$`)
	dottedPhone  = regexp.MustCompile(`^[+(]*(?:\d[ ().-]*){7,}$`)
)

// undress takes off what mail programs, spreadsheets and sentences put around a key, phone or email.
// It never leaves nothing.
func undress(value []byte) []byte {
	// Nearly every value is bare already.
	if !bytes.ContainsAny(value, `<:"'`) && (bytes.IndexByte(value, '.') < 0 || bytes.IndexByte(value, '@') > 0 && value[len(value)-1] != '.') {
		return value
	}
	meant := value
	for _, wrapping := range []*regexp.Regexp{namedAddress, scheme} {
		if meant = bytes.Trim(bytes.TrimPrefix(meant, []byte(`="`)), `"' `); wrapping.Match(meant) {
			meant = wrapping.ReplaceAll(meant, []byte("$1"))
		}
	}
	switch {
	case bytes.IndexByte(meant, '@') >= 0:
		return bytes.TrimRight(meant, `."'`)
	case zeroFraction.Match(meant):
		return zeroFraction.ReplaceAll(meant, []byte("$1$2"))
	case dottedPhone.Match(meant):
		return bytes.ReplaceAll(meant, []byte("."), nil)
	case len(meant) == 0:
		return value
	}
	return meant
}

// isBlank reports whether no type was given. 0 may be a type's number.
func isBlank(written model.MessageType) bool {
	text := strings.TrimSpace(width.Fold.String(string(written)))
	return text == "" || text != "0" && sheet.IsPlaceholder(text)
}

// cleanTypes gives the types that a text names. It gives all messages for none, and also beside an error.
func cleanTypes(written model.MessageType) (kinds []model.MessageType, _ error) {
	all := []model.MessageType{""}
	for _, part := range written.Listed() {
		kind := model.UnsubscribedFrom(part)
		if kind == "" || isBlank(kind) {
			return all, nil
		} else if _, err := model.CleanName("type", string(kind)); err != nil {
			return all, err
		}
		kinds = append(kinds, kind)
	}
	if slices.Sort(kinds); len(kinds) == 0 {
		return all, nil
	}
	return slices.Compact(kinds), nil
}
