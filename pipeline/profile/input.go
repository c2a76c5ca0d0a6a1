package profile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"crowdpick/internal/model"
	"crowdpick/pipeline/query"
)

// Update sets and removes tags of one person. Apply keeps none of its bytes, so they may be used again.
type Update struct {
	// Line names the update in a fault.
	Line int64
	// One of the two may be empty.
	UserID, DID []byte
	Tags        []Field
}

// Field is a value for a tag, as text: a list is a JSON array, and a time without a zone is the server's.
type Field struct {
	Name string
	// Type is what the sender says the value is, and becomes a new tag's. The default is text.
	Type model.TagType
	// Text is nil to remove the tag.
	Text []byte
	// Loose is for a cell of a file or a table: it is read as the tag's type, whatever Type says.
	// An empty one removes any tag but text, and a list may be written a,b,c.
	Loose bool
}

// read gives a field's value for a tag of a type, or false for a removal. No error repeats the value.
func (f *Field) read(as model.TagType, zone *time.Location) (value datum, present bool, err error) {
	text := f.Text
	if as != model.TagText && f.Loose {
		if text = bytes.TrimSpace(text); len(text) == 0 {
			return value, false, nil
		}
	}
	switch sent := f.sent(); {
	case f.Text == nil:
		return value, false, nil
	case !f.Loose && sent != as && (sent != model.TagText && sent != model.TagTime || as != model.TagText && as != model.TagTime):
		return value, false, fmt.Errorf("is of type %s, and the value is of type %s; send %s, or use another tag", as, sent, examples[as])
	case as == model.TagNumber:
		value.number, err = readNumber(text)
	case as == model.TagBool:
		value.bits, err = readBool(text)
	case as == model.TagTime:
		value.bits, err = readTime(text, zone)
	case !utf8.Valid(text):
		err = errors.New("has a value that is not UTF-8 text; mend its encoding")
	case as == model.TagList && len(text) <= model.MaxProfileLineBytes:
		value.text, err = readList(text, f.Loose)
	default:
		value.text = text
	}
	if len(value.text) > model.MaxProfileValueBytes {
		err = fmt.Errorf("has a value of %d bytes, and the limit is %d; shorten it", len(value.text), model.MaxProfileValueBytes)
	}
	return value, true, err
}

func (f *Field) sent() model.TagType {
	if f.Type == "" {
		return model.TagText
	}
	return f.Type
}

var examples = map[model.TagType]string{
	model.TagText: "text in quotes", model.TagNumber: "digits without quotes, like 25", model.TagBool: "true or false",
	model.TagTime: `a time like "2026-12-31T18:00:00+08:00"`, model.TagList: `a list like ["a","b"]`,
}

func notA(wanted model.TagType) error {
	return fmt.Errorf("is of type %s, and the value is not; send %s", wanted, examples[wanted])
}

func readNumber(text []byte) (number, error) {
	digits := text
	if point := bytes.IndexByte(text, '.'); point > 0 && len(bytes.TrimRight(text, "0")) == point+1 {
		digits = text[:point]
	}
	if bytes.IndexByte(digits, '.') < 0 {
		if whole, err := strconv.ParseInt(string(digits), 10, 64); err == nil {
			return number{bits: whole}, nil
		}
	}
	nearest, err := strconv.ParseFloat(string(text), 64)
	if errors.Is(err, strconv.ErrSyntax) || len(bytes.Trim(text, "0123456789+-.eE")) > 0 {
		return number{}, notA(model.TagNumber)
	}
	if math.IsInf(nearest, 0) {
		return fromFloat(nearest), errors.New("has a number beyond the largest double, 1.8e308; keep it in a text tag")
	}
	// Only an exponent says that not every digit matters. -2⁶³ has a whole form, and must have no second one.
	if math.Abs(nearest) >= 1<<63 && !bytes.ContainsAny(text, "eE") || nearest == math.MinInt64 {
		return fromFloat(nearest), errors.New("has a number beyond 64 bits, which would lose digits; keep it in a text tag, or write it like 1.5e21")
	}
	return fromFloat(nearest), nil
}

func readBool(text []byte) (int64, error) {
	switch strings.ToLower(string(text)) {
	case "true", "1", "yes", "y", "是":
		return 1, nil
	case "false", "0", "no", "n", "否":
		return 0, nil
	}
	return 0, notA(model.TagBool)
}

func readTime(text []byte, zone *time.Location) (int64, error) {
	layout := time.DateTime
	if bytes.IndexByte(text, 'T') > 0 {
		layout = time.RFC3339
	}
	at, err := time.ParseInLocation(layout, string(text), zone)
	ok := err == nil
	if !ok {
		at, ok = query.ReadMoment(string(text), zone)
	}
	if year := at.In(zone).Year(); !ok || year < 1 || year > 9999 {
		return 0, notA(model.TagTime)
	}
	return at.UnixMicro(), nil
}

// readList gives a JSON array of texts. As in conditions, 7 and "7" are the same item.
func readList(text []byte, loose bool) ([]byte, error) {
	var items []json.RawMessage
	if loose && text[0] != '[' {
		for item := range strings.SplitSeq(string(text), ",") {
			if item = strings.TrimSpace(item); item != "" {
				items = append(items, appendQuoted(nil, item))
			}
		}
	} else if json.Unmarshal(text, &items) != nil {
		return nil, notA(model.TagList)
	}
	if len(items) > model.MaxProfileListItems {
		return nil, fmt.Errorf("has a list of %d items, and the limit is %d; shorten it", len(items), model.MaxProfileListItems)
	}
	list := []byte{'['}
	for i, item := range items {
		if i > 0 {
			list = append(list, ',')
		}
		switch item[0] {
		case '[', '{', 'n':
			return nil, errors.New("has a list with null, a list or an object in it; items are texts or numbers")
		case '"':
			list = appendQuoted(list, unquote(item))
		default:
			list = appendQuoted(list, string(item))
		}
	}
	return append(list, ']'), nil
}

func checkID(name string, id []byte) error {
	switch {
	case len(id) > model.MaxProfileIDBytes:
		return fmt.Errorf("%s has %d bytes, and the limit is %d; shorten it", name, len(id), model.MaxProfileIDBytes)
	case !utf8.Valid(id) || bytes.ContainsFunc(id, unicode.IsControl):
		return fmt.Errorf("%s has a control character or is not UTF-8; send plain text", name)
	case len(bytes.TrimSpace(id)) != len(id):
		return fmt.Errorf("%s begins or ends with a space, and would be another person; trim it", name)
	}
	return nil
}

var namePattern = regexp.MustCompile(`^[\pL\d_](?:[\pL\pM\d_.: -]*[\pL\pM\d_])?$`)

// CheckName says why a new tag cannot have a name.
func CheckName(name string) error {
	switch {
	case strings.EqualFold(name, model.ProfileKey) || strings.EqualFold(name, model.ProfileDevice):
		return errors.New("is the name of a person's id; give the tag another")
	case utf8.RuneCountInString(name) > model.MaxProfileTagName:
		return fmt.Errorf("has a name of over %d letters, which is the limit; shorten it", model.MaxProfileTagName)
	case !namePattern.MatchString(name):
		return errors.New("is no name for a tag; use letters, digits and _, and between them also . : - or a space")
	}
	return nil
}
