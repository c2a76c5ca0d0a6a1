package profile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"iter"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"crowdpick/internal/model"
)

// number is an int64, with every digit, or else the bits of a float64 that is none.
// A time is its microseconds since 1970, and yes is 1.
type number struct {
	bits     int64
	fraction bool
}

func fromFloat(f float64) number {
	if f == math.Trunc(f) && math.Abs(f) < 1<<63 {
		return number{bits: int64(f)}
	}
	return number{int64(math.Float64bits(f)), true}
}

func (n number) float() float64 {
	if n.fraction {
		return math.Float64frombits(uint64(n.bits))
	}
	return float64(n.bits)
}

func (n number) compare(other number) int {
	if !n.fraction && !other.fraction {
		return cmp.Compare(n.bits, other.bits)
	}
	order := cmp.Compare(n.float(), other.float())
	switch {
	case order != 0 || n.fraction == other.fraction:
		return order
	case n.fraction == (n.float() > 0):
		// The whole number was rounded to ±2⁶³, and the other lies beyond it.
		return 1
	}
	return -1
}

// Value is one person's value of a tag. It is valid as long as the View that gave it.
type Value struct {
	Type model.TagType
	datum
	zone *time.Location
}

// Float gives a number, or 1 for yes and 0 for no.
func (v Value) Float() float64 { return v.float() }

// Whole gives a number that has no fraction, or 1 for yes and 0 for no.
func (v Value) Whole() (int64, bool) { return v.bits, !v.fraction }

// Time gives a time, in the server's zone.
func (v Value) Time() time.Time { return time.UnixMicro(v.bits).In(v.zone) }

// Items gives the items of a list.
func (v Value) Items() (items []string) {
	for item := range itemsOf(v.text) {
		items = append(items, unquote(item))
	}
	return items
}

// EachTerm visits a text, or each item of a list. A term is good only during its visit.
func (v Value) EachTerm(visit func(term []byte)) {
	if v.Type != model.TagList {
		visit(v.text)
		return
	}
	for item := range itemsOf(v.text) {
		if bytes.IndexByte(item, '\\') >= 0 {
			visit([]byte(unquote(item)))
		} else {
			visit(item[1 : len(item)-1])
		}
	}
}

// Append spells the value as a package file does: yes as 1, a list as a JSON array.
func (v Value) Append(dst []byte) []byte {
	switch {
	case v.Type == model.TagText || v.Type == model.TagList:
		return append(dst, v.text...)
	case v.Type == model.TagTime:
		return v.Time().AppendFormat(dst, "2006-01-02 15:04:05.999999")
	case v.fraction && math.Abs(v.float()) >= 1<<63:
		return strconv.AppendFloat(dst, v.float(), 'e', -1, 64)
	case v.fraction:
		return strconv.AppendFloat(dst, v.float(), 'f', -1, 64)
	}
	return strconv.AppendInt(dst, v.bits, 10)
}

func (v Value) String() string { return string(v.Append(nil)) }

// JSON spells the value as an update takes it, masked as a value of the kind is.
func (v Value) JSON(mask model.FieldKind) json.RawMessage {
	switch {
	case mask != model.KindPlain:
		return appendQuoted(nil, mask.Mask(v.String()))
	case v.Type == model.TagText:
		return appendQuoted(nil, string(v.text))
	case v.Type == model.TagTime:
		return appendQuoted(nil, v.Time().Format(time.RFC3339Nano))
	case v.Type == model.TagBool:
		return strconv.AppendBool(nil, v.bits == 1)
	}
	return v.Append(nil)
}

// appendQuoted gives each text one spelling in JSON, so that lists and their items compare as bytes.
func appendQuoted(dst []byte, text string) []byte {
	return append(dst, model.PlainJSON(text)...)
}

func unquote(quoted []byte) string {
	if bytes.IndexByte(quoted, '\\') < 0 && utf8.Valid(quoted) {
		return string(quoted[1 : len(quoted)-1])
	}
	var text string
	_ = json.Unmarshal(quoted, &text) // It is a valid JSON string.
	return text
}

// itemsOf gives the items of a stored list, still quoted.
func itemsOf(list []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for from := 1; from < len(list)-1; {
			to := closingQuote(list, from)
			if !yield(list[from : to+1]) {
				return
			}
			from = to + 2
		}
	}
}
