package openapi

import (
	"fmt"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"holdout/internal/twin"
	"holdout/schemas"
)

// parameters gathers an operation's parameters; the first of a name counts.
type parameters struct{ list openapi3.Parameters }

func (p *parameters) add(parameter *openapi3.Parameter) {
	if parameter.Name != "" && p.list.GetByInAndName(parameter.In, parameter.Name) == nil {
		p.list = append(p.list, &openapi3.ParameterRef{Value: parameter})
	}
}

func (p *parameters) query(name, description string, schema *openapi3.Schema) {
	p.add(openapi3.NewQueryParameter(name).WithDescription(description).WithSchema(schema))
}

func (b *builder) parameters(op *schemas.Operation, route twin.Route) openapi3.Parameters {
	var p parameters
	for _, segment := range route.Segments {
		p.add(openapi3.NewPathParameter(segment.Param).WithSchema(openapi3.NewStringSchema()))
	}
	for _, param := range op.Query {
		p.query(param.Name, oneOf(param.Values), openapi3.NewStringSchema())
	}
	if op.List != nil && ownQuery(op) {
		p.paging(&op.List.Paging)
		p.sort(op.List)
		p.filters(op.List, b.model.Entity(op.List.Entity))
		for _, name := range op.List.Clauses {
			p.foldClauses(name)
		}
	}
	return p.list
}

// oneOf is a description and not an enum, because values may be joined.
func oneOf(values []string) string {
	if len(values) == 0 {
		return ""
	}
	return "One or more, joined by commas, of: " + strings.Join(values, ", ")
}

func (p *parameters) paging(paging *schemas.Paging) {
	size := openapi3.NewIntegerSchema().WithMin(0)
	if paging.MaxSize > 0 {
		size.WithMax(float64(paging.MaxSize))
	}
	if paging.DefaultSize > 0 && (paging.MaxSize == 0 || paging.DefaultSize <= paging.MaxSize) {
		size.WithDefault(paging.DefaultSize)
	}
	first := 1.0
	if paging.FromZero {
		first = 0
	}
	p.query(paging.Size, "How many records to give", size)
	p.query(paging.Offset, "How many records to skip", openapi3.NewIntegerSchema().WithMin(0))
	p.query(paging.Page, "The number of the page", openapi3.NewIntegerSchema().WithMin(first))
	p.query(paging.Cursor, "Where the page before ended", openapi3.NewStringSchema())
}

func (p *parameters) sort(list *schemas.List) {
	var words []string
	for _, word := range list.Sort.Words {
		words = append(words, word.Word)
	}
	description := oneOf(words)
	if list.EveryField {
		description = "Fields to sort by, joined by commas; a leading - reverses one"
	}
	p.query(list.Sort.Param, description, openapi3.NewStringSchema())
	p.query(list.Sort.Direction, "The direction of the order", openapi3.NewStringSchema().WithEnum("asc", "desc"))
}

func (p *parameters) filters(list *schemas.List, entity *schemas.Entity) {
	for _, filter := range list.Filters {
		var forms []string
		for i := range list.Filters {
			if list.Filters[i].Param == filter.Param {
				forms = append(forms, describeFilter(&list.Filters[i]))
			}
		}
		p.query(filter.Param, strings.Join(forms, ". "), openapi3.NewStringSchema())
	}
	if !list.EveryField || entity == nil {
		return
	}
	for _, field := range entity.Fields {
		if len(field.Children) == 0 && field.Type != schemas.TypeJSON {
			p.query(field.Name, "Only records with this value", scalar(field.Type))
		}
	}
}

func describeFilter(filter *schemas.Filter) string {
	form := "A value"
	switch {
	case filter.Missing:
		form = "Left out"
	case filter.Is != nil:
		form = fmt.Sprintf("%q", *filter.Is)
	case filter.Prefix != "" || filter.Suffix != "":
		form = "The form " + filter.Prefix + "VALUE" + filter.Suffix
	}
	if filter.Split != "" {
		form += fmt.Sprintf(", or several joined by %q", filter.Split)
	}
	test := filter.Test
	if test == nil {
		return form + ": all records"
	}
	var fields []string
	for _, field := range test.Fields {
		fields = append(fields, strings.TrimPrefix(string(field), "item."))
	}
	meaning := strings.TrimSpace(fmt.Sprint(strings.Join(fields, " or "), " ", strings.ReplaceAll(string(test.Op), "_", " "), " ", test.Value))
	if test.Not {
		meaning = "not (" + meaning + ")"
	}
	return form + ": " + meaning
}

func (b *builder) requestBody(op *schemas.Operation, names scope) *openapi3.RequestBodyRef {
	var body *openapi3.SchemaRef
	required := !b.recorded()
	if i := slices.IndexFunc(op.Do, func(step schemas.Step) bool { return step.From != "" }); i >= 0 {
		body, required = openapi3.NewObjectSchema().NewRef(), true
		if entity := b.subject(&op.Do[i], names); entity != nil {
			body = b.record(entity)
		}
	} else if len(op.Body) > 0 {
		body = members(op.Body).NewRef()
	}
	if body == nil {
		return nil
	}
	return &openapi3.RequestBodyRef{Value: openapi3.NewRequestBody().WithRequired(required).WithJSONSchemaRef(body)}
}

// members nests a body's members by their dotted paths.
func members(params []schemas.Param) *openapi3.Schema {
	var (
		own   *openapi3.Schema
		names []string
	)
	inner := map[string][]schemas.Param{}
	for _, param := range params {
		if param.Name == "" {
			own = ofKinds(param.Kinds)
			own.Description = oneOf(param.Values)
			continue
		}
		name, rest, _ := strings.Cut(param.Name, ".")
		param.Name = rest
		if inner[name] == nil {
			names = append(names, name)
		}
		inner[name] = append(inner[name], param)
	}
	if len(names) == 0 {
		return own
	}
	object := openapi3.NewObjectSchema().WithoutAdditionalProperties()
	for _, name := range names {
		object.WithProperty(name, members(inner[name]))
	}
	if own != nil {
		return openapi3.NewAnyOfSchema(object, own)
	}
	return object
}

func ofKinds(kinds []string) *openapi3.Schema {
	var choices []*openapi3.Schema
	for _, kind := range kinds {
		switch kind {
		case "boolean":
			choices = append(choices, openapi3.NewBoolSchema())
		case "number":
			choices = append(choices, scalar(schemas.TypeDecimal))
		case "text", "time":
			choices = append(choices, openapi3.NewStringSchema())
		case "list":
			choices = append(choices, openapi3.NewArraySchema().WithItems(anything()))
		case "object":
			choices = append(choices, openapi3.NewObjectSchema())
		}
	}
	if len(choices) == 0 {
		return anything()
	}
	schema := choices[0]
	if len(choices) > 1 {
		schema = openapi3.NewAnyOfSchema(choices...)
	}
	schema.Nullable = slices.Contains(kinds, "null")
	return schema
}
