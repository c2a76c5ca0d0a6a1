// Package strictjson decodes JSON that people wrote. encoding/json passes over what could widen a
// selection unnoticed: a key given twice, a key in the wrong case, text after the value.
// Here each is refused with its place.
package strictjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"crowdpick/internal/model"
)

// maxDepth leaves room for the deepest rule, each level of which is an object and a list.
const maxDepth = 100

var (
	unmarshaler = reflect.TypeFor[json.Unmarshaler]()
	anything    = reflect.TypeFor[json.RawMessage]()
)

// Decode fills target from data. place names data in messages and is "" for a whole document.
// Every error is a *model.Error.
func Decode(place string, data []byte, target any) error {
	if len(bytes.TrimSpace(data)) == 0 {
		return refuse(place, "is empty; give JSON")
	}
	if !utf8.Valid(data) {
		return refuse(place, "is not UTF-8 text; save it as UTF-8")
	}
	tokens := json.NewDecoder(bytes.NewReader(data))
	tokens.UseNumber()
	err := walk(tokens, reflect.TypeOf(target), place, 0)
	if refusal, ok := errors.AsType[*model.Error](err); ok {
		return refusal
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return refuse(place, "the JSON ends too early; close every bracket and quote")
	}
	return explain(place, data, json.Unmarshal(data, target))
}

// DecodeLoosely is Decode for a whole document in which unknown keys are passed over.
func DecodeLoosely(data []byte, target any) error {
	if len(bytes.TrimSpace(data)) == 0 {
		return refuse("", "is empty; give JSON")
	}
	return explain("", data, json.Unmarshal(data, target))
}

// walk reads one value and checks its keys against the type that will receive it.
func walk(tokens *json.Decoder, into reflect.Type, place string, depth int) error {
	token, err := tokens.Token()
	opening, nested := token.(json.Delim)
	if err != nil || !nested {
		return err
	}
	if depth == maxDepth {
		return model.Errorf(model.CodeInvalid, "the JSON is nested too deeply: the limit is %d levels of conditions; flatten it", model.MaxConditionDepth)
	}
	for into.Kind() == reflect.Pointer {
		into = into.Elem()
	}
	if reflect.PointerTo(into).Implements(unmarshaler) {
		into = anything
	}
	if opening == '{' {
		err = walkObject(tokens, into, place, depth+1)
	} else {
		err = walkList(tokens, into, place, depth+1)
	}
	if err != nil {
		return err
	}
	_, err = tokens.Token()
	return err
}

func walkList(tokens *json.Decoder, into reflect.Type, place string, depth int) error {
	item := anything
	if into != anything && into.Kind() == reflect.Slice {
		item = into.Elem()
	}
	for i := 0; tokens.More(); i++ {
		if err := walk(tokens, item, fmt.Sprintf("%s[%d]", place, i), depth); err != nil {
			return err
		}
	}
	return nil
}

func walkObject(tokens *json.Decoder, into reflect.Type, place string, depth int) error {
	known := fieldTypes(into)
	seen := map[string]bool{}
	for tokens.More() {
		token, err := tokens.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string)
		if seen[key] {
			return refuse(place, "the key %s is given twice, so one would be lost; merge them", model.Quote(key))
		}
		seen[key] = true
		value := anything
		if into.Kind() == reflect.Map {
			value = into.Elem()
		} else if into.Kind() == reflect.Struct {
			if value = known[key]; value == nil {
				return refuse(place, "%s", model.Unknown("key", key, slices.Sorted(maps.Keys(known))))
			}
		}
		if err := walk(tokens, value, join(place, model.Shorten(key, model.MaxNameLength)), depth); err != nil {
			return err
		}
	}
	return nil
}

func fieldTypes(of reflect.Type) map[string]reflect.Type {
	if of.Kind() != reflect.Struct {
		return nil
	}
	types := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(of) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			types[name] = field.Type
		}
	}
	return types
}

func explain(place string, data []byte, err error) error {
	if err == nil {
		return nil
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(data[:max(syntax.Offset-1, 0)], []byte("\n"))
		return refuse(place, "not valid JSON at line %d: %v", line, syntax)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		// The path names embedded structs too, which begin with a capital and are not in the JSON.
		keys := slices.DeleteFunc(strings.Split(mismatch.Field, "."), func(key string) bool { return key == "" || key[0] < 'a' })
		return refuse(join(place, strings.Join(keys, ".")), "must be %s, not %s", describe(mismatch.Type), model.Shorten(mismatch.Value, 40))
	}
	return refuse(place, "%v", err)
}

func describe(wanted reflect.Type) string {
	switch wanted.Kind() {
	case reflect.String:
		return "text in quotes"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list in [ ]"
	case reflect.Map, reflect.Struct:
		return "an object in { }"
	default:
		return "a whole number"
	}
}

func join(place, key string) string {
	if place == "" || key == "" {
		return place + key
	}
	return place + "." + key
}

func refuse(place, format string, args ...any) error {
	if place == "" {
		return model.Errorf(model.CodeInvalid, "the document: "+format, args...)
	}
	return model.Invalid(place, format, args...)
}
