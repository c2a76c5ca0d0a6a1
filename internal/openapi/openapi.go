// Package openapi describes routes in OpenAPI 3.1, from their Go types and those types' comments.
package openapi

import (
	"cmp"
	"encoding/json"
	"reflect"
	"strings"

	"crowdpick/internal/model"
)

// The media types that have a schema. A Form has a file, and the query parameters of its Body as fields.
const (
	JSON = "application/json"
	Form = "multipart/form-data"
)

// Route is what is described of one.
type Route struct {
	Method, Path string
	// Role is empty if it needs no token.
	Role model.Role
	// Query, Body and Reply are nil where there is none, or it is no JSON.
	Query, Body, Reply reflect.Type
	// Takes and Gives are media types. They default to JSON.
	Takes, Gives string
	// Loose is true if the body may have unknown fields.
	Loose bool
}

type (
	document struct {
		OpenAPI    string                          `json:"openapi"`
		Info       map[string]string               `json:"info"`
		Servers    []map[string]string             `json:"servers"`
		Paths      map[string]map[string]operation `json:"paths"`
		Components components                      `json:"components"`
	}
	components struct {
		SecuritySchemes map[string]map[string]string `json:"securitySchemes"`
		Responses       map[string]content           `json:"responses"`
		Schemas         map[string]*schema           `json:"schemas"`
	}
	operation struct {
		OperationID string                    `json:"operationId"`
		Description string                    `json:"description"`
		Tags        []string                  `json:"tags"`
		Security    []map[string][]model.Role `json:"security"`
		Parameters  []parameter               `json:"parameters,omitempty"`
		RequestBody *content                  `json:"requestBody,omitempty"`
		Responses   map[string]content        `json:"responses"`
	}
	parameter struct {
		Name   string  `json:"name"`
		In     string  `json:"in"`
		Schema *schema `json:"schema"`
	}
	content struct {
		Ref         string           `json:"$ref,omitempty"`
		Description string           `json:"description,omitempty"`
		Content     map[string]media `json:"content,omitempty"`
	}
	media struct {
		Schema *schema `json:"schema,omitempty"`
	}
)

// Describe gives the document. modelDir holds the source of package model.
func Describe(routes []Route, modelDir string) ([]byte, error) {
	declared, err := readDeclarations(modelDir)
	if err != nil {
		return nil, err
	}
	does, err := descriptions(routes)
	if err != nil {
		return nil, err
	}
	types := &catalogue{declared: declared, schemas: map[string]*schema{}}
	doc := document{
		OpenAPI: "3.1.0", Paths: map[string]map[string]operation{}, Servers: []map[string]string{{"url": "http://127.0.0.1:8640"}},
		Info: map[string]string{
			"title": "crowdpick", "version": "1",
			"description": "An operation's security names the least role that it needs. An unknown field or parameter is refused. api.md has what all routes share.",
		},
		Components: components{
			SecuritySchemes: map[string]map[string]string{"token": {"type": "http", "scheme": "bearer"}}, Schemas: types.schemas,
			Responses: map[string]content{"Refusal": types.content("Why it was refused.", JSON, reflect.TypeFor[model.ErrorBody]())},
		},
	}
	for _, route := range routes {
		if doc.Paths[route.Path] == nil {
			doc.Paths[route.Path] = map[string]operation{}
		}
		doc.Paths[route.Path][strings.ToLower(route.Method)] = types.operation(route, does[route.name()])
	}
	text, err := json.MarshalIndent(doc, "", " ")
	return append(text, '\n'), err
}

func (c *catalogue) operation(route Route, description string) operation {
	words := strings.Split(strings.TrimPrefix(route.Path[1:], "api/"), "/")
	described := operation{
		OperationID: strings.ToLower(route.Method) + "_" + strings.Join(words, "_"), Tags: words[:1], Security: []map[string][]model.Role{},
		Description: description,
		Responses: map[string]content{
			"200": c.content("Done.", cmp.Or(route.Gives, JSON), route.Reply), "default": {Ref: "#/components/responses/Refusal"},
		},
	}
	if route.Role != "" {
		described.Security = append(described.Security, map[string][]model.Role{"token": {route.Role}})
	}
	if route.Query != nil {
		described.Parameters = c.parameters(route.Query)
	}
	switch {
	case route.Takes == Form:
		form := &schema{Type: types{"object"}, Properties: map[string]*schema{"file": {Type: types{"string"}, Format: "binary"}}}
		for _, field := range c.parameters(route.Body) {
			form.Properties[field.Name] = field.Schema
		}
		described.RequestBody = &content{Content: map[string]media{Form: {form}}}
	case route.Takes != "":
		described.RequestBody = new(c.content("", route.Takes, nil))
	case route.Loose:
		described.RequestBody = new(c.content("Unknown fields are ignored.", JSON, route.Body))
	case route.Body != nil:
		described.RequestBody = new(c.content("", JSON, route.Body))
	}
	return described
}

func (c *catalogue) parameters(of reflect.Type) (all []parameter) {
	for _, field := range reflect.VisibleFields(of) {
		if name := field.Tag.Get("query"); name != "" {
			all = append(all, parameter{name, "query", c.field(of, field)})
		}
	}
	return all
}

func (c *catalogue) content(description, mediaType string, of reflect.Type) content {
	var shape media
	if of != nil {
		shape.Schema = c.schemaOf(of)
	}
	return content{Description: description, Content: map[string]media{mediaType: shape}}
}
