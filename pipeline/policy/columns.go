package policy

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/zeebo/xxh3"
	"golang.org/x/text/width"

	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
	"crowdpick/pipeline/operation"
	"crowdpick/pipeline/rows"
)

const (
	absent = -1
	noHour = -1

	maxAddressBytes = 254
	// leastMilliseconds is where Unix times are no longer taken for seconds: in 1973, or else in 5138.
	leastMilliseconds = 100_000_000_000
)

var seed = rand.Uint64()

// viewKey names the columns by which a policy knows a person and their provider.
type viewKey struct{ identity, address string }

// view reads from a sender's rows what the history keeps. It is not safe for concurrent use.
type view struct {
	typing
	identity   dedup.Field
	addressAt  int
	normalizer dedup.Normalizer
	spelling   []byte
}

// typing gives the type of a row.
type typing struct {
	kind   model.MessageType
	typeAt int
}

func typingOf(request Request) typing {
	return typing{folded(request.Type), place(request.Columns, request.TypeColumn)}
}

func (t typing) kindOf(row rows.Row) model.MessageType {
	if t.typeAt == absent {
		return t.kind
	}
	return folded(model.MessageType(row[t.typeAt]))
}

// contact is a message as the history knows it. Its domain is empty without a sound address.
type contact struct {
	who    person
	nobody bool
	facet
}

// place finds the first of some names among columns.
func place(columns []model.Column, names ...string) int {
	for _, name := range names {
		if at := operation.Place(columns, strings.TrimSpace(name)); at >= 0 && name != "" {
			return at
		}
	}
	return absent
}

// viewOf reports false if the rows lack the identity.
func (p *Policies) viewOf(key viewKey, request Request) (*view, bool) {
	columns, cfg := slices.Clone(request.Columns), p.Config.Get()
	for i, column := range columns {
		if column.Kind == model.KindPlain {
			columns[i].Kind = cfg.FieldKind(column.Name)
		}
	}
	at := place(columns, key.identity)
	// What was picked before its source's key got another name is still about the same people.
	for _, source := range cfg.Sources {
		if at == absent && strings.EqualFold(source.Key, key.identity) && source.KeyColumn == request.KeyField {
			at = place(columns, request.KeyField)
		}
	}
	if at == absent {
		return nil, false
	}
	v := &view{typing: typingOf(request), identity: operation.FieldAt(columns, at), addressAt: place(columns, key.address), normalizer: p.normalizer}
	if v.addressAt == absent && v.identity.Kind == model.KindEmail {
		v.addressAt = at
	} else if v.addressAt == absent {
		v.addressAt = slices.IndexFunc(columns, func(column model.Column) bool {
			return column.Kind == model.KindEmail && column.Hash == "" && !column.Withheld
		})
	}
	return v, true
}

func (v *view) contact(row rows.Row) contact {
	value, kind := bytes.TrimSpace(row[v.identity.At]), v.identity.Kind
	if slices.ContainsFunc(value, func(letter byte) bool { return letter >= utf8.RuneSelf }) {
		value = width.Fold.Bytes(value)
	}
	if bytes.IndexByte(value, '@') >= 0 {
		kind = model.KindEmail
	} else if kind != model.KindPhone && len(value) > 1 && value[0] == '0' && len(bytes.TrimLeft(value, "0123456789")) == 0 {
		value = dedup.WholeNumber(value)
	}
	v.spelling = v.normalizer.Append(v.spelling[:0], kind, value)
	return contact{who: xxh3.Hash128Seed(v.spelling, seed), nobody: len(v.spelling) == 0, facet: facet{v.kindOf(row), v.domain(row)}}
}

func (v *view) domain(row rows.Row) string {
	if v.addressAt == absent {
		return ""
	}
	return domainOf(row[v.addressAt])
}

// domainOf gives the domain of one bare address, or "".
func domainOf(address []byte) string {
	local, rest, _ := bytes.Cut(bytes.TrimSpace(address), []byte("@"))
	domain := strings.ToLower(string(rest))
	if len(local) == 0 || len(local)+len(rest) >= maxAddressBytes || bytes.ContainsFunc(local, breaksAddress) || !isDomain(domain) {
		return ""
	}
	return domain
}

func breaksAddress(letter rune) bool {
	return letter <= ' ' || letter == ',' || letter == ';' || letter == '<' || letter == '>' || letter > '~' && !unicode.IsPrint(letter)
}

func isDomain(text string) bool {
	foreign := func(letter rune) bool {
		return letter != '.' && letter != '-' && letter != '_' && !unicode.IsLetter(letter) && !unicode.IsDigit(letter)
	}
	return strings.IndexByte(text, '.') > 0 && len(text) < maxAddressBytes && !strings.HasSuffix(text, ".") && !strings.Contains(text, "..") && !strings.ContainsFunc(text, foreign)
}

var timeLayouts = []string{time.DateTime, time.RFC3339, time.DateOnly, "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00", "2006-1-2 15:04", "2006/1/2 15:04:05", "2006/1/2 15:04", "2006/1/2", "20060102", "20060102150405"}

// timeIn reads a time, which is zero if there is none.
func timeIn(value []byte, zone *time.Location) (_ time.Time, readable bool) {
	text := string(bytes.TrimSpace(value))
	if text == "" || text == "0" || strings.HasPrefix(text, "0000-00-00") {
		return time.Time{}, true
	}
	// Eight or fourteen digits are a date: as Unix times they would be in 1970, or in no year in use.
	if len(text) > 8 && len(text) < 14 && !strings.ContainsFunc(text, func(letter rune) bool { return letter < '0' || letter > '9' }) {
		number, _ := strconv.ParseInt(text, 10, 64)
		if number < leastMilliseconds {
			number *= 1000
		}
		return time.UnixMilli(number), true
	}
	for _, layout := range timeLayouts {
		if at, err := time.ParseInLocation(layout, text, zone); err == nil {
			return at, true
		}
	}
	return time.Time{}, false
}

func hourIn(value []byte) (_ int, readable bool) {
	if value = bytes.TrimSpace(value); len(value) == 0 {
		return noHour, true
	}
	hour, err := strconv.Atoi(string(value))
	return hour, err == nil && hour >= 0 && hour < 24
}
