package query

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"crowdpick/internal/model"
	"crowdpick/pipeline/dedup"
)

// span is what one written value stands for: a point, or a whole day.
type span struct {
	from Value
	// until is the first instant after the day, or nil for a point.
	until *Value
	// spellings are other ways in which a table may hold the same phone.
	spellings []Value
}

func (s span) bound(column *Column, relation Relation) Node {
	switch {
	case s.until != nil && relation == Above:
		return Compare{column, AtLeast, *s.until}
	case s.until != nil && relation == AtMost:
		return Compare{column, Below, *s.until}
	}
	return Compare{column, relation, s.from}
}

// list splits a clause whose value is a list into one clause an item.
func (c clause) list() ([]clause, error) {
	var values []json.RawMessage
	if err := json.Unmarshal(c.value, &values); err != nil || values == nil {
		return nil, c.refuse("is not a list; put the values in [ ]")
	}
	items := make([]clause, len(values))
	for i, value := range values {
		items[i] = c
		items[i].value = value
	}
	return items, nil
}

func (c clause) pair() ([]clause, error) {
	ends, err := c.list()
	if err != nil || len(ends) != 2 {
		return nil, c.refuse("is not a pair; give [lowest, highest]")
	}
	return ends, nil
}

// text gives a string as it is and a number as it was typed.
func (c clause) text() (string, error) {
	var text string
	switch first := c.value[0]; {
	case first == '"':
		err := json.Unmarshal(c.value, &text)
		return text, err
	case first == '-' || '0' <= first && first <= '9':
		return string(c.value), nil
	case first == 'n':
		return "", model.Invalid(c.place, "null is no value to compare with; use IsNull or NotNull")
	case first == '[':
		return "", c.refuse("is a list where one value belongs; use In for several")
	}
	return "", c.refuse("does not suit this %s column", c.column.Type)
}

// shown is the value for people to read: short, and masked if it is personal.
func (c clause) shown() string {
	const longest = 60
	var text string
	if json.Unmarshal(c.value, &text) == nil && c.value[0] == '"' {
		return model.Quote(c.column.Kind.Mask(text))
	}
	return c.column.Kind.Mask(model.Shorten(strings.Join(strings.Fields(string(c.value)), " "), longest))
}

func (c clause) refuse(format string, args ...any) error {
	return model.Invalid(c.place, "%s %s", c.shown(), fmt.Sprintf(format, args...))
}

// span reads a clause's one value by the type of its column.
func (p *planner) span(c clause) (span, error) {
	if flag, ok := flagValues[string(c.value)]; ok && c.column.Type == model.TypeInteger {
		return span{from: Value{Text: flag}}, nil
	}
	typed, err := c.text()
	if err != nil {
		return span{}, err
	}
	if c.column.Kind != model.KindPlain && model.IsMasked(typed) {
		return span{}, c.refuse("is masked, and so matches nobody; give the whole value")
	}
	text := p.Normalizer.Text(c.column.Kind, typed)
	switch c.column.Type {
	case model.TypeText:
		return span{from: Value{Text: text}, spellings: p.spellings(c.column, typed, text)}, nil
	case model.TypeDate, model.TypeDateTime, model.TypeTimestamp:
		return p.moment(c, strings.TrimSpace(text))
	case model.TypeTime:
		text, err = timeOfDay(c, strings.TrimSpace(text))
	default:
		text, err = number(c, strings.TrimSpace(text))
	}
	return span{from: Value{Text: text}, spellings: p.barePrefixed(c.column, text)}, err
}

var flagValues = map[string]string{"false": "0", "true": "1"}

// spellings lets a phone be found as typed and with the home prefix too, which an index still serves.
func (p *planner) spellings(column *Column, typed, normal string) []Value {
	if column.Kind != model.KindPhone || p.normalises(column) {
		return nil
	}
	var others []Value
	prefixed := p.Normalizer.PhonePrefix + normal
	if normal != "" && normal[0] != '+' && prefixed != normal {
		others = append(others, Value{Text: prefixed}, Value{Text: "00" + strings.TrimPrefix(prefixed, "+")})
	}
	others = append(others, p.barePrefixed(column, normal)...)
	if typed != normal && !slices.ContainsFunc(others, func(other Value) bool { return other.Text == typed }) {
		others = append(others, Value{Text: typed})
	}
	return others
}

// barePrefixed is the one other spelling that a column of numbers can hold too.
func (p *planner) barePrefixed(column *Column, normal string) []Value {
	if column.Kind != model.KindPhone || !p.Normalizer.TakesBarePrefix([]byte(normal)) {
		return nil
	}
	return []Value{{Text: dedup.BarePrefix + normal}}
}

// The bounds keep the arithmetic on a typed number small.
var numberPattern = regexp.MustCompile(`^[-+]?(\d{1,100}\.?\d{0,100}|\.\d{1,100})([eE][-+]?\d{1,3})?$`)

// The largest DECIMAL of MySQL.
const (
	maxDecimalDigits = 65
	maxDecimalPlaces = 30
)

// exactly reads text that fits numberPattern.
func exactly(text string) *big.Rat {
	exact, _ := new(big.Rat).SetString(text)
	return exact
}

func number(c clause, text string) (string, error) {
	if !numberPattern.MatchString(text) {
		return "", c.refuse("is not a number, which this %s column needs; write it in digits, like 25", c.column.Type)
	}
	exact := exactly(text)
	switch c.column.Type {
	case model.TypeInteger:
		if !exact.IsInt() || !exact.Num().IsInt64() && !exact.Num().IsUint64() {
			return "", c.refuse("is not a whole number of at most 64 bits, which this integer column needs")
		}
		return exact.Num().String(), nil
	case model.TypeDecimal:
		places, _ := exact.FloatPrec()
		if text = exact.FloatString(places); places > maxDecimalPlaces || len(text) > maxDecimalDigits {
			return "", c.refuse("has more digits than a decimal column can hold; round it")
		}
		return text, nil
	}
	nearest, _ := exact.Float64()
	if c.column.Type == model.TypeFloat {
		// The column holds 1.1 as 1.100000023841858, and only that is equal to it.
		nearest = float64(float32(nearest))
	}
	if math.IsInf(nearest, 0) {
		return "", c.refuse("is too large for this %s column", c.column.Type)
	}
	return strconv.FormatFloat(nearest, 'g', -1, 64), nil
}
