package toolset

import (
	"encoding/json"
	"path"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/google/jsonschema-go/jsonschema"
)

// nothing is the schema false.
func nothing() *jsonschema.Schema { return &jsonschema.Schema{Not: &jsonschema.Schema{}} }

// convert turns an OpenAPI 3.0 schema of a request into JSON Schema with no references, which many clients
// can't follow. It leaves out the fields that the system sets.
func convert(ref *openapi3.SchemaRef, components openapi3.Schemas) *jsonschema.Schema {
	from := ref.Value
	if from == nil {
		from = components[path.Base(ref.Ref)].Value
	}
	to := &jsonschema.Schema{Description: from.Description, Enum: from.Enum, Minimum: from.Min, Maximum: from.Max, Types: from.Type.Slice()}
	if from.Format == "date-time" {
		to.Format = from.Format
	}
	if from.Default != nil {
		to.Default, _ = json.Marshal(from.Default) // a page's size
	}
	if from.Items != nil {
		to.Items = convert(from.Items, components)
	}
	for _, choice := range from.AnyOf {
		to.AnyOf = append(to.AnyOf, convert(choice, components))
	}
	for name, property := range from.Properties {
		if to.Properties == nil {
			to.Properties = map[string]*jsonschema.Schema{}
		}
		if property.Value == nil || !property.Value.ReadOnly {
			to.Properties[name] = convert(property, components)
		}
	}
	if open := from.AdditionalProperties.Has; open != nil && !*open {
		to.AdditionalProperties = nothing()
	}
	switch {
	case len(to.Types) == 0 && len(to.AnyOf) == 0: // {} would be written as true, which some clients refuse
		to.Types = []string{"string", "number", "boolean", "object", "null"}
		to.AnyOf, to.Types = []*jsonschema.Schema{{Types: to.Types}, {Type: "array", Items: &jsonschema.Schema{Types: to.Types}}}, nil
	case from.Nullable && len(to.AnyOf) > 0:
		to.AnyOf = append(to.AnyOf, &jsonschema.Schema{Type: "null"})
	case from.Nullable:
		to.Types = append([]string{to.Types[0]}, "null")
	case len(to.Types) == 1:
		to.Type, to.Types = to.Types[0], nil
	}
	return to
}
