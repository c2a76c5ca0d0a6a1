package formula

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// MaxDepth bounds the nesting of JSON.
	MaxDepth = 100
	// A Decoder shares up to maxNames short names between the objects that it reads.
	maxNames, maxSharedName = 4096, 64
)

var (
	errDeep    = fmt.Errorf("is nested over %d deep", MaxDepth)
	errTooLong = errors.New("gives too much")
)

// Decoder reads JSON so that numbers keep every digit: each is an int, or else a json.Number. It is not safe for concurrent use.
type Decoder struct {
	tokens jsontext.Decoder
	names  map[string]string
}

// Decode reads one value. Its errors quote nothing of the text, which may be personal.
func (d *Decoder) Decode(text []byte) (any, error) {
	d.tokens.Reset(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true))
	value, err := d.value()
	switch end := d.tokens.InputOffset(); {
	case errors.Is(err, errDeep):
		return nil, err
	case errors.Is(err, io.EOF):
		return nil, errors.New("is empty")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("is not JSON: it ends too soon")
	case err != nil || len(bytes.Trim(text[end:], " \t\r\n")) > 0:
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			end = syntax.ByteOffset
		}
		return nil, fmt.Errorf("is not JSON in UTF-8, from byte %d", end+1)
	}
	return value, nil
}

func (d *Decoder) value() (any, error) {
	kind := d.tokens.PeekKind()
	if kind == '{' || kind == '[' {
		if _, err := d.tokens.ReadToken(); err != nil {
			return nil, err
		} else if d.tokens.StackDepth() > MaxDepth {
			return nil, errDeep
		} else if kind == '{' {
			return d.object()
		}
		return d.list()
	}
	raw, err := d.tokens.ReadValue()
	switch {
	case err != nil || kind == 'n':
		return nil, err
	case kind == '"':
		return string(unquote(raw)), nil
	case kind == '0':
		return number(string(raw)), nil
	}
	return kind == 't', nil
}

func (d *Decoder) object() (any, error) {
	fields := map[string]any{}
	for d.tokens.PeekKind() != '}' {
		raw, err := d.tokens.ReadValue()
		if err != nil {
			return nil, err
		}
		name := d.name(unquote(raw))
		if fields[name], err = d.value(); err != nil {
			return nil, err
		}
	}
	_, err := d.tokens.ReadToken()
	return fields, err
}

func (d *Decoder) list() (any, error) {
	items := []any{}
	for d.tokens.PeekKind() != ']' {
		item, err := d.value()
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	_, err := d.tokens.ReadToken()
	return items, err
}

func (d *Decoder) name(text []byte) string {
	name, known := d.names[string(text)]
	if known {
		return name
	}
	if d.names == nil || len(d.names) == maxNames {
		d.names = map[string]string{}
	}
	if name = string(text); len(name) <= maxSharedName {
		d.names[name] = name
	}
	return name
}

func unquote(raw []byte) []byte {
	if bytes.IndexByte(raw, '\\') < 0 {
		return raw[1 : len(raw)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, raw) // The decoder has checked it.
	return text
}

// Encode writes a value as JSON, with names in order. It gives up as soon as that is over limit bytes.
func Encode(value any, limit int) ([]byte, error) {
	e := encoder{out: make([]byte, 0, 128), limit: limit}
	err := e.value(value)
	if errors.Is(err, errTooLong) || len(e.out) > limit {
		return nil, fmt.Errorf("%w: over %d KiB", errTooLong, limit>>10)
	}
	return e.out, err
}

type encoder struct {
	out   []byte
	limit int
}

func (e *encoder) value(value any) error {
	if len(e.out) > e.limit {
		return errTooLong
	}
	switch value := value.(type) {
	case nil:
		e.out = append(e.out, "null"...)
	case bool:
		e.out = strconv.AppendBool(e.out, value)
	case int:
		e.out = strconv.AppendInt(e.out, int64(value), 10)
	case json.Number:
		e.out = append(e.out, value...)
	case float64:
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return errors.New("gives no finite number")
		}
		e.out = jsontext.AppendFloat(e.out, value, 64)
	case string:
		e.out, _ = jsontext.AppendQuote(e.out, value) // Bytes that are not UTF-8 are written as U+FFFD.
	case time.Time:
		return e.value(value.Format(time.RFC3339Nano))
	case time.Duration:
		return e.value(value.String())
	case []any:
		return e.several('[', ']', len(value), func(i int) error { return e.value(value[i]) })
	case map[string]any:
		names := slices.Sorted(maps.Keys(value))
		return e.several('{', '}', len(names), func(i int) error {
			e.out, _ = jsontext.AppendQuote(e.out, names[i])
			e.out = append(e.out, ':')
			return e.value(value[names[i]])
		})
	default:
		return fmt.Errorf("gives a %T, which JSON cannot hold", value)
	}
	return nil
}

func (e *encoder) several(opening, closing byte, count int, write func(int) error) error {
	e.out = append(e.out, opening)
	for i := range count {
		if i > 0 {
			e.out = append(e.out, ',')
		}
		if err := write(i); err != nil {
			return err
		}
	}
	e.out = append(e.out, closing)
	return nil
}
