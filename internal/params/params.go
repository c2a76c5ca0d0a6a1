// Package params maps a request struct to and from query parameters by its `query` tags,
// so that the client and the server cannot disagree on their names.
package params

import (
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strconv"

	"crowdpick/internal/model"
)

// Encode gives the parameters for the fields of request that are set.
func Encode(request any) url.Values {
	values := url.Values{}
	for name, field := range fields(reflect.ValueOf(request)) {
		switch {
		case field.IsZero():
		case field.CanInt():
			values.Set(name, strconv.FormatInt(field.Int(), 10))
		default:
			values.Set(name, fmt.Sprint(reflect.Indirect(field).Interface()))
		}
	}
	return values
}

// Decode fills the struct that request points to. An unknown parameter is refused, since a
// misspelt filter would list everything.
func Decode(values url.Values, request any) error {
	known := fields(reflect.ValueOf(request).Elem())
	for name, given := range values {
		field, ok := known[name]
		switch {
		case !ok:
			return model.Errorf(model.CodeInvalid, "%s", model.Unknown("parameter", name, slices.Sorted(maps.Keys(known))))
		case len(given) > 1:
			return model.Invalid(name, "is given %d times; give it once", len(given))
		case given[0] == "":
			continue
		}
		if err := set(field, name, given[0]); err != nil {
			return err
		}
	}
	return nil
}

func set(field reflect.Value, name, text string) error {
	switch {
	case field.Kind() == reflect.Pointer:
		field.Set(reflect.New(field.Type().Elem()))
		return set(field.Elem(), name, text)
	case field.CanInt():
		number, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return model.Invalid(name, "%s is not a whole number", model.Quote(text))
		}
		field.SetInt(number)
	case field.Kind() == reflect.Bool:
		flag, err := strconv.ParseBool(text)
		if err != nil {
			return model.Invalid(name, "%s is neither true nor false", model.Quote(text))
		}
		field.SetBool(flag)
	default:
		field.SetString(text)
	}
	return nil
}

func fields(request reflect.Value) map[string]reflect.Value {
	tagged := map[string]reflect.Value{}
	for _, field := range reflect.VisibleFields(request.Type()) {
		if name := field.Tag.Get("query"); name != "" {
			tagged[name] = request.FieldByIndex(field.Index)
		}
	}
	return tagged
}
