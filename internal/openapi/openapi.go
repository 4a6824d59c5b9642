// Package openapi describes a copy's API in OpenAPI 3.0, from its model alone.
package openapi

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"holdout/internal/twin"
	"holdout/schemas"
)

// methods are those that OpenAPI has a place for.
var methods = []string{"GET", "PUT", "POST", "DELETE", "OPTIONS", "HEAD", "PATCH", "TRACE"}

type builder struct {
	model *schemas.Model
	doc   *openapi3.T
	// components has the name under which each view, record or error is listed.
	components map[string]string
	// paths has the first route of each shape, since OpenAPI allows one set of names for its parameters.
	paths map[string]twin.Route
	ids   map[string]bool
	// operations are in the model's order.
	operations []Operation
}

// Operation is one of a model's operations with its description.
type Operation struct {
	Model *schemas.Operation
	// Route names its parameters as Spec does.
	Route twin.Route
	Spec  *openapi3.Operation
}

// Operations describes a model that compiles, and gives the schemas that the descriptions refer to.
func Operations(model *schemas.Model) ([]Operation, openapi3.Schemas, error) {
	b, err := build(model, "")
	if err != nil {
		return nil, nil, err
	}
	return b.operations, b.doc.Components.Schemas, nil
}

// Document gives the JSON document of a model that compiles. origin, where the copy is served, may be empty.
func Document(model *schemas.Model, origin string) ([]byte, error) {
	b, err := build(model, origin)
	if err != nil {
		return nil, err
	}
	return json.MarshalIndent(b.doc, "", "  ")
}

func build(model *schemas.Model, origin string) (*builder, error) {
	b := &builder{
		model: model, components: map[string]string{}, paths: map[string]twin.Route{}, ids: map[string]bool{},
		doc: &openapi3.T{
			OpenAPI: "3.0.3", Info: &openapi3.Info{Title: "Records API", Version: "1"},
			Paths: openapi3.NewPaths(), Components: &openapi3.Components{Schemas: openapi3.Schemas{}},
		},
	}
	if origin != "" {
		b.doc.AddServer(&openapi3.Server{URL: origin})
	}
	if len(model.Callers) > 0 {
		b.doc.Components.SecuritySchemes = openapi3.SecuritySchemes{"token": {Value: openapi3.NewSecurityScheme().WithType("http").WithScheme("bearer")}}
		b.doc.Security = openapi3.SecurityRequirements{{"token": {}}, {}}
	}
	for i := range model.Operations {
		if err := b.add(b.resolved(&model.Operations[i])); err != nil {
			return nil, fmt.Errorf("describe %s: %w", model.Operations[i].Route, err)
		}
	}
	return b, nil
}

func (b *builder) recorded() bool { return b.model.Recorded() }

var parameterName = regexp.MustCompile(`\{[^}]*\}`)

func (b *builder) add(op *schemas.Operation) error {
	route, err := twin.ParseRoute(op.Route)
	if err != nil || !slices.Contains(methods, route.Method) {
		return err
	}
	shape := parameterName.ReplaceAllString(pathOf(route), "{}")
	if _, seen := b.paths[shape]; !seen {
		b.paths[shape] = route
	}
	route.Segments = b.paths[shape].Segments

	names := b.scopeOf(op)
	operation := &openapi3.Operation{
		OperationID: unique(route.String(), b.ids),
		Summary:     b.summary(op, names),
		Parameters:  b.parameters(op, route),
		RequestBody: b.requestBody(op, names),
		Responses:   b.responses(op, names),
	}
	b.doc.AddOperation(pathOf(route), route.Method, operation)
	b.operations = append(b.operations, Operation{op, route, operation})
	return nil
}

func pathOf(route twin.Route) string { return strings.TrimPrefix(route.String(), route.Method+" ") }

var notWord = regexp.MustCompile(`[^A-Za-z0-9]+`)

// unique makes an identifier of any text, and takes it.
func unique(text string, taken map[string]bool) string {
	base := strings.ToLower(strings.Trim(notWord.ReplaceAllString(text, "_"), "_"))
	name := base
	for n := 2; name == "" || taken[name]; n++ {
		name = base + "_" + strconv.Itoa(n)
	}
	taken[name] = true
	return name
}

// component lists a schema once, and refers to it. It is named before it is built, as views may show each other.
func (b *builder) component(kind, name string, build func() *openapi3.Schema) *openapi3.SchemaRef {
	listed, ok := b.components[kind+" "+name]
	if !ok {
		listed = unique(name, b.ids)
		b.components[kind+" "+name] = listed
		b.doc.Components.Schemas[listed] = build().NewRef()
	}
	return openapi3.NewSchemaRef("#/components/schemas/"+listed, nil)
}

func (b *builder) summary(op *schemas.Operation, names scope) string {
	if op.List != nil {
		return "List records of " + op.List.Entity
	}
	for _, step := range op.Do {
		entity := b.subject(&step, names)
		switch {
		case entity == nil || entity.Bookkeeping:
		case step.Create != "":
			return "Create a record of " + entity.Name
		case step.Update != "":
			return "Change a record of " + entity.Name
		case step.Delete != "":
			return "Delete a record of " + entity.Name
		default:
			return "Merge a record of " + entity.Name + " into another, which survives"
		}
	}
	if len(op.Let) > 0 && len(op.Do) == 0 && strings.HasPrefix(op.Route, http.MethodGet+" ") {
		if entity := names[op.Let[len(op.Let)-1].Name].entity; entity != nil {
			return "Read from a record of " + entity.Name
		}
	}
	return ""
}

// subject gives the entity that a step writes, or nil if that isn't known.
func (b *builder) subject(step *schemas.Step, names scope) *schemas.Entity {
	if step.Create != "" {
		return b.model.Entity(step.Create)
	}
	return b.typeOf(step.Update+step.Delete+step.Merge, names).entity // only one is set
}

func (b *builder) responses(op *schemas.Operation, names scope) *openapi3.Responses {
	answers := []*schemas.Answer{&op.Answer}
	for _, refusal := range op.Refuse {
		if refusal.Answer != nil {
			answers = append(answers, refusal.Answer)
		}
	}
	responses := openapi3.NewResponsesWithCapacity(len(answers) + 1)
	at := func(status, description string) *openapi3.Response {
		if responses.Value(status) == nil {
			responses.Set(status, &openapi3.ResponseRef{Value: openapi3.NewResponse().WithDescription(description)})
		}
		return responses.Value(status).Value
	}
	for _, answer := range answers {
		response := at(strconv.Itoa(answer.Status), http.StatusText(answer.Status))
		for _, header := range answer.Headers {
			addHeader(response, header.Name)
		}
		switch {
		case answer.Body == nil:
		case answer.Raw:
			addBody(response, "*/*", openapi3.NewStringSchema().NewRef())
		default:
			addBody(response, jsonType, b.template(answer.Body, names))
		}
	}
	meaning := "The request is malformed (400), conflicts with a record (409), or has an unknown field or a wrong type (422)"
	if b.recorded() {
		meaning = "The request is malformed (400), or asks for what was never recorded (501)"
	}
	addBody(at("default", meaning), jsonType, b.component("error", "error", func() *openapi3.Schema {
		return openapi3.NewObjectSchema().WithProperty("error", openapi3.NewStringSchema()).WithRequired([]string{"error"})
	}))
	return responses
}

const jsonType = "application/json"

func addHeader(response *openapi3.Response, name string) {
	if strings.EqualFold(name, "Content-Type") {
		return
	}
	if response.Headers == nil {
		response.Headers = openapi3.Headers{}
	}
	response.Headers[name] = &openapi3.HeaderRef{Value: &openapi3.Header{Parameter: openapi3.Parameter{Schema: openapi3.NewStringSchema().NewRef()}}}
}

// addBody adds one of the bodies that a status can have.
func addBody(response *openapi3.Response, mediaType string, body *openapi3.SchemaRef) {
	if response.Content == nil {
		response.Content = openapi3.Content{}
	}
	if earlier := response.Content[mediaType]; earlier != nil {
		body = either(earlier.Schema, body)
	}
	response.Content[mediaType] = openapi3.NewMediaType().WithSchemaRef(body)
}
