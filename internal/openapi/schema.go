package openapi

import (
	"cmp"
	"encoding/json"
	"reflect"
	"regexp"
	"strings"
	"time"
)

// schema has no "required", since one type is often both a request and a reply.
type schema struct {
	Ref         string             `json:"$ref,omitempty"`
	Type        types              `json:"type,omitempty"`
	Format      string             `json:"format,omitempty"`
	Description string             `json:"description,omitempty"`
	Examples    []string           `json:"examples,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Values      *schema            `json:"additionalProperties,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
}

type types []string

func (t types) MarshalJSON() ([]byte, error) {
	if len(t) == 1 {
		return json.Marshal(t[0])
	}
	return json.Marshal([]string(t))
}

// catalogue gathers the named structs.
type catalogue struct {
	declared declarations
	schemas  map[string]*schema
}

var packagePath = regexp.MustCompile(`[\w/]+\.|[\[\]]`)

// nameOf writes List[model.Rule] as ListRule.
func nameOf(t reflect.Type) string {
	name := packagePath.ReplaceAllString(t.Name(), "")
	return strings.ToUpper(name[:1]) + name[1:]
}

func (c *catalogue) schemaOf(t reflect.Type) *schema {
	switch {
	case t == reflect.TypeFor[time.Time]():
		return &schema{Type: types{"string"}, Format: "date-time"}
	case t.Kind() != reflect.Pointer && t.Implements(reflect.TypeFor[json.Marshaler]()), t.Kind() == reflect.Interface:
		return &schema{} // Any JSON.
	}
	switch t.Kind() {
	case reflect.Pointer:
		return c.schemaOf(t.Elem())
	case reflect.Bool:
		return &schema{Type: types{"boolean"}}
	case reflect.String:
		// A later release may add a value, so these are no enum.
		return &schema{Type: types{"string"}, Examples: c.declared.values[t.Name()]}
	case reflect.Float32, reflect.Float64:
		return &schema{Type: types{"number"}}
	case reflect.Slice, reflect.Array:
		if t.Elem().Kind() == reflect.Uint8 {
			return &schema{Type: types{"string"}, Format: "byte"}
		}
		return &schema{Type: types{"array", "null"}, Items: c.schemaOf(t.Elem())}
	case reflect.Map:
		return &schema{Type: types{"object", "null"}, Values: c.schemaOf(t.Elem())}
	case reflect.Struct:
		return c.object(t)
	default:
		return &schema{Type: types{"integer"}}
	}
}

func (c *catalogue) object(t reflect.Type) *schema {
	object := &schema{Type: types{"object"}, Description: c.declared.comments[t.Name()], Properties: map[string]*schema{}}
	given := object
	if t.Name() != "" {
		if given = (&schema{Ref: "#/components/schemas/" + nameOf(t)}); c.schemas[nameOf(t)] != nil {
			return given
		}
		c.schemas[nameOf(t)] = object
	}
	c.addFields(object, t)
	return given
}

// addFields lets a field of the struct itself hide one of a struct that it embeds, as encoding/json does.
func (c *catalogue) addFields(object *schema, t reflect.Type) {
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if inner := field.Type; field.Anonymous && name == "" {
			if inner.Kind() == reflect.Pointer {
				inner = inner.Elem()
			}
			embedded := &schema{Properties: map[string]*schema{}}
			c.addFields(embedded, inner)
			for name, property := range embedded.Properties {
				object.Properties[name] = cmp.Or(object.Properties[name], property)
			}
		} else if field.IsExported() && name != "-" {
			object.Properties[cmp.Or(name, field.Name)] = c.field(t, field)
		}
	}
}

func (c *catalogue) field(of reflect.Type, field reflect.StructField) *schema {
	if len(field.Index) > 1 {
		of = of.FieldByIndex(field.Index[:len(field.Index)-1]).Type
	}
	described := c.schemaOf(field.Type)
	described.Description = cmp.Or(c.declared.comments[of.Name()+"."+field.Name], described.Description)
	return described
}
