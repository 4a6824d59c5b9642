package openapi

import (
	"reflect"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"

	"holdout/schemas"
)

func anything() *openapi3.Schema { return openapi3.NewSchema().WithNullable() }

func scalar(kind schemas.Type) *openapi3.Schema {
	switch kind {
	case schemas.TypeText:
		return openapi3.NewStringSchema()
	case schemas.TypeInteger:
		return openapi3.NewInt64Schema()
	case schemas.TypeDecimal:
		return &openapi3.Schema{Type: &openapi3.Types{openapi3.TypeNumber}}
	case schemas.TypeBoolean:
		return openapi3.NewBoolSchema()
	case schemas.TypeTime:
		return openapi3.NewDateTimeSchema()
	}
	return anything()
}

func listOf(items *openapi3.SchemaRef) *openapi3.SchemaRef {
	list := openapi3.NewArraySchema()
	list.Items = items
	return list.NewRef()
}

func orNull(schema *openapi3.SchemaRef) *openapi3.SchemaRef {
	if schema.Value == nil {
		schema = (&openapi3.Schema{AllOf: openapi3.SchemaRefs{schema}}).NewRef() // a reference takes no other keyword
	}
	schema.Value.Nullable = true
	return schema
}

func either(a, b *openapi3.SchemaRef) *openapi3.SchemaRef {
	choices := openapi3.SchemaRefs{a}
	if a.Value != nil && len(a.Value.AnyOf) > 0 {
		choices = a.Value.AnyOf
	}
	if slices.ContainsFunc(choices, func(choice *openapi3.SchemaRef) bool { return reflect.DeepEqual(choice, b) }) {
		return a
	}
	nullable := a.Value != nil && a.Value.Nullable || b.Value != nil && b.Value.Nullable
	return (&openapi3.Schema{AnyOf: append(choices, b), Nullable: nullable}).NewRef()
}

// record is a record as the standard API shows it and takes it.
func (b *builder) record(entity *schemas.Entity) *openapi3.SchemaRef {
	return b.component("record", entity.Name, func() *openapi3.Schema {
		record := openapi3.NewObjectSchema().WithoutAdditionalProperties()
		for _, field := range entity.Fields {
			if len(field.Children) > 0 {
				continue
			}
			property := scalar(field.Type)
			if slices.Contains(entity.Key, field.Name) {
				property.Description = "Part of the record's address; it can't change"
			} else {
				property.Nullable, property.ReadOnly = true, !entity.Writable(&field)
			}
			record.WithProperty(field.Name, property)
		}
		return record
	})
}

func (b *builder) template(t *schemas.Template, names scope) *openapi3.SchemaRef {
	if t.Each != "" {
		names = names.with("item", b.typeOf(t.Each, names).item())
	}
	var schema *openapi3.SchemaRef
	switch {
	case t.View != "":
		schema = counted(b.view(t.View), b.typeOf(t.Value, names))
	case t.By != "":
		schema = b.value(b.field(b.typeOf(t.Value, names), t.By), "")
	case t.Value != "":
		schema = b.value(b.typeOf(t.Value, names), t.Format)
	case t.List != nil:
		items := anything().NewRef()
		for i := range t.List {
			if item := b.template(&t.List[i], names); i == 0 {
				items = item
			} else {
				items = either(items, item)
			}
		}
		schema = listOf(items)
	default:
		schema = b.object(t.Object, names).NewRef()
	}
	if t.Empty == "null" {
		schema = orNull(schema)
	}
	if t.Else != nil {
		schema = either(schema, b.template(t.Else, names))
	}
	return schema
}

func (b *builder) object(members schemas.Members, names scope) *openapi3.Schema {
	object := openapi3.NewObjectSchema()
	for i := range members {
		object.WithPropertyRef(members[i].Name, b.template(&members[i].Template, names))
	}
	return object
}

func (b *builder) view(name string) *openapi3.SchemaRef {
	return b.component("view", name, func() *openapi3.Schema {
		i := slices.IndexFunc(b.model.Views, func(view schemas.View) bool { return view.Name == name })
		view := &b.model.Views[i] // a model that compiles has it
		return b.object(view.Object, b.callScope().with("record", recordOf(b.model.Entity(view.Entity), one)))
	})
}

func (b *builder) value(t valueType, format string) *openapi3.SchemaRef {
	switch {
	case t.whole && t.entity != nil:
		return counted(b.record(t.entity), t)
	case format == "" && t.kind == "" && t.count != many:
		return anything().NewRef()
	case format == "":
		return counted(scalar(t.kind).NewRef(), t)
	case format == "unix", format == "unix_ms", format == "float", format == "shortest":
		return orNull(scalar(schemas.TypeDecimal).NewRef())
	}
	return orNull(openapi3.NewStringSchema().NewRef())
}

// counted gives the schema of one item, or of a list of them.
func counted(item *openapi3.SchemaRef, t valueType) *openapi3.SchemaRef {
	switch t.count {
	case one:
	case many:
		item = listOf(item)
	default:
		item = either(item, listOf(item))
	}
	if t.certain {
		return item
	}
	return orNull(item)
}
